"""The cluster's storage as real Kafka left it at several stages, written once for each flavour and then copied."""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from support import host
from support.cache import building
from support.kafka.baseline import Baselines
from support.kafka.node import Node
from support.kafka.versions import Flavour
from support.ports import free_port
from support.run import scratch
from support.trees import copy_tree

from . import client, isr_state
from .cluster import BROKERS, SEGMENT_MS, Cluster, Record, new_broker, new_cluster, partition_of

# Brokers 2 and 3 have taken more records since broker 1 was killed, or had a controlled shutdown.
ONE_KILLED, ONE_STOPPED = "one-killed", "one-stopped"
# All at the same instant, or by controlled shutdowns in the order of their ids. The controller went last.
ALL_KILLED, ALL_STOPPED = "all-killed", "all-stopped"
# As ALL_STOPPED, but 2 and 3 were killed before they had written their markers. Then 3 ran alone, and stopped cleanly.
LAST_RAN_ALONE = "last-ran-alone"

SEGMENTS, RECORDS_PER_SEGMENT, LATER_RECORDS = 3, 10, 5


def has_eligible_leaders(flavour: Flavour) -> bool:
    """Whether a newly formatted cluster keeps eligible leader replicas."""
    return flavour.release >= (4, 1)


def _keep(cluster: Cluster, target: Path) -> None:
    """Copy the storage. What still runs is held still, and so is kept as a kill would leave it."""
    running = [jvm for jvm in (cluster.quorum, *cluster.running.values()) if jvm.alive()]
    for jvm in running:
        jvm.freeze()
    for source in cluster.storage():
        copy = target / source.relative_to(cluster.root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy_tree(source, copy)
    for jvm in running:
        jvm.thaw()
    records = [[(record.offset, record.batch.hex()) for record in partition] for partition in cluster.records]
    (target / "facts.json").write_text(json.dumps({"ports": cluster.ports, "records": records}))


def _has_flushed_closed_segments(node: Node) -> bool:
    lines = (node.dirs[0] / "recovery-point-offset-checkpoint").read_text().splitlines()
    return all(f"{log.name.replace('-', ' ')} {int(max(log.glob('*.log')).stem)}" in lines
               for log in node.dirs[0].glob(f"{client.TOPIC}-*"))


def _fill(cluster: Cluster) -> None:
    if cluster.controller:
        with ThreadPoolExecutor() as pool:
            list(pool.map(Node.format, [cluster.controller, *cluster.nodes.values()]))
    cluster.start_quorum()
    cluster.start(*BROKERS)
    cluster.create_topic()
    for segments_to_come in reversed(range(SEGMENTS)):
        cluster.write(RECORDS_PER_SEGMENT, age_ms=2 * SEGMENT_MS * segments_to_come)
    cluster.await_in_sync()
    cluster.until(lambda: all(map(_has_flushed_closed_segments, cluster.nodes.values())))


def _kill_one(cluster: Cluster, target: Path) -> None:
    # To the others a frozen broker is a dead one, and it comes back without another start.
    frozen = cluster.running.pop(1)
    frozen.freeze()
    cluster.await_in_sync()
    cluster.write(LATER_RECORDS)
    _keep(cluster, target)
    frozen.thaw()
    cluster.running[1] = frozen
    cluster.await_in_sync()
    cluster.hand_lead_to(1)


def _run_last_alone(cluster: Cluster, target: Path) -> None:
    for broker in (2, 3):
        (cluster.nodes[broker].dirs[0] / ".kafka_cleanshutdown").unlink()
    cluster.start_quorum()
    cluster.start(3)
    cluster.stop(3)
    cluster.quorum.stop()
    _keep(cluster, target)


def _write(flavour: Flavour, target: Path) -> None:
    with new_cluster(flavour) as cluster:
        _fill(cluster)
        _keep(cluster, target / ALL_KILLED)
        # These take seconds each, so only the newest release has them.
        if has_eligible_leaders(flavour):
            _kill_one(cluster, target / ONE_KILLED)
        cluster.stop(1)
        cluster.await_in_sync()
        cluster.write(LATER_RECORDS)
        _keep(cluster, target / ONE_STOPPED)
        cluster.stop(2)
        cluster.stop(3)
        cluster.quorum.stop()
        _keep(cluster, target / ALL_STOPPED)
        if has_eligible_leaders(flavour):
            _run_last_alone(cluster, target / LAST_RAN_ALONE)
        log_dirs = {target / stage.name / node.dirs[0].relative_to(cluster.root): (stage.name, broker)
                    for stage in target.iterdir() for broker, node in cluster.nodes.items()}

    states = isr_state.partitions(flavour.version, list(log_dirs)) if flavour.kraft else []
    (target / "isr_states.json").write_text(json.dumps({
        f"{stage} {broker}": isr_state.of(broker, state[partition_of(broker)])
        for (stage, broker), state in zip(log_dirs.values(), states)}))


class Stage:
    """One stage of one flavour. Kafka writes it among the baselines if it is not there."""

    def __init__(self, baselines: Baselines, flavour: Flavour, name: str):
        self.flavour, self.name = flavour, name
        self.path = baselines.root / f"{flavour}-replicas" / name
        with building(self.path.parent) as draft:
            if draft:
                _write(flavour, draft)
        facts = json.loads((self.path / "facts.json").read_text())
        self._ports = facts["ports"]
        self.records = [[Record(offset, bytes.fromhex(batch)) for offset, batch in partition]
                        for partition in facts["records"]]

    def isr_state(self, broker: int) -> str:
        """Return what a broker's own metadata log says of it, for the partition of which it is the preferred leader."""
        if not self.flavour.kraft:
            return isr_state.NO_LOG
        return json.loads((self.path.parent / "isr_states.json").read_text())[f"{self.name} {broker}"]

    @contextmanager
    def cluster(self) -> Iterator[Cluster]:
        """Yield the whole cluster, stopped, on a copy of its storage. Copies take turns, as they have one address."""
        with new_cluster(self.flavour, self._ports) as cluster:
            copy_tree(self.path, cluster.root)
            for node in filter(None, [cluster.controller, *cluster.nodes.values()]):
                node.hand_over()
            host.give_to_broker(cluster.storage()[0])
            cluster.records = [list(partition) for partition in self.records]
            yield cluster

    @contextmanager
    def broker(self, broker: int) -> Iterator[Node]:
        """Yield one broker on a copy of its storage, for the gate to look at."""
        with ExitStack() as cleanup:
            root = cleanup.enter_context(scratch())
            node = new_broker(self.flavour, root, cleanup, broker, cleanup.enter_context(free_port()))
            copy_tree(self.path / node.root.name, node.root)
            node.hand_over()
            yield node
