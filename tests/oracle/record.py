"""Starts a real Kafka in each scenario and writes what it did to outcomes.tsv."""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

from support import run
from support.kafka import jars
from support.kafka.baseline import Baselines, baselines
from support.kafka.verdict import SERVES
from support.kafka.versions import MAIN_FLAVOURS, Flavour

from . import table
from .logline import decisive_line
from .scenarios import SCENARIOS, Scenario
from .two_starts import TwoStarts, start_twice


def as_row(scenario: str, flavour: str, starts: TwoStarts) -> table.Row:
    """Sum up the two starts."""
    first, second = starts.verdicts
    line = decisive_line(first)
    if second.result not in (first.result, SERVES):
        line += f" | second try: {decisive_line(second)}"
    return table.Row(scenario, flavour, first.result, second.result, starts.records or table.NEVER_SERVED, line)


def try_scenario(store: Baselines, scenario: Scenario, flavour: Flavour) -> TwoStarts:
    """Start Kafka twice in a scenario."""
    with scenario.prepare(store, flavour) as node:
        return start_twice(node, store.sound_records(node))


def _record(store: Baselines, name: str, flavour: Flavour, logs: Path | None) -> table.Row:
    starts = try_scenario(store, SCENARIOS[name], flavour)
    if logs:
        logs.mkdir(parents=True, exist_ok=True)
        for number, verdict in enumerate(starts.verdicts, 1):
            (logs / f"{name}.{flavour}.{number}.log").write_text(verdict.log)
    row = as_row(name, str(flavour), starts)
    table.store(row)
    return row


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m oracle.record", description=__doc__)
    parser.add_argument("--flavour", nargs="+", action="extend", type=Flavour.named,
                        help="such as 3.9.2-zk; by default the main flavours, and the rows that others already have")
    parser.add_argument("--scenario", nargs="+", action="extend", help="a name or a shell pattern; by default all")
    parser.add_argument("--missing", action="store_true", help="record only the rows that the table lacks")
    parser.add_argument("--jobs", type=int, default=2, help="brokers at once (default 2). Before 3.8 they mostly wait")
    parser.add_argument("--keep-baselines", action="store_true", help="reuse the baselines in the cache")
    parser.add_argument("--logs", type=Path, metavar="DIR", help="keep each broker's log there")
    parser.add_argument("--list", action="store_true", help="describe the scenarios and start nothing")
    return parser.parse_args()


def _select(args: argparse.Namespace, scenarios: list[Scenario]) -> list[tuple[Scenario, Flavour]]:
    recorded = {row.key for row in table.load()}
    others = sorted({flavour for _, flavour in recorded} - set(map(str, MAIN_FLAVOURS)))
    pairs = [(scenario, flavour) for flavour in args.flavour or MAIN_FLAVOURS for scenario in scenarios]
    if not args.flavour:
        pairs += [(scenario, Flavour.named(flavour)) for flavour in others for scenario in scenarios
                  if (scenario.name, flavour) in recorded]
    return [(scenario, flavour) for scenario, flavour in pairs
            if scenario.applies_to(flavour) and not (args.missing and (scenario.name, str(flavour)) in recorded)]


def main() -> int:
    """Record the chosen rows. Return 1 if any could not be observed, in which case its old row stays."""
    args = _parse_arguments()
    scenarios = [scenario for name, scenario in SCENARIOS.items() if table.matches(name, args.scenario)]
    if not scenarios:
        sys.exit("No scenario has such a name; --list shows them.")
    if args.list:
        print("\n".join(f"{scenario.name}\t{scenario.description}" for scenario in scenarios))
        return 0
    if jars.missing_tools():
        sys.exit(f"Recording needs {', '.join(jars.missing_tools())}.")

    unobserved = 0
    with baselines(args.keep_baselines) as store, ProcessPoolExecutor(args.jobs) as pool:
        jobs = {}
        for scenario, flavour in _select(args, scenarios):
            if scenario.obstacle():
                print(f"{scenario.name} {flavour}: {scenario.obstacle()}", file=sys.stderr)
                unobserved += 1
            else:
                jobs[pool.submit(_record, store, scenario.name, flavour, args.logs)] = f"{scenario.name} {flavour}"
        try:
            for done, job in enumerate(as_completed(jobs), 1):
                if job.exception():
                    print(f"{jobs[job]}: not recorded: {job.exception()!r}", file=sys.stderr)
                    unobserved += 1
                else:
                    row = job.result()
                    print(f"[{done}/{len(jobs)}] {jobs[job]}: {row.first} {row.second} {row.records}", flush=True)
        finally:
            pool.shutdown(cancel_futures=True)
    return 1 if unobserved else 0


if __name__ == "__main__":
    run.begin_program()
    sys.exit(main())
