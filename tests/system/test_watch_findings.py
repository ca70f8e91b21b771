"""The life of a finding: raised once, changed, and cleared once."""

from support import host
from support.daemon import entry_of
from support.lock_holder import hold_locks

from . import identity
from .clock import HOUR, MINUTE, SteppedDaemon


def leave_free(daemon, disk, percent):
    """Return the report that has seen it."""
    with daemon.paused():
        (disk.path / "ballast").unlink(missing_ok=True)
        host.call("sync", "-f", disk.path)
        disk.leave_free(percent)

    def has_seen_it(report):
        entry = report.dir(disk.path / "kafka")
        return abs(100 * entry["free_bytes"] / entry["total_bytes"] - percent) < 0.2

    return daemon.expect_that(has_seen_it)


def test_a_finding_keeps_its_since_until_it_clears_and_gets_a_new_one_when_it_returns(node):
    daemon = SteppedDaemon(node)
    foreign = node.dirs[1] / "backup"

    foreign.mkdir()
    since = entry_of(daemon.expect("dir.foreign"), "dir.foreign")["since"]
    later = daemon.step(3)
    assert daemon.first.report["time"] < since == entry_of(later, "dir.foreign")["since"] < later.report["time"]

    foreign.rmdir()
    daemon.expect()
    foreign.mkdir()
    assert entry_of(daemon.expect("dir.foreign"), "dir.foreign")["since"] > later.report["time"]
    assert daemon.transitions() == ["critical", "cleared", "critical"]


def test_a_round_finds_a_foreign_dir_and_a_damaged_meta_file_beside_a_running_broker(node):
    hold_locks(node)
    daemon = SteppedDaemon(node)
    assert daemon.first.ids == []

    (node.dirs[0] / "backup").mkdir()
    daemon.expect("dir.foreign")
    identity.damage(node.dirs[1])

    assert daemon.expect_that(lambda report: len(report.ids) == 2).ids == node.check().ids


def test_damage_inside_a_partition_waits_for_the_scan_and_its_repair_shows_ten_times_as_soon(node):
    daemon = SteppedDaemon(node, "--set", "agent.scan_interval=30m")
    path = node.dirs[1] / "orders-1/partition.metadata"
    sound = path.read_text()

    path.write_text("junk")
    assert daemon.step(3).ids == []
    daemon.step(seconds=27 * MINUTE)
    daemon.wait_for(lambda report: report.outcome != "starts")

    path.write_text(sound)
    daemon.step(seconds=3 * MINUTE)
    daemon.wait_for_ids()


def test_free_space_that_hovers_at_the_threshold_does_not_flap(lab, mounts):
    disk = mounts.node_on_disks()
    daemon = SteppedDaemon(lab, "--set", "findings.space.filling=off")

    assert leave_free(daemon, disk, 15.5).ids == []
    for percent in (14.5, 15.5, 14.5, 16.5):
        assert leave_free(daemon, disk, percent).ids == ["space.low"]
    assert leave_free(daemon, disk, 17.5).ids == []

    assert daemon.transitions() == ["warning", "cleared"]


def test_a_change_of_severity_is_one_transition_and_does_not_flap_either(lab, mounts):
    disk = mounts.node_on_disks()
    daemon = SteppedDaemon(lab, "--set", "findings.space.filling=off")

    reports = [leave_free(daemon, disk, percent) for percent in (10, 4.5, 5.5, 4.5, 7)]

    assert len({entry_of(report, "space.low")["since"] for report in reports}) == 1
    assert daemon.transitions() == ["warning", "now critical", "now warning"]


def test_a_sawtooth_across_the_threshold_is_held_once_it_has_come_back_twice(lab, mounts):
    disk = mounts.node_on_disks()
    daemon = SteppedDaemon(lab, "--set", "findings.space.filling=off")

    for percent in (10, 30) * 4:
        report = leave_free(daemon, disk, percent)
    assert entry_of(report, "space.low")["held"]
    assert daemon.transitions() == ["warning", "cleared", "warning", "cleared", "warning"]

    daemon.step(seconds=HOUR // 2)
    daemon.wait_for_ids()


def test_what_lies_on_a_dead_disk_is_held_and_not_cleared(lab, mounts):
    disk = mounts.node_on_disks("xfs")
    (lab.dirs[1] / "backup").mkdir()
    (lab.dirs[1] / "orders-1/partition.metadata").write_text("junk")
    daemon = SteppedDaemon(lab)
    standing = daemon.first.ids

    disk.shut_down()
    report = daemon.expect("fs.shutdown", *standing)
    assert [entry_of(report, name)["held"] for name in standing] == [True, True]

    with daemon.paused():
        disk.unmount()
        disk.mount()
    daemon.expect(*standing)
    daemon.wait_for(lambda report: not any(entry["held"] for entry in report.report["findings"]))
    assert [daemon.transitions(name) for name in standing] == [["critical"], ["critical"]]
