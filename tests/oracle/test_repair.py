"""Destroys meta.properties on storage that Kafka wrote, repairs it, and has Kafka serve every record again."""

import random

import pytest

from support.kafka import layouts, verdict
from support.kafka.baseline import KILLED
from support.kafka.node import CLUSTER_ID
from support.kafka.versions import Flavour
from support.trees import remove_tree

from . import gate
from .scenarios import files
from .shortcuts import WHOLE
from .steps import assert_gate_passes, assert_starts_with_its_records

NEWEST, OLDER = Flavour.named("4.4.0-kraft"), Flavour.named("3.9.2-kraft")

DAMAGE = {
    "missing": lambda path: path.unlink(),
    "empty": files.empty,
    "nul-filled": files.fill_with_nul,
    "garbled": lambda path: path.write_bytes(random.Random(1).randbytes(130)),
}
# Every repair must give the same file, so a broker need not be started on each.
STARTED = {(NEWEST, "missing", True), (OLDER, "garbled", False)}


def identities(node):
    return [files.read_meta(log_dir) for log_dir in dict.fromkeys([*node.dirs, node.metadata_dir])]


def destroy(damage, *log_dirs):
    for log_dir in log_dirs:
        DAMAGE[damage](log_dir / "meta.properties")


def repair(kwarden, node, *options):
    answer = gate.ask(kwarden, node, "meta repair", "--apply", *options)
    assert answer.status == 0, (answer.report, answer.stderr)
    return answer.report["dirs"]


def assert_repaired(kwarden, node, baselines, before, live):
    assert identities(node) == before
    assert_gate_passes(kwarden, node)
    if live or WHOLE:
        assert_starts_with_its_records(kwarden, node, baselines)
        assert identities(node) == before


@pytest.mark.parametrize("pinned", [True, False], ids=["pinned", "unpinned"])
@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("flavour", [NEWEST, OLDER], ids=str)
def test_every_file_comes_back_with_its_old_ids(flavour, damage, pinned, kwarden, baselines):
    with baselines.copy(flavour) as node:
        before = identities(node)
        if pinned:
            assert_gate_passes(kwarden, node)
        destroy(damage, *node.dirs)
        assert gate.ask(kwarden, node).status == gate.BLOCKS

        for step in repair(kwarden, node, *([] if pinned else ["--cluster-id", CLUSTER_ID])):
            assert "metadata log" in step["sources"]["directory_id"]
            assert ("the pin" in step["sources"]["directory_id"]) == pinned
        assert_repaired(kwarden, node, baselines, before, live=(flavour, damage, pinned) in STARTED)


@pytest.mark.parametrize("pinned", [True, False], ids=["pinned", "unpinned"])
@pytest.mark.parametrize("flavour", [NEWEST, OLDER], ids=str)
def test_a_dynamic_voter_keeps_its_vote(flavour, pinned, kwarden, baselines):
    with baselines.copy(flavour, layouts.DYNAMIC_QUORUM) as node:
        before = identities(node)
        if pinned:
            assert_gate_passes(kwarden, node)
        destroy("empty", node.metadata_dir)

        assert "the voter set" in repair(kwarden, node)[0]["sources"]["directory_id"]
        assert_repaired(kwarden, node, baselines, before, live=(flavour, pinned) in {(NEWEST, False), (OLDER, True)})


def test_a_dynamic_voter_gets_back_a_directory_id_that_was_edited_out(kwarden, baselines):
    with baselines.copy(NEWEST, layouts.DYNAMIC_QUORUM) as node:
        before = identities(node)
        files.edit_meta(node.metadata_dir, {"directory.id": None})
        assert gate.ask(kwarden, node).outcome == "unsafe"
        repair(kwarden, node)
        assert identities(node) == before


@pytest.mark.parametrize("flavour", [NEWEST, OLDER], ids=str)
def test_a_broker_that_was_killed_needs_only_a_sibling_and_its_copy_of_the_metadata_log(flavour, kwarden, baselines):
    with baselines.copy(flavour, layouts.BROKER_ONLY, KILLED) as node:
        before = identities(node)
        destroy("nul-filled", node.dirs[1])
        repair(kwarden, node)
        assert identities(node) == before


def test_the_registration_gives_the_id_of_a_dir_whose_partitions_have_lost_their_topic_ids(kwarden, baselines):
    with baselines.copy(NEWEST) as node:
        before = identities(node)
        for path in node.dirs[1].glob("*/partition.metadata"):
            files.empty(path)
        destroy("empty", node.dirs[1])
        assert "registration" in repair(kwarden, node)[0]["sources"]["directory_id"]
        assert identities(node) == before


def test_a_data_dir_with_no_source_gets_a_fresh_id_and_keeps_its_records(kwarden, baselines):
    with baselines.copy(NEWEST, layouts.BROKER_ONLY) as node:
        old = files.read_meta(node.dirs[1])["directory.id"]
        remove_tree(files.metadata_log(node))
        destroy("missing", node.dirs[1])

        step, = repair(kwarden, node)
        assert step["fresh_directory_id"] and step["directory_id"] not in (None, old)

        # The first start teaches the controller the new id, but it may elect these replicas only at the next.
        broker = node.start()
        assert verdict.watch(node, broker).result == verdict.SERVES
        assert broker.stop()
        assert_starts_with_its_records(kwarden, node, baselines)


def test_another_nodes_id_in_the_config_is_not_stamped_on_the_disks(kwarden, baselines):
    with baselines.copy(NEWEST, layouts.BROKER_ONLY) as node:
        destroy("empty", *node.dirs)
        node.set("node.id", 7)
        answer = gate.ask(kwarden, node, "meta repair", "--apply", "--cluster-id", CLUSTER_ID)
        assert answer.status == 2 and "not a replica of any" in answer.report["refusals"][0]["message"]
        assert [(log_dir / "meta.properties").read_bytes() for log_dir in node.dirs] == [b"", b""]


def test_a_disk_of_another_cluster_is_not_given_this_nodes_identity(kwarden, baselines):
    with baselines.copy(NEWEST) as node, baselines.copy(OLDER) as stranger:
        remove_tree(node.dirs[1])
        stranger.dirs[1].rename(node.dirs[1])
        destroy("empty", node.dirs[1])
        answer = gate.ask(kwarden, node, "meta repair", "--apply")
        assert answer.status == 2 and "knows none of the partitions" in answer.report["refusals"][0]["message"]


@pytest.mark.parametrize("flavour", ["3.6.2-zk", "3.6.2-kraft"])
def test_a_release_without_directory_ids_gets_a_file_like_its_siblings(flavour, kwarden, baselines):
    with baselines.copy(Flavour.named(flavour)) as node:
        before = identities(node)
        destroy("empty", node.dirs[1])
        assert gate.ask(kwarden, node).status == gate.BLOCKS
        repair(kwarden, node)
        assert identities(node) == before
        assert_starts_with_its_records(kwarden, node, baselines)


def test_the_gate_brings_a_node_back_from_a_power_cut_by_itself(kwarden, baselines):
    with baselines.copy(NEWEST, layouts.DYNAMIC_QUORUM, KILLED) as node:
        before = identities(node)
        assert_gate_passes(kwarden, node)
        destroy("nul-filled", *node.dirs)

        findings = assert_gate_passes(kwarden, node, "--set", "gate.repair=yes").report["findings"]
        assert [finding["id"] for finding in findings].count("meta.repaired") == 2
        assert identities(node) == before
        assert_starts_with_its_records(kwarden, node, baselines)
