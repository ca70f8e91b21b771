"""Seeded damage to one partition. Each kind alters a segment's bytes, given one of its batches."""

import random
from collections.abc import Callable
from pathlib import Path

from .logs import Batch, batches

Damage = Callable[[bytearray, Batch, random.Random], None]


def _flip(first: int, last: int | None = None) -> Damage:
    def flip(data: bytearray, batch: Batch, dice: random.Random) -> None:
        data[batch.byte + dice.randint(first, batch.size - 1 if last is None else last)] ^= 1 << dice.randrange(8)
    return flip


def _cut(data: bytearray, batch: Batch, dice: random.Random) -> None:
    del data[batch.byte + dice.choice([dice.randint(1, 18), dice.randrange(1, batch.size)]):]


def _cut_between(data: bytearray, batch: Batch, _: random.Random) -> None:
    del data[batch.byte:]


def _zero_rest(data: bytearray, batch: Batch, dice: random.Random) -> None:
    start = batch.byte + dice.choice([0, dice.randrange(batch.size - 8)])
    data[start:] = bytes(len(data) - start)


def _block(fill: Callable[[random.Random, int], bytes]) -> Damage:
    def overwrite(data: bytearray, batch: Batch, dice: random.Random) -> None:
        size = dice.choice([512, 4096])
        start = batch.byte + dice.randrange(batch.size - 8)
        start -= start % size
        size = min(size, len(data) - start)
        data[start:start + size] = fill(dice, size)
    return overwrite


def _append_garbage(data: bytearray, _: Batch, dice: random.Random) -> None:
    data += dice.randbytes(dice.randint(1, 200))


KINDS: dict[str, Damage] = {
    "payload": _flip(61), "header": _flip(21, 60), "length": _flip(8, 11), "magic": _flip(16, 16),
    "checksum": _flip(17, 20), "offset": _flip(5, 7), "low offset": _flip(7, 7), "cut": _cut,
    "cut between": _cut_between, "zeroed rest": _zero_rest, "zeroed block": _block(lambda _, size: bytes(size)),
    "random block": _block(random.Random.randbytes), "garbage": _append_garbage,
}

INDEX = "index"

# No checksum covers an offset or the end of a file, and gaps are legal. Recovery makes indexes anew.
MAY_NOT_SHOW = {"offset", "low offset", "cut between", "zeroed rest", INDEX}


def _damage_index(segment: Path, dice: random.Random) -> str:
    index = segment.with_suffix(".index")
    data = bytearray(index.read_bytes())
    data[dice.randrange(len(data))] ^= 1 << dice.randrange(8)
    index.write_bytes(data)
    return f"{index.name} is {data[:32].hex(' ', 4)}"


def apply(partition: Path, kind: str, dice: random.Random) -> str:
    """Damage one segment, the active one more often than another, and perhaps remove its index. Describe it."""
    segments = sorted(path for path in partition.glob("*.log") if path.stat().st_size)
    if kind == INDEX:
        return _damage_index(segments[-1], dice)
    segment = dice.choice([*segments, segments[-1]])
    data = bytearray(segment.read_bytes())
    found = batches(data)
    batch = dice.choice([*found, found[-1], found[-1]])
    KINDS[kind](data, batch, dice)
    segment.write_bytes(data)

    loses_index = dice.random() < 0.2
    if loses_index:
        segment.with_suffix(".index").unlink()
    return f"{kind} in {segment.name} at {batch}{', without index' if loses_index else ''}"
