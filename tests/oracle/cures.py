"""Runs `kwarden fix` on each row with a fault in storage, then starts a real Kafka twice, and writes cures.tsv."""

import argparse
import hashlib
import re
import stat
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import astuple, dataclass
from functools import partial
from pathlib import Path

from support import host, run
from support.cache import building
from support.kafka import acked, jars, verdict
from support.kafka.baseline import Baselines, baselines
from support.kafka.node import Node
from support.kafka.versions import Flavour
from support.kwarden import installed
from support.result import Result
from support.run import scratch

from . import gate, score, table
from .scenarios import SCENARIOS
from .two_starts import start_twice

TABLE = Path(__file__).with_name("cures.tsv")
HEADER = "scenario\tflavour\tresult\tsteps\tleft to a human"
# The last is for the rows of disagreements.tsv in which the gate sees no fault either.
RESULTS = MENDED, LEFT, UNSEEN = "mended", "left", "unseen"

FAMILIES = ("checkpoints", "disks", "entries", "identity", "metadata", "partitions", "recovery", "removals", "pins")
# The storage is sound, and the config or another process is at fault.
NOT_IN_STORAGE = (r"log-dir-twice-.*|log-dir-one-level-too-high|lock-held.*|meta-of-the-other-mode|"
                  r"pinned-dir-(mistyped|behind-byte-order-mark|.*-and-dropped)|quorum-state-other-voters.*")
# A log dir, a partition or the only metadata log is gone, or the disks are another node's.
DATA_IS_GONE = (r"unmounted-.*|log-dir-(missing|is-a-file)|pinned-dir-wiped.*|.*-removed(-after-kill)?|"
                r"(all-)?disks?-from-another-.*|metadata-log-trimmed-without-snapshot")

# No file of a baseline comes near this, and one scenario pads a segment to 2 GiB.
MOST_BYTES_READ = 1 << 20


@dataclass(frozen=True, order=True)
class Cure:
    """What `fix --apply` did to one row. It is `mended` only if Kafka then served every sound record, twice."""

    scenario: str
    flavour: str
    result: str
    steps: str
    left: str


def rows() -> list[table.Row]:
    """Return the rows that the gate must block, or that are degraded, for a fault in storage."""
    return [row for row in table.load() if SCENARIOS[row.scenario].family in FAMILIES
            and not re.fullmatch(NOT_IN_STORAGE, row.scenario) and score.right_outcome(row) != "starts"]


def has_its_data(scenario: str) -> bool:
    """Whether the node's data is still on the host."""
    return not re.fullmatch(DATA_IS_GONE, scenario)


def load() -> dict[tuple[str, str], Cure]:
    """Return the recorded rows, by scenario and flavour."""
    lines = TABLE.read_text().splitlines()[1:] if TABLE.exists() else []
    return {(cure.scenario, cure.flavour): cure for cure in (Cure(*line.split("\t")) for line in lines)}


def storage_of(node: Node) -> dict[str, tuple]:
    """Return the type, mode, owner and contents of all that is on the node's disks."""
    def contents(path: Path) -> object:
        if path.is_symlink():
            return path.readlink()
        if not path.is_file():
            return None
        with path.open("rb") as file:
            return path.stat().st_size, file.read(MOST_BYTES_READ)
    disks = {path.parent for path in (*node.dirs, node.metadata_dir)}
    return {str(path.relative_to(node.root)): (path.lstat().st_mode, path.lstat().st_uid, contents(path))
            for disk in disks for path in disk.rglob("*")}


def fix(kwarden: Path, node: Node, *options: object) -> Result:
    """Run `kwarden fix` on a node."""
    return gate.as_root(kwarden, node, "fix", *options)


def summed_up(row: table.Row, answer: Result) -> Cure:
    """Return the row for what `fix --apply` has printed."""
    steps = sorted({step["action"] for step in answer["steps"] if step["state"] == "done"})
    left = sorted({finding["id"] for finding in answer["remaining"] if finding["effect"] not in (None, "starts")})
    result = LEFT if answer.status != 0 else MENDED if steps else UNSEEN
    return Cure(*row.key, result, " ".join(steps) or "-", " ".join(left) or "-")


