"""atomic_file_write() with each of its system calls failing, and killed at each of them."""

import errno
import itertools
import os
import signal
import stat
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import host

from .driver import LABEL_XATTR, MODE, MUTANTS, NAME, TEMPORARY, WRAPPED, Call, Driver, Run

OLD, NEW = "the old contents\n" * 9, "the new contents\n" * 3
LABEL = "system_u:object_r:var_lib_t:s0"
WRITTEN = 1_000_000_000
OWNER = (host.STRANGER_UID, host.STRANGER_UID + 1) if host.IS_ROOT else (os.geteuid(), os.getegid())
ERRORS = (errno.EIO, errno.ENOSPC, errno.EROFS, errno.EINTR)
DURABLE_ORDER = [Call("write", "file"), Call("fsync", "file"), Call("close", "file"), Call("rename", "target"),
                 Call("fsync", "dir")]


@dataclass(frozen=True)
class Start:
    """What is in the directory, and what the caller asks for."""

    old: bool = True
    leftover: bool = False
    owner: bool = False
    label: bool = False
    short_writes: bool = False
    time: bool = False

    def __str__(self) -> str:
        return "+".join(name for name, wanted in vars(self).items() if wanted) or "bare"


STARTS = [*(Start(*choice) for choice in itertools.product((False, True), repeat=4)),
          Start(old=False, short_writes=True), Start(True, True, True, True, short_writes=True), Start(time=True)]


def is_harmless(call: Call) -> bool:
    """Return whether a write can be sound in spite of how this call ended."""
    return (call.error == 0 or call.name == "getxattr" or
            (call.name, call.error) in (("unlink", errno.ENOENT), ("write", errno.EINTR)))


