"""The files of a partition: segments, their indexes, producer snapshots and what does not belong there."""

import os
import shutil
from functools import partial
from pathlib import Path

from support.kafka.baseline import KILLED
from support.kafka.node import Node

from .files import GARBAGE, append, flip_byte, overwrite, remove_markers, segments, set_checkpoint, victim
from .registry import add, scenario

OLD, MIDDLE, ACTIVE = 0, 1, -1


def _tear_tail(node: Node) -> None:
    active = segments(victim(node))[ACTIVE]
    append(active, active.read_bytes()[:100])


def _zero_tail(node: Node) -> None:
    append(segments(victim(node))[ACTIVE], bytes(4096))


add("tail-torn", "The active segment ends in half a batch, after a clean stop.", _tear_tail)
add("tail-torn-after-kill", "The active segment ends in half a batch, after a kill.", _tear_tail, stage=KILLED)
add("tail-zeroed", "The active segment ends in zeros, after a clean stop.", _zero_tail)
add("tail-zeroed-after-kill", "The active segment ends in zeros, after a kill.", _zero_tail, stage=KILLED)


@scenario()
def tail_torn_behind_old_flaw(node: Node) -> None:
    """The active segment has a bad batch at its start and ends in half a batch, after a clean stop."""
    flip_byte(segments(victim(node))[ACTIVE])
    _tear_tail(node)


@scenario()
def tail_garbage(node: Node) -> None:
    """The active segment ends in text, after a clean stop."""
    append(segments(victim(node))[ACTIVE], GARBAGE)


@scenario()
def active_segment_shorter_than_index(node: Node) -> None:
    """The active segment was cut short of its last index entry, after a clean stop."""
    os.truncate(segments(victim(node))[ACTIVE], 2000)


@scenario()
def bad_checksum_in_recovered_segment(node: Node) -> None:
    """The oldest segment has a bad batch, and recovery starts from offset 0."""
    remove_markers(node)
    (node.dirs[1] / "recovery-point-offset-checkpoint").unlink()
    flip_byte(segments(victim(node))[OLD])


@scenario()
def bad_checksum_after_clean_stop(node: Node) -> None:
    """The oldest and the active segment have a bad batch, and nothing is recovered."""
    for which in (OLD, ACTIVE):
        flip_byte(segments(victim(node))[which])


@scenario()
def indexes_missing(node: Node) -> None:
    """A partition has no .index or .timeindex files."""
    for path in (*segments(victim(node), ".index"), *segments(victim(node), ".timeindex")):
        path.unlink()


@scenario()
def index_garbage_in_old_segment(node: Node) -> None:
    """The .index of an old segment holds text."""
    overwrite(segments(victim(node), ".index")[OLD], GARBAGE[:80])


@scenario()
def index_garbage_in_active_segment(node: Node) -> None:
    """The .index of the active segment holds text."""
    overwrite(segments(victim(node), ".index")[ACTIVE], GARBAGE[:80])


@scenario()
def timeindex_zero_padded(node: Node) -> None:
    """The .timeindex of an old segment has its preallocated size, as in a copy of a running broker."""
    os.truncate(segments(victim(node), ".timeindex")[OLD], 10485756)


def _zero_last_entry(index: Path) -> None:
    overwrite(index, index.read_bytes()[:-12] + bytes(12))


@scenario()
def timeindex_ends_in_zeros(node: Node) -> None:
    """The .timeindex of an old segment has its usual size, and its last entry is zeros."""
    _zero_last_entry(segments(victim(node), ".timeindex")[OLD])


@scenario()
def timeindex_of_only_segment_ends_in_zeros(node: Node) -> None:
    """The same for the active segment, after retention has deleted the others."""
    for segment in segments(victim(node))[:ACTIVE]:
        for path in victim(node).glob(f"{segment.stem}.*"):
            path.unlink()
    _zero_last_entry(segments(victim(node), ".timeindex")[ACTIVE])


