"""Free ports on loopback."""

import random
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from .wait import eventually

LOOPBACK = "127.0.0.1"

# Below Linux's ephemeral range, so that no outgoing connection takes a port between its choice and its use.
PORTS = range(20000, 32000)


def _reserve(port: int, kept: ExitStack) -> int:
    # The reservation is an abstract socket, which the kernel releases however its holder ends.
    with socket.socket(socket.AF_UNIX) as reservation:
        reservation.bind(f"\0kwarden-test-port-{port}")
        socket.create_server((LOOPBACK, port)).close()
        kept.enter_context(reservation.dup())
    return port


@contextmanager
def free_port(wanted: int | None = None) -> Iterator[int]:
    """Reserve a loopback port against other users of this function. A `wanted` port is waited for."""
    with ExitStack() as kept:
        yield eventually(lambda: _reserve(wanted or random.SystemRandom().choice(PORTS), kept),
                         what=f"port {wanted} is free" if wanted else "a port is free", seconds=300, ignoring=OSError)
