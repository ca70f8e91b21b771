"""A stopped node as Kafka would leave it: server.properties and log dirs."""

import json
import struct
from dataclasses import dataclass
from pathlib import Path

from . import records

CLUSTER_ID = records.uuid_for("cluster")
NODE_ID = 3
MARKER = ".kafka_cleanshutdown"
METADATA_LOG = "__cluster_metadata-0"
RECORDS_PER_SEGMENT = 4


@dataclass(frozen=True)
class Sample:
    """Where a sample node's files are."""

    config: Path
    dirs: list[Path]


def segment_name(offset: int, suffix: str = "log") -> str:
    """Return the name of one of a segment's files."""
    return f"{offset:020d}.{suffix}"


def write_partition(log_dir: Path, topic: str, number: int, segments: int = 2) -> Path:
    """Write one partition. Each segment has one batch for each record, and an index entry for the last."""
    path = log_dir / f"{topic}-{number}"
    path.mkdir()
    (path / "partition.metadata").write_text(f"version: 0\ntopic_id: {records.uuid_for(topic)}")
    (path / "leader-epoch-checkpoint").write_text("0\n1\n0 0\n")
    for base in range(0, segments * RECORDS_PER_SEGMENT, RECORDS_PER_SEGMENT):
        batches = [records.batch(base + n, [b"a record " * 20]) for n in range(RECORDS_PER_SEGMENT)]
        last = RECORDS_PER_SEGMENT - 1
        (path / segment_name(base)).write_bytes(b"".join(batches))
        (path / segment_name(base, "index")).write_bytes(struct.pack(">ii", last, sum(map(len, batches[:last]))))
        (path / segment_name(base, "timeindex")).write_bytes(struct.pack(">qi", records.TIMESTAMP_MS, last))
    return path


def write_checkpoint(path: Path, offsets: dict[tuple[str, int], int]) -> None:
    """Write an offset checkpoint."""
    lines = [f"{topic} {number} {offset}\n" for (topic, number), offset in offsets.items()]
    path.write_text(f"0\n{len(lines)}\n" + "".join(lines))


def write_meta(log_dir: Path, kraft: bool = True, **changes: object) -> None:
    """Write meta.properties. A keyword such as node_id=4 changes a key, and None leaves it out."""
    keys: dict[str, object] = {"version": 0, "broker_id": NODE_ID, "cluster_id": CLUSTER_ID}
    if kraft:
        keys = {"version": 1, "node_id": NODE_ID, "cluster_id": CLUSTER_ID,
                "directory_id": records.uuid_for(str(log_dir))}
    lines = [f"{key.replace('_', '.')}={value}\n" for key, value in {**keys, **changes}.items() if value is not None]
    (log_dir / "meta.properties").write_text("#\n#Thu Jan 01 00:00:00 UTC 2026\n" + "".join(lines))


def write_metadata_log(log_dir: Path) -> None:
    """Write what a KRaft node keeps in its metadata dir."""
    version = records.batch(0, [records.feature_level("metadata.version", 21)])
    (log_dir / "bootstrap.checkpoint").write_bytes(records.snapshot(version))
    path = log_dir / METADATA_LOG
    path.mkdir()
    (path / segment_name(0)).write_bytes(version)
    (path / segment_name(0, "index")).touch()
    (path / segment_name(0, "timeindex")).touch()
    (path / "00000000000000000001-0000000001.checkpoint").write_bytes(records.snapshot(version))
    (path / "partition.metadata").write_text("version: 0\ntopic_id: AAAAAAAAAAAAAAAAAAAAAQ")
    (path / "leader-epoch-checkpoint").write_text("0\n1\n1 0\n")
    (path / "quorum-state").write_text(json.dumps({
        "clusterId": "", "leaderId": 100, "leaderEpoch": 1, "votedId": -1, "appliedOffset": 0,
        "currentVoters": [{"voterId": 100}], "data_version": 0}))


def write_vote(log_dir: Path, voted_id: int = -1, voted_directory_id: str = "A" * 22) -> None:
    """Write the quorum-state of a dynamic quorum."""
    (log_dir / METADATA_LOG / "quorum-state").write_text(json.dumps({
        "leaderId": NODE_ID, "leaderEpoch": 1, "votedId": voted_id, "votedDirectoryId": voted_directory_id,
        "data_version": 1}))


def write_log_dir(log_dir: Path, numbers: range, kraft: bool = True, segments: int = 2) -> None:
    """Write a cleanly closed log dir with these partitions of the topic `orders`."""
    log_dir.mkdir(parents=True, exist_ok=True)
    write_meta(log_dir, kraft)
    for number in numbers:
        write_partition(log_dir, "orders", number, segments)
    ends = {("orders", number): segments * RECORDS_PER_SEGMENT for number in numbers}
    write_checkpoint(log_dir / "recovery-point-offset-checkpoint", ends)
    write_checkpoint(log_dir / "replication-offset-checkpoint", ends)
    write_checkpoint(log_dir / "log-start-offset-checkpoint", {})
    (log_dir / "cleaner-offset-checkpoint").touch()
    (log_dir / MARKER).write_text('{"version":0,"brokerEpoch":7}')


def write_node(config: Path, dirs: list[Path], partitions: int = 6, segments: int = 2, kraft: bool = True) -> Sample:
    """Write a broker whose partitions are dealt out over `dirs`. Its listener has port 0, which is never taken."""
    for index, log_dir in enumerate(dirs):
        write_log_dir(log_dir, range(index, partitions, len(dirs)), kraft, segments)
    lines = [f"broker.id={NODE_ID}", "zookeeper.connect=127.0.0.1:2181"]
    if kraft:
        write_metadata_log(dirs[0])
        lines = [f"node.id={NODE_ID}", "process.roles=broker", "controller.quorum.voters=100@127.0.0.1:9093",
                 "controller.listener.names=CONTROLLER"]
    lines += ["listeners=PLAINTEXT://127.0.0.1:0", f"log.dirs={','.join(map(str, dirs))}"]
    config.parent.mkdir(parents=True, exist_ok=True)
    config.write_text("".join(line + "\n" for line in lines))
    return Sample(config, dirs)


def make_combined(node: Sample, dynamic: bool = False) -> None:
    """Make a KRaft broker from write_node() a controller too, and the only voter of its quorum."""
    replaced = ("process.roles=", "controller.quorum.voters=", "listeners=")
    lines = [line for line in node.config.read_text().splitlines() if not line.startswith(replaced)]
    lines += ["process.roles=broker,controller", "listeners=PLAINTEXT://127.0.0.1:0,CONTROLLER://127.0.0.1:0",
              "controller.quorum.bootstrap.servers=127.0.0.1:9093" if dynamic
              else f"controller.quorum.voters={NODE_ID}@127.0.0.1:9093"]
    node.config.write_text("".join(line + "\n" for line in lines))

    state = node.dirs[0] / METADATA_LOG / "quorum-state"
    state.write_text(json.dumps({**json.loads(state.read_text()), "leaderId": NODE_ID,
                                 "currentVoters": [{"voterId": NODE_ID}]}))
    if dynamic:
        write_vote(node.dirs[0])
