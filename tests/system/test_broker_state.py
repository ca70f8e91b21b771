"""The broker's state, and what the daemon makes of it. A process that holds the locks and a port stands in for it."""

import json
import os
import signal
import time
from pathlib import Path

from sample import storage
from support import schema
from support.daemon import Daemon, entry_of
from support.lock_holder import give_port, hold_locks, serve, tell
from support.wait import wait_until

from .clock import HOUR, MINUTE, SteppedDaemon
from .test_watch_broker import end


def in_state(daemon, state):
    report = daemon.wait_for(lambda report: report["broker_state"] == state, f"the broker is {state}")
    schema.validated(report.report)
    return report


def reaches(daemon, state):
    daemon.step(seconds=daemon.interval_s)
    return in_state(daemon, state)


def severity_of(report):
    return report.finding("broker.not_serving").severity


def crash(daemon, broker):
    for log_dir in daemon.lab.dirs:
        (log_dir / storage.MARKER).unlink(missing_ok=True)
    end(daemon, broker, cleanly=False)
    return in_state(daemon, "stopped")


def gauge(node, name):
    lines = (node.root / "kwarden.prom").read_text().splitlines()
    return {line.partition(" ")[0]: float(line.rpartition(" ")[2]) for line in lines if line.startswith(name + "{")}


def test_a_restart_passes_through_each_state_and_is_one_warning(node):
    port = give_port(node)
    broker = serve(node, port)
    daemon = SteppedDaemon(node, should_serve=True)
    assert (daemon.first["broker_state"], daemon.first["status"], daemon.first.ids) == ("serving", "ok", [])

    tell(broker, "close")
    assert severity_of(reaches(daemon, "stopping")) == "warning"
    end(daemon, broker, cleanly=True)
    assert in_state(daemon, "stopped")["status"] == "warning"
    assert "stopped" in node.run("status").stdout.splitlines()[0]

    broker = hold_locks(node)
    assert severity_of(reaches(daemon, "starting")) == "warning"
    daemon.wait_for(lambda report: f"does not listen on port {port}" in report["broker_state_reason"])
    assert "Give it time." in node.run("status").stdout
    tell(broker, f"listen {port}", "answer")
    assert reaches(daemon, "serving").ids == []
    assert daemon.transitions() == ["warning", "cleared"]


def test_a_node_that_stays_stopped_is_critical_once_the_grace_is_over(node):
    daemon = SteppedDaemon(node, should_serve=True)
    assert (daemon.first["broker_state"], severity_of(daemon.first)) == ("stopped", "warning")
    assert severity_of(daemon.step(seconds=9 * MINUTE)) == "warning"

    report = daemon.step(seconds=MINUTE)

    assert severity_of(report) == "critical" and "10 min" in report.finding("broker.not_serving").message
    assert entry_of(report, "broker.not_serving")["cause_node"] == storage.NODE_ID


def test_a_restart_of_the_daemon_gives_a_stopped_node_no_new_time(node):
    daemon = SteppedDaemon(node, should_serve=True)
    daemon.step(seconds=10 * MINUTE)
    history = node.state / "history.json"
    wait_until(daemon.step, "it is saved", lambda _: history.exists() and '"critical"' in history.read_text())
    daemon.stop()

    assert severity_of(SteppedDaemon(node, should_serve=True, drop_old_report=True).first) == "critical"


def test_a_start_that_never_ends_is_critical_too(node):
    give_port(node)
    hold_locks(node)
    daemon = SteppedDaemon(node, "--set", "agent.restart_grace=1h", should_serve=True)

    assert (daemon.first["broker_state"], severity_of(daemon.step(seconds=59 * MINUTE))) == ("starting", "warning")
    assert severity_of(daemon.step(seconds=MINUTE)) == "critical"


