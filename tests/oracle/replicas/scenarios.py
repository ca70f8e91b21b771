"""The damage that one replica can have, and the scenarios that are recorded."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass

from support.kafka.node import Node
from support.kafka.versions import Flavour

from ..logs import batches
from ..scenarios import files
from .cluster import log_of
from .stages import ALL_KILLED, ALL_STOPPED, LAST_RAN_ALONE, ONE_KILLED, ONE_STOPPED, RECORDS_PER_SEGMENT, SEGMENTS

# When the victim starts: before the other brokers, with time to become leader, or once those serve.
FIRST, LAST = "first", "last"
OLDEST, ACTIVE = 0, -1
FLIPPED_BATCH = 3
TIME_INDEX_ENTRY_BYTES = 12


@dataclass(frozen=True)
class Damage:
    """What is done to the partition of which the victim is the preferred leader, and the finding that names it."""

    name: str
    do: Callable[[Node], None]
    finding: str | None


def _remove_partition(node: Node) -> None:
    shutil.rmtree(log_of(node))


def flip_byte(node: Node, which: int) -> None:
    """Damage a batch in the middle of one segment."""
    segment = files.segments(log_of(node))[which]
    files.flip_byte(segment, batches(segment.read_bytes())[FLIPPED_BATCH].byte + files.FIRST_RECORD_AT + 20)


def _flip_flushed_byte(node: Node) -> None:
    flip_byte(node, OLDEST)
    (node.dirs[0] / "recovery-point-offset-checkpoint").unlink()
    (node.dirs[0] / ".kafka_cleanshutdown").unlink(missing_ok=True)


def _pad_time_index(node: Node) -> None:
    files.append(files.segments(log_of(node), ".timeindex")[OLDEST], bytes(TIME_INDEX_ENTRY_BYTES))


def _tear_tail(node: Node) -> None:
    active = files.segments(log_of(node))[ACTIVE]
    files.append(active, active.read_bytes()[:100])


def _start_beyond_end(node: Node) -> None:
    (node.dirs[0] / "log-start-offset-checkpoint").write_text(f"0\n1\n{log_of(node).name.replace('-', ' ')} 1000\n")


UNDAMAGED = Damage("none", lambda node: None, None)
REMOVED = Damage("partition-removed", _remove_partition, "partition.missing")
FLUSHED_FLIP = Damage("flushed-byte-flipped", _flip_flushed_byte, "recovery.cuts_records")
TIME_INDEX = Damage("time-index-padded", _pad_time_index, "segment.time_index_padded")
TORN_TAIL = Damage("tail-torn", _tear_tail, "segment.tail_torn")
START_BEYOND_END = Damage("start-beyond-end", _start_beyond_end, "checkpoint.start_beyond_end")
# What a crash can do. The others it cannot.
UNFLUSHED_FLIP = Damage("unflushed-byte-flipped", lambda node: flip_byte(node, ACTIVE), "recovery.records_saved")
RECORDS_ON_ALL = SEGMENTS * RECORDS_PER_SEGMENT
UNFLUSHED_FLIP_HITS = RECORDS_ON_ALL - RECORDS_PER_SEGMENT + FLIPPED_BATCH


@dataclass(frozen=True)
class Scenario:
    """One damaged broker in a cluster that starts from one stage."""

    flavour: Flavour
    stage: str
    victim: int
    damage: Damage
    order: str

    @property
    def key(self) -> tuple[str, ...]:
        """The columns of the table that name the scenario."""
        return str(self.flavour), self.stage, str(self.victim), self.damage.name, self.order

    def __str__(self) -> str:
        return ":".join(self.key)


NEWEST, OLD_KRAFT, ZK = map(Flavour.named, ("4.4.0-kraft", "3.9.2-kraft", "3.9.2-zk"))

SCENARIOS = [Scenario(*fields) for fields in (
    *((NEWEST, ONE_STOPPED, 1, damage, LAST)
      for damage in (UNDAMAGED, REMOVED, FLUSHED_FLIP, TIME_INDEX, TORN_TAIL, START_BEYOND_END)),
    (NEWEST, ONE_KILLED, 1, REMOVED, LAST),
    (NEWEST, ONE_KILLED, 1, UNFLUSHED_FLIP, LAST),
    *((NEWEST, ALL_STOPPED, victim, REMOVED, order) for victim in (1, 2, 3) for order in (FIRST, LAST)),
    (NEWEST, ALL_STOPPED, 2, UNDAMAGED, FIRST),
    (NEWEST, LAST_RAN_ALONE, 3, REMOVED, LAST),
    # Which of them may lead again depends on the order in which the controller gives them up.
    *((NEWEST, ALL_KILLED, victim, UNFLUSHED_FLIP, FIRST) for victim in (1, 2, 3)),
    (NEWEST, ALL_KILLED, 1, UNFLUSHED_FLIP, LAST),
    (NEWEST, ALL_KILLED, 1, UNDAMAGED, FIRST),
    (OLD_KRAFT, ONE_STOPPED, 1, REMOVED, LAST),
    (OLD_KRAFT, ONE_STOPPED, 1, TIME_INDEX, LAST),
    (OLD_KRAFT, ALL_STOPPED, 2, REMOVED, FIRST),
    (OLD_KRAFT, ALL_STOPPED, 3, REMOVED, FIRST),
    (OLD_KRAFT, ALL_STOPPED, 3, REMOVED, LAST),
    (OLD_KRAFT, ALL_KILLED, 3, UNFLUSHED_FLIP, FIRST),
    (OLD_KRAFT, ALL_KILLED, 3, UNFLUSHED_FLIP, LAST),
    (ZK, ONE_STOPPED, 1, UNDAMAGED, LAST),
    (ZK, ONE_STOPPED, 1, REMOVED, LAST),
    (ZK, ALL_STOPPED, 3, REMOVED, LAST),
    (ZK, ALL_KILLED, 1, UNFLUSHED_FLIP, FIRST),
    (ZK, ALL_KILLED, 1, UNFLUSHED_FLIP, LAST),
)]
