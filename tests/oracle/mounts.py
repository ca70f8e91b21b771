"""Mounts for the scenarios that need a real filesystem, made only in a mount namespace of this process's own."""

import ctypes
import functools
import os
import subprocess
from pathlib import Path

from . import host
from .node import Node

CLONE_NEWNS = 0x00020000


@functools.cache
def can_mount() -> bool:
    """Whether this machine lets us have a mount namespace and a loop device."""
    return (host.IS_ROOT and os.path.exists("/dev/loop-control")
            and subprocess.run(["unshare", "--mount", "true"], stderr=subprocess.DEVNULL).returncode == 0)


def _enter_private_namespace() -> None:
    """Make a namespace instead of trusting the caller's: parallel workers must not see each other's mounts."""
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNS) != 0:
        raise OSError(ctypes.get_errno(), "cannot make a mount namespace, so nothing is mounted")
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)


def mount(node: Node, source: Path, target: Path, options: str) -> None:
    """Mount for as long as the node exists. Only this thread and the processes it starts from now on see it."""
    _enter_private_namespace()
    subprocess.run(["mount", "-o", options, source, target], check=True)
    node.cleanup.callback(subprocess.run, ["umount", "--lazy", target], check=True)


def move_to_own_disk(node: Node, log_dir: Path, inodes: int = 1024) -> Path:
    """Put a log dir on a small ext4 filesystem mounted at its parent, and return that mount point."""
    disk = log_dir.parent
    image, contents = disk.with_suffix(".img"), disk.with_suffix(".contents")
    subprocess.run(["mkfs.ext4", "-q", "-b", "4096", "-m", "0", "-N", str(inodes), image, "32M"],
                   check=True, stdout=subprocess.DEVNULL)
    disk.rename(contents)
    disk.mkdir()
    mount(node, image, disk, "loop")
    host.copy_tree(contents, disk)
    host.remove_tree(contents)
    node.hand_over()
    return disk


def remount_read_only(disk: Path) -> None:
    """Make a filesystem from `move_to_own_disk` read-only."""
    subprocess.run(["mount", "-o", "remount,ro", disk], check=True)
