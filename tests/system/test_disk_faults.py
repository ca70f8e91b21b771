"""Filesystems that really are full, read-only, damaged or shut down."""

import pytest

from support.disks import Disk

BOTH = ["ext4", "xfs"]

# The filesystem, its mount options, the fault, and the findings that name it.
FAULTS = {
    "ext4 full": ("ext4", "defaults", Disk.fill, ["space.full"]),
    "xfs full": ("xfs", "defaults", Disk.fill, ["space.full"]),
    "ext4 without inodes": ("ext4", "defaults", Disk.use_inodes, ["inodes.full"]),
    "xfs without inodes": ("xfs", "defaults", Disk.use_inodes, ["inodes.full"]),
    "ext4 read-only": ("ext4", "defaults", Disk.remount_read_only, ["fs.read_only"]),
    "xfs read-only": ("xfs", "defaults", Disk.remount_read_only, ["fs.read_only"]),
    "ext4 error": ("ext4", "errors=remount-ro", Disk.raise_ext4_error, ["fs.read_only"]),
    "ext4 shut down": ("ext4", "defaults", Disk.shut_down, ["fs.write_failed"]),
    "xfs shut down": ("xfs", "defaults", Disk.shut_down, ["fs.shutdown"]),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_disk_under_two_log_dirs_is_one_finding_and_the_sound_dir_is_still_reported(lab, mounts, fault):
    fs_type, options, inflict, expected = FAULTS[fault]
    lab.dirs.append(lab.data / "2/more")
    disk = mounts.node_on_disks(fs_type, options)
    inflict(disk)

    result = lab.gate()

    assert result.ids == expected
    finding = result.findings[0]
    assert (finding.subject, finding.severity, finding.effect) == (str(disk.path), "critical", "degraded")
    assert (result.status, result.outcome) == (0, "degraded")
    assert (result.dir(lab.dirs[0])["partitions"], result.dir(lab.dirs[0])["shutdown"]) == (2, "clean")
    assert result.dir(lab.dirs[1])["fs_type"] == fs_type


@pytest.mark.parametrize("fs_type", ["ext4", "xfs", "btrfs"])
def test_a_sound_disk_has_no_finding_and_can_be_unmounted_at_once(lab, mounts, fs_type):
    disk = mounts.node_on_disks(fs_type)

    result = lab.check()
    disk.unmount()

    assert (result.status, result.ids) == (0, [])
    entry = result.dir(lab.dirs[1])
    assert (entry["mount"], entry["fs_type"], entry["read_only"]) == (str(disk.path), fs_type, False)


@pytest.mark.parametrize("fs_type", BOTH)
def test_the_remedy_for_a_read_only_mount_makes_it_writable(lab, mounts, fs_type):
    disk = mounts.node_on_disks(fs_type)
    disk.remount_read_only()

    result = lab.check()
    assert (result.status, result.dir(lab.dirs[1])["read_only"]) == (2, True)
    lab.follow(result.only("fs.read_only").command)

    assert lab.check().ids == []


def test_a_read_only_disk_under_every_log_dir_blocks_the_start(lab, mounts):
    lab.dirs[:] = [lab.data / "2/kafka", lab.data / "2/more"]
    mounts.node_on_disks(kraft=False).remount_read_only()

    result = lab.gate()

    assert (result.status, result.only("fs.read_only").effect) == (2, "fails")


def test_a_read_only_metadata_dir_blocks_the_start(lab, mounts):
    lab.dirs.reverse()
    mounts.node_on_disks().remount_read_only()

    result = lab.gate()

    assert (result.status, result.only("fs.read_only").effect) == (2, "fails")


def test_a_full_metadata_dir_blocks_if_kafka_has_nothing_to_free(lab, mounts):
    lab.dirs.reverse()
    mounts.node_on_disks().fill()

    result = lab.gate()

    assert (result.status, result.only("space.full").effect) == (2, "fails")


def test_a_check_by_root_does_not_count_the_blocks_reserved_for_root(lab, mounts):
    mounts.node_on_disks().fill()

    result = lab.check(uid=0)

    assert result.finding("space.full").effect == "degraded"
    assert result.dir(lab.dirs[1])["free_bytes"] == 0


def test_ext4_that_stopped_writing_after_an_error_is_to_be_checked_and_not_remounted(lab, mounts):
    disk = mounts.node_on_disks(options="errors=remount-ro")
    disk.raise_ext4_error()

    result = lab.check()

    assert result.finding("fs.read_only").command == f"umount {disk.path} && e2fsck -f {disk.device}"
    assert result.dir(lab.dirs[1])["read_only"] is True


def test_ext4_that_goes_on_after_an_error_is_critical_but_starts(lab, mounts):
    lab.dirs.append(lab.data / "2/more")
    disk = mounts.node_on_disks(options="errors=continue")
    disk.raise_ext4_error()

    result = lab.gate()

    finding = result.only("fsck.ext4_errors")
    assert (result.status, result.outcome, finding.severity) == (0, "starts", "critical")
    assert finding.command == f"umount {disk.path} && e2fsck -f {disk.device}"
    assert "1 error" in finding.message


def test_the_remedy_for_an_xfs_shutdown_names_xfs_repair_and_the_device(lab, mounts):
    disk = mounts.node_on_disks("xfs")
    disk.shut_down()

    assert f"xfs_repair {disk.device}" in lab.check().only("fs.shutdown").remedy


def test_the_remedy_for_an_xfs_shutdown_brings_the_partitions_back(lab, mounts):
    disk = mounts.node_on_disks("xfs")
    lab.fstab.write_text(f"{disk.device} {disk.path} xfs defaults 0 0\n")
    disk.shut_down()

    lab.follow(f"export LIBMOUNT_FSTAB={lab.fstab}; {lab.check().only('fs.shutdown').command}")

    result = lab.check()
    assert (result.ids, result.dir(lab.dirs[1])["partitions"]) == ([], 3)
