"""What only a pin can show: a log dir that was wiped, or that has dropped out of the config."""

import json
from pathlib import Path

from support import devices
from support.kafka.layouts import ONE_DIR
from support.kafka.node import Node
from support.mounts import Mounts
from support.trees import copy_tree, remove_tree

from .files import empty, move_to_own_disk
from .registry import MOUNTS, scenario


def _wipe(node: Node) -> None:
    remove_tree(node.dirs[1])
    node.dirs[1].mkdir()
    node.hand_over()
    if node.flavour.kraft:
        node.format("--ignore-formatted")


def _drop(node: Node) -> None:
    node.set("log.dirs", node.dirs[0])


@scenario(pinned=True)
def pinned_undamaged(node: Node) -> None:
    """Nothing has changed since the node was pinned."""


@scenario(pinned=True, unsafe=True)
def pinned_dir_wiped(node: Node) -> None:
    """A log dir was wiped and, in KRaft mode, formatted anew."""
    _wipe(node)


@scenario(pinned=True, unsafe=True)
def pinned_dir_wiped_and_named_through_symlink(node: Node) -> None:
    """The same, and log.dirs now reaches it through a symlink."""
    _wipe(node)
    (node.root / "alias").symlink_to(node.dirs[1].parent)
    node.set("log.dirs", f"{node.dirs[0]},{node.root}/alias/kafka")


@scenario(pinned=True, unsafe=True)
def pinned_dir_wiped_and_named_through_dot_dot(node: Node) -> None:
    """The same, and log.dirs now reaches it by way of .."""
    _wipe(node)
    node.set("log.dirs", f"{node.dirs[0]},{node.dirs[0].parent}/../disk2/kafka")


def _rename_host(kwarden: Path, node: Node) -> None:
    for path in node.state.glob("pins*.json"):
        document = json.loads(path.read_text())
        for pin in document["pins"]:
            pin["host"] = "an-earlier-name"
        path.write_text(json.dumps(document))


@scenario(pinned=True, unsafe=True, afterwards=_rename_host)
def pinned_dir_wiped_on_renamed_host(node: Node) -> None:
    """A log dir was wiped, and the host has a new name."""
    _wipe(node)


@scenario(pinned=True, unsafe=True, afterwards=lambda kwarden, node: empty(node.state / "pins.json"))
def pinned_dir_wiped_and_pins_emptied(node: Node) -> None:
    """A log dir was wiped, and pins.json has no bytes."""
    _wipe(node)


@scenario(pinned=True)
def pinned_dir_mistyped(node: Node) -> None:
    """The path of the second log dir has a typing error."""
    node.set("log.dirs", f"{node.dirs[0]},{node.dirs[1].parent}/kafak")


@scenario(pinned=True, layout=ONE_DIR, needs=MOUNTS)
def pinned_dir_behind_byte_order_mark(node: Node) -> None:
    """A byte-order mark hides log.dirs, which is on the first line."""
    (node.root / "tmp").mkdir()
    Mounts(node).bind(node.root / "tmp", Path("/tmp"))
    node.set("log.dirs", None)
    node.config.write_bytes(f"\ufefflog.dirs={node.dirs[0]}\n".encode() + node.config.read_bytes())


@scenario(pinned=True)
def pinned_dir_drained_and_dropped(node: Node) -> None:
    """The partitions of the second log dir were moved to the first, and it was taken out of log.dirs."""
    for path in node.dirs[1].glob("*-[0-9]"):
        path.rename(node.dirs[0] / path.name)
    _drop(node)


@scenario(pinned=True)
def pinned_dir_copied_and_dropped(node: Node) -> None:
    """The second log dir was copied to a new path, which has taken its place in log.dirs."""
    copy_tree(node.dirs[1], node.root / "copy")
    node.set("log.dirs", f"{node.dirs[0]},{node.root}/copy")


@scenario(pinned=True)
def pinned_dir_dead_and_dropped(node: Node) -> None:
    """The second log dir is gone, and was taken out of log.dirs."""
    remove_tree(node.dirs[1])
    _drop(node)


@scenario(pinned=True, needs=MOUNTS, before=lambda node: move_to_own_disk(node, node.dirs[1]), given_up=True)
def pinned_dir_read_only_and_dropped(node: Node) -> None:
    """The second log dir's filesystem has gone read-only, and it was taken out of log.dirs."""
    devices.remount(node.dirs[1].parent, "ro")
    _drop(node)
