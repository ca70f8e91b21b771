"""Times the gate beside find on 4,000 partitions, warm and cold, and on ten times as many. Argument: the binary."""

import contextlib
import json
import os
import pwd
import subprocess
import sys
from pathlib import Path

from sample import storage
from support.mounts import Mounts, can_mount
from support.node_dir import NodeDir
from support.run import scratch

from .timing import KAFKA_VERSION, median_seconds, print_head, print_pair

PARTITIONS = 4000
SEGMENTS = 8  # With three files each and two small ones, 26 files to a partition.


def peak_kib(command: list[str], results: Path) -> int:
    """Return the resident memory of the largest of the command's processes."""
    subprocess.run(["/usr/bin/time", "-f", "%M", "-o", results, *command], check=True, capture_output=True)
    return int(results.read_text())


def proportional_kib(pid: int) -> int:
    """Return the memory of a process and its children now, with each shared page counted once."""
    try:
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    except OSError:
        return 0
    own = sum(int(line.split()[1]) for line in lines if line.startswith("Pss:"))
    return own + sum(proportional_kib(int(child)) for child in children)


def peak_total_kib(command: list[str]) -> int:
    """Sample all of the command's processes together for as long as it runs, three times over."""
    peak = 0
    for _ in range(3):
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            while process.poll() is None:
                peak = max(peak, proportional_kib(process.pid))
    return peak


def write_node(binary: str, root: Path, dirs: list[Path], partitions: int = PARTITIONS) -> tuple[list[str], list[str]]:
    """Return the gate's command for a new node, and find's."""
    sample = storage.write_node(root / "server.properties", dirs, partitions, SEGMENTS)
    os.sync()
    gate = [binary, "gate", str(sample.config), "--kafka-version", KAFKA_VERSION, "--config", f"{root}/kwarden.conf"]
    (root / "kwarden.conf").write_text(f"[agent]\nstate_dir = {root}/state\n"
                                       "[findings]\nlimit.open_files = off\nlimit.memory_maps = off\n")
    report = json.loads(subprocess.run([*gate, "--json"], stdout=subprocess.PIPE).stdout)
    if report["outcome"] != "starts" or sum(entry["partitions"] for entry in report["dirs"]) != partitions:
        sys.exit(f"The gate did not examine a healthy node: {report}")
    return gate, ["find", *map(str, dirs), "!", "-user", pwd.getpwuid(os.geteuid()).pw_name]


def time_cold(binary: str, root: Path) -> None:
    """Mounting an image anew empties its caches and nobody else's. Direct I/O keeps the image itself uncached."""
    if not can_mount():
        print("| `gate`, cold | needs root | | | | |")
        return
    with contextlib.ExitStack() as cleanup:
        mkfs = ["-q", "-N", 150000, "-E", "lazy_itable_init=0,lazy_journal_init=0"]
        disk = root / "disk"
        device = Mounts(NodeDir(root, cleanup)).disk(disk, size=2 << 30, mkfs=mkfs, direct_io=True).device
        gate_s, find_s = median_seconds(write_node(binary, root, [disk / "kafka"]), 7,
                                        f"umount {disk} && blockdev --flushbufs {device} && mount {device} {disk}")
        print_pair("`gate`, cold", gate_s, "`find`", find_s, 1.5)


def main() -> None:
    """Print the gate's tables."""
    binary, gates = sys.argv[1], {}
    print_head()
    with scratch() as root:
        for name, count in (("one log dir", 1), ("four log dirs", 4)):
            gates[name], find = write_node(binary, root / name, [root / f"data{count}-{n}" for n in range(count)])
            gate_s, find_s = median_seconds([gates[name], find], 21)
            print_pair(f"`gate`, {name}", gate_s, "`find`", find_s, 0.8)
        time_cold(binary, root)

        name = f"{10 * PARTITIONS:,} partitions"
        gates[name], _ = write_node(binary, root / "large", [root / "data"], 10 * PARTITIONS)
        large_s, small_s = median_seconds([gates[name], gates["one log dir"]], 9)
        print_pair(f"`gate`, {name}", large_s, f"`gate`, {PARTITIONS:,}", small_s, 11)

        print("\n| `gate` | Largest process | All processes |\n|---|---|---|")
        for name, gate in gates.items():
            largest, total = peak_kib(gate, root / "peak"), peak_total_kib(gate)
            print(f"| {name} | {largest / 1024:.1f} MiB | {total / 1024:.1f} MiB |")


if __name__ == "__main__":
    main()
