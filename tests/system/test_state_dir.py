"""The state dir: trouble with it never blocks, its format lasts, and root leaves nothing of its own in it."""

import fcntl
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import host
from support.daemon import Daemon
from support.processes import Process

from . import identity
from .identity import AS_BROKER, assert_passes, pin, pins

# Written by the first release that had pins. It is never to be changed.
FORMAT_1 = Path(__file__).with_name("pins-format-1.json")


def assert_only_warns(node, *options):
    result = node.gate(*options)
    assert (result.status, result.outcome, result.only("pin.unavailable").severity) == (0, "starts", "warning")


def edit(path, change):
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))


def test_a_missing_state_dir_is_a_warning_of_a_check_and_the_gate_makes_it(node):
    node.state.rmdir()

    result = node.check()

    assert (result.status, result.only("pin.unavailable").subject) == (1, str(node.state))
    assert "The gate creates it" in result.only("pin.unavailable").remedy
    pin(node)


def test_a_state_dir_that_cannot_be_made_only_warns(node):
    (node.root / "closed").mkdir(mode=0o555)
    node.state = node.root / "closed/state"

    assert_only_warns(node)


def test_a_file_in_the_place_of_the_state_dir_only_warns(node):
    node.state.rmdir()
    node.state.touch()

    assert_only_warns(node)


@pytest.mark.parametrize("mode", [0o555, 0], ids=oct)
def test_a_closed_state_dir_only_warns(pinned, mode):
    pinned.state.chmod(mode)

    assert_only_warns(pinned)


def test_pins_that_can_only_be_read_still_block(pinned):
    pinned.state.chmod(0o555)
    identity.format_anew(pinned.dirs[1])

    assert pinned.gate().status == 2


def test_a_full_disk_under_the_state_dir_only_warns_and_leaves_the_old_pins(node, mounts):
    disk = mounts.disk(node.root / "var")
    node.state = disk.path / "kwarden"
    pin(node)
    before = identity.state(node)
    disk.fill()
    identity.drain(node.dirs[1])

    assert_only_warns(node)

    assert identity.state(node) == before and not list(node.state.glob("*.kwarden-new"))


def test_a_writer_that_never_releases_the_lock_only_warns(pinned):
    fcntl.lockf(pinned.cleanup.enter_context((pinned.state / ".kwarden-write.lock").open("w")), fcntl.LOCK_EX)

    result = pinned.gate("--set", "agent.io_timeout=1s", troubled=True)

    assert result.status == 0 and "pin.unavailable" in result.ids


# Takes every lock that it is allowed, on each dir and on all that is in it, and reads from what it can.
STRANGER = """
import contextlib, fcntl, os, sys
for top in sys.argv[2:]:
    for path in [top, *(os.path.join(top, name) for name in os.listdir(top))]:
        for access, kind in (os.O_RDONLY, fcntl.LOCK_SH), (os.O_WRONLY, fcntl.LOCK_EX):
            with contextlib.suppress(OSError):
                fd = os.open(path, access | os.O_NONBLOCK)
                with contextlib.suppress(OSError):
                    fcntl.flock(fd, int(sys.argv[1]) | fcntl.LOCK_NB)
                fcntl.lockf(fd, kind | fcntl.LOCK_NB)
print("locked", flush=True)
sys.stdin.read()
"""


@pytest.mark.needs_root
@pytest.mark.parametrize("kind, opened", [(fcntl.LOCK_EX, False), (fcntl.LOCK_SH, False), (fcntl.LOCK_SH, True)],
                         ids=["exclusive", "shared", "after chmod -R a+r"])
def test_the_locks_of_another_user_hold_up_nothing_and_pass_for_no_daemon(pinned, kind, opened):
    quick = "--set", "agent.io_timeout=5s"
    first = Daemon(pinned, interval="1h")
    first.wait_for(bool)
    first.stop()
    if opened:
        host.call("chmod", "-R", "a+r", pinned.state, pinned.run_dir)
    stranger = Process([sys.executable, "-c", STRANGER, str(kind), pinned.state, pinned.run_dir],
                       stdin=subprocess.PIPE, stdout=subprocess.PIPE, **host.credentials(host.STRANGER_UID))
    pinned.cleanup.callback(stranger.kill)
    assert stranger.stdout.readline() == b"locked\n"

    assert "the daemon is not running" in pinned.run("status").stderr
    assert pinned.run("bypass", *quick).stderr == "" and (pinned.state / "bypass.json").exists()
    identity.drain(pinned.dirs[1])
    assert_passes(pinned, *quick)
    assert pins(pinned)[pinned.dirs[1]]["partitions"] == 0

    (pinned.run_dir / "report.json").unlink()
    Daemon(pinned, interval="1h").wait_for(bool)
    assert pinned.run("status", uid=host.STRANGER_UID).status == 0
    assert pinned.run("run", pinned.config).status == 2


@pytest.mark.needs_root
def test_a_lock_file_of_the_dirs_former_owner_is_replaced(pinned):
    os.chown(pinned.state / ".kwarden-write.lock", host.STRANGER_UID, host.STRANGER_UID)
    identity.drain(pinned.dirs[1])

    assert_passes(pinned)

    assert pins(pinned)[pinned.dirs[1]]["partitions"] == 0


def note_stop(lab):
    lab.env.update(SERVICE_RESULT="timeout", EXIT_CODE="killed")
    return lab.run("note-stop", *lab.common_options())


