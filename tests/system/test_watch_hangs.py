"""A frozen filesystem under the running daemon. A worker that writes to it cannot be killed."""

import pytest

from sample import storage
from support.daemon import Daemon, entry_of, open_tasks, round_of
from support.lock_holder import hold_locks
from support.processes import processes_naming, thread_states
from support.wait import wait_until

from .clock import IO_TIMEOUT_S, SteppedDaemon

# How long a round waits for a slow worker.
GRACE_S = 1


def the_stuck_worker(daemon, state="D"):
    """Wait until one worker with one task is left, and a disk has held it a while: a sound fsync is in state D too."""
    sightings = []

    def has_stayed():
        sightings.append([(pid, state in thread_states(pid) and open_tasks(pid) == 1) for pid in daemon.workers()])
        return sightings[-3:] == [sightings[-1]] * 3 and [is_held for _, is_held in sightings[-1]] == [True]

    wait_until(has_stayed, "only one worker is left, and a disk holds it")
    return sightings[-1][0][0]


def hang(daemon, disk):
    """Freeze the disk, and let two rounds and the timeout pass. Return the report that has the finding."""
    with daemon.paused():
        disk.freeze()
    before = round_of(daemon.latest())
    daemon.advance(daemon.interval_s)
    the_stuck_worker(daemon)
    daemon.advance(GRACE_S)
    daemon.wait_for(lambda report: round_of(report) > before)
    assert "disk.hung" not in daemon.step(seconds=daemon.interval_s - GRACE_S).ids

    the_stuck_worker(daemon)
    daemon.advance(IO_TIMEOUT_S)
    return daemon.wait_for(lambda report: "disk.hung" in report.ids)


@pytest.mark.parametrize("fs_type", ["ext4", "xfs"])
def test_a_hang_is_raised_once_within_two_rounds_and_the_timeout_and_clears_after_the_thaw(lab, mounts, fs_type):
    disk = mounts.node_on_disks(fs_type)
    daemon = SteppedDaemon(lab)

    report = hang(daemon, disk)
    assert (report.only("disk.hung").subject, report.outcome) == (str(disk.path), "unknown")
    daemon.step(3)

    disk.thaw()
    assert daemon.wait_for_ids().outcome == "starts"
    assert len(daemon.transitions()) == 2


def test_a_hung_disk_holds_one_worker_through_rounds_scans_and_reloads(lab, mounts):
    disk = mounts.node_on_disks()
    daemon = SteppedDaemon(lab, "--set", "agent.scan_interval=2m")
    hang(daemon, disk)
    stuck = the_stuck_worker(daemon)

    for number in range(3):
        daemon.step(4)
        lab.configure(f"num.io.threads={number + 1}", without="num.io.threads")
        daemon.reload()

    daemon.step(2)
    assert the_stuck_worker(daemon) == stuck
    assert daemon.wait_for_ids("disk.hung")


def test_a_hung_dir_that_leaves_the_config_and_comes_back_gets_no_second_worker(lab, mounts):
    disk = mounts.node_on_disks()
    daemon = SteppedDaemon(lab)
    hang(daemon, disk)
    stuck, config = the_stuck_worker(daemon), lab.config.read_text()

    lab.configure(f"log.dirs={lab.dirs[0]}", without="log.dirs")
    assert "disk.hung" not in daemon.expect_that(lambda report: report.paths == lab.dirs[:1]).ids
    lab.config.write_text(config)
    daemon.expect("disk.hung")

    assert the_stuck_worker(daemon) == stuck
    disk.thaw()
    daemon.wait_for(lambda report: not report.ids and report.dir(lab.dirs[1])["partitions"] == 3)


@pytest.mark.parametrize("hung", [0, 1], ids=["the first hangs", "the last hangs"])
def test_the_other_dirs_keep_their_rhythm_before_the_timeout_has_passed(lab, mounts, hung):
    disks = [mounts.disk(lab.data / "1"), mounts.disk(lab.data / "2")]
    lab.write_node()
    daemon = SteppedDaemon(lab)
    with daemon.paused():
        disks[hung].freeze()

    for _ in range(2):
        (lab.dirs[1 - hung] / "backup").mkdir()
        daemon.expect("dir.foreign")
        (lab.dirs[1 - hung] / "backup").rmdir()
        daemon.expect()


