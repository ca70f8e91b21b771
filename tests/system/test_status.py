"""`kwarden status`: the daemon's latest report, and when not to believe it."""

import dataclasses
import json
import os
import re
import signal

import pytest

from sample import storage
from support import host, schema
from support.daemon import Daemon
from support.trees import describe_tree
from support.wait import PATIENCE_SECONDS, wait_until

DAMAGES = {
    0: lambda node: None,
    1: lambda node: (node.dirs[1] / storage.MARKER).unlink(),
    2: lambda node: (node.dirs[1] / "backup").mkdir(),
}


def started(node):
    """Return a daemon whose report stays fresh on a slow machine. Late news may still make it write another."""
    daemon = Daemon(node, interval="1h")
    daemon.wait_for(bool)
    return daemon


def without_advice(result):
    return [dataclasses.replace(finding, remedy="", command=None) for finding in result.findings]


def assert_doubts(node, words):
    text, document = node.run("status"), node.run("status", "--json")
    assert (text.status, document.status) == (3, 3)
    assert text.stdout.startswith("UNKNOWN: ") and words in text.stdout.splitlines()[0] and words in document.stderr
    assert (schema.validated(document.report)["stale"], document.report["status"]) == (True, "unknown")


@pytest.mark.parametrize("status", DAMAGES)
def test_it_has_the_findings_and_the_exit_status_of_check(node, status):
    DAMAGES[status](node)
    started(node)

    result, check = node.run("status", "--json"), node.check()

    assert (result.status, check.status, result.stderr) == (status, status, "")
    assert (without_advice(result), result.outcome, result.paths) == (without_advice(check), check.outcome, check.paths)
    assert schema.validated(result.report)["stale"] is False
    assert all(finding["since"] for finding in result.report["findings"])


def test_the_text_is_that_of_check_with_the_time_of_each_finding(lab, mounts):
    mounts.node_on_disks()
    for damage in DAMAGES.values():
        damage(lab)
    started(lab)

    result = lab.run("status")

    text, count = re.subn(r"  Since: \S+Z\n", "", result.stdout)
    advice = re.compile(r"^  Fix: .*\n(.+\n)*", re.M)
    assert (result.status, count, advice.sub("", text)) == (2, 2, advice.sub("", lab.check(text=True).stdout))


@pytest.mark.parametrize("planted", [
    {"command": "planted", "remedy": "Move it. Run: planted"}, {"command": None, "remedy": "Move it. Run: planted"},
    {"command": "planted"}, {"remedy": "If it was replaced: planted"}, {"message": "Run: it", "subject": "Fix: it"}])
def test_it_gives_the_catalogues_advice_and_none_from_the_report(node, planted):
    DAMAGES[2](node)
    file = node.run_dir / "report.json"
    action = node.run("explain", "dir.foreign", "--json").report["action"]

    with started(node).paused():
        report = json.loads(file.read_text())
        report["findings"][0].update(planted)
        file.write_text(json.dumps(report))
        text, document = node.run("status"), node.run("status", "--json")

    finding = document.only("dir.foreign")
    assert (finding.command, finding.remedy) == (None, f"{action} kwarden check gives the steps for this case.")
    assert not re.search("planted|Run:|Fix: it", text.stdout + document.stdout)
    assert text.status == 2 and finding.remedy in " ".join(text.stdout.split())


@pytest.mark.needs_root
def test_any_user_may_ask_and_nothing_is_changed(node):
    with started(node).paused():
        before = describe_tree(node.run_dir)

        assert [node.run("status", uid=uid).status for uid in (0, host.STRANGER_UID)] == [0, 0]
        assert describe_tree(node.run_dir) == before


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL], ids=["stopped", "killed"])
def test_the_fresh_report_of_a_dead_daemon_is_not_believed(node, ending):
    daemon = started(node)

    daemon.process.send_signal(ending)
    daemon.process.wait(PATIENCE_SECONDS)

    assert_doubts(node, "the daemon is not running")


def test_the_report_of_a_stuck_daemon_goes_stale_until_it_goes_on(node):
    daemon = Daemon(node)
    daemon.wait_for_ids()

    daemon.process.send_signal(signal.SIGSTOP)
    wait_until(lambda: node.run("status").status == 3, "the report is stale")
    assert_doubts(node, "the report is stale")

    daemon.process.send_signal(signal.SIGCONT)
    wait_until(lambda: node.run("status").status == 0, "the report is fresh")


@pytest.mark.parametrize("has_run_dir", [False, True])
def test_without_a_report_it_says_where_it_looked(lab, has_run_dir):
    if has_run_dir:
        lab.run_dir.mkdir()

    result = lab.run("status")

    assert (result.status, result.stdout, lab.run_dir.exists()) == (3, "", has_run_dir)
    assert "the daemon is not running" in result.stderr and str(lab.run_dir) in result.stderr


def test_a_damaged_report_is_named_and_not_shown(node):
    DAMAGES[2](node)
    daemon = started(node)
    file = node.run_dir / "report.json"
    sound = file.read_text()
    changes = [{"time": 5}, {"outcome": "odd"}, {"dirs": [{}]}, {"findings": None}, {"findings": [7]}]

    with daemon.paused():
        for text in "", "\0" * 100, "[]", sound[:-20], *(json.dumps({**json.loads(sound), **one}) for one in changes):
            file.write_text(text)
            for options in [], ["--json"]:
                result = node.run("status", *options)
                assert (result.status, result.besides_error) == (3, "") and f"{file} is damaged" in result.stderr


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir], ids=["a FIFO", "a directory"])
def test_a_report_that_is_no_file_cannot_be_read(lab, make):
    lab.run_dir.mkdir()
    make(lab.run_dir / "report.json")

    result = lab.run("status")

    assert result.status == 3 and f"{lab.run_dir}/report.json cannot be read" in result.stderr


def test_a_report_that_is_too_large_names_the_limit(lab):
    lab.run_dir.mkdir()
    (lab.run_dir / "report.json").touch()
    os.truncate(lab.run_dir / "report.json", 1 << 30)

    assert "limit of 32 MiB" in lab.run("status").stderr


def test_a_run_dir_that_takes_no_report_is_a_warning_in_the_log_until_it_is_mended(node):
    node.run_dir.mkdir(0o555)
    daemon = Daemon(node)

    wait_until(lambda: f"warning report.unwritten {node.run_dir}/report.json" in daemon.log, "it has said so")
    assert node.run("status").status == 3

    node.run_dir.chmod(0o755)
    wait_until(lambda: node.run("status").status == 0, "status has a report")
    assert "cleared report.unwritten" in daemon.log
