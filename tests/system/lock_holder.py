"""A process that holds Kafka's locks, and so stands in for a running broker."""

import subprocess
import sys

from . import host

HOLDER = """
import fcntl, resource, sys
resource.setrlimit(resource.RLIMIT_NOFILE, (int(sys.argv[2]),) * 2)
files = [open(path + "/.lock", "w+") for path in sys.argv[4:]]
for file in files:
    fcntl.lockf(file, getattr(fcntl, sys.argv[3]))
print("locked", flush=True)
sys.stdin.read()
"""


def hold_locks(node, main_class="kafka.Kafka", open_files=2048, kind="LOCK_EX"):
    """Start it on all of the node's log dirs, and return it once it has their locks."""
    process = subprocess.Popen([sys.executable, "-c", HOLDER, main_class, str(open_files), kind, *node.dirs],
                               stdin=subprocess.PIPE, stdout=subprocess.PIPE, **host.credentials())
    node.cleanup.callback(lambda: process.returncode is None and host.stop(process))
    assert process.stdout.readline() == b"locked\n"
    return process
