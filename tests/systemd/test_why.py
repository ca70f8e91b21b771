"""kwarden why reads the unit's journal, and asks systemd how the last run ended."""

from . import nodes
from .container import wait_until

# Each run does what /srv/next says at its start.
SCRIPT = """#!/bin/sh
echo "[$(date '+%F %T,000')] INFO Registered kafka:type=kafka.Log4jController MBean (kafka.utils.Log4jController)"
. /srv/next
"""
DIE = r"""echo "[$(date '+%F %T,000')] ERROR Exiting Kafka due to fatal exception (kafka.Kafka)"
printf '%s\n\tat kafka.Kafka.main(Kafka.scala)\n' 'java.lang.Error: Timed out waiting for connection while in state'
exit 1
"""


def test_why_tells_each_way_in_which_a_units_run_ends(machine):
    node = nodes.stand_in(machine)
    nodes.configure(machine, "[agent]\ninterval = 200ms\n")
    machine.run("kwarden setup")
    machine.write(nodes.APACHE_SCRIPT, SCRIPT, 0o755)

    def start(script: str, *lines: str) -> None:
        machine.write("/srv/next", script)
        machine.write_unit("kafka.service.d/zzz-run.conf", *lines)
        machine.run("systemctl reset-failed; systemctl start kafka || true")

    def await_answer(answer: str, cause: str | None = None) -> dict:
        def is_expected(report: dict) -> bool:
            causes = [found["cause"] for found in report["findings"]]
            return (report["why"]["answer"], causes) == (answer, [cause] if cause else [])

        report = wait_until(lambda: node.report("why"), f"why says {answer} {cause}", is_expected)
        return report["findings"][0] if cause else {}

    # journald cannot tell the unit of a process that has gone before its first line is read.
    machine.run("systemctl kill --signal=STOP systemd-journald")
    start("echo Unrecognized VM option; exit 1", "ExecStartPre=", "ExecStopPost=", "Type=oneshot")
    machine.run("systemctl kill --signal=CONT systemd-journald")
    assert await_answer("failed", "jvm.option_refused")["log"] == "the journal of kafka.service"

    start("until [ -e /srv/go ]; do sleep 0.1; done\n" + DIE)
    machine.await_entry("_SYSTEMD_UNIT=kafka.service", "SYSLOG_IDENTIFIER=kafka-server-start.sh")
    machine.run("touch /srv/go")
    await_answer("failed", "join.no_zookeeper")
    machine.run("systemctl reset-failed")
    assert "exited with status 1" in await_answer("failed", "join.no_zookeeper")["message"]

    start("exec sleep infinity")
    await_answer("restarted", "join.no_zookeeper")
    machine.run("systemctl stop kafka")
    await_answer("stopped")

    start("exec sleep infinity", "Type=notify", "TimeoutStartSec=1")
    await_answer("failed", "unit.start_timeout")

    start("", "WorkingDirectory=/srv/missing", "ExecStartPre=")
    await_answer("failed", "unit.not_started")

    meta = node.meta.read_text()
    node.damage()
    start("")
    assert "start was blocked" in await_answer("failed", "meta.empty")["message"]
    node.meta.write_text(meta)
    assert "for meta.empty, which a check no longer finds" in await_answer("failed", "unit.not_started")["message"]

    # The agent may not read the journal, and learns this from systemd.
    start("kill -KILL $$")
    wait_until(node.await_agent, "the agent tells why",
               lambda report: any(found.get("cause") == "broker.killed" for found in report["findings"]))
