"""Mounts for the scenarios that need a real filesystem, made only in a mount namespace of this process's own."""

import functools
import os
import subprocess
from pathlib import Path

from support import devices, faults, printed, run

from . import host
from .node import Node


@functools.cache
def can_mount() -> bool:
    """Whether this machine lets us have a mount namespace and a loop device."""
    return (host.IS_ROOT and os.path.exists("/dev/loop-control")
            and subprocess.run(["unshare", "--mount", "true"], stderr=subprocess.DEVNULL).returncode == 0)


def mount(node: Node, source: Path, target: Path, options: str) -> None:
    """Mount for as long as the node exists. Only this thread and the processes it starts from now on see it."""
    devices.enter_private_namespace()
    devices.mount(source, target, "-o", options)
    node.cleanup.callback(devices.unmount_lazily, target)


def move_to_own_disk(node: Node, log_dir: Path, inodes: int = 1024, size_mib: int = 32) -> Path:
    """Put a log dir on a small ext4 filesystem mounted at its parent, and return that mount point."""
    disk = run.in_scratch(log_dir.parent)
    image, contents = disk.with_suffix(".img"), disk.with_suffix(".contents")
    subprocess.run(["mkfs.ext4", "-q", "-b", "4096", "-m", "0", "-N", str(inodes), image, f"{size_mib}M"],
                   check=True, stdout=subprocess.DEVNULL)
    disk.rename(contents)
    disk.mkdir()
    mount(node, Path(node.cleanup.enter_context(devices.attached(image))), disk, "defaults")
    host.copy_tree(contents, disk)
    host.remove_tree(contents)
    node.hand_over()
    return disk


def remount_read_only(disk: Path) -> None:
    """Make a filesystem from `move_to_own_disk` read-only."""
    devices.remount(disk, "ro")


def unmount(disk: Path) -> None:
    """Unmount such a filesystem. Its image is DISK.img, which an fstab can name with the option `loop`."""
    devices.unmount(disk)


def fill(disk: Path, leave_bytes: int = 0) -> None:
    """Leave just that many bytes of it free, in whole blocks of 4 KiB. Files named ballast* take the rest."""
    faults.fill(disk, leave_bytes)


def use_inodes(disk: Path) -> None:
    """Take all of its free inodes, with files named ballast*."""
    faults.use_inodes(disk)


def run_printed(node: Node, command: str) -> None:
    """Run a command that kwarden has printed, confined to the scratch directories. It must succeed."""
    printed.follow(command, node.root, node.surroundings.env)
