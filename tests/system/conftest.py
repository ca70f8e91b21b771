"""Fixtures for the system tests. $KWARDEN names the binary, and is build/kwarden by default."""

import contextlib
import os
import shutil
import socket
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from support import run

pytest.register_assert_rewrite("system.daemon", "system.disks", "system.host", "system.identity", "system.lab",
                               "system.result")

from . import disks, host, identity  # noqa: E402
from .lab import Lab  # noqa: E402

HERE = Path(__file__).parent


def scratch_dir() -> contextlib.AbstractContextManager[Path]:
    """A directory that every user can reach, and that is on a disk."""
    return run.scratch("kwarden-system-")


@pytest.fixture(scope="session")
def binary() -> Iterator[Path]:
    """The binary under test, where the broker's user can run it."""
    os.umask(0o022)
    with scratch_dir() as path:
        yield Path(shutil.copy(os.environ.get("KWARDEN") or HERE.parents[1] / "build/kwarden", path / "kwarden"))


@pytest.fixture
def lab(binary: Path) -> Iterator[Lab]:
    """An empty scratch directory."""
    with scratch_dir() as root, contextlib.ExitStack() as cleanup:
        yield Lab(root, binary, cleanup)


@pytest.fixture
def node(lab: Lab) -> Lab:
    """A healthy KRaft broker with three partitions in each of two log dirs."""
    lab.write_node()
    return lab


@pytest.fixture
def pinned(node: Lab) -> Lab:
    """That broker, after a gate has pinned its dirs."""
    identity.pin(node)
    return node


@pytest.fixture
def closed_port() -> Iterator[int]:
    """A loopback port that is the test's own, and refuses connections."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@pytest.fixture
def mounts(lab: Lab) -> disks.Mounts:
    """A mount namespace of the test's own."""
    return disks.Mounts(lab)


@pytest.fixture(scope="session")
def fault_library(binary: Path) -> Path:
    """faults.c, compiled."""
    library = binary.with_name("faults.so")
    host.call("cc", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-shared", "-fPIC", "-o", library, HERE / "faults.c", "-ldl")
    return library


@pytest.fixture
def inject(lab: Lab, fault_library: Path) -> Callable[..., None]:
    """Make later runs meet one of the faults of faults.c, at or below a path."""
    def arm(fault: str, path: Path | None = None) -> None:
        lab.env.update(LD_PRELOAD=str(fault_library), FAULT=fault, FAULT_PATH=str(path or lab.root))
    return arm
