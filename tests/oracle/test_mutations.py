"""The gate against what a real Kafka did with one key of its config changed."""

from dataclasses import replace
from itertools import groupby
from pathlib import Path

import pytest

from support.kafka import verdict
from support.kafka.versions import Flavour

from . import gate, mutations, shortcuts

ROWS = mutations.load()
SAMPLE = ROWS if shortcuts.WHOLE else ROWS[::32]

# Kafka's own check of the config takes the first four, and the broker fails on them later. The last is `unknown`.
MISSED = {("socket.connection.setup.timeout.ms", "-1"), ("server.max.startup.time.ms", "0"),
          ("metadata.log.segment.ms", "-1"), ("socket.send.buffer.bytes", "0"),
          ("group.streams.assignors", mutations.MISSING_CLASS)}


def name(row):
    return f"{row.key}={row.value}:{row.flavour}"


@pytest.mark.parametrize("row", SAMPLE, ids=name)
def test_the_gate_agrees_with_the_start(row, baselines, kwarden):
    with mutations.prepare(baselines, row) as node:
        answer = gate.ask(kwarden, node)
    expected = mutations.MISS if (row.key, row.value) in MISSED else mutations.AGREES
    assert mutations.label(row, answer) == expected, f"\nkwarden: {answer.summary}\nKafka: {row.log_line}"


@pytest.mark.parametrize("result", [verdict.SERVES, verdict.DIES])
def test_kafka_does_what_the_table_says(result, baselines):
    row = next(row for row in ROWS if (row.flavour, row.result) == ("4.4.0-kraft", result))
    with mutations.prepare(baselines, row) as node:
        assert verdict.watch(node, node.start()).result == result


def test_the_table_holds_what_its_seeds_generate(java):
    for (seed, flavour), group in groupby(ROWS, lambda row: (row.seed, row.flavour)):
        rows = {replace(row, result="", log_line="") for row in group}
        assert rows == set(mutations.generate(seed, Flavour.named(flavour), len(rows)))


def test_the_manual_has_the_counts():
    page = " ".join((Path(__file__).parents[2] / "docs" / "accuracy.md").read_text().split())
    missed = sum((row.key, row.value) in MISSED for row in ROWS)
    assert f"agrees in {len(ROWS) - missed} of {len(ROWS)} mutations" in page
