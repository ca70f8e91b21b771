"""What became of the acknowledged records in a start: which were sound on disk before it, and which are read after."""

import os
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sample import records

from . import wire
from .node import TOPICS, Node

# From best to worst. Every record can be read. Some cannot, because their partition is offline, and they still lie in
# it. So they do, but Kafka has made that partition anew in another dir, and will fail on the two. Some are gone from
# the disk, or from a partition that is served without them.
FATES = KEPT, WITHHELD, DOUBLED, LOST = "kept", "withheld", "doubled", "lost"

# No segment of a baseline comes near this, and one scenario pads a segment to 2 GiB.
MOST_BYTES_READ = 1 << 20
# The base offset, the length and the leader epoch come first. A broker sets them, and the checksum leaves them out.
BODY_AT = 16


@dataclass(frozen=True, order=True)
class Batch:
    """One acknowledged record, as the batch that holds it."""

    topic: str
    partition: int
    offset: int
    body: bytes


def frames(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield the base offset and the body of each batch, as far as the framing is whole."""
    at = 0
    while at + BODY_AT <= len(data):
        offset, length = struct.unpack_from(">qi", data, at)
        end = at + 12 + length
        if length <= 0 or end > len(data):
            return
        yield offset, data[at + BODY_AT:end]
        at = end


def _segments(root: Path, topic: str, partition: int) -> list[bytes]:
    contents = []
    for path in root.rglob(f"{topic}-{partition}/*.log"):
        try:
            with path.open("rb") as file:
                contents.append(file.read(MOST_BYTES_READ))
        except OSError:
            continue
    return contents


def _partitions() -> list[tuple[str, int]]:
    return [(topic, partition) for topic, count in TOPICS.items() for partition in range(count)]


def acknowledged(storage: Path, lines: list[str]) -> set[Batch]:
    """Find the records that Records.java printed in undamaged storage."""
    wanted = {(topic, int(partition), int(offset)) for _, topic, partition, offset, _ in map(str.split, lines)}
    found = {Batch(topic, partition, offset, body) for topic, partition in _partitions()
             for data in _segments(storage, topic, partition) for offset, body in frames(data)
             if (topic, partition, offset) in wanted}
    assert len(found) == len(wanted)
    return found


def on_disk(root: Path, batches: set[Batch]) -> set[Batch]:
    """Return those that lie sound under `root`, in a directory that has their partition's name."""
    contents = {key: _segments(root, *key) for key in _partitions()}
    return {batch for batch in batches if any(batch.body in data for data in contents[batch.topic, batch.partition])}


def doubled_partitions(node: Node) -> set[tuple[str, int]]:
    """Return the partitions that lie in more than one of the node's dirs."""
    return {(topic, partition) for topic, partition in _partitions()
            if sum(os.path.isdir(log_dir / f"{topic}-{partition}") for log_dir in node.dirs) > 1}


def append(node: Node) -> set[Batch]:
    """Write one more record to each partition, and return those that the broker acknowledges."""
    written = set()
    for topic, partition in _partitions():
        batch = records.batch(0, [f"{topic}-{partition} after the start".encode()], timestamp_ms=wire.now_ms())
        try:
            written.add(Batch(topic, partition, wire.produce(node.port, topic, partition, batch), batch[BODY_AT:]))
        except OSError:
            continue
    return written


def _is_readable(node: Node, batch: Batch) -> bool:
    """A consumer may stand at any offset. It takes the first batch that it is given for that one."""
    try:
        data = wire.uncommitted_from(node.port, batch.topic, batch.partition, batch.offset)
    except OSError:
        return False
    return next((frame for frame in frames(data) if frame[0] >= batch.offset), None) == (batch.offset, batch.body)


def fate(node: Node, batches: set[Batch]) -> str:
    """Ask the running broker for these records."""
    unreadable = {batch for batch in batches if not _is_readable(node, batch)}
    if not unreadable:
        return KEPT
    served = wire.end_offsets(node.port, TOPICS, wire.CONSUMER)
    if any(f"{batch.topic}-{batch.partition}" in served for batch in unreadable):
        return LOST
    return fate_on_disk(node, unreadable)


def fate_on_disk(node: Node, batches: set[Batch]) -> str:
    """The same for records that the broker does not serve."""
    return WITHHELD if on_disk(node.root, batches) == batches else LOST


def worst(fates: list[str]) -> str:
    """Return the worst of some fates."""
    return max(fates, key=FATES.index)
