"""kwarden@.service."""

import re

import pytest

from support import faults
from support.pages import await_page

from . import nodes
from .built import SOURCE
from .container import STAGED_DISK, wait_until


def test_systemd_has_no_complaint_about_the_units(machine):
    node = nodes.guarded(machine)
    assert machine.run(f"systemd-analyze verify --man=no {node.agent} kafka.service") == ""


def test_the_agent_is_a_light_sibling_of_the_broker_and_does_not_depend_on_it(machine):
    node = nodes.guarded(machine)
    assert machine.show(node.agent, "Slice") == machine.show("kafka", "Slice")
    assert int(machine.show(node.agent, "CPUWeight")) < 100 and int(machine.show(node.agent, "IOWeight")) < 100
    assert "kafka.service" not in machine.run(f"systemctl show {node.agent}").replace("@kafka.service", "")
    status = machine.path(f"/proc/{machine.show(node.agent, 'MainPID')}/status").read_text()
    assert {"CapBnd:\t0000000000000000", "NoNewPrivs:\t1", "Seccomp:\t2"} <= set(status.splitlines())


def test_the_exposure_is_no_worse_than_documented(machine):
    node = nodes.guarded(machine)
    page = (SOURCE / "docs/install.md").read_text()
    for unit, row in [(node.agent, "As the broker's user"), ("kwarden@other.service", "As root")]:
        measured = re.search(r"exposure level for \S+ (\d+\.\d)", machine.run(f"systemd-analyze security {unit}"))
        assert float(measured[1]) <= float(re.search(rf"^\| {row}.*\| (\d+\.\d)", page, re.M)[1])


@pytest.mark.parametrize("parent", ["/usr/local", "/home", "/tmp", "/dev/shm"])
def test_the_agent_sees_a_log_dir_anywhere(machine, parent):
    node = nodes.guarded(machine, log_dir=f"{parent}/kafka-logs")
    try:
        report = node.await_agent()
        assert report["outcome"] == "starts"
        assert {finding["id"] for finding in report["findings"]} == {*node.findings(), "broker.not_serving"}
    finally:
        machine.run(f"rm -r {node.log_dir}")


def test_the_agent_says_that_it_may_not_read_the_journal_until_it_is_allowed_to(machine):
    def is_denied():
        machine.run(f"systemctl daemon-reload; systemctl stop {node.agent}; rm -r /run/kwarden; "
                    f"systemctl start {node.agent}")
        return any(finding["id"] == "fsck.journal_unread" and "Permission denied" in finding["message"]
                   for finding in node.await_agent()["findings"])

    node = nodes.guarded(machine)
    machine.write("/etc/kwarden/kwarden.conf", nodes.SETTINGS.replace("fsck.journal_unread = off\n", ""))
    assert is_denied()
    machine.write_unit("kwarden@.service.d/override.conf", "SupplementaryGroups=systemd-journal")
    assert not is_denied()


def test_the_agent_sees_a_volume_become_writable_again(machine):
    machine.run(f"mkdir /data; mount --bind {STAGED_DISK} /data; rm -rf /data/kafka")
    node = nodes.guarded(machine, log_dir="/data/kafka")
    nodes.configure(machine, "[agent]\ninterval = 100ms\n")
    machine.run(f"systemctl stop {node.agent}; mount -o remount,bind,ro /data; systemctl start {node.agent}")
    wait_until(lambda: "fs.read_only" in node.findings("status"), "the agent sees it read-only")
    machine.run("mount -o remount,bind,rw /data")
    wait_until(lambda: "fs.read_only" not in node.findings("status"), "the agent sees it writable")


def test_without_a_drop_in_the_agent_looks_as_the_brokers_user(machine):
    node = nodes.guarded(machine)
    machine.run(f"systemctl stop {node.agent}; rm -r /etc/systemd/system/{node.agent}.d /run/kwarden; "
                f"chown root: {node.log_dir}/orders-0/*; systemctl daemon-reload; systemctl start {node.agent}")
    assert node.agent_user() == "root"
    findings = {finding["id"] for finding in node.await_agent()["findings"]}
    assert findings - {"broker.not_serving"} == set(node.findings()) == {"access.denied"}


def test_the_watchdog_restarts_an_agent_that_has_stopped_running(machine):
    node = nodes.guarded(machine)
    assert machine.show(node.agent, "WatchdogUSec") == "1min"
    machine.write_unit(f"{node.agent}.d/quick.conf", "WatchdogSec=6", "RestartSec=0", "LimitCORE=0")
    machine.run(f"systemctl restart {node.agent}")
    ping = machine.show(node.agent, "WatchdogTimestampMonotonic")
    wait_until(lambda: machine.show(node.agent, "WatchdogTimestampMonotonic") != ping, "the agent pings")

    stopped = machine.show(node.agent, "MainPID")
    machine.signal(node.agent, "STOP")
    machine.await_entry(f"UNIT={node.agent}", saying="Watchdog timeout")
    wait_until(lambda: machine.show(node.agent, "MainPID") not in ("0", stopped) and
               machine.show(node.agent, "ActiveState") == "active", "a new agent runs")


def test_a_reload_reads_the_settings_without_a_restart(machine):
    node = nodes.guarded(machine)
    agent = machine.show(node.agent, "MainPID")
    nodes.configure(machine, "[report]\nprometheus_file = /var/log/kafka/kwarden.prom\nlisten = 127.0.0.1:8469\n")
    machine.run("systemctl reload 'kwarden@*'")
    wait_until(machine.path("/var/log/kafka/kwarden.prom").exists, "the metrics are written")
    assert "kwarden_status" in machine.on_loopback(lambda: await_page(8469, "/metrics")).text
    assert machine.show(node.agent, "MainPID") == agent


def test_a_stop_does_not_wait_for_a_worker_on_a_hung_disk(machine):
    machine.run(f"mkdir /data; mount --bind {STAGED_DISK} /data; rm -rf /data/kafka")
    node = nodes.guarded(machine, log_dir="/data/kafka")
    nodes.configure(machine, "[agent]\ninterval = 100ms\nio_timeout = 1s\n")
    machine.write_unit(f"{node.agent}.d/patient.conf", "TimeoutStopSec=infinity")
    with faults.frozen(machine.path("/data")):
        machine.run(f"systemctl restart {node.agent}")
        machine.await_entry("KWARDEN_FINDING=disk.hung")
        machine.run(f"systemctl stop {node.agent}")
        assert machine.show(node.agent, "Result") == "success"