def _as_kafka_sees_it(node: Node, sound: set[acked.Batch]) -> str:
    """A digest that two nodes share only if Kafka cannot tell them apart. Most cures lead to the same few."""
    def is_seen(path: Path) -> bool:
        return "kwarden" not in str(path) and not re.fullmatch(r"meta\.properties\..*\.bak", path.name)

    def usable(mode: int, uid: int) -> object:
        return stat.S_IFMT(mode), mode & 0o700 if uid == host.BROKER.pw_uid else (uid, mode)
    files = sorted((name, usable(mode, uid), contents) for name, (mode, uid, contents) in storage_of(node).items()
                   if is_seen(Path(name)))
    own_disk = any(log_dir.parent.is_mount() for log_dir in node.dirs) and node.root
    return hashlib.sha256(repr((node.flavour, node.layout, node.baseline, own_disk, files, sorted(sound))).encode()
                          ).hexdigest()


def _prove(node: Node, sound: set[acked.Batch], proofs: Path) -> str:
    proof = proofs / _as_kafka_sees_it(node, sound)
    with building(proof) as draft:
        if draft:
            seen = start_twice(node, sound)
            fates = [each.result for each in seen.verdicts] + [str(seen.records)]
            (draft / "fates").write_text(" ".join(fates))
            (draft / "log").write_text("".join(each.log for each in seen.verdicts))
    fates = (proof / "fates").read_text()
    return MENDED if fates == f"{verdict.SERVES} {verdict.SERVES} {acked.KEPT}" else f"BROKEN: {fates}: {proof}"


def _record(store: Baselines, kwarden: Path, proofs: Path, row: table.Row) -> Cure:
    with SCENARIOS[row.scenario].prepare(store, Flavour.named(row.flavour), kwarden) as node:
        sound = store.sound_records(node)
        cure = summed_up(row, fix(kwarden, node, "--apply"))
        result = _prove(node, sound, proofs) if cure.result == MENDED else cure.result
    return Cure(*row.key, result, cure.steps, cure.left)


def main() -> int:
    """Record the chosen rows. Return 1 if Kafka did not serve all records after a fix that said it would."""
    parser = argparse.ArgumentParser(prog="python3 -m oracle.cures", description=__doc__)
    parser.add_argument("--flavour", nargs="+", action="extend", help="a name or a shell pattern; by default all")
    parser.add_argument("--scenario", nargs="+", action="extend", help="a name or a shell pattern; by default all")
    parser.add_argument("--jobs", type=int, default=2, help="rows at once (default 2). Before 3.8 they mostly wait")
    parser.add_argument("--keep-baselines", action="store_true", help="reuse the baselines in the cache")
    parser.add_argument("--proofs", type=Path, metavar="DIR", help="keep and reuse each start's result and log there")
    args = parser.parse_args()
    if jars.missing_tools():
        sys.exit(f"Recording needs {', '.join(jars.missing_tools())}.")

    chosen = [row for row in rows()
              if table.matches(row.scenario, args.scenario) and table.matches(row.flavour, args.flavour)]
    with (baselines(args.keep_baselines) as store, installed() as kwarden, scratch() as proofs,
          ProcessPoolExecutor(args.jobs) as pool):
        for done, cure in enumerate(pool.map(partial(_record, store, kwarden, args.proofs or proofs), chosen), 1):
            cures = {**load(), (cure.scenario, cure.flavour): cure}
            TABLE.write_text("\n".join([HEADER, *("\t".join(astuple(each)) for each in sorted(cures.values()))]) + "\n")
            print(f"[{done}/{len(chosen)}]", *astuple(cure), flush=True)
    return int(any(cure.result not in RESULTS for cure in load().values()))


if __name__ == "__main__":
    run.begin_program()
    sys.exit(main())
