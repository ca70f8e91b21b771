"""meta.properties: missing, damaged, or from somewhere else."""

import shutil
from pathlib import Path

from support.kafka import verdict
from support.kafka.layouts import BROKER_ONLY, DYNAMIC_QUORUM, METADATA_DIR, ONE_DIR
from support.kafka.node import Node

from .files import OTHER_ID, append, edit_meta, empty, fill_with_nul, id_key, read_meta
from .registry import ROOT, in_each_dir, scenario

META = "meta.properties"
# Directory ids came with Kafka 3.7. Older versions get the same scenarios, as a downgrade would give them.
RESERVED_ID = "AAAAAAAAAAAAAAAAAAAAAQ"


@in_each_dir()
def meta_missing(node: Node, log_dir: Path) -> None:
    """meta.properties is gone, and the partitions are there."""
    (log_dir / META).unlink()


@scenario(layout=METADATA_DIR)
def meta_missing_in_separate_metadata_dir(node: Node) -> None:
    """The separate metadata dir has no meta.properties."""
    (node.metadata_dir / META).unlink()


@scenario()
def meta_only_tmp(node: Node) -> None:
    """Only meta.properties.tmp is there."""
    (node.dirs[1] / META).rename(node.dirs[1] / f"{META}.tmp")


@in_each_dir()
def meta_empty(node: Node, log_dir: Path) -> None:
    """meta.properties has no bytes."""
    empty(log_dir / META)


@scenario()
def meta_nul_filled(node: Node) -> None:
    """meta.properties is all NUL."""
    fill_with_nul(node.dirs[1] / META)


@scenario()
def meta_id_line_missing(node: Node) -> None:
    """meta.properties has lost the node's id."""
    edit_meta(node.dirs[1], {id_key(node): None})


@scenario()
def meta_cluster_id_line_missing(node: Node) -> None:
    """meta.properties has lost cluster.id."""
    edit_meta(node.dirs[1], {"cluster.id": None})


@scenario()
def meta_version_line_missing(node: Node) -> None:
    """meta.properties has lost its version."""
    edit_meta(node.dirs[1], {"version": None})


@scenario()
def meta_version_unknown(node: Node) -> None:
    """meta.properties has version 2."""
    edit_meta(node.dirs[1], {"version": 2})


@in_each_dir()
def meta_id_trailing_blank(node: Node, log_dir: Path) -> None:
    """A blank follows the node's id in meta.properties."""
    edit_meta(log_dir, {id_key(node): "1 "})


@scenario()
def meta_bad_unicode_escape(node: Node) -> None:
    """meta.properties holds a malformed Unicode escape."""
    append(node.dirs[1] / META, b"note=\\u12\n")


@scenario()
def meta_cluster_id_trailing_blank(node: Node) -> None:
    """A blank follows cluster.id in one dir."""
    edit_meta(node.dirs[1], {"cluster.id": read_meta(node.dirs[1])["cluster.id"] + " "})


@scenario()
def meta_extra_key(node: Node) -> None:
    """One meta.properties has a key that the other lacks."""
    edit_meta(node.dirs[1], {"note": "second disk"})


@in_each_dir(needs=ROOT)
def meta_unreadable(node: Node, log_dir: Path) -> None:
    """meta.properties is root's, with mode 0600."""
    node.give_to_root(log_dir / META, 0o600)


@scenario(needs=ROOT)
def meta_read_only(node: Node) -> None:
    """meta.properties is root's, with mode 0644."""
    node.give_to_root(node.dirs[1] / META, 0o644)


@scenario()
def meta_is_a_directory(node: Node) -> None:
    """A directory stands in place of meta.properties."""
    (node.dirs[1] / META).unlink()
    (node.dirs[1] / META).mkdir()


@scenario()
def disk_from_another_node(node: Node) -> None:
    """One dir carries another node's id."""
    edit_meta(node.dirs[1], {id_key(node): 2})


@scenario()
def disk_from_another_cluster(node: Node) -> None:
    """One dir carries another cluster's id."""
    edit_meta(node.dirs[1], {"cluster.id": OTHER_ID})


