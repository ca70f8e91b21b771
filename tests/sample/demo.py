"""Makes sample storage, checks it, damages it, and shows the gate refuse. Arguments: the binary and a directory."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from . import storage

BLOCKS = 2

# The sample is no installation, and lies wherever the checkout does.
SETTINGS = """\
[broker]
version = 4.4.0
[findings]
config.temporary_dir = off
space.low = off
"""


def show(binary: str, root: Path, *arguments: str) -> int:
    """Run kwarden as a user would see it, and return its exit status."""
    print(f"\n$ kwarden {shlex.join(arguments)}", flush=True)
    status = subprocess.run([binary, *arguments, "--config", "kwarden.conf"], cwd=root).returncode
    print(f"(exit status {status})", flush=True)
    return status


def main() -> None:
    """Run the demo, and fail if the gate does not do as announced."""
    binary, root = sys.argv[1], Path(sys.argv[2])
    shutil.rmtree(root, ignore_errors=True)
    sample = storage.write_node(root / "server.properties", [root / "data1", root / "data2"], partitions=24)
    (root / "kwarden.conf").write_text(SETTINGS)

    print(f"### A stopped broker with two log dirs, in {root}")
    show(binary, root, "check", "server.properties")

    print("\n### A power cut: the stop is not clean, and one meta.properties is left empty")
    for log_dir in sample.dirs:
        (log_dir / storage.MARKER).unlink()
    (sample.dirs[1] / "meta.properties").write_bytes(b"")
    if show(binary, root, "gate", "server.properties") != BLOCKS:
        sys.exit("The gate should have refused.")
    show(binary, root, "explain", "meta.empty")


if __name__ == "__main__":
    main()
