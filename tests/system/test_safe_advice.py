"""Advice that must not be given, and doubts that must not block."""

import os
import shutil

import pytest

from sample import storage
from support import host
from support.daemon import Daemon
from support.lock_holder import hold_locks

from . import damage, identity


def test_a_directory_that_is_not_plainly_kafkas_is_never_changed_throughout(node):
    stranger = node.root / "lib"
    (stranger / "postgresql").mkdir(parents=True)
    stranger.chmod(0o555)
    identity.use_dirs(node, *node.dirs, stranger)

    assert "give that one directory" in node.gate().finding("access.denied").remedy


def test_a_controllers_only_snapshot_is_not_set_aside(node):
    identity.make_voter(node)
    log = node.dirs[0] / storage.METADATA_LOG
    for suffix in ("log", "index", "timeindex"):
        (log / storage.segment_name(0, suffix)).rename(log / storage.segment_name(1, suffix))
    next(log.glob("*.checkpoint")).write_bytes(bytes(100))

    finding = node.gate().only("metadata.snapshot_damaged")

    assert finding.command is None and "another controller" in finding.remedy


def test_the_id_of_disks_that_were_swapped_in_is_not_advised(pinned):
    for log_dir in pinned.dirs:
        storage.write_meta(log_dir, node_id=4)

    assert "node.id=4" not in pinned.gate().finding("meta.node_id_mismatch").remedy


def test_a_full_disk_does_not_hide_that_a_controller_has_lost_its_log(lab, mounts):
    disk = mounts.disk(lab.data / "1")
    lab.write_node()
    identity.make_voter(lab)
    identity.pin(lab)
    shutil.rmtree(lab.dirs[0] / storage.METADATA_LOG)
    disk.fill()

    result = lab.gate()

    assert (result.status, result.ids) == (2, ["space.full", "pin.metadata_lost"])


@pytest.mark.parametrize("call", ["faccessat2", "statx"])
def test_a_system_call_that_a_container_filters_is_no_permission_fault(node, call):
    (node.dirs[1] / ".lock").touch()
    node.sanitizer_options += ":detect_leaks=0"  # LeakSanitizer cannot work under a tracer.

    result = node.gate(under=[host.tool("strace"), "-fqq", "-o", "/dev/null", "-e", f"inject={call}:error=EPERM"])

    assert (result.ids, result.dir(node.dirs[1])["shutdown"]) == ([], "clean")


@pytest.mark.needs_root
def test_root_is_only_warned_of_a_limit_that_its_start_script_may_raise(lab):
    lab.write_node(segments=20)

    result = lab.gate(uid=0, under=[host.tool("prlimit"), "--nofile=100"])

    assert (result.status, result.finding("limit.open_files").effect) == (0, "starts")


def test_a_jar_that_is_too_old_for_the_config_is_not_believed(node):
    identity.make_voter(node, dynamic=True)
    (node.root / "kafka/libs").mkdir()
    (node.root / "kafka/libs/kafka_2.13-3.6.2.jar").touch()
    node.version = None

    result = node.gate()

    assert (result.status, result.ids) == (0, ["version.unknown"])


def test_a_command_that_moves_files_under_a_running_broker_comes_with_a_stop(node):
    (node.dirs[1] / "backup").mkdir()
    hold_locks(node)

    assert node.check().only("dir.foreign").remedy.startswith("Stop the broker first.")


def test_a_partition_is_moved_out_only_once_the_broker_has_stopped(node):
    os.truncate(damage.segment(node), 2**31)
    (node.dirs[0] / f"old-0.{'a' * 32}-stray").mkdir()
    hold_locks(node)

    result = node.check()

    for finding_id in ("segment.too_large", "partition.stray"):
        assert result.finding(finding_id).remedy.startswith("Stop the broker first.")


def test_no_command_is_given_beside_a_running_broker(node):
    identity.damage(node.dirs[1])
    assert node.check().only("meta.empty").command
    hold_locks(node)

    finding = node.check().only("meta.empty")

    assert finding.command is None and finding.remedy.startswith("Stop the broker first.")


