"""Real filesystems on loop devices, in a mount namespace of this process's own, and ways to break them."""

import contextlib
import ctypes
import os
import socket
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from support import devices, faults

from . import host
from .lab import Lab

CLONE_NEWUTS = 0x04000000
MIB = 1 << 20

# The smallest size that mkfs takes, and options that leave few inodes to use up.
FORMATS = {
    "ext4": (32 * MIB, ["-q", "-F", "-b", "4096", "-I", "256", "-N", "256"]),
    "xfs": (300 * MIB, ["-q", "-f", "-i", "size=2048,maxpct=1"]),
    "btrfs": (128 * MIB, ["-q", "-f"]),
}


@dataclass
class Disk:
    """A filesystem on a loop device."""

    lab: Lab
    fs_type: str
    device: str
    path: Path
    _freeze: contextlib.ExitStack = field(default_factory=contextlib.ExitStack)

    def own_mount(self) -> Path:
        """Give its place. Were the image not mounted there, a fault would hit the filesystem beneath it."""
        devices.own_filesystem(self.path)
        return self.path

    def format(self) -> None:
        """Make the filesystem."""
        host.call(f"mkfs.{self.fs_type}", *FORMATS[self.fs_type][1], devices.own_device(self.device).path)

    def mount(self, options: str = "defaults") -> None:
        """Mount it at its place."""
        devices.mount(self.device, self.path, "-t", self.fs_type, "-o", options)

    def unmount(self) -> None:
        """Unmount it, which fails if anything is still open on it."""
        devices.unmount(self.path)

    def wipe(self) -> None:
        """Put a new, empty filesystem in its place."""
        self.unmount()
        self.format()
        self.mount()

    def trade_places(self, other: "Disk") -> None:
        """Mount each of the two disks where the other was."""
        self.unmount()
        other.unmount()
        self.path, other.path = other.path, self.path
        self.mount()
        other.mount()

    def remount_read_only(self) -> None:
        """As an operator would."""
        devices.remount(self.path, "ro")

    def remount_writable(self) -> None:
        """Undo that."""
        devices.remount(self.path, "rw")

    def leave_free(self, percent: float) -> None:
        """Use up all but that share of the space."""
        fs = os.statvfs(self.path)
        blocks = fs.f_bavail - int((fs.f_blocks - fs.f_bfree + fs.f_bavail) * percent / 100)
        faults.set_ballast(self.path, blocks * fs.f_frsize)

    def fill(self) -> None:
        """Use up the last block that the broker's user could have."""
        self.leave_free(1)
        faults.fill_by_writing(self.path, **host.credentials())
        self.lab.hand_over()

    def use_inodes(self, leave: int = 0) -> None:
        """Make empty files until only that many inodes are left."""
        faults.use_inodes(self.path, leave)
        self.lab.hand_over()

    def raise_ext4_error(self, words: str = "raised by a test") -> None:
        """Make ext4 act as on finding damage."""
        counter = faults.raise_ext4_error(self.path, words)
        host.wait_until(lambda: int(counter.read_text()), "ext4 has counted the error")

    def shut_down(self) -> None:
        """Make the filesystem give up, as after a failed write to its log."""
        host.call("sync", "-f", self.path)
        faults.shut_down(self.path)

    def freeze(self) -> None:
        """Make every write hang."""
        self.lab.hand_over()
        self.lab.cleanup.callback(self.thaw)
        self._freeze.enter_context(faults.frozen(self.path))

    def thaw(self) -> None:
        """Let the writers go on."""
        self._freeze.close()

    def read_rotten_file(self) -> None:
        """Change a file's data behind the back of btrfs, and let it find out."""
        victim, block = self.own_mount() / "victim", b"rot me. " * 512
        victim.write_bytes(block * 16)
        self.unmount()
        faults.overwrite(self.device, block, b"rotten")
        self.mount()
        assert subprocess.run(["cat", victim], capture_output=True).returncode != 0


class Mounts:
    """Only the thread that makes this, and the processes that it starts from then on, see what is mounted."""

    def __init__(self, lab: Lab) -> None:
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

    def disk(self, path: Path, fs_type: str = "ext4", options: str = "defaults", size: int = 0) -> Disk:
        """Mount a new filesystem, by default of the smallest size."""
        if not os.path.exists("/dev/loop-control"):
            host.unavailable("needs loop devices")
        image = self.lab.root / f"{os.urandom(4).hex()}.img"
        image.touch()
        os.truncate(image, size or FORMATS[fs_type][0])
        disk = Disk(self.lab, fs_type, self.lab.cleanup.enter_context(devices.attached(image)), path)

        path.mkdir(parents=True, exist_ok=True)
        disk.format()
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

    def node_on_disks(self, fs_type: str = "ext4", options: str = "defaults", kraft: bool = True) -> Disk:
        """Write a broker whose first log dir is on a sound disk. Return the disk under the others."""
        self.disk(self.lab.data / "1")
        disk = self.disk(self.lab.data / "2", fs_type, options)
        self.lab.show_disk_findings()
        self.lab.write_node(kraft)
        return disk

    def node_on_three_disks(self, fs_type: str = "ext4", kraft: bool = True) -> tuple[Disk, Disk]:
        """Write a broker with two data disks, which may trade places, beside its first log dir. Return the two."""
        self.lab.dirs.append(self.lab.data / "3/kafka")
        disks = self.disk(self.lab.data / "2", fs_type), self.disk(self.lab.data / "3")
        self.lab.write_node(kraft)
        return disks

    def copy_to_new_disk(self, old: Disk, fs_type: str = "ext4") -> Disk:
        """Replace a disk by a new one with the same log dir."""
        new = self.disk(self.lab.root / "spare", fs_type)
        host.call("cp", "-a", old.path / "kafka", new.path)
        old.trade_places(new)
        return new
