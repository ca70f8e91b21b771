"""`meta show` sets each dir's identity beside the config's and the pin's."""

import re

import pytest

from sample import storage

from . import identity
from .identity import OTHER_CLUSTER_ID, OTHER_DIRECTORY_ID, both_modes, pin


def rows(result):
    return [re.split(r"\s{2,}", line.strip()) for line in result.stdout.splitlines() if line]


def test_the_table_has_the_config_and_each_file_with_its_pin(pinned):
    before = identity.footprint(pinned)

    result = pinned.show(text=True)

    expected = [["config", "1", "-", "3", "-", "-"]]
    for log_dir in pinned.dirs:
        ids = ["1", storage.CLUSTER_ID, "3", identity.keys(log_dir)["directory.id"]]
        expected += [[str(log_dir), "file", *ids, "intact"], ["pin", *ids, "held 3 partitions"]]
    assert (result.status, rows(result)[1:]) == (0, expected)
    assert identity.footprint(pinned) == before


@both_modes
def test_the_json_has_the_same(lab, kraft):
    lab.write_node(kraft)
    pin(lab)

    report = lab.show().report

    assert report["config"] == {"version": int(kraft), "cluster_id": None, "node_id": 3, "directory_id": None}
    for log_dir, entry in zip(lab.dirs, report["dirs"], strict=True):
        ids = {"version": int(kraft), "cluster_id": storage.CLUSTER_ID, "node_id": 3,
               "directory_id": identity.keys(log_dir).get("directory.id")}
        assert (entry["path"], entry["file"], entry["problem"], entry["differences"]) == (str(log_dir), ids, None, [])
        assert entry["pin"].items() >= ids.items()


@pytest.mark.parametrize("key, value", [("cluster_id", OTHER_CLUSTER_ID), ("node_id", 4),
                                        ("directory_id", OTHER_DIRECTORY_ID)])
def test_only_the_value_that_differs_from_the_pin_is_marked(pinned, key, value):
    storage.write_meta(pinned.dirs[1], **{key: value})

    text, document = pinned.show(text=True), pinned.show()

    assert [cell for row in rows(text) for cell in row if cell.endswith("*")] == [f"{value} *"]
    assert [entry["differences"] for entry in document.report["dirs"]] == [[], [key]]
    assert (text.status, document.status) == (1, 1)


def test_without_pins_the_dirs_are_held_against_the_config_and_each_other(node):
    storage.write_meta(node.dirs[1], cluster_id=OTHER_CLUSTER_ID, node_id=4)

    dirs = node.show().report["dirs"]

    assert [(entry["pin"], entry["differences"]) for entry in dirs] == [
        (None, ["cluster_id"]), (None, ["cluster_id", "node_id"])]


@pytest.mark.parametrize("kind", identity.DAMAGE)
def test_a_destroyed_file_is_shown_beside_what_its_pin_remembers(pinned, kind):
    before = identity.damage(pinned.dirs[1], kind)

    result = pinned.show()

    entry = result.report["dirs"][1]
    assert result.status == 1 and kind.removesuffix("-filled") in entry["problem"]
    assert set(entry["file"].values()) == {None} and entry["pin"]["directory_id"] == before["directory.id"]


def test_a_file_that_cannot_be_read_is_not_called_damaged(node):
    (node.dirs[1] / identity.META).chmod(0)

    assert "cannot be read" in node.show().report["dirs"][1]["problem"]


def test_control_characters_in_an_id_stay_text(node):
    storage.write_meta(node.dirs[1], cluster_id="\\u001b[2J\\n")

    assert "\x1b" not in node.show(text=True).stdout


def test_without_a_config_it_cannot_tell(lab):
    assert lab.show().status == 3
