"""Fixtures for the durability tests. $KWARDEN names the binary, and is build/kwarden by default."""

from collections.abc import Iterator

import pytest

from system.conftest import binary, lab, mounts, node, scratch_dir  # noqa: F401

pytest.register_assert_rewrite("durability.driver", "durability.strace")

from . import driver  # noqa: E402


@pytest.fixture(scope="session")
def drivers() -> Iterator[dict[str, driver.Driver]]:
    """The real writer and its mutants, compiled."""
    with scratch_dir() as path:
        yield driver.build_all(path)
