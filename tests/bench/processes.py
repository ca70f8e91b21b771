"""What a running process costs, and the processes that the daemon's measurements share."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

HOLDER = """
import fcntl, sys
files = [open(path + "/.lock", "w") for path in sys.argv[2:]]
for file in files:
    fcntl.lockf(file, fcntl.LOCK_EX)
print(flush=True)
sys.stdin.read()
"""


def cpu_seconds(pid: int) -> float:
    """Return the processor time of a process and of the children that it has reaped."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def resident_kib(pid: int) -> int:
    """Return its resident size."""
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") // 1024


@contextlib.contextmanager
def running(command: Sequence[object], **how) -> Iterator[subprocess.Popen]:
    """Run a program until the block ends."""
    with subprocess.Popen(list(map(str, command)), **{"stderr": subprocess.DEVNULL, **how}) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextlib.contextmanager
def holding_locks(dirs: Sequence[Path]) -> Iterator[None]:
    """Stand in for a running broker."""
    with running([sys.executable, "-c", HOLDER, "kafka.Kafka", *dirs], stdin=subprocess.PIPE,
                 stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        yield
