"""Fixtures for the tests on a real HDFS. $KWARDEN names the binary."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import pytest

pytest.register_assert_rewrite("hdfs.namenode", "system.connect")

from oracle import host  # noqa: E402
from system.conftest import binary, lab  # noqa: E402, F401
from system.host import unavailable  # noqa: E402

from .namenode import Hdfs  # noqa: E402


@contextmanager
def _started() -> Iterator[Hdfs]:
    if host.missing_tools():
        unavailable(f"needs {', '.join(host.missing_tools())}")
    os.umask(0o022)
    with host.scratch() as root, ExitStack() as cleanup:
        yield Hdfs(root, cleanup)


@pytest.fixture(scope="session")
def hdfs() -> Iterator[Hdfs]:
    """One that the tests share, each in a dir of its own."""
    with _started() as started:
        yield started


@pytest.fixture
def own_hdfs() -> Iterator[Hdfs]:
    """One that a test may ruin."""
    with _started() as started:
        yield started
