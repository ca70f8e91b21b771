"""The gate on one of three replicas, held against what real clusters did with the same damage."""

import json

import pytest

from support.kafka import wire

from . import gate
from .cures import fix
from .replicas import isr_state, scenarios, table
from .replicas.cluster import log_of, partition_of
from .replicas.record import found_in, observe
from .replicas.scenarios import SCENARIOS, UNDAMAGED, UNFLUSHED_FLIP, UNFLUSHED_FLIP_HITS
from .replicas.stages import ALL_STOPPED, Stage
from .shortcuts import WHOLE
from .steps import recovered_logs, start_telling_of_recovery

ROWS = table.load()
# The rule: a follower fetches this again, so it passes unless the broker may lead. In ZooKeeper mode it cannot tell.
LEFT_TO_REPLICATION = (scenarios.REMOVED, scenarios.FLUSHED_FLIP)
MAY_LEAD = (isr_state.ISR, isr_state.ELR, isr_state.LAST_KNOWN_ELR, isr_state.NO_LOG)
REPLAYED = [("4.4.0-kraft:all-stopped:2:partition-removed:first", True),
            ("4.4.0-kraft:all-stopped:1:partition-removed:first", False)]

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


@pytest.mark.parametrize("name, loses", REPLAYED if WHOLE else REPLAYED[:1])
def test_a_real_cluster_does_what_the_table_says(name, loses, baselines):
    scenario = next(scenario for scenario in SCENARIOS if str(scenario) == name)
    seen = observe(baselines, scenario)
    assert seen == ROWS[scenario.key]
    assert (bool(seen.lost), seen.whole == table.NO) == (loses, loses)
    assert passes(scenario.damage, seen.isr_state) != loses


def broker_epoch(node):
    return json.loads((node.dirs[0] / ".kafka_cleanshutdown").read_text())["brokerEpoch"]


def spoil_old_segment(node):
    """Unlike FLUSHED_FLIP, it leaves the stop clean."""
    scenarios.flip_byte(node, scenarios.OLDEST)
    min(log_of(node).glob("*.index")).unlink()


def assert_every_record_is_on(cluster, broker):
    cluster.await_in_sync()
    cluster.hand_lead_to(broker)
    assert cluster.unreadable(partition_of(broker)) == set()
    assert wire.offline_dirs(cluster.nodes[broker].port) == []


def test_fix_waits_for_another_leader_and_the_broker_then_fetches_even_the_damaged_record(baselines, kwarden):
    with Stage(baselines, scenarios.NEWEST, ALL_STOPPED).cluster() as cluster:
        node = cluster.nodes[2]
        spoil_old_segment(node)
        held_back = fix(kwarden, node, "--apply")
        assert held_back.status == 2 and "Start node 3 or 1 first" in held_back["steps"][0]["reason"], held_back
        assert gate.ask(kwarden, node).status == gate.BLOCKS

        cluster.start_quorum()
        cluster.start(1, 3)
        cluster.await_in_sync()
        answer = fix(kwarden, node, "--apply")
        assert (answer.status, broker_epoch(node)) == (0, -1) and "leads orders-1" in answer["steps"][0]["note"], answer
        assert gate.ask(kwarden, node).status == gate.LETS_THROUGH

        cluster.start(2)
        assert_every_record_is_on(cluster, 2)


def test_after_accept_the_controller_prefers_another_replica(baselines, kwarden):
    """Without it, this is the row in which broker 2 starts first, leads, and makes the others drop their records."""
    with Stage(baselines, scenarios.NEWEST, ALL_STOPPED).cluster() as cluster:
        node = cluster.nodes[2]
        scenarios.REMOVED.do(node)
        gate.call(kwarden, node, "accept", log_of(node).name, node.config, *node.common_options())
        assert (broker_epoch(node), gate.ask(kwarden, node).status) == (-1, gate.LETS_THROUGH)

        cluster.start_quorum()
        broker = cluster.running[2] = start_telling_of_recovery(node)
        cluster.until(lambda: 2 in wire.live_brokers(node.port))
        assert recovered_logs(broker) == set()
        cluster.start(1, 3)
        assert_every_record_is_on(cluster, 2)
