"""What a running process costs."""

import contextlib
import os
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from support.processes import Process
from support.wait import PATIENCE_SECONDS


def cpu_seconds(pid: int) -> float:
    """Return the processor time of a process and of the children that it has reaped."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def resident_kib(pid: int) -> int:
    """Return its resident size."""
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") // 1024


@contextlib.contextmanager
def running(command: Sequence[object], **how: Any) -> Iterator[Process]:
    """Run a program until the block ends, and then give it time to end its workers."""
    with Process(command, **{"stderr": subprocess.DEVNULL, **how}) as process:
        yield process
        process.stop(PATIENCE_SECONDS)