def test_a_crash_is_critical_at_once_and_is_no_planned_restart(node):
    port = give_port(node)
    broker = serve(node, port)
    daemon = SteppedDaemon(node, "--set", f"report.prometheus_file={node.root}/kwarden.prom", should_serve=True)
    planned = "kwarden_restart_planned_until_timestamp_seconds"
    wait_until((node.root / "kwarden.prom").exists)
    end(daemon, broker, cleanly=True)
    daemon.wait_for(lambda _: gauge(node, "kwarden_broker_state")[
        'kwarden_broker_state{node_id="3",state="stopped"}'] == 1 and sum(gauge(node, planned).values()) > 0)
    broker = serve(node, port)
    reaches(daemon, "serving")

    report = crash(daemon, broker)

    assert severity_of(report) == "critical"
    assert {entry["cause_node"] for entry in report["findings"]} == {storage.NODE_ID}
    daemon.wait_for(lambda _: sum(gauge(node, planned).values()) == 0)


def test_a_clean_stop_with_a_dir_that_was_offline_is_no_crash(node):
    (node.dirs[1] / storage.MARKER).unlink()

    assert severity_of(SteppedDaemon(node, should_serve=True).first) == "warning"


def test_a_port_that_is_staged_for_the_next_start_does_not_make_a_broker_starting(node):
    serve(node, give_port(node))
    give_port(node)
    os.utime(node.config, (time.time() + MINUTE,) * 2)

    seen = node.check(text=True)

    assert ", running: " in seen.stdout and "config was edited after it started" in seen.stdout


def test_check_gives_the_state_and_finds_no_fault_with_a_stopped_node(node):
    port = give_port(node)
    seen = node.check()
    assert (seen["broker_state"], seen.status) == ("stopped", 0)

    broker = hold_locks(node)
    assert (node.check()["broker_state"], node.check().ids) == ("starting", [])
    tell(broker, f"listen {port}", "answer")
    assert node.check()["broker_state_reason"] == f"Kafka answers on port {port}."


def test_a_broker_whose_port_is_not_known_is_not_said_to_serve(node):
    hold_locks(node)

    seen = node.check()

    assert (seen["broker_state"], seen["broker_running"]) == (None, True)
    assert "not asked" in seen["broker_state_reason"]


def test_another_program_on_the_port_does_not_answer_for_the_broker(node):
    port = give_port(node)
    hold_locks(node)
    other = node.root / "other"
    other.mkdir()
    node.hand_over()
    node.dirs, own = [other], node.dirs
    serve(node, port)
    node.dirs = own

    assert node.check()["broker_state"] == "starting"


def test_a_broker_that_a_signal_has_stopped_is_unresponsive_until_it_goes_on(node):
    broker = serve(node, give_port(node))
    daemon = SteppedDaemon(node, should_serve=True)

    broker.freeze()
    try:
        found = reaches(daemon, "unresponsive").only("broker.unresponsive")
        checked = node.check()
    finally:
        broker.send_signal(signal.SIGCONT)

    assert found.severity == "critical" and "stopped by a signal" in found.message
    assert f"kill -CONT {broker.pid}" in found.remedy
    assert (checked.status, checked.ids, checked.outcome) == (2, ["broker.unresponsive"], "starts")
    assert reaches(daemon, "serving").ids == []


QUICKLY = "--set", "agent.io_timeout=1s", "--set", "agent.restart_grace=0"


def test_a_silent_listener_is_unresponsive_and_no_cause_is_made_up(node):
    port = give_port(node)
    tell(hold_locks(node), f"listen {port}")

    found = node.check(*QUICKLY).finding("broker.unresponsive")

    assert f"port {port} within 1 s" in found.message and "no cause" in found.message


def test_a_young_broker_that_listens_before_it_accepts_is_starting(node):
    port = give_port(node)
    tell(hold_locks(node), f"listen {port}")

    assert node.check("--set", "agent.io_timeout=1s")["broker_state"] == "starting"


def test_a_broker_that_is_out_of_descriptors_is_named_so(node):
    port = give_port(node)
    tell(hold_locks(node, open_files=8), f"listen {port}")

    found = node.check(*QUICKLY).finding("broker.unresponsive")

    assert "out of file descriptors" in found.message and "limit of 8" in found.message and "prlimit" in found.remedy


def test_a_broker_that_is_stuck_on_a_frozen_disk_names_that_disk(lab, mounts):
    disk = mounts.node_on_disks("ext4")
    port = give_port(lab)
    broker = hold_locks(lab)
    tell(broker, f"listen {port}")

    disk.freeze()
    try:
        tell(broker, "write")
        found = lab.check(*QUICKLY).finding("broker.unresponsive")
    finally:
        disk.thaw()

    assert "1 thread stuck on /dev/loop" in found.message and str(lab.dirs[1]) in found.message


