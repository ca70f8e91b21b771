"""Log dirs as a whole: absent, not mounted, read-only, full, locked or reached twice."""

import fcntl
import os
from dataclasses import replace
from pathlib import Path

from support import devices, faults
from support.kafka.baseline import FORMATTED, KILLED
from support.kafka.layouts import CONTROLLER_ONLY, METADATA_DIR
from support.kafka.node import Node
from support.mounts import Mounts
from support.trees import remove_tree

from .files import move_to_own_disk
from .registry import MOUNTS, ROOT, SCENARIOS, in_each_dir, scenario


def _unmount(node: Node, log_dir: Path) -> Path:
    """Leave an empty mount point that the node's fstab lists."""
    disk = log_dir.parent
    remove_tree(log_dir)
    node.fstab.write_text(f"LABEL=kafka-{disk.name} {disk} ext4 defaults,nofail 0 2\n")
    return disk


def _hold_lock(node: Node, log_dir: Path) -> None:
    """Take the POSIX lock that a JVM takes. Closing any descriptor of the file in this process would drop it."""
    lock = node.cleanup.enter_context(open(log_dir / ".lock", "w"))
    fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)


@scenario()
def log_dir_missing(node: Node) -> None:
    """A log dir is gone, and the broker may create it."""
    remove_tree(node.dirs[1])


@scenario()
def log_dir_is_a_file(node: Node) -> None:
    """A regular file stands in place of a log dir."""
    log_dir_missing(node)
    node.dirs[1].touch()


@scenario()
def log_dir_is_a_symlink(node: Node) -> None:
    """A log dir has moved, and a symlink leads to it."""
    node.dirs[1].symlink_to(node.dirs[1].rename(node.root / "moved"))


@scenario()
def log_dir_twice_by_symlink(node: Node) -> None:
    """A third entry of log.dirs is a symlink to the second."""
    (node.root / "alias").symlink_to(node.dirs[1])
    node.set("log.dirs", ",".join(map(str, [*node.dirs, node.root / "alias"])))


@scenario(needs=MOUNTS)
def log_dir_twice_by_bind_mount(node: Node) -> None:
    """A third entry of log.dirs is a bind mount of the second."""
    (node.root / "alias").mkdir()
    Mounts(node).bind(node.dirs[1], node.root / "alias")
    node.set("log.dirs", ",".join(map(str, [*node.dirs, node.root / "alias"])))


@scenario(unsafe=True)
def unmounted_writable(node: Node) -> None:
    """A volume is not mounted, and the broker may write to its mount point."""
    _unmount(node, node.dirs[1])


def _leave_line_in_fstab(node: Node, age_s: int) -> None:
    node.fstab.write_text(f"LABEL=long-gone {node.dirs[1].parent} ext4 defaults,nofail 0 2\n")
    written = (node.dirs[1] / "replication-offset-checkpoint").stat().st_mtime - age_s
    os.utime(node.fstab, (written, written))


@scenario()
def fstab_line_left_over(node: Node) -> None:
    """fstab has long listed a volume that is gone, and the broker has been running on the dir beneath."""
    _leave_line_in_fstab(node, 3600)


@scenario(unsafe=True)
def unmounted_above_old_copy(node: Node) -> None:
    """The data was copied to a new volume, which is not mounted, and the old copy lies beneath."""
    _leave_line_in_fstab(node, -3600)


@scenario(needs=ROOT)
def unmounted_unwritable(node: Node) -> None:
    """A volume is not mounted, and its mount point is root's."""
    node.give_to_root(_unmount(node, node.dirs[1]), 0o755)


@scenario(needs=ROOT)
def unmounted_unwritable_log_dir(node: Node) -> None:
    """A volume is not mounted, and under its mount point is an empty log dir of root's."""
    unmounted_unwritable(node)
    node.dirs[1].mkdir()
    node.give_to_root(node.dirs[1], 0o755)


@scenario(mode="kraft", unsafe=True)
def unmounted_then_formatted(node: Node) -> None:
    """A volume is not mounted, and format --ignore-formatted has run on its mount point."""
    _unmount(node, node.dirs[1])
    node.format("--ignore-formatted")


@in_each_dir()
def log_dir_mode_555(node: Node, log_dir: Path) -> None:
    """A cleanly stopped log dir may not be written to."""
    log_dir.chmod(0o555)


@scenario(stage=KILLED)
def log_dir_mode_555_after_kill(node: Node) -> None:
    """A log dir with a .lock and no shutdown marker may not be written to."""
    node.dirs[1].chmod(0o555)


@scenario(mode="kraft", stage=FORMATTED)
def log_dir_mode_555_never_started(node: Node) -> None:
    """A freshly formatted log dir, which has no checkpoint files yet, may not be written to."""
    node.dirs[1].chmod(0o555)


@scenario(needs=ROOT)
def log_dir_inaccessible(node: Node) -> None:
    """A log dir is root's, with mode 0700."""
    node.give_to_root(node.dirs[1], 0o700)


@in_each_dir(needs=MOUNTS)
def disk_read_only(node: Node, log_dir: Path) -> None:
    """A filesystem was remounted read-only."""
    devices.remount(move_to_own_disk(node, log_dir), "ro")


@in_each_dir(needs=MOUNTS)
def disk_full(node: Node, log_dir: Path) -> None:
    """A filesystem has no free block."""
    faults.fill(move_to_own_disk(node, log_dir))


# Kafka 4 sometimes gets through here, with the room that it gains by emptying a segment of its metadata log.
for _name in ("disk-full-in-metadata-dir", "disk-full-in-only-dir"):
    SCENARIOS[_name] = replace(SCENARIOS[_name], unsafe=True)


@scenario(needs=MOUNTS)
def disk_nearly_full(node: Node) -> None:
    """A filesystem has 1 MiB free."""
    faults.fill(move_to_own_disk(node, node.dirs[1]), 1 << 20)


@scenario(needs=MOUNTS)
def disk_out_of_inodes(node: Node) -> None:
    """A filesystem has no free inode."""
    faults.use_inodes(move_to_own_disk(node, node.dirs[1], inodes=128))


@scenario()
def lock_left_behind(node: Node) -> None:
    """.lock is there, and nobody holds it."""
    (node.dirs[1] / ".lock").touch()


@scenario()
def lock_held(node: Node) -> None:
    """A live process holds .lock."""
    _hold_lock(node, node.dirs[1])


@scenario(layout=CONTROLLER_ONLY)
def lock_held_on_controller(node: Node) -> None:
    """A live process holds .lock of a node that is only a controller."""
    _hold_lock(node, node.metadata_dir)


@in_each_dir(needs=ROOT)
def lock_unwritable(node: Node, log_dir: Path) -> None:
    """.lock is root's."""
    (log_dir / ".lock").touch()
    node.give_to_root(log_dir / ".lock", 0o644)


@scenario(layout=METADATA_DIR, needs=ROOT)
def lock_unwritable_in_separate_metadata_dir(node: Node) -> None:
    """.lock of the separate metadata dir is root's."""
    lock_unwritable(node, node.metadata_dir)


@scenario(layout=METADATA_DIR, needs=ROOT)
def lock_unwritable_in_first_data_dir(node: Node) -> None:
    """.lock of the first log dir is root's, and the metadata log is elsewhere."""
    lock_unwritable(node, node.dirs[0])


@scenario(layout=METADATA_DIR, needs=ROOT)
def lock_unwritable_in_every_data_dir(node: Node) -> None:
    """.lock of both log dirs is root's, and the metadata log is elsewhere."""
    for log_dir in node.dirs:
        lock_unwritable(node, log_dir)
