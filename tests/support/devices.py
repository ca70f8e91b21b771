"""Loop devices that clear themselves, private mounts, and the proof that a filesystem is the test's own."""

import contextlib
import ctypes
import errno
import fcntl
import os
import re
import struct
import subprocess
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from . import Refused, run

CLONE_NEWNS = 0x00020000

# From linux/loop.h. A loop_config is a descriptor, a block size, and a loop_info64 that begins with the backing file.
LOOP_GET_STATUS64, LOOP_CONFIGURE, LOOP_CTL_GET_FREE = 0x4C05, 0x4C0A, 0x4C82
LO_FLAGS_AUTOCLEAR, LO_FLAGS_DIRECT_IO = 4, 16
LOOP_CONFIG, LOOP_INFO = struct.Struct("=I4x52xI240x"), struct.Struct("=QQ216x")


@dataclass(frozen=True)
class Loop:
    """A loop device that this process holds open, so that its number cannot pass to anybody else's."""

    path: str
    image: Path
    fd: int
    backing_file: tuple[int, int]

    def is_on_its_image(self) -> bool:
        """Ask the kernel."""
        return LOOP_INFO.unpack(fcntl.ioctl(self.fd, LOOP_GET_STATUS64, bytes(LOOP_INFO.size))) == self.backing_file


_loops: dict[int, Loop] = {}
_thread = threading.local()


def _configure_free_device(config: bytes) -> tuple[str, int]:
    with open("/dev/loop-control", "rb") as control:
        while True:
            path = f"/dev/loop{fcntl.ioctl(control, LOOP_CTL_GET_FREE)}"
            fd = os.open(path, os.O_RDWR)
            try:
                fcntl.ioctl(fd, LOOP_CONFIGURE, config)
                return path, fd
            except OSError as error:
                os.close(fd)
                if error.errno != errno.EBUSY:  # Another process took it first.
                    raise


@contextlib.contextmanager
def attached(image: Path, direct_io: bool = False) -> Iterator[str]:
    """Yield a loop device on an image in a scratch directory. The kernel clears it when its last user is gone."""
    image = run.in_scratch(image)
    with image.open("r+b") as file:
        status = os.fstat(file.fileno())
        flags = LO_FLAGS_AUTOCLEAR | (LO_FLAGS_DIRECT_IO if direct_io else 0)
        path, fd = _configure_free_device(LOOP_CONFIG.pack(file.fileno(), flags))
    number = os.fstat(fd).st_rdev
    _loops[number] = Loop(path, image, fd, (status.st_dev, status.st_ino))
    try:
        yield path
    finally:
        del _loops[number]
        os.close(fd)


def _own(number: int, name: object) -> Loop:
    if number not in _loops or not _loops[number].is_on_its_image():
        raise Refused(f"{name} is not on a loop device that this test attached")
    return _loops[number]


def own_device(device: str) -> Loop:
    """Return the loop device of that name, which must be from `attached`."""
    return _own(os.stat(device).st_rdev, device)


def _device_under(fd: int) -> int:
    with contextlib.suppress(OSError):
        if os.major(number := os.fstat(fd).st_dev):
            return number

    # Files on btrfs carry the number of an anonymous device, and XFS refuses a stat once it has shut down.
    mount_id = re.search(r"^mnt_id:\s*(\d+)", Path(f"/proc/self/fdinfo/{fd}").read_text(), re.MULTILINE)[1]
    table = Path("/proc/thread-self/mountinfo").read_text(errors="replace")
    source = re.search(rf"^{mount_id} .* - (?:btrfs|xfs) (/dev/loop\d+) ", table, re.MULTILINE)
    return os.stat(source[1]).st_rdev if source else 0


@contextlib.contextmanager
def opened(path: Path, flags: int = os.O_RDONLY) -> Iterator[int]:
    """Yield a descriptor of a directory on one of the test's devices. No later mount changes what it leads to."""
    fd = os.open(path, flags | os.O_DIRECTORY)
    try:
        _own(_device_under(fd), path)
        yield fd
    finally:
        os.close(fd)


def own_filesystem(path: Path) -> Loop:
    """Return the device that a directory is on, which must be from `attached`."""
    with opened(path, os.O_PATH) as fd:
        return _loops[_device_under(fd)]


def enter_private_namespace() -> None:
    """From now on, only this thread and the processes that it starts see what it mounts."""
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNS) != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)
    _thread.has_namespace = True


def need_private_namespace() -> None:
    """Go on only in a thread whose mounts the host does not see."""
    if not getattr(_thread, "has_namespace", False):
        raise Refused("this thread has no mount namespace of its own")


def mount(source: Path | str, target: Path, *options: str) -> None:
    """Mount a tmpfs, one of the test's devices, or something from a scratch directory."""
    need_private_namespace()
    if source != "tmpfs" and Path(source).is_block_device():
        own_device(str(source))
    elif source != "tmpfs":
        run.in_scratch(source)
    subprocess.run(["mount", *options, source, target], check=True)


def remount(path: Path, options: str) -> None:
    """Change the options of one of the test's filesystems. Unlike a mount, that shows in every namespace."""
    own_filesystem(path)
    subprocess.run(["mount", "--options-source=mtab", "-o", f"remount,{options}", path], check=True)


def unmount(path: Path) -> None:
    """Unmount one of the test's filesystems, which fails if anything is still open on it."""
    need_private_namespace()
    own_filesystem(path)
    subprocess.run(["umount", path], check=True)


def unmount_lazily(path: Path) -> None:
    """Take away what is mounted there, if anything still is."""
    need_private_namespace()
    subprocess.run(["umount", "--lazy", path], stderr=subprocess.DEVNULL)
