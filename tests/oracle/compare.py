"""Prints the rows of outcomes.tsv on which kwarden's gate and Kafka disagree. Baselines stay in the cache."""

import argparse
import json
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from support import run
from support.kafka.baseline import Baselines, baselines
from support.kafka.versions import Flavour
from support.kwarden import UNDER_TEST, installed
from support.result import Result

from . import gate, score, table
from .scenarios import SCENARIOS


def _ask(store: Baselines, binary: Path, row: table.Row) -> Result:
    with SCENARIOS[row.scenario].prepare(store, Flavour.named(row.flavour), binary) as node:
        return gate.ask(binary, node)


def _label(row: table.Row, answer: Result, listed: bool) -> str:
    if score.blocks_wrongly(row, answer):
        return "BLOCKED"
    if score.passes_wrongly(row, answer):
        return "LOSES"
    if answer.outcome == score.right_outcome(row):
        return "STALE" if listed else "agrees"
    return "listed" if listed else "DIFFERS"


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python3 -m oracle.compare", description=__doc__,
        epilog="BLOCKED: the start is harmless and the gate refuses. LOSES: it is unsafe and the gate lets it through. "
               "DIFFERS: any other disagreement, unless it is listed in disagreements.tsv. "
               "STALE: it is listed, and the two agree.")
    parser.add_argument("--flavour", nargs="+", action="extend", help="a name or a shell pattern; by default all")
    parser.add_argument("--scenario", nargs="+", action="extend", help="a name or a shell pattern; by default all")
    parser.add_argument("--all", action="store_true", help="also print the rows that agree")
    parser.add_argument("--report", action="store_true", help="print the gate's whole report under each row")
    parser.add_argument("--fresh", action="store_true", help="have Kafka write new baselines for this run")
    parser.add_argument("--jobs", type=int, default=2, help="rows at once (default 2)")
    return parser.parse_args()


def main() -> int:
    """Compare the chosen rows. Return 1 if test_table.py would fail on one of them."""
    args = _parse_arguments()
    rows = [row for row in table.load() if table.matches(row.scenario, args.scenario)
            and table.matches(row.flavour, args.flavour) and not SCENARIOS[row.scenario].obstacle()]
    if not rows:
        sys.exit("No row of the table fits.")
    if not UNDER_TEST.is_file():
        sys.exit(f"{UNDER_TEST} does not exist; build it, or set KWARDEN.")

    known = table.known_disagreements()
    counts = dict.fromkeys(("agrees", "listed", "DIFFERS", "BLOCKED", "LOSES", "STALE"), 0)
    with (baselines(keep=not args.fresh) as store, installed() as binary,
          ProcessPoolExecutor(args.jobs) as pool):
        for row, answer in zip(rows, pool.map(partial(_ask, store, binary), rows)):
            label = _label(row, answer, row.key in known)
            counts[label] += 1
            if label != "agrees" or args.all:
                print(f"{label} {row.scenario} {row.flavour}\n    kwarden: {answer.summary}\n"
                      f"    Kafka:   {row.first}, {row.second}, {row.records}: {row.log_line}", flush=True)
                if args.report:
                    print(json.dumps(answer.report, indent=2))

    share = (counts["agrees"] + counts["STALE"]) / len(rows)
    print(f"{len(rows)} rows, {share:.1%} agree:", ", ".join(f"{count} {label}" for label, count in counts.items()))
    return 1 if counts["DIFFERS"] or counts["BLOCKED"] or counts["LOSES"] or counts["STALE"] else 0


if __name__ == "__main__":
    run.begin_program()
    sys.exit(main())
