"""Reloads, the daemon's end, and its claim on its dirs."""

import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

from support import host
from support.daemon import Daemon, entry_of, round_of
from support.processes import processes_naming
from support.wait import PATIENCE_SECONDS, wait_until

from .clock import SteppedDaemon


def add_settings(lab, text):
    before = lab.settings.read_text()
    lab.settings.write_text(before + text)
    return before


def test_a_reload_applies_the_new_settings_at_once_and_keeps_the_findings_that_stand(node):
    (node.dirs[1] / "backup").mkdir()
    node.configure("num.io.threads=1", "num.io.threads=2")
    daemon = SteppedDaemon(node)
    [other] = set(daemon.first.ids) - {"dir.foreign"}
    daemon.step()

    add_settings(node, f"{other} = off\n")
    daemon.reload()

    report = daemon.wait_for_ids("dir.foreign")
    assert entry_of(report, "dir.foreign")["since"] == entry_of(daemon.first, "dir.foreign")["since"]
    assert daemon.transitions("dir.foreign") == ["critical"]


def test_a_reload_changes_the_interval(node):
    sound = add_settings(node, "[agent]\ninterval = 1h\n")
    daemon = Daemon(node, interval=None)
    daemon.wait_for_ids()

    node.settings.write_text(sound + "[agent]\ninterval = 20ms\n")
    daemon.reload()

    daemon.wait_rounds(5)


def test_a_reload_scans_the_files(node):
    daemon = SteppedDaemon(node)
    (node.dirs[1] / "orders-1/partition.metadata").write_text("junk")

    daemon.reload()

    daemon.wait_for(lambda report: report.outcome != "starts")


def test_relative_paths_on_the_command_line_survive_a_reload(node):
    settings = node.settings
    node.settings, node.config = settings.relative_to(node.root), node.config.relative_to(node.root)
    daemon = SteppedDaemon(node, "--state-dir", "state", "--run-dir", "run")

    daemon.reload()

    assert daemon.step(2).ids == []
    assert "reloaded the settings" in daemon.log


def make_fifo(path):
    path.unlink()
    os.mkfifo(path)


BAD_SETTINGS = {
    "a bad value": lambda path: path.write_text("[agent]\nslow_write = soon\n"),
    "an unknown key": lambda path: path.write_text("[agent]\nslowness = 1s\n"),
    "binary junk": lambda path: path.write_bytes(b"\xff\x00[\n" * 9),
    "no file": lambda path: path.unlink(),
    "a FIFO": make_fifo,
}


@pytest.mark.parametrize("bad", BAD_SETTINGS)
def test_bad_settings_leave_the_old_ones_in_force_until_a_good_reload(node, bad):
    sound = node.settings.read_text()
    daemon = SteppedDaemon(node)

    BAD_SETTINGS[bad](node.settings)
    daemon.reload()
    daemon.wait_for(lambda report: "settings.invalid" in report.ids)

    # Only the old settings keep quiet about log dirs in a temporary directory.
    (node.dirs[1] / "backup").mkdir()
    report = daemon.expect_that(lambda report: "dir.foreign" in report.ids)
    assert set(report.ids) == {"dir.foreign", "settings.invalid"}

    node.settings.unlink(missing_ok=True)
    node.settings.write_text(sound)
    daemon.reload()
    daemon.wait_for_ids("dir.foreign")


def test_a_stream_of_reloads_raises_nothing_and_leaks_no_descriptor(node):
    daemon = SteppedDaemon(node)

    def descriptors():
        with daemon.paused():
            return len(os.listdir(f"/proc/{daemon.process.pid}/fd"))

    before = descriptors()
    for _ in range(20):
        number = round_of(daemon.latest())
        daemon.process.send_signal(signal.SIGHUP)
        daemon.process.send_signal(signal.SIGHUP)
        daemon.wait_for(lambda report: round_of(report) > number)

    assert daemon.transitions() == []
    wait_until(lambda: descriptors() <= before, "the descriptors are closed")


def test_sigint_ends_it_well_and_leaves_no_worker(node):
    daemon = Daemon(node)
    daemon.wait_rounds(2)

    daemon.process.send_signal(signal.SIGINT)

    assert daemon.process.wait(PATIENCE_SECONDS) == 0
    wait_until(lambda: not processes_naming(node.config), "the workers are gone")


