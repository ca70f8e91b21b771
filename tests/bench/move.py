"""Times `move` of a 2 GiB partition to another filesystem beside cp and sync. Argument: the binary. Needs root."""

import contextlib
import os
import random
import shlex
import subprocess
import sys
from pathlib import Path

from sample import storage
from support import host
from support.disks import MIB
from support.mounts import Mounts
from support.node_dir import NodeDir
from support.run import scratch

from .timing import median_seconds, print_head, print_pair
from .verify import SEGMENT_BYTES, write_segment

SEGMENTS = 16
NAME = "orders-0"


def write_large_partition(partition: Path) -> None:
    """Add closed segments below those of a sample partition. A move does not look into them."""
    for path in partition.glob("0*"):
        path.unlink()
    write_segment(partition, [random.Random(1).randbytes(1011) for _ in range(16)])
    for number in range(1, SEGMENTS):
        for suffix in ("log", "index", "timeindex"):
            subprocess.run(["cp", partition / storage.segment_name(0, suffix),
                            partition / storage.segment_name(number << 24, suffix)], check=True)
    for suffix in ("log", "index", "timeindex"):
        (partition / storage.segment_name(SEGMENTS << 24, suffix)).touch()


def main() -> None:
    """Print the table of `move`."""
    print_head()
    with scratch() as root, contextlib.ExitStack() as cleanup:
        node = NodeDir(root, cleanup)
        mounts = Mounts(node)
        mkfs = ["-q", "-E", "lazy_itable_init=0,lazy_journal_init=0"]
        disks = [mounts.disk(root / name, size=2 * SEGMENTS * SEGMENT_BYTES + 512 * MIB, mkfs=mkfs, direct_io=True)
                 for name in ("from", "to")]
        source, target = (disk.path / "kafka" for disk in disks)
        storage.write_node(node.config, [source, target], partitions=2)
        write_large_partition(source / NAME)
        subprocess.run(["cp", "-a", source, disks[0].path / "original"], check=True)
        subprocess.run(["cp", "-a", target, disks[1].path / "original"], check=True)

        # Each run starts from the same files, none of which is in the page cache.
        restore = "; ".join(f"rm -rf {path}; cp -a {path.parent}/original {path}" for path in (source, target))
        forget = f"find {source} -type f -exec dd if={{}} iflag=nocache count=0 status=none ';'"
        move = [sys.argv[1], "move", NAME, target, node.config, "--apply", "--kafka-version", "4.4.0",
                *node.common_options()]
        copy = ["sh", "-c", f"{shlex.join(['cp', '-a', str(source / NAME), str(target)])} && sync -f {target}"]
        os.environ["PATH"] = host.PATH
        move_s, copy_s = median_seconds([move, copy], 7, f"{restore}; sync; {forget}")
        print_pair("`move`, 2 GiB", move_s, "`cp -a`, then `sync`", copy_s, 1.2)


if __name__ == "__main__":
    main()
