"""The recovery after a crash: what the gate reads of it, what it saves, and the room that it needs."""

import os
import random

import pytest

from sample import metadata, records, storage
from support import faults, host
from support.trees import describe_tree

from . import damage, identity
from .damage import ACTIVE, OLD, RECOVERY_POINTS, blocked, passes, segment, victim
from .identity import both_modes


def saved_files(lab):
    return sorted(lab.dirs[1].glob("*.saved.log"))


def batches(lab, *offsets):
    data, size = segment(lab, OLD).read_bytes() + segment(lab).read_bytes(), damage.batch_size(lab)
    return b"".join(data[offset * size:(offset + 1) * size] for offset in offsets)


@both_modes
@pytest.mark.parametrize("end", ["torn", "zeros", "last batch bad"])
def test_an_end_that_a_crash_has_torn_needs_nothing(lab, kraft, end):
    lab.write_node(kraft)
    damage.kill(lab)
    if end == "last batch bad":
        damage.spoil_batch(lab, 7)
    else:
        os.truncate(segment(lab), segment(lab).stat().st_size + (-30 if end == "torn" else 8192))

    passes(lab)
    assert saved_files(lab) == []


@both_modes
def test_sound_records_behind_a_crashs_damage_are_saved_and_the_start_goes_on(lab, kraft):
    lab.write_node(kraft)
    damage.kill(lab, flushed=OLD)
    damage.spoil_batch(lab, 1)
    damage.spoil_batch(lab, 5)
    before = describe_tree(victim(lab))

    finding, = passes(lab, "recovery.records_saved")

    first, second = saved_files(lab)
    assert (first.read_bytes(), second.read_bytes()) == (batches(lab, 2, 3), batches(lab, 4, 6, 7))
    assert (first.name.split(".")[:2], finding.subject) == ([f"{2:020}", "orders-1"], str(first))
    assert finding.severity == "critical" and "offsets 2 to 7 of orders-1" in finding.message
    assert first.stat().st_uid == host.BROKER.pw_uid and describe_tree(victim(lab)) == before


