"""server.properties: which dirs it means, and what Kafka takes silently but nobody means."""

import pytest

from sample import storage


def test_log_dirs_wins_over_log_dir_wherever_it_stands(node):
    node.configure(f"log.dir={node.data}/unused")

    result = node.check()

    assert (result.ids, result.paths) == ([], node.dirs)


def test_log_dir_is_used_without_log_dirs_and_is_a_list_too(node):
    node.configure(f"log.dir = {node.dirs[0]} , {node.dirs[1]} ", without="log.dirs")

    result = node.check()

    assert (result.ids, result.paths) == ([], node.dirs)


def test_the_last_override_wins_over_the_file_and_is_no_duplicate(node):
    result = node.check("--override", "log.dirs=/nowhere", f"--override=log.dirs={node.dirs[0]}")

    assert (result.ids, result.paths) == ([], node.dirs[:1])


def test_an_override_of_log_dir_loses_to_log_dirs_in_the_file(node):
    assert node.check("--override", f"log.dir={node.dirs[0]}").paths == node.dirs


def test_a_bad_override_is_blamed_on_the_option(node):
    result = node.gate("--override", "num.partitions=many")

    assert (result.status, result.only("config.invalid").subject) == (2, "--override num.partitions")


def test_a_metadata_dir_of_its_own_is_examined_too(node):
    metadata = node.data / "metadata"
    metadata.mkdir()
    storage.write_meta(metadata)
    for name in (storage.METADATA_LOG, "bootstrap.checkpoint"):
        (node.dirs[0] / name).rename(metadata / name)
    node.configure(f"metadata.log.dir={metadata}")

    result = node.check()

    assert (result.ids, result.paths) == ([], [*node.dirs, metadata])
    assert [entry["metadata"] for entry in result.report["dirs"]] == [False, False, True]
    assert result.dir(metadata)["shutdown"] == "none"


def test_a_new_order_of_the_log_dirs_is_mended_by_naming_the_metadata_dir(node):
    node.configure(f"log.dirs={node.dirs[1]},{node.dirs[0]}", without="log.dirs")
    setting = f"metadata.log.dir={node.dirs[0]}"

    assert setting in node.gate().only("metadata.misplaced").remedy
    node.configure(setting)
    assert node.gate().ids == []


@pytest.mark.parametrize("lines, line, name, severity", [
    (["broker.rack=a # the first"], 7, "config.inline_comment", "warning"),
    (["broker.rack=a", "", "broker.rack=b"], 9, "config.duplicate_key", "warning"),
    (["broker.rack=a", "broker.rack : a"], 8, "config.duplicate_key", "info"),
    (["super.users=User:a;\\", "  User:b;\\ ", "  User:c"], 8, "config.broken_continuation", "warning"),
])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"], ids=["LF", "CRLF", "CR"])
def test_a_slip_is_pointed_out_with_its_line_and_does_not_block(node, lines, line, name, severity, newline):
    node.configure(*lines)
    node.config.write_text(node.config.read_text(), newline=newline)

    result = node.gate()

    finding = result.only(name)
    assert (result.status, finding.subject, finding.severity) == (0, f"{node.config}:{line}", severity)
    assert result.paths == node.dirs


def test_a_comment_after_a_number_blocks_because_kafka_refuses_it(node):
    place = node.configure("num.partitions=3 # enough")

    result = node.gate()

    assert result.status == 2
    assert [(f.id, f.subject) for f in result.findings] == [("config.invalid", place), ("config.inline_comment", place)]


@pytest.mark.parametrize("options, ids", [
    ('password="a #b";', []), ("password='a #b';", []), (r'password="a\\" #b";', []),
    ('password="a #b"; # rotated', ["config.inline_comment"]), ('password="a # not closed', ["config.inline_comment"]),
])
def test_a_hash_inside_quotes_is_no_comment(node, options, ids):
    node.configure(f"listener.name.x.plain.sasl.jaas.config=Module required {options}")

    assert node.gate().ids == ids


