"""The gate on one of three replicas, held against what real clusters did with the same damage."""

import pytest

from . import gate
from .replicas import isr_state, scenarios, table
from .replicas.cluster import partition_of
from .replicas.record import found_in, observe
from .replicas.scenarios import SCENARIOS, UNDAMAGED, UNFLUSHED_FLIP, UNFLUSHED_FLIP_HITS
from .replicas.stages import Stage

ROWS = table.load()
# The rule: a follower fetches this again, so it passes unless the broker may lead. In ZooKeeper mode it cannot tell.
LEFT_TO_REPLICATION = (scenarios.REMOVED, scenarios.FLUSHED_FLIP)
MAY_LEAD = (isr_state.ISR, isr_state.ELR, isr_state.LAST_KNOWN_ELR, isr_state.NO_LOG)

each_scenario = pytest.mark.parametrize("scenario", SCENARIOS, ids=str)


def passes(damage, shown_in):
    return damage in (UNDAMAGED, UNFLUSHED_FLIP) or (damage in LEFT_TO_REPLICATION and shown_in not in MAY_LEAD)


@each_scenario
def test_the_gate_follows_the_rule(scenario, baselines, kwarden):
    stage, damage = Stage(baselines, scenario.flavour, scenario.stage), scenario.damage
    with stage.broker(scenario.victim) as node:
        damage.do(node)
        node.hand_over()
        answer = gate.ask(kwarden, node)
        records = stage.records[partition_of(scenario.victim)]
        saved = found_in(list(node.dirs[0].glob("*.saved.log")), records)

    shown_in = stage.isr_state(scenario.victim)
    story = f"\nkwarden: {answer.summary}\nits own log shows it in: {shown_in}\nKafka: {ROWS[scenario.key]}"
    right = (gate.LETS_THROUGH, "starts") if passes(damage, shown_in) else (gate.BLOCKS, "unsafe")
    assert (answer.status, answer.outcome) == right, story
    critical = gate.finding_ids(answer.report) & {finding["id"] for finding in answer.report["findings"]
                                                  if finding["severity"] == "critical"}
    if damage == UNDAMAGED:
        assert not critical and not saved, story
    elif damage == UNFLUSHED_FLIP:
        assert damage.finding in gate.finding_ids(answer.report), story
        # A broker that was killed alone lacks what the others took afterwards.
        assert saved == set(range(UNFLUSHED_FLIP_HITS + 1, scenarios.RECORDS_ON_ALL)), story
    else:
        assert damage.finding in critical, story


@each_scenario
def test_a_start_that_the_rule_lets_through_loses_no_record(scenario):
    row = ROWS[scenario.key]
    # The gate saves those behind the damaged batch. That one it has no sound copy of.
    saved_or_damaged = range(UNFLUSHED_FLIP_HITS, scenarios.RECORDS_ON_ALL) if scenario.damage == UNFLUSHED_FLIP else ()
    harmless = row.lost <= set(saved_or_damaged) and row.second_start == table.YES
    assert harmless or not passes(scenario.damage, row.isr_state), row


def test_each_scenario_has_a_row_and_each_row_a_scenario():
    assert sorted(ROWS) == sorted(scenario.key for scenario in SCENARIOS)


@each_scenario
def test_fresh_storage_shows_the_broker_as_the_table_does(scenario, baselines):
    fresh = Stage(baselines, scenario.flavour, scenario.stage).isr_state(scenario.victim)
    # The last to stop goes from the ISR to the eligible leaders, and need not have heard of it.
    assert (fresh in MAY_LEAD) == (ROWS[scenario.key].isr_state in MAY_LEAD), fresh


@pytest.mark.parametrize("name, loses", [("4.4.0-kraft:all-stopped:2:partition-removed:first", True),
                                         ("4.4.0-kraft:all-stopped:1:partition-removed:first", False)])
def test_a_real_cluster_does_what_the_table_says(name, loses, baselines):
    scenario = next(scenario for scenario in SCENARIOS if str(scenario) == name)
    seen = observe(baselines, scenario)
    assert seen == ROWS[scenario.key]
    assert (bool(seen.lost), seen.whole == table.NO) == (loses, loses)
    assert passes(scenario.damage, seen.isr_state) != loses
