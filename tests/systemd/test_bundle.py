"""A bundle of a node that systemd runs."""

from support import bundle

from . import nodes

# It is made of words that a log may have, so only knowing it can hide it.
IN_THE_FILE = "disk-Leader-77"


def test_a_bundle_has_the_unit_its_drop_ins_and_its_journal_without_their_secrets(machine):
    node = nodes.guarded(machine, "Environment=LOG_DIR=/var/log/kafka STORE_PASSWORD=PLANTED1",
                         'Environment="KAFKA_OPTS=-Xss1m -Djavax.net.ssl.keyStorePassword=PLANTED2"',
                         "EnvironmentFile=/srv/environment", "ExecStart=",
                         f"ExecStart={nodes.APACHE_SCRIPT} {nodes.APACHE_CONFIG} --override ssl.key.password=PLANTED3",
                         "ExecStartPost=/bin/sh -c 'echo Starting with $${API_TOKEN} and $${STORE_PASSWORD}'")
    machine.write("/srv/environment", f"API_TOKEN={IN_THE_FILE}\n", 0o600)
    node.assert_starts()
    machine.await_entry("SYSLOG_IDENTIFIER=sh", saying=IN_THE_FILE)
    node.await_agent()

    machine.run("kwarden bundle --output /srv/out.tar.gz")

    members = bundle.extract(machine.path("/srv/out.tar.gz"))
    assert bundle.leaks(members, "PLANTED", IN_THE_FILE) == []
    assert "LimitNOFILE=4096\n" in members["unit/unit.service"] and "-Xss1m" in members["unit/unit.service"]
    assert " gate --unit " in members["unit/drop-in-1.conf"] and "zz-kwarden.conf" in members["manifest.txt"]
    assert members["overrides.properties"] == "ssl.key.password=***\n"
    assert "Starting with *** and ***" in members["log/journal.txt"]
    assert {"status.json", "kwarden.conf", "kwarden-unit.conf"} <= members.keys()
