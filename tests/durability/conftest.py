"""Fixtures for the durability tests."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from support.run import scratch

pytest.register_assert_rewrite("durability.cures", "durability.driver", "durability.strace")

from . import cures, driver  # noqa: E402


@pytest.fixture(scope="session")
def drivers() -> Iterator[dict[str, driver.Driver]]:
    """The real writer and its mutants, compiled."""
    with scratch() as path:
        yield driver.build_all(path)


@pytest.fixture(scope="session")
def saboteur() -> Iterator[Path]:
    """saboteur.c, compiled."""
    with scratch() as path:
        yield cures.build_saboteur(path)