@dataclass
class Trial:
    """A writer and a directory. Each attempt is held to all the promises of atomic_file.h."""

    driver: Driver
    path: Path
    start: Start

    def write(self, **faults: object) -> Run:
        """Run the writer on the directory as it is."""
        if self.start.short_writes:
            faults = {"write_limit": len(NEW) // 3 + 1, **faults}
        return self.driver.write(self.path, NEW, OWNER if self.start.owner else (-1, -1),
                                 LABEL if self.start.label else "", WRITTEN if self.start.time else 0, **faults)

    def attempt(self, **faults: object) -> Run:
        """Write under these faults, and then once more without any."""
        self.path.mkdir(exist_ok=True)
        (self.path / NAME).unlink(missing_ok=True)
        if self.start.old:
            (self.path / NAME).write_text(OLD)
        if self.start.leftover:
            (self.path / TEMPORARY).write_text(OLD * 2)

        run = self.write(**faults)
        self.check(run)
        again = self.write()
        assert again.status == 0, (run, again)
        self.check(again)
        return run

    def check(self, run: Run) -> None:
        """Compare what the writer did and reported with what is in the directory."""
        failed = [call for call in run.calls if not is_harmless(call)]
        assert run.status >= 0 or run.status == -signal.SIGKILL, "it would not have ended"
        for once in (("fsync", "file"), ("fsync", "dir"), ("close", "file")):
            assert [call[:2] for call in run.calls].count(once) <= 1, f"{once} was tried again"

        if Call("rename", "target") in run.calls:
            assert failed in ([], run.calls[-1:]), "the file was renamed after a failure"
            self.check_new_file()
        elif self.start.old:
            assert (self.path / NAME).read_text() == OLD, run
        else:
            assert not (self.path / NAME).exists(), run

        if run.status == 0:
            assert not failed, "success was reported after a failure"
            order = [DURABLE_ORDER[0], *[Call("utimens", "file")] * self.start.time, *DURABLE_ORDER[1:]]
            assert run.calls[-len(order):] == order, "success was reported early"
        if run.status > 0 and failed:
            assert run.status in (failed[0].error, errno.EINTR), "the first failure was not the one reported"
        if run.status >= 0 and not any(call.name == "unlink" for call in failed):
            assert set(os.listdir(self.path)) <= {NAME}, "a temporary file was left"

    def check_new_file(self) -> None:
        """It must have all its bytes and all its attributes."""
        status = (self.path / NAME).stat()
        assert (self.path / NAME).read_text() == NEW
        assert stat.S_IMODE(status.st_mode) == MODE
        assert not self.start.owner or (status.st_uid, status.st_gid) == OWNER
        assert not self.start.time or status.st_mtime == WRITTEN
        assert not self.start.label or os.getxattr(self.path / NAME, LABEL_XATTR) == LABEL.encode()


@pytest.fixture
def trial(drivers, lab) -> Trial:
    """The real writer, about to replace a file."""
    return Trial(drivers["real"], lab.root / "dir", Start())


def test_every_call_of_the_writer_can_be_made_to_fail(drivers):
    no_system_call = {"xasprintf", "free_pointer", "write_all", "sync_dir", "memcmp", "__errno_location",
                      "_GLOBAL_OFFSET_TABLE_"}
    assert drivers["real"].imports() - no_system_call <= set(WRAPPED)


def test_the_attributes_and_the_bytes_are_synced_before_the_rename_and_the_dir_after_it(trial):
    trial.start = Start(leftover=True, owner=True, label=True)
    assert trial.attempt().calls == [
        Call("unlink", "temporary"), Call("open", "temporary"), Call("chown", "file"),
        Call("getxattr", "file", errno.ENODATA), Call("setxattr", "file"), Call("chmod", "file"), *DURABLE_ORDER]


@pytest.mark.parametrize("start", STARTS, ids=str)
def test_a_failure_of_any_call_leaves_the_file_wholly_old_or_wholly_new(trial, start, record_property):
    trial.start = start
    cases = list(itertools.product(enumerate(trial.attempt().calls, 1), ("once", "onwards"), ERRORS))
    for (number, call), fault, error in cases:
        run = trial.attempt(fault=fault, fault_at=number, fault_error=error)
        assert run.calls[number - 1] == call._replace(error=error)
        assert (run.status == 0) == (fault == "once" and is_harmless(run.calls[number - 1])), run
    record_property("faults", len(cases))


@pytest.mark.parametrize("start", STARTS, ids=str)
def test_a_kill_at_any_step_leaves_the_file_wholly_old_or_wholly_new(trial, start, record_property):
    trial.start = start
    cases = list(itertools.product(range(1, len(trial.attempt().calls) + 1), ("kill-before", "kill-after")))
    for number, fault in cases:
        assert trial.attempt(fault=fault, fault_at=number).status == -signal.SIGKILL
    record_property("kills", len(cases))


@pytest.mark.parametrize("only_links", [0, 1], ids=["rename", "link"])
def test_an_exclusive_write_replaces_nothing_and_reports_each_failure(trial, only_links):
    def write(**faults):
        return trial.write(exclusive=1, only_links=only_links, **faults)

    trial.path.mkdir()
    (trial.path / NAME).write_text(OLD)
    assert write().status == errno.EEXIST
    assert {path.name: path.read_text() for path in trial.path.iterdir()} == {NAME: OLD}

    (trial.path / NAME).unlink()
    sound = write()
    assert (sound.status, sound.calls[-1], os.listdir(trial.path)) == (0, Call("fsync", "dir"), [NAME])
    for number in range(1, len(sound.calls) + 1):
        (trial.path / NAME).unlink(missing_ok=True)
        assert write(fault="once", fault_at=number).status == errno.EIO
        if (trial.path / NAME).exists():
            trial.check_new_file()


@pytest.mark.parametrize("limit", [1, 7, len(NEW) - 1])
def test_short_writes_are_continued(trial, limit):
    run = trial.attempt(write_limit=limit)
    assert run.status == 0
    assert run.calls.count(Call("write", "file")) == -(-len(NEW) // limit)


def test_a_write_that_takes_no_byte_is_an_error(trial):
    assert trial.attempt(write_limit=0).status == errno.EIO


@pytest.mark.parametrize("default, relabels", [(LABEL, False), (LABEL + ":c1", True), (LABEL[:-1] + "1", True)])
def test_a_file_is_relabelled_only_if_its_label_differs(trial, default, relabels):
    trial.start = Start(label=True)
    assert (Call("setxattr", "file") in trial.attempt(default_label=default).calls) == relabels


@pytest.mark.parametrize("name", [NAME, TEMPORARY])
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_nothing_is_written_through_a_link(trial, lab, name, link):
    trial.path.mkdir()
    (lab.root / "other").write_text(OLD)
    link(lab.root / "other", trial.path / name)
    assert trial.write().status == 0
    assert (lab.root / "other").read_text() == OLD
    trial.check_new_file()


@pytest.mark.parametrize("mutant", MUTANTS)
def test_these_checks_fail_for_a_writer_without_an_fsync(trial, drivers, mutant):
    trial.driver = drivers[mutant]
    with pytest.raises(AssertionError, match="success was reported early"):
        trial.attempt()
