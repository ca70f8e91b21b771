"""Runs kwarden's gate on a real node."""

from pathlib import Path

from support import host, kwarden
from support.kafka.node import Node
from support.result import Result

LETS_THROUGH, BLOCKS = 0, 2
# Beyond the gate's own time-out of 60 s.
TIMEOUT_S = 90
# These speak of where the tests keep their files, not of what Kafka wrote there.
ABOUT_THIS_MACHINE = {"config.temporary_dir", "space.low", "inodes.low", "fsck.lost_found", "fsck.kernel_messages",
                      "fsck.journal_unread", "disk.slow"}


def ask(binary: Path, node: Node, command: str = "gate", *options: str) -> Result:
    """Run kwarden as the broker would be run: same user, working directory, environment, limits and overrides."""
    return kwarden.run(binary, node, *command.split(), *node.arguments(), "--json", *node.common_options(), *options,
                       seconds=TIMEOUT_S)


def as_root(binary: Path, node: Node, command: str, *arguments: object) -> Result:
    """Run a command as an operator would, with sudo where the tests have root."""
    how = {"uid": 0} if host.IS_ROOT else {}
    user = ["--user", host.BROKER.pw_name] if host.IS_ROOT else []
    result = kwarden.run(binary, node, *command.split(), *arguments, *node.arguments(), "--json", *user,
                         *node.common_options(), seconds=TIMEOUT_S, **how)
    node.assert_no_sanitizer_report(result.stderr)
    assert "Sanitizer" not in result.stderr, result.stderr
    return result


def call(binary: Path, node: Node, *arguments: object) -> str:
    """Run kwarden with just these arguments. It must succeed. Return its output."""
    result = kwarden.run(binary, node, *arguments, seconds=TIMEOUT_S)
    assert result.status == 0, result
    return result.stdout


def finding_ids(report: dict | Result) -> set[str]:
    """Return the ids of a report's findings about the node."""
    return {finding["id"] for finding in report["findings"]} - ABOUT_THIS_MACHINE


def pin(binary: Path, node: Node) -> None:
    """Let the gate see a healthy node, and so pin its dirs."""
    answer = ask(binary, node)
    assert (answer.outcome, answer.status) == ("starts", LETS_THROUGH), str(answer)
    assert (node.state / "pins.json").exists()
