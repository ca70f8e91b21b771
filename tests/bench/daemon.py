"""Measures the daemon at its default intervals beside node_exporter. Argument: the binary.

KWARDEN_BENCH_PACE=10 runs everything ten times as often, and divides the shares by ten. That takes a minute in place of
ten, but the caches stay warm, so it is for comparing two builds and gives no figure for the manual.
"""

import contextlib
import json
import os
import statistics
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from sample import storage
from support import devices, host, run
from support.kafka import verdict, wire
from support.kafka.client import Client
from support.kafka.layouts import QUICK_KRAFT, SMALL_AND_QUICK, Layout
from support.kafka.node import Node, new_node
from support.kafka.versions import Flavour
from support.kwarden import installed
from support.lock_holder import holding_locks, tell
from support.pages import get
from support.pod_mounts import pod_mounts
from support.ports import LOOPBACK, free_port
from support.wait import eventually

from .processes import cpu_seconds, resident_kib, running
from .timing import KAFKA_VERSION

PACE = int(os.environ.get("KWARDEN_BENCH_PACE", 1))
PARTITIONS, PARTITIONS_OF_A_TOPIC, DIRS, SEGMENTS = 4000, 100, 4, 8
WARM_UP_SECONDS = 25
SCRAPE_SECONDS = 15
DEFAULT_SECONDS = {"agent.interval": 10, "agent.scan_interval": 600, "agent.report_interval": 300}
CLUSTER_SECONDS = 60
POD_MOUNTS, REPLACED_PER_SECOND = 5000, 10
PAGES = ("/metrics", "/livez", "/readyz")


@dataclass(frozen=True)
class Subject:
    """A process that is measured, and asked for those pages at each scrape."""

    name: str
    pid: int
    port: int
    pages: tuple[str, ...]
    report: Path | None = None


def paced(seconds: int) -> str:
    """Return the value of a setting."""
    return f"{seconds * 1000 // PACE}ms"


def start_daemon(stack: contextlib.ExitStack, name: str, node_arguments: list[object], listens: bool = True,
                 more: dict[str, str] | None = None) -> Subject:
    """Start one as the broker's user, with dirs of its own."""
    root, port = stack.enter_context(run.scratch()), stack.enter_context(free_port())
    run_dir = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="kwarden-bench-", dir="/dev/shm")))
    (root / "kwarden.conf").write_text("[findings]\nlimit.open_files = off\nconfig.temporary_dir = off\n")
    for path in root, run_dir:
        host.give_to_broker(path)
    settings = {"agent.state_dir": root, "agent.run_dir": run_dir, "report.listen": f"{LOOPBACK}:{port}" * listens,
                **{key: paced(seconds) for key, seconds in DEFAULT_SECONDS.items()}, **(more or {})}

    # With a copy of its own, it shares no page of the program with the other daemons.
    command = [stack.enter_context(installed(sys.argv[1])), "run", *node_arguments, "--config", root / "kwarden.conf",
               *(f"--set={key}={value}" for key, value in settings.items())]
    process = stack.enter_context(running(command, env={"PATH": host.PATH}, **host.credentials()))
    return Subject(name, process.pid, port, PAGES * listens, run_dir / "report.json")


