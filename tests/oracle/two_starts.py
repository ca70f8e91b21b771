"""Two starts of Kafka on the same storage, and what they do to its records."""

import time
from dataclasses import dataclass

from support.kafka import acked, verdict
from support.kafka.jvm import Jvm
from support.kafka.node import Node
from support.kafka.verdict import OFFLINE, SERVES, Verdict
from support.wait import eventually

STOP_TIMEOUT_S = 20
# Before 3.8, retention first runs this long after the logs are loaded. Later releases are told to take one second.
FIXED_TASK_DELAY_S = 30
RETENTION_S = 1.5


@dataclass(frozen=True)
class TwoStarts:
    """`records` is one of acked.FATES, or None if neither start served."""

    verdicts: list[Verdict]
    records: str | None


def _await_retention(node: Node, broker: Jvm, loaded_at: float) -> None:
    delay = RETENTION_S + (FIXED_TASK_DELAY_S if node.flavour.release < (3, 8) else 0)
    eventually(lambda: not broker.alive() or time.monotonic() >= loaded_at + delay)


def _ask(node: Node, batches: set[acked.Batch]) -> str:
    try:
        return acked.fate(node, batches)
    except OSError:
        return acked.fate_on_disk(node, batches)


def start_twice(node: Node, sound: set[acked.Batch]) -> TwoStarts:
    """Start Kafka, let retention run, write a record to each partition, read all back, stop, and start and read again.

    `sound` are the acknowledged records that lie on the disks before the first start.
    """
    verdicts, fates, doubled = [], [], acked.doubled_partitions(node)
    for _ in range(2):
        with node.start() as broker:
            seen = verdict.watch(node, broker)
            verdicts.append(seen)
            if seen.result in (SERVES, OFFLINE) and not sound:
                fates.append(acked.KEPT)
            elif seen.result in (SERVES, OFFLINE):
                if not fates:
                    _await_retention(node, broker, time.monotonic() - verdict.SETTLE_S)
                    sound = sound | acked.append(node)
                fates.append(_ask(node, sound))
            if len(verdicts) == 1:
                broker.stop(STOP_TIMEOUT_S)
    if fates and acked.doubled_partitions(node) - doubled:
        fates.append(acked.DOUBLED)
    return TwoStarts(verdicts, acked.worst(fates) if fates else None)
