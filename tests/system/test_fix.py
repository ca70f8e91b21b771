"""`kwarden fix` as a command: the plan, the exit status, each cure, and the undo."""

import os
import random
import shutil

import pytest

from sample import metadata, storage
from support.lock_holder import hold_locks

from . import cures, damage, identity, journal
from .cures import ASIDE, FAULTS, assert_changes_nothing, contents, fix, logs, mend, remaining, spoil, steps, undo
from .identity import both_modes, footprint, prose
from .test_odd_names import NAMES, control_characters


def test_the_plan_shows_each_step_with_its_reason_path_and_outcome(node):
    spoil(node, "foreign directory", "log starts")
    foreign, checkpoint = node.dirs[1] / "orders-1.bak", node.dirs[1] / cures.LOG_STARTS
    before = footprint(node)

    plan, shown = fix(node), fix(node, text=True)

    assert footprint(node) == before
    assert (plan.status, plan.outcome, plan["status"], plan["remaining"]) == (2, "fails", "critical", [])
    assert [(step["action"], step["state"], step["finding"], step["path"], step["outcome_after"])
            for step in plan["steps"]] == [("set_aside", "planned", "dir.foreign", str(foreign), "degraded"),
                                           ("rewrite_checkpoint", "planned", "checkpoint.damaged", str(checkpoint),
                                            "starts")]
    for step in plan["steps"]:
        assert step["path"] in step["what"] and step["what"] in prose(shown) and step["why"] in prose(shown)
    assert shown.status == 2 and "After it, the start succeeds." in shown.stdout and "--apply" in plan["summary"]


@both_modes
def test_a_healthy_node_is_left_as_it_is(lab, kraft):
    lab.write_node(kraft)
    before = contents(lab, lab.root)

    for options in ([], ["--apply"], ["--undo"]):
        result = fix(lab, *options)
        assert (result.status, result["steps"], result["remaining"], result.stderr) == (0, [], [], "")
    assert contents(lab, lab.root) == before


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_mended_with_every_record_and_can_be_put_back(pinned, name):
    sound = logs(pinned)
    spoil(pinned, name)
    before = contents(pinned)

    result = mend(pinned)

    assert [(step["finding"], step["action"]) for step in result["steps"]] == [FAULTS[name][1:]]
    assert logs(pinned) == sound and set(remaining(result)) <= {"fix.set_aside"}
    undo(pinned, before)


@pytest.mark.parametrize("seed", range(int(os.environ.get("KWARDEN_FIX_SEEDS", 12))))
def test_so_is_a_mix_of_faults(pinned, seed):
    chance, sound = random.Random(seed), logs(pinned)
    metadata.describe_orders(pinned.dirs[0])
    partitions = chance.sample(sorted(pinned.data.glob("*/kafka/orders-*")), chance.randint(2, 5))
    for name, partition in zip(chance.sample(list(FAULTS), len(partitions)), partitions):
        print(name, "in", partition)
        FAULTS[name].spoil(pinned, partition)
    before = contents(pinned)

    mend(pinned)

    gate = pinned.gate()
    assert (gate.status, gate.outcome, set(gate.ids) - cures.REMINDERS) == (0, "starts", set())
    assert logs(pinned) == sound
    undo(pinned, before)


def test_the_command_of_a_finding_mends_it(node):
    spoil(node, "torn tail")

    assert node.follow_kwarden(node.gate().only("segment.tail_torn").command).status == 0

    assert set(node.gate().ids) == cures.REMINDERS


def test_a_cure_uncovers_the_next_fault(node):
    spoil(node, "garbled tail", "topic id empty")
    node.dirs[1].chmod(0)

    assert steps(fix(node)) == ["give_back planned"]
    assert steps(mend(node)) == ["give_back", "write_topic_id", "mend_segment"]


def test_only_mends_one_finding_and_each_undo_takes_one_run_back(node):
    spoil(node, "foreign directory", "log starts")
    first = contents(node)

    result = fix(node, "--apply", "--only", "dir.foreign")

    assert (result.status, steps(result)) == (2, ["set_aside"]) and "checkpoint.damaged" in remaining(result)
    assert "without --only" in result["summary"]
    second = contents(node)
    assert steps(mend(node)) == ["rewrite_checkpoint"]
    assert fix(node, "--undo").status == 0
    assert contents(node).keys() == second.keys() and steps(fix(node)) == ["rewrite_checkpoint planned"]
    undo(node, first)


@pytest.mark.parametrize("options, words", [
    (["--only", "dir.foriegn"], "Did you mean dir.foreign?"), (["--undo", "--apply"], "--undo goes without"),
    (["--apply", "--rate", "fast"], "--rate"), (["--apply", "--save-to", "data/2/kafka/saved"], "within the log dir"),
    (["--apply", "--save-to", "nowhere"], "--save-to"),
])
def test_bad_options_change_nothing(node, options, words):
    spoil(node, "torn tail")

    result = assert_changes_nothing(node, lambda: fix(node, *options))

    assert result.status == 3 and words in result.stderr


def test_nothing_is_changed_beside_a_running_broker(node):
    spoil(node, "foreign directory")
    hold_locks(node)
    before = contents(node)

    plan, applied, undone = fix(node), fix(node, "--apply"), fix(node, "--undo")

    assert contents(node) == before and "stop the broker" in plan["summary"]
    assert (applied.status, steps(applied)) == (2, ["set_aside planned"]) and "broker is running" in applied["summary"]
    assert undone.status == 2 and "broker is running" in undone.stderr


def test_a_fault_in_the_config_is_shown_and_not_edited(node):
    node.configure("process.roles=brokr", without="process.roles")
    before = node.config.read_bytes()

    plan, result = fix(node), fix(node, "--apply")

    assert (plan.status, result.status, result["steps"], node.config.read_bytes()) == (2, 2, [], before)
    assert result["remaining"] and "cannot mend" in plan["summary"] and "--apply" not in plan["summary"]


