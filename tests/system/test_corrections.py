"""For a fault in the config, kwarden shows the line as it should be, and never edits the file."""

import shutil

import pytest

from sample import storage

from . import identity

SECRET = "hunter2"


def lines_shown(node, *options):
    """Return the corrections of `fix`, by finding."""
    remaining = node.look("fix", *options)["remaining"]
    return {finding["id"]: finding["correction"] for finding in remaining if "correction" in finding}


def list_dirs(node, *items):
    node.configure("log.dirs=" + ",".join(map(str, items)), without="log.dirs")


def assert_line_cures(node, finding_id, line):
    """The line is shown, `fix --apply` leaves the config alone, and with the line the node starts."""
    before, checked = node.config.read_bytes(), node.check()
    assert lines_shown(node).get(finding_id) == line
    assert f"\n  Line: {line}\n" in node.check(text=True).stdout

    applied = node.look("fix", "--apply")
    assert (applied.status, applied["steps"]) == (0 if checked.outcome == "starts" else 2, [])
    assert node.config.read_bytes() == before

    key = line.partition("=")[0]
    kept = [line if old.partition("=")[0] == key else old for old in before.decode().splitlines()]
    node.config.write_text("\n".join(kept if line in kept else [*kept, line]) + "\n")
    after = node.check()
    assert after.outcome == "starts" and finding_id not in after.ids, after
    assert lines_shown(node) == {}


def test_a_healthy_node_has_no_correction(node):
    assert "Line:" not in node.check(text=True).stdout and lines_shown(node) == {}


def test_reordered_dirs_get_a_metadata_log_dir(node):
    list_dirs(node, *reversed(node.dirs))

    assert_line_cures(node, "metadata.misplaced", f"metadata.log.dir={node.dirs[0]}")


def test_of_two_metadata_logs_neither_is_chosen(node):
    shutil.copytree(node.dirs[0] / storage.METADATA_LOG, node.dirs[1] / storage.METADATA_LOG)

    assert "metadata.misplaced" in node.check().ids and lines_shown(node) == {}


@pytest.mark.parametrize("spelling, finding_id", [("{}/", "dir.duplicate"), ("", "config.invalid")])
def test_metadata_log_dir_is_spelled_as_in_log_dirs(node, spelling, finding_id):
    node.configure("metadata.log.dir=" + spelling.format(node.dirs[0]))

    assert_line_cures(node, finding_id, f"metadata.log.dir={node.dirs[0]}")


@pytest.mark.parametrize("pattern, finding_id", [
    ("{0},{1},{0}", "dir.duplicate"), ("{0},{1},{1}/", "dir.duplicate"),
    ("{0},,{1}", "config.invalid"), ("{0},{1},", "config.invalid"),
    ("{0},{1} # two disks", "config.inline_comment"),
])
def test_a_slip_in_log_dirs_is_taken_out(node, pattern, finding_id):
    node.version = "4.4.0"
    list_dirs(node, pattern.format(*node.dirs))

    assert_line_cures(node, finding_id, f"log.dirs={node.dirs[0]},{node.dirs[1]}")


def test_a_link_to_another_log_dir_may_be_meant_for_another_disk(node):
    (node.data / "link").symlink_to(node.dirs[1])
    list_dirs(node, *node.dirs, node.data / "link")

    assert "dir.duplicate" in node.check().ids and lines_shown(node) == {}


def test_a_broken_continuation_loses_its_space_and_no_dir(node):
    node.version = "4.4.0"
    node.configure(f"log.dirs={node.dirs[0]},\\ ", f"  {node.dirs[1]}", without="log.dirs")

    assert list(lines_shown(node)) == ["config.broken_continuation"]
    assert_line_cures(node, "config.broken_continuation", f"log.dirs={node.dirs[0]},\\")
    assert node.check().paths == node.dirs


def test_a_comment_after_the_node_id_is_cut_off(node):
    node.configure("node.id=3 # rack a", without="node.id")

    assert_line_cures(node, "config.inline_comment", "node.id=3")


def test_a_comment_that_may_hide_further_dirs_is_not_cut_off(node):
    node.configure(f"log.dirs={node.dirs[0]}, \\", "  #/old, \\", f"  {node.dirs[1]}", without="log.dirs")

    assert "config.inline_comment" in node.check().ids and lines_shown(node) == {}


