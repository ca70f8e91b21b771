"""A mount namespace of the test's own, and what can be mounted in it."""

import ctypes
import functools
import os
import socket
from collections.abc import Sequence
from pathlib import Path

from . import devices, host
from .disks import FORMATS, Disk
from .node_dir import NodeDir

CLONE_NEWUTS = 0x04000000


@functools.cache
def can_mount() -> bool:
    """Whether this machine lets us have a mount namespace and a loop device."""
    return (host.IS_ROOT and os.path.exists("/dev/loop-control")
            and host.attempt("unshare", "--mount", "true").returncode == 0)


class Mounts:
    """Only the thread that makes this, and the processes that it starts from then on, see what is mounted."""

    def __init__(self, lab: NodeDir) -> None:
        host.need_root()
        try:
            devices.enter_private_namespace()
        except OSError as error:
            host.unavailable(f"needs a mount namespace: {error.strerror}")
        self.lab = lab

        # Loop devices are reused, so the machine's journal may hold another test's errors about this test's disk.
        for journal in (Path("/run/log/journal"), Path("/var/log/journal")):
            if journal.is_dir():
                self.tmpfs(journal)

    def _unmount_at_end(self, path: Path) -> None:
        self.lab.cleanup.callback(devices.unmount_lazily, path)

    def tmpfs(self, path: Path) -> None:
        """Mount an empty tmpfs."""
        path.mkdir(parents=True, exist_ok=True)
        devices.mount("tmpfs", path, "-t", "tmpfs", "-o", "mode=755")
        self._unmount_at_end(path)

    def bind(self, source: Path, path: Path) -> None:
        """Make `source` appear at `path` too."""
        devices.mount(source, path, "--bind")
        self._unmount_at_end(path)

    def set_machine_id(self, machine_id: str) -> None:
        """Hide /etc/machine-id behind a file of the test's."""
        if not os.path.exists("/etc/machine-id"):
            host.unavailable("needs /etc/machine-id")
        path = self.lab.root / f"machine-id-{machine_id}"
        path.write_text(machine_id + "\n")
        self.bind(path, Path("/etc/machine-id"))

    def set_host_name(self, name: str) -> None:
        """Take that name, in a UTS namespace of this thread's own."""
        if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWUTS) != 0:
            host.unavailable(f"needs a UTS namespace: {os.strerror(ctypes.get_errno())}")
        self.lab.cleanup.callback(socket.sethostname, socket.gethostname())
        socket.sethostname(name)

    def disk(self, path: Path, fs_type: str = "ext4", options: str = "defaults", size: int = 0,
             mkfs: Sequence[object] = (), direct_io: bool = False) -> Disk:
        """Mount a new filesystem, by default of the size and with the options for mkfs that FORMATS has."""
        if not os.path.exists("/dev/loop-control"):
            host.unavailable("needs loop devices")
        image = self.lab.root / f"{os.urandom(4).hex()}.img"
        image.touch()
        os.truncate(image, size or FORMATS[fs_type][0])
        disk = Disk(self.lab, fs_type, self.lab.cleanup.enter_context(devices.attached(image, direct_io)), path)

        path.mkdir(parents=True, exist_ok=True)
        disk.format(mkfs)
        disk.mount(options)
        self._unmount_at_end(path)
        return disk

    def change_device(self, disk: Disk) -> None:
        """Mount the same filesystem from another device, as after a boot that found the disks in another order."""
        image = devices.own_device(disk.device).image
        disk.unmount()
        host.call("blockdev", "--flushbufs", disk.device)
        disk.device = self.lab.cleanup.enter_context(devices.attached(image))
        disk.mount()
