"""Real filesystems on loop devices, in a mount namespace of this process's own, and ways to break them."""

import ctypes
import errno
import itertools
import os
import socket
import subprocess
from dataclasses import dataclass
from pathlib import Path

from . import host
from .lab import Lab

CLONE_NEWNS, CLONE_NEWUTS = 0x00020000, 0x04000000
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

    def own_mount(self) -> Path:
        """Give its place. Were the image not mounted there, a fault would hit the filesystem beneath it."""
        # Btrfs never passes: its files carry the number of an anonymous device.
        assert self.path.stat().st_dev == os.stat(self.device).st_rdev
        return self.path

    def format(self) -> None:
        """Make the filesystem."""
        host.call(f"mkfs.{self.fs_type}", *FORMATS[self.fs_type][1], self.device)

    def mount(self, options: str = "defaults") -> None:
        """Mount it at its place."""
        host.call("mount", "-t", self.fs_type, "-o", options, self.device, self.path)

    def unmount(self) -> None:
        """Unmount it, which fails if anything is still open on it."""
        host.call("umount", self.path)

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
        host.call("mount", "-o", "remount,ro", self.path)

    def leave_free(self, percent: float) -> None:
        """Use up all but that share of the space."""
        fs = os.statvfs(self.own_mount())
        blocks = fs.f_bavail - int((fs.f_blocks - fs.f_bfree + fs.f_bavail) * percent / 100)
        with open(self.path / "ballast", "wb") as file:
            os.posix_fallocate(file.fileno(), 0, blocks * fs.f_frsize)

    def fill(self) -> None:
        """Use up the last block that the broker's user could have."""
        self.leave_free(1)
        (self.path / "crumbs").touch()
        self.lab.hand_over()

        # Blocks that were set aside for a write come free once it is on the disk, so it takes several rounds.
        for _ in range(3):
            done = subprocess.run(["dd", "if=/dev/zero", f"of={self.path}/crumbs", "bs=4096", "oflag=append",
                                   "conv=notrunc"], capture_output=True, env={"LC_ALL": "C"}, **host.credentials())
            assert b"No space left" in done.stderr
            host.call("sync", "-f", self.path)

    def use_inodes(self, leave: int = 0) -> None:
        """Make empty files until only that many inodes are left."""
        path = self.own_mount()
        for number in itertools.count():
            if leave and os.statvfs(path).f_favail <= leave:
                break
            try:
                (path / f"empty{number}").touch()
            except OSError as error:
                assert error.errno == errno.ENOSPC
                break
        self.lab.hand_over()

    def raise_ext4_error(self, words: str = "raised by a test") -> None:
        """Make ext4 act as on finding damage."""
        knobs = Path("/sys/fs/ext4") / Path(self.device).name
        (knobs / "trigger_fs_error").write_text(words)
        host.wait_until(lambda: int((knobs / "errors_count").read_text()), "ext4 has counted the error")

    def shut_down(self) -> None:
        """Make the filesystem give up, as after a failed write to its log."""
        host.call("sync", "-f", self.path)
        host.call("xfs_io", "-x", "-c", "shutdown", self.own_mount())

    def freeze(self) -> None:
        """Make every write hang."""
        self.lab.hand_over()
        self.lab.cleanup.callback(self._thaw_if_frozen)
        host.call("fsfreeze", "--freeze", self.own_mount())

    def thaw(self) -> None:
        """Let the writers go on."""
        host.call("fsfreeze", "--unfreeze", self.path)

    def _thaw_if_frozen(self) -> None:
        subprocess.run([host.tool("fsfreeze"), "--unfreeze", self.path], stderr=subprocess.DEVNULL)

    def read_rotten_file(self) -> None:
        """Change a file's data behind the back of btrfs, and let it find out."""
        victim, block = self.path / "victim", b"rot me. " * 512
        victim.write_bytes(block * 16)
        self.unmount()
        with open(self.device, "r+b") as device:
            while (chunk := device.read(MIB)) and block not in chunk:
                pass
            device.seek(chunk.index(block) - len(chunk), os.SEEK_CUR)
            device.write(b"rotten")
            device.flush()
            os.fsync(device.fileno())
        self.mount()
        assert subprocess.run(["cat", victim], capture_output=True).returncode != 0


class Mounts:
    """Only the thread that makes this, and the processes that it starts from then on, see what is mounted."""

    def __init__(self, lab: Lab) -> None:
        host.need_root()
        if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNS) != 0:
            host.unavailable(f"needs a mount namespace: {os.strerror(ctypes.get_errno())}")
        host.call("mount", "--make-rprivate", "/")
        self.lab = lab

        # Loop devices are reused, so the machine's journal may hold another test's errors about this test's disk.
        for journal in (Path("/run/log/journal"), Path("/var/log/journal")):
            if journal.is_dir():
                self.tmpfs(journal)

    def _unmount_at_end(self, path: Path) -> None:
        self.lab.cleanup.callback(subprocess.run, [host.tool("umount"), "--lazy", path], stderr=subprocess.DEVNULL)

    def tmpfs(self, path: Path) -> None:
        """Mount an empty tmpfs."""
        path.mkdir(parents=True, exist_ok=True)
        host.call("mount", "-t", "tmpfs", "-o", "mode=755", "tmpfs", path)
        self._unmount_at_end(path)

    def bind(self, source: Path, path: Path) -> None:
        """Make `source` appear at `path` too."""
        host.call("mount", "--bind", source, path)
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
        disk = Disk(self.lab, fs_type, host.call("losetup", "--find", "--show", image).strip(), path)
        self.lab.cleanup.callback(host.call, "losetup", "--detach", disk.device)

        path.mkdir(parents=True, exist_ok=True)
        disk.format()
        disk.mount(options)
        self._unmount_at_end(path)
        return disk

    def change_device(self, disk: Disk) -> None:
        """Mount the same filesystem from another device, as after a boot that found the disks in another order."""
        image = Path(f"/sys/block/{Path(disk.device).name}/loop/backing_file").read_text().rstrip("\n")
        disk.unmount()
        host.call("blockdev", "--flushbufs", disk.device)
        disk.device = host.call("losetup", "--find", "--show", image).strip()
        self.lab.cleanup.callback(host.call, "losetup", "--detach", disk.device)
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
