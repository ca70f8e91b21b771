"""`can-stop` with a dynamic quorum, and with nodes that have one role. Pytest runs this file only if it is named."""

from support.kafka.client import VERSION
from support.kafka.cluster import CLUSTER_ID, KRAFT, Broker, Cluster
from support.wait import eventually

from .client_host import results


def start(make_lab, client):
    """Controllers 1 to 3 vote, and 4 only observes. Every bootstrap list names 4 in place of 3."""
    controllers = [Broker(make_lab(f"controller{number}"), number, VERSION, ["CONTROLLER"]) for number in (1, 2, 3, 4)]
    broker = Broker(make_lab("broker"), 5, VERSION, ["PLAINTEXT"])
    listed = ",".join(controllers[index].address("CONTROLLER") for index in (0, 1, 3))
    voters = ",".join(f"{node.node_id}@{node.address('CONTROLLER')}:{'B' * 20}{node.node_id}A"
                      for node in controllers[:3])
    for node in (*controllers, broker):
        del node.lab.dirs[1:]
        node.configure({**KRAFT, "node.id": node.node_id, "controller.quorum.bootstrap.servers": listed,
                        "process.roles": "broker" if node is broker else "controller",
                        "offsets.topic.replication.factor": 1})
        client.tool("kafka-storage.sh", "format", "--config", node.lab.config, "--cluster-id", CLUSTER_ID,
                    *(["--initial-controllers", voters] if node.node_id <= 3 else ["--no-initial-controllers"]))
        node.start()
    Cluster([broker], client).make_whole()
    return controllers, broker


def test_the_voters_are_those_of_the_metadata_log(make_lab, client):
    (first, second, third, observer), broker = start(make_lab, client)
    assert "2 of 3 voters" in eventually(lambda: first.run("can-stop"), lambda seen: seen.status == 0).stdout
    eventually(lambda: observer.run("can-stop"), lambda seen: (seen.status, seen.ids) == (0, []))

    third.stop()
    assert "1 of 3 voters" in first.run("can-stop").finding("stop.quorum").message
    assert results(broker.run("cluster"), "voter") == ["ok", "ok", "refused"]
    assert (broker.run("can-stop").status, observer.run("can-stop").status) == (0, 0)

    second.jvm.kill()
    assert "no new leaders" in broker.run("can-stop").finding("stop.quorum").message
