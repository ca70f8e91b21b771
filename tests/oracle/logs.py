"""Logs of many kinds as a real Kafka wrote them, for `kwarden verify`. They are written once in a run, and copied."""

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from support.cache import building
from support.kafka import verdict
from support.kafka.baseline import BUSY_METADATA_LOG, KILLED, STOPPED, Baselines
from support.kafka.jvm import Jvm
from support.kafka.layouts import Layout
from support.kafka.node import Node, new_node
from support.kafka.versions import Flavour
from support.trees import copy_tree
from support.wait import eventually

NEWEST, OLD = Flavour.named("4.4.0-kraft"), Flavour.named("3.6.2-zk")
THREE_DIRS = Layout("three-dirs", log_dirs=3)
PATIENCE_S = 120
CODECS = ("none", "gzip", "snappy", "lz4", "zstd")

TOPICS = {
    NEWEST: [*(f"victim-{codec}:48:{codec}:idempotent" for codec in CODECS),
             "victim-transactions:24:none:transactional",
             "victim-compacted:24:lz4:idempotent",
             "victim-preallocated:12:none:idempotent:preallocate=true:segment.bytes=1048576",
             "compacted-transactions:3:none:transactional:delete.retention.ms=0",
             "append-time:3:zstd:idempotent:message.timestamp.type=LogAppendTime:segment.ms=50",
             "recompressed:3:none:idempotent:compression.type=gzip"],
    OLD: [f"{kind}-{codec}-{version}:1:{codec}:plain:message.format.version={version}{rolling}{settings}"
          for version, rolling in (("0.9.0", ":segment.bytes=12500"), ("0.10.2", ""), ("2.8", ""))
          for codec in ("none", "gzip")
          for kind, settings in (("plain", ""), ("compacted", ""), ("preallocated", ":preallocate=true"),
                                 ("append-time", ":message.timestamp.type=LogAppendTime:segment.ms=50"))],
}
SETTINGS = {
    NEWEST: {**BUSY_METADATA_LOG, "metadata.log.segment.ms": 2000,
             "metadata.log.max.record.bytes.between.snapshots": 8192},
    # From protocol 3.0 on, a broker writes format 2 whatever the topic says.
    OLD: {"inter.broker.protocol.version": "2.8", "log.segment.bytes": 1 << 20, "zookeeper.session.timeout.ms": 18000},
}


@dataclass(frozen=True)
class Batch:
    """Where a batch lies in its segment, and what its header says."""

    byte: int
    size: int
    offset: int
    magic: int
    attributes: int


def batches(data: bytes) -> list[Batch]:
    """List the batches of a sound segment."""
    found, byte = [], 0
    while byte < len(data) and (length := struct.unpack_from(">i", data, byte + 8)[0]):
        magic = data[byte + 16]
        found.append(Batch(byte, length + 12, struct.unpack_from(">q", data, byte)[0], magic,
                           data[byte + (22 if magic == 2 else 17)]))
        byte += length + 12
    return found


def partition_counts(flavour: Flavour, word: str = "") -> dict[str, int]:
    """Return the topics with that word in their name."""
    return {name: int(count) for name, count, *_ in (topic.split(":") for topic in TOPICS[flavour]) if word in name}


def wait_until(condition: Callable[[], object], broker: Jvm) -> None:
    """Poll until the condition holds. A request that gets no answer is asked again."""
    eventually(condition, seconds=PATIENCE_S, running=[broker], ignoring=OSError)


def be_patient(node: Node) -> None:
    """Let a start take long on a busy machine."""
    node.set("initial.broker.registration.timeout.ms", 1000 * PATIENCE_S)
    node.set("num.recovery.threads.per.data.dir", 4)


def _count_compacted(node: Node) -> int:
    return sum(path.read_text().count("compacted") for log_dir in node.dirs
               for path in log_dir.glob("cleaner-offset-checkpoint"))


def _write(flavour: Flavour, target: Path) -> None:
    with new_node(flavour, THREE_DIRS) as node:
        be_patient(node)
        for key, value in {"broker.session.timeout.ms": 60000, **SETTINGS[flavour]}.items():
            node.set(key, value)
        node.format()
        broker = node.start()
        if not verdict.await_serving(node, broker, PATIENCE_S):
            raise RuntimeError(f"{flavour} did not start:\n{broker.tail()}")
        node.write_logs(TOPICS[flavour])
        wait_until(lambda: _count_compacted(node) == sum(partition_counts(flavour, "compacted").values()), broker)

        def keep(stage: str) -> None:
            (target / stage).mkdir()
            for log_dir in node.dirs:
                copy_tree(log_dir.parent, target / stage / log_dir.parent.name)

        broker.freeze()
        keep(KILLED)
        broker.thaw()
        if not broker.stop():
            raise RuntimeError(f"{flavour} did not stop cleanly:\n{broker.tail()}")
        keep(STOPPED)


@contextmanager
def copy(baselines: Baselines, flavour: Flavour, stages: tuple[str, str, str]) -> Iterator[Node]:
    """Yield a stopped node. Each log dir has its own shutdown marker, so each may be from another stage."""
    source = baselines.root / f"{flavour}-logs"
    with building(source) as draft:
        if draft:
            _write(flavour, draft)
    with new_node(flavour, THREE_DIRS) as node:
        for log_dir, stage in zip(node.dirs, stages):
            copy_tree(source / stage / log_dir.parent.name, log_dir.parent)
        yield node
