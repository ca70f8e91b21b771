"""A log dir on a loop device whose power can be cut."""

import contextlib
import ctypes
import os
import select
from collections.abc import Callable

from support import faults, host
from support.mounts import Mounts
from support.wait import PATIENCE_SECONDS

from .driver import NAME

# Without this option ext4 flushes a file that is renamed over another, and so can hide a missing fsync.
OPTIONS = {"ext4": "noauto_da_alloc", "xfs": "defaults"}

IN_CREATE = 0x100
LIBC = ctypes.CDLL(None)


class Machine:
    """`path` is the log dir."""

    def __init__(self, mounts: Mounts, fs_type: str) -> None:
        self.disk = mounts.disk(mounts.lab.data / "2", fs_type, OPTIONS[fs_type])
        self.path = self.disk.path / "kafka"
        self.path.mkdir()
        mounts.lab.hand_over()
        self._inotify = LIBC.inotify_init1(os.O_CLOEXEC | os.O_NONBLOCK)
        mounts.lab.cleanup.callback(os.close, self._inotify)

    def settle(self) -> None:
        """Put everything on the disk."""
        host.call("sync", "-f", self.path)

    def cut_power(self, commit_journal: bool = False) -> None:
        """Drop all that is not on the disk. The journal may just have been committed, as it is every few seconds."""
        faults.shut_down(self.disk.path, commit_journal)

    def switch(self) -> contextlib.AbstractContextManager[Callable[[], object]]:
        """Give a function that cuts the power at once. The guard's checks take longer than a whole write."""
        return faults.power_switch(self.disk.path)

    def watch(self) -> Callable[[], object]:
        """Return a function that waits until a file has been created in the dir."""
        with contextlib.suppress(BlockingIOError):
            os.read(self._inotify, 65536)
        assert LIBC.inotify_add_watch(self._inotify, bytes(self.path), IN_CREATE) >= 0
        return lambda: select.select([self._inotify], [], [], PATIENCE_SECONDS)[0]

    def boot(self) -> None:
        """Mount the filesystem again, which replays its journal."""
        self.disk.unmount()
        self.disk.mount(OPTIONS[self.disk.fs_type])

    def read(self) -> str | None:
        """Return the file's contents, if there is one."""
        return (self.path / NAME).read_text() if (self.path / NAME).exists() else None
