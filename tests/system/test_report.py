"""The report, as JSON and as text."""

import contextlib
import datetime
import os
import re

import pytest

from sample import records, storage


def damage_in_several_ways(node):
    node.configure("broker.rack=a", "broker.rack=a")
    (node.dirs[0] / storage.MARKER).unlink()
    (node.dirs[1] / "recovery-point-offset-checkpoint").write_text("0\n5\n")
    (node.dirs[0] / "meta.properties").write_text("")


def test_the_document_describes_the_node(node):
    start = datetime.datetime.now(datetime.timezone.utc).replace(microsecond=0)
    node.env["TZ"] = "XXX-9"

    report = node.check().report

    expected = {"schema": 1, "host": os.uname().nodename, "node_id": storage.NODE_ID, "cluster_id": storage.CLUSTER_ID,
                "kafka_version": node.version, "broker_running": False, "status": "ok", "outcome": "starts",
                "findings": []}
    assert {key: report[key] for key in expected} == expected
    time = datetime.datetime.strptime(report["time"], "%Y-%m-%dT%H:%M:%S%z")
    assert report["time"].endswith("Z") and abs((time - start).total_seconds()) < 60


def test_the_document_describes_each_dir(lab, mounts):
    disk = mounts.node_on_disks("xfs")

    entry = lab.check().dir(lab.dirs[1])

    expected = {"directory_id": records.uuid_for(str(lab.dirs[1])), "mount": str(disk.path), "fs_type": "xfs",
                "partitions": 3, "segments": 6, "shutdown": "clean", "recovery_bytes": 0}
    assert {key: entry[key] for key in expected} == expected
    assert 0 < entry["free_bytes"] < entry["total_bytes"] and 0 < entry["free_inodes"] < entry["total_inodes"]


def test_what_is_not_known_is_null(node):
    node.dirs[1].rename(node.root / "moved")
    entry = node.check().dir(node.dirs[1])
    unknown = ["directory_id", "free_bytes", "total_bytes", "free_inodes", "total_inodes", "partitions", "shutdown",
               "recovery_bytes"]
    assert {key: entry[key] for key in unknown} == dict.fromkeys(unknown)

    node.config.unlink()
    node.version = None
    report = node.check().report
    assert [report[key] for key in ("node_id", "cluster_id", "kafka_version", "dirs")] == [None, None, None, []]


def test_all_findings_come_in_one_run_worst_first(node):
    damage_in_several_ways(node)

    result = node.check()

    assert [(f.id, f.severity, f.effect) for f in result.findings] == [
        ("meta.empty", "critical", "fails"), ("checkpoint.damaged", "critical", "degraded"),
        ("shutdown.unclean", "warning", "starts"), ("config.duplicate_key", "info", "starts")]
    assert all(f.subject.startswith(str(node.root)) and f.message and f.remedy for f in result.findings)
    assert node.gate().findings == result.findings


def test_the_text_shows_the_outcome_the_dirs_and_the_same_findings(node):
    damage_in_several_ways(node)

    text = node.check(text=True).stdout

    assert re.match(r"Node 3, KRaft broker, Kafka 4\.1\.0, stopped: .*FAILS\n", text)
    assert re.search(rf"^  {node.dirs[0]} .* 3 +unclean, .* to recover$", text, re.MULTILINE)
    assert re.search(rf"^  {node.dirs[1]} .* 3 +clean$", text, re.MULTILINE)
    assert re.findall(r"^(critical|warning|info)  (\S+)  (.*)$", text, re.MULTILINE) == [
        (f.severity, f.id, f.subject) for f in node.check().findings]


def on_a_terminal(node, **how):
    screen, terminal = os.openpty()
    node.cleanup.callback(os.close, screen)
    node.check(stdout=terminal, **how)
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):  # A terminal ends in EIO.
        while chunk := os.read(screen, 4096):
            shown += chunk
    assert b"kafka" in shown
    return shown


@pytest.mark.parametrize("env, text, coloured", [
    ({}, True, True), ({"NO_COLOR": ""}, True, True), ({"NO_COLOR": "1"}, True, False), ({"TERM": "dumb"}, True, False),
    ({}, False, False)], ids=["terminal", "empty NO_COLOR", "NO_COLOR", "dumb", "JSON"])
def test_text_on_a_terminal_has_colour_unless_that_is_unwanted(node, env, text, coloured):
    node.env.update({"TERM": "xterm", **env})

    assert (b"\x1b[" in on_a_terminal(node, text=text)) == coloured


def test_a_pipe_gets_no_colour(node):
    node.env["TERM"] = "xterm"
    damage_in_several_ways(node)

    result = node.gate(text=True)

    assert "FAILS" in result.stdout and "\x1b" not in result.stdout + result.stderr
