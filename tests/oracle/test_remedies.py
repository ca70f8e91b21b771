"""Follows the remedy that the gate prints, and then has the real broker serve every record."""

import os
import re
import signal

import pytest

from support import devices, host
from support.kafka import acked, layouts, verdict
from support.kafka.baseline import KILLED
from support.kafka.versions import Flavour

from . import gate, remedies
from .scenarios import files
from .shortcuts import WHOLE
from .steps import assert_gate_passes, assert_keeps, dumped, found

NEWEST, ZOOKEEPER = Flavour.named("4.4.0-kraft"), Flavour.named("3.9.2-zk")

# Each fault of a group is mended before the next is made, so no remedy can make up for another, and one start proves
# them all. With each go the findings whose remedies are followed, in the order in which the gate raises them.
GROUPS = [
    (NEWEST, {"dir-partition-backup": "dir.foreign",
              "recovery-point-checkpoint-nul-filled": "checkpoint.damaged",
              "partition-metadata-empty": "partition.topic_id_damaged",
              "meta-cluster-id-trailing-blank": "meta.cluster_id_mismatch",
              "metadata-snapshot-bad-checksum": "metadata.snapshot_damaged",
              "timeindex-ends-in-zeros": "segment.time_index_padded",
              "tail-torn": "segment.tail_torn"}),
    (NEWEST, {"leader-epochs-nul-filled-in-metadata-dir": "partition.epochs_damaged",
              "partition-metadata-missing": "partition.topic_id_missing",
              "bootstrap-checkpoint-empty-in-metadata-dir": "metadata.bootstrap_damaged",
              "quorum-state-empty": "metadata.quorum_state_damaged",
              "txnindex-unknown-version": "segment.txn_index_damaged",
              "segment-name-unpadded-within-the-log": "partition.bad_file_name",
              "partition-in-two-dirs-one-made-anew": "partition.duplicate",
              "bad-checksum-in-segment-without-index": "recovery.cuts_records"}),
    (NEWEST, {"log-dir-one-level-too-high": "dir.foreign",
              "partition-metadata-other-topic-id": "partition.topic_id_damaged",
              "partition-dir-mode-555": "access.denied",
              "log-dirs-one-dropped": "pin.dropped",
              "index-garbage-in-active-segment": "segment.index_damaged",
              "log-start-above-log-end": "checkpoint.start_beyond_end",
              "bad-checksum-in-flushed-part-of-active-segment": "recovery.cuts_records"}),
    (ZOOKEEPER, {"timeindex-of-only-segment-ends-in-zeros": "segment.time_index_padded",
                 "tail-torn-behind-old-flaw": "segment.tail_torn recovery.cuts_records"}),
    (ZOOKEEPER, {"tail-zeroed": "segment.tail_corrupt",
                 "bad-checksum-in-recovered-segment": "recovery.cuts_records"}),
]
SINGLES = [(flavour, {scenario: ids}) for flavour, faults in GROUPS for scenario, ids in faults.items()]


def assert_mended(kwarden, node, records):
    """For remedies that change no file's content. Only the whole run has Kafka confirm what the gate says."""
    if WHOLE:
        assert_keeps(kwarden, node, records)
    else:
        assert_gate_passes(kwarden, node)
        assert acked.on_disk(node.root, records) == records != set()


@pytest.mark.parametrize("flavour, faults", SINGLES if WHOLE else GROUPS,
                         ids=lambda value: "+".join(value) if isinstance(value, dict) else str(value))
def test_the_remedy_keeps_every_record(flavour, faults, kwarden, baselines, runnable):
    with baselines.copy(flavour) as node:
        gate.pin(kwarden, node)
        records = baselines.sound_records(node)
        for scenario, ids in faults.items():
            before = baselines.sound_records(node)
            runnable(scenario).damage(node)
            node.hand_over()
            records -= before - baselines.sound_records(node)
            for finding_id in ids.split():
                remedies.follow(node, found(kwarden, node, finding_id))
        assert_keeps(kwarden, node, records)


@pytest.mark.parametrize("scenario, ids", [
    ("disk-full-in-metadata-dir", "space.full"),
    ("killed-with-4-kib-free", "recovery.no_room"),
    ("killed-with-recovery-point-checkpoint-nul-filled", "recovery.cuts_records checkpoint.damaged"),
    ("metadata-snapshot-bad-checksum-on-broker", "metadata.snapshot_damaged"),
])
def test_the_remedy_keeps_every_record_on_other_storage(scenario, ids, kwarden, baselines, runnable):
    with runnable(scenario).prepare(baselines, NEWEST) as node:
        records = baselines.sound_records(node)
        for finding_id in ids.split():
            remedies.follow(node, found(kwarden, node, finding_id))
        assert_keeps(kwarden, node, records)


def test_what_recovery_cuts_after_a_power_cut_can_be_read_from_the_saved_files(kwarden, baselines, runnable):
    with runnable("page-lost-in-unflushed-closed-segment").prepare(baselines, NEWEST) as node:
        records = baselines.sound_records(node)
        assert_gate_passes(kwarden, node)
        saved = dumped(node, node.dirs[1].glob("*.saved.log"), records)

        assert_keeps(kwarden, node, records - saved)
        assert len(saved) == 12 and acked.on_disk(node.root, saved) != saved


