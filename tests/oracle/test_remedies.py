"""Follows the remedy that the gate prints, and then has the real broker serve every record."""

import os
import re
import signal
import subprocess

import pytest

from . import host, layouts, mounts, verdict
from .baseline import KILLED
from .conftest import unavailable
from .extent import WHOLE
from .flavours import Flavour
from .scenarios import files
from .steps import assert_starts_with_its_records, found

NEWEST, ZOOKEEPER = Flavour.named("4.4.0-kraft"), Flavour.named("3.9.2-zk")


@pytest.fixture
def can_mount():
    if not mounts.can_mount():
        unavailable("needs root, a mount namespace and loop devices")


def run_command(node, finding):
    subprocess.run(["bash", "-e", "-c", finding["command"]], env={**os.environ, **node.surroundings.env}, check=True)


# The faults of a group lie in different files, so no remedy can make up for another, and one start proves them all.
GROUPS = [
    (NEWEST, {"dir-partition-backup": "dir.foreign",
              "recovery-point-checkpoint-nul-filled": "checkpoint.damaged",
              "partition-metadata-empty": "partition.topic_id_damaged",
              "meta-cluster-id-trailing-blank": "meta.cluster_id_mismatch",
              "metadata-snapshot-bad-checksum": "metadata.snapshot_damaged"}),
    (NEWEST, {"leader-epochs-nul-filled-in-metadata-dir": "partition.epochs_damaged",
              "partition-metadata-missing": "partition.topic_id_missing",
              "bootstrap-checkpoint-empty-in-metadata-dir": "metadata.bootstrap_damaged",
              "quorum-state-empty": "metadata.quorum_state_damaged",
              "txnindex-unknown-version": "segment.txn_index_damaged"}),
    (ZOOKEEPER, {"tail-zeroed": "segment.tail_corrupt"}),
]
SINGLES = [(flavour, {scenario: finding_id}) for flavour, faults in GROUPS for scenario, finding_id in faults.items()]


@pytest.mark.parametrize("flavour, faults", SINGLES if WHOLE else GROUPS,
                         ids=lambda value: "+".join(value) if isinstance(value, dict) else str(value))
def test_the_printed_command_mends_the_fault(flavour, faults, kwarden, baselines, runnable):
    with baselines.copy(flavour) as node:
        for scenario, finding_id in faults.items():
            runnable(scenario).damage(node)
            node.hand_over()
            run_command(node, found(kwarden, node, finding_id))
        assert_starts_with_its_records(kwarden, node, baselines)


def test_root_owned_files_are_given_back(kwarden, baselines):
    if not host.IS_ROOT:
        unavailable("needs root, to make files that the broker does not own")
    with baselines.copy(NEWEST) as node:
        for path in files.segments(files.partition(node.dirs[0]))[:2]:
            node.give_to_root(path, 0o644)
        run_command(node, found(kwarden, node, "access.denied"))
        assert_starts_with_its_records(kwarden, node, baselines)


def test_a_disk_of_another_cluster_is_taken_out_of_log_dirs(kwarden, baselines):
    with baselines.copy(NEWEST) as node:
        stranger = node.root / "disk3"
        stranger.mkdir()
        (stranger / "meta.properties").write_text("version=1\nnode.id=1\ncluster.id=YW5vdGhlci1jbHVzdGVyLQ\n")
        listed = [*map(str, node.dirs), str(stranger)]
        node.set("log.dirs", ",".join(listed))
        node.hand_over()

        remedy = found(kwarden, node, "meta.cluster_id_mismatch")["remedy"]
        odd, key = re.search(r"right disk at (\S+), or take that dir out of (\S+)\.", remedy).groups()
        node.set(key, ",".join(path for path in listed if path != odd))
        assert_starts_with_its_records(kwarden, node, baselines)


