"""The fixtures that every suite has. $KWARDEN names the binary, and is build/kwarden by default."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import pytest

from . import host
from .kafka import jars
from .kwarden import installed
from .lab import Lab
from .mounts import Mounts
from .run import scratch


@pytest.fixture(scope="session")
def binary() -> Iterator[Path]:
    """The binary under test, where the broker's user can run it."""
    with installed() as path:
        yield path


@pytest.fixture
def lab(binary: Path) -> Iterator[Lab]:
    """An empty scratch directory."""
    with scratch() as root, contextlib.ExitStack() as cleanup:
        yield Lab(root, binary, cleanup)


@pytest.fixture
def node(lab: Lab) -> Lab:
    """A healthy KRaft broker with three partitions in each of two log dirs."""
    lab.write_node()
    return lab


@pytest.fixture
def mounts(lab: Lab) -> Mounts:
    """A mount namespace of the test's own."""
    return Mounts(lab)


@pytest.fixture(scope="session")
def java() -> None:
    """The programs that fetch, build and run Java."""
    if jars.missing_tools():
        host.unavailable(f"needs {', '.join(jars.missing_tools())}")
