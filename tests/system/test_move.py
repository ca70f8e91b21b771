"""`kwarden move`: a partition goes to another log dir, by a rename on one filesystem and by a copy between two."""

import contextlib
import os
import pty

import pytest

from sample import records, storage
from support.lock_holder import hold_locks

from . import cures, damage, identity
from .cures import CHECKPOINTS, assert_changes_nothing, contents, lines, logs, move, steps, undo
from .damage import ACTIVE, OLD, victim


@pytest.fixture
def apart(lab, mounts):
    """A node whose log dirs lie on two filesystems."""
    mounts.tmpfs(lab.data / "2")
    lab.write_node()
    return lab


@pytest.fixture(params=["node", pytest.param("apart", marks=pytest.mark.needs_root)], ids=["renamed", "copied"])
def either(request):
    return request.getfixturevalue(request.param)


def moves(lab, *options, **how):
    """Move orders-1 to the first log dir, and return its new place."""
    result = move(lab, "orders-1", lab.dirs[0], "--apply", "--json", *options, **how)
    assert (result.status, result.outcome, steps(result)) == (0, "starts", ["move"]), result
    assert not victim(lab).exists()
    return lab.dirs[0] / "orders-1"


def refusal(lab, *arguments, status=2):
    result = assert_changes_nothing(lab, lambda: lab.run("move", *arguments, *lab.arguments(), "--apply"))
    assert (result.status, result.stdout) == (status, ""), result
    return result.stderr


def test_without_apply_it_only_shows_the_move(node):
    result = assert_changes_nothing(node, lambda: move(node, "orders-1", node.dirs[0], "--json"))

    assert (result.status, steps(result), result["steps"][0]["path"]) == (0, ["move planned"], str(victim(node)))
    assert f"to {node.dirs[0]}" in result["steps"][0]["what"]


def test_its_lines_in_all_four_checkpoints_go_with_it_and_a_clean_stop_stays_clean(either):
    for name, offset in zip(CHECKPOINTS, (8, 7, 2, 4)):
        damage.set_offset(either, name, offset)
    expected = [[lines(log_dir / name) for name in CHECKPOINTS] for log_dir in either.dirs]
    for target, source in zip(*expected):
        target["orders-1"] = source.pop("orders-1")
    before, files = contents(either), contents(either, victim(either))

    assert contents(either, moves(either)) == files

    assert [[lines(log_dir / name) for name in CHECKPOINTS] for log_dir in either.dirs] == expected
    gate = either.gate()
    assert gate.ids == [] and [entry["shutdown"] for entry in gate["dirs"]] == ["clean", "clean"]
    undo(either, before)


def test_a_stale_line_in_the_target_does_not_become_its_start(node):
    storage.write_checkpoint(node.dirs[0] / cures.LOG_STARTS, {("orders", 1): 5})

    moves(node)

    assert lines(node.dirs[0] / cures.LOG_STARTS) == {}


def test_an_unclean_log_is_recovered_in_a_dir_that_stays_clean(either):
    (either.dirs[1] / storage.MARKER).unlink()
    damage.set_offset(either, damage.RECOVERY_POINTS, ACTIVE)
    before, sound = contents(either), logs(either)

    moved = moves(either)

    assert [cures.file_of(moved, offset, "index").exists() for offset in (OLD, ACTIVE)] == [True, False]
    assert (either.dirs[0] / storage.MARKER).exists() and logs(either) == sound
    undo(either, before)


@pytest.mark.parametrize("is_clean", [True, False], ids=["stopped", "killed"])
def test_a_fresh_dir_is_as_clean_as_the_log_that_it_gets(node, is_clean):
    fresh = node.data / "3/kafka"
    identity.format_anew(fresh)
    identity.use_dirs(node, *node.dirs, fresh)
    if not is_clean:
        (node.dirs[1] / storage.MARKER).unlink()
    before = contents(node)

    assert move(node, "orders-1", fresh, "--apply").status == 0

    assert (fresh / storage.MARKER).exists() == is_clean and lines(fresh / damage.RECOVERY_POINTS) == {"orders-1": 8}
    assert node.gate().outcome == "starts"
    undo(node, before)


