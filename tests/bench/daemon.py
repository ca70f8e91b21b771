"""Measures the daemon at its default settings beside node_exporter. Argument: the binary."""

import contextlib
import json
import os
import socket
import statistics
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

from sample import storage
from support import devices, host, run
from support.lock_holder import holding_locks
from support.pod_mounts import pod_mounts

from .processes import cpu_seconds, resident_kib, running

PARTITIONS = 4000
WARM_UP_SECONDS = 25
SCAN_INTERVAL_SECONDS = 600
SCRAPE_SECONDS = 15
POD_MOUNTS, REPLACED_PER_SECOND = 5000, 10


def start_daemon(stack: contextlib.ExitStack, binary: str, segments: int) -> tuple[int, Path]:
    """Return its process id and its report."""
    root = stack.enter_context(run.scratch())
    run_dir = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="kwarden-bench-", dir="/dev/shm")))
    node = storage.write_node(root / "server.properties", [root / f"data{n}" for n in range(4)], PARTITIONS, segments)
    os.sync()
    (root / "kwarden.conf").write_text(f"[agent]\nstate_dir = {root}/state\nrun_dir = {run_dir}\n"
                                       "[findings]\nlimit.open_files = off\n")
    stack.enter_context(holding_locks(node.dirs))
    command = [binary, "run", node.config, "--kafka-version", "4.4.0", "--config", root / "kwarden.conf"]
    return stack.enter_context(running(command)).pid, run_dir / "report.json"


def start_exporter(stack: contextlib.ExitStack) -> tuple[int, str]:
    """Return its process id and its URL."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    process = stack.enter_context(running(["prometheus-node-exporter", f"--web.listen-address={address}"]))
    return process.pid, f"http://{address}/metrics"


def measure(title: str, segment_counts: tuple[int, ...]) -> None:
    """Print a table of docs/performance.md, from one scan interval."""
    with contextlib.ExitStack() as stack:
        daemons = [start_daemon(stack, sys.argv[1], segments) for segments in segment_counts]
        exporter, url = start_exporter(stack)
        pids = [pid for pid, _ in daemons] + [exporter]
        time.sleep(WARM_UP_SECONDS)

        began, before = time.monotonic(), [cpu_seconds(pid) for pid in pids]
        sizes = []
        for scrape in range(1, SCAN_INTERVAL_SECONDS // SCRAPE_SECONDS + 1):
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url).read()
            time.sleep(max(0.0, began + scrape * SCRAPE_SECONDS - time.monotonic()))
            sizes.append([resident_kib(pid) for pid in pids])
        shares = [(cpu_seconds(pid) - start) / (time.monotonic() - began) for pid, start in zip(pids, before)]

        for _, path in daemons:
            report = json.loads(path.read_text())
            if report["outcome"] != "starts" or sum(entry["partitions"] for entry in report["dirs"]) != PARTITIONS:
                sys.exit(f"The daemon did not watch a healthy node: {report}")

    names = [f"`kwarden run`, {PARTITIONS * (3 * segments + 2):,} files" for segments in segment_counts]
    names.append("node_exporter")
    medians = [statistics.median(column) for column in zip(*sizes)]
    print(f"| {title} | Share of a core | Resident | Of node_exporter's |\n|---|---|---|---|")
    for name, share, size in zip(names, shares, medians):
        print(f"| {name} | {share:.3%} | {size / 1024:.1f} MiB | {size / medians[-1]:.2f} |")
    print(flush=True)


def main() -> None:
    """Measure on a plain host, and then on one that runs containers."""
    run.begin_program()
    measure("On a plain host", (1, 8))
    if not host.IS_ROOT:
        sys.exit("The case with many mounts needs root.")
    devices.enter_private_namespace()
    with run.scratch() as root, pod_mounts(root / "kubelet", POD_MOUNTS, REPLACED_PER_SECOND):
        measure(f"With {POD_MOUNTS:,} mounts", (8,))


if __name__ == "__main__":
    main()
