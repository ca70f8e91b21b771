"""What kwarden says of storage that only Kafka has touched, stopped, killed and running."""

import re
import threading
from pathlib import Path

import pytest

from support.kafka import verdict
from support.kafka.baseline import KILLED, STOPPED
from support.kafka.versions import MAIN_FLAVOURS, Flavour

from . import gate
from .gate import finding_ids


def check(kwarden, node):
    node.state.mkdir(exist_ok=True)
    return gate.ask(kwarden, node, "check").report


@pytest.mark.parametrize("flavour", MAIN_FLAVOURS, ids=str)
@pytest.mark.parametrize("stage, shutdown, expected", [(STOPPED, "clean", set()),
                                                       (KILLED, "unclean", {"shutdown.unclean"})])
def test_kafkas_own_files_raise_no_false_finding(flavour, stage, shutdown, expected, kwarden, baselines):
    with baselines.copy(flavour, stage=stage) as node:
        report = gate.ask(kwarden, node).report
        assert finding_ids(report) == expected
        assert [entry["shutdown"] for entry in report["dirs"]] == [shutdown, shutdown]


@pytest.mark.parametrize("keep_recovery_points", [True, False])
def test_the_bytes_to_recover_are_those_of_the_segments_that_kafka_recovers(keep_recovery_points, kwarden, baselines,
                                                                            monkeypatch):
    monkeypatch.setenv("KWARDEN_KAFKA_LOG", "info")
    with baselines.copy(Flavour.named("4.4.0-kraft")) as node:
        for log_dir in node.dirs:
            (log_dir / ".kafka_cleanshutdown").unlink()
            if not keep_recovery_points:
                (log_dir / "recovery-point-offset-checkpoint").unlink()
        sizes = {path: path.stat().st_size for log_dir in node.dirs for path in log_dir.glob("*/*.log")}
        predicted = sum(entry["recovery_bytes"] for entry in gate.ask(kwarden, node).report["dirs"])

        log = verdict.watch(node, node.start()).log
        recovered = re.findall(r"partition=(\S+), dir=(\S+)\] Recovering unflushed segment (\d+)", log)
        assert predicted == sum(sizes[Path(parent, name, f"{int(offset):020d}.log")]
                                for name, parent, offset in recovered if name != "__cluster_metadata-0") > 0


def test_a_broker_that_is_making_topics_and_rolling_segments_would_survive_a_restart(kwarden, baselines):
    with baselines.copy(Flavour.named("4.4.0-kraft"), stage="formatted") as node:
        node.set("metadata.log.segment.ms", 200)
        node.set("metadata.log.max.record.bytes.between.snapshots", 256)
        node.set("metadata.max.retention.ms", 200)
        assert verdict.await_serving(node, node.start())

        writer = threading.Thread(target=node.write_records)
        writer.start()
        reports = [check(kwarden, node)]
        while writer.is_alive():
            reports.append(check(kwarden, node))
        reports.append(check(kwarden, node))

        assert sum(entry["partitions"] for entry in reports[-1]["dirs"]) >= 6
        for report in reports:
            assert (report["outcome"], report["broker_running"], finding_ids(report)) == ("starts", True, set())
            assert {entry["shutdown"] for entry in report["dirs"]} == {"running"}
