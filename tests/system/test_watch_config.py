"""A server.properties that changes under the running daemon."""

from sample import storage
from support.daemon import entry_of
from support.lock_holder import hold_locks

from . import identity
from .clock import SteppedDaemon


def drop_second_dir(lab):
    lab.configure(f"log.dirs={lab.dirs[0]}", without="log.dirs")


def is_former(report, path):
    return path in report.paths and not report.dir(path)["configured"]


def test_an_edit_that_would_fail_the_next_start_is_found_and_clears_when_undone(node):
    daemon = SteppedDaemon(node)
    config = node.config.read_text()

    node.configure("node.id=99", without="node.id")
    daemon.expect_that(lambda report: report.outcome == "fails")

    node.config.write_text(config)
    assert daemon.expect().outcome == "starts"


def test_a_dir_that_is_added_is_scanned(node):
    daemon = SteppedDaemon(node)
    new = node.data / "3/kafka"
    storage.write_log_dir(new, range(10, 12))
    node.hand_over()

    identity.use_dirs(node, *node.dirs, new)

    assert daemon.expect_that(lambda report: new in report.paths and report.dir(new)["partitions"] == 2).ids == []


def test_a_dir_that_is_dropped_while_the_broker_is_stopped_goes_with_its_findings(node):
    (node.dirs[1] / "backup").mkdir()
    daemon = SteppedDaemon(node)

    drop_second_dir(node)

    assert "dir.foreign" not in daemon.expect_that(lambda report: report.paths == node.dirs[:1]).ids
    assert daemon.transitions("dir.foreign") == ["critical", "cleared"]
    assert "Its dir is no longer watched." in daemon.log


def test_a_dropped_dir_stays_watched_until_the_broker_that_holds_it_ends(lab, mounts):
    disk = mounts.node_on_disks()
    broker = hold_locks(lab)
    daemon = SteppedDaemon(lab)
    drop_second_dir(lab)
    daemon.expect_that(lambda report: is_former(report, lab.dirs[1]))

    disk.fill()
    assert daemon.expect_that(lambda report: "space.full" in report.ids).finding("space.full").effect is None

    broker.kill()
    assert "space.full" not in daemon.wait_for(lambda report: report.paths == lab.dirs[:1]).ids


def test_a_dropped_dir_whose_disk_dies_under_the_broker_is_reported_and_not_forgotten(lab, mounts):
    disk = mounts.node_on_disks("xfs")
    broker = hold_locks(lab)
    daemon = SteppedDaemon(lab)
    drop_second_dir(lab)
    daemon.expect_that(lambda report: is_former(report, lab.dirs[1]))

    disk.shut_down()
    daemon.expect_that(lambda report: "fs.shutdown" in report.ids)

    broker.kill()
    assert "fs.shutdown" not in daemon.wait_for(lambda report: report.paths == lab.dirs[:1]).ids


def test_while_the_config_is_gone_the_dirs_stay_watched_and_their_findings_are_held(lab, mounts):
    disk = mounts.node_on_disks()
    (lab.dirs[0] / "backup").mkdir()
    daemon = SteppedDaemon(lab)
    aside = lab.config.rename(lab.root / "aside")

    report = daemon.expect_that(lambda report: is_former(report, lab.dirs[0]))
    assert (report.outcome, entry_of(report, "dir.foreign")["held"]) == ("fails", True)
    disk.fill()
    daemon.expect_that(lambda report: "space.full" in report.ids)

    aside.rename(lab.config)
    report = daemon.expect("dir.foreign", "space.full")
    assert entry_of(report, "dir.foreign")["since"] == entry_of(daemon.first, "dir.foreign")["since"]
    assert daemon.transitions("dir.foreign") == ["critical"]


def test_a_config_that_appears_after_the_start_is_picked_up(node):
    aside = node.config.rename(node.root / "aside")
    daemon = SteppedDaemon(node)
    assert (daemon.first.outcome, daemon.first.paths) == ("unknown", [])

    aside.rename(node.config)

    daemon.expect_that(lambda report: not report.ids and report.paths == node.dirs)
