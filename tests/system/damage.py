"""What the tests of lost records do to sample storage. A partition has two segments, of offsets 0 to 3 and 4 to 7."""

import shutil
from pathlib import Path

from sample import storage
from support.lab import Lab
from support.result import Finding

RECOVERY_POINTS = "recovery-point-offset-checkpoint"
OLD, ACTIVE = 0, storage.RECORDS_PER_SEGMENT


def victim(lab: Lab) -> Path:
    """Return orders-1, which lies in the second log dir beside orders-3 and orders-5."""
    return lab.dirs[1] / "orders-1"


def segment(lab: Lab, offset: int = ACTIVE, suffix: str = "log") -> Path:
    """Return one of its files."""
    return victim(lab) / storage.segment_name(offset, suffix)


def batch_size(lab: Lab) -> int:
    """Return the size that all of its batches have."""
    return (lab.dirs[0] / "orders-0" / storage.segment_name(OLD)).stat().st_size // storage.RECORDS_PER_SEGMENT


def set_offset(lab: Lab, name: str, offset: int) -> None:
    """Add or replace its line in a checkpoint."""
    path = lab.dirs[1] / name
    entries = {(topic, int(number)): int(value)
               for topic, number, value in map(str.split, path.read_text().splitlines()[2:])}
    storage.write_checkpoint(path, {**entries, ("orders", 1): offset})


def kill(lab: Lab, flushed: int = ACTIVE) -> None:
    """Leave the node as a kill does, with orders-1 flushed up to an offset."""
    for log_dir in lab.dirs:
        (log_dir / storage.MARKER).unlink()
    set_offset(lab, RECOVERY_POINTS, flushed)


def spoil_batch(lab: Lab, offset: int) -> None:
    """Flip a byte in the batch of one offset."""
    path = segment(lab, ACTIVE if offset >= ACTIVE else OLD)
    data = bytearray(path.read_bytes())
    data[offset % storage.RECORDS_PER_SEGMENT * batch_size(lab) + 100] ^= 0xFF
    path.write_bytes(data)


def remove(lab: Lab) -> None:
    """Remove its directory."""
    shutil.rmtree(victim(lab))


def blocked(lab: Lab, finding_id: str, *options: object) -> Finding:
    """The gate refuses as unsafe. Return the one finding that makes it so."""
    result = lab.gate(*options)
    assert (result.status, result.outcome) == (2, "unsafe"), result
    assert [finding.id for finding in result.findings if finding.effect == "unsafe"] == [finding_id], result
    return result.findings[0]


def passes(lab: Lab, *finding_ids: str) -> list[Finding]:
    """The gate predicts a start, with these findings beside any about an unclean stop."""
    result = lab.gate()
    findings = [finding for finding in result.findings if finding.id != "shutdown.unclean"]
    assert (result.status, result.outcome, tuple(f.id for f in findings)) == (0, "starts", finding_ids), result
    return findings
