"""Starts a real cluster in each scenario, with no gate, and writes what it did to replicas/outcomes.tsv."""

import argparse
import shutil
import sys
import time
from dataclasses import astuple
from pathlib import Path

from support import run
from support.kafka import jars, wire
from support.kafka.baseline import Baselines, baselines
from support.wait import GaveUp, ProcessEnded

from ..table import matches
from . import table
from .cluster import BROKERS, RETENTION_CHECK_MS, Cluster, Record, log_of, partition_of
from .scenarios import FIRST, SCENARIOS, Scenario
from .stages import LATER_RECORDS, Stage

# A broker that may lead is elected as it is let in. This is only for the news to reach it.
ELECTION_S = 2
# Past the tasks' first delay of a second, with a few runs of retention and a few fetches by each follower.
SETTLE_S = 1.5 + 5 * RETENTION_CHECK_MS / 1000


def _leads_soon(cluster: Cluster, broker: int) -> bool:
    try:
        return cluster.until(lambda: cluster.leader(partition_of(broker)) == broker, ELECTION_S)
    except ProcessEnded:
        raise
    except GaveUp:
        return False


def _start_all(cluster: Cluster, victim: int, order: str) -> bool:
    """Start the brokers. Return whether the victim became leader without being asked to."""
    others = [broker for broker in BROKERS if broker != victim]
    cluster.start_quorum()
    if order == FIRST:
        cluster.start(victim)
        led_alone = _leads_soon(cluster, victim)
        cluster.start(*others)
    else:
        led_alone = False
        cluster.start(*others)
        time.sleep(ELECTION_S)
        cluster.start(victim)
    cluster.await_in_sync()
    return led_alone or cluster.until(lambda: cluster.leader(partition_of(victim))) == victim


def _write_and_read_back(cluster: Cluster, partition: int) -> set[int]:
    # Some damage hides only what is written after it.
    cluster.write(LATER_RECORDS, partitions=[partition])
    time.sleep(SETTLE_S)
    return cluster.unreadable(partition)


def found_in(segments: list[Path], records: list[Record]) -> set[int]:
    """Return the records that a reader meets who goes through each segment from batch to batch, by their place."""
    found = set()
    for data in map(Path.read_bytes, segments):
        while data:
            found |= {number for number, record in enumerate(records) if record.starts(data)}
            data = data[12 + int.from_bytes(data[8:12], "big"):]
    return found


def _starts_again(cluster: Cluster, broker: int) -> bool:
    try:
        cluster.start(broker)
        cluster.await_in_sync()
    except GaveUp:
        return False
    return not cluster.until(lambda: [wire.offline_dirs(cluster.nodes[broker].port)])[0]


def _yes_or_no(fact: bool) -> str:
    return table.YES if fact else table.NO


def observe(store: Baselines, scenario: Scenario, logs: Path | None = None) -> table.Row:
    """Run one scenario."""
    victim, partition = scenario.victim, partition_of(scenario.victim)
    stage = Stage(store, scenario.flavour, scenario.stage)
    with stage.cluster() as cluster:
        node, records = cluster.nodes[victim], cluster.records[partition]
        scenario.damage.do(node)
        node.hand_over()
        try:
            leads_at_once = _start_all(cluster, victim, scenario.order)
            lost_in_sync = _write_and_read_back(cluster, partition)
            # Being in sync says only that its log ends where the leader's does.
            cluster.hand_lead_to(victim)
            lost_as_leader = _write_and_read_back(cluster, partition)
            cluster.stop(victim)
            whole = len(found_in(list(log_of(node).glob("*.log")), records)) == len(records)
            second_start = _starts_again(cluster, victim)
        finally:
            for output in cluster.root.glob("*/*.out") if logs else ():
                logs.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(output, logs / f"{scenario}.{output.parent.name}.{output.name}")
    return table.Row(*scenario.key, stage.isr_state(victim), _yes_or_no(leads_at_once), table.as_spans(lost_in_sync),
                     table.as_spans(lost_as_leader), _yes_or_no(whole), _yes_or_no(second_start))


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m oracle.replicas.record", description=__doc__)
    parser.add_argument("--scenario", nargs="+", action="extend",
                        help="a name or a shell pattern, such as '3.9.2-zk:all-killed:*'; by default all")
    parser.add_argument("--missing", action="store_true", help="record only the rows that the table lacks")
    parser.add_argument("--keep-baselines", action="store_true", help="reuse the baselines in the cache")
    parser.add_argument("--logs", type=Path, metavar="DIR", help="keep each node's log there")
    parser.add_argument("--list", action="store_true", help="name the scenarios and start nothing")
    return parser.parse_args()


def main() -> int:
    """Record the chosen rows. Return 1 if any could not be observed, in which case its old row stays."""
    args = _parse_arguments()
    chosen = [scenario for scenario in SCENARIOS if matches(str(scenario), args.scenario)]
    if not chosen:
        sys.exit("No scenario has such a name; --list shows them.")
    if args.list:
        print("\n".join(map(str, chosen)))
        return 0
    if jars.missing_tools():
        sys.exit(f"Recording needs {', '.join(jars.missing_tools())}.")

    rows, unobserved = table.load(), 0
    with baselines(args.keep_baselines) as store:
        for scenario in [scenario for scenario in chosen if not (args.missing and scenario.key in rows)]:
            try:
                rows[scenario.key] = observe(store, scenario, args.logs)
            except (OSError, RuntimeError, GaveUp) as error:
                print(f"{scenario}: not recorded: {error}", file=sys.stderr)
                unobserved += 1
                continue
            table.store(rows[each.key] for each in SCENARIOS if each.key in rows)
            print(*astuple(rows[scenario.key]), flush=True)
    return 1 if unobserved else 0


if __name__ == "__main__":
    run.begin_program()
    sys.exit(main())
