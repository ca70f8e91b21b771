"""A node's stored cluster id against the live one."""

import pytest

from sample import storage
from support.kafka.cluster import CLUSTER_ID, checked


@pytest.fixture
def stranger(make_lab):
    """A stopped broker whose disks are of another cluster."""
    return make_lab("stranger")


def write(lab, cluster, node_id, **sizes):
    lab.write_node(**sizes)
    lab.configure(f"node.id={node_id}", without="node.id")
    lab.configure(f"controller.quorum.voters=2@{cluster[2].address('CONTROLLER')}", without="controller.quorum.voters")
    for path in (log_dir / "meta.properties" for log_dir in lab.dirs):
        path.write_text(path.read_text().replace(f"node.id={storage.NODE_ID}", f"node.id={node_id}"))


def run(lab, cluster, command, *options):
    return checked(lab.run(*command.split(), lab.config, "--kafka-version", lab.version, "--json",
                           "--bootstrap-server", cluster.servers, *options))


@pytest.mark.parametrize("node_id, partitions, verdict", [
    (7, 0, "The disks are wrong"), (1, 6, "probably another cluster's"), (7, 6, "The disks are probably right")])
def test_the_side_that_is_wrong_is_named(cluster, stranger, node_id, partitions, verdict):
    write(stranger, cluster, node_id, partitions=partitions)

    seen = run(stranger, cluster, "cluster")

    assert (seen.status, verdict in seen.only("member.other_cluster").message) == (2, True), seen
    assert run(stranger, cluster, "can-stop").status == 3


def test_repair_takes_the_live_id_when_no_other_source_has_one(cluster, stranger):
    stranger.write_node(kraft=False)
    for log_dir in stranger.dirs:
        (log_dir / "meta.properties").write_text("")
    assert run(stranger, cluster, "meta repair", "--apply").status == 2

    done = run(stranger, cluster, "meta repair", "--from-cluster", "--apply")

    assert done.status == 0, done
    assert all(f"cluster.id={CLUSTER_ID}" in (log_dir / "meta.properties").read_text() for log_dir in stranger.dirs)


def test_repair_writes_nothing_if_the_live_id_is_not_a_siblings(cluster, stranger):
    stranger.write_node(kraft=False)
    (stranger.dirs[1] / "meta.properties").write_text("")

    assert run(stranger, cluster, "meta repair", "--from-cluster", "--apply").status == 2
    assert (stranger.dirs[1] / "meta.properties").read_text() == ""
