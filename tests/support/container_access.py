"""Access to a container that the test has started."""

import contextlib
import ctypes
import os
import select
import subprocess
from collections.abc import Iterator
from pathlib import Path

from . import Refused, run

# Their names in /proc, and nsenter's.
NAMESPACES = {"mnt": "mount", "pid": "pid", "net": "net", "uts": "uts", "ipc": "ipc", "cgroup": "cgroup"}
CLONE_NEWNET = 0x40000000


class ContainerAccess:
    """It holds the container's root and namespaces open. A pid alone could come to mean one of the host's processes."""

    def __init__(self, pidfd: int, fds: dict[str, int]) -> None:
        self._pidfd, self._fds = pidfd, fds

    def need_alive(self) -> None:
        """Go on only while the container's first process runs."""
        if select.select([self._pidfd], [], [], 0)[0]:
            raise Refused("the container has ended")

    def _held(self, name: str) -> Path:
        self.need_alive()
        return Path(f"/proc/{os.getpid()}/fd/{self._fds[name]}")

    def command(self, *words: str) -> list[str]:
        """Return a command that runs these words in the container."""
        return ["nsenter", *(f"--{option}={self._held(name)}" for name, option in NAMESPACES.items()), *words]

    def path(self, path: object) -> Path:
        """Return how to reach one of the container's files. An absolute link on the way would lead to the host's."""
        reached = self._held("root")
        for part in Path(str(path)).parts[1:]:
            if part == "..":
                raise Refused(f"{path} may lead out of the container")
            reached /= part
            if reached.is_symlink() and reached.readlink().is_absolute():
                raise Refused(f"{path} leads out of the container, to {reached.readlink()}")
        return reached

    def join_network(self) -> None:
        """Make the container's loopback that of the calling thread."""
        self.need_alive()
        if ctypes.CDLL(None, use_errno=True).setns(self._fds["net"], CLONE_NEWNET) != 0:
            raise OSError(ctypes.get_errno(), "cannot join the container's network")


@contextlib.contextmanager
def opened(starter: subprocess.Popen, leader: int, tree: Path) -> Iterator[ContainerAccess]:
    """`leader` must be a child of `starter`, in namespaces of its own, whose root is `tree` in a scratch directory."""
    with contextlib.ExitStack() as cleanup:
        def kept(fd: int) -> int:
            cleanup.callback(os.close, fd)
            return fd

        pidfd = kept(os.pidfd_open(leader))
        fds = {name: kept(os.open(f"/proc/{leader}/ns/{name}", os.O_RDONLY)) for name in NAMESPACES}
        fds["root"] = kept(os.open(f"/proc/{leader}/root", os.O_PATH))
        if f"\nPPid:\t{starter.pid}\n" not in Path(f"/proc/{leader}/status").read_text() or starter.poll() is not None:
            raise Refused(f"process {leader} is not a child of the one that this test started")
        for name in ("mnt", "pid", "net"):
            if os.path.samestat(os.fstat(fds[name]), os.stat(f"/proc/thread-self/ns/{name}")):
                raise Refused(f"process {leader} has no {name} namespace of its own")
        if not os.path.samestat(os.fstat(fds["root"]), run.in_scratch(tree).stat()):
            raise Refused(f"the root of process {leader} is not {tree}")

        access = ContainerAccess(pidfd, fds)
        access.need_alive()  # So all that was read above was of that one process.
        yield access
