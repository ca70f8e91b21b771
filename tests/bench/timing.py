"""Times commands side by side, and prints the rows of docs/performance.md."""

import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence

from support.kafka import jars

Command = Sequence[object]

KAFKA_VERSION = "4.4.0"


def kafka(main_class: str, *arguments: object, heap: str = "256M") -> list[object]:
    """Return the command that kafka-run-class.sh would end in."""
    return ["java", f"-Xmx{heap}", "-server", "-XX:+UseG1GC", "-XX:MaxGCPauseMillis=20", "-Djava.awt.headless=true",
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", ":".join(map(str, jars.classpath(KAFKA_VERSION))),
            main_class, *arguments]


def median_seconds(commands: Sequence[Command], rounds: int, prepare: str = "true",
                   statuses: Sequence[int] = ()) -> list[float]:
    """Time the commands in turns, so that a change in the machine's load hits them alike.

    The shell command `prepare` runs before each. Each must exit with its status, by default 0.
    """
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(rounds):
        with tempfile.NamedTemporaryFile("r") as results:
            subprocess.run(["hyperfine", "-N", "--runs", "1", "--ignore-failure", "--style", "none",
                            "--prepare", shlex.join(["sh", "-c", prepare]), "--export-json", results.name,
                            *(shlex.join(map(str, command)) for command in commands)],
                           check=True, stderr=subprocess.DEVNULL)
            for runs, result, status in zip(times, json.load(results)["results"], statuses or [0] * len(commands)):
                if result["exit_codes"] != [status]:
                    sys.exit(f"Exit status {result['exit_codes']} from ...{result['command'][-300:]}")
                runs += result["times"]
    return [statistics.median(runs) for runs in times]


def print_head() -> None:
    """Begin a table of pairs."""
    print(f"\n{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}\n\n"
          "| Work | Time | Compared with | Time | Ratio | Target |\n|---|---|---|---|---|---|", flush=True)


def print_pair(work: str, seconds: float, beside: str, its_seconds: float, most: float | None) -> None:
    """Print one pair. `most` is the highest ratio that meets the target."""
    def duration(value: float) -> str:
        return f"{value:.2f} s" if value >= 1 else f"{value * 1000:.0f} ms"

    def share(value: float) -> str:
        return f"{value:.2f}" if value > 0.1 else f"1/{1 / value:.0f}"

    ratio = seconds / its_seconds
    target = "" if most is None else share(most) + (", missed" if ratio > most else "")
    print(f"| {work} | {duration(seconds)} | {beside} | {duration(its_seconds)} | {share(ratio)} | {target} |",
          flush=True)
