"""Steps that several tests take with a real broker and kwarden."""

import re
from collections.abc import Iterable
from pathlib import Path

from support.kafka import acked, jars, verdict
from support.kafka.baseline import Baselines
from support.kafka.jvm import Jvm, Program
from support.kafka.node import Node
from support.result import Result

from . import gate, two_starts


def found(kwarden: Path, node: Node, finding_id: str) -> dict:
    """Run the gate, and return the finding with that id, which must be there."""
    answer = gate.ask(kwarden, node)
    matches = [finding for finding in answer.report["findings"] if finding["id"] == finding_id]
    assert matches, str(answer)
    return matches[0]


def assert_gate_passes(kwarden: Path, node: Node, *options: str) -> Result:
    """Run the gate, which must predict a start, and so pins the dirs."""
    answer = gate.ask(kwarden, node, "gate", *options)
    assert (answer.outcome, answer.status) == ("starts", gate.LETS_THROUGH), str(answer)
    return answer


def assert_starts_with_its_records(kwarden: Path, node: Node, baselines: Baselines,
                                   records: list[str] | None = None) -> Jvm:
    """Start the broker through the gate, read back all that was produced, and leave it running."""
    assert_gate_passes(kwarden, node)
    broker = node.start()
    seen = verdict.watch(node, broker)
    assert seen.result == verdict.SERVES, seen.log[-3000:]
    assert node.read_records() == (records or baselines.records(node.flavour, node.layout)) != []
    return broker


def assert_keeps(kwarden: Path, node: Node, records: set[acked.Batch]) -> None:
    """The gate passes, and Kafka serves these records after a round of retention, and again after a second start."""
    assert_gate_passes(kwarden, node)
    seen = two_starts.start_twice(node, records)
    assert ([each.result for each in seen.verdicts], seen.records) == ([verdict.SERVES] * 2, acked.KEPT), \
        seen.verdicts[0].log[-3000:]
    assert records


def dumped(node: Node, paths: Iterable[Path], records: set[acked.Batch]) -> set[acked.Batch]:
    """Return those that Kafka's own kafka-dump-log finds in the files. 3.9 has it among the broker's jars."""
    program = Program("dump", jars.classpath("3.9.2"), "kafka.tools.DumpLogSegments")
    text = node.java(program, ["--print-data-log", "--files", ",".join(map(str, paths))]).finish()
    return {batch for batch in records if f"payload: {batch.topic}-{batch.partition}/{batch.offset}/" in text}


def start_telling_of_recovery(node: Node) -> Jvm:
    """Start the broker so that its output is of use to `recovered_logs`."""
    loggers = ("kafka.log", "org.apache.kafka.storage")
    node.env["JAVA_TOOL_OPTIONS"] = " ".join(f"-Dorg.slf4j.simpleLogger.log.{name}=info" for name in loggers)
    broker = node.start()
    del node.env["JAVA_TOOL_OPTIONS"]
    return broker


def recovered_logs(broker: Jvm) -> set[str]:
    """Return the partitions of the topic orders that Kafka has recovered at this start."""
    assert re.search(r"Completed load of .*orders-", broker.output())
    return set(re.findall(r"partition=(orders-\d+).*Recovering unflushed segment", broker.output()))
