"""The real `kwarden meta repair --apply` on two damaged dirs, with strace failing its calls or killing it."""

import itertools
import time
from pathlib import Path

import pytest

from sample import records, storage
from support.lab import Lab

from . import strace
from .driver import NAME

ERRORS = ("EIO", "ENOSPC", "EROFS", "EINTR")

# Each of the two dirs gets a backup and a new file.
CALLS = {"fchown": 4, "fchmod": 4, "fsync": 8, strace.RENAME: 4}


def ids_of(path: Path) -> list[str]:
    """Return the lines of a dir's sound file, without its comments."""
    return [f"cluster.id={storage.CLUSTER_ID}", f"directory.id={records.uuid_for(str(path))}",
            f"node.id={storage.NODE_ID}", "version=1"]


def damaged_text(path: Path) -> str:
    """Return a file that Kafka cannot read, and that still has all the ids."""
    return "\n".join(ids_of(path)).replace("version=1", "version=?")


def damage(node: Lab) -> None:
    """Damage the file in every dir, and clear away what an earlier repair left."""
    for path in node.dirs:
        for left in path.glob(f"*{NAME}.*"):
            left.unlink()
        (path / NAME).write_text(damaged_text(path))


def is_restored(path: Path) -> bool:
    """Return whether the file is the new one. It must be that, with a backup, or else the old one."""
    text = (path / NAME).read_text()
    backups = {backup.read_text() for backup in path.glob(f"{NAME}.*.bak")}
    assert backups <= {damaged_text(path)}
    if text == damaged_text(path):
        return False
    assert [line for line in text.splitlines() if not line.startswith("#")] == ids_of(path)
    assert backups
    return True


def is_durable(trace: strace.Trace, path: Path) -> bool:
    """Return whether the trace has a whole write of the file."""
    order = strace.durable_order(path)
    return any(trace.events[at:at + len(order)] == order for at in range(len(trace.events)))


def repair_with_fault(node: Lab, inject: str, only: tuple[Path, ...] = ()) -> strace.Trace:
    """Repair under a fault, check the outcome, and finish the repair by running it again."""
    damage(node)
    trace = strace.repair(node, inject, only)
    assert trace.injected, inject
    restored = [is_restored(path) for path in node.dirs]
    durable = [is_durable(trace, path / NAME) for path in node.dirs]
    assert (trace.result.status == 0) == (all(restored) and all(durable)), (inject, trace)

    again = node.run(*strace.repair_arguments(node))
    assert again.status == 0 and all(map(is_restored, node.dirs)), (inject, again)
    return trace


def test_each_backup_and_then_each_file_is_synced_renamed_and_synced_in_its_dir(node):
    damage(node)
    trace = strace.repair(node)
    assert trace.result.status == 0 and all(map(is_restored, node.dirs)), trace.result

    files = [file for path in node.dirs for file in (*path.glob("*.bak"), path / NAME)]
    written = [event for event in trace.events if event.call in ("fsync", "rename") or
               (event.call in ("write", "close") and event.path.suffix == ".kwarden-new")]
    assert written == [event for file in files for event in strace.durable_order(file)]


@pytest.mark.parametrize("call", CALLS)
def test_a_failed_call_is_never_reported_as_success(node, call):
    for number, error in zip(range(1, CALLS[call] + 1), itertools.cycle(ERRORS)):
        for when in (number, f"{number}+"):
            trace = repair_with_fault(node, f"{call}:error={error}:when={when}")
            assert trace.result.status == 2, trace.result


@pytest.mark.parametrize("call", ["write", "close"])
@pytest.mark.parametrize("error", ERRORS)
def test_a_file_that_cannot_be_written_fails_the_repair_in_either_dir(node, call, error):
    for path in node.dirs:
        trace = repair_with_fault(node, f"{call}:error={error}:when=1+", (strace.temporary_of(path / NAME),))
        assert trace.result.status == 2, trace.result


@pytest.mark.parametrize("call", CALLS)
def test_a_killed_repair_fails_and_is_finished_by_running_it_again(node, call):
    for number in range(1, CALLS[call] + 1):
        assert repair_with_fault(node, f"{call}:signal=KILL:when={number}").result.status != 0


def test_finishing_a_killed_repair_leaves_no_temporary_file(node):
    damage(node)
    assert strace.repair(node, f"{strace.RENAME}:signal=KILL:when=1").result.status != 0
    time.sleep(1)  # A backup is named after the second in which it is made.
    assert node.run(*strace.repair_arguments(node)).status == 0
    assert not list(node.data.rglob("*.kwarden-new"))


@pytest.mark.parametrize("number", [3, 4, 7, 8])
def test_a_failed_fsync_ends_the_repair_and_is_not_tried_again(node, number):
    trace = repair_with_fault(node, f"fsync:error=EIO:when={number}")
    assert [is_durable(trace, path / NAME) for path in node.dirs] == [number > 4, False]
    assert [event.call for event in trace.events].count("fsync") == number, "a failed fsync was tried again"
