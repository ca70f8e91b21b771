"""Times the gate beside find on 4,000 partitions and 100,000 files. Argument: the binary."""

import json
import os
import pwd
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from sample import storage

PARTITIONS = 4000
SEGMENTS = 8  # With three files each and two small ones, 26 files to a partition.
ROUNDS = 5
RUNS_IN_A_ROUND = 6


def median_seconds(commands: list[list[str]], results: Path) -> list[float]:
    """Time the commands in turns, so that a change in the machine's load hits them alike."""
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(ROUNDS):
        subprocess.run(["hyperfine", "-N", "--warmup", "1", "--runs", str(RUNS_IN_A_ROUND), "--style", "none",
                        "--export-json", results, *map(shlex.join, commands)], check=True, stderr=subprocess.DEVNULL)
        for runs, result in zip(times, json.loads(results.read_text())["results"]):
            runs += result["times"]
    return [sorted(runs)[len(runs) // 2] for runs in times]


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


def measure(binary: str, root: Path, dir_count: int) -> str:
    """Return one row of the table."""
    sample = storage.write_node(root / "server.properties", [root / f"data{n}" for n in range(dir_count)],
                                PARTITIONS, SEGMENTS)
    os.sync()
    gate = [binary, "gate", str(sample.config), "--kafka-version", "4.4.0", "--config", str(root / "kwarden.conf")]
    (root / "kwarden.conf").write_text(f"[agent]\nstate_dir = {root}/state\n[findings]\nlimit.open_files = off\n")
    report = json.loads(subprocess.check_output([*gate, "--json"]))
    if report["outcome"] != "starts" or sum(entry["partitions"] for entry in report["dirs"]) != PARTITIONS:
        sys.exit(f"The gate did not examine a healthy node: {report}")

    find = ["find", *map(str, sample.dirs), "!", "-user", pwd.getpwuid(os.geteuid()).pw_name]
    gate_s, find_s = median_seconds([gate, find], root / "results")
    return (f"| {dir_count} | {gate_s * 1000:.0f} ms | {find_s * 1000:.0f} ms | {gate_s / find_s:.2f} "
            f"| {peak_kib(gate, root / 'results') / 1024:.1f} MiB | {peak_total_kib(gate) / 1024:.1f} MiB |")


def main() -> None:
    """Print the table of docs/performance.md."""
    print(f"{PARTITIONS} partitions, {PARTITIONS * (3 * SEGMENTS + 2)} files, warm cache, {os.cpu_count()} cores\n")
    print("| Log dirs | `gate` | `find` | Ratio | Largest process | All processes |\n|---|---|---|---|---|---|")
    for dir_count in (1, 4):
        root = Path(tempfile.mkdtemp(prefix="kwarden-bench-", dir="/var/tmp"))
        try:
            print(measure(sys.argv[1], root, dir_count), flush=True)
        finally:
            shutil.rmtree(root)


if __name__ == "__main__":
    main()