@pytest.mark.parametrize("seed", range(8))
def test_every_batch_that_lost_pages_have_left_whole_is_saved(node, seed):
    chance = random.Random(seed)
    sound = [records.batch(ACTIVE + n, [chance.randbytes(chance.choice([20, 900, 6000]))]) for n in range(60)]
    data = bytearray(b"".join(sound))
    for page in chance.sample(range(len(data) // 4096 - 2), 6):
        data[page * 4096:(page + 1) * 4096] = bytes(4096)
    segment(node).write_bytes(data)
    damage.kill(node)

    passes(node, "recovery.records_saved")

    first_bad = next(n for n, batch in enumerate(sound) if batch not in data)
    assert [path.read_bytes() for path in saved_files(node)] == [b"".join(b for b in sound[first_bad:] if b in data)]


def test_they_are_saved_also_in_the_middle_of_a_compaction(node):
    damage.kill(node)
    damage.spoil_batch(node, 5)
    segment(node, OLD).rename(segment(node, OLD, "log.swap"))

    passes(node, "recovery.records_saved")


def test_a_second_try_finds_the_first_ones_file_and_a_finding_reminds_of_it(node):
    damage.kill(node)
    damage.spoil_batch(node, 5)
    passes(node, "recovery.records_saved")
    before = [path.stat() for path in saved_files(node)]

    passes(node, "recovery.records_saved")
    assert [(s.st_ino, s.st_mtime_ns) for s in before] == [(p.stat().st_ino, p.stat().st_mtime_ns)
                                                           for p in saved_files(node)]

    os.truncate(segment(node), damage.batch_size(node))
    assert passes(node, "recovery.records_saved")[0].severity == "warning"


@pytest.mark.parametrize("look", ["check", "observe", "blocked"])
def test_only_a_gate_that_lets_the_start_through_writes(node, look):
    damage.kill(node)
    damage.spoil_batch(node, 5)
    if look == "blocked":
        (node.dirs[0] / "backup").mkdir()

    result = node.check() if look == "check" else node.gate(*["--observe"] * (look == "observe"))

    finding = result.finding("recovery.cuts_records")
    assert (finding.effect, saved_files(node)) == ("starts", []) and "offsets 5 to 7 of orders-1" in finding.message


def test_a_start_that_is_bypassed_gets_its_records_saved_too(node):
    damage.kill(node)
    damage.spoil_batch(node, 5)
    (node.dirs[0] / "orders-0" / storage.segment_name(OLD, "timeindex")).write_bytes(bytes(12))
    assert node.run("bypass").status == 0

    assert (node.gate().status, len(saved_files(node))) == (0, 1)


@pytest.mark.parametrize("in_sync", [True, False])
def test_records_that_cannot_be_saved_block_a_node_that_may_lead(lab, mounts, in_sync):
    disk = mounts.disk(lab.data / "2")
    lab.write_node()
    metadata.describe_orders(lab.dirs[0])
    if not in_sync:
        metadata.append(lab.dirs[0], metadata.change("orders", 1, in_sync=metadata.PEERS))
    damage.kill(lab)
    damage.spoil_batch(lab, 5)
    disk.leave_free(1)

    result = lab.gate()

    finding = result.finding("recovery.cuts_records")
    assert (result.status, saved_files(lab)) == (2 if in_sync else 0, []) and "No space left" in finding.message


@pytest.mark.parametrize("flushed, is_blocked", [(5, False), (6, True)])
def test_the_recovery_point_tells_a_crashs_damage_from_older(node, flushed, is_blocked):
    damage.kill(node, flushed)
    damage.spoil_batch(node, 5)

    assert (node.gate().status, len(saved_files(node))) == ((2, 0) if is_blocked else (0, 1))


def test_a_flaw_that_recovery_does_not_reach_is_left_alone(node):
    damage.kill(node)
    damage.spoil_batch(node, 1)

    passes(node)


def test_without_recovery_points_the_active_segment_may_still_be_unflushed(node):
    damage.kill(node)
    (node.dirs[1] / RECOVERY_POINTS).unlink()
    damage.spoil_batch(node, 5)

    passes(node, "recovery.records_saved")


def test_the_bytes_that_the_remedy_names_are_just_the_bad_batch(node):
    damage.kill(node, flushed=8)
    damage.spoil_batch(node, 5)
    size = damage.batch_size(node)

    assert f"bytes {size} to {2 * size - 1} " in blocked(node, "recovery.cuts_records").remedy


def test_a_lost_recovery_checkpoint_is_not_advised_unverified(node):
    damage.kill(node)
    (node.dirs[1] / RECOVERY_POINTS).write_bytes(bytes(20))

    assert node.gate().finding("checkpoint.damaged").remedy.startswith("First run kwarden verify --all")


def test_what_there_was_no_time_to_read_is_said_and_does_not_block(node, inject):
    segment(node).write_bytes(records.batch(ACTIVE, [bytes(1000)]) * 4096)
    damage.kill(node)
    inject("read_slow", victim(node))

    result = node.gate("--set", "gate.timeout=6s")

    finding = result.finding("recovery.unread")
    assert (result.status, result.outcome) == (0, "unknown")
    assert "did not finish reading 1 of them, and left up to 4.2 MiB" in finding.message


def test_on_a_slow_disk_the_time_indexes_give_way_to_the_other_checks(lab, inject):
    lab.write_node(segments=30)
    (victim(lab) / "partition.metadata").write_text("")
    inject("read_slow", victim(lab) / "0")

    result = lab.gate("--set", "gate.timeout=8s", troubled=True)

    assert "no time to read the time index of" in result.finding("probe.timeout").message
    assert result.finding("partition.topic_id_damaged").subject.endswith("orders-1/partition.metadata")


def test_on_a_slow_disk_the_oldest_time_index_and_a_padded_one_are_still_read(lab, inject):
    lab.write_node(segments=30)
    indexes = sorted(victim(lab).glob("*.timeindex"))
    indexes[0].write_bytes(bytes(12))
    os.truncate(sorted(victim(lab).with_name("orders-3").glob("*.timeindex"))[20], 10485756)
    inject("read_slow", victim(lab) / "0")

    result = lab.gate("--set", "gate.timeout=8s", troubled=True)

    assert "no time to read the time index of" in result.finding("probe.timeout").message
    finding = result.finding("segment.time_index_padded")
    assert finding.subject == str(indexes[0]) and "orders-3" in finding.message


def on_nearly_full_disk(lab, mounts, free_kib, version):
    disk = mounts.disk(lab.data / "2")
    lab.write_node()
    lab.version = version
    damage.kill(lab)
    lab.hand_over()
    faults.fill(disk.path, free_kib << 10)


@pytest.mark.parametrize("free_kib, finding_id", [(0, "space.full"), (4, "recovery.no_room"), (12, "recovery.no_room")])
@pytest.mark.parametrize("version, effect", [("4.1.0", "unsafe"), ("3.9.1", "degraded")])
def test_a_recovery_without_room_empties_segments_from_4_0_on(lab, mounts, free_kib, finding_id, version, effect):
    on_nearly_full_disk(lab, mounts, free_kib, version)

    assert lab.gate().finding(finding_id).effect == effect


def test_a_block_for_each_partition_and_two_more_are_enough(lab, mounts):
    on_nearly_full_disk(lab, mounts, 20, "4.1.0")

    passes(lab)


@pytest.mark.parametrize("version, effect", [("4.1.0", "degraded"), ("3.7.0", "unsafe"), ("3.6.2", "unsafe")])
def test_with_one_block_less_the_dir_goes_offline_once_it_is_recovered(lab, mounts, version, effect):
    on_nearly_full_disk(lab, mounts, 16, version)

    assert lab.gate().finding("recovery.no_room").effect == effect


@pytest.mark.parametrize("awaits_deletion, outcome", [(False, "fails"), (True, "unknown")])
@both_modes
def test_a_full_only_dir_fails_unless_kafka_frees_something(lab, mounts, kraft, awaits_deletion, outcome):
    lab.dirs.pop()
    disk = mounts.disk(lab.data / "1")
    lab.write_node(kraft)
    if awaits_deletion:
        (lab.dirs[0] / "orders-0" / storage.segment_name(0, "log.deleted")).write_bytes(b"x" * 65536)
    disk.fill()

    assert lab.gate().finding("space.full").effect == outcome


def test_kafka_4_empties_a_segment_in_a_partition_that_it_may_not_write_to(pinned):
    victim(pinned).chmod(0o555)

    assert "orders-1" in blocked(pinned, "access.denied").message
    assert pinned.gate("--kafka-version", "3.9.1", *identity.OBSERVE).outcome == "degraded"
