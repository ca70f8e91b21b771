"""Runs kwarden's gate on a node."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import host
from .node import Node

DEFAULT_BINARY = Path(__file__).parents[2] / "build" / "kwarden"
LETS_THROUGH, BLOCKS = 0, 2
# Beyond the gate's own time-out of 60 s.
TIMEOUT_S = 90
# These speak of where the tests keep their files, not of what Kafka wrote there.
ABOUT_THIS_MACHINE = {"config.temporary_dir", "space.low", "inodes.low", "fsck.lost_found", "fsck.kernel_messages",
                      "fsck.journal_unread", "disk.slow"}


@dataclass(frozen=True)
class Answer:
    """The gate's exit status, its JSON report (empty if it printed none) and its standard error."""

    status: int
    report: dict
    stderr: str

    @property
    def outcome(self) -> str:
        """The predicted outcome."""
        return self.report.get("outcome", "no report")

    def __str__(self) -> str:
        findings = [finding["id"] + (f"({finding['effect']})" if finding.get("effect") else "")
                    for finding in self.report.get("findings", [])]
        return " ".join([f"{self.outcome}, exit {self.status}:", *(findings or [self.stderr.strip()[-2000:]])])


@contextmanager
def installed(binary: Path) -> Iterator[Path]:
    """Yield a copy of a binary that the broker's user can run, as it may be unable to enter the build tree."""
    with host.scratch() as directory:
        copy = directory / "kwarden"
        shutil.copyfile(binary, copy)
        copy.chmod(0o755)
        yield copy


def plain_binary() -> Path:
    """Return $KWARDEN, or the one in the build tree."""
    return Path(os.environ.get("KWARDEN") or DEFAULT_BINARY)


def state_dir(node: Node) -> Path:
    """Return where kwarden keeps this node's pins."""
    return node.root / "state"


def ask(binary: Path, node: Node, command: str = "gate", *options: str) -> Answer:
    """Run kwarden as the broker would be run: same user, working directory, environment, limits and overrides."""
    argv = [str(binary), *command.split(), *node.arguments(), "--json", "--kafka-version", node.flavour.version,
            "--state-dir", str(state_dir(node)), *options]
    sanitizer_options = {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}
    where = node.surroundings
    done = subprocess.run(where.command(argv), cwd=where.cwd, env={**where.environment(), **sanitizer_options},
                          stdin=subprocess.DEVNULL, capture_output=True, timeout=TIMEOUT_S)
    try:
        report = json.loads(done.stdout)
    except ValueError:
        report = {}
    return Answer(done.returncode, report, done.stderr.decode(errors="replace"))


def finding_ids(report: dict) -> set[str]:
    """Return the ids of a report's findings about the node."""
    return {finding["id"] for finding in report["findings"]} - ABOUT_THIS_MACHINE


def pin(binary: Path, node: Node) -> None:
    """Let the gate see a healthy node, and so pin its dirs."""
    answer = ask(binary, node)
    assert (answer.outcome, answer.status) == ("starts", LETS_THROUGH), str(answer)
    assert (state_dir(node) / "pins.json").exists()


def accept(binary: Path, node: Node, what: str) -> None:
    """Run `kwarden accept` as the broker's user."""
    node.hand_over()
    subprocess.run(node.surroundings.command([str(binary), "accept", what, "--state-dir", str(state_dir(node))]),
                   check=True, capture_output=True, timeout=TIMEOUT_S)