@pytest.mark.parametrize("change, words", [
    (cures.kafka_runs, "Kafka has run since"),
    (lambda lab: cures.append(damage.segment(lab), b"more"), "files have been changed"),
    (lambda lab: next(path for path in cures.set_aside(lab) if ".log" in path.name).unlink(), "cleared away"),
    (lambda lab: shutil.rmtree(f"{lab.dirs[1]}{ASIDE}"), "cleared away"),
], ids=["Kafka has run", "a segment has grown", "a tail was cleared", "all was cleared"])
def test_an_undo_that_cannot_be_whole_is_refused(node, change, words):
    spoil(node, "torn tail", "log starts")
    mend(node)
    change(node)

    result = assert_changes_nothing(node, lambda: fix(node, "--undo"))

    assert result.status == 2 and words in result.stderr


def test_after_kafka_has_run_an_undo_goes_back_no_further(node):
    spoil(node, "foreign directory")
    mend(node)
    cures.kafka_runs(node)
    spoil(node, "badly named file")
    mend(node)

    assert fix(node, "--undo").status == 0
    assert fix(node, "--undo")["summary"] == "There is nothing to put back."
    assert (damage.victim(node) / "notes.log").exists() and not (node.dirs[1] / "orders-1.bak").exists()


def test_what_is_set_aside_lies_beside_the_log_dir_with_a_reminder_until_it_is_cleared(node):
    spoil(node, "foreign directory")
    files = contents(node, node.dirs[1] / "orders-1.bak")

    [step] = mend(node)["steps"]

    [kept] = cures.set_aside(node)
    assert (step["kept"], str(kept.parent), contents(node, kept)) == (str(kept), f"{node.dirs[1]}{ASIDE}", files)
    gate = node.gate()
    assert (gate.status, gate.only("fix.set_aside").subject) == (0, str(kept.parent))
    shutil.rmtree(kept)
    assert node.gate().ids == []


@pytest.fixture(params=["closed parent", pytest.param("mount point", marks=pytest.mark.needs_root)])
def cramped(request, lab):
    """A node beside whose second log dir nothing can be put."""
    if request.param == "mount point":
        request.getfixturevalue("mounts").tmpfs(lab.dirs[1])
    lab.write_node()
    if request.param == "closed parent":
        lab.dirs[1].parent.chmod(0o555)
    return lab


def test_with_no_place_beside_the_log_dir_it_becomes_plain_files_in_it(cramped):
    spoil(cramped, "foreign directory")
    backup = cramped.dirs[1] / "orders-1.bak"
    (backup / "deep/empty").mkdir(parents=True)
    (backup / "deep/link").symlink_to("../../orders-3/leader-epoch-checkpoint")
    files = sorted(path.read_bytes() for path in backup.iterdir() if path.is_file())
    before = contents(cramped)

    mend(cramped)

    kept = cures.set_aside(cramped)
    assert {path.parent for path in kept} == {cramped.dirs[1]} and not any(path.is_symlink() for path in kept)
    assert sorted(path.read_bytes() for path in kept if "link" not in path.name) == files
    assert cramped.gate().only("fix.set_aside").subject == str(cramped.dirs[1])
    undo(cramped, before)


def test_odd_names_stay_text_and_come_back(cramped):
    for name in NAMES.values():
        (cramped.dirs[1] / name).mkdir()
        (cramped.dirs[1] / name / name).touch()
    (damage.victim(cramped) / "-'\n\x1b\udcff $x.log").touch()
    before = contents(cramped)

    plan, shown = fix(cramped), fix(cramped, "--apply", text=True)

    assert control_characters("".join(step["path"] + step["what"] + step["why"] for step in plan["steps"])) == []
    assert shown.status == 0 and control_characters((shown.stdout + shown.stderr).replace("\n", "")) == []
    assert [line[:15] for line in shown.stderr.splitlines()] == ["kwarden: audit:"] * (len(NAMES) + 1)
    assert len(cures.set_aside(cramped)) == len(NAMES) + 1
    undo(cramped, before)


def test_each_step_and_the_undo_are_audited_on_stderr(node):
    spoil(node, "foreign directory", "torn tail")

    result = mend(node)

    assert len(result.stderr.splitlines()) == 2
    for step, line in zip(result["steps"], result.stderr.splitlines()):
        assert line.startswith("kwarden: audit: fix, run by uid ") and step["what"] in line and step["kept"] in line
    assert "did this: Put back 2 steps." in fix(node, "--undo").stderr


def test_and_in_the_journal(lab, mounts):
    journal.start(mounts)
    lab.write_node()
    spoil(lab, "foreign directory")

    [step] = mend(lab, *identity.AS_BROKER, uid=0)["steps"]
    fix(lab, "--undo", *identity.AS_BROKER, uid=0)

    done, undone = journal.wait_for("SYSLOG_IDENTIFIER=kwarden", 2)
    assert "uid 0" in done["MESSAGE"] and step["what"] in done["MESSAGE"] and done["KWARDEN_DIR"] == str(lab.dirs[1])
    assert "Put back 1 step" in undone["MESSAGE"] and undone["MESSAGE_ID"] == done["MESSAGE_ID"]


def test_zookeeper_mode_is_mended_too(lab):
    lab.write_node(kraft=False)
    sound = logs(lab)
    spoil(lab, "meta.properties", "leader epochs", "recovery points", "garbled tail", "two copies")
    before = contents(lab)

    mend(lab)

    assert logs(lab) == sound and identity.keys(lab.dirs[1])["broker.id"] == str(storage.NODE_ID)
    undo(lab, before)
