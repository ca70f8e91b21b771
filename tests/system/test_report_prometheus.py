"""The metrics file and the alert rules, judged by the real promtool and node_exporter."""

import datetime
import http.client
import re
import subprocess
from pathlib import Path

import pytest

from sample import storage
from support import host
from support.daemon import Daemon
from support.processes import Process
from support.wait import PATIENCE_SECONDS, wait_until

ROOT = Path(__file__).parents[2]
RULES = ROOT / "packaging/prometheus/kwarden.rules.yml"


@pytest.fixture
def file(lab):
    (lab.root / "textfiles").mkdir()
    return lab.root / "textfiles/kwarden.prom"


def start(lab, file, **how):
    daemon = Daemon(lab, "--set", f"report.prometheus_file={file}", **how)
    wait_until(file.exists, "there are metrics")
    return daemon


def samples(text, metric):
    """Return the labels and the value of each sample."""
    return [({name: re.sub(r"\\(.)", r"\1", value) for name, value in re.findall(r'(\w+)="((?:\\.|[^"])*)"', labels)},
             float(number)) for labels, number in re.findall(rf"^{metric}(\{{.*\}})? (\S+)$", text, re.MULTILINE)]


def by_label(text, metric, label):
    return {labels[label]: value for labels, value in samples(text, metric)}


def seconds(time):
    return datetime.datetime.strptime(time, "%Y-%m-%dT%H:%M:%S%z").timestamp()


def assert_promtool_accepts(text):
    done = subprocess.run([host.tool("promtool"), "check", "metrics"], input=text, capture_output=True, text=True,
                          timeout=PATIENCE_SECONDS)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


def scrape(lab, directory):
    """Return what a node_exporter makes of the files in a directory."""
    log = lab.root / "node_exporter.log"
    process = Process([host.tool("prometheus-node-exporter"), "--web.listen-address=127.0.0.1:0",
                       "--collector.disable-defaults", "--collector.textfile",
                       f"--collector.textfile.directory={directory}"], log)
    lab.cleanup.callback(process.kill)
    listening = re.compile(r"address=127\.0\.0\.1:([1-9]\d*)\s")
    wait_until(lambda: listening.search(log.read_text()), "node_exporter listens")

    connection = http.client.HTTPConnection("127.0.0.1", int(listening.search(log.read_text())[1]),
                                            timeout=PATIENCE_SECONDS)
    lab.cleanup.callback(connection.close)
    connection.request("GET", "/metrics")
    text = connection.getresponse().read().decode()
    assert samples(text, "node_textfile_scrape_error") == [({}, 0)], log.read_text()
    assert "level=error" not in log.read_text().lower()
    return text


@pytest.mark.needs_prometheus
def test_promtool_accepts_the_rules_and_they_pass_their_tests():
    host.call("promtool", "check", "rules", "--lint-fatal", RULES)
    host.call("promtool", "test", "rules", Path(__file__).with_name("kwarden.rules.test.yml"))

    tests = Path(__file__).with_name("kwarden.rules.test.yml").read_text()
    assert set(re.findall(r"- alert: (\w+)", RULES.read_text())) == set(re.findall(r"- alertname: (\w+)", tests))


def test_the_manual_lists_every_metric_and_the_rules_use_no_other(node, file):
    start(node, file)

    written = set(re.findall(r"^# TYPE (\w+)", file.read_text(), re.MULTILINE))
    # This one needs a real Kafka, so oracle/test_next_start.py has it.
    written.add("kwarden_certificate_expiry_timestamp_seconds")
    # And cluster/test_outages.py has these.
    written |= {"kwarden_under_replicated_partitions", "kwarden_offline_partitions"}

    assert set(re.findall(r"^\| `(kwarden_\w+)`", (ROOT / "docs/reporting.md").read_text(), re.MULTILINE)) == written
    assert set(re.findall(r"kwarden_\w+", RULES.read_text())) <= written


