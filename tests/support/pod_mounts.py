"""Many small mounts that come and go, as on a Kubernetes node."""

import contextlib
import ctypes
import itertools
import os
import threading
from collections.abc import Iterator
from pathlib import Path

from . import devices, run

_libc = ctypes.CDLL(None, use_errno=True)


def _check(result: int) -> None:
    if result != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _mount(path: Path) -> None:
    _check(_libc.mount(b"tmpfs", bytes(path), b"tmpfs", ctypes.c_ulong(0), b"size=64k"))


def _replace_in_turn(paths: list[Path], per_second: int, is_over: threading.Event) -> None:
    for path in itertools.cycle(paths):
        if is_over.wait(1 / per_second):
            return
        _check(_libc.umount(bytes(path)))
        _mount(path)


@contextlib.contextmanager
def pod_mounts(root: Path, count: int, per_second: int) -> Iterator[None]:
    """Mount that many below `root`, and keep replacing them until the block ends."""
    devices.need_private_namespace()
    root.mkdir()
    devices.mount("tmpfs", run.in_scratch(root), "-t", "tmpfs")
    is_over = threading.Event()
    paths = [root / f"pods/{n:032x}/volumes/kubernetes.io~projected/kube-api-access" for n in range(count)]
    thread = threading.Thread(target=_replace_in_turn, args=(paths, per_second, is_over))
    try:
        for path in paths:
            path.mkdir(parents=True)
            _mount(path)
        thread.start()
        yield
        assert thread.is_alive(), "the mounts stopped changing"
    finally:
        is_over.set()
        if thread.ident:
            thread.join()
        devices.unmount_lazily(root)
