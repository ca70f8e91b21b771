"""What the daemon leaves out to stay cheap, and that it still sees what it must."""

import re

import pytest

from support import host
from support.daemon import round_of
from support.lock_holder import hold_locks
from support.pod_mounts import pod_mounts
from support.wait import wait_until

from .clock import SteppedDaemon

THOROUGH_EVERY = 6


def quiet_daemon(node, *options):
    """Return one that has just made a thorough check beside a running broker, so that five short ones follow."""
    hold_locks(node)
    daemon = SteppedDaemon(node, "--debug", *options)
    for _ in range(THOROUGH_EVERY):
        daemon.step()
    return daemon


def quick_checks(daemon, log_dir):
    return re.findall(rf"job quick_check {log_dir}: .*", daemon.log)


def test_a_quiet_dir_is_listed_every_sixth_round_and_written_to_in_each(lab, mounts):
    mounts.node_on_disks()
    daemon = quiet_daemon(lab)

    report = daemon.step(THOROUGH_EVERY)

    checks = quick_checks(daemon, lab.dirs[1])[-THOROUGH_EVERY:]
    assert [sum(step in check for check in checks) for step in ("listing it", "looking up its path", "test file")] == [
        1, 1, THOROUGH_EVERY]
    assert (report.ids, report.dir(lab.dirs[1])["partitions"]) == ([], 3)


def test_beside_a_stopped_broker_every_round_lists(node):
    daemon = SteppedDaemon(node, "--debug")

    daemon.step(3)

    assert all("listing it" in check for check in quick_checks(daemon, node.dirs[1]))
    assert len(quick_checks(daemon, node.dirs[1])) >= 3


def test_a_new_directory_in_a_quiet_dir_is_seen_at_once(node):
    daemon = quiet_daemon(node)

    (node.dirs[1] / "backup").mkdir()

    daemon.expect("dir.foreign")


def test_a_renamed_directory_in_a_quiet_dir_is_seen_within_six_rounds(node):
    daemon = quiet_daemon(node)

    partition = next(path for path in node.dirs[1].iterdir() if path.is_dir())
    partition.rename(partition.with_name("backup"))

    daemon.step(THOROUGH_EVERY)
    daemon.wait_for(lambda report: "dir.foreign" in report.ids)


def test_a_partition_that_kafka_moves_between_quiet_dirs_is_no_duplicate(node):
    source = next(path for path in node.dirs[1].iterdir() if path.is_dir())
    future = node.dirs[0] / f"{source.name}.{'a' * 32}-future"
    host.call("cp", "-a", source, future)
    daemon = quiet_daemon(node)

    with daemon.paused():
        source.rename(source.with_name(f"{source.name}.{'b' * 32}-delete"))
        future.rename(future.with_name(source.name))
        host.call("cp", "-a", future.with_name(source.name), future.with_name("another-0"))

    daemon.step(THOROUGH_EVERY + 1)
    assert daemon.transitions("partition.duplicate") == []


def test_a_new_line_in_fstab_is_seen_at_once(node):
    daemon = quiet_daemon(node)

    node.fstab.write_text(f"/dev/sdz {node.dirs[1].parent} ext4 defaults 0 0\n")

    daemon.expect_that(lambda report: "mount.missing" in report.ids)


@pytest.mark.parametrize("fs_type", ["ext4", "xfs"])
def test_a_quiet_disk_that_fails_is_named_for_its_cause_in_the_next_round(lab, mounts, fs_type):
    disk = mounts.node_on_disks(fs_type, "errors=remount-ro" if fs_type == "ext4" else "defaults")
    daemon = quiet_daemon(lab)

    disk.raise_ext4_error() if fs_type == "ext4" else disk.shut_down()

    assert daemon.step().ids == ["fs.read_only" if fs_type == "ext4" else "fs.shutdown"]


def test_mounts_of_containers_start_no_round_and_hide_no_mount_of_a_log_dir(lab, mounts):
    disk = mounts.node_on_disks()
    lab.fstab.write_text(f"{disk.device} {disk.path} ext4 defaults 0 0\n")
    daemon = SteppedDaemon(lab, "--debug")
    before = round_of(daemon.step())

    with pod_mounts(lab.root / "kubelet", count=200, per_second=50):
        wait_until(lambda: daemon.log.count("job mounts: done") >= 2, "it has checked the mounts twice")
        assert round_of(daemon.latest()) == before

        with daemon.paused():
            disk.unmount()
        daemon.wait_for_ids("mount.missing")


def test_a_routine_scan_sees_a_small_file_that_was_changed_in_place(node):
    hold_locks(node)
    daemon = SteppedDaemon(node, "--set", "agent.scan_interval=1m")
    daemon.step(2)
    files = list(node.dirs[1].glob("*/partition.metadata"))

    for path in files:
        path.write_bytes(bytes(path.stat().st_size))

    found = daemon.expect("partition.topic_id_damaged").only("partition.topic_id_damaged")
    assert len(files) == 3 and "2 " in found.message


def test_a_small_file_that_rots_unchanged_is_read_within_six_routine_scans(node, inject):
    armed = node.root / "armed"
    node.env["FAULT_FILE"] = str(armed)
    inject("read_error_if_armed", next(node.dirs[1].glob("*/leader-epoch-checkpoint")))
    hold_locks(node)
    daemon = SteppedDaemon(node, "--debug", "--set", "agent.scan_interval=1m")

    def scan():
        before = daemon.log.count(f"job full_scan {node.dirs[1]}")
        daemon.step()
        wait_until(lambda: daemon.log.count(f"job full_scan {node.dirs[1]}") > before, "it has scanned")

    armed.touch()
    for _ in range(THOROUGH_EVERY):
        scan()

    daemon.wait_for(lambda report: "file.read_error" in report.ids)
