"""Follows the daemon's memory and descriptors over 20,000 rounds with faults and reloads. Argument: the binary."""

import contextlib
import json
import os
import signal
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from sample import storage
from support.lock_holder import holding_locks
from support.wait import wait_until

from .processes import resident_kib, running

ROUNDS = 20000
ROUNDS_IN_A_ROW = 2500
ROUNDS_TO_A_FAULT = 40


@contextlib.contextmanager
def replaced(path: Path, text: str) -> Iterator[None]:
    """Give a file other contents for a while."""
    before = path.read_bytes()
    path.write_text(text)
    yield
    path.write_bytes(before)


@contextlib.contextmanager
def moved(path: Path, to: Path) -> Iterator[None]:
    """Rename something for a while."""
    path.rename(to)
    yield
    to.rename(path)


@contextlib.contextmanager
def reloaded(settings: Path, line: str, pid: int) -> Iterator[None]:
    """Reload with one more line, and then without it."""
    with replaced(settings, settings.read_text() + line):
        os.kill(pid, signal.SIGHUP)
        yield
    os.kill(pid, signal.SIGHUP)


def faults(node: storage.Sample, settings: Path, pid: int) -> list[Callable[[], contextlib.AbstractContextManager]]:
    """Return what is done to the node, in turn."""
    second = node.dirs[1]
    partition = next(path for path in second.iterdir() if path.is_dir())
    return [
        lambda: replaced(second / "meta.properties", ""),
        lambda: moved(partition, second / "foreign"),
        lambda: moved(second, second.with_name("gone")),
        lambda: holding_locks(node.dirs),
        lambda: replaced(node.config, node.config.read_text() + f"log.dirs={node.dirs[0]}\n"),
        lambda: replaced(node.config, "\\u"),
        lambda: reloaded(settings, "[space]\nwarning = 100%\nwarning_cap = 1000TiB\n", pid),
        lambda: reloaded(settings, "[agent]\nintervall = 1s\n", pid),
    ]


def wait_rounds(report: Path, count: int) -> int:
    """Return the number of the latest round, once that many more have passed."""
    def latest() -> int:
        return json.loads(report.read_text())["agent"]["round"] if report.exists() else 0

    goal = latest() + count
    return wait_until(latest, f"the daemon has made {count} more reports", lambda done: done >= goal, 60, pause=0.02)


def main() -> None:
    """Print the table of docs/performance.md."""
    with tempfile.TemporaryDirectory(prefix="kwarden-bench-", dir="/var/tmp") as name:
        root = Path(name)
        node = storage.write_node(root / "server.properties", [root / f"data{n}" for n in range(4)], 200, 1)
        settings, report, log = root / "kwarden.conf", root / "run/report.json", root / "log"

        # Nothing listens on that socket, so the queue for the controller fills and overflows.
        settings.write_text(f"[agent]\nstate_dir = {root}/state\nrun_dir = {root}/run\ninterval = 15ms\n"
                            f"scan_interval = 1s\n[report]\nprometheus_file = {root}/kwarden.prom\n"
                            f"controller_socket = {root}/socket\n")
        command = [sys.argv[1], "run", node.config, "--kafka-version", "4.4.0", "--config", settings]
        print("| Rounds | Findings raised | Resident | Descriptors |\n|---|---|---|---|")
        with log.open("w") as file, running(command, stderr=file) as daemon:
            done = wait_rounds(report, 1)
            for goal in range(ROUNDS_IN_A_ROW, ROUNDS + 1, ROUNDS_IN_A_ROW):
                sizes, descriptors = [], []
                while done < goal:
                    for fault in faults(node, settings, daemon.pid):
                        with fault():
                            wait_rounds(report, ROUNDS_TO_A_FAULT // 2)
                        done = wait_rounds(report, ROUNDS_TO_A_FAULT // 2)
                        sizes.append(resident_kib(daemon.pid))
                        descriptors.append(len(os.listdir(f"/proc/{daemon.pid}/fd")))
                raised = sum(" Fix: " in line for line in log.read_text().splitlines())
                print(f"| {done:,} | {raised} | {statistics.median(sizes):,.0f} KiB | {min(descriptors)} |", flush=True)


if __name__ == "__main__":
    main()
