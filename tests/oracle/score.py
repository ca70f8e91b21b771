"""Holds the gate's answer against what Kafka did."""

from support.kafka import acked
from support.kafka.verdict import DIES, OFFLINE, SERVES, STUCK
from support.result import Result

from . import gate
from .scenarios import SCENARIOS
from .table import Row

OUTCOME_OF = {SERVES: "starts", OFFLINE: "degraded", DIES: "fails", STUCK: "fails"}


def right_outcome(row: Row) -> str:
    """Return the outcome that agrees with the better of Kafka's two tries, and with what they did to the records."""
    outcome, scenario = OUTCOME_OF[row.best], SCENARIOS[row.scenario]
    loses = row.records in (acked.DOUBLED, acked.LOST) and not scenario.crash and not scenario.given_up
    harms = scenario.unsafe or row.spoils_next_start or loses
    return "unsafe" if outcome != "fails" and harms else outcome


def blocks_wrongly(row: Row, answer: Result) -> bool:
    """Whether the gate holds back a start that is harmless."""
    return answer.status != gate.LETS_THROUGH and right_outcome(row) in ("starts", "degraded")


def passes_wrongly(row: Row, answer: Result) -> bool:
    """Whether the gate lets a start through that is unsafe."""
    return answer.status == gate.LETS_THROUGH and right_outcome(row) == "unsafe"