def start_broker(stack: contextlib.ExitStack) -> Node:
    """Start a real one with Kafka's own timers, and return it once it serves all its partitions."""
    node = stack.enter_context(new_node(Flavour(KAFKA_VERSION, "kraft"), Layout("bench", log_dirs=DIRS)))
    node.update({key: None for key in [*SMALL_AND_QUICK, *QUICK_KRAFT] if key.endswith(".ms")})
    node.set("broker.session.timeout.ms", 120000)
    node.install()
    node.format()
    if not verdict.await_serving(node, node.start(), timeout_s=120):
        sys.exit("The broker did not start.")

    topics = {f"topic-{number}": PARTITIONS_OF_A_TOPIC for number in range(PARTITIONS // PARTITIONS_OF_A_TOPIC)}
    with contextlib.ExitStack() as cleanup:
        client = Client(node.root / "client", cleanup)
        for topic, count in topics.items():
            client.ask("create", f"{LOOPBACK}:{node.port}", topic, ",".join([str(node.node_id)] * count))
            eventually(lambda: not wire.unserved_partitions(node.port, {topic: count}), ignoring=OSError)
    return node


def watch_real_broker(stack: contextlib.ExitStack) -> list[Subject]:
    """Start a broker, and three daemons that all watch it."""
    node = start_broker(stack)
    return [start_daemon(stack, "Real broker, default settings", node.arguments(), listens=False),
            start_daemon(stack, "Real broker, `report.listen`", node.arguments()),
            start_daemon(stack, "Real broker, `report.listen` and `[cluster]`", node.arguments(),
                         more={"cluster.interval": paced(CLUSTER_SECONDS)})]


def watch_sample(stack: contextlib.ExitStack) -> Subject:
    """Write more files than a real broker could in the time, and start a stand-in for it and a daemon."""
    root = stack.enter_context(run.scratch())
    dirs = [root / f"data{number}" for number in range(DIRS)]
    node = storage.write_node(root / "server.properties", dirs, PARTITIONS, SEGMENTS)
    for path in [root, *root.rglob("*")]:
        host.give_to_broker(path)
    port = stack.enter_context(free_port())
    with node.config.open("a") as config:
        config.write(f"listeners=PLAINTEXT://{LOOPBACK}:{port}\n")

    # A broker has its jar open. Without one, the daemon would search a thousand descriptors for it every minute.
    jar = stack.enter_context((root / f"kafka_2.13-{KAFKA_VERSION}.jar").open("w"))
    holder = stack.enter_context(holding_locks(node.dirs, pass_fds=[jar.fileno()], **host.credentials()))
    tell(holder, f"listen {port}", "answer")
    return start_daemon(stack, f"Stand-in, {PARTITIONS * (3 * SEGMENTS + 2):,} files, `report.listen`",
                        [node.config, "--kafka-version", KAFKA_VERSION])


def start_exporter(stack: contextlib.ExitStack) -> Subject:
    """Start node_exporter with its default collectors."""
    port = stack.enter_context(free_port())
    process = stack.enter_context(running(["prometheus-node-exporter", f"--web.listen-address={LOOPBACK}:{port}"]))
    return Subject("node_exporter", process.pid, port, ("/metrics",))


def require_health(daemon: Subject) -> None:
    """A daemon that did less than its whole work must not give a figure."""
    report = json.loads(daemon.report.read_text())
    if ((report["outcome"], report["broker_state"]) != ("starts", "serving")
            or sum(entry["partitions"] for entry in report["dirs"]) < PARTITIONS
            or ("[cluster]" in daemon.name and "kwarden_offline_partitions{" not in get(daemon.port, "/metrics").text)):
        sys.exit(f"{daemon.name}: it did not watch a healthy node: {report}")


def measure(stack: contextlib.ExitStack, title: str, daemons: list[Subject]) -> None:
    """Print a table of docs/performance.md, from one scan interval."""
    subjects = [*daemons, start_exporter(stack)]
    os.sync()
    time.sleep(WARM_UP_SECONDS)
    for daemon in daemons:
        require_health(daemon)

    began, before = time.monotonic(), [cpu_seconds(subject.pid) for subject in subjects]
    sizes = []
    for scrape in range(1, DEFAULT_SECONDS["agent.scan_interval"] // SCRAPE_SECONDS + 1):
        for subject in subjects:
            if any(get(subject.port, path).status != 200 for path in subject.pages):
                sys.exit(f"{subject.name}: a scrape or a probe has failed.")
        time.sleep(max(0.0, began + scrape * SCRAPE_SECONDS / PACE - time.monotonic()))
        sizes.append([resident_kib(subject.pid) for subject in subjects])
    seconds = (time.monotonic() - began) * PACE
    shares = [(cpu_seconds(subject.pid) - start) / seconds for subject, start in zip(subjects, before)]

    medians = [statistics.median(column) for column in zip(*sizes)]
    print(f"| {title}, load {os.getloadavg()[1]:.1f} | Share of a core | Resident | Of node_exporter's |")
    print("|---|---|---|---|")
    for subject, share, size in zip(subjects, shares, medians):
        print(f"| {subject.name} | {share:.3%} | {size / 1024:.1f} MiB | {size / medians[-1]:.2f} |")
    print(flush=True)
    for daemon in daemons:
        require_health(daemon)


def main() -> None:
    """Measure on a plain host, and then on one that runs containers."""
    run.begin_program()
    with contextlib.ExitStack() as stack:
        measure(stack, "On a plain host", [*watch_real_broker(stack), watch_sample(stack)])

    # What the mounts cost goes by their pace, and not by the daemon's.
    if PACE != 1:
        return
    if not host.IS_ROOT:
        sys.exit("The case with many mounts needs root.")
    devices.enter_private_namespace()
    with contextlib.ExitStack() as stack:
        stack.enter_context(pod_mounts(stack.enter_context(run.scratch()) / "kubelet", POD_MOUNTS, REPLACED_PER_SECOND))
        measure(stack, f"With {POD_MOUNTS:,} mounts", [watch_sample(stack)])


if __name__ == "__main__":
    main()
