"""One Java process, started as cheaply as a JVM allows and ended only through its own pid."""

import hashlib
import os
import shutil
import signal
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from . import host

# These processes live for seconds, so start-up is all that counts.
JVM_OPTIONS = [
    "-Xms128m", "-Xmx384m", "-Xmn96m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
    "-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote", "-XX:-PrintWarnings", "-Xlog:disable",
    "-Djava.net.preferIPv4Stack=true",
]


@dataclass
class Surroundings:
    """What a process inherits. The broker and kwarden's gate get the same."""

    cwd: Path
    env: dict[str, str] = field(default_factory=dict)
    open_files: int | None = None

    def command(self, argv: list[str]) -> list[str]:
        """Wrap a command so that it runs as the broker's user under the broker's limits."""
        limits = ["prlimit", f"--nofile={self.open_files}"] if self.open_files else []
        return host.as_broker_user([*limits, *argv])

    def environment(self) -> dict[str, str]:
        """Return the whole environment, which takes nothing from the caller's but the PATH."""
        return {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", **self.env}


@dataclass
class Program:
    """A Java main class. Programs of one `kind` load much the same classes, and share a class archive."""

    kind: str
    classpath: list[Path]
    main: str
    options: list[str] = field(default_factory=list)

    @property
    def archive(self) -> Path:
        """Where this program's AppCDS archive is kept. An archive fits one JVM and one class path."""
        java = Path(shutil.which("java") or "java").resolve()
        key = hashlib.sha256(repr((java, java.stat().st_mtime, self.classpath)).encode()).hexdigest()[:12]
        return host.cache_dir() / f"{self.kind}-{key}.jsa"


class Jvm:
    """A running program whose output goes to the file `log`. As a context manager it is killed on leaving."""

    def __init__(self, program: Program, args: list[str], where: Surroundings, log: Path, train: bool = False):
        """Start the program. With `train`, a normal exit leaves a class archive in the cache if there was none."""
        self.log = log
        self._archive = program.archive
        self._new_archive = where.cwd / f"{program.kind}.jsa"
        sharing = []
        if self._archive.exists():
            sharing = [f"-XX:SharedArchiveFile={self._archive}"]
        elif train:
            sharing = [f"-XX:ArchiveClassesAtExit={self._new_archive}"]
        level = os.environ.get("KWARDEN_KAFKA_LOG", "warn")
        argv = ["java", *JVM_OPTIONS, *sharing, *program.options, f"-Djava.io.tmpdir={where.cwd}",
                f"-Dorg.slf4j.simpleLogger.defaultLogLevel={level}",
                "-cp", ":".join(map(str, program.classpath)), program.main, *args]
        with log.open("wb") as output:
            self._process = subprocess.Popen(where.command(argv), cwd=where.cwd, env=where.environment(),
                                             stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.STDOUT)

    def __enter__(self) -> "Jvm":
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    @property
    def pid(self) -> int:
        """The pid of the JVM itself: every wrapper before it calls exec."""
        return self._process.pid

    def alive(self) -> bool:
        """Whether the process has not exited."""
        return self._process.poll() is None

    def output(self) -> str:
        """Return all that the process has printed."""
        return self.log.read_text(errors="replace")

    def wait(self, timeout_s: float = 180) -> int:
        """Wait for the exit and return its status."""
        status = self._process.wait(timeout_s)
        if status >= 0 and self._new_archive.exists():
            draft = self._archive.with_suffix(f".{self.pid}")
            shutil.copyfile(self._new_archive, draft)
            draft.chmod(0o644)
            draft.rename(self._archive)
            self._new_archive.unlink()
        return status

    def finish(self) -> str:
        """Wait for a tool to succeed, and return its output."""
        with self:
            if self.wait() != 0:
                raise RuntimeError(f"{self.log.name}:\n{self.output()[-4000:]}")
        return self.output()

    def stop(self, timeout_s: float = 180) -> bool:
        """Ask for a clean stop, as systemd does. Return False if the process had to be killed instead."""
        self._process.terminate()
        try:
            self.wait(timeout_s)
        except subprocess.TimeoutExpired:
            self.kill()
            return False
        return True

    def kill(self) -> None:
        """End the process with SIGKILL, if it still runs."""
        self._process.kill()
        self._process.wait()

    def freeze(self) -> None:
        """Stop every thread, so that the files are as a SIGKILL at this moment would leave them."""
        self._process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)

    def thaw(self) -> None:
        """Let a frozen process go on."""
        self._process.send_signal(signal.SIGCONT)
