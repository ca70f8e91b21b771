"""Times `why` on a log of 10 GiB, of which nothing is in the page cache. Argument: the binary."""

import json
import os
import shlex
import subprocess
import sys

from sample import storage
from support.run import scratch

from .timing import median_seconds, print_head, print_pair

LOG_BYTES = 10 << 30
STAMP = "[2026-01-31 04:05:06,007]"
BUSY = (f"{STAMP} INFO [UnifiedLog partition=orders-7, dir=/data/1] Rolled new log segment. (kafka.log.Log)\n" * 20
        + f"{STAMP} ERROR [ReplicaManager broker=3] Error processing append operation (kafka.server.ReplicaManager)\n"
        + "org.apache.kafka.common.errors.NotEnoughReplicasException: The size of the current ISR is insufficient\n"
        + "\tat kafka.server.ReplicaManager.appendRecords(ReplicaManager.scala)\n" * 10)
DEATH = (f"{STAMP} ERROR Error while appending records to orders-7 in dir /data/1 (kafka.server.LogDirFailureChannel)\n"
         "java.io.IOException: No space left on device\n"
         f"{STAMP} ERROR Shutdown broker because all log dirs in /data/1 have failed (kafka.log.LogManager)\n")


def main() -> None:
    """Print the table of `why`."""
    with scratch() as root:
        log, config, block = root / "server.log", root / "server.properties", BUSY.encode() * 1000
        storage.write_node(config, [root / "data"])
        with log.open("wb") as file:
            while file.tell() < LOG_BYTES:
                file.write(block)
            file.write(DEATH.encode())
            file.flush()
            os.fsync(file.fileno())

        (root / "kwarden.conf").touch()
        why = [sys.argv[1], "why", config, "--json", "--config", root / "kwarden.conf", "--state-dir", root / "state",
               "--set", f"broker.log={log}"]
        answer = json.loads(subprocess.run(why, stdout=subprocess.PIPE).stdout)
        assert answer["findings"][0]["cause"] == "space.full", answer

        forget = shlex.join(["dd", f"if={log}", "iflag=nocache", "count=0", "status=none"])
        seconds = median_seconds([why, ["tail", "-c", "16M", log]], 7, forget, [2, 0])
        print_head()
        print_pair("`why`, with a log of 10 GiB", seconds[0], "`tail -c 16M` of that log", seconds[1], None)


if __name__ == "__main__":
    main()
