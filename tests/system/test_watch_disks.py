"""Disks that break, are mended, and are unmounted under the running daemon."""

import subprocess

import pytest

from support import host
from support.disks import Disk
from support.lock_holder import hold_locks
from support.wait import wait_until

from .clock import SteppedDaemon


def remove_files(disk):
    for path in disk.own_mount().iterdir():
        if path.is_file():
            path.unlink()
    host.call("sync", "-f", disk.path)


def check_ext4(disk):
    disk.unmount()
    assert subprocess.run([host.tool("e2fsck"), "-fy", disk.device], capture_output=True).returncode in (0, 1)
    disk.mount()


def mount_again(disk):
    disk.unmount()
    disk.mount()


# The filesystem, its mount options, the fault, the finding that names it, and what mends it.
FAULTS = {
    "ext4 full": ("ext4", "defaults", Disk.fill, "space.full", remove_files),
    "xfs full": ("xfs", "defaults", Disk.fill, "space.full", remove_files),
    "ext4 without inodes": ("ext4", "defaults", Disk.use_inodes, "inodes.full", remove_files),
    "ext4 read-only": ("ext4", "defaults", Disk.remount_read_only, "fs.read_only", Disk.remount_writable),
    "xfs read-only": ("xfs", "defaults", Disk.remount_read_only, "fs.read_only", Disk.remount_writable),
    "ext4 error, remount-ro": ("ext4", "errors=remount-ro", Disk.raise_ext4_error, "fs.read_only", check_ext4),
    "ext4 error, continue": ("ext4", "errors=continue", Disk.raise_ext4_error, "fsck.ext4_errors", check_ext4),
    "xfs shut down": ("xfs", "defaults", Disk.shut_down, "fs.shutdown", mount_again),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_raised_once_within_two_rounds_and_clears_once_mended(lab, mounts, fault):
    fs_type, options, inflict, expected, mend = FAULTS[fault]
    disk = mounts.node_on_disks(fs_type, options)
    host.call("sync", "-f", disk.path)
    daemon = SteppedDaemon(lab)
    assert daemon.first.ids == []

    with daemon.paused():
        inflict(disk)
    finding = daemon.expect(expected).only(expected)
    assert (finding.subject, finding.severity) == (str(disk.path), "critical")

    with daemon.paused():
        mend(disk)
    daemon.expect()
    assert daemon.transitions() == ["critical", "cleared"]
    daemon.wait_for(lambda report: report.dir(lab.dirs[1])["partitions"] == 3 and report.outcome == "starts")


def test_a_disk_that_shuts_down_under_the_broker_is_one_finding(lab, mounts):
    disk = mounts.node_on_disks("xfs")
    hold_locks(lab)
    daemon = SteppedDaemon(lab)

    disk.shut_down()

    assert daemon.expect("fs.shutdown").report["broker_running"]
    assert daemon.transitions() == ["critical"]


@pytest.mark.parametrize("fs_type", ["ext4", "xfs"])
def test_umount_works_between_looks_even_if_the_daemon_was_started_on_that_disk(lab, mounts, fs_type):
    disk = mounts.node_on_disks(fs_type)
    daemon = SteppedDaemon(lab, cwd=lab.dirs[1])
    daemon.step(2)
    wait_until(lambda: not daemon.workers(), "the round is over")

    disk.unmount()

    daemon.wait_for(lambda report: report.dir(lab.dirs[1])["mount"] != str(disk.path))


def test_each_change_in_the_mount_table_is_seen_without_waiting_for_a_round(lab, mounts):
    disk = mounts.node_on_disks()
    lab.fstab.write_text(f"{disk.device} {disk.path} ext4 defaults 0 0\n")
    daemon = SteppedDaemon(lab)

    with daemon.paused():
        disk.unmount()
    daemon.wait_for_ids("mount.missing")

    disk.mount()
    daemon.wait_for(lambda report: not report.ids and report.dir(lab.dirs[1])["partitions"] == 3)


def test_slow_writes_are_a_finding_at_the_third_in_a_row_and_clear_only_when_much_faster(lab, mounts):
    mounts.disk(lab.data)
    lab.write_node()
    daemon = SteppedDaemon(lab, "--set", "agent.slow_write=1000s")

    def findings_after(*writes):
        """In hundreds of seconds. Each differs from the one before, so the report shows when it is in."""
        for hundreds in writes:
            daemon.dial.fsync_s = hundreds * 100
            daemon.step()
            report = daemon.wait_for(
                lambda report: all(entry["write_latency_us"] // 10**8 == hundreds for entry in report.report["dirs"]))
        return report.ids

    assert findings_after(10, 11) == []
    assert findings_after(0, 10, 11) == []
    assert findings_after(12) == ["disk.slow"]
    assert findings_after(6, 7, 8, 0, 1) == ["disk.slow"]
    assert findings_after(2) == []


def test_a_daemon_run_by_root_writes_as_the_broker_and_so_gets_no_reserved_blocks(lab, mounts):
    disk = mounts.node_on_disks()
    daemon = SteppedDaemon(lab, uid=0)

    with daemon.paused():
        disk.fill()

    assert daemon.expect("space.full", "user.assumed").finding("space.full").effect == "degraded"
