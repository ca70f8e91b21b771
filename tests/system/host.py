"""What the tests need of the machine, and who they run kwarden as."""

import os
import pwd
import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import pytest

IS_ROOT = os.geteuid() == 0
BROKER = pwd.getpwnam("nobody") if IS_ROOT else pwd.getpwuid(os.geteuid())
STRANGER_UID = 54321
PATH = os.environ.get("PATH", "/usr/bin:/bin") + ":/usr/sbin:/sbin:/usr/lib/systemd:/lib/systemd"

# Only a bound on a hang. Nothing that works comes near it.
PATIENCE_SECONDS = 30


def unavailable(reason: str) -> None:
    """Skip the test, except in CI, where a skip would hide that nothing was tested."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def need_root() -> None:
    """Go on only as root."""
    if not IS_ROOT:
        unavailable("needs root")


def tool(name: str) -> str:
    """Return the path of a program, and go on only if there is one."""
    path = shutil.which(name, path=PATH)
    if not path:
        unavailable(f"needs {name}")
    return path


def call(name: str, *arguments: object) -> str:
    """Run a program that must succeed, and return its output."""
    done = subprocess.run([tool(name), *map(str, arguments)], capture_output=True, text=True, errors="replace",
                          stdin=subprocess.DEVNULL, timeout=PATIENCE_SECONDS)
    assert done.returncode == 0, f"{name} {arguments}: {done.stderr}"
    return done.stdout


def credentials(uid: int | None = None) -> dict[str, object]:
    """Return the arguments that make Popen run a program as that user, by default the broker's."""
    if not IS_ROOT:
        return {}
    if uid is None:
        return {"user": BROKER.pw_uid, "group": BROKER.pw_gid, "extra_groups": []}
    return {"user": uid, "group": uid, "extra_groups": []}


def wait_until(condition: Callable[[], object], what: str) -> None:
    """Poll until the condition holds."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.02)


def stop(process: subprocess.Popen) -> None:
    """End a process that the test started."""
    process.kill()
    process.communicate()


def processes_naming(path: Path) -> list[int]:
    """Return the live processes that have the path in their command line."""
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            if bytes(path) in (entry / "cmdline").read_bytes():
                found.append(int(entry.name))
        except OSError:
            continue
    return found


def describe_tree(root: Path) -> dict[Path, tuple[int, ...]]:
    """Return all that a change to any file or directory under `root` would alter."""
    statuses = {path: path.lstat() for path in [root, *root.rglob("*")]}
    return {path: (s.st_ino, s.st_mode, s.st_uid, s.st_gid, s.st_size, s.st_mtime_ns, s.st_ctime_ns)
            for path, s in statuses.items()}