@pytest.mark.parametrize("own, shared", [("--run-dir", "state_dir"), ("--state-dir", "run_dir")])
def test_a_second_daemon_on_the_same_dir_is_refused_and_names_the_first(node, own, shared):
    daemon = SteppedDaemon(node)
    daemon.step(2)

    result = node.run("run", node.config, own, node.root / "other")

    assert result.status == 2
    assert f"process {daemon.process.pid}," in result.stderr and f"agent.{shared}" in result.stderr
    assert daemon.step().report["agent"]["run_id"] == daemon.first.report["agent"]["run_id"]


def test_a_daemon_that_was_killed_keeps_no_successor_out(node):
    first = SteppedDaemon(node)
    with first.paused():
        first.process.kill()

    Daemon(node).wait_for(lambda report: report.report["agent"]["run_id"] != first.first.report["agent"]["run_id"])


def test_with_the_run_dir_on_a_full_disk_too_the_log_still_gets_the_findings(node, mounts):
    disk = mounts.disk(node.state)
    node.run_dir = disk.path / "run"
    node.run_dir.mkdir()
    disk.fill()
    daemon = Daemon(node)
    wait_until(lambda: "warning report.unwritten" in daemon.log, "it has warned")

    (node.dirs[1] / "backup").mkdir()

    wait_until(lambda: "critical dir.foreign" in daemon.log, "it has logged the finding")
    assert node.run("run", node.config).status == 2


def test_a_frozen_disk_on_which_the_lock_file_cannot_be_made_does_not_keep_it_from_starting(node, mounts):
    mounts.disk(node.state).freeze()

    assert Daemon(node, "--set", "agent.io_timeout=1s").wait_for(bool).paths == node.dirs


@pytest.mark.parametrize("own, removed", [("--run-dir", "state"), ("--state-dir", "run")])
def test_a_dir_that_was_removed_and_made_again_is_claimed_again(node, own, removed):
    daemon = SteppedDaemon(node)

    with daemon.paused():
        shutil.rmtree(node.root / removed)
        (node.root / removed).mkdir()
    daemon.advance(daemon.interval_s)
    daemon.wait_for(bool)
    daemon.expect()

    # A report need not wait for the worker that finds the dir unclaimed.
    lock = node.root / removed / f".kwarden-{removed}.lock"
    wait_until(lambda: lock.exists() and daemon.has_lock_on(lock), "it has claimed the new dir")
    assert node.run("run", node.config, own, node.root / "other").status == 2


@pytest.mark.parametrize("name", [".kwarden-running", ".kwarden-run.lock"])
def test_a_file_of_the_claim_that_was_removed_from_a_run_dir_in_memory_comes_back(node, name):
    node.run_dir = Path(node.cleanup.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm")))
    os.chown(node.run_dir, host.BROKER.pw_uid, host.BROKER.pw_gid)
    daemon = Daemon(node)
    daemon.wait_rounds(3)

    (node.run_dir / name).unlink()

    lock = node.run_dir / ".kwarden-run.lock"
    wait_until(lambda: lock.exists() and daemon.has_lock_on(lock) and node.run("status").status == 0,
               "it has claimed the dir again")


def test_a_mistyped_key_is_a_finding_from_the_start_and_holds_up_no_reload(node):
    sound = add_settings(node, "[agent]\nslow_wirte = 1s\n")
    (node.dirs[1] / "backup").mkdir()
    daemon = SteppedDaemon(node)
    assert "agent.slow_write" in daemon.first.finding("settings.invalid").message

    add_settings(node, "[findings]\ndir.foreign = off\n")
    daemon.reload()
    daemon.wait_for_ids("settings.invalid")

    node.settings.write_text(sound)
    daemon.reload()
    daemon.wait_for_ids("dir.foreign")


def test_a_reload_cannot_move_the_state_dir(node, monkeypatch):
    monkeypatch.setattr(node, "common_options", lambda: ["--config", node.settings, "--run-dir", node.run_dir])
    sound = add_settings(node, f"[agent]\nstate_dir = {node.state}\n")
    daemon = SteppedDaemon(node)

    node.settings.write_text(sound + f"[agent]\nstate_dir = {node.root}/other\n")
    daemon.reload()

    assert "Restart it" in daemon.wait_for_ids("settings.invalid").findings[0].message
    assert not (node.root / "other").exists()
