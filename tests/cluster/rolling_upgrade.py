"""The manual's loop takes three nodes from Kafka 3 to Kafka 4, under load, with nothing but TLS from JKS and SCRAM."""

import contextlib
import re

import pytest

from support.kafka import jars, scram
from support.kafka.cluster import CLUSTER_ID, KRAFT, Broker, Cluster
from support.kafka.jvm import Jvm, Program
from support.wait import SERVER_PATIENCE_SECONDS, eventually

from . import java_logins, manual_loop

OLD, NEW = "3.9.2", "4.4.0"
NODES = [1, 2, 3]
# A jar that was added to the old release's libs, and that the upgrade has taken away.
LOST_PLUGIN = "metric.reporters=com.example.LostReporter"


def configure(broker, voters):
    """Node 1 has its login in server.properties, and the others in a JAAS file."""
    login = {}
    if broker.node_id == 1:
        login = {f"listener.name.internal.{scram.MECHANISM.lower()}.sasl.jaas.config": java_logins.scram_entry()}
    else:
        jaas = broker.lab.config.with_name("jaas.conf")
        jaas.write_text(java_logins.jaas_file("KafkaServer", java_logins.scram_entry()))
        broker.lab.env["KAFKA_OPTS"] = f"-Djava.security.auth.login.config={jaas}"
    broker.listener, broker.login = "INTERNAL", java_logins.wire_login()
    broker.configure({
        **KRAFT, **java_logins.broker_stores(), **login, "node.id": broker.node_id,
        "process.roles": "broker,controller", "controller.quorum.voters": voters,
        "advertised.listeners": f"INTERNAL://{broker.address()}", "inter.broker.listener.name": "INTERNAL",
        "listener.security.protocol.map": "INTERNAL:SASL_SSL,CONTROLLER:SSL",
        "listener.name.controller.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": scram.MECHANISM, "sasl.mechanism.inter.broker.protocol": scram.MECHANISM,
        # A loaded machine must not fence a node, which would look like a second one that is down.
        "broker.session.timeout.ms": 9000})


@pytest.fixture
def old_cluster(make_lasting_lab, loopback_client):
    brokers = [Broker(make_lasting_lab(f"kafka-{number}"), number, OLD, ["INTERNAL", "CONTROLLER"]) for number in NODES]
    storage_tool, formatting = Program("storage", jars.classpath(OLD), "kafka.tools.StorageTool"), []
    for broker in brokers:
        configure(broker, ",".join(f"{voter.node_id}@{voter.address('CONTROLLER')}" for voter in brokers))
        broker.install(OLD)
        formatting.append(Jvm(storage_tool, ["format", "--config", broker.lab.config, "--cluster-id", CLUSTER_ID,
                                             *java_logins.ADD_SCRAM], broker.lab.root / "format.out"))
    for tool in formatting:
        tool.finish()
    cluster = Cluster(brokers, loopback_client)
    cluster.log_in(java_logins.scram_client())
    cluster.make_whole()
    cluster.create("orders", "1:2:3,2:3:1,3:1:2")
    yield cluster
    cluster.close()


class Hosts:
    """What the loop's commands do on kafka-1 to kafka-3."""

    def __init__(self, cluster):
        self.cluster = cluster
        self.calls, self.answers = [], []

    def run(self, script):
        """Return each call's node, its first argument and its exit status."""
        self.calls.clear()
        manual_loop.run(script, self.cluster[1].lab.root.with_name("stand-ins"), self.carry_out)
        return self.calls

    def carry_out(self, host, program, *arguments):
        broker = self.cluster[int(host.removeprefix("kafka-"))]
        status = {"kwarden": self.kwarden, "systemctl": self.systemctl}[program](broker, *arguments)
        self.calls.append((broker.node_id, arguments[0], status))
        return status

    def kwarden(self, broker, command, *options):
        seen = broker.run(command, *options, text=True, seconds=2 * SERVER_PATIENCE_SECONDS)
        self.answers.append(seen)
        if command == "wait" and seen.status == 0:
            self.assert_all_are_in_sync()
        return seen.status

    def systemctl(self, broker, *arguments):
        """As for a unit of Type=simple, it returns once the JVM has been started."""
        assert arguments == ("restart", "kafka")
        self.assert_all_are_in_sync()
        self.assert_the_others_serve(broker)
        broker.stop()
        self.assert_the_others_serve(broker)
        broker.start()
        return 0

    def prompt_answers(self):
        """To wait for a node that is slow to answer would give it the time to finish its start."""
        known = []
        for broker in self.cluster.brokers:
            with contextlib.suppress(TimeoutError):
                known.append(broker.metadata())
        return known

    def assert_all_are_in_sync(self):
        """One broker's word is enough, as the news may not have reached the others."""
        known = eventually(self.prompt_answers)
        assert any(sorted(view.brokers) == NODES and view.is_in_sync for view in known), (known, self.answers)

    def assert_the_others_serve(self, stopping):
        for broker in self.cluster.brokers:
            if broker is not stopping:
                assert broker.node_id in eventually(broker.metadata, ignoring=TimeoutError).brokers, self.answers


def restarted(node_id):
    return [(node_id, "can-stop", 0), (node_id, "restart", 0), (node_id, "wait", 0)]


def progress(broker):
    """The state, each node's release, the metadata.version, and how far back a rollback could go."""
    upgrade = broker.run("cluster")["upgrade"]
    releases = {node["node_id"]: ".".join(str(node["version"]).split(".")[:2]) for node in upgrade["nodes"]}
    return upgrade["state"], releases, upgrade["metadata_version"], upgrade["rollback_to"]


def assert_progress(broker, state, releases, *rest):
    """The node's copy of the metadata log may be a moment behind."""
    eventually(lambda: progress(broker), lambda seen: seen == (state, dict(zip(NODES, releases)), *rest))


def test_the_manuals_loop_upgrades_a_cluster_and_stops_before_a_node_that_would_not_start(old_cluster):
    cluster, client, hosts, loop = old_cluster, old_cluster.client, Hosts(old_cluster), manual_loop.text()
    assert_progress(cluster[1], "finalized", ["3.9", "3.9", "3.9"], "3.9-IV0", "3.9")
    client.ask("start-load", cluster.servers, "orders")
    for broker in cluster.brokers:
        broker.install(NEW)
    cluster[2].lab.configure(LOST_PLUGIN)

    assert hosts.run(loop) == [*restarted(1), (2, "can-stop", 2)], hosts.answers
    assert "plugin.missing" in hosts.answers[-1].stdout
    assert_progress(cluster[2], "in_progress", ["4.4", "3.9", "3.9"], "3.9-IV0", "3.9")

    cluster[2].lab.configure(without="metric.reporters")
    assert hosts.run(loop.replace("kafka-1 ", "", 1)) == [*restarted(2), *restarted(3)], hosts.answers
    assert_progress(cluster[3], "not_finalized", ["4.4", "4.4", "4.4"], "3.9-IV0", "3.9")

    cluster.tool("kafka-features.sh", "upgrade", "--release-version", "4.4")
    assert_progress(cluster[1], "finalized", ["4.4", "4.4", "4.4"], "4.4-IV2", "4.4")

    tally = client.ask("stop-load", "now").strip()
    assert (all_written := re.fullmatch(r"\{written=(\d+)\}", tally)), tally
    assert set(map(int, client.ask("read", cluster.servers, "orders").split())) == set(range(int(all_written[1])))
