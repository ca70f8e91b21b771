"""A process that holds Kafka's locks, and so stands in for a running broker."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import host
from .lab import Lab
from .ports import LOOPBACK, free_port
from .processes import Process

HOLDER = """
import contextlib, ctypes, fcntl, os, resource, socket, sys, threading
if sys.argv[2]:
    resource.setrlimit(resource.RLIMIT_NOFILE, (int(sys.argv[2]),) * 2)
files = [open(path + "/.lock", "w+") for path in sys.argv[4:]]
for file in files:
    fcntl.lockf(file, getattr(fcntl, sys.argv[3]))
print("locked", flush=True)

def answer(listener):
    with contextlib.suppress(OSError):
        while True:
            with listener.accept()[0] as connection, contextlib.suppress(OSError):
                connection.sendall(b"\\0\\0\\0\\4" + connection.recv(100)[8:12])

PR_SET_DUMPABLE, PR_SET_NAME = 4, 15
named, loaded = threading.Semaphore(0), threading.Event()

def load():
    ctypes.CDLL(None).prctl(PR_SET_NAME, b"log-recovery-/d")
    named.release()
    loaded.wait()

for order, *port in map(str.split, sys.stdin):
    if order == "listen":
        listener = socket.create_server(("127.0.0.1", int(port[0])))
    elif order == "answer":
        threading.Thread(target=answer, args=[listener], daemon=True).start()
    elif order == "close":
        listener.shutdown(socket.SHUT_RDWR)
    elif order == "write":
        threading.Thread(target=os.write, args=[files[-1].fileno(), b"a record"], daemon=True).start()
    elif order == "load":
        threading.Thread(target=load, daemon=True).start()
        named.acquire()
    elif order == "loaded":
        loaded.set()
    elif order == "hide":
        ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0)
    print("done", flush=True)
"""


def holding_locks(dirs: Sequence[Path], main_class: str = "kafka.Kafka", open_files: int | None = None,
                  kind: str = "LOCK_EX", python: Path | str = sys.executable, **how: Any) -> Process:
    """Start it on these log dirs, and return it once it has their locks."""
    process = Process([python, "-c", HOLDER, main_class, open_files or "", kind, *dirs],
                      stdin=subprocess.PIPE, stdout=subprocess.PIPE, **how)
    assert process.stdout.readline() == b"locked\n"
    return process


def hold_locks(node: Lab, **how: Any) -> Process:
    """The same on all of a node's log dirs, as the broker's user, and until the test ends."""
    return node.cleanup.enter_context(holding_locks(node.dirs, **{"open_files": 2048, **host.credentials(), **how}))


def give_port(node: Lab) -> int:
    """Give a sample node's listener a real port. With port 0 the broker is not asked, and its state is not known."""
    port = node.cleanup.enter_context(free_port())
    node.configure(f"listeners=PLAINTEXT://{LOOPBACK}:{port}", without="listeners")
    return port


def tell(holder: Process, *orders: str) -> None:
    """Have it "listen PORT", "answer" on that port, "close" it, or "write" in the background to its last dir.

    "load" starts a thread with the name of Kafka's log loaders, "loaded" ends those, and "hide" forbids tracing it.
    """
    for order in orders:
        holder.stdin.write(f"{order}\n".encode())
        holder.stdin.flush()
        assert holder.stdout.readline() == b"done\n"


def serve(node: Lab, port: int, **how: Any) -> Process:
    """Hold the locks, and answer on the port from `give_port`, so that the broker's state is `serving`."""
    holder = hold_locks(node, **how)
    tell(holder, f"listen {port}", "answer")
    return holder
