"""A mismatch of ids shows each side, and blames the right one."""

import shutil

import pytest

from sample import records, storage

OTHER_CLUSTER = records.uuid_for("another cluster")


@pytest.mark.parametrize("odd", [0, 1, 2])
def test_the_one_dir_of_another_cluster_is_blamed(lab, odd):
    lab.dirs.append(lab.data / "3/kafka")
    lab.write_node()
    storage.write_meta(lab.dirs[odd], cluster_id=OTHER_CLUSTER, node_id=9)

    result = lab.gate()

    finding = result.only("meta.cluster_id_mismatch")
    assert (result.status, finding.subject) == (2, str(lab.dirs[odd] / "meta.properties"))
    assert OTHER_CLUSTER in finding.message and storage.CLUSTER_ID in finding.message
    assert result.report["cluster_id"] is None


def test_dirs_that_were_only_formatted_are_blamed_before_the_one_with_data(lab):
    lab.dirs.append(lab.data / "3/kafka")
    lab.write_node(partitions=1)
    for empty in lab.dirs[1:]:
        storage.write_meta(empty, cluster_id=OTHER_CLUSTER)

    assert lab.gate().only("meta.cluster_id_mismatch").subject == str(lab.dirs[1] / "meta.properties")


def test_neither_of_two_equal_sides_is_blamed(lab):
    lab.write_node(kraft=False)
    storage.write_meta(lab.dirs[1], kraft=False, cluster_id=OTHER_CLUSTER)

    message = lab.gate().only("meta.cluster_id_mismatch").message

    assert all(str(path) in message for path in lab.dirs)
    assert "probably" not in message


def test_a_cluster_id_with_a_blank_at_its_end_is_blamed_even_in_the_metadata_dir(node):
    storage.write_meta(node.dirs[0], cluster_id=storage.CLUSTER_ID + " ")

    assert node.gate().only("meta.cluster_id_mismatch").subject == str(node.dirs[0] / "meta.properties")


def test_a_renumbered_config_is_blamed_when_all_dirs_agree(node):
    place = node.configure("node.id=7", without="node.id")

    message = node.gate().only("meta.node_id_mismatch").message

    assert f'"{storage.NODE_ID}"' in message and "node.id=7" in message and place in message
    assert "config is probably wrong" in message


@pytest.mark.parametrize("odd", [0, 1])
def test_the_disk_of_another_node_is_blamed_when_the_config_agrees_with_the_rest(node, odd):
    storage.write_meta(node.dirs[odd], node_id=9)

    finding = node.gate().only("meta.node_id_mismatch")

    assert finding.subject == str(node.dirs[odd] / "meta.properties")
    assert '"9"' in finding.message and f'"{storage.NODE_ID}"' in finding.message


def test_a_copied_directory_id_is_blamed_on_the_dir_without_the_metadata_log(node):
    shutil.copy(node.dirs[1] / "meta.properties", node.dirs[0])

    finding = node.gate().only("meta.directory_id_duplicate")

    assert finding.subject == str(node.dirs[1] / "meta.properties")
    assert str(node.dirs[0]) in finding.message and records.uuid_for(str(node.dirs[1])) in finding.message
