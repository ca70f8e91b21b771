"""A process that holds Kafka's locks, and so stands in for a running broker."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import host
from .lab import Lab
from .processes import Process

HOLDER = """
import fcntl, resource, sys
if sys.argv[2]:
    resource.setrlimit(resource.RLIMIT_NOFILE, (int(sys.argv[2]),) * 2)
files = [open(path + "/.lock", "w+") for path in sys.argv[4:]]
for file in files:
    fcntl.lockf(file, getattr(fcntl, sys.argv[3]))
print("locked", flush=True)
sys.stdin.read()
"""


def holding_locks(dirs: Sequence[Path], main_class: str = "kafka.Kafka", open_files: int | None = None,
                  kind: str = "LOCK_EX", **how: Any) -> Process:
    """Start it on these log dirs, and return it once it has their locks."""
    process = Process([sys.executable, "-c", HOLDER, main_class, open_files or "", kind, *dirs],
                      stdin=subprocess.PIPE, stdout=subprocess.PIPE, **how)
    assert process.stdout.readline() == b"locked\n"
    return process


def hold_locks(node: Lab, **how: Any) -> Process:
    """The same on all of a node's log dirs, as the broker's user, and until the test ends."""
    return node.cleanup.enter_context(holding_locks(node.dirs, **{"open_files": 2048, **host.credentials(), **how}))
