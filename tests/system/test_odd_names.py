"""File names stay text in every output, and stay one word in a remedy's command."""

import os
import unicodedata

import pytest

from sample import storage

from . import identity

NAMES = {
    "newline": "two\nlines\n",
    "escape": "\x1b[31mred\x07\r",
    "invalid UTF-8": os.fsdecode(b"caf\xe9 \xff\xc0\xaf \xed\xa0\x80"),
    "C1 control": "csi\x9b2J",
    "quotes": "it's \"quoted\"",
    "backslash": "back\\n\\x41\\",
    "backslash and tab": "a'b\\n\tc1",
    "leading dash": "-rf",
    "shell syntax": "$(true) `true` $HOME; * !! &",
    "format": "%s%n%d",
    "not ASCII": "grüße 日本",
    "longest": "\x01" * 255,
}


def control_characters(text):
    return [character for character in text if unicodedata.category(character) == "Cc"]


def assert_stays_text(node):
    """Return the result of the gate with --json."""
    shown = node.gate(text=True)
    assert control_characters((shown.stdout + shown.stderr).replace("\n", "")) == []
    assert all(line.startswith("kwarden: ") for line in shown.stderr.splitlines())

    result = node.gate()
    assert control_characters("".join(f.subject + f.message + f.remedy for f in result.findings)) == []
    return result


@pytest.mark.parametrize("name", NAMES.values(), ids=NAMES)
def test_an_oddly_named_directory_is_shown_as_text(node, name):
    (node.dirs[1] / name).mkdir()

    finding = assert_stays_text(node).only("dir.foreign")

    assert finding.subject.startswith(f"{node.dirs[1]}/") and finding.command == identity.fix_command(node)


def test_an_oddly_named_file_of_a_partition_is_shown_as_text(node):
    (node.dirs[1] / "orders-1" / "-'\n\x1b\udcff $x.log").touch()

    assert assert_stays_text(node).only("partition.bad_file_name").subject.endswith("/-'\\x0a\\x1b\\xff $x.log")


def test_the_command_in_a_remedy_works_for_an_oddly_named_config(lab):
    lab.config = lab.root / "it's\n\x1b\udcff $x.properties"
    lab.write_node()
    (lab.dirs[1] / "meta.properties").write_text("")

    assert lab.follow_kwarden(assert_stays_text(lab).only("meta.empty").command).status == 0

    assert lab.gate().ids == []


def test_findings_in_an_oddly_named_log_dir_stay_text(node):
    odd = node.dirs[1].rename(node.data / "it's\n\x1b$x")
    node.configure(f"log.dirs={node.dirs[0]},{node.data}/it's\\n\\u001b$x", without="log.dirs")
    (odd / "replication-offset-checkpoint").write_bytes(bytes(20))
    (odd / "orders-1/partition.metadata").write_text("")
    (odd / "orders-3" / storage.segment_name(0)).chmod(0o400)

    result = assert_stays_text(node)
    assert sorted(result.ids) == ["access.denied", "checkpoint.damaged", "partition.topic_id_damaged"]


def test_an_oddly_named_config_is_read_and_shown_as_text(lab):
    lab.config = lab.root / "-'\n\x1b\udcff.properties"
    lab.write_node()
    lab.config.write_bytes(b"\xef\xbb\xbf# a comment\n" + lab.config.read_bytes())

    assert_stays_text(lab).only("config.byte_order_mark")
    lab.config.write_bytes(lab.config.read_bytes()[3:])

    assert lab.run("check", "--json", "--kafka-version", lab.version, "--", lab.config.name).ids == []


def test_control_characters_in_a_stored_id_are_shown_as_text(node):
    storage.write_meta(node.dirs[1], cluster_id="\\u001b[2J\\n\\ud800\\u009b")

    assert "[2J" in assert_stays_text(node).only("meta.cluster_id_mismatch").message
