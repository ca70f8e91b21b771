"""What the daemon leaves out to stay cheap, and that it still sees what it must."""

import re

import pytest

from sample.storage import RECORDS_PER_SEGMENT, segment_name
from support import host
from support.daemon import round_of
from support.lock_holder import hold_locks
from support.pod_mounts import pod_mounts
from support.wait import wait_until

from .clock import SteppedDaemon

THOROUGH_EVERY = 6
LARGE_DIR_PARTITIONS = 250
CLOSED, ACTIVE = 0, RECORDS_PER_SEGMENT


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


class Scans:
    """A daemon beside a running broker, which makes a routine scan at each step."""

    def __init__(self, lab, *options):
        hold_locks(lab)
        self.dirs = lab.dirs
        self.daemon = SteppedDaemon(lab, "--debug", "--set", "agent.scan_interval=1m", *options)
        self._await([0 for _ in self.dirs])

    def _counts(self):
        return [self.daemon.log.count(f"job full_scan {path}") for path in self.dirs]

    def _await(self, before):
        wait_until(lambda: all(now > then for now, then in zip(self._counts(), before)), "it has scanned")

    def run(self, count=1):
        for _ in range(count):
            before = self._counts()
            self.daemon.step()
            self._await(before)

    def finding(self, finding_id):
        return self.daemon.wait_for(lambda report: finding_id in report.ids).only(finding_id)


@pytest.fixture
def large(lab):
    lab.write_node(partitions=2 * LARGE_DIR_PARTITIONS)
    lab.settings.write_text(lab.settings.read_text() + "limit.open_files = off\n")
    return lab


def test_a_routine_scan_of_a_small_dir_examines_every_closed_segment(node):
    scans = Scans(node)

    for path in node.dirs[1].glob(f"orders-*/{segment_name(CLOSED)}"):
        path.chmod(0o444)

    scans.run()
    assert "2 more" in scans.finding("access.denied").message


@pytest.mark.parametrize("name", [".", "partition.metadata", "leader-epoch-checkpoint", segment_name(ACTIVE),
                                  segment_name(ACTIVE, "index"), segment_name(ACTIVE, "timeindex")])
def test_a_routine_scan_of_a_large_dir_sees_every_mode_that_changes_on_a_file_in_use(large, name):
    scans = Scans(large)

    for path in large.dirs[1].glob("orders-*"):
        (path / name).chmod(0o500 if name == "." else 0o200)

    scans.run()
    assert f"{LARGE_DIR_PARTITIONS - 1} more" in scans.finding("access.denied").message


def test_a_routine_scan_of_a_large_dir_sees_every_small_file_that_was_changed_in_place(large):
    scans = Scans(large)

    for path in large.dirs[1].glob("*/partition.metadata"):
        path.write_bytes(bytes(path.stat().st_size))

    scans.run()
    assert f"{LARGE_DIR_PARTITIONS - 1} more" in scans.finding("partition.topic_id_damaged").message


def test_routine_scans_of_a_large_dir_count_what_a_check_counts(large):
    scans = Scans(large)

    for number in range(1, 21, 2):
        (large.dirs[1] / f"orders-{number}" / segment_name(2 * RECORDS_PER_SEGMENT)).touch()
    large.hand_over()

    scans.run(3)
    wanted = (LARGE_DIR_PARTITIONS, 2 * LARGE_DIR_PARTITIONS + 10)
    for report in (scans.daemon.step(), large.check()):
        assert (report.ids, tuple(report.dir(large.dirs[1])[key] for key in ("partitions", "segments"))) == ([], wanted)


def test_routine_scans_of_a_large_dir_follow_a_log_that_grows(large):
    scans = Scans(large, "--set", "agent.io_timeout=5m")
    with scans.daemon.paused():
        host.call("cp", "-a", large.dirs[1] / "orders-1", large.dirs[0])

    # A duplicate's message gives each copy's size. Beside a running broker it must first outlast agent.io_timeout.
    scans.run(8)
    scans.finding("partition.duplicate")

    for _ in range(3):
        with (large.dirs[0] / "orders-1" / segment_name(ACTIVE)).open("ab") as log:
            log.write(bytes(10000))
        scans.run(2)
        wanted = large.check().only("partition.duplicate").message
        scans.daemon.wait_for(lambda report, wanted=wanted: wanted in [found.message for found in report.findings])


def test_the_closed_segments_of_a_large_dir_are_examined_in_turns_until_one_has_a_fault(large):
    scans = Scans(large)

    for path in large.dirs[1].glob(f"orders-*/{segment_name(CLOSED)}"):
        path.chmod(0o444)

    scans.run()
    assert 0 < int(re.search(r"(\d+) more", scans.finding("access.denied").message)[1]) < LARGE_DIR_PARTITIONS / 3
    scans.run()
    scans.daemon.wait_for(lambda report: f"{LARGE_DIR_PARTITIONS - 1} more" in report.only("access.denied").message)


def test_one_closed_segment_of_a_large_dir_is_examined_within_six_routine_scans(large):
    scans = Scans(large)

    (large.dirs[1] / "orders-1" / segment_name(CLOSED)).chmod(0o444)

    scans.run(THOROUGH_EVERY)
    assert scans.finding("access.denied").subject.endswith(f"/orders-1/{segment_name(CLOSED)}")


def test_a_small_file_that_rots_unchanged_is_read_within_six_routine_scans(large, inject):
    armed = large.root / "armed"
    large.env["FAULT_FILE"] = str(armed)
    inject("read_error_if_armed", large.dirs[1] / "orders-1/leader-epoch-checkpoint")
    scans = Scans(large)

    armed.touch()

    scans.run(THOROUGH_EVERY)
    assert "/orders-1/" in scans.finding("file.read_error").subject
