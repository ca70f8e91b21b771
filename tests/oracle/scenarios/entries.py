"""What lies directly in a log dir: foreign entries, and partitions that are doubled, set aside or gone."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from support.kafka.layouts import CONTROLLER_ONLY, METADATA_DIR
from support.kafka.node import Node
from support.trees import copy_tree, remove_tree

from .files import (OTHER_ID, copy_partition, edit_meta, empty, fill_with_nul, metadata_log, partition, segments,
                    substitute, victim)
from .registry import add, scenario


def _make_dir(name: str, node: Node) -> None:
    (node.dirs[1] / name).mkdir()


for _name, _entry in {
    "dir-lost-and-found": "lost+found",
    "dir-hidden": ".snapshot",
    "dir-named-like-a-partition": "backup-2024",
    "dir-partition-number-too-large": "backup-20240131120000",
    "dir-delete-without-id": "orders-0-delete",
    "dir-remote-log-index-cache": "remote-log-index-cache",
}.items():
    add(_name, f"A log dir holds an empty directory {_entry}.", partial(_make_dir, _entry))


@scenario(layout=METADATA_DIR)
def dir_lost_and_found_in_separate_metadata_dir(node: Node) -> None:
    """The separate metadata dir holds lost+found."""
    (node.metadata_dir / "lost+found").mkdir()


@scenario(layout=CONTROLLER_ONLY)
def dir_lost_and_found_on_controller(node: Node) -> None:
    """The log dir of a node that is only a controller holds lost+found."""
    (node.dirs[0] / "lost+found").mkdir()


@scenario()
def dir_partition_backup(node: Node) -> None:
    """A partition was copied to NAME.bak beside itself."""
    copy_tree(victim(node), victim(node).with_suffix(".bak"))


@scenario()
def dir_behind_symlink(node: Node) -> None:
    """A log dir holds a symlink to a directory, under a name that is no partition's."""
    (node.root / "archive").mkdir()
    (node.dirs[1] / "archive").symlink_to(node.root / "archive")


@scenario()
def foreign_files_in_log_dir(node: Node) -> None:
    """A log dir holds a readable file, an unreadable file and a dangling symlink."""
    (node.dirs[1] / "notes.log").write_text("notes\n")
    (node.dirs[1] / "secret").touch(0o000)
    (node.dirs[1] / "dangling").symlink_to("nowhere")


@scenario()
def partition_in_two_dirs(node: Node) -> None:
    """One partition is in both log dirs, with the same topic id."""
    copy_partition(partition(node.dirs[0]), node.dirs[1])


@scenario()
def partition_in_two_dirs_with_old_topic_id(node: Node) -> None:
    """One partition is in both log dirs, and the copy has another topic id."""
    copy = copy_partition(partition(node.dirs[0]), node.dirs[1])
    substitute(copy / "partition.metadata", "topic_id: .*", f"topic_id: {OTHER_ID}")


@scenario()
def partition_in_two_dirs_one_made_anew(node: Node) -> None:
    """One partition is in both log dirs, and the copy that was written last has no records."""
    copy = copy_partition(partition(node.dirs[0]), node.dirs[1])
    for path in copy.glob("0*"):
        path.unlink()
    for suffix in ("log", "index", "timeindex"):
        (copy / f"{0:020}.{suffix}").touch()
    (copy / "leader-epoch-checkpoint").write_text("0\n1\n5 0\n")


@scenario()
def log_dir_one_level_too_high(node: Node) -> None:
    """log.dirs names the parent of the second log dir."""
    node.set("log.dirs", f"{node.dirs[0]},{node.dirs[1].parent}")


@scenario()
def partition_twice_by_leading_zero(node: Node) -> None:
    """A partition was copied beside itself, with a zero before its number."""
    copy_tree(victim(node), node.dirs[1] / victim(node).name.replace("-", "-0"))


@scenario()
def partition_moved_to_other_dir(node: Node) -> None:
    """A partition was moved from one log dir to the other."""
    source = partition(node.dirs[0])
    source.rename(node.dirs[1] / source.name)


@scenario()
def partition_unknown_to_cluster(node: Node) -> None:
    """A log dir holds a partition of a topic that does not exist."""
    ghost = node.dirs[1] / "ghost-0"
    copy_tree(victim(node), ghost)
    substitute(ghost / "partition.metadata", "topic_id: .*", f"topic_id: {OTHER_ID}")


@scenario(unsafe=True)
def partition_removed(node: Node) -> None:
    """The directory of an assigned partition is gone."""
    remove_tree(victim(node))


@scenario(mode="kraft")
def metadata_log_in_data_dir(node: Node) -> None:
    """The second log dir holds a copy of the metadata log."""
    copy_partition(metadata_log(node), node.dirs[1])


@scenario(mode="zk")
def metadata_log_with_zookeeper(node: Node) -> None:
    """A ZooKeeper broker has a __cluster_metadata-0, as an abandoned migration leaves."""
    (node.dirs[1] / "__cluster_metadata-0").mkdir()


def _set_aside(suffix: str, damage: Callable[[Path], object], node: Node) -> None:
    damage(copy_partition(partition(node.dirs[0]), node.dirs[1], suffix))


for _suffix in ("delete", "stray", "future"):
    for _name, _text, _damage in (
        ("intact", "is intact", lambda log: None),
        ("partition-metadata-empty", "has an empty partition.metadata", lambda log: empty(log / "partition.metadata")),
        ("partition-metadata-missing", "has no partition.metadata", lambda log: (log / "partition.metadata").unlink()),
        ("notes-log", "holds notes.log", lambda log: (log / "notes.log").touch()),
        ("unreadable-segment", "has an unreadable segment", lambda log: segments(log)[0].chmod(0o000)),
    ):
        add(f"{_suffix}-dir-{_name}", f"A -{_suffix} copy of a live partition {_text}.",
            partial(_set_aside, _suffix, _damage))


def _lock_read_only(log_dir: Path) -> None:
    (log_dir / ".lock").touch()
    (log_dir / ".lock").chmod(0o444)


def _offline_and(take_offline: Callable[[Path], object], damage: Callable[[Node], None], node: Node) -> None:
    damage(node)
    take_offline(node.dirs[1])


# Whether a fatal entry counts depends on whether Kafka gives up on its dir before or after listing it.
for _cause, _text, _take_offline in (
    ("meta-unreadable", "an unreadable meta.properties", lambda path: (path / "meta.properties").chmod(0o000)),
    ("meta-version-unknown", "a meta.properties of version 2", lambda path: edit_meta(path, {"version": 2})),
    ("lock-unwritable", "a read-only .lock", _lock_read_only),
    ("recovery-point-nul-filled", "a NUL-filled recovery-point checkpoint",
     lambda path: fill_with_nul(path / "recovery-point-offset-checkpoint")),
):
    add(f"{_cause}-and-foreign-dir", f"A log dir has {_text} and holds lost+found.",
        partial(_offline_and, _take_offline, partial(_make_dir, "lost+found")))
    add(f"{_cause}-and-duplicate-partition", f"A log dir has {_text} and a copy of the other dir's partition.",
        partial(_offline_and, _take_offline, partition_in_two_dirs))
