"""Gives the logs of a killed broker much to recover, far faster than a producer could."""

import array
import os
import struct
import sys
from pathlib import Path

from sample import records

CHUNK_BYTES = 8 << 20
SEGMENT_BYTES = 1 << 30
WORD = 8


def _batch_of(size: int) -> bytes:
    """Return a batch of one record and about that size, in whole words."""
    return next(batch for length in range(max(size - 80, 1), size + 80)
                if len(batch := records.batch(0, [bytes(length)])) % WORD == 0)


def _end_offset(segment: Path) -> int:
    end, data, at = int(segment.stem), segment.read_bytes(), 0
    while at < len(data):
        base, size = struct.unpack_from(">qi", data, at)
        end = base + struct.unpack_from(">i", data, at + 23)[0] + 1
        at += size + 12
    return end


def append(log: Path, size: int, batch_bytes: int, segment_bytes: int = SEGMENT_BYTES) -> None:
    """Append that much to a partition. A batch's checksum does not cover its offset, so one batch serves for all."""
    batch = _batch_of(batch_bytes)
    count = min(CHUNK_BYTES, size) // len(batch)
    chunk = bytearray(batch * count)
    segment = max(log.glob("*.log"))
    offset = _end_offset(segment)
    for _ in range(size // len(chunk)):
        if segment.stat().st_size + len(chunk) > segment_bytes:
            segment = log / f"{offset:020}.log"
            for suffix in (".log", ".index", ".timeindex"):
                segment.with_suffix(suffix).touch()
        offsets = array.array("q", range(offset, offset + count))
        if sys.byteorder == "little":
            offsets.byteswap()
        memoryview(chunk).cast("q")[::len(batch) // WORD] = offsets
        with segment.open("ab") as file:
            file.write(chunk)
        offset += count


def sync(log_dirs: list[Path], evict: bool = False) -> None:
    """Write their segments out. Then drop them from the page cache, or else read them into it."""
    for segment in (path for log_dir in log_dirs for path in log_dir.glob("*/*.log")):
        with segment.open("rb", buffering=0) as file:
            os.fsync(file.fileno())
            if evict:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            while not evict and file.read(CHUNK_BYTES):
                pass
