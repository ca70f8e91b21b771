"""Fixtures for the tests on a real HDFS. $KWARDEN names the binary."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import pytest

pytest.register_assert_rewrite("hdfs.namenode")

from support.run import scratch  # noqa: E402

from .namenode import Hdfs  # noqa: E402


@contextmanager
def _started() -> Iterator[Hdfs]:
    with scratch() as root, ExitStack() as cleanup:
        yield Hdfs(root, cleanup)


@pytest.fixture(scope="session")
def hdfs(java: None) -> Iterator[Hdfs]:
    """One that the tests share, each in a dir of its own."""
    with _started() as started:
        yield started


@pytest.fixture
def own_hdfs(java: None) -> Iterator[Hdfs]:
    """One that a test may ruin."""
    with _started() as started:
        yield started
