"""Runs the real kwarden under strace, and tells what it did to each file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from support import host
from support.lab import Lab
from support.result import Result

# Some architectures have only renameat2.
RENAME = "/^renameat2?$"
TRACED = f"openat,fchown,fchmod,write,fsync,close,{RENAME}"

LINE = re.compile(r'(?P<call>\w+?)(at2?)?\(\d+<(?P<path>[^>]*)>(, "(?P<name>[^"]*)")?.* = (?P<result>-?\d+|\?)')


@dataclass(frozen=True)
class Event:
    """A call, and the file that it was for. That of a rename is the one that is renamed."""

    call: str
    path: Path
    succeeded: bool = True


@dataclass(frozen=True)
class Trace:
    """The result, and the events of the process that wrote."""

    result: Result
    events: list[Event]
    injected: bool


def temporary_of(path: Path) -> Path:
    """Return the name under which a file is written."""
    return path.with_name(f".{path.name}.kwarden-new")


def durable_order(path: Path) -> list[Event]:
    """Return the events with which a write of the file must end."""
    return [*(Event(call, temporary_of(path)) for call in ("write", "fsync", "close", "rename")),
            Event("fsync", path.parent)]


def _parse(text: str) -> list[Event]:
    events = []
    for match in filter(None, map(LINE.match, text.splitlines())):
        path = Path(match["path"], match["name"] if match["call"] in ("open", "rename") else "")
        if path.is_absolute():
            events.append(Event(match["call"], path, match["result"].isdigit()))
    return events


def repair_arguments(lab: Lab) -> list[object]:
    """Return the arguments of a repair of the node."""
    return ["meta", "repair", *lab.arguments(), "--apply"]


def run(lab: Lab, arguments: Sequence[object], inject: str | None = None, only: Sequence[Path] = (),
        traced: str = TRACED) -> tuple[Result, list[str]]:
    """Return each thread's trace too. strace counts the calls to inject in each apart, and only those for `only`."""
    logs = lab.root / "strace"
    logs.mkdir(exist_ok=True)
    for log in logs.iterdir():
        log.unlink()

    options = [*([f"--inject={inject}"] if inject else []), *(f"--trace-path={path}" for path in only)]
    result = lab.run(*arguments, troubled=True,
                     under=[host.tool("strace"), "-ff", "-qq", "-y", f"--trace={traced}", "-o", logs / "log", *options])
    return result, [log.read_text() for log in logs.iterdir()]


def was_injected(texts: list[str]) -> bool:
    """Return whether a run has met its fault."""
    return any("(INJECTED" in text or "killed by SIGKILL" in text for text in texts)


def events_in_order(lab: Lab, arguments: Sequence[object], traced: str) -> list[Event]:
    """Return the calls of a run that succeeds, of all its threads and workers, in the order in which they began."""
    log = lab.root / "strace.log"
    result = lab.run(*arguments, under=[host.tool("strace"), "-f", "-qq", "-y", f"--trace={traced}", "-o", log])
    assert result.status == 0, result
    calls = re.findall(r'^\d+ +(\w+?)(at2?)?(?:64)?\((?:"[^"]*", )?\d+<([^>]*)>(?:, "([^"]*)")?', log.read_text(), re.M)
    return [Event(call, Path(path, name if at else "")) for call, at, path, name in calls]


def repair(lab: Lab, inject: str | None = None, only: Sequence[Path] = ()) -> Trace:
    """Repair the node, under a fault as for run()."""
    result, texts = run(lab, repair_arguments(lab), inject, only)
    return Trace(result, [event for text in texts if ".kwarden-new" in text for event in _parse(text)],
                 was_injected(texts))
