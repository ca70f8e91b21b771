"""Faults that `fix` mends in sample storage, and what its tests ask about a node."""

import json
import os
import shutil
import socket
import stat
import struct
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from sample import metadata, records, storage
from support import host
from support.lab import Lab
from support.result import Result

from . import identity
from .damage import ACTIVE, OLD, RECOVERY_POINTS

LOG_STARTS, HIGH_WATERMARKS = "log-start-offset-checkpoint", "replication-offset-checkpoint"
CHECKPOINTS = (RECOVERY_POINTS, HIGH_WATERMARKS, LOG_STARTS, "cleaner-offset-checkpoint")
EPOCHS, TOPIC_ID = "leader-epoch-checkpoint", "partition.metadata"
# What a node that was mended shows until Kafka has run, and the operator has cleared up.
REMINDERS = {"fix.set_aside", "segment.index_missing"}
OWNERS, ASIDE, BALLAST = ".kwarden-fix-owners", ".kwarden-aside", "kwarden-ballast"


def fix(lab: Lab, *options: object, **how: Any) -> Result:
    """Run `fix`. If it asks the cluster, it finds a port of the test's own that refuses it."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        return lab.look("fix", "--bootstrap-server", f"127.0.0.1:{closed.getsockname()[1]}",
                        "--set", "cluster.timeout=1s", *options, **how)


def move(lab: Lab, partition: str, log_dir: Path, *options: object, **how: Any) -> Result:
    """Run `move`."""
    return lab.run("move", partition, log_dir, *lab.arguments(), *options, **how)


def steps(result: Result) -> list[str]:
    """Return the action of each step, followed by its state unless that is `done`."""
    return [f"{step['action']} {step['state']}".removesuffix(" done") for step in result["steps"]]


def remaining(result: Result) -> list[str]:
    """Return the ids of the findings that are left."""
    return [finding["id"] for finding in result["remaining"]]


def mend(lab: Lab, *options: object, **how: Any) -> Result:
    """Run `fix --apply`, after which the node must start."""
    result = fix(lab, "--apply", *options, **how)
    assert (result.status, result.outcome) == (0, "starts"), result
    assert all(step["state"] == "done" for step in result["steps"]), result
    return result


def contents(lab: Lab, root: Path | None = None) -> dict[Path, tuple]:
    """Return what an undo must restore: each name with its mode and owner, and a file's bytes and time."""
    def describe(path: Path) -> tuple:
        status = path.lstat()
        access = (stat.filemode(status.st_mode), status.st_uid, status.st_gid)
        if path.is_symlink():
            return (*access, path.readlink())
        if stat.S_ISREG(status.st_mode):
            return (*access, status.st_mtime_ns, path.read_bytes() if os.access(path, os.R_OK) else None)
        return access

    lab.hand_over()
    root = root or lab.data
    return {path.relative_to(root): describe(path) for path in root.rglob("*") if not path.name.startswith("ballast")
            and path.name != "crumbs"}


def changes(before: dict[Path, tuple], after: dict[Path, tuple]) -> dict[str, list]:
    """Return the entries that differ, without their bytes."""
    return {str(path): [side.get(path, ())[:4] for side in (before, after)]
            for path in before.keys() | after.keys() if before.get(path) != after.get(path)}


def undo(lab: Lab, before: dict[Path, tuple], *options: object, **how: Any) -> None:
    """Run `fix --undo`, which must leave the node with these contents."""
    result = fix(lab, "--undo", *options, **how)
    assert result.status == 0, result
    assert changes(before, contents(lab)) == {}


def assert_changes_nothing(lab: Lab, run: Callable[[], Result]) -> Result:
    """Return the result of a command that must leave every byte as it is."""
    before = contents(lab)
    result = run()
    assert changes(before, contents(lab)) == {}, result
    return result


def stops(lab: Lab, *options: object) -> Result:
    """Run `fix --apply`, which must leave everything to a human."""
    result = assert_changes_nothing(lab, lambda: fix(lab, "--apply", *options))
    assert result.status == 2, result
    return result


def broker_epochs(lab: Lab) -> list[int]:
    """Return the epoch in each dir's shutdown marker."""
    return [json.loads((log_dir / storage.MARKER).read_text())["brokerEpoch"] for log_dir in lab.dirs]


def logs(lab: Lab) -> dict[str, bytes]:
    """Return what is in the segments of each partition, wherever it lies."""
    return {path.name: b"".join(segment.read_bytes() for segment in sorted(path.glob("[0-9]" * 20 + ".log")))
            for log_dir in lab.dirs for path in log_dir.glob("orders-[0-9]")}


def lines(path: Path) -> dict[str, int]:
    """Return the offsets in a checkpoint, by partition."""
    text = path.read_text().splitlines() if path.exists() else []
    assert not text or text[:2] == ["0", str(len(text) - 2)], text
    return {f"{topic}-{number}": int(offset) for topic, number, offset in map(str.split, text[2:])}


def set_aside(lab: Lab) -> list[Path]:
    """Return all that has been set aside, beside the log dirs or in them."""
    return sorted(lab.data.rglob(f"*{ASIDE}-*"))


def make_only_replica(lab: Lab) -> None:
    """Have the metadata log show that no other broker has `orders`."""
    metadata.append(lab.dirs[0], metadata.registration(), metadata.topic("orders"),
                    *(metadata.partition("orders", number, (storage.NODE_ID,)) for number in range(6)))


