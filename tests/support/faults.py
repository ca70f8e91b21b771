"""Ways to freeze, fill and corrupt a filesystem. Each refuses one that is not on a device of the test's own."""

import contextlib
import errno
import fcntl
import itertools
import os
import struct
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from . import Refused, devices, fsfreeze

# Longer than any test waits for anything.
LONGEST_FREEZE_SECONDS = 600

# What `xfs_io -x -c shutdown` sends, on ext4 too.
FS_IOC_SHUTDOWN, LOG_FLUSH, NO_LOG_FLUSH = 0x8004587D, 1, 2

# Set by --corrupt-filesystems.
may_corrupt = False


@contextlib.contextmanager
def frozen(path: Path, seconds: float = LONGEST_FREEZE_SECONDS) -> Iterator[None]:
    """Make every write hang until the block ends, this process is killed, or the time is up."""
    with devices.opened(path) as fd:
        watchdog = subprocess.Popen([sys.executable, "-IS", fsfreeze.__file__, str(fd), str(seconds)], pass_fds=[fd],
                                    stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd="/", start_new_session=True)
    with watchdog:
        assert watchdog.stdout.readline(), f"cannot freeze {path}"
        yield
    assert watchdog.returncode == 0, f"cannot thaw {path}"


@contextlib.contextmanager
def _ballast(directory: int, name: str) -> Iterator[int]:
    fd = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o644, dir_fd=directory)
    try:
        yield fd
    finally:
        os.close(fd)


def _resize(fd: int, size: int) -> None:
    if size > (before := os.fstat(fd).st_size):
        os.posix_fallocate(fd, before, size - before)
    os.ftruncate(fd, size)
    os.fsync(fd)


def set_ballast(path: Path, size: int) -> None:
    """Make the file `ballast` take that many bytes."""
    with devices.opened(path) as directory, _ballast(directory, "ballast") as fd:
        _resize(fd, size)


def fill(path: Path, leave_bytes: int = 0) -> None:
    """Leave just that many bytes of an ext4 free, rounded down to whole blocks. Files named ballast* take the rest."""
    with devices.opened(path) as directory:
        def excess() -> int:
            # Blocks that were set aside for a write come free once it is on the disk.
            subprocess.run(["sync", "-f", f"/proc/self/fd/{directory}"], pass_fds=[directory], check=True)
            fs = os.fstatvfs(directory)
            return (fs.f_bavail - leave_bytes // fs.f_frsize) * fs.f_frsize

        # A file's last block may cost a second one, for its list of extents. Then another file takes it.
        for name in ("ballast", "ballast.1", "ballast.2"):
            with _ballast(directory, name) as fd:
                for _ in range(3):
                    with _until_full():
                        _resize(fd, max(0, os.fstat(fd).st_size + excess()))
                    if excess() == 0:
                        return
        raise AssertionError(f"{path} has {excess():+} bytes free beside the {leave_bytes} that were asked for")


@contextlib.contextmanager
def _until_full() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise


def fill_by_writing(path: Path, **credentials: object) -> None:
    """Take the last blocks that a user can have, which on XFS only a write gets. They go to the file `crumbs`."""
    with devices.opened(path) as directory, _ballast(directory, "crumbs") as fd:
        # Blocks that were set aside for a write come free once it is on the disk, so it takes several rounds.
        for _ in range(3):
            done = subprocess.run(["dd", "if=/dev/zero", "bs=4096", "oflag=append", "conv=notrunc"], stdout=fd,
                                  stderr=subprocess.PIPE, env={"LC_ALL": "C"}, **credentials)
            assert b"No space left" in done.stderr, done.stderr
            subprocess.run(["sync", "-f", f"/proc/self/fd/{directory}"], pass_fds=[directory], check=True)


def use_inodes(path: Path, leave: int = 0) -> None:
    """Make empty files named ballast-* until only that many inodes are left."""
    with devices.opened(path) as directory, _until_full():
        for number in itertools.count():
            if leave and os.fstatvfs(directory).f_favail <= leave:
                break
            with _ballast(directory, f"ballast-{number}"):
                pass


@contextlib.contextmanager
def power_switch(path: Path, commit_journal: bool = False) -> Iterator[Callable[[], object]]:
    """Yield a function that shuts the filesystem down at once, which drops all that is not on its disk."""
    with devices.opened(path) as fd:
        yield lambda: fcntl.ioctl(fd, FS_IOC_SHUTDOWN, struct.pack("I", LOG_FLUSH if commit_journal else NO_LOG_FLUSH))


def shut_down(path: Path, commit_journal: bool = False) -> None:
    """Make the filesystem give up, as after a failed write to its log."""
    with power_switch(path, commit_journal) as switch_off:
        switch_off()


def raise_ext4_error(path: Path, words: str) -> Path:
    """Make ext4 act as on finding damage, though it has none. Return the file that counts its errors."""
    name = Path(devices.own_filesystem(path).path).name
    if "errors=panic" in Path("/proc/fs/ext4", name, "options").read_text().split():
        raise Refused(f"an error on {path} would halt the machine")
    Path("/sys/fs/ext4", name, "trigger_fs_error").write_text(words)
    return Path("/sys/fs/ext4", name, "errors_count")


def _to_corrupt(device: str) -> str:
    path = devices.own_device(device).path
    if not may_corrupt:
        raise Refused("a corrupt filesystem can crash the kernel: mark the test with corrupt_filesystem")
    return path


def edit_xfs(device: str, *commands: str) -> None:
    """Run commands of xfs_db on an unmounted filesystem."""
    options = [word for command in commands for word in ("-c", command)]
    subprocess.run(["xfs_db", "-x", *options, _to_corrupt(device)], check=True)


def overwrite(device: str, old: bytes, new: bytes) -> None:
    """Write over the first place on the device that holds these bytes, behind the back of its filesystem."""
    with open(_to_corrupt(device), "r+b") as file:
        while (chunk := file.read(1 << 20)) and old not in chunk:
            pass
        file.seek(chunk.index(old) - len(chunk), os.SEEK_CUR)
        file.write(new)
        file.flush()
        os.fsync(file.fileno())
