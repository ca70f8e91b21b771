"""A running `kwarden run`, and what it has reported."""

import contextlib
import re
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from . import host
from .lab import Lab
from .result import Result

INTERVAL = "50ms"


class Daemon:
    """It runs as the broker's user or as `uid`, and is stopped when the test ends. Its stderr goes to a file."""

    def __init__(self, lab: Lab, *options: object, uid: int | None = None, under: Sequence[object] = (),
                 interval: str | None = INTERVAL, has_node: bool = True, **how) -> None:
        self.lab = lab
        self.log_file = lab.root / f"daemon-{len(list(lab.root.glob('daemon-*.log')))}.log"
        command = [*under, lab.binary, "run", *([lab.config] if has_node else []), *lab.common_options(),
                   *(["--kafka-version", lab.version] if lab.version else []),
                   *(["--set", f"agent.interval={interval}"] if interval else []), *options]
        lab.hand_over()
        with self.log_file.open("wb") as log:
            how = {"cwd": lab.root, "stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, **how}
            self.process = subprocess.Popen(list(map(str, command)), env=lab.environment(),
                                            **host.credentials(uid), **how)
        lab.cleanup.callback(self._end)

    @property
    def log(self) -> str:
        """What it has printed."""
        return self.log_file.read_text()

    def latest(self) -> Result | None:
        """Return the report in the run dir, if there is one."""
        assert self.process.poll() is None, self.log
        try:
            return Result(0, (self.lab.run_dir / "report.json").read_text(), self.log, 0, 0)
        except FileNotFoundError:
            return None

    def wait_for(self, condition: Callable[[Result], object], what: str = "the report is as expected") -> Result:
        """Return the first report that meets the condition."""
        deadline, pause = time.monotonic() + host.PATIENCE_SECONDS, 0.002
        while not ((report := self.latest()) and condition(report)):
            assert time.monotonic() < deadline, f"gave up waiting until {what}\n{report or self.log}"
            time.sleep(pause)
            pause = min(1.2 * pause, 0.02)
        return report

    def wait_for_ids(self, *ids: str) -> Result:
        """Return the first report that has exactly these findings."""
        return self.wait_for(lambda report: sorted(report.ids) == sorted(ids), f"the findings are {ids}")

    def wait_rounds(self, count: int) -> Result:
        """Return a report that is at least that many rounds later than the latest."""
        first = round_of(self.wait_for(bool))
        return self.wait_for(lambda report: round_of(report) >= first + count, f"{count} rounds have passed")

    def workers(self) -> set[int]:
        """Return the ids of its child processes that have a thread left."""
        pid = self.process.pid
        children = map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())
        return {child for child in children if set(thread_states(child)) - {"Z", "X"}}

    def has_lock_on(self, path: Path) -> bool:
        """Whether the kernel lists a lock of its own on that file or directory."""
        return bool(re.search(rf" {self.process.pid} \w+:\w+:{path.stat().st_ino} ", Path("/proc/locks").read_text()))

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """Keep it off the disks, so that it sees several changes as one. No worker may be hung."""
        self.process.send_signal(signal.SIGSTOP)
        try:
            host.wait_until(lambda: "T" in thread_states(self.process.pid) and not self.workers(), "it is at rest")
            yield
            self.lab.hand_over()
        finally:
            self.process.send_signal(signal.SIGCONT)

    def reload(self) -> None:
        """Send SIGHUP."""
        self.lab.hand_over()
        self.process.send_signal(signal.SIGHUP)

    def stop(self) -> None:
        """Send SIGTERM. It must end well."""
        self.process.terminate()
        assert self.process.wait(host.PATIENCE_SECONDS) == 0, self.log
        self.lab.assert_no_sanitizer_report(self.log)

    def _end(self) -> None:
        if self.process.returncode is not None:
            return
        try:
            self.process.send_signal(signal.SIGCONT)
            self.stop()
        finally:
            host.stop(self.process)


def thread_states(pid: int) -> list[str]:
    """Return the state of each of a process's threads, such as D for one that a disk holds."""
    states = []
    with contextlib.suppress(OSError):  # It may end at any moment.
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with contextlib.suppress(OSError):
                states.append((thread / "stat").read_text().rpartition(")")[2].split()[0])
    return states


def open_tasks(pid: int) -> int:
    """Return how many tasks a worker has yet to finish. Each has a pipe, which it closes when it is done."""
    try:
        return sum(fd.is_fifo() for fd in Path(f"/proc/{pid}/fd").iterdir())
    except OSError:  # It may end at any moment.
        return 0


def round_of(report: Result) -> int:
    """Return the number of the round that made a report."""
    return report.report["agent"]["round"]


def entry_of(report: Result, finding_id: str) -> dict:
    """Return all that a report says of the one finding with that id, such as `since` and `held`."""
    report.finding(finding_id)
    return report.report["findings"][report.ids.index(finding_id)]
