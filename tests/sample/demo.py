"""Makes sample storage, damages it, and shows the refusal and the cure. Arguments: the binary and a directory."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from . import storage

PASSES, BLOCKS = 0, 2  # For fix: the node starts, and it does not.

# The sample is no installation, and lies wherever the checkout does.
SETTINGS = """\
[broker]
version = 4.4.0
[agent]
state_dir = state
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


def expect(wanted: int, status: int) -> None:
    """End the demo if kwarden did not do as announced."""
    if status != wanted:
        sys.exit(f"The exit status should have been {wanted}.")


def main() -> None:
    """Run the demo."""
    binary, root = sys.argv[1], Path(sys.argv[2])
    shutil.rmtree(root, ignore_errors=True)
    sample = storage.write_node(root / "server.properties", [root / "data1", root / "data2"], partitions=24)
    (root / "kwarden.conf").write_text(SETTINGS)

    print(f"### A stopped broker with two log dirs, in {root}")
    (root / "state").mkdir()
    show(binary, root, "check", "server.properties")

    print("\n### It starts through the gate, which remembers the disks")
    expect(PASSES, show(binary, root, "gate", "server.properties"))

    print("\n### A power cut damages meta.properties and a checkpoint, and somebody leaves a backup in a log dir")
    for log_dir in sample.dirs:
        (log_dir / storage.MARKER).unlink()
    (sample.dirs[1] / "meta.properties").write_bytes(b"")
    (sample.dirs[1] / "orders-3/leader-epoch-checkpoint").write_bytes(bytes(8))
    shutil.copytree(sample.dirs[0] / "orders-0", sample.dirs[0] / "orders-0.bak")
    expect(BLOCKS, show(binary, root, "gate", "server.properties"))

    print("\n### The plan, which changes nothing")
    expect(BLOCKS, show(binary, root, "fix", "server.properties"))

    print("\n### It is carried out, and the gate lets the start through")
    expect(PASSES, show(binary, root, "fix", "server.properties", "--apply"))
    expect(PASSES, show(binary, root, "gate", "server.properties"))


if __name__ == "__main__":
    main()
