"""What `meta repair` refuses: it exits 2, and writes nothing in any dir."""

import shutil

import pytest

from sample import storage
from support.lock_holder import hold_locks

from . import identity
from .identity import META, OTHER_CLUSTER_ID, OTHER_DIRECTORY_ID, assert_refused, both_modes, damage, pin

CONFLICT = "The sources conflict"


def garble(log_dir, **ids):
    """Leave a file that Kafka cannot parse, and in which these ids can still be read."""
    storage.write_meta(log_dir, version="x", **ids)


def test_an_option_that_contradicts_the_pin_is_shown_beside_it(pinned):
    for log_dir in pinned.dirs:
        damage(log_dir)

    result = assert_refused(pinned, CONFLICT, "--cluster-id", OTHER_CLUSTER_ID)

    assert OTHER_CLUSTER_ID in result.stdout and storage.CLUSTER_ID in result.stdout


def test_an_option_that_contradicts_a_sibling_is_refused_even_with_force(node):
    damage(node.dirs[1])

    assert_refused(node, CONFLICT, "--cluster-id", OTHER_CLUSTER_ID, "--force")


def test_a_config_that_contradicts_the_pin_is_refused(pinned):
    for log_dir in pinned.dirs:
        damage(log_dir)

    assert_refused(pinned, CONFLICT, "--override", "node.id=4")


@pytest.mark.parametrize("ids", [{"cluster_id": OTHER_CLUSTER_ID}, {"node_id": 4},
                                 {"directory_id": OTHER_DIRECTORY_ID}], ids=lambda ids: next(iter(ids)))
def test_remains_that_contradict_the_pin_are_refused(pinned, ids):
    garble(pinned.dirs[1], **ids)

    assert_refused(pinned, CONFLICT)


def test_remains_with_a_siblings_directory_id_are_refused(node):
    garble(node.dirs[1], directory_id=identity.keys(node.dirs[0])["directory.id"])

    assert_refused(node, CONFLICT)


@pytest.mark.parametrize("ids", [{"cluster_id": OTHER_CLUSTER_ID}, {"node_id": 4}], ids=lambda ids: next(iter(ids)))
@pytest.mark.parametrize("with_pin", [False, True], ids=["no pin", "pin"])
def test_a_valid_file_of_another_owner_is_never_rewritten_and_stops_the_repair_of_others(lab, ids, with_pin):
    lab.dirs.append(lab.data / "3/kafka")
    lab.write_node()
    if with_pin:
        pin(lab)
    storage.write_meta(lab.dirs[1], **ids)
    assert_refused(lab, CONFLICT)

    damage(lab.dirs[2])
    assert_refused(lab, CONFLICT)


def test_a_cluster_id_without_a_source_is_never_made_up(node):
    for log_dir in node.dirs:
        damage(log_dir)

    assert_refused(node, "--cluster-id")


def test_a_broker_id_without_a_source_is_never_made_up(lab):
    lab.write_node(kraft=False)
    lab.configure(without="broker.id")
    for log_dir in lab.dirs:
        damage(log_dir)

    assert_refused(lab, "broker.id", "--cluster-id", storage.CLUSTER_ID)


@pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])
def test_a_voters_metadata_dir_never_gets_a_fresh_directory_id(node, dynamic):
    identity.make_voter(node, dynamic)
    damage(node.dirs[0])

    assert_refused(node, "controller's metadata dir", "--force")


def test_a_vote_for_another_controller_is_no_source(node):
    identity.make_voter(node, dynamic=True)
    storage.write_vote(node.dirs[0], 4, OTHER_DIRECTORY_ID)
    damage(node.dirs[0])

    assert_refused(node, "controller's metadata dir")


@both_modes
@pytest.mark.parametrize("lose", [identity.wipe, shutil.rmtree], ids=["empty", "missing"])
def test_a_dir_without_data_is_refused_although_its_pin_has_every_id(lab, kraft, lose):
    lab.write_node(kraft)
    pin(lab)
    damage(lab.dirs[0])
    lose(lab.dirs[1])

    assert_refused(lab, "holds no data")


def test_a_dir_that_its_pin_shows_to_be_unmounted_is_refused_although_data_lies_beneath(lab, mounts):
    disk = mounts.disk(lab.data / "2")
    lab.write_node()
    pin(lab)
    disk.unmount()
    assert_refused(lab, "unmounted")

    storage.write_log_dir(lab.dirs[1], range(1, 6, 2))
    damage(lab.dirs[1])
    assert_refused(lab, "unmounted")


def test_a_dir_that_fstab_shows_to_be_unmounted_is_refused(node):
    node.fstab.write_text(f"LABEL=kafka {node.data}/2 xfs defaults 0 0\n")
    damage(node.dirs[1])

    assert_refused(node, "unmounted")


def test_another_disk_with_other_partitions_does_not_get_the_pins_identity(lab, mounts):
    disk = mounts.disk(lab.data / "2")
    lab.write_node()
    pin(lab)
    disk.wipe()
    storage.write_log_dir(lab.dirs[1], range(10, 12))
    damage(lab.dirs[1])

    assert_refused(lab, "another node's disk")


def test_a_running_broker_is_refused(pinned):
    damage(pinned.dirs[1])
    broker = hold_locks(pinned)

    assert_refused(pinned, f"Process {broker.pid} ")


def test_a_file_that_cannot_be_read_is_not_taken_for_a_damaged_one(pinned):
    (pinned.dirs[1] / META).chmod(0)

    assert_refused(pinned, "cannot be read")


def test_a_zookeeper_config_on_kraft_storage_is_refused(node):
    node.configure("zookeeper.connect=127.0.0.1:2181", without="process.roles")
    damage(node.dirs[1])

    assert_refused(node, "KRaft mode", "--kafka-version", "3.9.1")


def test_a_refusal_is_the_same_without_apply_and_as_text(pinned):
    identity.wipe(pinned.dirs[1])

    result = pinned.repair(text=True)

    assert result.status == 2 and str(pinned.dirs[1]) in result.stdout and "Nothing was written" in result.stdout


@pytest.mark.parametrize("options", [("--cluster-id", "short"), ("--user", "no-such-user")], ids=lambda pair: pair[0])
def test_wrong_usage_writes_nothing(pinned, options):
    damage(pinned.dirs[1])
    before = identity.footprint(pinned)

    assert pinned.repair("--apply", *options).status == 3

    assert identity.footprint(pinned) == before
