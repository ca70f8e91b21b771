"""The daemon beside a dynamic quorum that loses a voter for good."""

from support.daemon import Daemon
from support.kafka.client import VERSION
from support.kafka.cluster import CLUSTER_ID, KRAFT, Broker, Cluster, checked
from support.wait import eventually

from .client_host import results


def directory_id(node):
    return f"{'B' * 20}{node.node_id}A"


def start(make_lab, client):
    """Two voters, of which the first is a broker too. The config of each lists both."""
    nodes = [Broker(make_lab("kept"), 1, VERSION, ["PLAINTEXT", "CONTROLLER"]),
             Broker(make_lab("removed"), 2, VERSION, ["CONTROLLER"])]
    listed = ",".join(node.address("CONTROLLER") for node in nodes)
    voters = ",".join(f"{node.node_id}@{node.address('CONTROLLER')}:{directory_id(node)}" for node in nodes)
    for node, roles in zip(nodes, ("broker,controller", "controller")):
        del node.lab.dirs[1:]
        node.configure({**KRAFT, "node.id": node.node_id, "process.roles": roles, "min.insync.replicas": 1,
                        "controller.quorum.bootstrap.servers": listed, "offsets.topic.replication.factor": 1})
        client.tool("kafka-storage.sh", "format", "--config", node.lab.config, "--cluster-id", CLUSTER_ID,
                    "--initial-controllers", voters)
        node.start()
    cluster = Cluster(nodes[:1], client)
    cluster.make_whole()
    return cluster, *nodes


def test_the_daemon_stops_counting_a_voter_that_was_removed(make_lab, client):
    cluster, kept, removed = start(make_lab, client)
    with Daemon(kept.lab, "--debug", "--set", "cluster.interval=200ms", interval="200ms") as daemon:
        def await_checks(count):
            before = daemon.log.count("job cluster")
            eventually(lambda: daemon.log.count("job cluster") >= before + count, running=[daemon.process])

        report = checked(daemon.wait_for(lambda report: report.report.get("metadata", {}).get("covers_all_nodes")))
        assert report["metadata"]["rollback_to"] == "4.4"

        cluster.tool("kafka-metadata-quorum.sh", "remove-controller", "--controller-id", removed.node_id,
                     "--controller-directory-id", directory_id(removed))
        eventually(lambda: results(kept.run("cluster"), "voter") == ["ok"])
        await_checks(2)  # One may have begun before the removal.
        removed.jvm.kill()
        await_checks(3)
        assert "link.quorum_" not in daemon.log

        # The node's state tells of the only voter. Were the other still counted, the quorum would be lost.
        kept.jvm.kill()
        daemon.wait_for(lambda report: "metadata" not in report.report and report["broker_state"] == "stopped")
        await_checks(2)
        assert "link.quorum_" not in daemon.log
