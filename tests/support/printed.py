"""Runs a command that kwarden has printed, as root, where a wrong one can harm only the test's own files."""

import json
import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from . import Refused, devices, run

PATIENCE_SECONDS = 120

# What root needs for other users' files. It gets none for mounts, devices or the kernel.
CAPABILITIES = ("CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "SETUID", "SETGID")


def _sandbox(command: str) -> list[str]:
    """All is read-only but the scratch directories. The host's devices, processes and services are not there."""
    if os.geteuid() != 0:
        return []
    words = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--remount-ro", "/proc",
             "--tmpfs", "/run", "--tmpfs", "/tmp", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--new-session",
             "--die-with-parent", "--cap-drop", "ALL"]
    for name in CAPABILITIES:
        words += ["--cap-add", f"CAP_{name}"]
    for path in map(str, run.scratch_dirs()):
        words += ["--bind", path, path]
    # Only a call to one of the test's servers, such as a Connect worker, gets the network.
    if set(re.findall(r"https?://([^/:\s]+)", command)) not in ({"127.0.0.1"}, {"localhost"}):
        words.append("--unshare-net")
    return words


def _confined(script: str, cwd: Path, env: Mapping[str, str]) -> str:
    done = subprocess.run([*_sandbox(script), "bash", "-ec", script], cwd=run.in_scratch(cwd),
                          env={**os.environ, **env}, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          errors="surrogateescape", timeout=PATIENCE_SECONDS)
    assert done.returncode == 0, f"{script}: exit {done.returncode}\n{done.stderr}"
    return done.stdout


def calls(command: str, programs: Sequence[str], cwd: Path) -> list[list[str]]:
    """Return the words that the shell would give to each call of these programs. It may call no others."""
    stubs = "".join(f'{name}() {{ printf "%s\\0" $(($# + 1)) {name} "$@"; }}; ' for name in programs)
    fields, found = _confined(f"{stubs}PATH=/dev/null; {command}", cwd, {}).split("\0")[:-1], []
    while fields:
        count = int(fields.pop(0))
        found.append(fields[:count])
        del fields[:count]
    return found


def need_own_paths(words: Sequence[str], cwd: Path) -> None:
    """Go on only if every path among a command's arguments is in a scratch directory."""
    for word in words:
        run.in_scratch(cwd / (word.partition("=")[2] if word.startswith("--") else word))


def _mount_from_fstab(target: Path, fstab: str | None) -> None:
    if not fstab:
        raise Refused(f"mount {target} would read the host's fstab")
    listed = subprocess.run(["findmnt", "--fstab", "--tab-file", run.in_scratch(fstab), "--json", "--first-only",
                             "--mountpoint", target], check=True, stdout=subprocess.PIPE).stdout
    entry, = json.loads(listed)["filesystems"]
    devices.mount(entry["source"], target, "-t", entry["fstype"], "-o", entry["options"] or "defaults")


def _change_mounts(words: list[str], cwd: Path, fstab: str | None) -> None:
    target = run.in_scratch(cwd / words[-1])
    if words[:-1] == ["umount"]:
        devices.unmount(target)
    elif words[:-1] == ["mount"]:
        _mount_from_fstab(target, fstab)
    elif words[:-1] == ["mount", "-o", "remount,rw"]:
        devices.remount(target, "rw")
    else:
        raise Refused(f"no guard knows {words}")


def follow(command: str, cwd: Path, env: Mapping[str, str]) -> None:
    """Run a command that must succeed. `env` names the test's fstab as LIBMOUNT_FSTAB, if the command needs one.

    A mount in the sandbox would end with it. So each mount and umount is checked, and then done outside.
    """
    if not re.match(r"(export [^;]*; )?u?mount ", command):
        _confined(command, cwd, env)
        return
    for words in calls(command, ["mount", "umount"], cwd):
        _change_mounts(words, cwd, env.get("LIBMOUNT_FSTAB"))
