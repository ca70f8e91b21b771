"""Does what a remedy's words say, as an operator would, and nothing that they do not say."""

import re
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from support.kafka.node import Node

from .scenarios import files


def _move_out(node: Node, *paths: Path) -> None:
    for path in paths:
        shutil.move(path, tempfile.mkdtemp(prefix="moved-out-", dir=node.root))


def _move_files_beside(node: Node, subject: Path, *names: str | None) -> None:
    partition = subject if subject.is_dir() else subject.parent
    _move_out(node, *(partition / name for name in names if name))


def _take_bytes_out(node: Node, subject: Path, first: str, last: str) -> None:
    data = subject.read_bytes()
    subject.write_bytes(data[:int(first)] + data[int(last) + 1:])


def _change_start(node: Node, subject: Path, checkpoint: str, old: str, new: str) -> None:
    key = " ".join(subject.name.rsplit("-", 1))
    files.substitute(Path(checkpoint), f"^{key} {old}$", f"{key} {new}")


def _name_dir(node: Node, subject: Path, wrong: str, right: str) -> None:
    files.substitute(node.config, f"(?<=[=,]){re.escape(wrong)}(?=,|$)", right)


def _give_back(node: Node, subject: Path, log_dir: str) -> None:
    node.take_from_root()
    for path in (Path(log_dir), *Path(log_dir).rglob("*")):
        path.chmod(path.stat().st_mode | (0o700 if path.is_dir() else 0o600))


def _put_back(node: Node, subject: Path) -> None:
    files.substitute(node.config, r"^log\.dirs=.*", rf"\g<0>,{subject}")


# Each is given the node, the finding's subject and the pattern's groups. The first that fits is followed.
STEPS: list[tuple[str, Callable[..., object]]] = [
    (r"^Move (\d+\.index|\d+\.log)(?: and (\S+))? out of the log dir", _move_files_beside),
    (r"^Move (__cluster_metadata-0) out", lambda node, subject, name: _move_out(node, node.metadata_dir / name)),
    (r"(?:^M|Then m)ove (?:it|the file|the \.timeindex) out of the log dir", _move_out),
    (r"^Keep \S+, which has every offset of the other\. Move (\S+) out",
     lambda node, subject, path: _move_out(node, Path(path))),
    (r'write the two lines "(version: 0)" and "(topic_id: [\w-]{22})" into the file',
     lambda node, subject, *lines: subject.write_text("\n".join(lines))),
    (r"remove the whitespace from the end of that line",
     lambda node, subject: files.substitute(subject, r"^(cluster\.id=\S+) +$", r"\1")),
    (r"remove bytes (\d+) to (\d+) from the original", _take_bytes_out),
    (r"^In (\S+), change the partition's offset from (\d+) to (\d+)\.", _change_start),
    (r"no partition directly in (\S+)\. List the directory that holds the partitions, such as (\S+),", _name_dir),
    (r"^Give (\S+) and everything in it to user", _give_back),
    (r"^Put it back in log\.dirs", _put_back),
    (r"move files that are not Kafka's off it", lambda node, subject: _move_out(node, *subject.glob("ballast*"))),
]


def follow(node: Node, finding: dict) -> None:
    """Follow one finding's remedy, which must be one of those above."""
    words = finding["remedy"].rpartition(", or by hand: ")[2]
    for pattern, step in STEPS:
        if match := re.search(pattern, words):
            step(node, Path(finding["subject"]), *match.groups())
            node.hand_over()
            return
    raise AssertionError(f"no step fits {finding}")
