"""KRaft's own files: bootstrap.checkpoint, quorum-state, and the metadata log with its snapshots."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from support.kafka.baseline import FORMATTED
from support.kafka.layouts import BROKER_ONLY, CONTROLLER_ONLY
from support.kafka.node import Node
from support.trees import remove_tree

from .files import (GARBAGE, OTHER_ID, append, batch_starts, empty, fill_with_nul, flip_byte, metadata_log, overwrite,
                    segments, substitute)
from .registry import add, scenario

BOOTSTRAP = "bootstrap.checkpoint"


def _snapshots(log: Path) -> list[Path]:
    """List the snapshots, oldest first, without the one at offset 0 that formatting writes."""
    return [path for path in sorted(log.glob("*.checkpoint")) if int(path.name[:20]) > 0]


def _remove_first_segment(log: Path) -> None:
    for path in log.glob(f"{0:020}*"):
        path.unlink()


def _write_bootstrap(dir_index: int, data: bytes, node: Node) -> None:
    overwrite(node.dirs[dir_index] / BOOTSTRAP, data)


for _place, _index in (("metadata", 0), ("data", 1)):
    for _state, _data in (("empty", b""), ("garbage", GARBAGE), ("nul-filled", bytes(249))):
        add(f"bootstrap-checkpoint-{_state}-in-{_place}-dir", f"{BOOTSTRAP} in the {_place} dir is {_state}.",
            partial(_write_bootstrap, _index, _data), mode="kraft")

add("bootstrap-checkpoint-empty-on-broker", f"{BOOTSTRAP} is empty, on a node that is only a broker.",
    partial(_write_bootstrap, 0, b""), layout=BROKER_ONLY)


@scenario(mode="kraft")
def bootstrap_checkpoint_missing(node: Node) -> None:
    """No dir has a bootstrap.checkpoint."""
    for log_dir in node.dirs:
        (log_dir / BOOTSTRAP).unlink(missing_ok=True)


@scenario(mode="kraft", since=(4, 4), stage=FORMATTED)
def zero_snapshot_empty_never_started(node: Node) -> None:
    """The snapshot that formatting wrote has no bytes, and the node has never run."""
    empty(min(metadata_log(node).glob("*.checkpoint")))


@scenario(mode="kraft", since=(4, 4))
def zero_snapshot_empty(node: Node) -> None:
    """The snapshot that formatting wrote has no bytes, and there are newer ones."""
    zero_snapshot_empty_never_started(node)


def _remove_start_and_snapshots(log: Path) -> None:
    _remove_first_segment(log)
    for path in _snapshots(log):
        path.unlink()


def _remove_segments(log: Path) -> None:
    for suffix in ("log", "index", "timeindex"):
        for path in log.glob(f"*.{suffix}"):
            path.unlink()


def _corrupt_newest_snapshot(log: Path) -> None:
    newest = _snapshots(log)[-1]
    flip_byte(newest, newest.stat().st_size // 2)


def _corrupt_needed_snapshot(log: Path) -> None:
    _remove_first_segment(log)
    _corrupt_newest_snapshot(log)


def _cut_footer(log: Path) -> None:
    newest = _snapshots(log)[-1]
    overwrite(newest, newest.read_bytes()[:batch_starts(newest)[-1]])


def _last_written_segment(log: Path) -> Path:
    return [path for path in segments(log) if path.stat().st_size][-1]


Damage = Callable[[Path], object]

# Each function is given the directory of the metadata log.
DAMAGES: dict[str, tuple[str, Damage]] = {
    "quorum-state-missing": ("quorum-state is gone", lambda log: (log / "quorum-state").unlink()),
    "quorum-state-empty": ("quorum-state has no bytes", lambda log: empty(log / "quorum-state")),
    "quorum-state-nul-filled": ("quorum-state is all NUL", lambda log: fill_with_nul(log / "quorum-state")),
    "quorum-state-unreadable": ("quorum-state has mode 0000", lambda log: (log / "quorum-state").chmod(0o000)),
    "quorum-state-unknown-version": (
        "quorum-state has data_version 9",
        lambda log: substitute(log / "quorum-state", r'"data_version":\d', '"data_version":9')),
    "quorum-state-other-voters": (
        "quorum-state lists a voter that the config does not",
        lambda log: substitute(log / "quorum-state", r'"currentVoters":\[', '"currentVoters":[{"voterId":7},')),
    "metadata-log-removed": ("The metadata log's directory is gone", remove_tree),
    "metadata-log-trimmed": ("The metadata log starts above 0, after a snapshot", _remove_first_segment),
    "metadata-log-trimmed-without-snapshot": (
        "The metadata log starts above 0, and has no snapshot", _remove_start_and_snapshots),
    "metadata-log-only-snapshots": ("The metadata log has snapshots and no segment", _remove_segments),
    "metadata-log-bad-batch": (
        "The last segment of the metadata log has a bad checksum", lambda log: flip_byte(_last_written_segment(log))),
    "metadata-log-bad-first-batch": (
        "The first segment of the metadata log has a bad checksum", lambda log: flip_byte(segments(log)[0])),
    "metadata-log-tail-zeroed": (
        "The metadata log ends in zeros", lambda log: append(segments(log)[-1], bytes(4096))),
    "metadata-log-unreadable-segment": (
        "A segment of the metadata log has mode 0000", lambda log: segments(log)[0].chmod(0o000)),
    "metadata-log-notes-log": ("The metadata log holds notes.log", lambda log: (log / "notes.log").touch()),
    "metadata-log-old-checkpoint": (
        "The metadata log holds old.checkpoint", lambda log: (log / "old.checkpoint").touch()),
    "metadata-log-leader-epochs-nul-filled": (
        "The metadata log's leader-epoch-checkpoint is all NUL",
        lambda log: fill_with_nul(log / "leader-epoch-checkpoint")),
    "metadata-log-leader-epochs-missing": (
        "The metadata log's leader-epoch-checkpoint is gone", lambda log: (log / "leader-epoch-checkpoint").unlink()),
    "metadata-log-partition-metadata-empty": (
        "The metadata log's partition.metadata has no bytes", lambda log: empty(log / "partition.metadata")),
    "metadata-log-partition-metadata-missing": (
        "The metadata log's partition.metadata is gone", lambda log: (log / "partition.metadata").unlink()),
    "metadata-log-other-topic-id": (
        "The metadata log's partition.metadata has the id of another topic",
        lambda log: substitute(log / "partition.metadata", "topic_id: .*", f"topic_id: {OTHER_ID}")),
    "metadata-snapshot-bad-checksum": ("The newest metadata snapshot has a bad checksum", _corrupt_newest_snapshot),
    "metadata-snapshot-bad-checksum-log-trimmed": (
        "The newest metadata snapshot has a bad checksum, and the log starts above 0", _corrupt_needed_snapshot),
    "metadata-snapshot-empty": ("The newest metadata snapshot has no bytes", lambda log: empty(_snapshots(log)[-1])),
    "metadata-snapshot-without-footer": ("The newest metadata snapshot has lost its last batch", _cut_footer),
    "metadata-snapshot-older-one-garbage": (
        "A metadata snapshot other than the newest holds text", lambda log: overwrite(_snapshots(log)[0], GARBAGE)),
    "metadata-snapshot-part-left-behind": (
        "The metadata log holds a half-written snapshot",
        lambda log: overwrite(log / f"{9999:020}-{1:010}.checkpoint.part", GARBAGE)),
}


def _apply(damage: Damage, node: Node) -> None:
    damage(metadata_log(node))


for _name, (_text, _damage) in DAMAGES.items():
    add(_name, f"{_text}.", partial(_apply, _damage), mode="kraft")

for _layout, _role, _names in (
    (BROKER_ONLY, "broker", ("quorum-state-empty", "quorum-state-other-voters", "metadata-log-removed",
                             "metadata-log-bad-batch", "metadata-snapshot-bad-checksum")),
    (CONTROLLER_ONLY, "controller", ("quorum-state-empty", "metadata-log-removed")),
):
    for _name in _names:
        _text, _damage = DAMAGES[_name]
        add(f"{_name}-on-{_role}", f"{_text}, on a node that is only a {_role}.", partial(_apply, _damage),
            layout=_layout)
