"""The committed table of what real clusters did."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass
from itertools import groupby
from pathlib import Path

OUTCOMES = Path(__file__).with_name("outcomes.tsv")
HEADER = ("flavour", "stage", "victim", "damage", "starts", "its own log shows it in", "leads at once",
          "lost once in sync", "lost once it leads", "its copy is whole", "second start works")
YES, NO, NOTHING = "yes", "no", "-"


@dataclass(frozen=True, order=True)
class Row:
    """What one cluster did, with no gate. Lost records are given by their place among the acknowledged ones."""

    flavour: str
    stage: str
    victim: str
    damage: str
    order: str
    isr_state: str
    leads_at_once: str
    lost_in_sync: str
    lost_as_leader: str
    whole: str
    second_start: str

    @property
    def key(self) -> tuple[str, ...]:
        """The columns that name the scenario."""
        return astuple(self)[:5]

    @property
    def lost(self) -> set[int]:
        """The records that could not be read at one time or the other."""
        spans = [span.split("-") for column in (self.lost_in_sync, self.lost_as_leader) if column != NOTHING
                 for span in column.split(",")]
        return {number for span in spans for number in range(int(span[0]), int(span[-1]) + 1)}


def as_spans(numbers: Iterable[int]) -> str:
    """Write numbers as in "0-9,23-29"."""
    runs = [[number for _, number in run] for _, run in groupby(enumerate(sorted(numbers)), lambda at: at[1] - at[0])]
    return ",".join(f"{run[0]}-{run[-1]}" for run in runs) or NOTHING


def load() -> dict[tuple[str, ...], Row]:
    """Return the recorded rows by their keys."""
    rows = [Row(*line.split("\t")) for line in OUTCOMES.read_text(encoding="utf-8").splitlines()[1:]]
    return {row.key: row for row in rows}


def store(rows: Iterable[Row]) -> None:
    """Replace the table."""
    OUTCOMES.write_text("".join("\t".join(line) + "\n" for line in [HEADER, *map(astuple, sorted(rows))]),
                        encoding="utf-8")