@pytest.mark.needs_prometheus
def test_a_scrape_through_node_exporter_says_what_the_report_says(node, file):
    (node.dirs[1] / "backup").mkdir()
    daemon = start(node, file, interval="1h")
    report = daemon.wait_for_ids("dir.foreign").report
    finding, of_node = report["findings"][0], {"node_id": str(storage.NODE_ID)}

    text = scrape(node, file.parent)

    assert_promtool_accepts(file.read_text())
    assert samples(text, "kwarden_status") == [(of_node, 2)]
    assert samples(text, "kwarden_broker_running") == [(of_node, 0)]
    assert samples(text, "kwarden_heartbeat_timestamp_seconds")[0][1] >= seconds(finding["since"])
    assert by_label(text, "kwarden_info", "cluster_id") == {storage.CLUSTER_ID: 1}
    assert by_label(text, "kwarden_outcome", "outcome") == {
        "starts": 0, "degraded": 0, "unknown": 0, "unsafe": 0, "fails": 1}
    assert by_label(text, "kwarden_findings", "severity") == {"info": 0, "warning": 0, "critical": 1}
    assert samples(text, "kwarden_finding_since_timestamp_seconds") == [
        ({**of_node, "id": "dir.foreign", "severity": "critical", "subject": finding["subject"], "scope": "node",
          "cluster_id": storage.CLUSTER_ID, "cause_node": ""}, seconds(finding["since"]))]
    for name in "partitions", "segments", "recovery_bytes", "read_only":
        assert by_label(text, f"kwarden_dir_{name}", "dir") == {entry["path"]: entry[name] for entry in report["dirs"]}


@pytest.mark.needs_prometheus
def test_odd_dir_names_come_through_as_labels(lab, file):
    lab.dirs[1] = lab.data / 'a "b" {c=d} #e grüße/kafka'
    lab.write_node()
    lab.config.write_text(lab.config.read_text(), encoding="latin-1")
    (lab.dirs[1] / 'two\nlines\\n\udcff"').mkdir()
    report = start(lab, file).wait_for(bool)

    text = scrape(lab, file.parent)

    assert_promtool_accepts(file.read_text())
    assert set(by_label(text, "kwarden_dir_partitions", "dir")) == {entry["path"] for entry in report.report["dirs"]}
    assert report.finding("dir.foreign").subject in by_label(text, "kwarden_finding_since_timestamp_seconds", "subject")


@pytest.mark.needs_prometheus
def test_there_is_a_heartbeat_also_when_nothing_is_known_of_the_node(node, file):
    node.config.unlink()
    start(node, file)

    assert_promtool_accepts(file.read_text())
    assert len(samples(scrape(node, file.parent), "kwarden_heartbeat_timestamp_seconds")) == 1


def test_the_file_is_replaced_whole_for_all_to_read_while_the_heartbeat_goes_on(node, file):
    start(node, file, umask=0o077)

    def has_a_later_heartbeat():
        text = file.read_text()
        assert text.endswith(ending) and list(file.parent.glob("*.prom")) == [file]
        return samples(text, "kwarden_heartbeat_timestamp_seconds") != samples(first,
                                                                               "kwarden_heartbeat_timestamp_seconds")

    with file.open() as held:
        first = held.read()
        ending = first.splitlines(keepends=True)[-1]
        wait_until(has_a_later_heartbeat, "the heartbeat has moved")
        held.seek(0)
        assert held.read() == first
    assert file.stat().st_mode & 0o777 == 0o644


@pytest.mark.parametrize("fault, words", [("missing", "No such file"), ("not writable", "Permission denied")])
def test_a_directory_that_takes_no_file_is_a_warning_until_it_is_mended(node, file, fault, words):
    file.parent.rmdir() if fault == "missing" else file.parent.chmod(0o555)
    daemon = Daemon(node, "--set", f"report.prometheus_file={file}")

    finding = daemon.wait_for_ids("report.unwritten").findings[0]
    assert (finding.severity, finding.subject) == ("warning", str(file)) and words in finding.message

    file.parent.mkdir(exist_ok=True)
    file.parent.chmod(0o755)
    node.hand_over()
    daemon.wait_for_ids()
    assert file.exists()


def test_a_frozen_disk_under_the_file_holds_up_no_round(node, mounts, file):
    disk = mounts.disk(file.parent)
    daemon = Daemon(node, "--set", f"report.prometheus_file={file}", "--set", "agent.io_timeout=500ms")
    wait_until(file.exists, "there are metrics")

    disk.freeze()

    daemon.wait_for_ids("report.unwritten")
    daemon.wait_rounds(5)
    disk.thaw()
    daemon.wait_for_ids()
