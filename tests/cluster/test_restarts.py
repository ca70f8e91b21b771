"""What `can-stop` says of replicas that are missing, moving or on a dead disk. A fourth broker is the one at fault."""

import json

import pytest

from support.kafka import wire
from support.kafka.client import VERSION
from support.kafka.cluster import CLUSTER_ID, KRAFT, Broker
from support.wait import eventually

from .agents import reporting

NOTES = {"stop.active_controller", "stop.leads_none"}


def answer(seen):
    return seen.status, sorted(set(seen.ids) - NOTES)


def until(broker, expected, *options):
    return eventually(lambda: broker.run("can-stop", *options), lambda seen: answer(seen) == expected)


def reassign(cluster, *plans):
    """Each plan is a topic, the replicas of its partition 0, and maybe their dirs."""
    entries = [dict(zip(("topic", "replicas", "log_dirs"), plan), partition=0) for plan in plans]
    path = cluster.client.root / "moves.json"
    path.write_text(json.dumps({"version": 1, "partitions": entries}))
    cluster.tool("kafka-reassign-partitions.sh", "--execute", "--additional", "--reassignment-json-file", path)


def move_to_absent_broker(cluster, topic, *replicas):
    """Such a move never ends. Kafka's tool refuses it, and its admin client does not."""
    cluster.client.ask("move", cluster.servers, topic, *replicas)


def holder(broker, partition):
    return eventually(lambda: next((path for path in broker.lab.dirs if (path / partition).exists()), None))


@pytest.fixture
def fourth(cluster, client, make_lab):
    """It is no voter, so the quorum never stands in for the rule under test."""
    broker = Broker(make_lab("node4"), 4, VERSION, ["PLAINTEXT"])
    voters = ",".join(f"{node.node_id}@{node.address('CONTROLLER')}" for node in cluster.brokers)
    broker.configure({**KRAFT, "node.id": 4, "process.roles": "broker", "controller.quorum.voters": voters,
                      "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT",
                      "metadata.log.dir": broker.lab.data / "metadata"})
    broker.install(VERSION)
    client.tool("kafka-storage.sh", "format", "--config", broker.lab.config, "--cluster-id", CLUSTER_ID)
    broker.start()
    eventually(broker.metadata, lambda known: 4 in known.brokers, running=[broker.jvm], ignoring=OSError)
    yield broker
    if broker.jvm.alive():
        broker.stop()
    cluster.make_whole()


def test_no_broker_may_stop_while_the_one_before_it_is_away(cluster, fourth):
    with cluster.topic("easy", "4:1:2", min_insync_replicas=1), cluster.topic("grows", "3:1", min_insync_replicas=1):
        fourth.jvm.freeze()
        try:
            eventually(cluster[1].metadata, lambda known: 4 not in known.brokers)
            seen = until(cluster[1], (2, ["stop.under_replicated"]))
            assert "Broker 4 is down or fenced" in seen.findings[0].message and "easy-0" in seen.findings[0].message
            until(cluster[1], (0, []), "--allow-under-replicated")

            # Its own listener is no way in, and it finds the others in its metadata log.
            seen = eventually(lambda: fourth.run("can-stop", "--allow-under-replicated", "--set", "cluster.timeout=2s"),
                              lambda seen: seen.status != 3)
            assert (seen.status, "running, but is fenced" in seen.finding("stop.not_serving").message) == (2, True)

            move_to_absent_broker(cluster, "grows", 3, 1, 4)
            eventually(cluster[3].metadata, lambda known: 4 in known.topics["grows"][0].replicas)
            until(cluster[3], (0, []))
        finally:
            fourth.jvm.thaw()

        # For a moment it still takes itself for live, in sync and the leader.
        seen = until(fourth, (0, []))
        assert "leader of 1 partition" in seen.finding("stop.leads_none").message
        cluster.client.follow(seen.finding("stop.leads_none").command)
        eventually(lambda: fourth.run("wait"), lambda seen: (seen.status, seen.ids) == (0, []))


def test_a_broker_with_a_dead_disk_may_stop_for_repair(cluster, fourth):
    with cluster.topic("spread", "4:1:2,4:2:3"):
        # Kafka never tells the controller of a replica whose dir fails while its log is being made.
        eventually(lambda: len(wire.end_offsets(fourth.ports["PLAINTEXT"], {"spread": 2})) == 2, ignoring=OSError)
        dead = holder(fourth, "spread-0")
        dead.chmod(0)
        try:
            seen = eventually(lambda: cluster[1].run("cluster"), lambda seen: seen.report["cluster"]["offline_dirs"])
            assert seen.report["cluster"]["offline_dirs"] == [{"node_id": 4, "path": str(dead)}]
            assert seen.finding("cluster.offline_dir").subject == f"{dead} on broker 4"

            eventually(lambda: fourth.run("can-stop"), lambda seen: "stop.under_replicated" in seen.ids)
            until(fourth, (0, []), "--for-repair")
            seen = fourth.run("can-stop", "--for-good", "--dir", dead)
            assert "in none of its other dirs: 1 partition (spread-0)" in seen.finding("stop.not_drained").message
        finally:
            dead.chmod(0o755)


def test_a_dir_and_then_a_broker_are_drained_as_in_the_runbooks(cluster, fourth):
    with cluster.topic("kept", "4:1:2"), cluster.topic("reports4", "2:3:4", min_insync_replicas=1), \
            reporting(cluster, "reports4", 1):
        first = holder(fourth, "kept-0")
        second, = set(fourth.lab.dirs) - {first}
        seen = until(fourth, (2, ["stop.not_drained"]), "--for-good", "--dir", first)
        assert (seen.findings[0].subject, "kept-0" in seen.findings[0].message) == (str(first), True)
        assert "metadata log" in fourth.run("can-stop", "--for-good", "--dir", fourth.lab.data / "metadata").stdout

        reassign(cluster, ("kept", [4, 1, 2], [str(second), "any", "any"]),
                 ("reports4", [2, 3, 4], ["any", "any", str(second)]))
        eventually(lambda: not any((first / name).exists() for name in ("kept-0", "reports4-0")))
        until(fourth, (0, []), "--for-good", "--dir", first)

        reassign(cluster, ("kept", [3, 1, 2]))
        seen = eventually(lambda: fourth.run("can-stop", "--for-good"), lambda seen: "kept-0" not in seen.stdout)
        assert (seen.status, seen.finding("stop.not_drained").message) == (2, "Still here: 1 partition (reports4-0).")

        reassign(cluster, ("reports4", [2, 3, 1]))
        until(fourth, (0, []), "--for-good")
        fourth.stop()
        assert fourth.run("can-stop", "--for-good", text=True).stdout.startswith("Node 4 MAY STOP. It is drained")

        fourth.start()
        fourth.jvm.freeze()
        seen = fourth.run("can-stop", "--set", "cluster.timeout=5s")
        fourth.jvm.kill()
        assert (seen.status, "only just been started" in seen.finding("stop.not_serving").message) == (2, True), seen

        move_to_absent_broker(cluster, "kept", 4, 1, 2)
        eventually(lambda: cluster[3].run("can-stop", "--for-good"),
                   lambda seen: "Being moved away: 1 partition (kept-0)" in seen.stdout)
        assert "Being moved here: 1 partition (kept-0)" in fourth.run("can-stop", "--for-good").stdout
