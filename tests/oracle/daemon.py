"""`kwarden run` beside a node, and what it has logged."""

import json
import re
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from . import gate, host
from .node import Node

PATIENCE_S = 120
# The time-out is beyond any stall of a busy machine, which would be a true finding.
SETTINGS = {"agent.interval": "20ms", "agent.scan_interval": "50ms", "agent.io_timeout": "100s"}
TRANSITION = re.compile(r"^kwarden: (cleared|(?:now )?(?:info|warning|critical)) (\w+\.\w+) (\S+): ", re.MULTILINE)


class Daemon:
    """A running daemon. Its report tells the present, and its log all that it has ever found."""

    def __init__(self, process: subprocess.Popen, log: Path, run_dir: Path):
        self._process = process
        self._log = log
        self._run_dir = run_dir

    @property
    def log(self) -> str:
        """What it has printed."""
        return self._log.read_text()

    def transitions(self) -> list[tuple[str, str, str]]:
        """Return the change, id and subject of each logged transition that is about the node."""
        return [found for found in TRANSITION.findall(self.log) if found[1] not in gate.ABOUT_THIS_MACHINE]

    def wait_for(self, condition: Callable[[dict], object]) -> dict:
        """Return the first report that meets the condition."""
        deadline = time.monotonic() + PATIENCE_S
        path, report = self._run_dir / "report.json", None
        while not (path.exists() and condition(report := json.loads(path.read_text()))):
            assert self._process.poll() is None and time.monotonic() < deadline, f"{self.log}\n{report}"
            time.sleep(0.05)
        return report

    def wait_rounds(self, count: int) -> dict:
        """Return a report that is at least that many rounds later than the latest."""
        first = self.wait_for(bool)["agent"]["round"]
        return self.wait_for(lambda report: report["agent"]["round"] >= first + count)


@contextmanager
def watching(binary: Path, node: Node, settings: dict[str, str] | None = None) -> Iterator[Daemon]:
    """Yield a daemon that has made its first report, run as the broker is. It must end well."""
    log, run_dir = node.root / "daemon.out", node.root / "run"
    for directory in (run_dir, gate.state_dir(node)):
        directory.mkdir(exist_ok=True)
        host.give_to_broker(directory)
    (run_dir / "report.json").unlink(missing_ok=True)
    argv = [str(binary), "run", *node.arguments(), "--kafka-version", node.flavour.version,
            "--state-dir", str(gate.state_dir(node)), "--run-dir", str(run_dir),
            *(word for key, value in (SETTINGS | (settings or {})).items() for word in ("--set", f"{key}={value}"))]
    where = node.surroundings
    with log.open("wb") as output, subprocess.Popen(where.command(argv), cwd=where.cwd, env=where.environment(),
                                                    stdin=subprocess.DEVNULL, stdout=output, stderr=output) as process:
        try:
            daemon = Daemon(process, log, run_dir)
            daemon.wait_for(bool)
            yield daemon
            process.terminate()
            assert process.wait(PATIENCE_S) == 0, daemon.log
        finally:
            process.kill()
