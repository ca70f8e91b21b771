"""What a scenario is, and the decorators that declare one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support import host
from support.kafka.baseline import STOPPED, Baselines
from support.kafka.layouts import ONE_DIR, TWO_DIRS, Layout
from support.kafka.node import Node
from support.kafka.versions import Flavour
from support.mounts import can_mount

from .. import gate

# What a scenario may need beyond Java.
ROOT, MOUNTS = "root", "mounts"


@dataclass(frozen=True)
class Scenario:
    """One way in which a node's storage or configuration can be found."""

    name: str
    description: str
    damage: Callable[[Node], None]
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

    def applies_to(self, flavour: Flavour) -> bool:
        """Whether the scenario means anything to that Kafka."""
        return self.mode in (None, flavour.mode) and flavour.release >= self.since and self.layout.exists_in(flavour)

    def obstacle(self) -> str | None:
        """Say why the scenario cannot be set up on this machine, or return None if it can."""
        if self.needs == ROOT and not host.IS_ROOT:
            return "needs root, to make files that the broker does not own"
        if self.needs == MOUNTS and not can_mount():
            return "needs root, a mount namespace and loop devices"
        return None

    @contextmanager
    def prepare(self, baselines: Baselines, flavour: Flavour, kwarden: Path | None = None) -> Iterator[Node]:
        """Yield a stopped node in the scenario's state. Without `kwarden` it has no pins, which Kafka never sees."""
        with baselines.copy(flavour, self.layout, self.stage) as node:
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
    SCENARIOS[name] = Scenario(name, description, damage, **traits)


def _name(function: Callable) -> str:
    return function.__name__.replace("_", "-")


def scenario(**traits: Any) -> Callable:
    """Declare a function of a node as a scenario, which takes the function's name and docstring."""
    def declare(damage: Callable[[Node], None]) -> Callable[[Node], None]:
        add(_name(damage), damage.__doc__, damage, **traits)
        return damage
    return declare


def in_each_dir(**traits: Any) -> Callable:
    """Declare a function of a node and a log dir as three scenarios, because the dir decides what is fatal.

    The plain name damages the second of two dirs. In KRaft the first one also holds the metadata log.
    """
    def declare(damage: Callable[[Node, Path], None]) -> Callable[[Node, Path], None]:
        name, text = _name(damage), damage.__doc__.removesuffix(".")
        add(name, f"{text}.", lambda node: damage(node, node.dirs[1]), **traits)
        add(f"{name}-in-metadata-dir", f"{text}, in the log dir that holds the metadata log.",
            lambda node: damage(node, node.dirs[0]), **{**traits, "mode": "kraft"})
        add(f"{name}-in-only-dir", f"{text}, on a node with one log dir.",
            lambda node: damage(node, node.dirs[0]), **traits, layout=ONE_DIR)
        return damage
    return declare
