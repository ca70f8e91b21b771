"""The small text files: a log dir's checkpoints and shutdown marker, and those of each partition."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from support.kafka.layouts import BROKER_ONLY
from support.kafka.node import Node

from .files import GARBAGE, OTHER_ID, empty, fill_with_nul, overwrite, partition, remove_markers, substitute, victim
from .registry import add, in_each_dir, scenario

CHECKPOINTS = ("recovery-point", "log-start", "replication", "cleaner")
EPOCHS = "leader-epoch-checkpoint"


def _checkpoint(log_dir: Path, kind: str) -> Path:
    return log_dir / f"{kind}-offset-checkpoint"


def _write_entry(path: Path, count: int = 1, offset: object = 0) -> None:
    path.write_text(f"0\n{count}\n{partition(path.parent).name.replace('-', ' ')} {offset}\n")


def _damage_checkpoint(kind: str, damage: Callable[[Path], None], node: Node) -> None:
    damage(_checkpoint(node.dirs[1], kind))


for _kind in CHECKPOINTS:
    for _name, _text, _damage in (
        ("nul-filled", "is all NUL", fill_with_nul),
        ("bad-number", "has an offset that is no number", partial(_write_entry, offset="x")),
    ):
        add(f"{_kind}-checkpoint-{_name}", f"{_kind}-offset-checkpoint {_text}.",
            partial(_damage_checkpoint, _kind, _damage))


@scenario()
def recovery_point_checkpoint_wrong_count(node: Node) -> None:
    """recovery-point-offset-checkpoint has fewer entries than it says."""
    _write_entry(_checkpoint(node.dirs[1], "recovery-point"), count=2)


@in_each_dir()
def recovery_point_checkpoint_unreadable(node: Node, log_dir: Path) -> None:
    """recovery-point-offset-checkpoint has mode 0000."""
    _checkpoint(log_dir, "recovery-point").chmod(0o000)


@scenario(layout=BROKER_ONLY)
def recovery_point_checkpoint_nul_filled_on_broker(node: Node) -> None:
    """recovery-point-offset-checkpoint is all NUL, on a node that is only a broker."""
    fill_with_nul(_checkpoint(node.dirs[1], "recovery-point"))


@scenario()
def checkpoints_missing(node: Node) -> None:
    """The four checkpoints of a dir and the leader epochs of a partition are gone, after an unclean stop."""
    remove_markers(node)
    for path in (*node.dirs[1].glob("*-checkpoint"), victim(node) / EPOCHS):
        path.unlink()


@scenario()
def checkpoints_empty(node: Node) -> None:
    """The four checkpoints of a dir and the leader epochs of a partition have no bytes."""
    for path in (*node.dirs[1].glob("*-checkpoint"), victim(node) / EPOCHS):
        empty(path)


@scenario()
def checkpoints_read_only(node: Node) -> None:
    """The four checkpoints of a dir and the two text files of a partition have mode 0444."""
    for path in (*node.dirs[1].glob("*-checkpoint"), victim(node) / EPOCHS, victim(node) / "partition.metadata"):
        path.chmod(0o444)


@scenario()
def checkpoint_tmp_read_only(node: Node) -> None:
    """A replication-offset-checkpoint.tmp was left behind, with mode 0444."""
    _checkpoint(node.dirs[1], "replication").with_suffix(".tmp").touch(0o444)


@scenario()
def log_start_above_log_end(node: Node) -> None:
    """A partition's checkpointed start is beyond its last record, after an unclean stop."""
    remove_markers(node)
    _write_entry(_checkpoint(node.dirs[1], "log-start"), offset=1000)


@scenario()
def marker_garbage(node: Node) -> None:
    """One shutdown marker is empty, and the other holds text that is not JSON."""
    empty(node.dirs[0] / ".kafka_cleanshutdown")
    overwrite(node.dirs[1] / ".kafka_cleanshutdown", GARBAGE)


@scenario()
def marker_unreadable(node: Node) -> None:
    """A shutdown marker has mode 0000."""
    (node.dirs[1] / ".kafka_cleanshutdown").chmod(0o000)


@in_each_dir()
def leader_epochs_nul_filled(node: Node, log_dir: Path) -> None:
    """A leader-epoch-checkpoint is all NUL."""
    fill_with_nul(partition(log_dir) / EPOCHS)


@scenario()
def leader_epochs_nul_filled_unclean(node: Node) -> None:
    """A leader-epoch-checkpoint is all NUL, after an unclean stop."""
    remove_markers(node)
    fill_with_nul(victim(node) / EPOCHS)


@scenario()
def leader_epochs_bad_number(node: Node) -> None:
    """A leader-epoch-checkpoint has an offset that is no number."""
    (victim(node) / EPOCHS).write_text("0\n1\n0 x\n")


@scenario()
def leader_epochs_bad_number_unclean(node: Node) -> None:
    """A leader-epoch-checkpoint has an offset that is no number, after an unclean stop."""
    remove_markers(node)
    leader_epochs_bad_number(node)


@scenario()
def leader_epochs_negative(node: Node) -> None:
    """A leader-epoch-checkpoint has a negative epoch."""
    (victim(node) / EPOCHS).write_text("0\n1\n-1 0\n")


@scenario()
def partition_metadata_empty(node: Node) -> None:
    """A partition.metadata has no bytes."""
    empty(victim(node) / "partition.metadata")


@scenario()
def partition_metadata_cut_in_id(node: Node) -> None:
    """A partition.metadata ends in the middle of the topic id."""
    path = victim(node) / "partition.metadata"
    overwrite(path, path.read_bytes()[:-10])


@scenario()
def partition_metadata_nul_filled(node: Node) -> None:
    """A partition.metadata is all NUL."""
    fill_with_nul(victim(node) / "partition.metadata")


@scenario()
def partition_metadata_missing(node: Node) -> None:
    """A partition.metadata is gone."""
    (victim(node) / "partition.metadata").unlink()


@scenario()
def partition_metadata_other_topic_id(node: Node) -> None:
    """A partition.metadata has the id of another topic."""
    substitute(victim(node) / "partition.metadata", "topic_id: .*", f"topic_id: {OTHER_ID}")


@scenario()
def partition_metadata_zero_topic_id(node: Node) -> None:
    """A partition.metadata has the topic id zero."""
    substitute(victim(node) / "partition.metadata", "topic_id: .*", f"topic_id: {'A' * 22}")


@scenario()
def partition_metadata_version_1(node: Node) -> None:
    """A partition.metadata has version 1."""
    substitute(victim(node) / "partition.metadata", "version: 0", "version: 1")
