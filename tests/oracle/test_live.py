"""A sample of the table, replayed on a live broker, to show that the table and the harness still tell the truth."""

from dataclasses import astuple

import pytest

from support.kafka import verdict
from support.kafka.baseline import KILLED, STOPPED
from support.kafka.versions import Flavour

from . import table, why
from .faults import right_causes
from .record import as_row
from .shortcuts import WHOLE
from .two_starts import start_twice

SAMPLE = [
    ("meta-empty", "4.4.0-kraft"),
    ("dir-lost-and-found", "3.9.2-zk"),
    ("timeindex-ends-in-zeros", "4.4.0-kraft"),
    ("dir-hidden", "3.6.2-kraft"),
    ("partition-in-two-dirs", "3.6.2-zk"),
]
MORE = [
    ("foreign-files-in-log-dir", "4.4.0-kraft"),
    ("lock-unwritable", "4.4.0-kraft"),
    ("tail-zeroed", "3.9.2-kraft"),
    ("leader-epochs-nul-filled", "3.9.2-zk"),
    ("tail-torn", "3.9.2-zk"),
]


@pytest.mark.parametrize("scenario, flavour", SAMPLE + MORE if WHOLE else SAMPLE)
def test_kafka_does_what_the_table_says(scenario, flavour, baselines, runnable, kwarden):
    recorded = next(row for row in table.load() if row.key == (scenario, flavour))
    with runnable(scenario).prepare(baselines, Flavour.named(flavour)) as node:
        starts = start_twice(node, baselines.sound_records(node))
        seen = as_row(scenario, flavour, starts)
        assert astuple(seen)[:-1] == astuple(recorded)[:-1], seen.log_line

        if seen.first == seen.second == verdict.DIES:
            log = node.root / "server.log"
            log.write_text("".join(each.log for each in starts.verdicts))
            for answer in (why.ask(kwarden, node, log), why.ask_of_log_alone(kwarden, node, log)):
                assert why.cause_in(answer) in right_causes(scenario), answer


@pytest.mark.parametrize("flavour, stage", [("4.4.0-kraft", KILLED), ("3.6.2-zk", STOPPED)])
def test_a_copy_of_a_baseline_gives_back_the_records_that_were_produced(flavour, stage, baselines):
    flavour = Flavour.named(flavour)
    with baselines.copy(flavour, stage=stage) as node:
        assert verdict.watch(node, node.start()).result == verdict.SERVES
        assert node.read_records() == baselines.records(flavour) != []
