"""gate.repair: the gate restores meta.properties by itself, but only beyond doubt."""

import shutil

import pytest

from sample import storage
from support import host
from support.lock_holder import hold_locks

from . import identity
from .identity import META, both_filesystems, both_modes, damage, keys, pin

REPAIR = ("--set", "gate.repair=yes")


@pytest.fixture
def disk(lab, mounts):
    """The disk under the second dir of a pinned broker. A filesystem of its own is sure to have a UUID."""
    disk = mounts.disk(lab.data / "2")
    lab.write_node()
    pin(lab)
    return disk


def assert_left_alone(lab, *options):
    before = identity.footprint(lab)
    result = lab.gate(*options)
    assert result.status == 2 and "meta.repaired" not in result.ids, result
    assert identity.footprint(lab) == before
    return result


def assert_doubted(lab):
    assert "meta.repair_failed" in assert_left_alone(lab, *REPAIR).ids


@pytest.mark.parametrize("options", [(), ("--set", "gate.repair=no")], ids=["by default", "no"])
def test_the_gate_repairs_nothing_unless_it_is_told_to(lab, disk, options):
    damage(lab.dirs[1])

    assert assert_left_alone(lab, *options).ids == ["meta.empty"]


def test_a_check_repairs_nothing_whatever_the_setting(lab, disk):
    damage(lab.dirs[1])
    before = identity.footprint(lab)

    assert lab.check(*REPAIR).ids == ["meta.empty"]

    assert identity.footprint(lab) == before


@both_filesystems
@both_modes
def test_the_gate_restores_each_kind_of_damage_and_lets_the_start_through(lab, mounts, fs_type, kraft):
    mounts.disk(lab.data, fs_type)
    lab.write_node(kraft)
    pin(lab)

    for kind in identity.DAMAGE:
        before = [damage(log_dir, kind) for log_dir in lab.dirs]
        result = lab.gate(*REPAIR)

        assert (result.status, result.outcome, result.ids) == (0, "starts", ["meta.repaired"] * 2), kind
        assert [keys(log_dir) for log_dir in lab.dirs] == before and result.stderr.count("audit: the gate") == 2
        assert [finding.subject for finding in result.findings] == [str(log_dir / META) for log_dir in lab.dirs]
    assert len(identity.backups(lab.dirs[1])) == 3


def test_a_dynamic_voter_comes_back_from_a_power_cut(lab, mounts):
    mounts.disk(lab.data)
    lab.write_node()
    identity.make_voter(lab, dynamic=True)
    pin(lab)
    before = damage(lab.dirs[0], "NUL-filled")
    (lab.dirs[0] / storage.MARKER).unlink()
    storage.write_partition(lab.dirs[0], "later", 0)

    assert lab.gate(*REPAIR).status == 0

    assert keys(lab.dirs[0]) == before


@pytest.mark.needs_root
@pytest.mark.parametrize("options", [(), identity.AS_BROKER], ids=["alone", "with --user"])
def test_a_gate_run_by_root_leaves_no_file_of_roots(lab, disk, options):
    damage(lab.dirs[1], "missing")

    assert lab.gate(*REPAIR, *options, uid=0).status == 0

    assert {path.name: path.stat().st_uid for path in (lab.dirs[1] / META, lab.dirs[1] / ".lock")} == {
        META: host.BROKER.pw_uid, ".lock": host.BROKER.pw_uid}


def test_nothing_is_repaired_while_another_fault_blocks(lab, disk):
    damage(lab.dirs[1])
    (lab.dirs[0] / "backup").mkdir()

    result = lab.gate(*REPAIR)

    assert (result.status, result.ids) == (2, ["dir.foreign", "meta.empty", "meta.repair_failed"])


def other_partitions(lab):
    identity.drain(lab.dirs[1])
    storage.write_partition(lab.dirs[1], "other", 0)


def remove_pins(lab):
    for path in lab.state.iterdir():
        path.unlink()


def corrupt_pins(lab):
    for path in lab.state.glob("pins*.json"):
        path.write_text("{")


DOUBTS = {
    "no pin": remove_pins,
    "corrupt pins": corrupt_pins,
    "accepted pin": lambda lab: lab.run("accept", lab.dirs[1]),
    "other partitions": other_partitions,
    "other node in the config": lambda lab: lab.configure("node.id=4", without="node.id"),
    "other cluster beside it": lambda lab: storage.write_meta(lab.dirs[0], cluster_id=identity.OTHER_CLUSTER_ID),
    "other id in the remains": lambda lab: (lab.dirs[1] / META).write_text(
        f"directory.id={identity.OTHER_DIRECTORY_ID}\n"),
    "wiped sibling": lambda lab: identity.wipe(lab.dirs[0]),
}


@pytest.mark.parametrize("sow", DOUBTS.values(), ids=DOUBTS)
def test_a_doubt_stops_it_and_is_said(lab, disk, sow):
    damage(lab.dirs[1])
    sow(lab)

    assert_doubted(lab)


def test_the_same_data_on_another_filesystem_is_a_doubt(lab, mounts, disk):
    damage(lab.dirs[1])
    mounts.copy_to_new_disk(disk)

    assert_doubted(lab)


def test_a_filesystem_without_a_uuid_is_a_doubt(lab, mounts):
    mounts.tmpfs(lab.data)
    lab.write_node()
    pin(lab)
    damage(lab.dirs[1])

    assert_doubted(lab)


def test_disks_that_have_traded_places_are_a_doubt(lab, mounts):
    second, third = mounts.node_on_three_disks()
    pin(lab)
    damage(lab.dirs[1])
    second.trade_places(third)

    assert_doubted(lab)


def test_a_pin_from_before_the_dir_had_an_id_is_a_doubt(lab, disk):
    for log_dir in lab.dirs:
        storage.write_meta(log_dir, directory_id=None)
    shutil.rmtree(lab.state)
    lab.state.mkdir()
    lab.hand_over()
    pin(lab)
    storage.write_meta(lab.dirs[0])
    damage(lab.dirs[1])

    assert_doubted(lab)


def test_a_voter_that_has_lost_its_log_too_is_a_doubt(lab, mounts):
    mounts.disk(lab.data)
    lab.write_node()
    identity.make_voter(lab)
    pin(lab)
    damage(lab.dirs[0])
    shutil.rmtree(lab.dirs[0] / storage.METADATA_LOG)

    assert_doubted(lab)


def test_a_wiped_dir_is_never_given_its_identity_back(lab, disk):
    identity.wipe(lab.dirs[1])

    assert "pin.wiped" in assert_left_alone(lab, *REPAIR).ids


def test_nothing_is_written_beneath_a_volume_that_is_not_mounted(lab, disk):
    disk.unmount()
    storage.write_log_dir(lab.dirs[1], range(1, 6, 2))
    damage(lab.dirs[1])

    assert "mount.missing" in assert_left_alone(lab, *REPAIR).ids


def test_nothing_is_written_under_a_running_broker(lab, disk):
    damage(lab.dirs[1])
    hold_locks(lab)

    assert "lock.held" in assert_left_alone(lab, *REPAIR).ids


def test_a_repair_that_fails_is_said_and_the_start_stays_blocked(lab, disk, inject):
    damage(lab.dirs[1])
    inject("writer_killed")

    result = lab.gate(*REPAIR)

    assert (result.status, result.ids) == (2, ["meta.empty", "meta.repair_failed"])
