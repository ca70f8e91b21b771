"""kwarden wait learns from systemd that a start has failed."""

import json

from . import nodes
from .container import wait_until


def test_wait_tells_a_blocked_start_and_a_crash_from_a_slow_start(machine):
    node = nodes.guarded(machine, "Restart=on-failure", "RestartSec=1h",
                         "ExecStartPre=/bin/sh -c 'until [ -e /srv/go ]; do sleep 0.1; done'")
    config = machine.path(nodes.APACHE_CONFIG)
    config.write_text(config.read_text().replace("127.0.0.1:0", "127.0.0.1:9092"))

    def read(kind):
        return machine.path(f"/srv/wait.{kind}").read_text()

    def begin():
        machine.run("rm -f /srv/go /srv/wait.*; touch /srv/wait.{log,status}; systemctl restart --no-block kafka; "
                    "(kwarden wait --json >/srv/wait.json && echo 0 || echo $?) >/srv/wait.status 2>/srv/wait.log &")
        await_line("Its unit is starting.")
        machine.run("touch /srv/go")

    def await_line(words):
        wait_until(lambda: words in read("log") or read("status"), f'it says "{words}"')
        assert not read("status"), read("json")

    def finish():
        assert wait_until(lambda: read("status"), "it has ended") == "2\n", read("json")
        return {found["id"]: found for found in json.loads(read("json"))["findings"]}

    begin()
    await_line("Kafka is running")
    machine.signal("kafka", "KILL")
    findings = finish()
    assert findings["broker.died"]["cause"] == "broker.killed"
    down = findings["wait.down"]
    assert (down["subject"], down["message"]) == ("kafka.service", "Kafka was killed by signal 9.")

    node.stop()
    node.damage()
    begin()
    findings = finish()
    assert "blocked by the gate" in findings["wait.down"]["message"] and findings["meta.empty"]["cause"] == "meta.empty"
