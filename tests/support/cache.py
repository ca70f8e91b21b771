"""What is kept between runs, such as jars, and the lock under which it is built."""

import fcntl
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from . import host
from .run import DISK
from .trees import remove_tree

_FIRST_MOUNTS = os.open("/proc/thread-self/ns/mnt", os.O_RDONLY)


def cache_dir() -> Path:
    """Return $KWARDEN_CACHE, or a directory for each user in /var/tmp."""
    path = Path(os.environ.get("KWARDEN_CACHE") or DISK / f"kwarden-cache-{os.geteuid()}").absolute()
    if not path.exists():
        path.mkdir(parents=True, exist_ok=True)
        path.chmod(0o755)
    # The default name is predictable, and what the cache holds gets executed.
    if path.lstat().st_uid != os.geteuid():
        raise PermissionError(f"{path} belongs to another user; set KWARDEN_CACHE")
    return path


@contextmanager
def building(target: Path) -> Iterator[Path | None]:
    """Let exactly one of several processes build a directory.

    Yields an empty directory that becomes `target` if the block succeeds, or None if `target` exists.
    """
    with open(f"{target}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if target.exists():
            yield None
            return
        draft = Path(f"{target}.draft")
        remove_tree(draft)
        draft.mkdir()
        yield draft
        subprocess.run(["chmod", "-R", "a+rX", draft], check=True)
        draft.rename(target)


def download(name: str, *arguments: object) -> None:
    """Run a package manager with the mounts that the run began with: a test's own may hide how names are looked up."""
    command = [host.tool(name), *arguments]
    if not os.path.samestat(os.fstat(_FIRST_MOUNTS), os.stat("/proc/thread-self/ns/mnt")):
        command = ["nsenter", f"--mount=/proc/{os.getpid()}/fd/{_FIRST_MOUNTS}", *command]
    host.call(*command, timeout=None)
