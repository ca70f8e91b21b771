"""The requests that make, fill and read the cluster's one topic. Each raises OSError if it does not succeed."""

import struct
from dataclasses import dataclass

from sample import records
from support.kafka import wire

TOPIC = "orders"
CREATE_TOPICS, ELECT_LEADERS = 19, 43
TOPIC_ALREADY_EXISTS = 36
OFFSET_OUT_OF_RANGE, CORRUPT_MESSAGE, UNKNOWN_SERVER_ERROR = 1, 2, -1
# A batch's checksum starts here. The broker changes nothing from there on.
CHECKSUM_AT = 17
TIMEOUT_MS = 1000 * wire.TIMEOUT_S


@dataclass(frozen=True)
class Partition:
    """Who leads a partition, or -1, and who is in sync."""

    leader: int
    isr: frozenset[int]


def _numbers(values: list[int]) -> bytes:
    return struct.pack(f">i{len(values)}i", len(values), *values)


def _the_topic() -> bytes:
    return struct.pack(">i", 1) + wire._string(TOPIC)


def create_topic(port: int, replicas: list[list[int]], settings: dict[str, object]) -> None:
    """Create the topic, with a list of brokers for each partition."""
    body = _the_topic() + struct.pack(">ihi", -1, -1, len(replicas))
    body += b"".join(struct.pack(">i", index) + _numbers(brokers) for index, brokers in enumerate(replicas))
    body += struct.pack(">i", len(settings))
    body += b"".join(wire._string(key) + wire._string(str(value)) for key, value in settings.items())
    reply = wire._ask(port, CREATE_TOPICS, 2, body + struct.pack(">i?", TIMEOUT_MS, False))
    reply.number("i"), reply.array(), reply.string()
    if (error := reply.number("h")) not in (0, TOPIC_ALREADY_EXISTS):
        raise OSError(f"creating {TOPIC} gives error {error}: {reply.string()}")


def describe(port: int, partition: int) -> Partition:
    """Return what one broker knows of a partition."""
    reply = wire._ask(port, wire.METADATA, 4, _the_topic() + b"\0")
    reply.number("i")
    for _ in reply.array():
        reply.number("i"), reply.string(), reply.number("i"), reply.string()
    reply.string(), reply.number("i"), reply.array(), reply.number("h"), reply.string(), reply.number("?")
    for _ in reply.array():
        _, index, leader = struct.unpack(">hii", reply.read(10))
        reply.read(4 * reply.number("i"))
        isr = frozenset(reply.number("i") for _ in reply.array())
        if index == partition:
            return Partition(leader, isr)
    raise OSError(f"the broker does not know {TOPIC}-{partition}")


def elect_preferred_leader(port: int, partition: int) -> None:
    """Ask for the election that Kafka by default holds every five minutes. `describe` shows the result."""
    wire._ask(port, ELECT_LEADERS, 0, _the_topic() + _numbers([partition]) + struct.pack(">i", TIMEOUT_MS))


def batch(value: bytes, timestamp_ms: int) -> bytes:
    """Return a batch of one record."""
    plain = records.batch(0, [value])
    body = plain[CHECKSUM_AT + 4:].replace(struct.pack(">q", records.TIMESTAMP_MS), struct.pack(">q", timestamp_ms), 2)
    return plain[:CHECKSUM_AT] + struct.pack(">I", records.crc32c(body)) + body


def fetch(port: int, partition: int, offset: int, size: int) -> bytes:
    """Return what a consumer gets at an offset: nothing if the leader has no such record, or cannot read it."""
    body = struct.pack(">iiiib", -1, 0, 0, size, 0) + _the_topic() + struct.pack(">iiqi", 1, partition, offset, size)
    reply = wire._ask(port, wire.FETCH, 4, body)
    reply.number("i"), reply.array(), reply.string(), reply.array()
    _, error, _, _, _ = struct.unpack(">ihqqi", reply.read(26))
    if error not in (0, OFFSET_OUT_OF_RANGE, CORRUPT_MESSAGE, UNKNOWN_SERVER_ERROR):
        raise OSError(f"{TOPIC}-{partition} gives error {error} at offset {offset}")
    return reply.read(max(reply.number("i"), 0))
