"""A real recovery, held still in the middle: what `status`, `wait` and `check` say of it, and of the next one."""

import json
import pty
import re
import select
import subprocess
from pathlib import Path

import pytest

from support import kwarden as program
from support.kafka import unflushed, verdict
from support.kafka.baseline import KILLED, STOPPED
from support.kafka.versions import Flavour
from support.schema import validated
from support.trees import copy_tree, remove_tree
from support.wait import wait_until

from .daemon import PATIENCE_S, watching

NEWEST = Flavour.named("4.4.0-kraft")
MIB = 1 << 20
WARNING = "Do not stop or kill the broker"


@pytest.fixture
def node(baselines):
    """Its first dir was stopped cleanly. Its second was not, and has batches so small that they take seconds."""
    with baselines.copy(NEWEST, stage=STOPPED) as node:
        node.update({"initial.broker.registration.timeout.ms": 120000, "log.retention.ms": -1,
                     "num.recovery.threads.per.data.dir": 1})
        remove_tree(node.dirs[1].parent)
        copy_tree(node.baseline / KILLED / node.dirs[1].parent.name, node.dirs[1].parent)
        for log in sorted(node.dirs[1].glob("*/"))[:2]:
            unflushed.append(log, 48 * MIB, 72, segment_bytes=32 * MIB)
        node.hand_over()
        yield node


def freeze_after_reading(broker, size):
    def has_read():
        return any(int((task / "io").read_text().split()[1]) > size
                   for task in Path(f"/proc/{broker.pid}/task").iterdir()
                   if (task / "comm").read_text().startswith("log-recovery"))
    wait_until(has_read, "it is recovering", seconds=PATIENCE_S, running=[broker], ignoring=OSError)
    broker.freeze()


def look(binary, node, command, *options):
    return program.run(binary, node, command, *(node.arguments() if command != "status" else []),
                       *node.common_options(), *options, seconds=PATIENCE_S)


def screen_of_wait(binary, node):
    """Return what it draws on a terminal, until it has drawn a bar over another."""
    master, slave = pty.openpty()
    seen = b""
    with (open(master, "rb", buffering=0) as screen, open(slave, "wb") as terminal,
          program.start(binary, node, "wait", *node.arguments(), *node.common_options(), stderr=terminal)):
        while not re.search(rb"\033\[A.*\n", seen):
            assert select.select([screen], [], [], PATIENCE_S)[0], seen
            seen += screen.read(4096)
    return seen.decode()


def test_a_recovery_is_followed_from_its_middle_and_its_speed_foretells_the_next(node, kwarden):
    clean, crashed = map(str, node.dirs)
    before = look(kwarden, node, "check", "--json")
    total = before["dirs"][1]["recovery_bytes"]
    assert "How long that takes is not known yet" in before.finding("shutdown.unclean").message

    broker = node.start()
    freeze_after_reading(broker, 16 * MIB)
    with watching(kwarden, node, {"agent.interval": "100ms", "agent.scan_interval": "1m"}) as daemon:
        report = daemon.wait_for(lambda report: report["dirs"][1]["recovery"])
        validated(report.report)
        progress = report["dirs"][1]["recovery"]
        assert (report["broker_state"], report["dirs"][0]["recovery"]) == ("unresponsive", None)
        assert (progress["state"], progress["total_bytes"], progress["remaining_seconds"]) == ("stalled", total, None)
        assert 8 * MIB < progress["done_bytes"] < total and not progress["whole_segments_only"]
        assert look(kwarden, node, "check", "--json")["dirs"][1]["recovery"]["done_bytes"] == progress["done_bytes"]

        percent = 100 * progress["done_bytes"] // total
        bar = rf"\[#+ +\] +{percent}%, \d+ MiB of \d+ MiB, STALLED"
        status = look(kwarden, node, "status").stdout
        assert WARNING in status and re.search(rf"{crashed} +{bar}", status), status
        screen = screen_of_wait(kwarden, node)
        assert WARNING in screen and re.search(rf"k2/kafka {bar}", screen), screen

        with program.start(kwarden, node, "wait", *node.arguments(), *node.common_options(),
                           log=node.root / "wait.log", stdout=subprocess.PIPE) as waiting:
            wait_until(lambda: f"recovering {crashed}: {percent}%" in waiting.output(), "it prints a plain line",
                       seconds=PATIENCE_S, running=[waiting])
            assert clean not in waiting.output() and "\033" not in waiting.output()

        broker.thaw()
        daemon.wait_for(lambda report: report["broker_state"] == "recovering")
        assert verdict.await_serving(node, broker, PATIENCE_S), broker.tail()
        daemon.wait_for(lambda report: report["broker_state"] == "serving" and not report["dirs"][1]["recovery"])
        saved = node.state / "recoveries.json"
        wait_until(saved.exists, "the speed is saved", seconds=PATIENCE_S)
        assert [(entry["path"], entry["bytes"], entry["threads"]) for entry in json.loads(saved.read_text())["dirs"]
                ] == [(crashed, total, 1)]

        broker.kill()
        report = daemon.wait_for(lambda report: report["dirs"][1]["recovery_seconds"])
    after = look(kwarden, node, "check", "--json")
    assert after["dirs"][1]["recovery_seconds"] == report["dirs"][1]["recovery_seconds"] > 0
    assert any("That takes about" in found["message"] for found in after["findings"] if found["subject"] == crashed)
