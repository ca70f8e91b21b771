"""kwarden explain."""

import json
import re

import pytest


def catalogue(lab):
    return json.loads(lab.run("explain", "--json").stdout)


def test_without_an_id_it_lists_every_finding_once(lab):
    result = lab.run("explain")

    ids = [line.split()[0] for line in result.stdout.splitlines()]
    assert (result.status, ids) == (0, [entry["id"] for entry in catalogue(lab)])
    assert "meta.empty" in ids and len(set(ids)) == len(ids)
    assert all(re.fullmatch(r"[a-z]+\.[a-z0-9_]+", name) for name in ids)


def test_every_finding_has_a_meaning_and_a_next_step(lab):
    for entry in catalogue(lab):
        assert entry["summary"] and entry["meaning"] and entry["action"], entry["id"]


def test_text_and_json_say_the_same_of_one_finding(lab):
    entry, result = lab.run("explain", "lock.held", "--json").report, lab.run("explain", "lock.held")

    assert result.status == 0 and entry in catalogue(lab)
    assert all(entry[key] in result.stdout for key in ("id", "summary", "meaning", "action", "avoid"))


@pytest.mark.parametrize("name, harmful", [
    ("meta.cluster_id_mismatch", "meta.properties"), ("meta.node_id_mismatch", "meta.properties"),
    ("mount.missing", "format"), ("shutdown.unclean", ".kafka_cleanshutdown"), ("dir.foreign", "lost+found"),
    ("space.full", "*.log"), ("access.denied", "777"), ("checkpoint.damaged", "wipe"),
    ("limit.open_files", "limits.conf"), ("lock.held", ".lock")])
def test_it_warns_against_the_advice_that_loses_data(lab, name, harmful):
    assert harmful in lab.run("explain", name, "--json").report["avoid"]


def test_a_misspelt_id_gets_the_nearest_one(lab):
    result = lab.run("explain", "lock.hold")

    assert (result.status, result.stdout) == (3, "")
    assert "lock.held" in result.stderr


def test_it_takes_one_id(lab):
    assert lab.run("explain", "lock.held", "meta.empty").status == 3


def found_by(lab, search):
    result = lab.run("explain", search, "--json")
    assert result.status == 0, result
    return [entry["id"] for entry in json.loads(result.stdout)]


def test_a_part_of_an_id_finds_every_id_that_has_it(lab):
    assert found_by(lab, "isr") == ["cluster.under_min_isr", "cluster.at_min_isr"]


@pytest.mark.parametrize("error, ids", [
    ("NOT_ENOUGH_REPLICAS", ["cluster.under_min_isr", "cluster.min_above_factor"]),
    ("NotEnoughReplicasException", ["cluster.under_min_isr", "cluster.min_above_factor"]),
    ("InconsistentClusterIdException", ["meta.cluster_id_mismatch", "member.other_cluster"]),
    ("INCONSISTENT_CLUSTER_ID", ["meta.cluster_id_mismatch", "member.other_cluster"]),
    ("LEADER_NOT_AVAILABLE", ["cluster.offline", "cluster.topic_leaderless"]),
    ("UnknownTopicOrPartitionException", ["cluster.topic_missing"]),
    ("KAFKA_STORAGE_ERROR", ["dir.offline"]),
    ("INVALID_REPLICATION_FACTOR", ["cluster.too_few_brokers"]),
    ("TOPIC_AUTHORIZATION_FAILED", ["cluster.topic_forbidden"]),
    ("No space left on device", ["space.full", "inodes.full", "recovery.no_room"]),
    ("too many open files", ["limit.open_files"]),
    ("Map failed", ["limit.memory_maps"])])
def test_one_of_kafkas_errors_finds_its_causes(lab, error, ids):
    assert found_by(lab, error) == ids


def test_a_pasted_log_line_with_one_match_is_explained_in_full(lab):
    result = lab.run("explain", "[2026-12-30 03:00:01,337] ERROR Exiting Kafka due to fatal exception (kafka.Kafka$) "
                     "org.apache.kafka.common.KafkaException: Failed to acquire lock on file .lock in /data/1/kafka. "
                     "A Kafka instance in another process or thread is using this directory.")

    assert (result.status, result.stdout) == (0, lab.run("explain", "lock.held").stdout)
    assert "Kafka says: Failed to acquire lock on file" in result.stdout


def test_several_matches_are_listed_one_on_each_line(lab):
    result = lab.run("explain", "NOT_ENOUGH_REPLICAS")

    ids = [line.split()[0] for line in result.stdout.splitlines()]
    assert (result.status, ids) == (0, ["cluster.under_min_isr", "cluster.min_above_factor"])


def test_json_is_an_object_for_an_exact_id_and_otherwise_a_list(lab):
    exact = json.loads(lab.run("explain", "lock.held", "--json").stdout)

    assert exact["id"] == "lock.held"
    assert json.loads(lab.run("explain", "lock.hel", "--json").stdout) == [exact]
    assert json.loads(lab.run("explain", "Failed to acquire lock", "--json").stdout) == [exact]


@pytest.mark.parametrize("line", [
    "[2026-12-30 03:00:01,337] INFO [KafkaRaftServer nodeId=3] Kafka Server started (kafka.server.KafkaRaftServer)",
    "Mounting the ConfigMap failed", "Permission to merge denied", "..."])
def test_text_that_matches_nothing_exits_3(lab, line):
    result = lab.run("explain", line)

    assert (result.status, result.stdout) == (3, "")


def test_every_listed_error_finds_its_own_finding(lab):
    owners = {}
    for entry in catalogue(lab):
        for error in entry["kafka_errors"]:
            owners.setdefault(error, set()).add(entry["id"])

    assert owners
    for error, ids in owners.items():
        assert ids <= set(found_by(lab, error)), error
