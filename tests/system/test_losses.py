"""Damage on which Kafka would start and lose records, and when the other replicas make up for it."""

import json
import os
import shutil
import time

import pytest

from sample import metadata, records, storage
from support.lock_holder import hold_locks

from . import damage, identity
from .damage import ACTIVE, OLD, RECOVERY_POINTS, blocked, passes, segment, victim
from .identity import both_modes

THIS_NODE, PEERS = storage.NODE_ID, metadata.PEERS


def tear_tail(lab):
    with segment(lab).open("ab") as file:
        file.write(records.batch(8, [b"half of a record" * 9])[:100])


def remove_segment(lab, offset):
    for suffix in ("log", "index", "timeindex"):
        segment(lab, offset, suffix).unlink()


def spoil_flushed_batch(lab):
    damage.kill(lab)
    (lab.dirs[1] / RECOVERY_POINTS).unlink()
    damage.spoil_batch(lab, 1)


def spoil_batch_of_unlisted_partition(lab):
    damage.kill(lab)
    storage.write_checkpoint(lab.dirs[1] / RECOVERY_POINTS, {("orders", 3): 8})
    segment(lab, 8).write_bytes(records.batch(8, [b"newer"]))
    segment(lab, 8, "index").touch()
    damage.spoil_batch(lab, 1)


def remove_flushed_end_after_kill(lab):
    damage.kill(lab, flushed=8)
    damage.set_offset(lab, "replication-offset-checkpoint", 8)
    remove_segment(lab, ACTIVE)


def move_half_way(name):
    def spoil(lab):
        remove_segment(lab, ACTIVE)
        victim(lab).rename(lab.dirs[0] / name)
    return spoil


def spoil_segment_without_index(lab):
    damage.spoil_batch(lab, 1)
    segment(lab, OLD, "index").unlink()


# The finding, what it says would be lost, and whether a follower gets that back from its leader.
LOSSES = {
    "start beyond end": (lambda lab: damage.set_offset(lab, "log-start-offset-checkpoint", 1000),
                         "checkpoint.start_beyond_end", "offsets 0 to 7 of orders-1 (2.0 KiB)", False),
    "time index padded": (lambda lab: os.truncate(segment(lab, OLD, "timeindex"), 10485756),
                          "segment.time_index_padded", "offsets 0 to 3 of orders-1 (1000 B)", False),
    "time index ends in zeros": (lambda lab: segment(lab, OLD, "timeindex").write_bytes(bytes(12)),
                                 "segment.time_index_padded", "offsets 0 to 3 of orders-1 (1000 B)", False),
    "active time index ends in zeros": (lambda lab: os.truncate(segment(lab, ACTIVE, "timeindex"), 24),
                                        "segment.time_index_padded", "offsets 4 to 7 of orders-1 (1000 B)", False),
    "tail torn": (tear_tail, "segment.tail_torn", "the records of orders-1 from offset 8 on", False),
    "index past the end": (lambda lab: segment(lab, ACTIVE, "index").write_bytes(b"\0\0\0\3\0\1\0\0"),
                           "segment.index_damaged", "offsets 4 to 7 of orders-1", False),
    "phantom segment": (lambda lab: (victim(lab) / "2.log").touch(),
                        "partition.bad_file_name", "offsets 2 to 3 of orders-1", False),
    "bad batch without index": (spoil_segment_without_index,
                                "recovery.cuts_records", "offsets 1 to 3 of orders-1 (750 B)", False),
    "bad batch and no recovery points": (spoil_flushed_batch, "recovery.cuts_records",
                                         "the records of orders-1 from offset 1 on (1.7 KiB)", True),
    "bad batch and no line in the recovery points": (spoil_batch_of_unlisted_partition, "recovery.cuts_records",
                                                     "the records of orders-1 from offset 1 on", True),
    "bad batch without index or recovery points": (
        lambda lab: (spoil_flushed_batch(lab), segment(lab, OLD, "index").unlink()),
        "recovery.cuts_records", "offsets 1 to 3 of orders-1", False),
    "flushed end removed after a kill": (remove_flushed_end_after_kill,
                                         "partition.missing", "offsets 4 to 7 of orders-1", True),
    "moved half way": (move_half_way("orders-1"), "partition.missing", "orders-1 ends before offset 4", True),
    "only a short future is left": (move_half_way(f"orders-1.{'0' * 32}-future"),
                                    "partition.missing", "future ends before offset 4", True),
    "only an old stray is left": (lambda lab: victim(lab).rename(f"{victim(lab)}.{'0' * 32}-stray"),
                                  "partition.missing", "offsets 0 to 7 of orders-1", True),
    "partition removed": (damage.remove, "partition.missing", "offsets 0 to 7 of orders-1", True),
    "segments removed": (lambda lab: [path.unlink() for path in victim(lab).glob("*.log")],
                         "partition.missing", "offsets 0 to 7 of orders-1", True),
    "newest segment removed": (lambda lab: remove_segment(lab, ACTIVE),
                               "partition.missing", "offsets 4 to 7 of orders-1", True),
}
each_loss = pytest.mark.parametrize("spoil, finding_id, stake, is_fetched_again", LOSSES.values(), ids=LOSSES)


