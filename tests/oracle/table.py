"""The committed tables: what Kafka did in each scenario, and where kwarden is known to predict otherwise."""

import fcntl
import fnmatch
from dataclasses import astuple, dataclass
from pathlib import Path

from support.kafka.verdict import DIES, OFFLINE, SERVES, STUCK

OUTCOMES = Path(__file__).with_name("outcomes.tsv")
DISAGREEMENTS = Path(__file__).with_name("disagreements.tsv")
HEADER = "scenario\tflavour\tfirst try\tsecond try\trecords\tlog line"
NEVER_SERVED = "-"


@dataclass(frozen=True, order=True)
class Row:
    """What one Kafka did in one scenario."""

    scenario: str
    flavour: str
    first: str
    second: str
    records: str
    log_line: str

    @property
    def key(self) -> tuple[str, str]:
        """The scenario and the flavour."""
        return self.scenario, self.flavour

    @property
    def best(self) -> str:
        """The better result of the two tries."""
        return next(result for result in (SERVES, OFFLINE, DIES, STUCK) if result in (self.first, self.second))

    @property
    def spoils_next_start(self) -> bool:
        """Whether Kafka runs, and leaves storage on which it fails."""
        return self.first in (SERVES, OFFLINE) and self.second in (DIES, STUCK)


def _fields(text: str) -> list[list[str]]:
    return [line.split("\t") for line in text.splitlines()[1:] if line]


def load() -> list[Row]:
    """Return the recorded rows."""
    with OUTCOMES.open(encoding="utf-8") as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        return [Row(*fields) for fields in _fields(file.read())]


def store(row: Row) -> None:
    """Add a row, or replace the one of its scenario and flavour. Several processes may do so at once."""
    with OUTCOMES.open("a+", encoding="utf-8") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        rows = [Row(*fields) for fields in _fields(file.read())]
        lines = ["\t".join(astuple(each)) for each in sorted([row, *(old for old in rows if old.key != row.key)])]
        file.truncate(0)
        file.write("\n".join([HEADER, *lines]) + "\n")


def known_disagreements() -> dict[tuple[str, str], str]:
    """Return the reason for each listed scenario and flavour. The file separates flavours by commas."""
    return {(scenario, flavour.strip()): reason
            for scenario, flavours, reason in _fields(DISAGREEMENTS.read_text(encoding="utf-8"))
            for flavour in flavours.split(",")}


def matches(name: str, patterns: list[str] | None) -> bool:
    """Whether a scenario's or flavour's name fits one of some shell patterns. No patterns let every name through."""
    return not patterns or any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns)