def test_root_owned_files_are_given_back(kwarden, baselines):
    if not host.IS_ROOT:
        host.unavailable("needs root, to make files that the broker does not own")
    with baselines.copy(NEWEST) as node:
        for path in files.segments(files.partition(node.dirs[0]))[:2]:
            node.give_to_root(path, 0o644)
        remedies.follow(node, found(kwarden, node, "access.denied"))
        assert_mended(kwarden, node, baselines.all_records(node))


def test_a_disk_of_another_cluster_is_taken_out_of_log_dirs(kwarden, baselines):
    with baselines.copy(NEWEST) as node:
        stranger = node.root / "disk3"
        stranger.mkdir()
        (stranger / "meta.properties").write_text("version=1\nnode.id=1\ncluster.id=YW5vdGhlci1jbHVzdGVyLQ\n")
        listed = [*map(str, node.dirs), str(stranger)]
        node.set("log.dirs", ",".join(listed))
        node.hand_over()

        remedy = found(kwarden, node, "meta.cluster_id_mismatch")["remedy"]
        odd, key = re.search(r"right disk at (\S+), or remove that dir from (\S+)\.", remedy).groups()
        node.set(key, ",".join(path for path in listed if path != odd))
        assert_mended(kwarden, node, baselines.all_records(node))


def test_a_renumbered_node_gets_its_id_back(kwarden, baselines):
    with baselines.copy(NEWEST, layouts.BROKER_ONLY) as node:
        node.set("node.id", 7)
        node.set(*re.search(r"Set (\S+)=(\d+) at", found(kwarden, node, "meta.node_id_mismatch")["remedy"]).groups())
        assert_mended(kwarden, node, baselines.all_records(node))


def test_reordered_log_dirs_get_a_metadata_log_dir(kwarden, baselines, runnable):
    with runnable("log-dirs-reordered").prepare(baselines, NEWEST) as node:
        node.set(*re.search(r"Set (\S+)=(\S+) in", found(kwarden, node, "metadata.misplaced")["remedy"]).groups())
        assert_mended(kwarden, node, baselines.all_records(node))


def test_a_volume_that_was_not_mounted_is_mounted(kwarden, baselines, can_mount):
    with baselines.copy(ZOOKEEPER) as node:
        disk = files.move_to_own_disk(node, node.dirs[1])
        image = devices.own_filesystem(disk).image
        devices.unmount(disk)
        node.fstab.write_text(f"{image} {disk} ext4 loop,nofail 0 0\n")
        node.hand_over()

        finding = found(kwarden, node, "mount.missing")
        node.follow(finding["command"])
        assert finding["effect"] == "unsafe"
        assert_mended(kwarden, node, baselines.all_records(node))


def test_a_log_dir_at_a_mount_point_moves_below_lost_and_found(kwarden, baselines, can_mount):
    with baselines.copy(NEWEST) as node:
        disk = files.move_to_own_disk(node, node.dirs[1])
        for path in list(node.dirs[1].iterdir()):
            path.rename(disk / path.name)
        node.dirs[1].rmdir()
        node.set("log.dirs", f"{node.dirs[0]},{disk}")

        remedy = found(kwarden, node, "dir.foreign")["remedy"]
        left, below = re.search(r"Leave (\S+) where it is\..* use (\S+) instead of", remedy).groups()
        paths = [path for path in disk.iterdir() if path.name != left]
        os.mkdir(below)
        for path in paths:
            path.rename(f"{below}/{path.name}")
        node.set("log.dirs", f"{node.dirs[0]},{below}")
        node.hand_over()
        assert_mended(kwarden, node, baselines.all_records(node))


def test_recovery_is_left_to_run(kwarden, baselines):
    with baselines.copy(NEWEST, stage=KILLED) as node:
        assert found(kwarden, node, "shutdown.unclean")["remedy"].startswith("Let the recovery run")
        assert_mended(kwarden, node, baselines.all_records(node))


def test_the_descriptor_limit_is_raised(kwarden, baselines):
    with baselines.copy(NEWEST) as node:
        node.open_files = 48
        finding = found(kwarden, node, "limit.open_files")
        assert finding["effect"] == "fails"

        # A process cannot raise its hard limit without a capability that even root may lack.
        advised = int(re.search(r"LimitNOFILE=(\d+)", finding["remedy"])[1])
        node.open_files = min(advised, os.sysconf("SC_OPEN_MAX"))
        assert_mended(kwarden, node, baselines.all_records(node))


def test_the_broker_that_holds_the_lock_is_stopped(kwarden, baselines):
    with baselines.copy(NEWEST) as node:
        first = node.start()
        assert verdict.await_serving(node, first)
        pid = int(re.search(r"Stop process (\d+)", found(kwarden, node, "lock.held")["remedy"])[1])
        assert pid == first.pid
        os.kill(pid, signal.SIGTERM)
        first.wait()
        assert_mended(kwarden, node, baselines.all_records(node))
