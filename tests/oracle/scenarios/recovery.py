"""What a crash leaves, what was flushed long before it, and what recovery then cuts."""

import os
from functools import partial
from pathlib import Path

from support import faults
from support.kafka.baseline import KILLED
from support.kafka.layouts import ONE_DIR
from support.kafka.node import Node

from .files import (FIRST_RECORD_AT, batch_starts, fill_with_nul, flip_byte, move_to_own_disk, overwrite,
                    remove_markers, segments, set_checkpoint, victim)
from .registry import MOUNTS, add, scenario

OLD, MIDDLE, ACTIVE = 0, 1, -1


def _flushed_up_to(node: Node, which: int) -> Path:
    """Record that the segments before one were flushed, which Kafka before 3.8 takes 30 s to do. Return that one."""
    segment = segments(victim(node))[which]
    set_checkpoint(victim(node), "recovery-point", int(segment.stem))
    return segment


def _lose_a_page(segment: Path) -> None:
    data = bytearray(segment.read_bytes())
    data[4096:8192] = bytes(4096)
    overwrite(segment, data)


@scenario(stage=KILLED, crash=True)
def page_lost_in_unflushed_end(node: Node) -> None:
    """After a power cut, a page in the middle of the active segment is zeros, and sound batches follow."""
    _lose_a_page(_flushed_up_to(node, ACTIVE))


@scenario(stage=KILLED, crash=True)
def page_lost_in_unflushed_closed_segment(node: Node) -> None:
    """The same in a segment that had just been rolled, and was not flushed yet."""
    _lose_a_page(_flushed_up_to(node, MIDDLE))


@scenario(stage=KILLED)
def unflushed_end_gone(node: Node) -> None:
    """After a power cut, the active segment ends in the middle of its third batch."""
    segment = _flushed_up_to(node, ACTIVE)
    os.truncate(segment, batch_starts(segment)[2] + 100)


@scenario(stage=KILLED)
def bad_checksum_below_recovery_point(node: Node) -> None:
    """After a kill, the oldest segment has a bad batch, which recovery does not reach."""
    _flushed_up_to(node, ACTIVE)
    flip_byte(segments(victim(node))[OLD])


@scenario()
def bad_checksum_in_flushed_part_of_active_segment(node: Node) -> None:
    """The active segment has a bad batch from before the last clean stop, and the run after that one was killed."""
    remove_markers(node)
    segment = segments(victim(node))[ACTIVE]
    flip_byte(segment, batch_starts(segment)[3] + FIRST_RECORD_AT + 5)


@scenario()
def bad_checksum_in_segment_without_index(node: Node) -> None:
    """After a clean stop, the middle segment has a bad batch and no .index."""
    flip_byte(segments(victim(node))[MIDDLE])
    segments(victim(node), ".index")[MIDDLE].unlink()


def _purge_and_lose_the_end(node: Node) -> int:
    log, segment = victim(node), _flushed_up_to(node, ACTIVE)
    start = node.purged[log.name] = int(segment.stem) + 8
    os.truncate(segment, batch_starts(segment)[2])
    set_checkpoint(log, "log-start", start)
    return start


@scenario(stage=KILLED)
def records_deleted_then_power_cut(node: Node) -> None:
    """DeleteRecords has moved the log's start, and a power cut has taken the unflushed end to below it."""
    _purge_and_lose_the_end(node)


@scenario(stage=KILLED)
def records_deleted_then_power_cut_before_high_watermark(node: Node) -> None:
    """The same within seconds, so that only the leader epochs had been written down since."""
    start = _purge_and_lose_the_end(node)
    set_checkpoint(victim(node), "replication", start - 5)
    (victim(node) / "leader-epoch-checkpoint").write_text(f"0\n1\n0 {start}\n")


def _leave_free(kib: int, node: Node) -> None:
    faults.fill(move_to_own_disk(node, node.dirs[-1]), kib << 10)


for _kib in (0, 4, 16, 256):
    add(f"killed-with-{_kib}-kib-free", f"After a kill, the second log dir's filesystem has {_kib} KiB free.",
        partial(_leave_free, _kib), stage=KILLED, needs=MOUNTS)
    add(f"killed-with-{_kib}-kib-free-in-only-dir", f"After a kill, the only log dir's filesystem has {_kib} KiB free.",
        partial(_leave_free, _kib), stage=KILLED, needs=MOUNTS, layout=ONE_DIR)


@scenario(stage=KILLED, needs=MOUNTS)
def killed_with_no_inodes(node: Node) -> None:
    """After a kill, a filesystem has no free inode."""
    faults.use_inodes(move_to_own_disk(node, node.dirs[1], inodes=128))


@scenario(stage=KILLED)
def killed_with_partition_dir_mode_555(node: Node) -> None:
    """After a kill, a partition's directory may not be written to."""
    victim(node).chmod(0o555)


@scenario(stage=KILLED)
def killed_with_active_index_read_only(node: Node) -> None:
    """After a kill, the .index of an active segment has mode 0444."""
    segments(victim(node), ".index")[ACTIVE].chmod(0o444)


@scenario(stage=KILLED)
def killed_with_recovery_point_checkpoint_nul_filled(node: Node) -> None:
    """After a kill, recovery-point-offset-checkpoint is all NUL, and the oldest segment has a bad batch."""
    fill_with_nul(node.dirs[1] / "recovery-point-offset-checkpoint")
    flip_byte(segments(victim(node))[OLD])


def _lock_read_only(node: Node) -> None:
    (node.dirs[1] / ".lock").chmod(0o444)


# The dir goes offline before Kafka reads it, as it locks it, as it begins to load it, and in the middle of that.
for _name, _text, _damage in (
    ("meta-unreadable", "a meta.properties has mode 0000",
     lambda node: (node.dirs[1] / "meta.properties").chmod(0o000)),
    ("lock-unwritable", "a .lock has mode 0444", _lock_read_only),
    ("log-start-checkpoint-nul-filled", "a log-start-offset-checkpoint is all NUL",
     lambda node: fill_with_nul(node.dirs[1] / "log-start-offset-checkpoint")),
    ("leader-epochs-nul-filled", "a leader-epoch-checkpoint is all NUL",
     lambda node: fill_with_nul(victim(node) / "leader-epoch-checkpoint")),
):
    add(f"killed-with-{_name}", f"After a kill, {_text}.", _damage, stage=KILLED)
