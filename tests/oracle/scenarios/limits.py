"""What the host denies the broker: descriptors and ports."""

import socket
import struct

from support.kafka.node import Node
from support.ports import LOOPBACK

from .files import segments, victim
from .registry import scenario

EXTRA_SEGMENTS = 600


def _add_segments(node: Node) -> None:
    """Add segments of one batch each. The base offset is outside the checksum, so one batch serves for all."""
    log = victim(node)
    data = segments(log)[0].read_bytes()
    batch = data[8:12 + int.from_bytes(data[8:12], "big")]
    for offset in range(1000, 1000 + EXTRA_SEGMENTS):
        (log / f"{offset:020}.log").write_bytes(struct.pack(">q", offset) + batch)
        (log / f"{offset:020}.index").touch()
        (log / f"{offset:020}.timeindex").touch()


@scenario()
def open_files_fewer_than_segments(node: Node) -> None:
    """One dir has over 600 segments, and the broker may open 400 files."""
    _add_segments(node)
    node.open_files = 400


@scenario()
def open_files_enough_for_segments(node: Node) -> None:
    """One dir has over 600 segments, each of three files, and the broker may open 1024 files."""
    _add_segments(node)
    node.open_files = 1024


@scenario()
def open_files_low(node: Node) -> None:
    """The node has a few dozen segments, and may open 300 files."""
    node.open_files = 300


@scenario()
def listener_port_taken(node: Node) -> None:
    """Another process listens on the broker's port."""
    node.cleanup.enter_context(socket.create_server((LOOPBACK, node.port)))


@scenario(mode="kraft")
def controller_port_taken(node: Node) -> None:
    """Another process listens on the controller's port."""
    node.cleanup.enter_context(socket.create_server((LOOPBACK, node.quorum_port)))