def kafka_runs(lab: Lab) -> None:
    """Leave the traces of a start and a clean stop."""
    for path in (log_dir / name for log_dir in lab.dirs for name in (RECOVERY_POINTS, HIGH_WATERMARKS, storage.MARKER)):
        os.utime(path, ns=(0, path.stat().st_mtime_ns + 1_000_000))


def give_to_root(lab: Lab, top: Path) -> None:
    """Leave a tree as a broker does that was started as root."""
    host.need_root()
    for path in (top, *top.rglob("*")):
        os.lchown(path, 0, 0)
        lab.kept_by_root.add(path)


def append(path: Path, data: bytes) -> None:
    """Add bytes to the end of a file."""
    with path.open("ab") as file:
        file.write(data)


def file_of(partition: Path, offset: int = ACTIVE, suffix: str = "log") -> Path:
    """Return one of a segment's files."""
    return partition / storage.segment_name(offset, suffix)


def _other_dir(lab: Lab, partition: Path) -> Path:
    return next(log_dir for log_dir in lab.dirs if log_dir != partition.parent)


def _replace(path: Path, make: Callable[[Path], object]) -> None:
    path.unlink()
    make(path)


def _start_beyond_end(_: Lab, partition: Path) -> None:
    storage.write_checkpoint(partition.parent / LOG_STARTS, {("orders", int(partition.name[-1])): 1000})


def _shorter_copy(lab: Lab, partition: Path) -> None:
    storage.write_partition(_other_dir(lab, partition), "orders", int(partition.name[-1]), segments=1)


def _zero(name: str) -> Callable[[Lab, Path], object]:
    return lambda _, partition: (partition.parent / name).write_bytes(bytes(40))


def _in_metadata_log(lab: Lab, pattern: str) -> Path:
    return next((lab.dirs[0] / storage.METADATA_LOG).glob(pattern))


class Fault(NamedTuple):
    """What is done to a node or to one of its partitions, the finding for that, and the action that cures it."""

    spoil: Callable[[Lab, Path], object]
    finding: str
    action: str


# None of these costs a record.
FAULTS = {
    "closed segment": Fault(lambda _, p: file_of(p).chmod(0o400), "access.denied", "give_back"),
    "closed partition": Fault(lambda _, p: p.chmod(0o500), "access.denied", "give_back"),
    "foreign directory": Fault(lambda _, p: shutil.copytree(p, f"{p}.bak"), "dir.foreign", "set_aside"),
    "badly named file": Fault(lambda _, p: (p / "notes.log").write_text("x"), "partition.bad_file_name", "set_aside"),
    "phantom segment": Fault(lambda _, p: (p / "2.log").touch(), "partition.bad_file_name", "set_aside"),
    "meta.properties": Fault(lambda _, p: (p.parent / identity.META).write_text(""), "meta.empty", "restore_meta"),
    "topic id empty": Fault(lambda _, p: (p / TOPIC_ID).write_bytes(bytes(43)), "partition.topic_id_damaged",
                            "write_topic_id"),
    "topic id missing": Fault(lambda _, p: (p / TOPIC_ID).unlink(), "partition.topic_id_missing", "write_topic_id"),
    "leader epochs": Fault(lambda _, p: (p / EPOCHS).write_bytes(bytes(8)), "partition.epochs_damaged",
                           "rebuild_epochs"),
    "recovery points": Fault(_zero(RECOVERY_POINTS), "checkpoint.damaged", "rewrite_checkpoint"),
    "high watermarks": Fault(_zero(HIGH_WATERMARKS), "checkpoint.damaged", "rewrite_checkpoint"),
    "log starts": Fault(_zero(LOG_STARTS), "checkpoint.damaged", "rewrite_checkpoint"),
    "cleaner offsets": Fault(_zero(CHECKPOINTS[3]), "checkpoint.damaged", "rewrite_checkpoint"),
    "start beyond end": Fault(_start_beyond_end, "checkpoint.start_beyond_end", "rewrite_checkpoint"),
    "index past the end": Fault(lambda _, p: file_of(p, ACTIVE, "index").write_bytes(struct.pack(">ii", 3, 1 << 16)),
                                "segment.index_damaged", "mend_segment"),
    "index is a FIFO": Fault(lambda _, p: _replace(file_of(p, ACTIVE, "index"), os.mkfifo), "file.not_regular",
                             "mend_segment"),
    "time index padded": Fault(lambda _, p: os.truncate(file_of(p, OLD, "timeindex"), 1200),
                               "segment.time_index_padded", "mend_segment"),
    "torn tail": Fault(lambda _, p: append(file_of(p), records.batch(8, [b"half" * 40])[:100]), "segment.tail_torn",
                       "mend_segment"),
    "garbled tail": Fault(lambda _, p: append(file_of(p), bytes(100)), "segment.tail_corrupt", "mend_segment"),
    "two copies": Fault(_shorter_copy, "partition.duplicate", "drop_copy"),
    "metadata snapshot": Fault(lambda lab, _: _in_metadata_log(lab, "*.checkpoint").write_bytes(bytes(100)),
                               "metadata.snapshot_damaged", "drop_metadata_log"),
    "quorum state": Fault(lambda lab, _: _in_metadata_log(lab, "quorum-state").write_bytes(bytes(20)),
                          "metadata.quorum_state_damaged", "set_aside"),
}


def spoil(lab: Lab, *names: str) -> None:
    """Make these faults, in orders-1 and its log dir."""
    for name in names:
        FAULTS[name].spoil(lab, lab.dirs[1] / "orders-1")
