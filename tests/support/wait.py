"""Waiting for a condition."""

import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from .processes import Process

# Only bounds on a hang. Nothing that works comes near them, though a JVM on a loaded machine may take a minute.
PATIENCE_SECONDS = 30
SERVER_PATIENCE_SECONDS = 90

T = TypeVar("T")


class GaveUp(AssertionError):
    """The time is up, or a process has ended."""


class ProcessEnded(GaveUp):
    """A process that had to keep running has ended."""


def wait_until(look: Callable[[], T], what: str = "it is as expected", condition: Callable[[T], object] = bool,
               seconds: float = PATIENCE_SECONDS, running: Sequence[Process] = (),
               ignoring: type[Exception] | tuple[()] = (), pause: float = 0.002) -> T:
    """Return the first look that meets the condition. One that raises `ignoring` is repeated."""
    deadline, seen = time.monotonic() + seconds, None
    while True:
        for process in running:
            if not process.alive():
                raise ProcessEnded(f"exit {process.returncode} before {what}\n{process.tail()}")
        try:
            if condition(seen := look()):
                return seen
        except ignoring as error:
            seen = error
        if time.monotonic() > deadline:
            raise GaveUp("\n".join([f"gave up waiting until {what}: {seen!r}", *map(Process.tail, running)]))
        time.sleep(pause)
        if pause < 0.02:
            pause *= 1.2


def eventually(look: Callable[[], T], condition: Callable[[T], object] = bool, **how: Any) -> T:
    """The same for a real server, which takes longer and is asked less often."""
    return wait_until(look, condition=condition, **{"seconds": SERVER_PATIENCE_SECONDS, "pause": 0.1, **how})
