"""Lets a real Kafka die in each scenario where it does, and scores the cause that `kwarden why` names."""

import argparse
import json
import os
import re
import sys
import zlib
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from support import kwarden, run
from support.kafka import verdict
from support.kafka.baseline import Baselines, baselines
from support.kafka.node import Node
from support.kafka.versions import Flavour
from support.node_dir import NodeDir
from support.result import Result

from . import gate, table
from .faults import right_causes
from .scenarios import SCENARIOS


def is_held_out(scenario: str) -> bool:
    """Whether it is in the third of the scenarios that was first scored after the signatures were written."""
    return zlib.crc32(scenario.encode()) % 3 == 0


def cause_in(answer: Result) -> str | None:
    """Return the cause that it blames for a death. A fault that only the next start would meet is none."""
    return answer["findings"][0]["cause"] if answer["why"]["answer"] == "failed" else None


def ask(binary: Path, node: Node, log: Path, *options: str) -> Result:
    """Run `kwarden why` on the node and that log."""
    return gate.ask(binary, node, "why", "--log", str(log), *options)


def ask_of_log_alone(binary: Path, place: NodeDir, log: Path) -> Result:
    """Run `kwarden why` without any node to check."""
    return kwarden.run(binary, place, "why", "--json", "--log", log, *place.common_options())


def _die(node: Node, saved: Path | None) -> str | None:
    """Return the log of its death, or None if it survives. One that was saved is fitted to this node instead."""
    now = {"root": str(node.root), "ports": [node.port, node.quorum_port]}
    if saved and saved.exists():
        then = json.loads(saved.read_text())
    else:
        with node.start() as broker:
            seen = verdict.watch(node, broker)
        then = {**now, "result": seen.result, "log": seen.log}
        if saved:
            saved.write_text(json.dumps(then))

    ports = dict(zip(map(str, then["ports"]), map(str, now["ports"])))
    log = re.sub(r"(?<=:)\d{5}\b", lambda port: ports.get(port[0], port[0]), then["log"])
    return log.replace(then["root"], now["root"]) if then["result"] == verdict.DIES else None


def _answers(store: Baselines, binary: Path, logs: Path | None, row: table.Row) -> tuple[Result, Result] | None:
    with SCENARIOS[row.scenario].prepare(store, Flavour.named(row.flavour), binary) as node:
        text = _die(node, logs / f"{row.scenario}.{row.flavour}.json" if logs else None)
        if text is None:
            return None
        log = node.root / "server.log"
        log.write_text(text)
        return ask_of_log_alone(binary, node, log), ask(binary, node, log, "--set", "cluster.timeout=1s")


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m oracle.why", description=__doc__)
    parser.add_argument("--flavour", nargs="+", action="extend", help="a name or a shell pattern; by default all")
    parser.add_argument("--scenario", nargs="+", action="extend", help="a name or a shell pattern; by default all")
    parser.add_argument("--logs", type=Path, metavar="DIR", help="keep the logs there, and reuse those that it has")
    parser.add_argument("--all", action="store_true", help="also print the rows that it gets right")
    parser.add_argument("--jobs", type=int, default=2, help="rows at once (default 2)")
    return parser.parse_args()


def score(rows: list[table.Row], args: argparse.Namespace) -> None:
    """Print the rows that it gets wrong, and the totals."""
    counts = {False: Counter[str](), True: Counter[str]()}
    with baselines(keep=True) as store, kwarden.installed() as binary, ProcessPoolExecutor(args.jobs) as pool:
        for row, answers in zip(rows, pool.map(partial(_answers, store, binary, args.logs), rows)):
            if not answers:
                print(f"survived {row.scenario} {row.flavour}", flush=True)
                continue

            alone, joined = (cause_in(answer) in right_causes(row.scenario) for answer in answers)
            counts[is_held_out(row.scenario)].update(rows=1, alone=alone, joined=joined)
            if not joined or args.all:
                print("right" if joined else "WRONG", row.scenario, row.flavour,
                      f"{cause_in(answers[1])}, and from the log alone {cause_in(answers[0])}",
                      "" if alone else "(wrong)", flush=True)

    for name, count in (("tuned to", counts[False]), ("held out", counts[True])):
        print(f"{name}: {count['rows']} rows, {count['joined']} right, {count['alone']} from the log alone")


def main() -> None:
    """Score the chosen rows."""
    args = _parse_arguments()
    rows = [row for row in table.load() if row.first == verdict.DIES and table.matches(row.scenario, args.scenario)
            and table.matches(row.flavour, args.flavour) and not SCENARIOS[row.scenario].obstacle()]
    if not rows:
        sys.exit("No row of the table fits.")
    if args.logs:
        args.logs.mkdir(parents=True, exist_ok=True)
    os.environ.setdefault("KWARDEN_KAFKA_LOG", "info")
    score(rows, args)


if __name__ == "__main__":
    run.begin_program()
    main()
