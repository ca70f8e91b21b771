"""Record batches of format 2, and the ids that go with them."""

import base64
import functools
import hashlib
import struct

SNAPSHOT_HEADER, SNAPSHOT_FOOTER = 3, 4
CONTROL_FLAG = 0x20
TIMESTAMP_MS = 1767225600000


def uuid_for(name: str) -> str:
    """Return a Kafka Uuid that is always the same for one name."""
    return base64.urlsafe_b64encode(b"\x41" + hashlib.sha256(name.encode()).digest()[:15]).decode().rstrip("=")


@functools.cache
def _crc_table() -> list[int]:
    table = []
    for value in range(256):
        for _ in range(8):
            value = value >> 1 ^ (0x82F63B78 if value & 1 else 0)
        table.append(value)
    return table


@functools.lru_cache(maxsize=64)
def crc32c(data: bytes) -> int:
    """Return the checksum that batches carry."""
    table, crc = _crc_table(), 0xFFFFFFFF
    for byte in data:
        crc = crc >> 8 ^ table[(crc ^ byte) & 0xFF]
    return crc ^ 0xFFFFFFFF


def varint(value: int) -> bytes:
    """Encode an unsigned number, seven bits to a byte."""
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def _sized(data: bytes | None) -> bytes:
    return b"\x01" if data is None else varint(2 * len(data)) + data


def batch(offset: int, values: list[bytes], control_type: int | None = None, timestamp_ms: int = TIMESTAMP_MS) -> bytes:
    """Return one batch with a record for each value."""
    key = None if control_type is None else struct.pack(">hh", 0, control_type)
    records = b"".join(_sized(b"\0\0" + varint(2 * delta) + _sized(key) + _sized(value) + b"\0")
                       for delta, value in enumerate(values))
    body = struct.pack(">hiqqqhii", CONTROL_FLAG if key else 0, len(values) - 1, timestamp_ms, timestamp_ms,
                       -1, -1, -1, len(values)) + records
    return struct.pack(">qiibI", offset, len(body) + 9, 0, 2, crc32c(body)) + body


def feature_level(name: str, level: int) -> bytes:
    """Return the value of a FeatureLevelRecord."""
    return b"\x01\x0c\x00" + varint(len(name) + 1) + name.encode() + struct.pack(">h", level) + b"\0"


def snapshot(*batches: bytes) -> bytes:
    """Return a metadata snapshot: the batches between a header and a footer."""
    return (batch(0, [struct.pack(">hqb", 0, TIMESTAMP_MS, 0)], SNAPSHOT_HEADER) + b"".join(batches)
            + batch(len(batches) + 1, [b"\0\0\0"], SNAPSHOT_FOOTER))
