"""The way out of a full disk, on real filesystems, and the ballast."""

import os
import time

import pytest

from sample import records, storage
from support import faults
from support.disks import MIB
from support.lock_holder import hold_locks

from . import cures
from .cures import BALLAST, assert_changes_nothing, contents, fix, logs, mend, remaining, steps, undo
from .damage import segment, victim
from .identity import AS_BROKER, both_filesystems, prose

BATCH_BYTES = 1 << 16


def allocate(path, size):
    with path.open("wb") as file:
        os.posix_fallocate(file.fileno(), 0, size)
    return path


def grow(partition, size):
    """Give a partition a third segment of about that size."""
    batches = (records.batch(8 + n, [bytes(BATCH_BYTES)]) for n in range(size // BATCH_BYTES))
    cures.file_of(partition, 8).write_bytes(b"".join(batches))
    for suffix in ("index", "timeindex"):
        cures.file_of(partition, 8, suffix).touch()


def mark_for_deletion(lab, size):
    """Leave a segment and a partition that Kafka was about to delete."""
    doomed = storage.write_partition(lab.dirs[1], "old", 0, segments=8)
    return [doomed.rename(f"{doomed}.{'a' * 32}-delete"), allocate(segment(lab, 100, "log.deleted"), size)]


def node_with_disk(lab, mounts, fs_type="ext4"):
    """Return the disk under the second log dir. The first lies on the scratch directory's."""
    disk = mounts.disk(lab.data / "2", fs_type)
    lab.write_node()
    return disk


def exhaust(disk):
    """Leave no byte and no inode."""
    disk.fill()
    disk.use_inodes()


@both_filesystems
def test_the_ballast_goes_first_and_is_made_again_once_there_is_room(lab, mounts, fs_type):
    disk = node_with_disk(lab, mounts, fs_type)
    ballast, marked = allocate(lab.dirs[1] / BALLAST, 2 * MIB), mark_for_deletion(lab, MIB)
    disk.fill()

    plan = assert_changes_nothing(lab, lambda: fix(lab))
    result = mend(lab)

    assert (plan.status, steps(plan), steps(result)) == (2, ["spend_ballast planned"], ["spend_ballast"])
    assert "A start needs about" in plan["steps"][0]["why"] and "--undo" not in result["summary"]
    assert ballast.stat().st_blocks == 0 and all(path.exists() for path in marked)
    assert remaining(result) == ["ballast.spent"] and "ballast.spent" in lab.gate().ids

    faults.set_ballast(disk.path, 0)
    hold_locks(lab)
    assert lab.follow_kwarden(lab.check().finding("ballast.spent").command).status == 0
    assert ballast.stat().st_blocks * 512 >= ballast.stat().st_size > 0 and "ballast.spent" not in lab.check().ids


@both_filesystems
def test_marked_files_go_next_with_no_free_byte_or_inode(lab, mounts, fs_type):
    disk = node_with_disk(lab, mounts, fs_type)
    sound = logs(lab)
    allocate(lab.dirs[1] / BALLAST, 8192)
    marked = mark_for_deletion(lab, 2 * MIB)
    exhaust(disk)

    assert steps(mend(lab)) == ["spend_ballast", "delete_marked"]

    assert not any(path.exists() for path in marked) and logs(lab) == sound and lab.gate().status == 0


@both_filesystems
def test_last_the_fewest_partitions_move_and_it_says_how_long_that_lasts(lab, mounts, fs_type):
    disk = node_with_disk(lab, mounts, fs_type)
    grow(lab.dirs[1] / "orders-3", 4 * MIB)
    grow(victim(lab), MIB // 16)
    storage.write_partition(lab.dirs[1], "__consumer_offsets", 0)
    for path in lab.dirs[1].glob("*/*.log"):
        os.utime(path, (0, time.time() - (0 if path.name == storage.segment_name(8) else 7200)))
    disk.fill()
    sound = logs(lab)

    result = mend(lab)

    assert [(step["action"], step["path"]) for step in result["steps"]] == [("move", str(lab.dirs[1] / "orders-3"))]
    assert logs(lab) == sound and lab.gate().status == 0
    [room] = result["room"]
    assert (room["mount"], [topic["name"] for topic in room["topics"]]) == (str(disk.path), ["orders"])

    # What is left there grew by 64 KiB in two hours, and what has moved no longer counts.
    assert room["lasts_seconds"] == pytest.approx(room["free_bytes"] / (BATCH_BYTES / 7200), rel=0.1)


@both_filesystems
def test_moves_need_no_free_byte_or_inode_either(lab, mounts, fs_type):
    disk = node_with_disk(lab, mounts, fs_type)
    for number in (1, 3, 5):
        grow(lab.dirs[1] / f"orders-{number}", MIB)
    (lab.dirs[1] / storage.MARKER).unlink()
    exhaust(disk)
    sound = logs(lab)

    result = fix(lab, "--apply", text=True)

    assert result.status == 0 and logs(lab) == sound and lab.gate().status == 0
    assert f"{disk.path} now has" in prose(result) and list(lab.dirs[1].glob("orders-*"))


def test_moves_for_room_can_be_undone(lab, mounts):
    disk = node_with_disk(lab, mounts)
    grow(victim(lab), MIB)
    disk.fill()
    before = contents(lab)

    assert "retention.ms" in prose(fix(lab, "--apply", text=True)) and not victim(lab).exists()

    undo(lab, before)


def test_moves_that_would_not_be_enough_are_not_made(lab, mounts):
    target, disk = mounts.disk(lab.data / "1"), node_with_disk(lab, mounts)
    grow(victim(lab), 2 * MIB)
    target.leave_free(4)
    disk.fill()

    result = assert_changes_nothing(lab, lambda: fix(lab, "--apply"))

    assert (result.status, result["steps"], remaining(result)) == (2, [], ["space.full"])
    [finding] = result["remaining"]
    assert "A start needs about" in finding["message"] and "do not free enough" in finding["remedy"]


def test_room_is_made_too_where_a_write_succeeds_and_a_start_would_not(lab, mounts):
    disk = mounts.node_on_disks()
    allocate(lab.dirs[1] / BALLAST, MIB)
    faults.fill(disk.path, 32 << 10)

    assert [(step["finding"], step["action"]) for step in mend(lab)["steps"]] == [("space.low", "spend_ballast")]


def test_a_full_disk_of_a_broker_that_ran_as_root_is_given_back_with_its_ballast(lab, mounts):
    disk = node_with_disk(lab, mounts)
    allocate(lab.dirs[1] / BALLAST, MIB)
    disk.fill()
    cures.give_to_root(lab, lab.dirs[1])

    assert steps(mend(lab, *AS_BROKER, uid=0)) == ["give_back", "spend_ballast"]


def test_a_cleaned_file_beside_a_swap_is_not_deleted(lab, mounts):
    disk = node_with_disk(lab, mounts)
    cleaned = allocate(segment(lab, 0, "log.cleaned"), MIB)
    segment(lab, 0, "index.swap").touch()
    grow(lab.dirs[1] / "orders-3", MIB)
    disk.fill()

    assert steps(mend(lab)) == ["delete_marked", "move"] and cleaned.exists()


def test_a_ballast_with_a_second_name_is_not_emptied(lab, mounts):
    disk = mounts.disk(lab.data / "1")
    lab.dirs.pop()
    lab.write_node()
    os.link(allocate(disk.path / "precious", MIB), lab.dirs[0] / BALLAST)
    disk.fill()

    result = assert_changes_nothing(lab, lambda: fix(lab, "--apply"))

    assert (result.status, steps(result)) == (2, ["spend_ballast failed"])


def test_the_setting_gives_the_size_of_the_ballast(lab, mounts):
    disk = node_with_disk(lab, mounts)
    ballast, fs = lab.dirs[1] / BALLAST, os.statvfs(disk.path)
    percent = (fs.f_blocks - fs.f_bfree + fs.f_bavail) * fs.f_frsize / 100

    for value, size in {"": percent, "auto": percent, "0": 0, "2MiB": 2 * MIB, "10%": 10 * percent, "1TiB": 0}.items():
        ballast.write_bytes(b"")
        result = mend(lab, *(["--set", f"space.ballast={value}"] if value else []))
        assert ballast.stat().st_size == pytest.approx(size, abs=4096), value
        assert remaining(result) == ["ballast.spent"] * (value == "1TiB") and "--undo" not in result["summary"]


@pytest.mark.parametrize("value", ["plenty", "-1", "101%", ""])
def test_nonsense_for_its_size_is_refused(node, value):
    result = fix(node, "--apply", "--set", f"space.ballast={value}")

    assert result.status == 3 and "a size such as 1GiB, a share such as 1%, or 0 for none" in result.stderr


def test_a_ballast_that_is_made_beside_a_running_broker_does_not_hide_the_rest(node):
    (node.dirs[1] / BALLAST).touch()
    cures.spoil(node, "foreign directory")
    hold_locks(node)

    result = fix(node, "--apply", "--set", "space.ballast=8KiB", "--set", "space.critical=0%")

    assert (result.status, steps(result)) == (2, ["make_ballast", "set_aside planned"])
    assert "broker is running" in result["summary"]
