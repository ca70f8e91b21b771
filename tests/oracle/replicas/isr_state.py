"""What a broker's own copy of the metadata log says of it, as Kafka's DumpLogSegments reads that log."""

import json
import re
from pathlib import Path

from support.kafka import jars
from support.kafka.jvm import Jvm, Program
from support.run import scratch
from support.trees import copy_tree

ISR, ELR, LAST_KNOWN_ELR, NONE, NO_LOG = "isr", "elr", "last-known-elr", "none", "-"
FIELDS = {ISR: "isr", ELR: "eligibleLeaderReplicas", LAST_KNOWN_ELR: "lastKnownElr"}
DUMP_TOOL = {"3.9.2": "kafka.tools.DumpLogSegments", "4.4.0": "org.apache.kafka.tools.DumpLogSegments"}


def partitions(version: str, log_dirs: list[Path]) -> list[dict[int, dict]]:
    """Return for each log dir the last state of each partition. The logs are short, and have one topic."""
    segments = [log_dir / "__cluster_metadata-0" / f"{0:020}.log" for log_dir in log_dirs]
    program = Program("dump", jars.classpath(version), DUMP_TOOL[version])
    with scratch() as root:
        # The broker's user may be unable to enter the directory in which the storage is kept.
        copies = [root / str(index) / segment.name for index, segment in enumerate(segments)]
        for segment, copy in zip(segments, copies):
            copy_tree(segment.parent, copy.parent)
        arguments = ["--cluster-metadata-decoder", "--files", ",".join(map(str, copies))]
        output = Jvm(program, arguments, root / "dump.out").finish()

    states = []
    for dump in re.split(r"^Dumping .*$", output, flags=re.MULTILINE)[1:]:
        state: dict[int, dict] = {}
        for record in map(json.loads, re.findall(r'payload: (\{"type":"PARTITION_(?:CHANGE_)?RECORD".*)', dump)):
            # A change leaves out what stays as it was.
            state.setdefault(record["data"]["partitionId"], {}).update(record["data"])
        states.append(state)
    assert len(states) == len(log_dirs) and all(states), output[-4000:]
    return states


def of(broker: int, partition: dict) -> str:
    """Return the first of a partition's lists that names the broker."""
    return next((name for name, field in FIELDS.items() if broker in (partition.get(field) or ())), NONE)
