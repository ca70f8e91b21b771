"""`meta write`, the plain primitive for provisioning."""

import os
import re

import pytest

from sample import storage
from support.lock_holder import hold_locks

from . import identity
from .identity import META, OTHER_CLUSTER_ID, OTHER_DIRECTORY_ID, assert_passes, both_modes, keys

IDS = ("--cluster-id", storage.CLUSTER_ID, "--node-id", storage.NODE_ID)


def write(lab, *options):
    return lab.run("meta", "write", lab.dirs[1], *options)


def assert_not_written(lab, status, words, *options):
    before = identity.footprint(lab)
    result = write(lab, *options)
    assert result.status == status and words in identity.prose(result), result
    assert identity.footprint(lab) == before


@pytest.fixture
def new_disk(node):
    """A broker whose second dir is empty."""
    identity.wipe(node.dirs[1])
    return node


def test_it_writes_the_ids_that_are_given_and_nothing_else(new_disk):
    assert write(new_disk, *IDS, "--directory-id", OTHER_DIRECTORY_ID).status == 0

    assert keys(new_disk.dirs[1]) == {"version": "1", "cluster.id": storage.CLUSTER_ID, "node.id": "3",
                                      "directory.id": OTHER_DIRECTORY_ID}
    assert os.listdir(new_disk.dirs[1]) == [META] and identity.pins(new_disk) == {}


@both_modes
def test_a_node_starts_with_what_it_wrote(lab, kraft):
    lab.write_node(kraft)
    identity.wipe(lab.dirs[1])

    report = write(lab, *IDS, "--format-version", int(kraft), "--json").report

    written = keys(lab.dirs[1])
    assert written.keys() == keys(lab.dirs[0]).keys() and report["directory_id"] == written.get("directory.id")
    assert not kraft or re.fullmatch(r"\w[\w-]{21}", written["directory.id"])
    assert_passes(lab)


@pytest.mark.parametrize("option, value", [
    ("--cluster-id", ""), ("--cluster-id", "short"), ("--cluster-id", storage.CLUSTER_ID + " "),
    ("--cluster-id", storage.CLUSTER_ID + "\nnode.id=4"), ("--cluster-id", "+" * 22),
    ("--node-id", ""), ("--node-id", "-1"), ("--node-id", "3x"), ("--node-id", 2 ** 31), ("--node-id", 2 ** 64 + 3),
    ("--directory-id", "short"), ("--directory-id", "A" * 22), ("--directory-id", "A" * 21 + "Q"),
    ("--format-version", 2), ("--format-version", ""), ("--format-version", 10)])
def test_a_bad_value_is_wrong_usage(new_disk, option, value):
    assert_not_written(new_disk, 3, option, *IDS, option, value)


def test_force_takes_a_cluster_id_that_is_no_uuid_but_none_that_would_break_the_file(new_disk):
    assert_not_written(new_disk, 3, "--cluster-id", *IDS, "--force", "--cluster-id", "a\nnode.id=4")

    assert write(new_disk, *IDS, "--force", "--cluster-id", "my-cluster").status == 0


@pytest.mark.parametrize("given", [IDS[:2], IDS[2:]], ids=lambda pair: pair[0])
def test_both_ids_are_needed(new_disk, given):
    assert_not_written(new_disk, 3, "--cluster-id and --node-id", *given)


@pytest.mark.parametrize("kind", [None, "empty"], ids=["sound", "damaged"])
def test_a_file_is_replaced_only_with_force(node, kind):
    if kind:
        identity.damage(node.dirs[1], kind)
    old = (node.dirs[1] / META).read_bytes()
    assert_not_written(node, 2, "--force", *IDS)

    assert write(node, *IDS, "--directory-id", OTHER_DIRECTORY_ID, "--force").status == 0

    assert keys(node.dirs[1])["directory.id"] == OTHER_DIRECTORY_ID
    assert [path.read_bytes() for path in identity.backups(node.dirs[1])] == [old]


@pytest.mark.parametrize("options, kept", [((), True), (("--node-id", 4), False),
                                           (("--cluster-id", OTHER_CLUSTER_ID), False)],
                         ids=["same node", "other node", "other cluster"])
def test_the_directory_id_is_kept_only_for_the_same_node(node, options, kept):
    before = keys(node.dirs[1])["directory.id"]

    assert write(node, *IDS, *options, "--force").status == 0

    assert (keys(node.dirs[1])["directory.id"] == before) == kept


def test_a_running_broker_is_refused_even_with_force(node):
    broker = hold_locks(node)

    assert_not_written(node, 2, f"process {broker.pid} ", *IDS, "--force")


def test_a_missing_dir_is_not_made(new_disk):
    new_disk.dirs[1].rmdir()

    assert_not_written(new_disk, 2, "never creates", *IDS, "--force")


def test_a_dir_that_looks_unmounted_needs_force(lab, mounts):
    disk = mounts.disk(lab.data / "2")
    lab.write_node()
    identity.pin(lab)
    disk.unmount()
    lab.dirs[1].mkdir()

    assert_not_written(lab, 2, "unmounted", *IDS)
    assert write(lab, *IDS, "--force").status == 0


def test_writing_the_file_does_not_clear_the_refusal_of_a_wiped_dir(pinned):
    identity.wipe(pinned.dirs[1])

    assert write(pinned, *IDS).status == 0

    assert pinned.gate().ids == ["pin.wiped"]


def test_an_oddly_named_dir_is_written_and_shown_as_text(lab):
    name = os.fsdecode(b"-it's\n\x1b\xff")
    (lab.root / name).mkdir()

    result = lab.run("meta", "write", *IDS, "--", name)

    assert result.status == 0 and "\x1b" not in result.stdout + result.stderr
    assert keys(lab.root / name)["node.id"] == "3"


def test_a_file_that_is_replaced_keeps_the_version_of_its_mode(lab):
    lab.write_node(kraft=False)
    storage.write_meta(lab.dirs[1], kraft=False, cluster_id=OTHER_CLUSTER_ID)

    assert write(lab, *IDS, "--force").status == 0

    assert keys(lab.dirs[1]) == keys(lab.dirs[0])


def test_a_release_without_directory_ids_is_given_none(new_disk):
    assert write(new_disk, *IDS, "--kafka-version", "3.3.2").status == 0

    assert set(keys(new_disk.dirs[1])) == {"version", "cluster.id", "node.id"}


def test_pinned_data_is_not_given_a_fresh_directory_id_by_accident(pinned):
    identity.damage(pinned.dirs[1], "missing")

    assert_not_written(pinned, 2, "meta repair", *IDS)


def test_a_new_disk_beside_a_lost_file_is_mended_without_formatting(new_disk):
    before = identity.damage(new_disk.dirs[0], "missing")
    assert not any("kafka-storage.sh format" in finding.remedy for finding in new_disk.gate().findings)
    identity.assert_refused(new_disk, "kwarden meta write")

    assert write(new_disk, *IDS).status == 0
    identity.restore(new_disk)

    assert keys(new_disk.dirs[0])["cluster.id"] == before["cluster.id"]
    assert_passes(new_disk)