WRITERS = {
    "bypass": ("bypass.json", lambda lab: lab.run("bypass")),
    "bypass --undo": ("bypass.json", lambda lab: lab.run("bypass", "--undo")),
    "mute": ("mutes.json", lambda lab: lab.run("mute", lab.dirs[0], "--for", "1h")),
    "note-stop": ("last-stop.json", note_stop),
}


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("version, words", [(2, "a newer kwarden wrote it"), (1, "Input/output error")],
                         ids=["newer", "unreadable"])
def test_a_file_that_is_newer_or_cannot_be_read_is_named_and_left_alone(lab, inject, writer, version, words):
    name, write = WRITERS[writer]
    text = json.dumps({"format": version, "mutes": [], "later": "x" * 5000 * (version - 1)})
    (lab.state / name).write_text(text)
    if version == 1:
        inject("read_error", lab.state / name)

    result = write(lab)

    assert (lab.state / name).read_text() == text and words in result.stderr


CORRUPT = {
    "empty": lambda path: path.write_bytes(b""),
    "NUL-filled": lambda path: path.write_bytes(bytes(900)),
    "cut short": lambda path: os.truncate(path, 300),
    "other JSON": lambda path: path.write_text("[1, 2]"),
    "deeply nested": lambda path: path.write_text("[" * 100000),
    "bad field": lambda path: edit(path, lambda document: document["pins"][0].update(node_id="three")),
    "long path": lambda path: edit(path, lambda document: document["pins"][0].update(path="/x" * 9000)),
    "huge": lambda path: os.truncate(path, 1 << 36),
    "FIFO": lambda path: (path.unlink(), os.mkfifo(path)),
    "directory": lambda path: (path.unlink(), path.mkdir()),
}


@pytest.mark.parametrize("spoil", CORRUPT.values(), ids=CORRUPT)
def test_corrupt_pins_warn_once_and_are_set_aside(pinned, spoil):
    path = pinned.state / "pins.json"
    spoil(path)
    inode = path.stat().st_ino

    assert_only_warns(pinned)

    assert (pinned.state / "pins.json.damaged").stat().st_ino == inode
    pin(pinned)


def test_corrupt_pins_do_not_cancel_a_refusal(pinned):
    (pinned.state / "pins.json").write_text("{")
    identity.damage(pinned.dirs[1])

    result = pinned.gate()

    assert (result.status, result.ids) == (2, ["meta.empty", "pin.unavailable"])


def test_pins_of_a_newer_format_only_warn_and_are_left_alone(pinned):
    edit(pinned.state / "pins.json", lambda document: document.update(format=2))
    before = identity.footprint(pinned)

    assert_only_warns(pinned)

    assert pinned.run("accept", "--all").status == 3
    assert identity.footprint(pinned) == before


def test_fields_that_a_later_release_added_are_kept(pinned):
    edit(pinned.state / "pins.json", lambda document: [each.update(later=1) for each in (document, *document["pins"])])
    identity.drain(pinned.dirs[1])

    assert_passes(pinned)

    entry = pins(pinned)[pinned.dirs[1]]
    assert (entry["partitions"], entry["later"], identity.state(pinned)["later"]) == (0, 1, 1)


def test_pins_of_format_1_still_block_and_still_repair(lab, mounts):
    mounts.set_host_name("kafka-3")
    mounts.set_machine_id("0123456789abcdef" * 2)
    lab.data.mkdir()
    mounts.bind(lab.data, Path("/mnt"))
    lab.dirs = [Path("/mnt/1/kafka"), Path("/mnt/100% 2/kafka")]
    lab.write_node()
    identity.make_voter(lab, dynamic=True)
    shutil.copy(FORMAT_1, lab.state / "pins.json")
    assert lab.check().ids == []

    before = [identity.damage(log_dir) for log_dir in lab.dirs]
    identity.restore(lab, "--force")  # The pins are of another filesystem.
    assert [identity.keys(log_dir) for log_dir in lab.dirs] == before

    identity.format_anew(lab.dirs[1])
    assert lab.gate().ids == ["pin.wiped"]


def owners(path):
    return {(each.lstat().st_uid, each.lstat().st_gid) for each in (path, *path.iterdir())}


@pytest.mark.needs_root
@pytest.mark.parametrize("options", [(), AS_BROKER], ids=["alone", "with --user"])
def test_root_leaves_nothing_of_its_own_in_the_brokers_state_dir(node, options):
    broker = {(host.BROKER.pw_uid, host.BROKER.pw_gid)}

    assert node.gate(*options, uid=0).status == 0
    assert pins(node) and owners(node.state) == broker

    assert node.run("accept", "--all", *options, uid=0).status == 0
    assert not pins(node) and owners(node.state) == broker


@pytest.mark.needs_root
def test_root_makes_the_state_dir_for_the_broker(node):
    node.state.rmdir()

    assert node.gate(*AS_BROKER, uid=0).ids == []

    assert pins(node) and owners(node.state) == {(host.BROKER.pw_uid, host.BROKER.pw_gid)}


@pytest.mark.needs_root
def test_root_follows_no_link_of_the_broker_to_a_dir_of_roots(node):
    target = node.root / "roots"
    target.mkdir()
    node.kept_by_root.add(target)
    node.state.rmdir()
    node.state.symlink_to(target)
    os.lchown(node.state, host.BROKER.pw_uid, host.BROKER.pw_gid)

    result = node.gate(*AS_BROKER, uid=0)

    assert (result.status, result.ids, os.listdir(target)) == (0, ["pin.unavailable"], [])