def test_pins_follow_a_dir_that_is_emptied_and_its_undo(pinned):
    for number in (1, 3, 5):
        assert move(pinned, f"orders-{number}", pinned.dirs[0], "--apply").status == 0

    assert [identity.pins(pinned)[log_dir]["partitions"] for log_dir in pinned.dirs] == [6, 0]
    assert pinned.check().ids == []
    assert cures.fix(pinned, "--undo").status == 0
    assert [identity.pins(pinned)[log_dir]["partitions"] for log_dir in pinned.dirs] == [5, 1]


def test_a_rate_slows_it_down_and_a_terminal_shows_its_progress(apart):
    damage.segment(apart, 8).write_bytes(b"".join(records.batch(8 + n, [bytes(1 << 16)]) for n in range(32)))
    for suffix in ("index", "timeindex"):
        damage.segment(apart, 8, suffix).touch()
    screen, terminal = pty.openpty()
    apart.cleanup.callback(os.close, screen)

    result = move(apart, "orders-1", apart.dirs[0], "--apply", "--rate", "3MiB", stderr=terminal)

    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):
        while chunk := os.read(screen, 4096):
            shown += chunk
    assert result.status == 0 and result.seconds > 0.3
    assert b"% of 2.0 MiB" in shown and b"\r\033[Kkwarden: audit" in shown


def test_a_target_without_room_is_refused(lab, mounts):
    disk = mounts.disk(lab.data / "2")
    lab.write_node()
    cures.append(cures.file_of(lab.dirs[0] / "orders-0"), b"".join(records.batch(8 + n, [bytes(1 << 16)])
                                                                   for n in range(32)))
    disk.leave_free(5)

    assert f"{lab.dirs[1]} would need 2." in refusal(lab, "orders-0", lab.dirs[1])


def test_a_copy_that_fails_is_taken_back(apart):
    (victim(apart) / "notes").mkdir()

    result = assert_changes_nothing(apart, lambda: move(apart, "orders-1", apart.dirs[0], "--apply", "--json"))

    assert (result.status, steps(result)) == (2, ["move failed"]) and "notes" in result["steps"][0]["reason"]


@pytest.mark.parametrize("obstacle, words", [
    (hold_locks, "the broker is running"),
    (lambda lab: lab.configure(f"cordoned.log.dirs={lab.dirs[0]}"), "cordoned.log.dirs"),
    (lambda lab: cures.spoil(lab, "torn tail"), "segment.tail_torn. Run kwarden fix first"),
    (lambda lab: cures.spoil(lab, "two copies"), "it is in both"),
    (lambda lab: (lab.dirs[0] / cures.LOG_STARTS).write_bytes(bytes(9)), "cannot take it"),
], ids=["running", "cordoned", "damaged", "two copies", "damaged target"])
def test_it_is_refused_where_it_would_not_be_safe(node, obstacle, words):
    obstacle(node)

    assert words in refusal(node, "orders-1", node.dirs[0])


def test_bad_arguments_change_nothing(node):
    assert f"there is {node.dirs[0]}" in refusal(node, "orders-1", node.data, status=3)
    assert "--rate" in refusal(node, "orders-1", node.dirs[0], "--rate", "fast", status=3)
    assert node.run("move", "orders-1").status == 3
    for name in ("orders-9", "orders", "../1/kafka/orders-0", ""):
        assert "no log dir of this node has it" in refusal(node, name, node.dirs[1])
    assert "metadata.log.dir" in refusal(node, storage.METADATA_LOG, node.dirs[1])


def test_a_partition_that_is_there_already_stays(node):
    result = assert_changes_nothing(node, lambda: move(node, "orders-1", f"{node.dirs[1]}/", "--apply", "--json"))

    assert (result.status, result["steps"]) == (0, []) and "already" in result["summary"]
