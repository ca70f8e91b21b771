"""What the daemon makes of a broker's starts and ends. A process that holds the locks stands in for it."""

from sample import storage
from support.lock_holder import hold_locks

from .clock import MINUTE, SteppedDaemon


def start(daemon):
    with daemon.paused():
        broker = hold_locks(daemon.lab)
        for log_dir in daemon.lab.dirs:
            (log_dir / storage.MARKER).unlink(missing_ok=True)
    daemon.step()
    daemon.wait_for(lambda report: all(entry["shutdown"] == "running" for entry in report.report["dirs"]))
    return broker


def end(daemon, broker, cleanly):
    """The end of the process is all that the daemon gets: no round is due."""
    for log_dir in daemon.lab.dirs if cleanly else []:
        (log_dir / storage.MARKER).write_text('{"version":0,"brokerEpoch":8}')
    daemon.lab.hand_over()
    broker.kill()
    return daemon.wait_for(lambda report: all(entry["shutdown"] != "running" for entry in report.report["dirs"]))


def test_a_clean_start_and_stop_are_logged_and_are_no_finding(node):
    daemon = SteppedDaemon(node)

    report = end(daemon, start(daemon), cleanly=True)

    assert not report.report["broker_running"]
    assert daemon.transitions() == []
    assert (daemon.log.count("the broker has started"), daemon.log.count("the broker has stopped")) == (1, 1)


def test_a_crash_is_seen_without_waiting_for_a_round_and_clears_with_the_next_start(node):
    daemon = SteppedDaemon(node)

    end(daemon, start(daemon), cleanly=False)
    daemon.wait_for(lambda report: set(report.ids) == {"shutdown.unclean"})

    start(daemon)
    daemon.wait_for_ids()


def test_a_dir_whose_lock_the_running_broker_has_let_go_is_offline_until_it_restarts(node):
    daemon = SteppedDaemon(node)
    broker = start(daemon)

    lock = node.dirs[1] / ".lock"
    lock.unlink()  # As Kafka does when it gives up on a dir.
    finding = daemon.expect("dir.offline").only("dir.offline")
    assert (finding.subject, finding.severity) == (str(node.dirs[1]), "critical")

    end(daemon, broker, cleanly=True)
    start(daemon)
    daemon.wait_for_ids()
    assert daemon.transitions("dir.offline") == ["critical", "cleared"]


def test_the_third_crash_in_ten_minutes_is_a_loop_which_clears_after_ten_quiet_minutes(node):
    daemon = SteppedDaemon(node)

    for crashes in (1, 2, 3):
        report = end(daemon, start(daemon), cleanly=False)
        assert ("broker.crash_loop" in report.ids) == (crashes == 3)
    assert "3 times" in report.finding("broker.crash_loop").message

    start(daemon)
    daemon.wait_for_ids("broker.crash_loop")
    daemon.step(seconds=10 * MINUTE)
    daemon.wait_for_ids()


def test_crashes_that_lie_far_apart_are_no_loop(node):
    daemon = SteppedDaemon(node)

    for _ in range(3):
        end(daemon, start(daemon), cleanly=False)
        daemon.step(seconds=5 * MINUTE)

    assert daemon.transitions("broker.crash_loop") == []


def test_three_clean_restarts_are_no_loop(node):
    daemon = SteppedDaemon(node)

    for _ in range(3):
        end(daemon, start(daemon), cleanly=True)

    assert daemon.transitions() == []
