"""Times `verify --all` on 4 GiB beside cat and kafka-dump-log. Argument: the binary."""

import json
import os
import random
import shutil
import struct
import subprocess
import sys
from pathlib import Path

from sample import records, storage
from support.run import scratch

from .timing import kafka, median_seconds, print_head, print_pair

PARTITIONS = 32
SEGMENT_BYTES = 128 << 20
INDEX_INTERVAL_BYTES = 4096


def write_segment(partition: Path, values: list[bytes]) -> None:
    """Write one segment of batches of these values, with the indexes that Kafka would give it."""
    batch = records.batch(0, values)
    count, step = SEGMENT_BYTES // len(batch), INDEX_INTERVAL_BYTES // len(batch) + 1
    with (partition / storage.segment_name(0)).open("wb") as log:
        log.writelines(struct.pack(">q", n * len(values)) + batch[8:] for n in range(count))
    (partition / storage.segment_name(0, "index")).write_bytes(
        b"".join(struct.pack(">ii", (n + 1) * len(values) - 1, n * len(batch)) for n in range(step, count, step)))
    (partition / storage.segment_name(0, "timeindex")).write_bytes(
        struct.pack(">qi", records.TIMESTAMP_MS, len(values) - 1))


def write_node(binary: str, root: Path, values: list[bytes]) -> tuple[list[object], list[Path]]:
    """Return the command that verifies a new node, and its segments."""
    sample = storage.write_node(root / "server.properties", [root / "data"], PARTITIONS, 1)
    first, *others = sorted(sample.dirs[0].glob("orders-*"))
    write_segment(first, values)
    for partition in others:
        shutil.copytree(first, partition, dirs_exist_ok=True)
    os.sync()

    segments = sorted(sample.dirs[0].glob("orders-*/*.log"))
    subprocess.run(["cat", *segments], check=True, stdout=subprocess.DEVNULL)
    (root / "kwarden.conf").touch()
    verify = [binary, "verify", sample.config, "--all", "--config", root / "kwarden.conf"]
    report = json.loads(subprocess.check_output([*verify, "--json"]))
    if report["verified"]["bytes"] < sum(segment.stat().st_size for segment in segments):
        sys.exit(f"Not everything was read: {report}")
    return verify, segments


def main() -> None:
    """Print the table of `verify`."""
    dice = random.Random(1)
    print_head()
    with scratch() as root:
        verify, segments = write_node(sys.argv[1], root, [dice.randbytes(1011) for _ in range(16)])
        verify_s, cat_s = median_seconds([verify, ["cat", *segments]], 15)
        print_pair("`verify --all`, 16 KiB batches", verify_s, "`cat`", cat_s, 1.0)

        def dump(suffix: str, *options: str) -> list[object]:
            files = ",".join(str(segment.with_suffix(suffix)) for segment in segments)
            return kafka("org.apache.kafka.tools.DumpLogSegments", "--files", files, *options)

        verify_s, index_s, batches_s, records_s = median_seconds(
            [verify, dump(".index", "--verify-index-only"), dump(".log"), dump(".log", "--deep-iteration")], 3)
        print_pair("the same", verify_s, "`kafka-dump-log --verify-index-only`", index_s, None)
        print_pair("the same", verify_s, "`kafka-dump-log`, every batch", batches_s, None)
        print_pair("the same", verify_s, "`kafka-dump-log --deep-iteration`, every record", records_s, 1 / 10)

    with scratch() as root:
        verify, segments = write_node(sys.argv[1], root, [dice.randbytes(130)])
        verify_s, cat_s = median_seconds([verify, ["cat", *segments]], 15)
        print_pair("`verify --all`, 200-byte batches", verify_s, "`cat`", cat_s, 1.5)


if __name__ == "__main__":
    main()
