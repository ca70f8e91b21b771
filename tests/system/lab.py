"""One test's scratch directory, the sample node in it, and the one place where kwarden is run."""

import contextlib
import os
import selectors
import shlex
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from sample import storage
from support import printed

from . import host
from .result import Result

KRAFT_VERSION, ZOOKEEPER_VERSION = "4.1.0", "3.9.1"

# A loaded machine must not look like a hung disk, and all scratch directories are temporary ones.
SETTINGS = "[agent]\nio_timeout = 20s\n[findings]\nconfig.temporary_dir = off\nlimit.memory_maps = off\n" \
           "fsck.journal_unread = off\n"

COMMANDS = ("check", "gate", "explain", "meta", "accept", "run", "status", "mute", "bypass", "cluster", "can-stop",
            "fleet", "connect", "verify")

# What the filesystem under the scratch directory could add to a report.
HOST_DISK_FINDINGS = ("space.low", "inodes.low", "fs.volatile", "fs.network", "fsck.ext4_errors", "fsck.xfs_health",
                      "fsck.btrfs_errors", "fsck.lost_found", "fsck.kernel_messages")


class Lab:
    """Everything under `root` that belongs to root is given to the broker's user before each run."""

    def __init__(self, root: Path, binary: Path, cleanup: contextlib.ExitStack) -> None:
        self.root, self.binary, self.cleanup = root, binary, cleanup
        self.config = root / "kafka/config/server.properties"
        self.data = root / "data"
        self.dirs = [self.data / "1/kafka", self.data / "2/kafka"]
        self.settings, self.fstab = root / "kwarden.conf", root / "fstab"
        self.state, self.run_dir = root / "state", root / "run"
        self.version: str | None = KRAFT_VERSION
        self.kept_by_root: set[Path] = set()
        self.env = {"PATH": host.PATH, "LIBMOUNT_FSTAB": str(self.fstab)}
        self.sanitizer_options = f"log_path={root}/sanitizer/report:verify_asan_link_order=0"

        (root / "sanitizer").mkdir()
        (root / "sanitizer").chmod(0o777)
        self.state.mkdir()
        self.fstab.touch()
        self.settings.write_text(SETTINGS + "".join(f"{name} = off\n" for name in HOST_DISK_FINDINGS))

    def show_disk_findings(self) -> None:
        """For a test whose log dirs all lie on filesystems of its own."""
        self.settings.write_text(SETTINGS)

    def write_node(self, kraft: bool = True, **sizes: int) -> None:
        """Write a healthy, stopped broker on `self.dirs`. In KRaft mode the first is the metadata dir."""
        storage.write_node(self.config, self.dirs, kraft=kraft, **sizes)
        self.version = KRAFT_VERSION if kraft else ZOOKEEPER_VERSION
        self.hand_over()

    def configure(self, *lines: str, without: str | None = None) -> str:
        """Drop a key from server.properties and append lines. Return FILE:LINE of the first of them."""
        kept = [line for line in self.config.read_text().splitlines() if line.partition("=")[0] != without]
        self.config.write_text("".join(line + "\n" for line in [*kept, *lines]))
        return f"{self.config}:{len(kept) + 1}"

    def hand_over(self) -> None:
        """Give the broker's user what the test has written."""
        if not host.IS_ROOT:
            return
        for parent, dirs, files in os.walk(self.root):
            dirs[:] = [name for name in dirs if name != "lost+found"]
            for path in [parent, *(os.path.join(parent, name) for name in files)]:
                with contextlib.suppress(OSError):  # A test may have broken the filesystem, or be changing it.
                    if os.lstat(path).st_uid == 0 and Path(path) not in self.kept_by_root:
                        os.lchown(path, host.BROKER.pw_uid, host.BROKER.pw_gid)

    def check(self, *options: object, **how) -> Result:
        """Run `check` on the node."""
        return self._look("check", options, **how)

    def gate(self, *options: object, **how) -> Result:
        """Run `gate` on the node."""
        return self._look("gate", options, **how)

    def show(self, *options: object, **how) -> Result:
        """Run `meta show` on the node."""
        return self._look("meta show", options, **how)

    def repair(self, *options: object, **how) -> Result:
        """Run `meta repair` on the node."""
        return self._look("meta repair", options, **how)

    def verify(self, *options: object, **how) -> Result:
        """Run `verify` on the node."""
        return self._look("verify", options, **how)

    def _look(self, command: str, options: Sequence[object], text: bool = False, **how) -> Result:
        version = ["--kafka-version", self.version] if self.version else []
        return self.run(*command.split(), self.config, *version, *([] if text else ["--json"]), *options, **how)

    def common_options(self) -> list[object]:
        """The options that keep a run away from the machine's own files."""
        return ["--config", self.settings, "--state-dir", self.state, "--run-dir", self.run_dir]

    def environment(self) -> dict[str, str]:
        """The environment of a run."""
        return {**self.env, "ASAN_OPTIONS": self.sanitizer_options, "UBSAN_OPTIONS": self.sanitizer_options}

    def assert_no_sanitizer_report(self, stderr: str) -> None:
        """Fail if any process of a run has left one."""
        reports = [path.read_text(errors="replace") for path in (self.root / "sanitizer").iterdir()]
        assert not reports, "\n".join(reports)
        assert "runtime error:" not in stderr, stderr

    def run(self, *arguments: object, uid: int | None = None, under: Sequence[object] = (),
            stdout: int = subprocess.PIPE, stderr: int = subprocess.PIPE, troubled: bool = False) -> Result:
        """Run kwarden as the broker's user or as `uid`, through the command `under`.

        It must exit and close its pipes. Unless it is `troubled`, it must not report a failure of its own either.
        """
        if arguments and arguments[0] in COMMANDS:
            words = 2 if arguments[0] == "meta" else 1
            arguments = (*arguments[:words], *self.common_options(), *arguments[words:])
        self.hand_over()
        result = _run_to_end([str(word) for word in (*under, self.binary, *arguments)], env=self.environment(),
                             cwd=self.root, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr,
                             **host.credentials(uid))

        self.assert_no_sanitizer_report(result.stderr)
        assert result.status in ((0, 2) if "gate" in arguments[:1] else (0, 1, 2, 3)), result
        if not troubled:
            assert "the gate crashed" not in result.stderr, result
            assert "explain" in arguments or "probe.failed" not in result.stdout, result
        return result

    def follow(self, command: str) -> None:
        """Run a remedy's command, as an operator would, but confined to the scratch directories."""
        self.hand_over()
        printed.follow(command, self.root, {"LIBMOUNT_FSTAB": str(self.fstab)})

    def follow_kwarden(self, command: str, **how) -> Result:
        """Run a kwarden command as it was printed. If it names no state dir, it gets an empty one of the test's."""
        defaults = self.root / "defaults.conf"
        defaults.write_text(f"[agent]\nio_timeout = 20s\nstate_dir = {self.root}/default-state\n")
        lines = []
        for _, *words in printed.calls(command, ["kwarden"], self.root):
            printed.need_own_paths(words, self.root)
            lines.append(f'"$0" {shlex.join(words)} --config {defaults}')
        script = " && ".join(lines)
        return self.run(under=[host.tool("bash"), "-c", script], **how)


def _run_to_end(command: list[str], **how) -> Result:
    """Not communicate(), which reaps the process without telling how much memory it and its workers took."""
    start = time.monotonic()
    with subprocess.Popen(command, **how) as process, selectors.DefaultSelector() as selector:
        output = {process.stdout: b"", process.stderr: b""}
        exit_fd = os.pidfd_open(process.pid)
        try:
            for source in filter(None, (process.stdout, process.stderr, exit_fd)):
                selector.register(source, selectors.EVENT_READ)
            while selector.get_map():
                ready = selector.select(start + host.PATIENCE_SECONDS - time.monotonic())
                assert ready, f"it did not exit and close its pipes: {command}"
                for key, _ in ready:
                    if key.fd != exit_fd and (chunk := os.read(key.fd, 65536)):
                        output[key.fileobj] += chunk
                    else:
                        selector.unregister(key.fileobj)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        finally:
            os.close(exit_fd)
            process.kill()
    return Result(process.returncode, output[process.stdout].decode(), output[process.stderr].decode(),
                  time.monotonic() - start, usage.ru_maxrss * 1024)
