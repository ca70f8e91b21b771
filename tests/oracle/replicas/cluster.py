"""Three brokers and their controller or ZooKeeper, with one topic that has a replica on each broker."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from support.kafka import layouts, wire
from support.kafka.jvm import Jvm
from support.kafka.node import Node
from support.kafka.versions import Flavour
from support.kafka.zookeeper import ZooKeeper
from support.ports import LOOPBACK, free_port
from support.run import scratch
from support.wait import eventually

from . import client

BROKERS = (1, 2, 3)
QUORUM = "quorum"
BROKER = layouts.Layout("replica", log_dirs=1, roles=("broker",))
PATIENCE_S = 180
# After a kill nothing starts until the old sessions have run out. Any shorter, and a busy machine ends live ones.
SESSION_MS = 6000
# Kafka 4 allows no segment under 1 MiB, so segments are rolled by the records' timestamps instead.
SEGMENT_MS = 3_600_000
# Large enough for each segment to get a few index entries.
PADDING = b"x" * 1000
RETENTION_CHECK_MS = 200

SETTINGS = {"log.retention.check.interval.ms": RETENTION_CHECK_MS, "replica.fetch.backoff.ms": 100,
            "replica.fetch.wait.max.ms": 200, "auto.leader.rebalance.enable": "false"}
KRAFT = {"broker.session.timeout.ms": SESSION_MS, "initial.broker.registration.timeout.ms": 1000 * PATIENCE_S,
         "broker.heartbeat.interval.ms": 250, "controller.quorum.append.linger.ms": 0}
# The last broker to stop finds nobody to hand its partitions to, and would try for 15 s.
ZOOKEEPER = {"zookeeper.session.timeout.ms": SESSION_MS, "controlled.shutdown.retry.backoff.ms": 100}

T = TypeVar("T")


@dataclass(frozen=True)
class Record:
    """A record that was acknowledged, and the batch in which it was sent."""

    offset: int
    batch: bytes

    def starts(self, data: bytes) -> bool:
        """Whether the data begins with this record, sound and at its offset."""
        return (int.from_bytes(data[:8], "big") == self.offset
                and data[client.CHECKSUM_AT:len(self.batch)] == self.batch[client.CHECKSUM_AT:])


def partition_of(broker: int) -> int:
    """Return the partition of which a broker is the preferred leader."""
    return BROKERS.index(broker)


def log_of(node: Node) -> Path:
    """Return the directory of the partition of which a node is the preferred leader."""
    return node.dirs[0] / f"{client.TOPIC}-{partition_of(node.node_id)}"


def new_broker(flavour: Flavour, root: Path, cleanup: ExitStack, node_id: int, quorum_port: int) -> Node:
    """Configure one broker under the cluster's `root`."""
    node = Node(flavour, BROKER, root / f"broker{node_id}", cleanup, node_id, quorum_port)
    # The cluster has one for all.
    node.zookeeper = None
    for key, value in (SETTINGS | (KRAFT if flavour.kraft else ZOOKEEPER)).items():
        node.set(key, value)
    return node