@scenario(stage=KILLED)
def timeindex_ends_in_zeros_in_recovered_segment(node: Node) -> None:
    """The same for an old segment that recovery indexes anew."""
    set_checkpoint(victim(node), "recovery-point", 0)
    _zero_last_entry(segments(victim(node), ".timeindex")[OLD])


@scenario()
def txnindex_unknown_version(node: Node) -> None:
    """The entry in a .txnindex has version 255."""
    flip_byte(segments(victim(node), ".txnindex")[ACTIVE], 1)


@scenario()
def txnindex_garbage(node: Node) -> None:
    """A .txnindex holds text."""
    overwrite(segments(victim(node), ".txnindex")[ACTIVE], GARBAGE)


@scenario()
def producer_snapshots_corrupt(node: Node) -> None:
    """Every producer snapshot of a partition has a bad checksum."""
    for path in victim(node).glob("*.snapshot"):
        flip_byte(path, 12)


@scenario()
def leftovers_of_cleaning(node: Node) -> None:
    """A partition holds a .deleted, a .cleaned and a .swap file, and an index with no segment."""
    old, middle, _ = segments(victim(node))
    for source, suffix in ((old, ".log.deleted"), (old, ".log.swap"), (middle, ".log.cleaned")):
        shutil.copyfile(source, source.with_suffix(suffix))
    (victim(node) / f"{5:020}.index").touch()


@scenario()
def middle_segment_missing(node: Node) -> None:
    """The files of the middle segment are gone."""
    for path in victim(node).glob(segments(victim(node))[MIDDLE].stem + ".*"):
        path.unlink()


@scenario()
def segment_name_unpadded(node: Node) -> None:
    """A partition holds an empty 123.log."""
    (victim(node) / "123.log").touch()


@scenario()
def segment_name_unpadded_within_the_log(node: Node) -> None:
    """A partition holds an empty 5.log, and a segment with the offsets 0 to 9."""
    (victim(node) / "5.log").touch()


@scenario()
def segment_over_2_gib(node: Node) -> None:
    """An old segment is larger than a Java int can say."""
    os.truncate(segments(victim(node))[OLD], 1 << 31)


@scenario()
def foreign_entries_in_partition(node: Node) -> None:
    """A partition holds notes.txt, notes.deleted, a segment's .bak copy and a directory old.log."""
    for name in ("notes.txt", "notes.deleted", f"{0:020}.log.bak"):
        (victim(node) / name).write_text("notes\n")
    (victim(node) / "old.log").mkdir()


def _add_file(name: str, node: Node) -> None:
    (victim(node) / name).write_text("notes\n")


for _suffix in ("log", "index", "timeindex", "txnindex", "snapshot", "swap", "cleaned"):
    add(f"non-numeric-{_suffix}-name", f"A partition holds notes.{_suffix}.", partial(_add_file, f"notes.{_suffix}"))


@scenario()
def foreign_file_unreadable(node: Node) -> None:
    """A partition holds a notes.txt with mode 0000."""
    (victim(node) / "notes.txt").touch(0o000)


def _set_mode(which: int, suffix: str, mode: int, node: Node) -> None:
    # A producer snapshot is named after the segment that follows what it describes, so the first has none.
    files = sorted(victim(node).glob(f"*.{suffix}"))
    files[which].chmod(mode)


for _age, _which in (("old", OLD), ("active", ACTIVE)):
    for _suffix in ("log", "index", "timeindex", "snapshot"):
        for _state, _mode in (("unreadable", 0o000), ("read-only", 0o444)):
            add(f"{_age}-{_suffix}-{_state}", f"The .{_suffix} file of the {_age} segment has mode {_mode:04o}.",
                partial(_set_mode, _which, _suffix, _mode))

add("active-txnindex-read-only", "The .txnindex file of the active segment has mode 0444.",
    partial(_set_mode, ACTIVE, "txnindex", 0o444))


@scenario()
def partition_dir_mode_555(node: Node) -> None:
    """A partition's directory may not be written to."""
    victim(node).chmod(0o555)


@scenario()
def partition_dir_mode_000(node: Node) -> None:
    """A partition's directory may not be entered or listed."""
    victim(node).chmod(0o000)