def set_standing(lab, **change):
    metadata.describe_orders(lab.dirs[0])
    metadata.append(lab.dirs[0], metadata.change("orders", 1, **change))


@both_modes
@each_loss
def test_a_block_says_what_is_lost_and_how_to_go_on(lab, kraft, spoil, finding_id, stake, is_fetched_again):
    lab.write_node(kraft)
    spoil(lab)

    finding = blocked(lab, finding_id)

    # A cure that gives records up is only shown, for the operator to read first.
    gives_up = finding_id in ("partition.missing", "recovery.cuts_records")
    assert stake in finding.message and finding.command == identity.fix_command(lab, applies=not gives_up)
    assert ("kwarden accept orders-1" if finding_id == "partition.missing" else "kwarden bypass") in finding.remedy


@each_loss
def test_out_of_sync_only_what_is_fetched_again_passes(node, spoil, finding_id, stake, is_fetched_again):
    set_standing(node, in_sync=PEERS)
    spoil(node)

    result = node.gate()

    assert (result.status, result.outcome) == ((0, "starts") if is_fetched_again else (2, "unsafe")), result
    assert (result.findings[0].id, result.findings[0].severity) == (finding_id, "critical")


@pytest.mark.parametrize("change", [
    {}, {"in_sync": (), "eligible": (THIS_NODE,)}, {"in_sync": (), "last_eligible": (THIS_NODE,)},
    {"in_sync": PEERS, "leader": THIS_NODE},
], ids=["in sync", "eligible", "last known eligible", "leader"])
def test_a_node_that_may_lead_is_blocked(node, change):
    set_standing(node, **change)
    damage.remove(node)

    assert "may become the leader" in blocked(node, "partition.missing").message


def test_the_latest_standing_counts(node):
    set_standing(node, in_sync=PEERS)
    metadata.append(node.dirs[0], metadata.change("orders", 1, in_sync=(*PEERS, THIS_NODE)))
    metadata.append(node.dirs[0], metadata.change("orders", 1, leader=PEERS[1]))
    damage.remove(node)

    blocked(node, "partition.missing")


def test_a_metadata_log_that_is_cut_short_vouches_for_nothing(node):
    set_standing(node, in_sync=PEERS)
    metadata.append(node.dirs[0], metadata.change("orders", 1, in_sync=(*PEERS, THIS_NODE)))
    log = metadata.segment_of(node.dirs[0])
    os.truncate(log, log.stat().st_size - 5)
    damage.remove(node)

    blocked(node, "partition.missing")


def test_the_one_partition_in_danger_is_named_among_many_that_are_not(lab):
    lab.write_node(partitions=40)
    metadata.describe_orders(lab.dirs[0], 40)
    metadata.append(lab.dirs[0], *(metadata.change("orders", n, in_sync=PEERS) for n in range(40) if n != 37))
    for path in lab.dirs[1].glob("orders-*"):
        shutil.rmtree(path)

    finding = blocked(lab, "partition.missing")

    assert finding.subject.endswith("/orders-37")
    assert "20 partitions in this log dir have this problem, 1 of" in finding.message


def test_the_first_ten_in_danger_are_named(lab):
    lab.write_node(partitions=40)
    for path in lab.dirs[1].glob("orders-*"):
        shutil.rmtree(path)

    names = ", ".join(f"orders-{number}" for number in range(1, 20, 2))
    assert blocked(lab, "partition.missing").message.endswith(f"have this problem: {names} and more.")


@pytest.mark.parametrize("witness, offset", [("replication-offset-checkpoint", 4), ("log-start-offset-checkpoint", 8)],
                         ids=["killed as it truncated", "purged"])
def test_an_end_below_the_recovery_point_passes_if_no_committed_record_is_gone(node, witness, offset):
    remove_flushed_end_after_kill(node)
    damage.set_offset(node, witness, offset)

    passes(node)


