"""Power cuts on real ext4 and XFS. A kill keeps the page cache, so only these can show that a file is on the disk."""

import collections
import contextlib
import os
import random
import select
import signal
import subprocess
import time

import pytest

from sample import records, storage
from support import devices, kwarden
from support.lab import Lab
from support.processes import Process
from support.wait import PATIENCE_SECONDS

from . import strace
from .driver import MUTANTS, NAME, Driver
from .power import OPTIONS, Machine
from .test_repair import damage, is_restored

ROUNDS = 200
DIRECTORY_ID = records.uuid_for("power cuts")


@pytest.fixture(params=OPTIONS)
def machine(request, mounts) -> Machine:
    """An empty log dir on each filesystem."""
    return Machine(mounts, request.param)


def start_write(lab: Lab, machine: Machine, node_id: int) -> Process:
    """Start the real `kwarden meta write`."""
    return kwarden.start(lab.binary, lab, "meta", "write", *lab.common_options(), machine.path, "--force",
                         f"--cluster-id={storage.CLUSTER_ID}", f"--node-id={node_id}", f"--directory-id={DIRECTORY_ID}",
                         stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def finish(process: Process) -> int:
    """Return the exit status. Not wait() with a timeout, which polls, and takes longer than the write."""
    exit_fd = os.pidfd_open(process.pid)
    try:
        assert select.select([exit_fd], [], [], PATIENCE_SECONDS)[0], "it did not exit"
        return process.wait()
    finally:
        os.close(exit_fd)
        process.kill()


def take_backups(machine: Machine) -> list[str]:
    """Return the contents of the backups, and remove all but the file itself."""
    backups = [path.read_text() for path in machine.path.glob(f"{NAME}.*.bak")]
    for path in machine.path.glob(f"*{NAME}.*"):
        path.unlink()
    return backups


def test_after_a_reported_success_the_file_is_the_new_one(lab, machine):
    for node_id in range(ROUNDS):
        old = machine.read()
        assert finish(start_write(lab, machine, node_id)) == 0
        new = machine.read()
        machine.cut_power()
        machine.boot()
        assert f"\nnode.id={node_id}\n" in new and machine.read() == new
        assert take_backups(machine) == ([old] if old else [])


def test_a_cut_at_a_random_moment_leaves_the_file_wholly_old_or_wholly_new(lab, machine, record_property):
    assert finish(start_write(lab, machine, 0)) == 0
    first, window_seconds, outcomes = machine.read(), 0.002, collections.Counter()
    for node_id in range(1, ROUNDS + 1):
        old, new = machine.read(), first.replace("\nnode.id=0\n", f"\nnode.id={node_id}\n")
        machine.settle()
        wait_for_the_write = machine.watch()
        with machine.switch() as cut_power:
            process = start_write(lab, machine, node_id)
            try:
                assert wait_for_the_write()
                time.sleep(random.uniform(0, window_seconds))
                cut_power()
            finally:
                status = finish(process)
        machine.boot()

        assert machine.read() in ([new] if status == 0 else [old, new])
        assert take_backups(machine) in ([[old]] if machine.read() == new else [[], [old]])
        outcomes["success" if status == 0 else "new" if machine.read() == new else "old"] += 1

        # The window follows the speed of the disk, so that about four cuts in five land inside the write.
        window_seconds *= 0.8 if status == 0 else 1.05

    record_property("outcomes", dict(outcomes))
    assert outcomes["old"] and outcomes["success"], f"the cuts did not span the write: {outcomes}"


def cut_after_each_step(driver: Driver, machine: Machine, commit_journal: bool) -> list[str]:
    """Stop the writer after each of its calls, and at last let it finish. Return what the cuts then left."""
    outcomes = []
    while True:
        (machine.path / NAME).write_text("old")
        machine.settle()
        run = driver.write(machine.path, "new", fault="kill-after", fault_at=len(outcomes) + 1)
        machine.cut_power(commit_journal)
        machine.boot()
        outcomes.append(machine.read())
        if run.status != -signal.SIGKILL:
            assert run.status == 0
            return outcomes


@pytest.mark.parametrize("commit_journal", [False, True], ids=["journal-lost", "journal-committed"])
def test_a_cut_after_any_step_leaves_the_file_wholly_old_or_wholly_new(drivers, machine, commit_journal):
    outcomes = cut_after_each_step(drivers["real"], machine, commit_journal)
    assert set(outcomes) == {"old", "new"} and outcomes[-1] == "new"


def test_a_filesystem_that_shuts_down_just_before_the_dir_is_synced_is_no_success(drivers, machine):
    last_call = len(drivers["real"].write(machine.path, "old").calls)
    with drivers["real"].start_until(machine.path, "new", last_call) as writer, devices.opened(machine.path) as other:
        machine.cut_power()
        # Some kernels fail only the fsync that finds a change still waiting for XFS's log.
        with contextlib.suppress(OSError):
            os.fsync(other)
        writer.thaw()
        assert finish(writer) > 0


@pytest.mark.parametrize("mutant", MUTANTS)
def test_a_writer_without_an_fsync_loses_a_file_that_it_reported_as_written(drivers, machine, mutant, record_property):
    for number in range(1, ROUNDS + 1):
        (machine.path / NAME).write_text("old")
        machine.settle()
        assert drivers[mutant].write(machine.path, "new").status == 0
        machine.cut_power()
        machine.boot()
        if machine.read() != "new":
            record_property("lost", f"round {number} left {machine.read()!r}")
            return
    pytest.fail("the power cuts do not expose this mutant")


def test_a_repair_that_was_killed_before_its_last_fsync_is_durable_once_it_has_run_again(lab, machine):
    lab.write_node()
    damage(lab)
    lab.hand_over()
    machine.settle()
    assert strace.repair(lab, "fsync:signal=KILL:when=8").result.status != 0
    assert lab.run(*strace.repair_arguments(lab)).status == 0
    machine.cut_power()
    machine.boot()
    assert is_restored(machine.path)
