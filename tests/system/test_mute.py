"""`kwarden mute`, and what the daemon and the gate make of it."""

import json
import time

import pytest

from support.lock_holder import hold_locks
from support.wait import wait_until

from . import identity
from .clock import DAY, HOUR, SteppedDaemon


def mute(lab, path, duration="7d", **how):
    result = lab.run("mute", path, "--for", duration, **how)
    assert result.status == 0, result
    return result


def muted_paths(lab):
    path = lab.state / "mutes.json"
    return [entry["path"] for entry in json.loads(path.read_text())["mutes"]] if path.exists() else []


@pytest.fixture
def failing(node):
    """A daemon that has found the second dir to be bad."""
    (node.dirs[1] / "backup").mkdir()
    daemon = SteppedDaemon(node)
    assert daemon.first.report["status"] == "critical"
    return daemon


def test_a_muted_dir_no_longer_hides_the_next_failure(node, failing):
    mute(node, node.dirs[1])
    report = failing.expect("dir.muted")
    assert (report.report["status"], report.only("dir.muted").subject) == ("ok", str(node.dirs[1]))
    assert [bool(entry["muted_until"]) for entry in report.report["dirs"]] == [False, True]

    (node.dirs[0] / "backup").mkdir()

    assert failing.expect("dir.muted", "dir.foreign").report["status"] == "critical"


def test_the_gate_and_check_still_examine_a_muted_dir(node, failing):
    mute(node, node.dirs[1])
    failing.expect("dir.muted")

    for result in (node.gate(), node.check()):
        assert (result.status, result.ids) == (2, ["dir.foreign"])


def test_a_mute_ends_by_itself(node, failing):
    mute(node, node.dirs[1], "30m")
    failing.expect("dir.muted")

    assert failing.step(seconds=HOUR // 3).ids == ["dir.muted"]
    failing.step(seconds=HOUR // 6)

    failing.wait_for_ids("dir.foreign")


def test_undo_has_the_dir_scanned_again(node, failing):
    mute(node, node.dirs[1])
    failing.expect("dir.muted")

    assert node.run("mute", node.dirs[1], "--undo").status == 0

    failing.expect_that(lambda report: report.ids == ["dir.foreign"] and report.dir(node.dirs[1])["partitions"] == 3)
    assert muted_paths(node) == []


def test_a_muted_dir_is_not_probed_even_by_a_new_daemon_or_after_a_reload(lab, mounts):
    disk = mounts.node_on_disks()
    assert "no daemon reports" in mute(lab, lab.dirs[1]).stderr
    disk.freeze()

    daemon = SteppedDaemon(lab, "--set", "agent.scan_interval=1m")
    daemon.reload()

    assert daemon.step(3).ids == ["dir.muted"]
    wait_until(lambda: not daemon.workers(), "no worker is left, though one that wrote there would hang")


def test_muting_the_only_dir_does_not_make_the_broker_seem_stopped_until_it_has(lab):
    del lab.dirs[1:]
    lab.write_node()
    broker = hold_locks(lab)
    daemon = SteppedDaemon(lab)

    mute(lab, lab.dirs[0])
    assert daemon.expect("dir.muted").report["broker_running"]

    broker.kill()
    assert daemon.wait_for(lambda report: not report.report["broker_running"]).ids == ["dir.muted"]


def test_the_pin_of_a_muted_dir_outlasts_the_mute(pinned):
    hold_locks(pinned)
    daemon = SteppedDaemon(pinned, "--set", "agent.scan_interval=1m")
    before = (pinned.state / "pins.json").read_text()

    mute(pinned, pinned.dirs[1])
    daemon.expect("dir.muted")
    daemon.step(3)
    daemon.stop()

    assert (pinned.state / "pins.json").read_text() == before


@pytest.mark.needs_root
def test_a_mute_by_root_reaches_a_daemon_that_is_not(node, failing):

    mute(node, node.dirs[1], uid=0)

    failing.expect("dir.muted")


def test_a_path_is_muted_once_however_it_is_spelled_and_the_latest_duration_counts(node, failing):
    mute(node, f"{node.dirs[1]}/", "1d")
    [first] = json.loads((node.state / "mutes.json").read_text())["mutes"]
    mute(node, "data/./2//kafka", "3d")

    [second] = json.loads((node.state / "mutes.json").read_text())["mutes"]
    assert second["path"] == str(node.dirs[1])
    assert second["until"] - first["until"] == pytest.approx(2 * DAY, abs=HOUR)


def test_a_path_that_is_no_log_dir_is_refused_with_those_that_are(node, failing):
    result = node.run("mute", node.dirs[1].parent, "--for", "7d")

    assert (result.status, muted_paths(node)) == (3, [])
    assert f"watches {node.dirs[1]}" in result.stderr


@pytest.mark.parametrize("options", [
    [], ["--for", "soon"], ["--for", "0"], ["--for", "0.1ms"], ["--for", "-1d"], ["--for", "366d"], ["--for", ""],
    ["--for", "7d", "--undo"], ["/another", "--for", "7d"]], ids=" ".join)
def test_a_bad_command_line_changes_nothing(lab, options):
    mute(lab, lab.dirs[0])
    before = (lab.state / "mutes.json").read_text()

    result = lab.run("mute", lab.dirs[0], *options)

    assert (result.status, (lab.state / "mutes.json").read_text()) == (3, before)


def test_undoing_what_is_not_muted_is_a_warning(lab):
    result = lab.run("mute", lab.dirs[0], "--undo")

    assert result.status == 1 and "is not muted" in result.stderr


def test_a_damaged_list_mutes_nothing_is_a_finding_and_is_replaced_by_the_next_mute(node, failing):
    (node.state / "mutes.json").write_text('{"format": 1, "mutes": [{"path": 7}]}')
    failing.expect("dir.foreign", "mute.unavailable")

    mute(node, node.dirs[1])

    failing.expect("dir.muted")


def write_mutes(lab, paths, days):
    mutes = [{"path": str(path), "until": int(time.time()) + days * DAY} for path in paths]
    (lab.state / "mutes.json").write_text(json.dumps({"format": 1, "mutes": mutes}))


@pytest.mark.parametrize("days, ids", [(365, ["dir.muted"]), (366, [])])
def test_a_mute_that_is_dated_further_ahead_than_it_can_be_given_mutes_nothing(node, days, ids):
    write_mutes(node, node.dirs[1:], days)

    assert SteppedDaemon(node).first.ids == ids


def test_a_mute_too_many_names_the_limit(lab):
    write_mutes(lab, (f"/{number}" for number in range(1024)), 1)

    result = lab.run("mute", lab.dirs[0], "--for", "7d")

    assert result.status == 2 and "at most 1024 mutes" in result.stderr


def test_a_mute_that_cannot_be_written_says_so(lab, mounts):
    mounts.disk(lab.state).fill()

    result = lab.run("mute", lab.dirs[0], "--for", "7d")

    assert result.status == 2 and "No space left" in result.stderr


@pytest.mark.parametrize("running", [False, True], ids=["stopped", "running"])
def test_muting_the_metadata_dir_of_a_pinned_voter_raises_nothing_else(node, running):
    identity.make_voter(node)
    identity.pin(node)
    if running:
        hold_locks(node)
    daemon = SteppedDaemon(node)

    mute(node, node.dirs[0])
    daemon.expect("dir.muted")
    assert node.run("mute", node.dirs[0], "--undo").status == 0
    daemon.expect()

    assert daemon.transitions() == ["info", "cleared"]
