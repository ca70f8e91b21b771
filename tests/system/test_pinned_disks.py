"""What a pin tells apart on real filesystems, none of which has a line in fstab."""

import shutil

import pytest

from sample import storage
from support import host

from . import identity
from .identity import assert_passes, both_filesystems, both_modes, pin, pins


def pinned_disk(lab, mounts, fs_type="ext4", kraft=True):
    """Return the disk under the second log dir of a pinned broker."""
    disk = mounts.disk(lab.data / "2", fs_type)
    lab.write_node(kraft)
    pin(lab)
    return disk


def assert_blocked(lab, name, outcome):
    """Return the finding, after which the pins must be as they were."""
    before = identity.state(lab)
    result = lab.gate()
    assert (result.status, result.outcome) == (2, outcome), result
    assert identity.state(lab) == before
    return result.finding(name)


@both_filesystems
def test_a_pin_has_the_mount_point_and_the_filesystem(lab, mounts, fs_type):
    disk = pinned_disk(lab, mounts, fs_type)

    entry = pins(lab)[lab.dirs[1]]

    assert (entry["mount"], entry["fs_type"]) == (str(disk.path), fs_type)
    assert entry["fs_id"] and entry["fs_id"] != pins(lab)[lab.dirs[0]]["fs_id"]


@both_filesystems
@both_modes
def test_a_volume_that_is_not_mounted_blocks_until_it_is(lab, mounts, fs_type, kraft):
    disk = pinned_disk(lab, mounts, fs_type, kraft)
    disk.unmount()

    assert assert_blocked(lab, "mount.missing", "fails" if kraft else "unsafe").subject == str(disk.path)
    assert lab.check().ids == ["mount.missing"]

    disk.mount()
    assert_passes(lab)


@both_modes
def test_a_dir_that_was_formatted_beneath_its_volume_is_unsafe(lab, mounts, kraft):
    pinned_disk(lab, mounts, kraft=kraft).unmount()
    identity.format_anew(lab.dirs[1], kraft)

    assert_blocked(lab, "mount.missing", "unsafe")


def test_a_volume_whose_mount_point_is_gone_too_is_not_mounted(lab, mounts):
    disk = pinned_disk(lab, mounts, kraft=False)
    disk.unmount()
    disk.path.rmdir()

    assert_blocked(lab, "mount.missing", "unsafe")


def test_a_copy_beneath_a_volume_that_is_gone_blocks_until_it_is_accepted(lab, mounts):
    disk = pinned_disk(lab, mounts)
    shutil.copytree(lab.dirs[1], lab.root / "copy")
    disk.unmount()
    (lab.root / "copy").rename(lab.dirs[1])

    finding = assert_blocked(lab, "mount.missing", "unsafe")

    assert lab.follow_kwarden(identity.accept_command(finding)).status == 0
    pin(lab)


def test_data_on_a_new_disk_that_is_mounted_further_up_passes(lab, mounts):
    lab.dirs[1] = lab.data / "2/disk/kafka"
    old = mounts.disk(lab.data / "2/disk")
    lab.write_node()
    pin(lab)
    shutil.copytree(old.path, lab.root / "copy")
    old.unmount()
    mounts.disk(lab.data / "2")
    shutil.copytree(lab.root / "copy/kafka", lab.dirs[1])

    assert_passes(lab)

    assert pins(lab)[lab.dirs[1]]["mount"] == str(lab.data / "2")


def test_a_bind_within_one_filesystem_is_missed_like_any_volume(lab, mounts):
    (lab.root / "volume").mkdir()
    (lab.data / "2").mkdir(parents=True)
    mounts.bind(lab.root / "volume", lab.data / "2")
    lab.write_node()
    pin(lab)
    host.call("umount", lab.data / "2")
    shutil.copytree(lab.root / "volume/kafka", lab.dirs[1])

    assert assert_blocked(lab, "mount.missing", "unsafe").subject == str(lab.data / "2")


@both_filesystems
@both_modes
def test_a_wiped_disk_blocks(lab, mounts, fs_type, kraft):
    pinned_disk(lab, mounts, fs_type, kraft).wipe()

    finding = assert_blocked(lab, "pin.wiped", "fails" if kraft else "unsafe")

    assert finding.subject == str(lab.dirs[1]) and "3 partitions" in finding.message
    assert lab.check().ids == ["pin.wiped"]


@both_filesystems
@both_modes
def test_a_disk_that_was_formatted_anew_is_unsafe(lab, mounts, fs_type, kraft):
    pinned_disk(lab, mounts, fs_type, kraft).wipe()
    identity.format_anew(lab.dirs[1], kraft)

    assert "reformatted" in assert_blocked(lab, "pin.wiped", "unsafe").message


def swap(lab, mounts, disk, kraft, **ids):
    """Mount a disk with these ids and with data in the place of `disk`."""
    other = mounts.disk(lab.root / "spare", disk.fs_type)
    storage.write_log_dir(other.path / "kafka", range(10, 12), kraft)
    storage.write_meta(other.path / "kafka", kraft, **ids)
    disk.trade_places(other)


@both_modes
@pytest.mark.parametrize("owner", ["node", "cluster"])
def test_another_owners_disk_beside_this_nodes_own_is_named_as_swapped(lab, mounts, kraft, owner):
    ids = {"node_id" if kraft else "broker_id": 4} if owner == "node" else {"cluster_id": identity.OTHER_CLUSTER_ID}
    swap(lab, mounts, pinned_disk(lab, mounts, kraft=kraft), kraft, **ids)

    assert assert_blocked(lab, "pin.swapped", "fails").subject == str(lab.dirs[1])


