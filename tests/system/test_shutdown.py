"""How each log dir was left, and how much a recovery will read."""

import pytest

from sample import storage

RECOVERY_POINTS = "recovery-point-offset-checkpoint"


@pytest.fixture
def crashed(lab):
    """A node whose second dir holds only orders-1, with segments at 0, 4 and 8, and was not closed."""
    lab.write_node(partitions=2, segments=3)
    (lab.dirs[1] / storage.MARKER).unlink()
    return lab


def log_bytes(node, offsets):
    return sum((node.dirs[1] / "orders-1" / storage.segment_name(offset)).stat().st_size for offset in offsets)


def test_each_dir_has_a_state_of_its_own_and_an_unclean_one_only_warns(lab):
    lab.dirs.append(lab.data / "3/kafka")
    lab.write_node(partitions=2)
    for log_dir in lab.dirs[1:]:
        (log_dir / storage.MARKER).unlink()

    result = lab.check()

    assert [entry["shutdown"] for entry in result.report["dirs"]] == ["clean", "unclean", "fresh"]
    assert [entry["recovery_bytes"] > 0 for entry in result.report["dirs"]] == [False, True, False]
    assert (result.status, result.outcome, result.only("shutdown.unclean").subject) == (1, "starts", str(lab.dirs[1]))
    assert lab.gate().status == 0


@pytest.mark.parametrize("point, snapshot, read", [
    (12, 8, [8]), (8, 8, [8]), (7, 4, [4, 8]), (0, 8, [0, 4, 8]), (12, 4, [4, 8]), (12, None, [0, 4, 8])])
def test_recovery_reads_from_the_recovery_point_or_the_producer_snapshot_before_it(crashed, point, snapshot, read):
    storage.write_checkpoint(crashed.dirs[1] / RECOVERY_POINTS, {("orders", 1): point})
    if snapshot:
        (crashed.dirs[1] / "orders-1" / storage.segment_name(snapshot, "snapshot")).touch()

    assert crashed.check().dir(crashed.dirs[1])["recovery_bytes"] == log_bytes(crashed, read)


def test_without_recovery_points_everything_is_read(crashed):
    (crashed.dirs[1] / RECOVERY_POINTS).unlink()
    (crashed.dirs[1] / "orders-1" / storage.segment_name(8, "snapshot")).touch()

    assert crashed.check().dir(crashed.dirs[1])["recovery_bytes"] == log_bytes(crashed, [0, 4, 8])


def test_after_a_clean_stop_only_a_segment_without_its_index_is_read(node):
    (node.dirs[1] / "orders-1" / storage.segment_name(0, "index")).unlink()

    entry = node.check().dir(node.dirs[1])

    assert (entry["shutdown"], entry["recovery_bytes"]) == ("clean", log_bytes(node, [0]))
