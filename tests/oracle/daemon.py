"""`kwarden run` beside a real node, and what it has logged."""

import re
from pathlib import Path

from support.daemon import Daemon
from support.kafka.node import Node

from . import gate

PATIENCE_S = 120
# The time-out is beyond any stall of a busy machine, which would be a true finding.
SETTINGS = {"agent.interval": "20ms", "agent.scan_interval": "50ms", "agent.io_timeout": "100s"}
TRANSITION = re.compile(r"^kwarden: (cleared|(?:now )?(?:info|warning|critical)) (\w+\.\w+) (\S+): ", re.MULTILINE)


class NodeDaemon(Daemon):
    """Its report tells the present, and its log all that it has ever found."""

    patience = PATIENCE_S

    def transitions(self) -> list[tuple[str, str, str]]:
        """Return the change, id and subject of each logged transition that is about the node."""
        return [found for found in TRANSITION.findall(self.log) if found[1] not in gate.ABOUT_THIS_MACHINE]


def watching(binary: Path, node: Node, settings: dict[str, str] | None = None) -> NodeDaemon:
    """Start one for a `with` block."""
    node.state.mkdir(exist_ok=True)
    options = [word for key, value in (SETTINGS | (settings or {})).items() for word in ("--set", f"{key}={value}")]
    return NodeDaemon(node, *options, interval=None, binary=binary, drop_old_report=True)
