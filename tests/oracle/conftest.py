"""Fixtures for the tests that run a real Kafka."""

import fcntl
import os
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from support import host, mounts
from support.cache import cache_dir
from support.kafka.baseline import Baselines
from support.kwarden import installed
from support.trees import remove_tree

from . import shortcuts
from .scenarios import SCENARIOS, Scenario

ROW_TESTS = ("test_gate_agrees", "test_fix_does_what_the_table_says")


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Spread the few slow tests among the many rows. pytest-xdist deals out long runs, so one worker would get all."""
    ours = [item for item in items if item.path.parent == Path(__file__).parent]
    rows = [item for item in ours if item.originalname in ROW_TESTS]
    slow = [item for item in ours if item.originalname not in ROW_TESTS]
    # The run ends on rows alone, so that the workers finish together.
    place = {item: index / len(rows) for index, item in enumerate(rows)}
    place |= {item: 0.8 * (index + 1) / len(slow) for index, item in enumerate(slow)}
    items.sort(key=lambda item: place.get(item, 0))


@pytest.fixture(scope="session")
def baselines(java: None) -> Iterator[Baselines]:
    """Baselines written during this run. The workers of pytest-xdist share them, and the last one removes them."""
    root = cache_dir() / f"run-{os.environ.get('PYTEST_XDIST_TESTRUNUID') or os.urandom(16).hex()}"
    store = Baselines(root, shortcuts.STAND_INS)
    with open(root / "users", "w") as users:
        fcntl.flock(users, fcntl.LOCK_SH)
        yield store
        fcntl.flock(users, fcntl.LOCK_UN)
        try:
            fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        remove_tree(root)


@pytest.fixture(scope="session")
def runnable() -> Callable[[str], Scenario]:
    """Look a scenario up by name, and skip the test if this machine cannot set it up."""
    def look_up(name: str) -> Scenario:
        if obstacle := SCENARIOS[name].obstacle():
            host.unavailable(obstacle)
        return SCENARIOS[name]
    return look_up


@pytest.fixture
def can_mount() -> None:
    """Go on only where the test can have disks of its own."""
    if not mounts.can_mount():
        host.unavailable("needs root, a mount namespace and loop devices")


@pytest.fixture(scope="session")
def kwarden(binary: Path) -> Path:
    """The binary under test, beside the sanitized one."""
    return binary


@pytest.fixture(scope="session")
def kwarden_sanitized() -> Iterator[Path | None]:
    """$KWARDEN_SANITIZED, where the broker's user can run it, or None if that is not set."""
    if not os.environ.get("KWARDEN_SANITIZED"):
        yield None
        return
    with installed(os.environ["KWARDEN_SANITIZED"]) as binary:
        yield binary
