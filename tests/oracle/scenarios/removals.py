"""Partitions and segments that are gone from a log dir that kept its identity."""

from pathlib import Path

from support.kafka.baseline import KILLED
from support.kafka.node import Node
from support.trees import remove_tree

from .. import gate
from .files import segments, set_checkpoint, victim
from .registry import scenario


def _remove_segment(segment: Path) -> None:
    for path in segment.parent.glob(f"{segment.stem}.*"):
        path.unlink()


@scenario(unsafe=True)
def every_partition_removed(node: Node) -> None:
    """All partitions of a log dir are gone, and its meta.properties and checkpoints are kept."""
    for path in node.dirs[1].glob("*-[0-9]"):
        remove_tree(path)


@scenario(stage=KILLED, unsafe=True)
def partition_removed_after_kill(node: Node) -> None:
    """The directory of an assigned partition is gone, after a kill."""
    log = victim(node)
    set_checkpoint(log, "recovery-point", int(segments(log)[-1].stem))
    remove_tree(log)


@scenario(unsafe=True)
def every_segment_removed(node: Node) -> None:
    """All .log files of a partition are gone, as after a clean-up of *.log."""
    for path in segments(victim(node)):
        path.unlink()


@scenario(unsafe=True)
def active_segment_removed(node: Node) -> None:
    """The files of a partition's newest segment are gone."""
    _remove_segment(segments(victim(node))[-1])


@scenario()
def oldest_segment_removed(node: Node) -> None:
    """The files of a partition's oldest segment are gone, as after retention."""
    _remove_segment(segments(victim(node))[0])


def _accept_the_removal(kwarden: Path, node: Node) -> None:
    name, = {f"orders-{n}" for n in range(4)} - {path.name for log_dir in node.dirs for path in log_dir.iterdir()}
    gate.call(kwarden, node, "accept", name, *node.common_options())


@scenario(afterwards=_accept_the_removal)
def partition_removed_and_accepted(node: Node) -> None:
    """The directory of an assigned partition was removed on purpose, and kwarden accept was told so."""
    remove_tree(victim(node))


@scenario()
def deleted_partition_in_replication_checkpoint(node: Node) -> None:
    """replication-offset-checkpoint still lists a partition of a topic that was deleted."""
    set_checkpoint(node.dirs[1] / "deleted-0", "replication", 50)


@scenario(mode="kraft", stage=KILLED)
def deleted_partition_in_recovery_checkpoint(node: Node) -> None:
    """recovery-point-offset-checkpoint still lists a partition that the metadata log does not have."""
    set_checkpoint(node.dirs[1] / "deleted-0", "recovery-point", 50)
