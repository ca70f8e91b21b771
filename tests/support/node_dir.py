"""What a sample node and a real Kafka node share: a directory, its owner, and what a process inherits there."""

import contextlib
import os
from pathlib import Path

from . import host, printed


class NodeDir:
    """A node's files and kwarden's, under `root`. What is started or mounted for it ends when `cleanup` closes."""

    version: str | None = None
    # The directory that holds Kafka's libs, if the node has one. kwarden then reads the version from it.
    home: Path | None = None

    def __init__(self, root: Path, cleanup: contextlib.ExitStack) -> None:
        self.root, self.cleanup = root, cleanup
        self.config = root / "server.properties"
        self.overrides: list[str] = []
        self.settings, self.fstab = root / "kwarden.conf", root / "fstab"
        self.state, self.run_dir = root / "state", root / "run"
        self.kept_by_root: set[Path] = set()
        self.env = {"PATH": host.PATH, "LIBMOUNT_FSTAB": str(self.fstab)}
        self.open_files: int | None = None

        root.mkdir(exist_ok=True)
        self.settings.touch()
        self.fstab.touch()

    def stays_roots(self, path: Path) -> bool:
        """Whether `hand_over` leaves a file alone. `fix --undo` trusts its record of owners only if that is root's."""
        return path in self.kept_by_root or path.name == ".kwarden-fix-owners"

    def hand_over(self) -> None:
        """Give the broker's user what the test has written as root."""
        if not host.IS_ROOT:
            return
        below = (os.path.join(parent, name) for parent, dirs, files in os.walk(self.root) for name in dirs + files)
        for path in [self.root, *below]:
            with contextlib.suppress(OSError):  # A test may have broken the filesystem, or be changing it.
                if os.lstat(path).st_uid == 0 and not self.stays_roots(Path(path)):
                    host.give_to_broker(Path(path))

    def kafka_arguments(self) -> list[object]:
        """Return what follows `kafka.Kafka` on the command line."""
        return [self.config, *(word for override in self.overrides for word in ("--override", override))]

    def arguments(self) -> list[object]:
        """Return what tells kwarden which node is meant."""
        if self.home:
            return [*self.kafka_arguments(), "--kafka-home", self.home]
        return [*self.kafka_arguments(), *(["--kafka-version", self.version] if self.version else [])]

    def common_options(self) -> list[object]:
        """Return the options that keep kwarden away from the machine's own files."""
        return ["--config", self.settings, "--state-dir", self.state, "--run-dir", self.run_dir]

    def limits(self) -> list[str]:
        """Return the words that put a command under the broker's limits."""
        return ["prlimit", f"--nofile={self.open_files}"] if self.open_files else []

    def environment(self) -> dict[str, str]:
        """Return the whole environment of kwarden."""
        return {**{name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}, **self.env}

    def assert_no_sanitizer_report(self, stderr: str) -> None:
        """Fail if any of kwarden's processes has left one."""
        reports = [path.read_text(errors="replace") for path in self.root.glob("sanitizer/*")]
        assert not reports, "\n".join(reports)
        assert "runtime error:" not in stderr, stderr

    def follow(self, command: str) -> None:
        """Run a remedy's command, as an operator would, but confined to the scratch directories. It must succeed."""
        self.hand_over()
        printed.follow(command, self.root, {"LIBMOUNT_FSTAB": str(self.fstab)})
