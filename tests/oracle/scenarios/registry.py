"""What a scenario is, and the decorators that declare one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support import host
from support.kafka import old_java
from support.kafka.baseline import STOPPED, Baselines
from support.kafka.layouts import ONE_DIR, TWO_DIRS, Layout
from support.kafka.node import Node
from support.kafka.versions import Flavour
from support.mounts import can_mount

from .. import gate

# What a scenario may need beyond Java.
ROOT, MOUNTS, JAVA_8 = "root", "mounts", "java-8"


@dataclass(frozen=True)
class Scenario:
    """One way in which a node's storage or configuration can be found."""

    name: str
    description: str
    damage: Callable[[Node], None]
    # The module that declares it, such as "partitions".
    family: str
    layout: Layout = TWO_DIRS
    stage: str = STOPPED
    mode: str | None = None
    since: tuple[int, ...] = ()
    needs: str | None = None
    # If Kafka starts, it does so on the wrong storage or without records that were gone before, and the gate is right
    # to block it. What a start does to records that were still there is recorded, not declared.
    unsafe: bool = False
    # The gate had seen the node before the damage, as it has on any node that it guards.
    pinned: bool = False
    # What is done before that, which harms nothing.
    before: Callable[[Node], object] | None = None
    # What is done to kwarden's own state after the damage, given the binary and the node.
    afterwards: Callable[[Path, Node], None] | None = None
    # The damage is what a crash does to unflushed data. The gate saves what recovery cuts, and lets the start through.
    crash: bool = False
    # The operator has given up a failed disk, with whatever can still be read on it.
    given_up: bool = False
    # The node has a Kafka home, so the gate can ask the broker's Java, and the broker is started from `node.env`.
    asks_java: bool = False
    # The release that wrote the storage, where that is not the one that starts on it.
    written_by: str | None = None

    def applies_to(self, flavour: Flavour) -> bool:
        """Whether the scenario means anything to that Kafka."""
        if flavour.version == self.written_by:
            return False
        return self.mode in (None, flavour.mode) and flavour.release >= self.since and self.layout.exists_in(flavour)

    def obstacle(self) -> str | None:
        """Say why the scenario cannot be set up on this machine, or return None if it can."""
        if self.needs == ROOT and not host.IS_ROOT:
            return "needs root, to make files that the broker does not own"
        if self.needs == MOUNTS and not can_mount():
            return "needs root, a mount namespace and loop devices"
        if self.needs == JAVA_8 and not old_java.is_available():
            return "needs micromamba, to fetch Java 8"
        return None

    @contextmanager
    def prepare(self, baselines: Baselines, flavour: Flavour, kwarden: Path | None = None) -> Iterator[Node]:
        """Yield a stopped node in the scenario's state. Without `kwarden` it has no pins, which Kafka never sees."""
        # Real jars are judged against the stored metadata.version, so a neighbouring release's files will not do.
        writer = Flavour(self.written_by or flavour.version, flavour.mode) if self.asks_java else None
        with baselines.copy(flavour, self.layout, self.stage, writer) as node:
            if self.asks_java:
                node.install()
            if self.before:
                self.before(node)
            if self.pinned and kwarden:
                gate.pin(kwarden, node)
            self.damage(node)
            if self.afterwards and kwarden:
                self.afterwards(kwarden, node)
            node.hand_over()
            yield node


SCENARIOS: dict[str, Scenario] = {}


def add(name: str, description: str, damage: Callable[[Node], None], **traits: Any) -> None:
    """Declare a scenario. `traits` are the other fields of Scenario."""
    assert name not in SCENARIOS, name
    family = getattr(damage, "func", damage).__module__.rpartition(".")[2]
    SCENARIOS[name] = Scenario(name, description, damage, **{"family": family, **traits})


def _name(function: Callable) -> str:
    return function.__name__.replace("_", "-")


def scenario(**traits: Any) -> Callable:
    """Declare a function of a node as a scenario, which takes the function's name and docstring."""
    def declare(damage: Callable[[Node], None]) -> Callable[[Node], None]:
        add(_name(damage), damage.__doc__, damage, **traits)
        return damage
    return declare


def java_scenario(**traits: Any) -> Callable:
    """Like `scenario`, on a node that has a Kafka home."""
    return scenario(asks_java=True, **traits)


def with_settings(name: str, description: str, settings: dict[str, object], **traits: Any) -> None:
    """Declare a scenario that only changes keys of server.properties, on a node that has a Kafka home."""
    add(name, description, lambda node: node.update(settings), asks_java=True, **traits)


def in_each_dir(**traits: Any) -> Callable:
    """Declare a function of a node and a log dir as three scenarios, because the dir decides what is fatal.

    The plain name damages the second of two dirs. In KRaft the first one also holds the metadata log.
    """
    def declare(damage: Callable[[Node, Path], None]) -> Callable[[Node, Path], None]:
        name, text = _name(damage), damage.__doc__.removesuffix(".")
        traits["family"] = damage.__module__.rpartition(".")[2]
        add(name, f"{text}.", lambda node: damage(node, node.dirs[1]), **traits)
        add(f"{name}-in-metadata-dir", f"{text}, in the log dir that holds the metadata log.",
            lambda node: damage(node, node.dirs[0]), **{**traits, "mode": "kraft"})
        add(f"{name}-in-only-dir", f"{text}, on a node with one log dir.",
            lambda node: damage(node, node.dirs[0]), **traits, layout=ONE_DIR)
        return damage
    return declare