def test_a_renumbered_node_gets_its_id_back(kwarden, baselines):
    with baselines.copy(NEWEST, layouts.BROKER_ONLY) as node:
        node.set("node.id", 7)
        node.set(*re.search(r"Set (\S+)=(\d+) at", found(kwarden, node, "meta.node_id_mismatch")["remedy"]).groups())
        assert_starts_with_its_records(kwarden, node, baselines)


def test_reordered_log_dirs_get_a_metadata_log_dir(kwarden, baselines, runnable):
    with runnable("log-dirs-reordered").prepare(baselines, NEWEST) as node:
        node.set(*re.search(r"Set (\S+)=(\S+) in", found(kwarden, node, "metadata.misplaced")["remedy"]).groups())
        assert_starts_with_its_records(kwarden, node, baselines)


def test_a_volume_that_was_not_mounted_is_mounted(kwarden, baselines, can_mount):
    with baselines.copy(ZOOKEEPER) as node:
        disk = mounts.move_to_own_disk(node, node.dirs[1])
        subprocess.run(["umount", disk], check=True)
        (node.root / "fstab").write_text(f"{disk}.img {disk} ext4 loop,nofail 0 0\n")
        node.surroundings.env["LIBMOUNT_FSTAB"] = str(node.root / "fstab")
        node.hand_over()

        finding = found(kwarden, node, "mount.missing")
        run_command(node, finding)
        assert finding["effect"] == "unsafe"
        assert_starts_with_its_records(kwarden, node, baselines)


def test_a_log_dir_at_a_mount_point_moves_below_lost_and_found(kwarden, baselines, can_mount):
    with baselines.copy(NEWEST) as node:
        disk = mounts.move_to_own_disk(node, node.dirs[1])
        for path in list(node.dirs[1].iterdir()):
            path.rename(disk / path.name)
        node.dirs[1].rmdir()
        node.set("log.dirs", f"{node.dirs[0]},{disk}")

        finding = found(kwarden, node, "dir.foreign")
        run_command(node, finding)
        node.set("log.dirs", f"{node.dirs[0]}," + re.search(r"put (\S+) in the place of", finding["remedy"])[1])
        assert (disk / "lost+found").is_dir()
        assert_starts_with_its_records(kwarden, node, baselines)


def test_a_full_disk_loses_the_files_that_are_not_kafkas(kwarden, baselines, runnable):
    with runnable("disk-full-in-metadata-dir").prepare(baselines, NEWEST) as node:
        finding = found(kwarden, node, "space.full")
        assert "move files that are not Kafka's off it" in finding["remedy"]
        subprocess.run(["mv", f"{finding['subject']}/ballast", node.root], check=True)
        assert_starts_with_its_records(kwarden, node, baselines)


def test_recovery_is_left_to_run(kwarden, baselines):
    with baselines.copy(NEWEST, stage=KILLED) as node:
        assert found(kwarden, node, "shutdown.unclean")["remedy"].startswith("Let the recovery run")
        assert_starts_with_its_records(kwarden, node, baselines)


def test_the_descriptor_limit_is_raised(kwarden, baselines):
    with baselines.copy(NEWEST) as node:
        node.surroundings.open_files = 48
        finding = found(kwarden, node, "limit.open_files")
        assert finding["effect"] == "fails"

        # A process cannot raise its hard limit without a capability that even root may lack.
        advised = int(re.search(r"LimitNOFILE=(\d+)", finding["remedy"])[1])
        node.surroundings.open_files = min(advised, os.sysconf("SC_OPEN_MAX"))
        assert_starts_with_its_records(kwarden, node, baselines)


def test_the_broker_that_holds_the_lock_is_stopped(kwarden, baselines):
    with baselines.copy(NEWEST) as node:
        first = node.start()
        assert verdict.await_serving(node, first)
        pid = int(re.search(r"Stop process (\d+)", found(kwarden, node, "lock.held")["remedy"])[1])
        assert pid == first.pid
        os.kill(pid, signal.SIGTERM)
        first.wait()
        assert_starts_with_its_records(kwarden, node, baselines)
