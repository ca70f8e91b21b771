"""The daemon keeps the pins current, and never lets a damaged dir rewrite its own."""

import pytest

from sample import storage
from support import host
from support.lock_holder import hold_locks
from support.wait import wait_until

from . import identity
from .clock import SteppedDaemon

SCAN_EACH_ROUND = ("--set", "agent.scan_interval=1m")


def wait_for_pin(lab, log_dir, partitions):
    wait_until(lambda: identity.pins(lab).get(log_dir, {}).get("partitions") == partitions,
               f"{log_dir} is pinned with {partitions} partitions")


def add_partition(daemon, log_dir):
    with daemon.paused():
        storage.write_partition(log_dir, "news", 0)
    daemon.step(2)


def test_it_pins_a_node_that_no_gate_has_seen_so_that_the_gate_then_blocks_a_wiped_dir(node):
    daemon = SteppedDaemon(node)
    wait_for_pin(node, node.dirs[1], 3)
    daemon.stop()

    identity.format_anew(node.dirs[1])

    assert node.gate().outcome == "unsafe"


def test_the_pin_follows_the_partitions_that_a_running_broker_gains_and_loses(pinned):
    hold_locks(pinned)
    daemon = SteppedDaemon(pinned, *SCAN_EACH_ROUND)

    add_partition(daemon, pinned.dirs[1])
    wait_for_pin(pinned, pinned.dirs[1], 4)

    with daemon.paused():
        identity.drain(pinned.dirs[1])
    daemon.step(2)
    wait_for_pin(pinned, pinned.dirs[1], 1)


def take_one_partition(log_dir):
    host.call("rm", "-r", log_dir / "orders-1")


def change_directory_id(log_dir):
    storage.write_meta(log_dir, directory_id=identity.OTHER_DIRECTORY_ID)


def change_cluster(log_dir):
    storage.write_meta(log_dir, cluster_id=identity.OTHER_CLUSTER_ID)


def summary(entry):
    return entry["partitions"], entry["directory_id"]


@pytest.mark.parametrize("running, damage", [
    (False, identity.wipe), (False, identity.format_anew), (False, take_one_partition), (False, change_directory_id),
    (True, identity.damage), (True, change_cluster)])
def test_a_damaged_dir_does_not_rewrite_its_pin(pinned, running, damage):
    if running:
        hold_locks(pinned)
    daemon = SteppedDaemon(pinned, *SCAN_EACH_ROUND)
    before = identity.pins(pinned)[pinned.dirs[1]]

    with daemon.paused():
        damage(pinned.dirs[1])
    sound = (3, before["directory_id"])
    daemon.expect_that(lambda report: report.ids or summary(report.dir(pinned.dirs[1])) != sound)
    daemon.step(3)
    wait_until(lambda: not daemon.workers(), "the pins have had their turn")

    assert identity.pins(pinned)[pinned.dirs[1]] == before


def test_accept_is_taken_up_without_a_reload(pinned):
    identity.format_anew(pinned.dirs[1])
    daemon = SteppedDaemon(pinned)
    assert daemon.first.outcome == "unsafe"

    assert pinned.follow_kwarden(identity.accept_command(daemon.first.findings[0])).status == 0

    daemon.expect_that(lambda report: report.outcome == "starts")


def test_a_full_state_disk_costs_a_warning_and_the_pins_are_written_once_there_is_room(node, mounts):
    disk = mounts.disk(node.state)
    disk.fill()
    daemon = SteppedDaemon(node)
    assert daemon.wait_for_ids("pin.unavailable").report["status"] == "warning"

    (node.dirs[1] / "backup").mkdir()
    daemon.expect_that(lambda report: "dir.foreign" in report.ids)
    (node.dirs[1] / "backup").rmdir()
    daemon.expect("pin.unavailable")
    assert daemon.transitions("pin.unavailable") == ["warning"]

    (disk.path / "ballast").unlink()
    host.call("sync", "-f", disk.path)
    daemon.expect()
    wait_for_pin(node, node.dirs[1], 3)
    assert daemon.transitions("history.unsaved") == []
