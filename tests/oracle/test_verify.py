"""`kwarden verify` on logs that a real Kafka wrote, and its predictions against that Kafka's next start."""

import collections
import random
import re
import shutil
import struct
from pathlib import Path

import pytest

from support.kafka import verdict, wire
from support.kafka.baseline import KILLED, STOPPED
from support.kafka.node import TOPICS

from . import corruptions, gate, logs
from .logs import NEWEST, OLD

MIXED = (STOPPED, KILLED, KILLED)
LEAST_PREDICTIONS = 200
LIVE_RUNS = 25


@pytest.fixture
def verify(kwarden, kwarden_sanitized):
    def run(node, *options):
        answer = gate.ask(kwarden_sanitized or kwarden, node, "verify", *options)
        assert answer.report and not answer.stderr, answer.stderr
        return answer.report
    return run


def partitions(node, pattern):
    return sorted((path for log_dir in node.dirs for path in log_dir.glob(pattern)), key=lambda path: path.name)


def segments(partition):
    return sorted(partition.glob("*.log"))


def batches_in(node, pattern):
    return [batch for partition in partitions(node, pattern) for segment in segments(partition)
            for batch in logs.batches(segment.read_bytes())]


def by_partition(report):
    findings = collections.defaultdict(list)
    for finding in report["findings"]:
        findings[Path(finding["subject"]).parent.name].append(finding)
    return findings


def overwrite(path, byte, data):
    with path.open("r+b") as file:
        file.seek(byte)
        file.write(data)


def real_end_offsets(node, topics):
    """Start the broker, and leave it running."""
    node.hand_over()
    logs.be_patient(node)
    broker = node.start()
    logs.wait_until(lambda: len(wire.end_offsets(node.port, topics)) == sum(topics.values()), broker)
    return wire.end_offsets(node.port, topics)


@pytest.mark.parametrize("flavour, formats", [(NEWEST, {2}), (OLD, {0, 1, 2})], ids=["4.4", "3.6"])
def test_kafkas_own_logs_raise_no_finding(flavour, formats, baselines, verify):
    for stage in (STOPPED, KILLED):
        with logs.copy(baselines, flavour, (stage,) * 3) as node:
            written = batches_in(node, "*-[0-9]")
            assert {batch.magic for batch in written} == formats
            assert {batch.attributes & 7 for batch in written} == set(range(5 if flavour == NEWEST else 2))
            assert any(batch.attributes & 0x08 for batch in written), "log-append time"

            assert verify(node)["findings"] == []
            report = verify(node, "--all")
            assert report["findings"] == []
            assert report["verified"]["bytes"] == sum(
                path.stat().st_size for partition in partitions(node, "*-[0-9]*")
                for path in [*segments(partition), *partition.glob("*.checkpoint")])


def test_damage_to_the_old_formats_is_found_with_what_lies_behind_it(baselines, verify):
    with logs.copy(baselines, OLD, (KILLED,) * 3) as node:
        expected = {}
        for partition in partitions(node, "plain-*-0.*"):
            segment = segments(partition)[-1]
            found = logs.batches(segment.read_bytes())
            overwrite(segment, found[3].byte + (8 if "gzip" in partition.name else 40), b"\x55" * 3)
            expected[partition.name] = ("verify.records_dropped", found[3].byte, found[2].offset, True)

        assert len(expected) == 4
        assert expected == {name: (one["id"], one["byte"], one["last_good_offset"], " to 143." in one["message"])
                            for name, (one,) in by_partition(verify(node)).items()}


def test_a_broker_under_load_raises_no_finding(baselines, verify):
    with baselines.copy(NEWEST) as node:
        for key, value in {"log.retention.check.interval.ms": 100, "log.segment.delete.delay.ms": 0,
                           "log.preallocate": "true"}.items():
            node.set(key, value)
        logs.be_patient(node)
        broker = node.start()
        assert verdict.await_serving(node, broker, logs.PATIENCE_S)
        load = node.start_load(node.root / "stop")
        logs.wait_until(lambda: partitions(node, "passing-*"), load)
        runs = []

        def has_run_through_retention():
            runs.append(verify(node, "--all"))
            assert (runs[-1]["findings"], runs[-1]["broker_running"]) == ([], True)
            return len(runs) >= LIVE_RUNS and int(segments(partitions(node, "expiring-0")[0])[0].stem) > 0

        logs.wait_until(has_run_through_retention, load)


def unflush(node, dice):
    """Move recovery points back, as if the broker had checkpointed them once a minute."""
    for log_dir in node.dirs[1:]:
        path = log_dir / "recovery-point-offset-checkpoint"
        lines = [line.split() for line in path.read_text().splitlines()]
        for line in sorted(line for line in lines if line[0].startswith("victim")):
            line[2] = str(dice.randint(0, int(line[2])) if dice.random() < 0.7 else line[2])
        path.write_text("".join(" ".join(line) + "\n" for line in lines))


