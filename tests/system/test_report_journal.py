"""The entries of the daemon and the gate in a real journald, and the lines on stderr where there is none."""

import os
import re
import signal
from pathlib import Path

import pytest

from sample import storage
from support import host
from support.daemon import Daemon
from support.wait import wait_until

from . import cures, journal

ROOT = Path(__file__).parents[2]
CATALOGUE = ROOT / "packaging/systemd/kwarden.catalog"
IDS = dict(pair for header in ("agent/output/journal.h", "include/kwarden/unit.h")
           for pair in re.findall(r'#define MESSAGE_(\w+) "(\w{32})"', (ROOT / header).read_text()))


@pytest.fixture
def journald(node, mounts):
    return journal.start(mounts)


def logged(name, count=1):
    return journal.wait_for(f"MESSAGE_ID={IDS[name]}", count)


def assert_has(entry, **fields):
    assert {name: entry.get(name) for name in fields} == fields


def demand_space(node, level):
    """Make space.low stand at that severity, on any disk."""
    kept = node.settings.read_text().replace("space.low = off\n", "").partition("[space]")[0]
    node.settings.write_text(f"{kept}[space]\nwarning = 0%\ncritical = 0%\n".replace(f"{level} = 0%",
                                                                                     f"{level} = 1000TiB"))


def test_a_finding_is_logged_once_when_raised_and_once_when_cleared_with_fields_to_filter_on(node, journald):
    daemon = Daemon(node)
    daemon.wait_for_ids()
    (node.dirs[1] / "backup").mkdir()
    finding = daemon.wait_for_ids("dir.foreign").report["findings"][0]
    daemon.wait_rounds(3)
    (node.dirs[1] / "backup").rmdir()
    logged("CLEARED")
    daemon.wait_rounds(3)

    raised, cleared = journal.entries("KWARDEN_FINDING=dir.foreign")

    for entry in raised, cleared:
        assert_has(entry, SYSLOG_IDENTIFIER="kwarden", _PID=str(daemon.process.pid), KWARDEN_SOURCE="run",
                   KWARDEN_DIR=str(node.dirs[1]), KWARDEN_NODE_ID=str(storage.NODE_ID), KWARDEN_SEVERITY="critical",
                   KWARDEN_CLUSTER_ID=storage.CLUSTER_ID, KWARDEN_EFFECT="fails", KWARDEN_SUBJECT=finding["subject"],
                   KWARDEN_REMEDY=finding["remedy"], KWARDEN_SINCE=finding["since"])
    assert_has(raised, MESSAGE_ID=IDS["RAISED"], PRIORITY="2", KWARDEN_STATUS="critical", KWARDEN_OUTCOME="fails")
    assert_has(cleared, MESSAGE_ID=IDS["CLEARED"], PRIORITY="5", KWARDEN_STATUS="ok", KWARDEN_OUTCOME="starts")
    assert finding["message"] in raised["MESSAGE"]


def test_a_change_of_severity_is_logged_at_the_new_priority_for_every_dir_of_the_disk(node, journald):
    demand_space(node, "warning")
    daemon = Daemon(node)
    [raised] = logged("RAISED")

    demand_space(node, "critical")
    daemon.reload()

    [changed] = logged("CHANGED")
    assert_has(raised, PRIORITY="4", KWARDEN_FINDING="space.low", KWARDEN_DIR=list(map(str, node.dirs)))
    assert_has(changed, PRIORITY="2", KWARDEN_FINDING="space.low", KWARDEN_SINCE=raised["KWARDEN_SINCE"])


def test_the_summary_repeats_at_the_priority_of_the_status(node, journald):
    Daemon(node, "--set", "agent.report_interval=100ms")

    for entry in logged("SUMMARY", 3):
        assert_has(entry, PRIORITY="6", KWARDEN_STATUS="ok", KWARDEN_NODE_ID=str(storage.NODE_ID), KWARDEN_FINDING=None)
        assert all(str(path) in entry["MESSAGE"] for path in node.dirs)
    (node.dirs[1] / "backup").mkdir()
    assert_has(journal.wait_for("PRIORITY=3")[0], MESSAGE_ID=IDS["SUMMARY"], KWARDEN_STATUS="critical")


def test_the_gate_logs_its_findings_worst_last_and_then_its_verdict(node, journald):
    node.gate()
    assert_has(logged("GATE_PASSED")[0], PRIORITY="6", KWARDEN_SOURCE="gate", KWARDEN_OUTCOME="starts")
    node.configure("broker.rack=a", "broker.rack=a")
    (node.dirs[1] / storage.MARKER).unlink()
    (node.dirs[1] / "backup").mkdir()

    node.gate()

    [blocked] = logged("GATE_BLOCKED")
    assert_has(blocked, PRIORITY="3", KWARDEN_SOURCE="gate", KWARDEN_FINDING="dir.foreign",
               KWARDEN_DIR=str(node.dirs[1]), KWARDEN_NODE_ID=str(storage.NODE_ID))
    assert [(entry["KWARDEN_FINDING"], entry["PRIORITY"]) for entry in logged("RAISED")] == [
        ("config.duplicate_key", "6"), ("shutdown.unclean", "4"), ("dir.foreign", "2")]


