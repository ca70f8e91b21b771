"""Advice that must not be given, and doubts that must not block."""

import shutil

import pytest

from sample import storage

from . import host, identity
from .holder import hold_locks


def test_a_directory_that_is_not_plainly_kafkas_is_never_changed_throughout(node):
    stranger = node.root / "lib"
    (stranger / "postgresql").mkdir(parents=True)
    stranger.chmod(0o555)
    identity.use_dirs(node, *node.dirs, stranger)

    assert "-R" not in node.gate().finding("access.denied").command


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

    assert (result.status, result.ids) == (2, ["pin.metadata_lost", "space.full"])


@pytest.mark.parametrize("call", ["faccessat2", "statx"])
def test_a_system_call_that_a_container_filters_is_no_permission_fault(node, call):
    (node.dirs[1] / ".lock").touch()
    node.sanitizer_options += ":detect_leaks=0"  # LeakSanitizer cannot work under a tracer.

    result = node.gate(under=[host.tool("strace"), "-fqq", "-o", "/dev/null", "-e", f"inject={call}:error=EPERM"])

    assert (result.ids, result.dir(node.dirs[1])["shutdown"]) == ([], "clean")


def test_root_is_only_warned_of_a_limit_that_its_start_script_may_raise(lab):
    host.need_root()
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