def test_log_dirs_in_capitals_is_named_as_the_cause_of_the_dirs_that_are_used(node):
    place = node.configure(f"Log.Dirs={node.dirs[1]}", f"log.dir={node.dirs[0]}", without="log.dirs")

    finding = node.check().only("config.miscased_key")

    assert (finding.subject, finding.severity, finding.remedy) == (place, "critical", "Write it as log.dirs.")
    assert "Log.Dirs" in finding.message and "uses the dirs of log.dir" in finding.message


@pytest.mark.parametrize("line, words", [
    ("Num.Partitions=3", "treats num.partitions as not set"), ("Config.Providers=env", "Config.Providers"),
    ("SSL.KEY.PASSWORD=x", "SSL.KEY.PASSWORD"), ("LISTENERS=PLAINTEXT://:1", "uses the lower-case key instead"),
])
def test_any_known_key_in_capitals_is_a_warning(node, line, words):
    place = node.configure(line, "plugin.ownKey=1")

    finding = node.gate().only("config.miscased_key")

    assert (finding.subject, finding.severity, words in finding.message) == (place, "warning", True)


def test_an_override_in_capitals_is_blamed_on_the_option(node):
    assert node.gate("--override", "Log.Dirs=/x").only("config.miscased_key").subject == "--override Log.Dirs"


def test_a_config_that_is_too_large_is_told_the_limit(node):
    node.configure("#" * (1 << 20))

    assert "limit of 1.0 MiB" in node.gate().only("config.unreadable").message


def test_a_windows_path_that_java_cannot_parse_blocks(node):
    place = node.configure(r"ssl.keystore.location=C:\users\kafka")

    result = node.gate()

    assert (result.status, result.only("config.syntax").subject) == (2, place)


def test_a_byte_order_mark_hides_the_first_key_until_it_is_removed(node):
    node.config.write_text(node.config.read_text(), encoding="utf-8-sig")

    result = node.gate()
    finding = result.finding("config.byte_order_mark")
    assert (result.status, finding.subject) == (2, f"{node.config}:1")
    assert finding.command is None
    node.config.write_text(node.config.read_text(encoding="utf-8-sig"))

    assert node.gate().ids == []


def test_a_config_in_utf16_is_named_as_such(node):
    node.config.write_text(node.config.read_text(), encoding="utf-16")

    result = node.gate("--override", f"log.dirs={node.dirs[0]}")

    assert result.status == 2
    assert "UTF-16" in result.finding("config.byte_order_mark").message


def test_a_relative_log_dir_warns_and_is_looked_for_from_the_working_directory(node):
    place = node.configure(f"log.dirs={node.dirs[0]},data/2/kafka", without="log.dirs")

    result = node.gate()

    assert (result.only("config.relative_dir").subject, result.paths) == (place, node.dirs)


def test_a_missing_relative_log_dir_never_blocks_since_a_start_script_may_change_directory(node):
    node.configure(f"log.dirs={node.dirs[0]},elsewhere", without="log.dirs")

    assert node.check().finding("dir.missing").effect == "unknown"
    assert node.gate().finding("dir.missing").effect == "unknown"


def test_an_empty_metadata_log_dir_is_refused_and_not_taken_for_the_working_directory(node):
    place = node.configure("metadata.log.dir=")

    result = node.gate()

    assert (result.only("config.invalid").subject, result.paths) == (place, node.dirs)


def test_temporary_log_dirs_are_one_warning(node):
    node.settings.write_text(node.settings.read_text().replace("config.temporary_dir = off\n", ""))

    result = node.check()

    assert (result.status, result.only("config.temporary_dir").subject) == (1, f"{node.config}:6")


def test_a_missing_config_is_unknown_and_does_not_block(lab):
    result = lab.gate()

    assert (result.status, result.outcome, result.only("config.unreadable").subject) == (0, "unknown", str(lab.config))
    assert lab.check().status == 3
