"""Faults that faults.c stands in for: quotas, slow disks, and kwarden's own crashes, which never block a start."""

import re

import pytest

from sample import storage
from support import host
from support.processes import processes_naming
from support.wait import wait_until


def damage_fatally(log_dir):
    (log_dir / "meta.properties").write_text("")


@pytest.mark.parametrize("fault", ["block_quota", "file_quota"])
def test_a_used_up_quota_is_named_although_the_disk_has_room(node, inject, fault):
    inject(fault, node.dirs[1])

    result = node.gate()

    finding = result.only("space.quota")
    assert (result.status, finding.effect) == (0, "degraded")
    assert host.BROKER.pw_name in finding.message and str(node.dirs[1]) in finding.message


def test_a_write_that_fails_only_at_the_sync_is_found(node, inject):
    inject("sync_error", node.dirs[1])

    assert node.gate().only("fs.write_failed").effect == "degraded"


def test_without_unnamed_files_the_probe_file_is_removed(node, inject):
    names, changed = sorted(node.data.rglob("*")), node.dirs[1].stat().st_mtime_ns
    inject("no_tmpfile")

    assert node.gate().ids == []
    assert sorted(node.data.rglob("*")) == names
    assert node.dirs[1].stat().st_mtime_ns != changed, "no named file was made"


def test_a_slow_disk_that_makes_progress_is_not_hung(lab, inject):
    lab.write_node(partitions=36)  # 18 partitions of 9 slow calls each take over 3 s.
    inject("slow", lab.dirs[1])

    result = lab.gate("--set", "agent.io_timeout=2s")

    assert result.seconds > 2
    assert (result.ids, result.dir(lab.dirs[1])["partitions"]) == ([], 18)


@pytest.mark.parametrize("fatal", [False, True], ids=["passes", "blocks on what it found"])
def test_past_its_timeout_the_gate_says_what_it_did_not_reach(lab, inject, fatal):
    lab.write_node(partitions=2)
    for number in range(30):
        storage.write_partition(lab.dirs[1], "slow", number, segments=8)
    if fatal:
        (lab.dirs[1] / "backup").mkdir()
    inject("slow", lab.dirs[1])

    result = lab.gate("--set", "gate.timeout=2s")

    finding = result.finding("probe.timeout")
    assert (finding.subject, finding.effect) == (str(lab.dirs[1]), "unknown")
    assert re.search(r"\d+ of its 31 partitions", finding.message)
    assert (result.status, result.ids) == ((2, ["dir.foreign", finding.id]) if fatal else (0, [finding.id]))
    assert result.dir(lab.dirs[0])["partitions"] == 1
    assert result.seconds < 8


def test_a_read_that_never_returns_is_a_hung_disk_and_its_worker_is_ended(node, inject):
    inject("stall", node.dirs[1])

    result = node.check("--set", "agent.io_timeout=2s")

    assert (result.status, result.only("disk.hung").effect) == (2, "unknown")
    wait_until(lambda: not processes_naming(node.config), "the worker is gone")


@pytest.mark.parametrize("fault", ["worker_crash", "no_third_fork"])
def test_the_loss_of_one_worker_is_said_and_does_not_block(node, inject, fault):
    inject(fault, node.dirs[1])

    result = node.gate(troubled=True)

    assert (result.status, result.outcome, result.only("probe.failed").subject) == (0, "unknown", str(node.dirs[1]))
    assert result.dir(node.dirs[0])["partitions"] == 3
    assert node.check(troubled=True).status == 3


@pytest.mark.parametrize("damaged", [0, 1], ids=["another dir", "its own dir"])
def test_a_crashing_worker_cancels_no_finding(node, inject, damaged):
    damage_fatally(node.dirs[damaged])
    inject("worker_crash", node.dirs[1])

    result = node.gate(troubled=True)

    assert (result.status, result.ids) == (2, ["meta.empty", "probe.failed"])


def test_a_gate_that_cannot_fork_lets_the_start_through(node, inject):
    damage_fatally(node.dirs[0])
    inject("no_fork")

    result = node.gate(troubled=True)

    assert (result.status, result.only("probe.failed").effect) == (0, "unknown")


@pytest.mark.parametrize("limit", ["--nofile=6", "--nofile=11", "--nofile=14", "--fsize=0"])
def test_a_gate_that_is_starved_blames_no_disk(node, limit):
    node.sanitizer_options += ":detect_leaks=0"  # LeakSanitizer needs descriptors of its own.

    result = node.gate("--set", "findings.limit.open_files=off", under=[host.tool("prlimit"), "--core=0", limit],
                       troubled=True)

    assert result.status == 0
    assert "the gate crashed" in result.stderr or set(result.ids) <= {"probe.failed", "pin.unavailable"}


def test_a_crash_of_the_gate_lets_the_start_through_and_says_so(node, inject):
    damage_fatally(node.dirs[0])
    inject("main_crash")

    result = node.gate(troubled=True)

    assert result.status == 0
    assert "the gate crashed" in result.stderr


def test_a_crash_while_printing_does_not_undo_a_block(node, inject):
    damage_fatally(node.dirs[0])
    inject("output_crash")

    result = node.gate(troubled=True)

    assert result.status == 2
    assert "the gate crashed" in result.stderr
