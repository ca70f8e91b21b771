"""A real filesystem on a loop device, and ways to break it."""

import contextlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from . import devices, faults, host
from .node_dir import NodeDir
from .wait import wait_until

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

    lab: NodeDir
    fs_type: str
    device: str
    path: Path
    _freeze: contextlib.ExitStack = field(default_factory=contextlib.ExitStack)

    def own_mount(self) -> Path:
        """Give its place. Were the image not mounted there, a fault would hit the filesystem beneath it."""
        devices.own_filesystem(self.path)
        return self.path

    def format(self, options: Sequence[object] = ()) -> None:
        """Make the filesystem, by default with the options in FORMATS."""
        host.call(f"mkfs.{self.fs_type}", *(options or FORMATS[self.fs_type][1]), devices.own_device(self.device).path)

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
        wait_until(lambda: int(counter.read_text()), "ext4 has counted the error")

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
        assert host.attempt("cat", victim).returncode != 0
