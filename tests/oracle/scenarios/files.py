"""Finding and damaging the files of a baseline."""

import re
from pathlib import Path

from support.disks import MIB
from support.kafka.node import Node
from support.mounts import Mounts
from support.run import in_scratch
from support.trees import copy_tree, remove_tree

# Valid as a cluster, topic or directory id, and the id of nothing in a baseline.
OTHER_ID = "c29tZXRoaW5nLWVsc2UtMQ"
GARBAGE = b"This is not what Kafka wrote here, though it is long enough to be taken for it at first.\n"
# Any byte from here on is covered by the checksum of a file's first batch.
FIRST_RECORD_AT = 61


def partition(log_dir: Path) -> Path:
    """Return one partition of the dir. It has three segments, of which the last has a transaction index."""
    return min(log_dir.glob("orders-[0-9]"))


def victim(node: Node) -> Path:
    """Return the partition that most scenarios damage, which is in the last log dir."""
    return partition(node.dirs[-1])


def segments(log: Path, suffix: str = ".log") -> list[Path]:
    """List one file for each segment of a partition, oldest first."""
    return [path.with_suffix(suffix) for path in sorted(log.glob("*.log"))]


def metadata_log(node: Node) -> Path:
    """Return the directory of the KRaft metadata log."""
    return node.metadata_dir / "__cluster_metadata-0"


def copy_partition(source: Path, log_dir: Path, suffix: str = "") -> Path:
    """Copy a partition into a log dir, named as Kafka names a `delete`, `future` or `stray` log if asked."""
    target = log_dir / (f"{source.name}.{'0123456789abcdef' * 2}-{suffix}" if suffix else source.name)
    copy_tree(source, target)
    return target


def overwrite(path: Path, data: bytes) -> None:
    """Replace a file's contents, even if it is read-only as metadata snapshots are."""
    if path.exists():
        path.chmod(0o644)
    path.write_bytes(data)


def empty(path: Path) -> None:
    """Cut a file to no bytes."""
    overwrite(path, b"")


def fill_with_nul(path: Path) -> None:
    """Leave a file as a power cut does when its size reached the disk and its data did not."""
    overwrite(path, bytes(path.stat().st_size or 32))


def append(path: Path, data: bytes) -> None:
    """Add bytes to the end of a file."""
    overwrite(path, path.read_bytes() + data)


def flip_byte(path: Path, position: int = FIRST_RECORD_AT + 5) -> None:
    """Invert one byte."""
    data = bytearray(path.read_bytes())
    data[position] ^= 0xFF
    overwrite(path, data)


def substitute(path: Path, pattern: str, replacement: str) -> None:
    """Replace the first match in a text file, which must have one."""
    text, count = re.subn(pattern, replacement, path.read_text(), count=1, flags=re.MULTILINE)
    assert count == 1, f"{path} has no {pattern}"
    path.write_text(text)


def read_meta(log_dir: Path) -> dict[str, str]:
    """Return the keys of a meta.properties that Kafka wrote."""
    lines = (log_dir / "meta.properties").read_text().splitlines()
    return dict(line.split("=", 1) for line in lines if not line.startswith("#"))


def edit_meta(log_dir: Path, changes: dict[str, object]) -> None:
    """Change keys of meta.properties. None removes a key."""
    keys = {**read_meta(log_dir), **changes}
    (log_dir / "meta.properties").write_text("".join(f"{k}={v}\n" for k, v in keys.items() if v is not None))


def id_key(node: Node) -> str:
    """Return the key under which the node's id is configured and stored."""
    return "node.id" if node.flavour.kraft else "broker.id"


def remove_markers(node: Node) -> None:
    """Make a clean stop look like a crash."""
    for log_dir in node.dirs:
        (log_dir / ".kafka_cleanshutdown").unlink(missing_ok=True)


def batch_starts(segment: Path) -> list[int]:
    """List the position of each batch of a sound segment."""
    data, starts = segment.read_bytes(), [0]
    while (end := starts[-1] + 12 + int.from_bytes(data[starts[-1] + 8:starts[-1] + 12], "big")) < len(data):
        starts.append(end)
    return starts


def set_checkpoint(log: Path, kind: str, offset: int) -> None:
    """Add or replace a partition's line in one of its log dir's offset checkpoints."""
    path, key = log.parent / f"{kind}-offset-checkpoint", " ".join(log.name.rsplit("-", 1))
    lines = path.read_text().splitlines()[2:] if path.exists() else []
    lines = [line for line in lines if not line.startswith(f"{key} ")] + [f"{key} {offset}"]
    path.write_text("".join(f"{line}\n" for line in ["0", len(lines), *lines]))


def move_to_own_disk(node: Node, log_dir: Path, inodes: int = 1024) -> Path:
    """Put a log dir on a small ext4 filesystem mounted at its parent, and return that mount point."""
    disk = in_scratch(log_dir.parent)
    contents = disk.rename(disk.with_suffix(".contents"))
    Mounts(node).disk(disk, size=32 * MIB, mkfs=["-q", "-b", 4096, "-m", 0, "-N", inodes])
    copy_tree(contents, disk)
    remove_tree(contents)
    node.hand_over()
    return disk
