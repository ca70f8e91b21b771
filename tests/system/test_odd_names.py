"""File names stay text in every output, and stay one word in a remedy's command."""

import os
import unicodedata

import pytest

from sample import storage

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
def test_the_remedy_moves_exactly_the_oddly_named_directory(node, name):
    before = sorted(os.listdir(node.dirs[1]))
    (node.dirs[1] / name).mkdir()

    node.follow(assert_stays_text(node).only("dir.foreign").command)

    assert sorted(os.listdir(node.dirs[1])) == before
    assert os.listdir(f"{node.dirs[1]}.aside") == [name]


def test_the_remedy_moves_exactly_the_oddly_named_file_of_a_partition(node):
    partition, name = node.dirs[1] / "orders-1", "-'\n\x1b\udcff $x.log"
    before = sorted(os.listdir(partition))
    (partition / name).touch()

    node.follow(assert_stays_text(node).only("partition.bad_file_name").command)

    assert sorted(os.listdir(partition)) == before
    assert os.listdir(f"{node.dirs[1]}.aside/orders-1") == [name]


def test_remedies_work_in_an_oddly_named_log_dir(node):
    odd = node.dirs[1].rename(node.data / "it's\n\x1b$x")
    node.configure(f"log.dirs={node.dirs[0]},{node.data}/it's\\n\\u001b$x", without="log.dirs")
    (odd / "replication-offset-checkpoint").write_bytes(bytes(20))
    (odd / "orders-1/partition.metadata").write_text("")
    (odd / "orders-3" / storage.segment_name(0)).chmod(0o400)

    result = assert_stays_text(node)
    assert sorted(result.ids) == ["access.denied", "checkpoint.damaged", "partition.topic_id_damaged"]
    for finding in result.findings:
        node.follow(finding.command)

    assert node.gate().ids == []


def test_an_oddly_named_config_is_read_and_shown_as_text(lab):
    lab.config = lab.root / "-'\n\x1b\udcff.properties"
    lab.write_node()
    lab.config.write_bytes(b"\xef\xbb\xbf# a comment\n" + lab.config.read_bytes())

    lab.follow(assert_stays_text(lab).only("config.byte_order_mark").command)

    assert lab.run("check", "--json", "--kafka-version", lab.version, "--", lab.config.name).ids == []


def test_control_characters_in_a_stored_id_are_shown_as_text(node):
    storage.write_meta(node.dirs[1], cluster_id="\\u001b[2J\\n\\ud800\\u009b")

    assert "[2J" in assert_stays_text(node).only("meta.cluster_id_mismatch").message
