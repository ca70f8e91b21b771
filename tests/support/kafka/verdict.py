"""Watches a starting node and says what became of it."""

from collections.abc import Callable
from dataclasses import dataclass

from support.wait import GaveUp, eventually

from . import wire
from .jvm import Jvm
from .node import TOPICS, Node

SERVES, OFFLINE, DIES, STUCK = "serves", "offline", "dies", "stuck"

# Several times a start on a busy machine, and well past the registration time-out.
START_TIMEOUT_S = 30
# A registered broker opens its partitions at once, or never.
PARTITIONS_TIMEOUT_S = 3
# Several rounds of the checkpoint writers and of the cleaner.
SETTLE_S = 1.0
# With SETTLE_S this is past log.dir.failure.timeout.ms, at which a broker gives up over a failed dir.
OFFLINE_SETTLE_S = 1.5


@dataclass(frozen=True)
class Verdict:
    """The result of one start, with the log up to that moment and the count of partitions left unserved."""

    result: str
    log: str
    unserved: int = 0


def _wait_for(broker: Jvm, timeout_s: float, condition: Callable[[], object]) -> bool:
    try:
        return bool(eventually(condition, seconds=timeout_s, running=[broker], ignoring=OSError))
    except GaveUp:
        return False


def _linger(broker: Jvm, seconds: float) -> None:
    _wait_for(broker, seconds, lambda: False)


def await_serving(node: Node, broker: Jvm, timeout_s: float = START_TIMEOUT_S) -> bool:
    """Wait until a broker lists itself as live, or a lone controller leads. False if it exits or takes too long."""
    if node.is_broker:
        return _wait_for(broker, timeout_s, lambda: node.node_id in wire.live_brokers(node.port))
    return _wait_for(broker, timeout_s, lambda: wire.leads_quorum(node.quorum_port))


def watch(node: Node, broker: Jvm) -> Verdict:
    """Follow a start until its result is settled. A node that is still alive is left running."""
    offline: list[str] = []
    unserved = 0

    def look() -> bool:
        nonlocal offline, unserved
        if not node.is_broker:
            return wire.leads_quorum(node.quorum_port)
        unserved = wire.unserved_partitions(node.port, TOPICS)
        offline = wire.offline_dirs(node.port)
        return True

    serving = await_serving(node, broker)
    if serving:
        _wait_for(broker, PARTITIONS_TIMEOUT_S, lambda: look() and (offline or not unserved))
        _linger(broker, SETTLE_S)
        serving = _wait_for(broker, START_TIMEOUT_S, look)
    if serving and offline:
        _linger(broker, OFFLINE_SETTLE_S)
        serving = _wait_for(broker, START_TIMEOUT_S, look)

    if not serving:
        return Verdict(STUCK if broker.alive() else DIES, broker.output())
    return Verdict(OFFLINE if offline else SERVES, broker.output(), unserved)
