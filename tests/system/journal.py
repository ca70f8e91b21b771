"""A real journald, whose sockets and files only one test sees."""

import json
import os
import subprocess
from pathlib import Path

from . import host
from .disks import Mounts


def start(mounts: Mounts, read_kernel: bool = False) -> None:
    """Start it, and return once it takes messages."""
    journald = host.tool("systemd-journald")
    mounts.tmpfs(Path("/run"))
    mounts.tmpfs(Path("/var/log"))
    mounts.set_machine_id(os.urandom(16).hex())
    settings = Path("/run/systemd/journald.conf.d/zz-test.conf")
    settings.parent.mkdir(parents=True)
    settings.write_text(f"[Journal]\nStorage=volatile\nReadKMsg={'yes' if read_kernel else 'no'}\nRuntimeMaxUse=64M\n"
                        "ForwardToSyslog=no\nForwardToWall=no\nForwardToConsole=no\nForwardToKMsg=no\n")

    # Without these capabilities it cannot switch the machine's auditing on.
    process = subprocess.Popen([host.tool("setpriv"), "--bounding-set=-audit_control,-audit_read", journald],
                               env={"SYSTEMD_LOG_TARGET": "null"}, stdin=subprocess.DEVNULL)
    mounts.lab.cleanup.callback(host.stop, process)
    host.wait_until(lambda: entries("_TRANSPORT=driver"), "journald has started")


def entries(match: str) -> list[dict]:
    """Return the entries that have FIELD=VALUE."""
    done = subprocess.run([host.tool("journalctl"), "-q", "-o", "json", match], capture_output=True, text=True,
                          timeout=host.PATIENCE_SECONDS)
    return [json.loads(line) for line in done.stdout.splitlines()]