@both_filesystems
@both_modes
def test_another_clusters_disk_as_the_only_one_is_unsafe(lab, mounts, fs_type, kraft):
    del lab.dirs[0]
    swap(lab, mounts, pinned_disk(lab, mounts, fs_type, kraft), kraft, cluster_id=identity.OTHER_CLUSTER_ID)

    message = assert_blocked(lab, "pin.swapped", "unsafe").message

    assert storage.CLUSTER_ID in message and identity.OTHER_CLUSTER_ID in message


def test_another_brokers_disk_is_unsafe_where_the_config_has_no_id(lab, mounts):
    del lab.dirs[0]
    swap(lab, mounts, pinned_disk(lab, mounts, kraft=False), False, broker_id=4)
    lab.configure(without="broker.id")

    assert "node 4" in assert_blocked(lab, "pin.swapped", "unsafe").message


@both_filesystems
def test_a_device_name_that_has_changed_passes_and_leaves_the_pin_alone(lab, mounts, fs_type):
    disk = pinned_disk(lab, mounts, fs_type)
    before = identity.state(lab)

    mounts.change_device(disk)

    assert_passes(lab)
    assert identity.state(lab) == before


@both_modes
def test_the_same_data_on_a_new_disk_passes_and_the_new_disk_is_pinned(lab, mounts, kraft):
    mounts.copy_to_new_disk(pinned_disk(lab, mounts, kraft=kraft), "xfs")

    assert_passes(lab)
    assert pins(lab)[lab.dirs[1]]["fs_type"] == "xfs"


@both_modes
@pytest.mark.parametrize("drained", [False, True], ids=["both with data", "one drained"])
def test_two_data_disks_that_trade_places_pass_and_their_pins_follow(lab, mounts, kraft, drained):
    second, third = mounts.node_on_three_disks("xfs", kraft)
    pin(lab)
    before = pins(lab)
    if drained:
        identity.drain(lab.dirs[2])

    second.trade_places(third)

    assert_passes(lab)
    for key in ("fs_id", "directory_id"):
        assert [pins(lab)[path][key] for path in lab.dirs[1:]] == [before[path][key] for path in lab.dirs[:0:-1]]


@both_modes
def test_a_disk_that_was_formatted_anew_is_unsafe_although_it_has_traded_places(lab, mounts, kraft):
    second, third = mounts.node_on_three_disks(kraft=kraft)
    pin(lab)
    second.wipe()
    identity.format_anew(lab.dirs[1], kraft)

    second.trade_places(third)

    assert_blocked(lab, "pin.wiped", "unsafe")


@both_modes
def test_a_data_disk_that_has_shut_down_passes_and_keeps_its_pin(lab, mounts, kraft):
    disk = pinned_disk(lab, mounts, "xfs", kraft)
    before = pins(lab)
    disk.shut_down()

    result = lab.gate()

    assert (result.status, result.outcome) == (0, "degraded")
    assert [name for name in result.ids if name.startswith(("pin.", "mount."))] == []
    assert pins(lab) == before


@both_modes
def test_a_dead_disk_beneath_which_kafka_cannot_write_passes_and_keeps_its_pin(lab, mounts, kraft):
    disk = pinned_disk(lab, mounts, kraft=kraft)
    before = pins(lab)
    disk.unmount()
    if kraft:
        lab.dirs[1].mkdir(mode=0)  # KRaft stops at a dir that is missing, and only leaves out one that is closed.
    disk.path.chmod(0o555)

    result = lab.gate()

    assert (result.status, result.only("mount.missing").effect) == (0, "degraded")
    assert pins(lab) == before


@pytest.mark.parametrize("own_disk", [True, False], ids=["on a volume", "on the root filesystem"])
def test_a_pin_made_in_a_sandbox_of_bind_mounts_holds_outside_it(lab, mounts, own_disk):
    if own_disk:
        mounts.disk(lab.data / "2")
    lab.write_node()
    mounts.bind(lab.dirs[1], lab.dirs[1])
    pin(lab)

    host.call("umount", lab.dirs[1])

    assert lab.check().ids == []
    before = identity.damage(lab.dirs[1])
    identity.restore(lab)
    assert identity.keys(lab.dirs[1]) == before


def test_a_sandbox_does_not_hide_that_the_volume_is_not_mounted(lab, mounts):
    disk = mounts.disk(lab.data / "2")
    lab.write_node(kraft=False)
    mounts.bind(disk.path, disk.path)
    pin(lab)
    disk.unmount()
    disk.unmount()

    mounts.bind(disk.path, disk.path)
    result = lab.gate()

    assert (result.status, result.outcome) == (2, "unsafe")


def test_a_disk_that_was_replaced_after_a_pin_in_a_sandbox_is_accepted_as_the_refusal_says(lab, mounts):
    disk = mounts.disk(lab.data / "2")
    lab.write_node()
    mounts.bind(lab.dirs[1], lab.dirs[1])
    pin(lab)
    host.call("umount", lab.dirs[1])
    disk.wipe()
    identity.format_anew(lab.dirs[1])
    mounts.bind(lab.dirs[1], lab.dirs[1])
    finding = assert_blocked(lab, "pin.wiped", "unsafe")
    host.call("umount", lab.dirs[1])

    result = lab.follow_kwarden(identity.accept_command(finding))

    assert result.status == 0, result
