"""kwarden why on the lines that the table has of each death, and after one that no check of the host can explain."""

from collections import Counter

from support.kafka.verdict import DIES
from support.kafka.versions import Flavour

from . import table, why
from .deaths import DEATHS
from .faults import right_causes

# The table keeps two lines of a log at most, and no frames. These are what it gives today.
LEAST_RIGHT, MOST_WRONG = 762, 119


def _as_log(recorded: str) -> str:
    """Make fatal errors again of "MESSAGE <- EXCEPTION | MESSAGE", whose classes have lost their packages."""
    def with_package(exception: str) -> str:
        return ("org.apache.kafka.common.config." if exception.startswith("Config") else "java.lang.") + exception

    lines = []
    for entry in recorded.partition(" | second try: ")[0].split(" | "):
        message, _, exception = entry.partition(" <- ")
        lines += [f"ERROR Fatal error during the start: {message}", with_package(exception) if exception else ""]
    return "\n".join(lines) + "\n"


def test_the_recorded_lines_alone_give_the_right_cause_or_none(lab):
    rows = [row for row in table.load() if row.first == DIES]
    logs = {row: _as_log(row.log_line) for row in rows}
    causes, path = {}, lab.root / "server.log"
    for log in set(logs.values()):
        path.write_text(log)
        causes[log] = why.cause_in(why.ask_of_log_alone(lab.binary, lab, path))

    right = sum(causes[logs[row]] in right_causes(row.scenario) for row in rows)
    wrong = Counter((row.scenario, causes[logs[row]]) for row in rows
                    if causes[logs[row]] not in {None, *right_causes(row.scenario)})
    assert right >= LEAST_RIGHT and wrong.total() <= MOST_WRONG, (right, wrong)


def test_a_broker_that_reaches_no_controller_is_told_so(baselines, kwarden):
    with DEATHS["no_controller"].happened(baselines, Flavour.named("4.4.0-kraft")) as (node, broker):
        answer = why.ask(kwarden, node, broker.log)

    assert why.cause_in(answer) == "join.no_controller", answer
    assert f"127.0.0.1:{node.quorum_port}: The connection is refused" in answer.findings[0].message