def test_what_was_found_in_the_files_of_a_hung_disk_is_not_cleared(lab, mounts):
    disk = mounts.node_on_disks()
    (lab.dirs[1] / "orders-1/partition.metadata").write_text("junk")
    daemon = SteppedDaemon(lab)
    [damage] = daemon.first.ids

    report = hang(daemon, disk)

    assert entry_of(report, damage)["since"] == entry_of(daemon.first, damage)["since"]
    assert daemon.transitions(damage) == ["critical"]


def test_a_daemon_that_starts_on_a_frozen_disk_reports_it_and_ends_without_waiting_for_it(lab, mounts):
    disk = mounts.node_on_disks()
    disk.freeze()
    daemon = Daemon(lab, "--set", "agent.io_timeout=1s")
    daemon.wait_for(lambda report: report.ids == ["disk.hung"] and report.dir(lab.dirs[0])["partitions"] == 3)

    daemon.stop()

    assert processes_naming(lab.config)
    disk.thaw()
    wait_until(lambda: not processes_naming(lab.config), "the worker is gone")


def test_sigterm_ends_it_in_the_middle_of_a_hung_look_and_the_stuck_worker_keeps_no_successor_out(lab, mounts):
    disk = mounts.node_on_disks()
    daemon = SteppedDaemon(lab)
    with daemon.paused():
        disk.freeze()
    daemon.advance(daemon.interval_s)
    stuck = the_stuck_worker(daemon)

    daemon.stop()

    (lab.run_dir / "report.json").unlink()
    lab.configure(f"log.dirs={lab.dirs[0]}", without="log.dirs")
    assert SteppedDaemon(lab).first.paths == lab.dirs[:1]
    assert "D" in thread_states(stuck)


def test_muting_a_hung_dir_clears_its_finding_and_undoing_that_starts_no_second_worker(lab, mounts):
    disk = mounts.node_on_disks()
    daemon = SteppedDaemon(lab)
    hang(daemon, disk)
    stuck = the_stuck_worker(daemon)

    assert lab.run("mute", lab.dirs[1], "--for", "7d").status == 0
    daemon.expect("dir.muted")
    assert lab.run("mute", lab.dirs[1], "--undo").status == 0
    daemon.expect("disk.hung")

    assert the_stuck_worker(daemon) == stuck
    disk.thaw()
    daemon.wait_for(lambda report: not report.ids and report.dir(lab.dirs[1])["partitions"] == 3)


def test_a_hang_under_the_broker_is_no_stop_and_the_end_of_the_broker_is_still_seen(lab, mounts):
    del lab.dirs[0]
    disk = mounts.node_on_disks()
    broker = hold_locks(lab)
    daemon = SteppedDaemon(lab)

    assert hang(daemon, disk).report["broker_running"]

    broker.kill()
    daemon.wait_for(lambda report: not report.report["broker_running"])


def test_a_scan_that_hangs_each_time_is_one_finding_though_the_quick_check_answers(node, inject):
    inject("stall", node.dirs[1] / "news-0")
    daemon = SteppedDaemon(node)
    with daemon.paused():
        storage.write_partition(node.dirs[1], "news", 0)

    for _ in range(3):
        daemon.step(2)
        scanner = the_stuck_worker(daemon, "S")
        daemon.step()
        the_stuck_worker(daemon, "S")
        daemon.advance(IO_TIMEOUT_S)
        wait_until(lambda: scanner not in daemon.workers(), "the scan is given up")

    daemon.wait_for_ids("disk.hung")
    assert len(daemon.transitions()) == 1


def test_a_frozen_state_disk_does_not_stop_the_watch(node, mounts):
    disk = mounts.disk(node.state)
    (node.state / ".kwarden-state.lock").touch(0o600)
    node.hand_over()
    disk.freeze()
    daemon = SteppedDaemon(node)
    stuck = the_stuck_worker(daemon)

    (node.dirs[1] / "backup").mkdir()
    daemon.expect_that(lambda report: "dir.foreign" in report.ids)

    assert the_stuck_worker(daemon) == stuck