def test_a_segment_that_is_a_link_to_nothing_is_said(node):
    segment(node, OLD).unlink()
    segment(node, OLD).symlink_to(node.root / "archive/segment")

    assert "dangling symbolic link" in node.gate().only("file.not_regular").message


def rename_victim(suffix):
    return lambda lab: victim(lab).rename(f"{victim(lab)}.{'0' * 32}-{suffix}")


def remove_after(*values):
    def spoil(lab):
        metadata.describe_orders(lab.dirs[0])
        metadata.append(lab.dirs[0], *values)
        damage.remove(lab)
    return spoil


def remove_empty_partition(lab):
    damage.set_offset(lab, RECOVERY_POINTS, 0)
    damage.remove(lab)


def list_only_as_replicated(lab):
    storage.write_checkpoint(lab.dirs[1] / "replication-offset-checkpoint", {("deleted", 0): 50})


@pytest.mark.parametrize("change", [
    lambda lab: victim(lab).rename(lab.dirs[0] / "orders-1"), rename_victim("delete"), remove_empty_partition,
    remove_after(metadata.topic_removal("orders")), remove_after(metadata.change("orders", 1, replicas=PEERS)),
    list_only_as_replicated, lambda lab: remove_segment(lab, OLD),
], ids=["moved", "being deleted", "had no record", "topic deleted", "reassigned", "only in the replication checkpoint",
        "retention"])
def test_what_kafka_itself_removes_is_no_finding(node, change):
    change(node)

    passes(node)


def test_a_partition_that_may_lie_in_a_dir_that_hangs_is_not_said_to_be_gone(node, inject):
    damage.remove(node)
    inject("stall", node.dirs[0])

    result = node.gate("--set", "agent.io_timeout=1s")

    assert (result.status, result.finding("partition.missing").effect) == (0, "unknown")


@both_modes
def test_a_removal_is_accepted_once(lab, kraft):
    lab.write_node(kraft)
    shutil.copytree(victim(lab), lab.root / "spare")
    damage.remove(lab)
    shutil.rmtree(lab.state)

    command = identity.accept_command(blocked(lab, "partition.missing"))
    assert lab.follow_kwarden(command).status == 0
    passes(lab)
    passes(lab)

    # Kafka runs, and somebody removes the partition again.
    time.sleep(0.02)
    damage.set_offset(lab, RECOVERY_POINTS, 20)
    blocked(lab, "partition.missing")


@pytest.mark.parametrize("ahead", ["acceptance", "checkpoint"])
def test_a_clock_that_was_ahead_makes_no_acceptance_last(node, ahead):
    assert node.run("accept", "orders-1").status == 0
    damage.remove(node)
    tomorrow = int(time.time()) + 86400
    if ahead == "checkpoint":
        os.utime(node.dirs[1] / RECOVERY_POINTS, (tomorrow, tomorrow))
    else:
        document = {**identity.state(node), "removals": [{"partition": "orders-1", "time_ms": tomorrow * 1000}]}
        (node.state / "pins.json").write_text(json.dumps(document))

    blocked(node, "partition.missing")


def test_accepting_one_partition_does_not_cover_another(node):
    damage.remove(node)
    shutil.rmtree(node.dirs[1] / "orders-3")

    assert node.run("accept", "orders-1").status == 0

    assert blocked(node, "partition.missing").subject == str(node.dirs[1] / "orders-3")


def test_a_pinned_dir_of_which_only_meta_properties_is_left_is_wiped(pinned):
    meta = (pinned.dirs[1] / identity.META).read_bytes()
    identity.wipe(pinned.dirs[1])
    (pinned.dirs[1] / identity.META).write_bytes(meta)

    assert "3 partitions" in blocked(pinned, "pin.wiped").message


@pytest.mark.parametrize("witness", ["high watermark", "leader epochs"])
def test_delete_records_and_a_power_cut_pass(node, witness):
    damage.kill(node)
    damage.set_offset(node, "log-start-offset-checkpoint", 12)
    blocked(node, "checkpoint.start_beyond_end")

    if witness == "high watermark":
        damage.set_offset(node, "replication-offset-checkpoint", 12)
    else:
        (victim(node) / "leader-epoch-checkpoint").write_text("0\n1\n0 12\n")

    passes(node)


def test_records_that_are_really_from_1970_are_no_damage(node):
    segment(node, OLD).write_bytes(b"".join(records.batch(n, [b"old"], timestamp_ms=0) for n in range(4)))
    segment(node, OLD, "timeindex").write_bytes(bytes(12))

    passes(node)


