"""A run, the watchdog that clears up after it, and the record of its tests.

    the process that was started ─► the watchdog ─► the run ─► all that the run starts

The watchdog is a subreaper, so every orphan of the run becomes its child. Unlike PDEATHSIG on each process, that also
holds for one that changes its user, forks, leaves its session, or was started by a thread that has ended.
"""

import contextlib
import ctypes
import fcntl
import os
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from . import Refused, fsfreeze
from .trees import remove_tree

PR_SET_PDEATHSIG, PR_SET_CHILD_SUBREAPER = 1, 36
ENDING_SIGNALS = {signal.SIGTERM, signal.SIGHUP}

# Only a process that the kernel holds takes this long to die.
PATIENCE_SECONDS = 60

# Not /tmp, which may be a tmpfs, and which a boot may empty.
DISK = Path("/var/tmp")
SCRATCH_PREFIX = "kwarden-test-"


def _records() -> Path:
    path = Path(os.environ.get("KWARDEN_RUNS") or DISK / f"kwarden-runs-{os.geteuid()}")
    path.mkdir(mode=0o700, exist_ok=True)
    # The name is predictable, and what a record lists gets removed.
    if path.lstat().st_uid != os.geteuid():
        raise Refused(f"{path} belongs to another user; set KWARDEN_RUNS")
    return path


def _note(kind: str, text: object, sync: bool = False) -> None:
    if "KWARDEN_RUN" not in os.environ:
        return
    with open(os.environ["KWARDEN_RUN"], "ab", buffering=0) as record:
        record.write(f"{kind} {text}\n".encode())
        if sync:
            os.fdatasync(record.fileno())


def _noted(record: Path, kind: str) -> list[str]:
    lines = (line.partition(" ") for line in record.read_text(errors="replace").splitlines())
    return [text for first, _, text in lines if first == kind]


@contextlib.contextmanager
def recorded(test_id: str) -> Iterator[None]:
    """Put a test's id on the disk before the block, and its end after it."""
    _note("start", test_id, sync=True)
    try:
        yield
    finally:
        _note("end", test_id)


def _never_ended(record: Path) -> list[str]:
    return list(Counter(_noted(record, "start")) - Counter(_noted(record, "end")))


def _report_earlier_runs(records: Path) -> list[str]:
    """A record that nobody has locked is of a run that is over. Each is reported once, and then kept as *.old."""
    lines = []
    for path in sorted(records.glob("*.log")):
        with contextlib.suppress(BlockingIOError, FileNotFoundError), path.open() as record:
            fcntl.flock(record, fcntl.LOCK_EX | fcntl.LOCK_NB)
            kept = path.rename(path.with_suffix(".old"))
            lines += [f"In an earlier run this test never ended: {test} (see {kept})" for test in _never_ended(kept)]
    return lines


def _begin_record(records: Path) -> Path:
    """It stays locked for as long as this process or its watchdog lives."""
    fd, draft = tempfile.mkstemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=records)
    fcntl.flock(fd, fcntl.LOCK_EX)
    record = Path(draft).rename(f"{draft}.log")
    directory = os.open(records, os.O_RDONLY)
    os.fsync(directory)
    os.close(directory)
    return record


def _remove_cgroup(path: Path) -> None:
    for parent, _, _ in os.walk(path, topdown=False):
        with contextlib.suppress(OSError):
            os.rmdir(parent)


_scratch_dirs: set[Path] = set()


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    """Yield a new directory that every user can reach. The guards take what lies in it for the test's own."""
    path = Path(tempfile.mkdtemp(prefix=SCRATCH_PREFIX, dir=DISK)).resolve()
    _note("scratch", path)
    _scratch_dirs.add(path)
    try:
        path.chmod(0o755)
        yield path
    finally:
        _scratch_dirs.remove(path)
        remove_tree(path)


def scratch_dirs() -> list[Path]:
    """Return those that this process has now."""
    return sorted(_scratch_dirs)


def in_scratch(path: Path | str) -> Path:
    """Return the real path, which must lie in a scratch directory."""
    real = Path(os.path.realpath(path))
    if _scratch_dirs.isdisjoint([real, *real.parents]):
        raise Refused(f"{path} is not in a scratch directory of this test")
    return real


@contextlib.contextmanager
def cgroup(path: Path) -> Iterator[Path]:
    """Make a cgroup, and remove it afterwards with all below it."""
    path.mkdir()
    _note("cgroup", path)
    try:
        yield path
    finally:
        _remove_cgroup(path)


def _reap() -> dict[int, int]:
    """Return the exit status of each child that has ended, as a shell gives it."""
    statuses = {}
    with contextlib.suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            code = os.waitstatus_to_exitcode(ended[1])
            statuses[ended[0]] = code if code >= 0 else 128 - code
    return statuses


def _end_children() -> None:
    """A child's pid cannot pass to another process before it is reaped. Its death hands over its own children."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    listing = Path(f"/proc/self/task/{os.getpid()}/children")
    while (children := listing.read_text().split()) and time.monotonic() < deadline:
        for pid in children:
            with contextlib.suppress(OSError):
                must_thaw = os.fsencode(fsfreeze.__file__) in Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0")
                os.kill(int(pid), signal.SIGTERM if must_thaw else signal.SIGKILL)
        signal.sigtimedwait({signal.SIGCHLD}, 0.05)
        _reap()


def _watch(run: int, starter: int, record: Path) -> int:
    """Wait until the run or its starter ends, clear up, and return the run's status."""
    os.setsid()  # Out of reach of a signal to the run's process group.
    status = None
    while status is None and os.getppid() == starter:
        if signal.sigwait({signal.SIGCHLD, *ENDING_SIGNALS}) != signal.SIGCHLD:
            break
        status = _reap().get(run)

    _end_children()
    for path in _noted(record, "cgroup"):
        _remove_cgroup(Path(path))
    for path in filter(os.path.exists, _noted(record, "scratch")):
        remove_tree(Path(path))
    if not _never_ended(record):
        record.unlink()
    return 128 + signal.SIGKILL if status is None else status


def begin() -> list[str]:
    """Go on as a watched run, unless this is part of one. Return what there is to tell the user.

    Only a process that has no threads yet may call this. It returns in a grandchild.
    """
    if "KWARDEN_RUN" in os.environ:
        return []
    records = _records()
    news = _report_earlier_runs(records)
    record = _begin_record(records)
    os.environ["KWARDEN_RUN"] = str(record)

    starter = os.getpid()
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})  # Ctrl-C is for the run to handle.
    if watchdog := os.fork():
        os._exit(os.waitstatus_to_exitcode(os.waitpid(watchdog, 0)[1]))

    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGCHLD, *ENDING_SIGNALS})
    for option, value in ((PR_SET_CHILD_SUBREAPER, 1), (PR_SET_PDEATHSIG, signal.SIGTERM)):
        if ctypes.CDLL(None, use_errno=True).prctl(option, ctypes.c_ulong(value), 0, 0, 0) != 0:
            raise OSError(ctypes.get_errno(), "cannot watch over the run")
    if run := os.fork():
        status = 1
        try:
            status = _watch(run, starter, record)
        finally:
            os._exit(status)

    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    return [*news, f"Each test's id goes to {record} before it starts."]


def begin_program() -> None:
    """Like `begin`, for a program other than pytest. It tells the user on stderr."""
    for line in begin():
        print(line, file=sys.stderr, flush=True)


def main() -> None:
    """Make a run of the command in the arguments."""
    begin_program()
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, which a program would inherit.
        signal.signal(number, signal.SIG_DFL)
    os.execvp(sys.argv[1], sys.argv[1:])
