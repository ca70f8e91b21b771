"""A broker that is running. A process that holds the locks stands in for it."""

import contextlib
import os
import shutil
import socket
import threading

import pytest

from sample import records, storage
from support.lock_holder import hold_locks
from support.wait import wait_until

from . import identity


def start_broker(node, **how):
    listener = node.cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
    node.configure(f"listeners=PLAINTEXT://127.0.0.1:{listener.getsockname()[1]}", without="listeners")
    for log_dir in node.dirs:
        (log_dir / storage.MARKER).unlink()
    return hold_locks(node, **how)


def test_its_own_lock_port_and_missing_marker_are_no_findings_of_a_check(node):
    start_broker(node)

    result = node.check()

    assert (result.status, result.ids, result.report["broker_running"]) == (0, [], True)
    assert [(entry["shutdown"], entry["recovery_bytes"]) for entry in result.report["dirs"]] == [("running", None)] * 2


def test_a_check_says_whether_it_would_survive_a_restart(node):
    start_broker(node)
    (node.dirs[1] / "backup").mkdir()

    assert node.check().only("dir.foreign").effect == "fails"


def test_the_gate_blocks_a_second_broker_and_names_the_first_once(node):
    broker = start_broker(node)

    result = node.gate()

    finding = result.only("lock.held")
    assert (result.status, finding.subject) == (2, str(node.dirs[0] / ".lock"))
    assert f"Process {broker.pid} " in finding.message


@pytest.mark.parametrize("how", [{"main_class": "backup"}, {"kind": "LOCK_SH"}], ids=["its name", "a shared lock"])
def test_a_holder_that_is_no_broker_is_a_finding_of_a_check_too(node, how):
    holder = hold_locks(node, **how)

    result = node.check()

    assert (result.outcome, result.report["broker_running"]) == ("fails", False)
    assert f"Process {holder.pid} " in result.only("lock.held").message


def test_the_lock_file_of_a_killed_broker_does_not_block(node):
    hold_locks(node).kill()

    assert (node.dirs[0] / ".lock").exists()
    assert node.gate().ids == []


def test_the_descriptor_limit_is_that_of_the_running_broker(node):
    start_broker(node, open_files=500)

    finding = node.check().only("limit.open_files")

    assert finding.effect == "starts" and "500 files" in finding.message


def churn(node, number):
    """Do once what a busy broker does: roll, delete and replace files, and make and delete a partition."""
    partition = node.dirs[1] / "orders-1"
    names = [partition / storage.segment_name(100 + number, suffix) for suffix in ("log", "index", "timeindex")]
    for name in names:
        name.write_bytes(records.batch(100 + number, [b"half"])[:30] if name.suffix == ".log" else bytes(1200))
    for path, text in [(partition / "leader-epoch-checkpoint", f"0\n1\n{10 ** (number % 9)} 0\n"),
                       (node.dirs[1] / "replication-offset-checkpoint", f"0\n1\norders 1 {number}\n")]:
        path.with_suffix(".tmp").write_text(text)
        path.with_suffix(".tmp").rename(path)
    for name in names:
        name.rename(f"{name}.deleted").unlink()

    log_dir = node.dirs[number % 2]
    (log_dir / "brief-0").mkdir()
    (log_dir / "brief-0" / storage.segment_name(0)).touch()
    shutil.rmtree((log_dir / "brief-0").rename(log_dir / f"brief-0.{number:032x}-delete"))


@contextlib.contextmanager
def churning(node):
    """Yield a list that grows by one for each round."""
    rounds, done = [], threading.Event()

    def work():
        while not done.is_set():
            churn(node, len(rounds))
            rounds.append(True)

    # What root makes must be the broker's to use from its first moment.
    mask, thread = os.umask(0), threading.Thread(target=work)
    thread.start()
    try:
        yield rounds
        assert thread.is_alive()
    finally:
        done.set()
        thread.join()
        os.umask(mask)


def test_files_that_come_and_go_during_a_scan_are_no_findings(node):
    start_broker(node)

    with churning(node) as rounds:
        wait_until(lambda: rounds, "the files are changing")
        findings = [finding for _ in range(20) for finding in node.check().findings]

    assert findings == []


@pytest.mark.parametrize("was_pinned, severity", [(True, "critical"), (False, "warning")])
def test_a_disk_that_was_replaced_beside_the_running_broker_is_still_offline(node, was_pinned, severity):
    first, second = node.dirs
    if was_pinned:
        identity.pin(node)
    node.dirs = [first]
    hold_locks(node)
    identity.format_anew(second)
    if was_pinned:
        assert "restart it if it is running" in node.run("accept", second).stdout

    result = node.check()

    assert (result.status > 0, result.only("dir.offline").severity) == (True, severity)
