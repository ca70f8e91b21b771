"""The agent learns from systemd what no lock shows."""

from . import nodes
from .container import wait_until


def await_report(node, condition, what):
    return wait_until(lambda: node.report("status"), what, lambda report: "findings" in report and condition(report))


def severities(report):
    return {found["id"]: found["severity"] for found in report["findings"]}


def test_a_stop_is_a_warning_a_failure_is_critical_and_runs_that_die_at_once_are_a_loop(machine):
    node = nodes.stand_in(machine)
    nodes.configure(machine, "[agent]\ninterval = 200ms\n")
    machine.run("kwarden setup")
    node.assert_starts()
    await_report(node, lambda report: report["broker_state"] == "starting", "its process is seen")

    machine.run("systemctl stop kafka")
    report = await_report(node, lambda report: report["broker_state"] == "stopped", "it is stopped")
    assert severities(report) == {"broker.not_serving": "warning"}

    machine.write(nodes.APACHE_SCRIPT, "#!/bin/sh\nexit 7\n", 0o755)
    machine.run("systemctl start kafka")
    report = await_report(node, lambda report: "status 7" in report["broker_state_reason"], "it has failed")
    assert severities(report)["broker.not_serving"] == "critical" and "broker.crash_loop" not in severities(report)

    # Without the gate, only the unit knows.
    machine.write_unit("kafka.service.d/zzz.conf", "ExecStartPre=", "Restart=always", "RestartSec=0")
    machine.run("systemctl reset-failed; systemctl start kafka")
    await_report(node, lambda report: "broker.crash_loop" in severities(report), "it is a loop")
