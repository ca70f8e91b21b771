"""Compares the time left, the forecast and the advice on threads with real recoveries. Argument: the binary.

More arguments name the workloads to run. Kafka's own log says when each dir was finished.
"""

import json
import os
import random
import re
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from support.daemon import Daemon
from support.kafka import jars, unflushed, verdict
from support.kafka.client import Client
from support.kafka.jvm import Jvm, Program
from support.kafka.layouts import ONE_DIR, TWO_DIRS, Layout
from support.kafka.node import Node, new_node
from support.kafka.versions import Flavour
from support.kwarden import installed
from support.ports import LOOPBACK
from support.wait import wait_until

GIB = 1 << 30
PATIENCE_S = 120
POLL_S = 0.02
# As kafka-server-start.sh runs it.
JAVA = ["java", "-Xms1G", "-Xmx1G", "-server", "-XX:+UseG1GC", "-XX:MaxGCPauseMillis=20"]
DAEMON_OPTIONS = ("--set", "agent.io_timeout=100s")
WARM, COLD = "warm", "cold"


@dataclass(frozen=True)
class Workload:
    """Partitions of uneven size, each with one of the sizes of batch. Each start has its threads and its cache."""

    name: str
    version: str
    layout: Layout
    gib: int
    partitions: int
    batch_sizes: tuple[int, ...]
    starts: tuple[tuple[int, str], ...]


WORKLOADS = (
    Workload("large", "4.4.0", TWO_DIRS, 8, 24, (16384,), ((2, COLD), (2, WARM), (2, WARM))),
    Workload("mixed", "3.9.2", TWO_DIRS, 4, 24, (256, 1024, 16384), ((1, WARM), (1, COLD))),
    Workload("small", "4.4.0", ONE_DIR, 3, 12, (512,), ((1, WARM), (2, WARM), (4, WARM))),
    Workload("one-log", "3.6.2", ONE_DIR, 3, 1, (1024,), ((1, WARM), (2, WARM))),
    Workload("many", "4.4.0", TWO_DIRS, 3, 500, (1024,), ((2, WARM), (2, COLD))),
    Workload("tiny", "4.4.0", ONE_DIR, 5, 20, (96, 128, 256), ((1, WARM), (1, COLD), (2, COLD))),
    Workload("disk", "3.9.2", TWO_DIRS, 6, 40, (1024, 4096, 16384), ((1, COLD), (1, COLD), (2, COLD))),
)


def fill(node: Node, workload: Workload) -> None:
    """Leave it killed, with its logs unflushed."""
    node.update({"initial.broker.registration.timeout.ms": 600000, "log.retention.ms": -1,
                 "broker.session.timeout.ms": 6000})
    node.format()
    broker = node.start()
    if not verdict.await_serving(node, broker, PATIENCE_S):
        sys.exit(broker.tail())
    Client(node.root / "client", node.cleanup).tool(
        "kafka-topics.sh", "--bootstrap-server", f"{LOOPBACK}:{node.port}", "--create", "--topic", "bulk",
        "--partitions", workload.partitions)
    wait_until(lambda: sum(len(list(path.glob("bulk-*/partition.metadata"))) for path in node.dirs)
               == workload.partitions, "the logs are made", seconds=PATIENCE_S)
    broker.kill()

    chance = random.Random(workload.name)
    logs = sorted((log for path in node.dirs for log in path.glob("bulk-*")), key=lambda log: log.name)
    shares = [chance.uniform(0.2, 1) for _ in logs]
    for log, share in zip(logs, shares):
        unflushed.append(log, int(workload.gib * GIB * share / sum(shares)), chance.choice(workload.batch_sizes))
    node.hand_over()


def follow(node: Node, broker: Jvm) -> tuple[dict[str, tuple[float, float]], dict[str, tuple[float, int | None]]]:
    """Return when each dir began and ended, and the first estimate once a quarter was done, with its time."""
    began, spans, quarters, log = None, {}, {}, ""
    with broker.log.open(errors="replace") as output:
        while len(spans) < len(node.dirs):
            if not broker.alive():
                sys.exit(broker.tail())
            time.sleep(POLL_S)
            now, log = time.time(), log.rpartition("\n")[2] + output.read()
            began = began or ("Loading logs from log dirs" in log and now)
            for _, path in re.findall(r"\((\d+)/\1 completed in (\S+)\)", log):
                spans.setdefault(path, (began, now))
            with (node.run_dir / "report.json").open() as file:
                made, report = os.fstat(file.fileno()).st_mtime, json.load(file)
            for entry in report["dirs"]:
                if (progress := entry["recovery"]) and 4 * progress["done_bytes"] >= progress["total_bytes"]:
                    quarters.setdefault(entry["path"], (made, progress["remaining_seconds"]))
    return spans, quarters


def compare(said: int | None, real: float) -> str:
    """Return the cells for an estimate."""
    return f"{real:.1f} | none" if said is None else f"{real:.1f} | {said} ({said / real - 1:+.0%})"


def start_once(binary: Path, node: Node, workload: Workload, threads: int, cache: str) -> None:
    """Print a row for each dir. The daemon is the default's but for its interval, as these recoveries are short."""
    node.set("num.recovery.threads.per.data.dir", threads)
    saved = node.state / "recoveries.json"
    before = saved.exists() and saved.read_text()
    unflushed.sync(node.dirs, evict=cache == COLD)
    with Daemon(node, *DAEMON_OPTIONS, interval="250ms", binary=binary, drop_old_report=True) as daemon:
        daemon.patience = PATIENCE_S
        report = daemon.wait_rounds(2).report
        messages = {found["subject"]: found["message"] for found in report["findings"]
                    if found["id"] == "shutdown.unclean"}
        program = Program("kraft", jars.classpath(node.version), "kafka.Kafka", java=JAVA, uses_archive=False,
                          options=["-Dorg.slf4j.simpleLogger.defaultLogLevel=info"])
        with node.java(program, node.kafka_arguments(), train=False) as broker:
            spans, quarters = follow(node, broker)
            load = os.getloadavg()[0]
            wait_until(lambda: saved.exists() and saved.read_text() != before, "it is saved", seconds=PATIENCE_S)

    on_cpu = {entry["path"]: entry["cpu_percent"] for entry in json.loads(saved.read_text())["dirs"]}
    for entry in report["dirs"]:
        path = entry["path"]
        (began, ended), (made, left) = spans[path], quarters.get(path, (spans[path][0], None))
        advice = re.search(r"would (not help|help only|help unless|help|get no core)", messages[path])[1]
        print(f"| {workload.name}, {node.version} | {threads} | {cache} | {load:.1f} | "
              f"{entry['recovery_bytes'] / GIB:.1f} | {on_cpu.get(path)}% | {compare(left, ended - made)} | "
              f"{compare(entry['recovery_seconds'], ended - began)} | {advice} |", flush=True)


def main() -> None:
    """Print one table."""
    print(f"{len(os.sched_getaffinity(0))} cores. Times are in seconds.\n\n"
          "| Workload | Threads | Cache | Load | GiB in the dir | On the CPU | Left at a quarter | Estimate | In all "
          "| Forecast | More threads would |\n" + "|---" * 11 + "|", flush=True)
    with installed(sys.argv[1]) as binary:
        for workload in WORKLOADS:
            if sys.argv[2:] and workload.name not in sys.argv[2:]:
                continue
            with new_node(Flavour(workload.version, "kraft"), workload.layout) as node:
                fill(node, workload)
                node.state.mkdir()
                for threads, cache in workload.starts:
                    start_once(binary, node, workload, threads, cache)


if __name__ == "__main__":
    main()