def test_a_dir_with_data_keeps_the_comment_in_its_name(node):
    list_dirs(node, node.dirs[0], node.dirs[1].rename(f"{node.dirs[1]} # second"))

    assert "config.inline_comment" in node.check().ids and lines_shown(node) == {}


@pytest.mark.parametrize("node_id, broker_id, line", [(3, 4, "broker.id=3"), (4, 3, "node.id=3")])
def test_of_two_ids_that_of_the_disks_is_kept(node, node_id, broker_id, line):
    node.version = "3.9.1"
    node.configure(f"node.id={node_id}", f"broker.id={broker_id}", without="node.id")

    assert_line_cures(node, "config.invalid", line)


def test_a_changed_node_id_is_put_back_as_it_was_pinned(pinned):
    pinned.configure("node.id=4", without="node.id")

    assert_line_cures(pinned, "meta.node_id_mismatch", "node.id=3")


def test_without_a_pin_the_disks_may_be_another_nodes(node):
    node.configure("node.id=4", without="node.id")

    assert "meta.node_id_mismatch" in node.check().ids and lines_shown(node) == {}


@pytest.mark.parametrize("kept", [0, 1])
def test_a_dropped_dir_gets_its_place_back(pinned, kept):
    list_dirs(pinned, pinned.dirs[kept])

    assert_line_cures(pinned, "pin.dropped", f"log.dirs={pinned.dirs[0]},{pinned.dirs[1]}")


def test_all_findings_about_one_key_show_the_same_line(pinned):
    line = f"log.dirs={pinned.dirs[0]},{pinned.dirs[1]}"
    list_dirs(pinned, pinned.dirs[0], pinned.dirs[0])

    assert lines_shown(pinned) == {"dir.duplicate": line, "pin.dropped": line}


def test_a_mistyped_dir_is_not_kept_beside_the_dropped_one(pinned):
    list_dirs(pinned, pinned.dirs[0], f"{pinned.dirs[1]}x")

    assert "pin.dropped" in pinned.check().ids and lines_shown(pinned) == {}


def test_a_controller_gets_its_metadata_dir_back(node):
    storage.make_combined(storage.Sample(node.config, node.dirs))
    identity.pin(node)
    list_dirs(node, node.dirs[1])

    assert lines_shown(node)["pin.metadata_lost"] == f"metadata.log.dir={node.dirs[0]}"
    node.configure(*lines_shown(node).values(), without="log.dirs")
    assert node.check().outcome == "starts"


def test_pinned_dirs_that_are_listed_one_level_too_high_are_listed_as_before(pinned):
    list_dirs(pinned, *(path.parent for path in pinned.dirs))

    assert_line_cures(pinned, "dir.foreign", f"log.dirs={pinned.dirs[0]},{pinned.dirs[1]}")


def test_a_log_dir_that_is_named_like_a_partition_is_listed_itself(node):
    real = node.dirs[1].rename(node.dirs[1].with_name("kafka-1"))
    list_dirs(node, node.dirs[0], real.parent)

    assert_line_cures(node, "dir.foreign", f"log.dirs={node.dirs[0]},{real}")


def test_an_unknown_directory_is_not_taken_for_the_log_dir(node):
    (node.data / "3/backup").mkdir(parents=True)
    list_dirs(node, *node.dirs, node.data / "3")

    assert "dir.foreign" in node.check().ids and lines_shown(node) == {}


def test_no_line_is_shown_that_an_override_would_replace(node):
    override = ["--override", f"log.dirs={node.dirs[0]},{node.dirs[1]},{node.dirs[1]}"]

    assert "dir.duplicate" in node.check(*override).ids and lines_shown(node, *override) == {}


@pytest.mark.parametrize("name", ["back\\\\slash", "caf\\u00e9", "a\\tb"])
def test_no_line_is_shown_that_would_need_an_escape(node, name):
    list_dirs(node, *node.dirs, node.dirs[1], node.data / name)

    assert "dir.duplicate" in node.check().ids and lines_shown(node) == {}


@pytest.mark.parametrize("lines", [
    [f"ssl.key.password={SECRET} # old"], [f"ssl.key.password={SECRET},\\ "], [f"SSL.Key.Password={SECRET}"],
    ["log.dirs=/a,/a,\\", f"ssl.key.password={SECRET}"], [f"node.id=3 # password={SECRET}"],
])
def test_no_line_has_a_secret(node, lines):
    node.configure(*lines)

    assert SECRET not in node.look("fix").stdout + node.check(text=True).stdout and lines_shown(node) == {}