@pytest.mark.parametrize("suffix", ["future", "stray"])
def test_damage_to_a_copy_that_is_not_served_does_not_block(node, suffix):
    copy = node.dirs[0] / f"orders-1.{'0' * 32}-{suffix}"
    shutil.copytree(victim(node), copy)
    (copy / storage.segment_name(OLD, "timeindex")).write_bytes(bytes(12))

    assert node.gate().outcome == "starts"


def test_a_partition_without_its_topic_id_is_unsafe_only_if_it_has_records(node):
    (victim(node) / "partition.metadata").unlink()
    assert f"topic_id: {records.uuid_for('orders')}" in blocked(node, "partition.topic_id_missing").remedy

    remove_segment(node, ACTIVE)
    os.truncate(segment(node, OLD), 0)
    os.truncate(segment(node, OLD, "index"), 0)
    damage.set_offset(node, RECOVERY_POINTS, 0)
    passes(node, "partition.topic_id_missing")


def test_another_topics_id_is_damage_only_beside_a_partition_that_has_the_right_one(node):
    metadata.describe_orders(node.dirs[0])
    (victim(node) / "partition.metadata").write_text(f"version: 0\ntopic_id: {records.uuid_for('other')}")
    assert f"topic_id: {records.uuid_for('orders')}" in blocked(node, "partition.topic_id_damaged").remedy

    metadata.append(node.dirs[0], metadata.topic_removal("orders"), metadata.topic("orders", "made anew"),
                    *(metadata.partition("made anew", number) for number in range(6)))
    passes(node)


def test_the_only_voter_is_blocked_if_its_damaged_log_has_lost_topics(node):
    identity.make_voter(node)
    metadata.describe_orders(node.dirs[0])
    log = metadata.segment_of(node.dirs[0])
    sound = log.read_bytes()

    log.write_bytes(sound + bytes(4096))
    passes(node)

    log.write_bytes(sound[:-1] + b"\xff")
    assert "6 partitions" in blocked(node, "metadata.topics_lost").message


@pytest.mark.parametrize("witness", ["snapshot", "log"], ids=["its end", "its middle"])
def test_so_is_one_whose_log_lacks_whole_batches(node, witness):
    identity.make_voter(node)
    (node.dirs[0] / storage.METADATA_LOG / storage.segment_name(5000, witness)).touch()

    assert "6 partitions" in blocked(node, "metadata.topics_lost").message


def test_a_running_broker_may_have_all_of_this(node):
    hold_locks(node)
    tear_tail(node)
    os.truncate(segment(node, ACTIVE, "timeindex"), 10485756)
    shutil.rmtree(node.dirs[1] / "orders-3")

    assert node.check().ids == []


@pytest.mark.parametrize("version, outcome", [("3.6.2", "unsafe"), ("3.9.1", "degraded"), (None, "degraded")])
def test_before_3_7_a_kraft_broker_makes_an_offline_dirs_partitions_anew(node, version, outcome):
    node.version = version
    (node.dirs[1] / "log-start-offset-checkpoint").write_bytes(bytes(20))

    assert node.gate().finding("checkpoint.damaged").effect == outcome


@pytest.mark.parametrize("leader, outcome", [(THIS_NODE, "unsafe"), (PEERS[0], "degraded")])
def test_later_releases_do_so_only_if_the_node_was_killed_as_a_leader(node, leader, outcome):
    set_standing(node, leader=leader)
    damage.kill(node)
    (victim(node) / "leader-epoch-checkpoint").write_bytes(bytes(20))

    finding = node.gate().finding("partition.epochs_damaged")

    assert (finding.effect, "3 partitions" in finding.message) == (outcome, outcome == "unsafe")


@pytest.mark.parametrize("leaders, outcome", [
    ({0: [THIS_NODE]}, "degraded"), ({1: [THIS_NODE]}, "unsafe"), ({1: [THIS_NODE, PEERS[0]]}, "degraded"),
], ids=["leads in the other dir", "leads in that dir", "has handed over"])
def test_for_a_dir_that_cannot_be_listed_the_metadata_log_tells(pinned, leaders, outcome):
    metadata.describe_orders(pinned.dirs[0])
    metadata.append(pinned.dirs[0], *(metadata.change("orders", number, leader=leader)
                                      for number, in_turn in leaders.items() for leader in in_turn))
    damage.kill(pinned)
    pinned.dirs[1].chmod(0)

    assert pinned.gate().finding("access.denied").effect == outcome
