"""What the oracle takes from this machine: a user for Kafka, scratch space, a cache and free ports."""

import errno
import fcntl
import os
import pwd
import random
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from support import run
from support.run import remove_tree

LOOPBACK = "127.0.0.1"
IS_ROOT = os.geteuid() == 0
BROKER_USER = pwd.getpwnam("nobody") if IS_ROOT else pwd.getpwuid(os.geteuid())

SCRATCH_PARENT = run.DISK

# Below Linux's ephemeral range, so that no outgoing connection takes a port between its choice and its use.
PORTS = range(20000, 32000)


def missing_tools() -> list[str]:
    """Name the programs that the oracle needs and that are not on the PATH."""
    return [tool for tool in ("java", "javac", "jar", "mvn", "setpriv", "prlimit") if not shutil.which(tool)]


def as_broker_user(command: list[str]) -> list[str]:
    """Wrap a command so that it runs unprivileged, keeps its pid, and does not outlive its caller."""
    ids = [f"--reuid={BROKER_USER.pw_uid}", f"--regid={BROKER_USER.pw_gid}", "--clear-groups"] if IS_ROOT else []
    return [shutil.which("setpriv") or "setpriv", *ids, "--pdeathsig=KILL", *command]


def give_to_broker(path: Path) -> None:
    """Make the broker's user the owner of one file, without following a symlink."""
    if IS_ROOT and path.lstat().st_uid != BROKER_USER.pw_uid:
        os.lchown(path, BROKER_USER.pw_uid, BROKER_USER.pw_gid)


def copy_tree(source: Path, target: Path) -> None:
    """Copy what is in `source` into `target`, keeping owners, modes, times and the holes in index files."""
    subprocess.run(["cp", "-a", "--sparse=always", f"{source}/.", target], check=True)


def scratch() -> AbstractContextManager[Path]:
    """Yield a new directory that the broker's user can enter, and remove it afterwards."""
    return run.scratch("kwarden-oracle-")


def cache_dir() -> Path:
    """Return the directory that keeps jars between runs: $KWARDEN_CACHE, or one for each user in /var/tmp."""
    path = Path(os.environ.get("KWARDEN_CACHE") or SCRATCH_PARENT / f"kwarden-cache-{os.geteuid()}").absolute()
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


@contextmanager
def free_port(wanted: int | None = None) -> Iterator[int]:
    """Reserve a loopback port against other users of this function. A `wanted` port is waited for."""
    deadline = time.monotonic() + 300
    while time.monotonic() < deadline:
        port = wanted or random.SystemRandom().choice(PORTS)
        # The reservation is an abstract socket, which the kernel releases however its holder ends.
        with socket.socket(socket.AF_UNIX) as reservation:
            try:
                reservation.bind(f"\0kwarden-oracle-port-{port}")
                socket.create_server((LOOPBACK, port)).close()
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    raise
                time.sleep(0.1)
                continue
            yield port
            return
    raise TimeoutError(f"port {wanted} stayed in use" if wanted else "no port is free")