def test_a_line_break_in_a_name_makes_no_field_or_line_of_its_own(node, journald):
    (node.dirs[1] / "a\nPRIORITY=7").mkdir()
    daemon = Daemon(node)

    assert_has(logged("RAISED")[0], PRIORITY="2", KWARDEN_SUBJECT=f"{node.dirs[1]}/a\\x0aPRIORITY=7")
    daemon.stop()
    assert all(line.startswith("kwarden: ") for line in daemon.log.splitlines())


def test_journalctl_explains_every_kind_of_entry_and_leaves_no_field_unfilled(node, mounts, journald):
    journal.install_catalogue(mounts, CATALOGUE)
    node.gate()
    (node.dirs[1] / "meta.properties").write_text("")
    node.gate("--set", "gate.repair=no")
    node.gate("--observe")
    node.run("bypass")
    node.gate("--set", "gate.repair=yes")
    (node.dirs[1] / "orders-1" / storage.segment_name(4)).chmod(0o400)
    cures.mend(node)
    demand_space(node, "warning")
    daemon = Daemon(node)
    for level in "critical", "neither":
        daemon.wait_for(lambda report: report.report["status"] == ("warning" if level == "critical" else "critical"))
        demand_space(node, level)
        daemon.reload()

    for name, message_id in IDS.items():
        if name == "RESTARTED":
            continue
        entry = logged(name)[0]
        text = host.call("journalctl", "--list-catalog", message_id)
        fields = re.findall(r"@(\w+)@", host.call("journalctl", "--dump-catalog", message_id))
        shown = host.call("journalctl", "-x", "-a", f"MESSAGE_ID={message_id}")
        assert message_id in text and "Defined-By: kwarden" in shown and "KWARDEN_" not in shown, shown
        assert (fields or name.endswith("BYPASS")) and all(entry[field] in shown for field in fields)


def test_nothing_is_logged_twice_when_stderr_is_the_journal(node, mounts, journald):
    (node.dirs[1] / "backup").mkdir()
    stream = journal.open_stream(mounts)

    assert node.gate(text=True, stdout=stream.fileno(), stderr=stream.fileno()).status == 2
    daemon = Daemon(node, stdout=stream, stderr=stream)
    logged("SUMMARY")
    daemon.stop()

    assert [entry["KWARDEN_SOURCE"] for entry in logged("RAISED")] == ["gate", "run"]
    assert journal.lines_of(stream) == []


def test_a_stuck_journald_holds_up_neither_rounds_nor_the_gate_and_gets_the_entries_later(node, journald):
    daemon = Daemon(node)
    logged("SUMMARY")
    journal.jam(journald)

    (node.dirs[1] / "backup").mkdir()
    daemon.wait_for_ids("dir.foreign")
    gate = node.gate()
    assert gate.status == 2 and "START BLOCKED by dir.foreign" in gate.stderr
    (node.dirs[1] / "backup").rmdir()
    daemon.wait_for_ids()
    daemon.wait_rounds(10)

    journald.send_signal(signal.SIGCONT)
    logged("CLEARED")
    assert [entry["MESSAGE_ID"] for entry in journal.entries("KWARDEN_DIR=" + str(node.dirs[1]))] == [
        IDS["RAISED"], IDS["CLEARED"]]


def test_without_journald_the_entries_are_plain_lines_on_stderr(node, mounts):
    mounts.tmpfs(Path("/run"))
    (node.dirs[1] / "backup").mkdir()
    with open(node.root / "stdout", "w") as stdout:
        daemon = Daemon(node, stdout=stdout)
    daemon.wait_for_ids("dir.foreign")
    (node.dirs[1] / "backup").rmdir()
    daemon.wait_for_ids()
    daemon.stop()

    _, raised, summary, cleared, _ = daemon.log.splitlines()
    assert raised.startswith(f"kwarden: critical dir.foreign {node.dirs[1]}/backup: ") and " Fix: " in raised
    assert summary.startswith(f"kwarden: critical: node {storage.NODE_ID} is stopped, and its next start fails; ")
    assert cleared.startswith(f"kwarden: cleared dir.foreign {node.dirs[1]}/backup: ")
    assert (node.root / "stdout").read_text() == ""


def test_a_full_pipe_on_stderr_holds_up_no_round_and_gets_the_lines_later(node):
    reader, writer = (node.cleanup.enter_context(open(fd, mode, 0)) for fd, mode in zip(os.pipe(), ("rb", "wb")))
    os.set_blocking(reader.fileno(), False)
    os.set_blocking(writer.fileno(), False)
    while writer.write(b"\n" * 4096):
        pass
    os.set_blocking(writer.fileno(), True)
    (node.dirs[1] / "backup").mkdir()

    daemon = Daemon(node, stderr=writer)
    daemon.wait_rounds(10)

    seen = bytearray()
    wait_until(lambda: seen.extend(reader.read(1 << 20) or b"") or b"critical dir.foreign" in seen, "it is logged")
    reader.close()
    (node.dirs[1] / "backup").rmdir()
    daemon.wait_for_ids()
