"""A real PostgreSQL on loopback."""

import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

from support import host
from support.connect import PASSWORD
from support.ports import LOOPBACK, free_port
from support.processes import Process
from support.trees import copy_tree
from support.wait import SERVER_PATIENCE_SECONDS, eventually

USER = "sink"
SETTINGS = ("fsync=off", "unix_socket_directories=", f"listen_addresses={LOOPBACK}", "shared_buffers=8MB",
            "dynamic_shared_memory_type=mmap", "jit=off")


def _program(name: str) -> str:
    """Debian keeps the server off the PATH, and ./dev only unpacks it."""
    roots = (Path(__file__).parents[2] / "build/unpacked", Path("/"))
    found = [path for root in roots for path in sorted(root.glob(f"usr/lib/postgresql/*/bin/{name}"), reverse=True)]
    return str(found[0]) if found else host.tool(name)


class Database:
    """It runs as the broker's user, until `cleanup` closes."""

    def __init__(self, root: Path, cleanup: ExitStack) -> None:
        self.root, self.port = root, cleanup.enter_context(free_port())
        self.url = f"jdbc:postgresql://{LOOPBACK}:{self.port}/postgres"
        self._server: Process | None = None
        self._how = {"cwd": root, "env": {"PATH": host.PATH, "LANG": "C.UTF-8", "PGPASSWORD": PASSWORD},
                     **host.credentials()}
        root.mkdir()
        host.give_to_broker(root)
        (root / "password").write_text(PASSWORD)
        self._programs = self._within_reach(Path(_program("postgres")).parent)
        done = self._run("initdb", "--no-sync", "-D", "data", "-U", USER, "-A", "scram-sha-256", "--pwfile=password")
        assert done.returncode == 0, done.stderr
        cleanup.callback(self.stop)

    def _within_reach(self, programs: Path) -> Path:
        """The checkout may be closed to the broker's user. PostgreSQL finds its files relative to its programs."""
        unpacked = next((parent for parent in programs.parents if parent.name == "unpacked"), None)
        if not unpacked:
            return programs
        for part in ("usr/lib/postgresql", "usr/share/postgresql"):
            (self.root / part).mkdir(parents=True)
            copy_tree(unpacked / part, self.root / part)
        return self.root / programs.relative_to(unpacked)

    def _run(self, name: str, *arguments: str) -> subprocess.CompletedProcess[str]:
        return host.attempt(self._programs / name, *arguments, timeout=SERVER_PATIENCE_SECONDS, **self._how)

    def _ask(self, statement: str) -> subprocess.CompletedProcess[str]:
        return self._run("psql", "-XAtq", "-h", LOOPBACK, "-p", str(self.port), "-U", USER, "-d", "postgres",
                         "-c", statement)

    def start(self, *settings: str) -> None:
        """Start it unless it runs, and wait until it answers, if only to say no."""
        if self._server:
            return
        options = [word for setting in (*SETTINGS, f"port={self.port}", *settings) for word in ("-c", setting)]
        self._server = Process([self._programs / "postgres", "-D", "data", *options], self.root / "log", **self._how)
        eventually(lambda: self._ask("SELECT"),
                   lambda done: done.returncode == 0 or (settings and "the database system is" in done.stderr))

    def start_as_closed_standby(self) -> None:
        """Start it so that it listens and lets nobody in, as during a long recovery."""
        (self.root / "data/standby.signal").touch()
        self.start("hot_standby=off")

    def stop(self) -> None:
        """End its sessions and stop it, as systemd does."""
        if self._server:
            assert self._server.stop(SERVER_PATIENCE_SECONDS, by=signal.SIGINT), self._server.tail()
            self._server = None
        (self.root / "data/standby.signal").unlink(missing_ok=True)

    def sql(self, statement: str) -> list[str]:
        """Run a statement, and return its rows."""
        done = self._ask(statement)
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()
