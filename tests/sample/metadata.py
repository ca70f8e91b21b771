"""Records of the KRaft metadata log: this node's registration, topics, and who has and leads their partitions."""

import base64
import struct
from pathlib import Path

from . import records, storage
from .records import varint

PEERS = (4, 5)


def _uuid(topic: str) -> bytes:
    return base64.urlsafe_b64decode(records.uuid_for(topic) + "==")


def _brokers(ids: tuple[int, ...]) -> bytes:
    return varint(len(ids) + 1) + b"".join(struct.pack(">i", each) for each in ids)


def _tags(fields: dict[int, bytes]) -> bytes:
    tagged = (varint(tag) + varint(len(data)) + data for tag, data in sorted(fields.items()))
    return varint(len(fields)) + b"".join(tagged)


def registration() -> bytes:
    """Return the value of this node's RegisterBrokerRecord."""
    return b"\x01\x00\x00" + struct.pack(">i16sq", storage.NODE_ID, bytes(16), 7) + b"\x01\x01\x00\x00\x00"


def topic(name: str, id_of: str | None = None) -> bytes:
    """Return that of a TopicRecord. `id_of` is the name that its id is made from."""
    return b"\x01\x02\x00" + varint(len(name) + 1) + name.encode() + _uuid(id_of or name) + b"\0"


def topic_removal(id_of: str) -> bytes:
    """Return that of a RemoveTopicRecord."""
    return b"\x01\x09\x00" + _uuid(id_of) + b"\0"


def partition(id_of: str, number: int, replicas: tuple[int, ...] = (*PEERS, storage.NODE_ID)) -> bytes:
    """Return that of a PartitionRecord with all replicas in sync, and the first as their leader."""
    lists = _brokers(replicas) * 2 + _brokers(()) * 2
    leader_and_epochs = struct.pack(">iiib", replicas[0], 0, 0, 0)
    return b"\x01\x03\x00" + struct.pack(">i", number) + _uuid(id_of) + lists + leader_and_epochs


def change(id_of: str, number: int, leader: int | None = None, **lists: tuple[int, ...]) -> bytes:
    """Return that of a PartitionChangeRecord, which sets `in_sync`, `replicas`, `eligible` or `last_eligible`."""
    tags = {"in_sync": 0, "replicas": 2, "eligible": 6, "last_eligible": 7}
    fields = {tags[name]: _brokers(ids) for name, ids in lists.items()}
    if leader is not None:
        fields[1] = struct.pack(">i", leader)
    return b"\x01\x05\x02" + struct.pack(">i", number) + _uuid(id_of) + _tags(fields)


def segment_of(log_dir: Path) -> Path:
    """Return the one segment of a sample's metadata log."""
    return log_dir / storage.METADATA_LOG / storage.segment_name(0)


def append(log_dir: Path, *values: bytes) -> None:
    """Add one batch to a sample's metadata log. Its offsets need only lie beyond the snapshot."""
    path = segment_of(log_dir)
    with path.open("ab") as file:
        file.write(records.batch(path.stat().st_size, list(values)))


def describe_orders(log_dir: Path, partitions: int = 6) -> None:
    """Have the log know this node, and the topic `orders` with three replicas in sync."""
    append(log_dir, registration(), topic("orders"), *(partition("orders", number) for number in range(partitions)))
