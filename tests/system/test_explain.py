"""kwarden explain."""

import json
import re

import pytest


def catalogue(lab):
    return json.loads(lab.run("explain", "--json").stdout)


def test_without_an_id_it_lists_every_finding_once(lab):
    result = lab.run("explain")

    ids = [line.split()[0] for line in result.stdout.splitlines()]
    assert (result.status, ids) == (0, [entry["id"] for entry in catalogue(lab)])
    assert "meta.empty" in ids and len(set(ids)) == len(ids)
    assert all(re.fullmatch(r"[a-z]+\.[a-z0-9_]+", name) for name in ids)


def test_every_finding_has_a_meaning_and_a_next_step(lab):
    for entry in catalogue(lab):
        assert entry["summary"] and entry["meaning"] and entry["action"], entry["id"]


def test_text_and_json_say_the_same_of_one_finding(lab):
    entry, result = lab.run("explain", "lock.held", "--json").report, lab.run("explain", "lock.held")

    assert result.status == 0 and entry in catalogue(lab)
    assert all(entry[key] in result.stdout for key in ("id", "summary", "meaning", "action", "avoid"))


@pytest.mark.parametrize("name, harmful", [
    ("meta.cluster_id_mismatch", "meta.properties"), ("meta.node_id_mismatch", "meta.properties"),
    ("mount.missing", "format"), ("shutdown.unclean", ".kafka_cleanshutdown"), ("dir.foreign", "lost+found"),
    ("space.full", "*.log"), ("access.denied", "777"), ("checkpoint.damaged", "wipe"),
    ("limit.open_files", "limits.conf"), ("lock.held", ".lock")])
def test_it_warns_against_the_advice_that_loses_data(lab, name, harmful):
    assert harmful in lab.run("explain", name, "--json").report["avoid"]


def test_a_misspelt_id_gets_the_nearest_one(lab):
    result = lab.run("explain", "lock.hold")

    assert (result.status, result.stdout) == (3, "")
    assert "lock.held" in result.stderr


def test_it_takes_one_id(lab):
    assert lab.run("explain", "lock.held", "meta.empty").status == 3