def test_the_predicted_end_offset_is_the_brokers_after_recovery(baselines, verify):
    with logs.copy(baselines, NEWEST, MIXED) as node:
        victims, kinds, done = partitions(node, "victim-*"), list(corruptions.KINDS), {}
        unflush(node, random.Random(0))
        for seed, partition in enumerate(victims):
            shutil.copytree(partition, node.root / "sound" / partition.name, ignore=shutil.ignore_patterns("*.snap*"))
            kind = kinds[seed % len(kinds)]
            # Only after a clean stop does an index bear on the log's end.
            if partition.parent == node.dirs[0] and seed % 5 == 0:
                kind = corruptions.INDEX
            done[partition.name] = kind, corruptions.apply(partition, kind, random.Random(seed))

        findings, by_default = by_partition(verify(node, "--all")), by_partition(verify(node))
        predicted = {name: found[0]["log_end_offset"] for name, found in findings.items()}
        # One of these may stop the whole broker, so they are mended.
        declined = [path for path in victims if predicted.get(path.name, 0) is None]
        for partition in declined:
            shutil.copytree(node.root / "sound" / partition.name, partition, dirs_exist_ok=True)
            del predicted[partition.name]
        unseen = [name for name in done if name not in findings]

        real = real_end_offsets(node, logs.partition_counts(NEWEST))

        print(f"{len(predicted)} predicted: {collections.Counter(findings[name][0]['id'] for name in predicted)}\n"
              f"{len(declined)} declined: {collections.Counter(findings[path.name][0]['id'] for path in declined)}\n"
              f"{len(unseen)} unseen: {collections.Counter(done[name][0] for name in unseen)}")
        assert [(name, done[name], real[name], findings[name]) for name in predicted
                if predicted[name] != real[name]] == []
        assert len(predicted) >= LEAST_PREDICTIONS
        assert [done[name] for name in unseen if done[name][0] not in corruptions.MAY_NOT_SHOW] == []
        for name, found in findings.items():
            cuts = [one for one in found if one["id"] in ("verify.torn_tail", "verify.records_dropped")]
            assert {one["subject"] for one in cuts} <= {one["subject"] for one in by_default[name]}


def test_kafka_serves_splits_and_reindexes_as_the_findings_say(baselines, verify):
    with baselines.copy(NEWEST) as node:
        for log_dir in node.dirs:
            (log_dir / ".kafka_cleanshutdown").unlink()
        served, indexed, timed, split = partitions(node, "orders-*")

        batch = logs.batches(segments(served)[1].read_bytes())[2]
        overwrite(segments(served)[1], batch.byte + 100, b"corrupt")
        indexes = [segments(indexed)[1].with_suffix(".index"), segments(timed)[0].with_suffix(".timeindex")]
        sound = [index.read_bytes() for index in indexes]
        overwrite(indexes[0], 4, struct.pack(">i", 77))
        overwrite(indexes[1], 0, bytes(len(sound[1])))
        overwrite(segments(split)[-1], logs.batches(segments(split)[-1].read_bytes())[-1].byte + 3, b"\1")

        findings = by_partition(verify(node, "--all"))
        assert {name: [one["id"] for one in found] for name, found in findings.items()} == {
            served.name: ["verify.corrupt_served"], indexed.name: ["verify.index_damaged"],
            timed.name: ["verify.index_damaged"], split.name: ["verify.bad_offset"]}
        for partition in (indexed, timed):
            old, new = re.search(r"rename (\S+) in that directory to (\S+)\. ",
                                 findings[partition.name][0]["remedy"]).groups()
            (partition / old).rename(partition / new)

        real = real_end_offsets(node, TOPICS)

        assert real[served.name] == real[indexed.name] == real[timed.name] == real[split.name] - (1 << 32)
        assert b"corrupt" in wire.batches_from(node.port, "orders", 0, batch.offset)
        assert [index.read_bytes() for index in indexes] == sound
        assert set(by_partition(verify(node, "--all"))) == {served.name}


def test_an_impossible_offset_inside_a_recovered_segment_stops_the_broker(baselines, verify):
    with baselines.copy(NEWEST, stage=KILLED) as node:
        segment = segments(partitions(node, "orders-0")[0])[-1]
        overwrite(segment, logs.batches(segment.read_bytes())[2].byte + 3, b"\1")

        assert [(one["id"], one["log_end_offset"]) for one in verify(node)["findings"]] == [("verify.bad_offset", None)]
        logs.be_patient(node)
        broker = node.start()
        assert broker.wait() != 0 and "only permitted for segments with overflow" in broker.output()