class Cluster:
    """The nodes under `root`, and the records that were acknowledged for each partition."""

    def __init__(self, flavour: Flavour, root: Path, cleanup: ExitStack, ports: list[int] | None):
        """`ports` are those of an earlier cluster, whose metadata still has these addresses."""
        self.flavour, self.root, self.cleanup = flavour, root, cleanup
        self.ports = [cleanup.enter_context(free_port(port)) for port in ports or [None] * (1 + len(BROKERS))]
        self.nodes = {broker: new_broker(flavour, root, cleanup, broker, self.ports[0]) for broker in BROKERS}
        for node, port in zip(self.nodes.values(), self.ports[1:]):
            node.port = port
            node.set("listeners", f"PLAINTEXT://{LOOPBACK}:{port}")
        self.controller = None
        if flavour.kraft:
            self.controller = Node(flavour, layouts.CONTROLLER_ONLY, root / QUORUM, cleanup, layouts.CONTROLLER_ID,
                                   self.ports[0])
            for key, value in KRAFT.items():
                self.controller.set(key, value)
        self.quorum: Jvm | None = None
        self.running: dict[int, Jvm] = {}
        self.records: list[list[Record]] = [[] for _ in BROKERS]

    def storage(self) -> list[Path]:
        """List the directories in which the nodes keep their data."""
        quorum = self.controller.dirs[0] if self.controller else self.root / QUORUM / "version-2"
        return [quorum, *(node.dirs[0] for node in self.nodes.values())]

    def start_quorum(self) -> None:
        """Start the controller, or ZooKeeper."""
        if self.controller:
            self.quorum = self.controller.start()
            return
        zookeeper = ZooKeeper(self.flavour.version, self.root / QUORUM, self.ports[0])
        self.quorum = self.cleanup.enter_context(zookeeper.start())
        zookeeper.await_no_sessions(self.quorum)

    def start(self, *brokers: int) -> None:
        """Start brokers, and wait until each serves."""
        for broker in brokers:
            self.running[broker] = self.nodes[broker].start()
        for broker in brokers:
            self.until(lambda: broker in wire.live_brokers(self.nodes[broker].port))

    def stop(self, broker: int) -> None:
        """Stop a broker by an ordinary controlled shutdown."""
        jvm = self.running.pop(broker)
        if not jvm.stop() or not (self.nodes[broker].dirs[0] / ".kafka_cleanshutdown").exists():
            raise RuntimeError(f"broker {broker} did not stop cleanly:\n{jvm.tail()}")

    def until(self, look: Callable[[], T], patience_s: float = PATIENCE_S) -> T:
        """Return the first answer that is true. A request that fails is asked again."""
        return eventually(look, seconds=patience_s, running=[self.quorum, *self.running.values()], ignoring=OSError)

    def _views(self, partition: int) -> set[client.Partition]:
        return {client.describe(self.nodes[broker].port, partition) for broker in self.running}

    def leader(self, partition: int) -> int:
        """Return the leader on which the running brokers agree. Raise OSError if there is none."""
        leaders = {view.leader for view in self._views(partition)}
        if len(leaders) != 1 or not leaders <= set(self.running):
            raise OSError(f"the leaders of partition {partition} are {leaders}")
        return leaders.pop()

    def await_in_sync(self) -> None:
        """Wait until each running broker sees a leader for each partition, and just the running ones in its ISR."""
        self.until(lambda: all(view.isr == set(self.running) and view.leader in self.running
                               for partition in range(len(BROKERS)) for view in self._views(partition)))

    def hand_lead_to(self, broker: int) -> None:
        """Have a broker lead the partition of which it is the preferred leader."""
        def leads() -> bool:
            # In ZooKeeper mode only the broker that is the controller can.
            for asked in self.running:
                client.elect_preferred_leader(self.nodes[asked].port, partition_of(broker))
            return self.leader(partition_of(broker)) == broker
        self.until(leads)

    def create_topic(self) -> None:
        """Create the topic, with a partition for each broker to lead."""
        replicas = [[*BROKERS[first:], *BROKERS[:first]] for first in range(len(BROKERS))]

        def create(node: Node) -> bool:
            try:
                client.create_topic(node.port, replicas, {"min.insync.replicas": 2, "segment.ms": SEGMENT_MS})
            except OSError:
                return False
            return True
        self.until(lambda: any(map(create, self.nodes.values())))
        self.await_in_sync()

    def write(self, count: int, age_ms: int = 0, partitions: Iterable[int] = range(len(BROKERS))) -> None:
        """Write records with acks=all, each in a batch of its own."""
        for partition in partitions:
            written = self.records[partition]
            for _ in range(count):
                batch = client.batch(b"%d/%d/" % (partition, len(written)) + PADDING, int(1000 * time.time()) - age_ms)
                written.append(self.until(lambda: Record(
                    wire.produce(self.nodes[self.leader(partition)].port, client.TOPIC, partition, batch), batch)))

    def unreadable(self, partition: int) -> set[int]:
        """Return the acknowledged records that a consumer does not get, by their place among those written."""
        def is_there(record: Record) -> bool:
            port = self.nodes[self.leader(partition)].port
            return record.starts(client.fetch(port, partition, record.offset, len(record.batch)))
        return {number for number, record in enumerate(self.records[partition])
                if not self.until(lambda: [is_there(record)])[0]}


@contextmanager
def new_cluster(flavour: Flavour, ports: list[int] | None = None) -> Iterator[Cluster]:
    """Yield a configured cluster with no storage yet, and leave nothing of it behind."""
    with ExitStack() as cleanup:
        yield Cluster(flavour, cleanup.enter_context(scratch()), cleanup, ports)
