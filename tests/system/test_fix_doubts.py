"""Faults whose plain cure would lose records, or hide that some are lost."""

import os
import shutil

import pytest

from sample import metadata, records, storage

from . import cures, damage
from .cures import (LOG_STARTS, TOPIC_ID, assert_changes_nothing, broker_epochs, fix, lines, logs, mend, move,
                    remaining, spoil, steps, stops)
from .damage import ACTIVE, OLD, RECOVERY_POINTS, segment, victim


def remove_segment(lab, offset):
    for suffix in ("log", "index", "timeindex"):
        segment(lab, offset, suffix).unlink()


@pytest.mark.parametrize("has_remote_part", [True, False])
def test_the_epochs_of_remote_segments_are_not_dropped(node, has_remote_part):
    node.configure("remote.log.storage.system.enable=true")
    spoil(node, "leader epochs")
    if not has_remote_part:
        assert steps(mend(node)) == ["rebuild_epochs"]
        return
    remove_segment(node, OLD)

    finding, = stops(node)["remaining"]

    assert finding["remedy"].startswith("Tiered storage is on, so do not remove the file")


def test_a_move_to_a_replaced_disk_does_not_make_the_controller_trust_the_node(pinned):
    shutil.rmtree(pinned.dirs[1])
    pinned.dirs[1].mkdir()
    storage.write_meta(pinned.dirs[1], directory_id=records.uuid_for("new"))
    assert pinned.run("accept", pinned.dirs[1]).status == 0

    assert move(pinned, "orders-0", pinned.dirs[1], "--apply").status == 0

    assert broker_epochs(pinned) == [-1, -1]


@pytest.mark.parametrize("name", ["4.log", "copy-" + storage.segment_name(4), "copy.cleaned"])
@pytest.mark.parametrize("is_copy", [True, False])
def test_a_misnamed_segment_goes_only_if_the_partition_has_its_records(lab, name, is_copy):
    lab.write_node(segments=3)
    shutil.copy(segment(lab, 4), victim(lab) / name)
    if is_copy:
        assert steps(mend(lab)) == ["set_aside"]
        return
    segment(lab, 4).unlink()

    step, = stops(lab)["steps"]

    assert step["state"] == "held_back" and f"name it {storage.segment_name(4)}" in step["reason"]


def test_a_misnamed_file_without_records_is_not_taken_for_those_that_are_gone(node):
    cures.make_only_replica(node)
    remove_segment(node, ACTIVE)
    (victim(node) / "notes.log").write_text("to do")

    assert steps(mend(node)) == ["set_aside", "accept_loss"]


def test_a_partition_that_was_renamed_into_another_dir_is_not_given_up(node):
    cures.make_only_replica(node)
    victim(node).rename(node.dirs[0] / "orders-1.bak")

    assert set(remaining(stops(node))) == {"dir.foreign", "partition.missing"}


def test_dropping_a_copy_keeps_the_sign_of_what_both_lack(node):
    metadata.describe_orders(node.dirs[0])
    remove_segment(node, ACTIVE)
    longer = storage.write_partition(node.dirs[0], "orders", 1, segments=1)
    cures.append(cures.file_of(longer, OLD), records.batch(4, [b"one more"]))

    result = fix(node, "--apply")

    assert steps(result) == ["drop_copy", "accept_loss held_back"]
    assert "offsets 5 to 7 of orders-1" in result["steps"][1]["reason"]


@pytest.mark.parametrize("lose", [damage.remove, lambda lab: remove_segment(lab, ACTIVE)], ids=["partition", "end"])
def test_new_recovery_points_keep_the_sign_of_a_loss(node, lose):
    metadata.describe_orders(node.dirs[0])
    lose(node)
    spoil(node, "recovery points")

    assert steps(fix(node, "--apply")) == ["rewrite_checkpoint", "accept_loss held_back"]


def test_a_copy_that_may_be_of_another_topic_does_not_raise_the_start(lab):
    lab.write_node(False)
    stale = lab.dirs[0] / "orders-1"
    stale.mkdir()
    for suffix in ("log", "index", "timeindex"):
        cures.file_of(stale, 6, suffix).touch()
    storage.write_checkpoint(lab.dirs[0] / LOG_STARTS, {("orders", 1): 6})

    mend(lab)

    assert lines(lab.dirs[1] / LOG_STARTS) == {} and not stale.exists()


@pytest.mark.parametrize("is_only_replica", [True, False])
def test_the_last_batch_of_an_old_segment_is_no_mere_tail(node, is_only_replica):
    cures.make_only_replica(node) if is_only_replica else metadata.describe_orders(node.dirs[0])
    segment(node, OLD, "index").unlink()
    os.mkfifo(segment(node, OLD, "index"))
    damage.spoil_batch(node, ACTIVE - 1)
    before = logs(node)

    result = fix(node, "--apply")

    if is_only_replica:
        assert result.status == 0 and "LOST for good" in result["steps"][-1]["note"]
    else:
        assert result.status == 2 and steps(result)[-1] == "mend_segment held_back" and logs(node) == before


@pytest.mark.parametrize("batch", [5, 7])
def test_a_log_that_recovery_would_cut_is_not_moved(lab, batch):
    lab.write_node(segments=3)
    (lab.dirs[1] / storage.MARKER).unlink()
    for name in (RECOVERY_POINTS, cures.HIGH_WATERMARKS):
        damage.set_offset(lab, name, 4)
    damage.spoil_batch(lab, batch)

    refusal = assert_changes_nothing(lab, lambda: move(lab, "orders-1", lab.dirs[0], "--apply"))

    assert refusal.status == 2 and "Run kwarden fix first" in refusal.stderr


def test_other_partitions_do_not_decide_between_two_topics(lab):
    lab.write_node(False)
    for path in lab.dirs[0].glob("orders-*"):
        shutil.rmtree(path)
    live = storage.write_partition(lab.dirs[0], "orders", 1, segments=3)
    (live / TOPIC_ID).write_text(f"version: 0\ntopic_id: {records.uuid_for('recreated')}")
    storage.write_checkpoint(lab.dirs[0] / RECOVERY_POINTS, {("orders", 1): 12})

    assert remaining(stops(lab)) == ["partition.duplicate"]


def test_a_copy_with_records_behind_a_broken_frame_is_not_dropped(node):
    path, size = cures.file_of(storage.write_partition(node.dirs[0], "orders", 1, 2), OLD), damage.batch_size(node)
    others = b"".join(records.batch(offset, [b"OTHERREC " * 20]) for offset in (2, 3))
    path.write_bytes(path.read_bytes()[:size] + bytes(size) + others)

    assert "cannot be compared" in stops(node)["steps"][0]["reason"]


def test_an_undo_does_not_take_back_an_acceptance(node):
    cures.make_only_replica(node)
    damage.remove(node)
    mend(node)
    assert node.run("accept", "orders-1", node.config).status == 0

    assert fix(node, "--undo").status == 0

    assert broker_epochs(node) == [-1, -1]