def test_no_command_for_root_names_a_path_that_the_brokers_user_can_turn_into_a_link(node):
    log = node.dirs[0] / storage.METADATA_LOG
    for path in (log / "quorum-state", node.dirs[0] / "bootstrap.checkpoint", node.dirs[0] / "orders-0/notes.log",
                 node.dirs[0] / "orders-2/partition.metadata", node.dirs[0] / "orders-4/leader-epoch-checkpoint",
                 node.dirs[1] / "replication-offset-checkpoint", next(log.glob("*.checkpoint"))):
        path.write_bytes(bytes(20))
    (node.dirs[0] / "backup").mkdir()
    os.mkfifo(node.dirs[1] / ".lock")
    damage.segment(node).chmod(0o400)
    storage.write_meta(node.dirs[1], cluster_id=storage.CLUSTER_ID + " ")

    result = node.gate()

    assert len(result.findings) == 11
    assert {finding.command for finding in result.findings} == {None, identity.fix_command(node)}


@pytest.mark.parametrize("fault", ["torn", "zeros"])
def test_a_bad_tail_is_mended_without_a_recovery_of_the_whole_dir(lab, fault):
    lab.write_node(kraft=False)
    os.truncate(damage.segment(lab), damage.segment(lab).stat().st_size + (10 if fault == "torn" else 4096))

    remedy = lab.gate().findings[0].remedy

    assert f"Move {damage.ACTIVE:020}.index out" in remedy and storage.MARKER not in remedy


@identity.both_modes
@pytest.mark.parametrize("name, beside", [("kafka", None), ("kafka-1", None), ("kafka", "backup-2024")])
def test_a_config_that_is_one_level_too_high_is_not_mended_by_moving_the_log_dir(lab, kraft, name, beside):
    lab.dirs[1] = lab.data / "2" / name
    lab.write_node(kraft)
    real = lab.dirs[1]
    if beside:
        (real.parent / beside).mkdir()
    identity.use_dirs(lab, lab.dirs[0], real.parent)

    result = lab.gate()

    remedy = result.finding("dir.foreign").remedy
    assert result.status == 2 and f"such as {real}," in remedy and remedy.endswith("Move nothing.")
    assert not [finding.id for finding in result.findings if finding.command or "--ignore-formatted" in finding.remedy]


def second_copy(node, segments, epochs="0\n1\n0 0\n"):
    """Write orders-0 once more, later than the first, which has offsets 0 to 7 and only leader epoch 0."""
    copy = storage.write_partition(node.dirs[1], "orders", 0, segments)
    (copy / "leader-epoch-checkpoint").write_text(epochs)
    return copy


@pytest.mark.parametrize("killed", [False, True], ids=["stopped", "killed"])
@pytest.mark.parametrize("segments, keeps_first", [(0, True), (1, True), (3, False)])
def test_of_two_copies_the_one_with_all_the_records_is_kept(node, segments, keeps_first, killed):
    copies = [node.dirs[0] / "orders-0", second_copy(node, segments)]
    if killed:
        damage.kill(node)

    finding = node.gate().finding("partition.duplicate")

    kept, moved = copies if keeps_first else reversed(copies)
    assert finding.remedy.startswith(f"Keep {kept}, which has every offset of the other. Move {moved} out")
    assert "That copy has offsets 0 to 7 (" in finding.message
    assert f"this one has {f'offsets 0 to {4 * segments - 1}' if segments else 'no records'} (" in finding.message


def test_a_longer_copy_that_was_made_anew_does_not_displace_the_old_one(node):
    second_copy(node, 3, epochs="0\n1\n5 0\n")

    finding = node.gate().only("partition.duplicate")

    assert finding.remedy.startswith("Each may have records that the other lacks")
    assert "epochs 5 to 5" in finding.message


@pytest.mark.parametrize("flaw", ["has diverged", "lacks its middle"])
def test_nor_does_one_that_only_spans_its_offsets(node, flaw):
    copy = second_copy(node, 3, epochs="0\n2\n0 0\n5 2\n" if flaw == "has diverged" else "0\n1\n0 0\n")
    if flaw == "lacks its middle":
        os.truncate(copy / storage.segment_name(4), 0)
        os.truncate(copy / storage.segment_name(0), damage.batch_size(node))

    assert node.gate().only("partition.duplicate").remedy.startswith("Each may have records that the other lacks")


def test_status_too_says_to_stop_the_broker_first(node):
    (node.dirs[1] / "backup").mkdir()
    hold_locks(node)
    Daemon(node).wait_for(lambda report: "dir.foreign" in report.ids)

    assert "Fix: Stop the broker first. Move it out." in node.run("status").stdout