def test_the_cgroup_says_whether_it_is_frozen_or_short_of_memory(node, mounts):
    port = give_port(node)
    broker = hold_locks(node)
    tell(broker, f"listen {port}")
    mounts.tmpfs(Path("/sys/fs/cgroup"))
    group = Path("/sys/fs/cgroup", Path(f"/proc/{broker.pid}/cgroup").read_text().partition("0::/")[2].strip())
    group.mkdir(parents=True, exist_ok=True)
    (group / "cgroup.events").write_text("populated 1\nfrozen 1\n")
    (group / "memory.pressure").write_text("some avg10=61.20 avg60=9.00 avg300=2.00 total=7\nfull avg10=3.00\n")

    message = node.check(*QUICKLY).finding("broker.unresponsive").message

    assert "cgroup is frozen" in message and "for 61% of the last 10 s" in message


def test_runs_that_die_before_they_take_a_lock_are_a_loop_by_the_gates_count(node):
    for _ in range(6):
        assert node.gate().status == 0
    daemon = SteppedDaemon(node)
    assert daemon.step().ids == []

    assert node.gate().status == 0

    assert "6 times" in daemon.expect("broker.crash_loop").finding("broker.crash_loop").message
    daemon.step(seconds=10 * MINUTE)
    daemon.wait_for_ids()


def test_crashes_between_two_rounds_are_a_loop_by_the_gates_count(node):
    daemon = SteppedDaemon(node)
    assert node.gate().status == 0
    for log_dir in node.dirs:
        (log_dir / storage.MARKER).unlink()

    for _ in range(3):
        assert node.gate().status == 0

    assert "3 times" in daemon.expect_that(lambda report: "broker.crash_loop" in report.ids).finding(
        "broker.crash_loop").message


def test_a_blocked_start_is_no_run_and_a_damaged_count_stops_nothing(node):
    (node.dirs[1] / "backup").mkdir()
    assert node.gate().status == 2 and not (node.state / "starts.json").exists()

    (node.dirs[1] / "backup").rmdir()
    (node.state / "starts.json").write_text('{"format": 1, "starts": 7}')
    daemon = Daemon(node)
    assert daemon.wait_rounds(2).ids == []
    assert node.gate().status == 0 and len(json.loads((node.state / "starts.json").read_text())["starts"]) == 1


def mute(node, *words):
    return node.run("mute", *words)


def test_a_muted_node_is_ok_and_still_says_what_it_finds_until_the_mute_ends(node):
    (node.dirs[1] / "backup").mkdir()
    daemon = SteppedDaemon(node, "--set", f"report.prometheus_file={node.root}/kwarden.prom", should_serve=True)
    assert mute(node, "--node", "--for", "2h").status == 0

    report = daemon.expect("broker.not_serving", "dir.foreign", "node.muted")

    assert (report["status"], report.outcome, {found.severity for found in report.findings}) == (
        "ok", "fails", {"info"})
    assert schema.validated(report.report)["muted_until"]
    daemon.wait_for(lambda _: sum(gauge(node, "kwarden_node_muted_until_timestamp_seconds").values()) > 0)
    assert node.gate().status == 2 and node.check().status == 2
    daemon.step(seconds=2 * HOUR)
    report = daemon.wait_for_ids("broker.not_serving", "dir.foreign")
    assert (report["muted_until"], {found.severity for found in report.findings}) == (None, {"critical"})


def test_a_mute_of_the_node_and_one_of_a_dir_are_undone_apart(node):
    daemon = SteppedDaemon(node)
    assert [mute(node, what, "--for", "1h").status for what in ("--node", node.dirs[1])] == [0, 0]
    daemon.expect("dir.muted", "node.muted")

    assert [mute(node, "--node", "--undo").status for _ in range(2)] == [0, 1]

    daemon.expect("dir.muted")
    both = mute(node, "--node", node.dirs[1], "--for", "1h")
    assert both.status == 3 and "one log dir or --node" in both.stderr
