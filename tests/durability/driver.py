"""Builds driver.c around the real writer or a mutant of it, and runs it."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from support import host
from support.processes import Process

HERE = Path(__file__).parent
BASE = HERE.parents[1] / "checks/base"
NAME, MODE = "meta.properties", 0o640
TEMPORARY = f".{NAME}.kwarden-new"
LABEL_XATTR = "user.label"

WRAPPED = ("unlinkat", "openat", "fchown", "fchmod", "fgetxattr", "fsetxattr", "write", "futimens", "fsync", "close",
           "renameat", "renameat2", "linkat")

# Fortifying would turn some calls into others, which are not wrapped.
FLAGS = ("-std=gnu11", "-D_GNU_SOURCE", "-U_FORTIFY_SOURCE", "-fno-stack-protector", f"-I{HERE.parents[1]}/include")

# The call that each mutant lacks.
MUTANTS = {"no-file-fsync": "fsync(fd)", "no-dir-fsync": "sync_dir(file->dir_fd)"}


class Call(NamedTuple):
    """One system call: what it was, what it was for, and its errno."""

    name: str
    target: str
    error: int = 0


@dataclass(frozen=True)
class Run:
    """The writer's errno, or the negative of the signal that ended it, and its calls."""

    status: int
    calls: list[Call]


@dataclass(frozen=True)
class Driver:
    """A compiled driver."""

    program: Path

    def write(self, path: Path, contents: str, owner: tuple[int, int] = (-1, -1), label: str = "", written: int = 0,
              **faults: object) -> Run:
        """Replace the file in the directory `path`. The faults are the variables that driver.c lists."""
        done = host.attempt(self.program, path, NAME, contents, f"{MODE:o}", *owner, label, written,
                            env={key.upper(): str(value) for key, value in faults.items()})
        lines = map(str.split, done.stdout.splitlines())
        return Run(done.returncode, [Call(name, target, int(error)) for name, target, error in lines])

    def start_until(self, path: Path, contents: str, call: int) -> Process:
        """Return a writer that has stopped before that call."""
        process = Process([self.program, path, NAME, contents, f"{MODE:o}", -1, -1, "", 0],
                          env={"FAULT": "stop-before", "FAULT_AT": str(call)})
        os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        return process

    def imports(self) -> set[str]:
        """Return the functions that the writer calls."""
        return set(host.call("nm", "-u", "--format=posix", self.program.with_suffix(".o")).split()[::2])


def build_all(path: Path) -> dict[str, Driver]:
    """Return the driver of the real writer, as "real", and one for each mutant."""
    shared = []
    for source in (HERE / "driver.c", *(BASE / f"{name}.c" for name in ("io", "buffer", "memory", "text_numbers"))):
        shared.append(path / f"{source.stem}.o")
        host.call("cc", *FLAGS, "-c", "-o", shared[-1], source)

    texts = {"real": (BASE / "atomic_file.c").read_text()}
    for name, call in MUTANTS.items():
        assert texts["real"].count(call) == 1, f"the mutation {name} no longer applies"
        texts[name] = texts["real"].replace(call, "0")

    for name, text in texts.items():
        (path / f"{name}.c").write_text(text)
        host.call("cc", *FLAGS, "-c", "-o", path / f"{name}.o", path / f"{name}.c")
        host.call("cc", "-o", path / name, path / f"{name}.o", *shared, *(f"-Wl,--wrap={call}" for call in WRAPPED))
    return {name: Driver(path / name) for name in texts}