@scenario()
def all_disks_from_another_cluster(node: Node) -> None:
    """Every dir carries another cluster's id. In KRaft the node is its own controller."""
    for log_dir in node.dirs:
        edit_meta(log_dir, {"cluster.id": OTHER_ID})


@scenario(layout=BROKER_ONLY)
def all_disks_from_another_cluster_on_broker(node: Node) -> None:
    """Every dir of a broker carries another cluster's id than its controller has."""
    all_disks_from_another_cluster(node)


@scenario()
def meta_copied_from_sibling(node: Node) -> None:
    """One meta.properties is a copy of the other dir's."""
    shutil.copyfile(node.dirs[0] / META, node.dirs[1] / META)


@scenario(layout=BROKER_ONLY, since=(3, 7))
def directory_id_of_another_broker(node: Node) -> None:
    """One directory.id is that of a dir which another broker has registered."""
    peer = Node(node.flavour, BROKER_ONLY, node.root / "peer", node.cleanup, node_id=2, quorum_port=node.quorum_port)
    peer.format()
    with node.controller.start() as controller, peer.start() as broker:
        if not verdict.await_serving(peer, broker):
            raise RuntimeError(f"the other broker did not start:\n{broker.tail()}")
        broker.kill()
        controller.stop()
    edit_meta(node.dirs[1], {"directory.id": read_meta(peer.dirs[1])["directory.id"]})


@scenario()
def directory_id_reserved(node: Node) -> None:
    """directory.id is one of the reserved values."""
    edit_meta(node.dirs[1], {"directory.id": RESERVED_ID})


@scenario()
def directory_id_too_short(node: Node) -> None:
    """directory.id has 21 characters."""
    edit_meta(node.dirs[1], {"directory.id": OTHER_ID[:21]})


@scenario(mode="kraft", since=(3, 7))
def directory_id_leading_dash(node: Node) -> None:
    """directory.id is a new one that starts with a dash."""
    edit_meta(node.dirs[1], {"directory.id": "-" + OTHER_ID[1:]})


@scenario(mode="kraft", since=(3, 7))
def directory_id_padded(node: Node) -> None:
    """directory.id ends in base64 padding."""
    edit_meta(node.dirs[1], {"directory.id": read_meta(node.dirs[1])["directory.id"] + "=="})


@scenario(mode="kraft", since=(3, 7))
def directory_id_absent(node: Node) -> None:
    """meta.properties has no directory.id."""
    edit_meta(node.dirs[1], {"directory.id": None})


@scenario(mode="kraft", since=(3, 7))
def directory_id_absent_and_unwritable(node: Node) -> None:
    """meta.properties has no directory.id, and its dir has mode 0555."""
    directory_id_absent(node)
    node.dirs[1].chmod(0o555)


@scenario(layout=DYNAMIC_QUORUM)
def voter_directory_id_absent(node: Node) -> None:
    """The only voter of a dynamic quorum has no directory.id in its metadata dir."""
    edit_meta(node.metadata_dir, {"directory.id": None})


@scenario(layout=DYNAMIC_QUORUM)
def voter_directory_id_changed(node: Node) -> None:
    """The only voter of a dynamic quorum has a new directory.id in its metadata dir."""
    edit_meta(node.metadata_dir, {"directory.id": OTHER_ID})


def _switch_version(node: Node, log_dir: Path) -> None:
    if node.flavour.kraft:
        edit_meta(log_dir, {"version": 0, "node.id": None, "broker.id": 1})
    else:
        edit_meta(log_dir, {"version": 1, "broker.id": None, "node.id": 1})


@scenario(layout=ONE_DIR)
def meta_of_the_other_mode(node: Node) -> None:
    """meta.properties is a complete version 0 file in KRaft, or version 1 with ZooKeeper."""
    _switch_version(node, node.dirs[0])


@scenario()
def meta_versions_mixed(node: Node) -> None:
    """One dir has a version 0 meta.properties and the other version 1, with the same ids."""
    _switch_version(node, node.dirs[1])
