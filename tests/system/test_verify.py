"""What `kwarden verify` reads, finds and says on a stopped node."""

import re
import struct
import zlib

import pytest
from sample import records, storage
from sample.storage import segment_name
from support import schema
from support.trees import describe_tree

BATCH_BYTES = len(records.batch(0, [b"a record " * 20]))
SNAPSHOT = "00000000000000000001-0000000001.checkpoint"


@pytest.fixture
def node(lab):
    """Each partition has three segments of four batches."""
    lab.write_node(segments=3)
    return lab


def segment(node, base, suffix="log"):
    return node.dirs[1] / "orders-1" / segment_name(base, suffix)


def overwrite(path, byte, data=b"\xff"):
    with path.open("r+b") as file:
        file.seek(byte)
        file.write(data)


def cut(path, size):
    path.write_bytes(path.read_bytes()[:size])


def crash(node, recovery_point=0):
    (node.dirs[1] / storage.MARKER).unlink()
    storage.write_checkpoint(node.dirs[1] / "recovery-point-offset-checkpoint", {("orders", 1): recovery_point})


def place(result):
    (finding,) = schema.validated(result.report)["findings"]
    return finding["id"], finding["byte"], finding.get("last_good_offset"), finding.get("log_end_offset")


def test_by_default_it_reads_what_the_next_start_recovers(node):
    assert node.verify().report["verified"]["files"] == 2
    crash(node, recovery_point=5)
    assert node.verify("--partition", 1).report["verified"]["files"] == 2

    result = node.verify("--all")

    assert (result.status, result.ids) == (0, [])
    assert schema.validated(result.report)["verified"]["files"] == 6 * 3 + 2


def test_topic_and_partition_narrow_it(node):
    storage.write_partition(node.dirs[0], "payments", 1)
    storage.write_partition(node.dirs[0], "orders-eu", 0)

    def count(*options):
        return node.verify("--all", *options).report["verified"]["partitions"]

    assert count("--topic", "orders") == 6
    assert count("--topic", "orders-eu", "--topic", "payments") == 2
    assert count("--partition", 1) == 2
    assert count("--topic", "payments", "--partition", 1) == 1


@pytest.mark.parametrize("option, value", [("--rate", "fast"), ("--rate", "0"), ("--rate", "-1MiB"),
                                           ("--partition", "-1"), ("--partition", "4294967296"),
                                           ("--partition", "77"), ("--topic", "absent")])
def test_a_bad_option_is_named(node, option, value):
    result = node.verify(option, value)
    assert (result.status, result.besides_error) == (3, "") and option in result.stderr


def test_a_missing_config_or_log_dir_is_not_called_sound(node):
    assert node.run("verify", node.root / "absent").status == 3
    result = node.verify("--override", f"log.dirs={node.dirs[0]},{node.root}/absent")
    assert (result.status, result.ids) == (3, ["verify.incomplete"])


def test_a_torn_tail_is_a_warning(node):
    crash(node)
    cut(segment(node, 8), -5)
    result = node.verify()
    assert (result.status, place(result)) == (1, ("verify.torn_tail", 3 * BATCH_BYTES, 10, 11))


def test_a_loss_is_named_and_nothing_is_written(node):
    crash(node)
    overwrite(segment(node, 0), 2 * BATCH_BYTES + 100)
    node.hand_over()
    before = describe_tree(node.data)

    result, text = node.verify(), node.verify(text=True)

    assert (result.status, place(result)) == (2, ("verify.records_dropped", 2 * BATCH_BYTES, 1, 2))
    assert "drops offsets 2 to 11, and deletes 2 later segments" in " ".join(text.stdout.split())
    assert describe_tree(node.data) == before and not list(node.state.iterdir())
    assert "First, as the broker's user, copy the partition" in result.findings[0].remedy
    assert result.findings[0].command is None


@pytest.mark.parametrize("byte, words", [(100, "serves the corrupt batch"), (8, "a fetch that reaches it fails")])
def test_damage_below_the_recovery_point_shows_only_with_all(node, byte, words):
    crash(node, recovery_point=4)
    overwrite(segment(node, 0), BATCH_BYTES + byte)
    assert node.verify().ids == []
    result = node.verify("--all")
    assert (result.status, place(result)) == (2, ("verify.corrupt_served", BATCH_BYTES, 0, 12))
    assert words in result.findings[0].message


def test_a_closed_log_that_was_cut_between_batches_falls_back_to_its_segments_start(node):
    cut(segment(node, 8), 2 * BATCH_BYTES)
    assert place(node.verify("--all")) == ("verify.corrupt_served", 2 * BATCH_BYTES, 9, 8)


def test_the_old_formats_have_their_own_checksum(node):
    def message(offset, magic):
        body = bytes([magic, 0]) + bytes(8 * magic) + struct.pack(">ii", -1, 5) + b"value"
        return struct.pack(">qiI", offset, len(body) + 4, zlib.crc32(body)) + body

    crash(node)
    segment(node, 0).write_bytes(message(0, 0) + message(1, 1) + message(2, 1) + records.batch(3, [b"new"]))
    assert node.verify().ids == []
    overwrite(segment(node, 0), len(message(0, 0)) + 36)
    assert place(node.verify()) == ("verify.records_dropped", len(message(0, 0)), 0, 1)


@pytest.mark.parametrize("suffix, content, status", [
    ("index", struct.pack(">ii", 3, 17), 1), ("index", struct.pack(">ii", 9, 3 * BATCH_BYTES), 1),
    ("timeindex", struct.pack(">qi", 5, 3), 1), ("timeindex", bytes(24), 2),
], ids=["position", "offset", "time", "zeros that retention acts on"])
def test_an_index_that_does_not_fit_is_named(node, suffix, content, status):
    segment(node, 4, suffix).write_bytes(content)
    result = node.verify("--all")
    assert (result.status, result.only("verify.index_damaged").subject) == (status, str(segment(node, 4, suffix)))
    assert result.findings[0].command is None
    old, new = re.search(r"rename (\S+) in that directory to (\S+)\. ", result.findings[0].remedy).groups()
    segment(node, 4).with_name(old).rename(segment(node, 4).with_name(new))
    assert node.verify("--all").ids == [] and not segment(node, 4, "index").exists()


@pytest.mark.parametrize("byte", [100, 8, 7], ids=["checksum", "length", "offset"])
def test_a_segment_with_a_flaw_is_never_sent_to_be_indexed_anew(node, byte):
    segment(node, 4, "index").write_bytes(struct.pack(">ii", 3, 17))
    overwrite(segment(node, 4), BATCH_BYTES + byte)
    assert "rename" not in node.verify("--all").only("verify.corrupt_served").remedy


def test_an_index_that_hides_the_end_of_a_closed_log_is_critical(node):
    segment(node, 8, "index").write_bytes(struct.pack(">ii", 3, 99999))
    result = node.verify("--all")
    assert (result.status, place(result)) == (2, ("verify.index_damaged", 0, None, 8))


def test_the_metadata_log_is_recovered_even_after_a_clean_stop(node):
    path = node.dirs[0] / storage.METADATA_LOG / segment_name(0)
    path.write_bytes(path.read_bytes() + records.batch(1, [b"next"]))
    overwrite(path, 62)
    result = node.verify()
    assert place(result) == ("verify.records_dropped", 0, -1, 1), "it begins anew at the snapshot"
    assert "controllers" in result.findings[0].remedy


@pytest.mark.parametrize("damage", [lambda path: overwrite(path, 62), lambda path: cut(path, 0),
                                    lambda path: cut(path, -len(records.batch(0, [b"\0\0\0"], 4)))],
                         ids=["checksum", "empty", "no footer"])
def test_a_damaged_snapshot_is_critical_until_there_is_a_newer_one(node, damage):
    path = node.dirs[0] / storage.METADATA_LOG / SNAPSHOT
    sound = path.read_bytes()
    damage(path)
    result = node.verify()
    assert (result.status, place(result)[0]) == (2, "verify.snapshot_damaged")

    path.with_name(SNAPSHOT.replace("1.", "2.")).write_bytes(sound)
    assert (node.verify().status, node.verify("--all").status) == (0, 1)


def test_a_read_error_is_a_finding_and_the_scan_goes_on(node, inject):
    overwrite(segment(node, 8), 100)
    inject("read_error", segment(node, 0))
    result = node.verify("--all")
    assert (result.status, sorted(result.ids)) == (2, ["verify.corrupt_served", "verify.read_error"])
    assert result.finding("verify.read_error").subject == str(segment(node, 0))


def test_an_index_that_cannot_be_read_is_blamed_on_the_disk(node, inject):
    index = segment(node, 0).with_suffix(".index")
    inject("read_error", index)
    assert node.verify("--all").only("verify.read_error").subject == str(index)


def test_a_harmless_index_does_not_hide_one_that_costs_records(node):
    padded = segment(node, 4).with_suffix(".timeindex")
    overwrite(segment(node, 0).with_suffix(".index"), 7)
    padded.write_bytes(padded.read_bytes() + bytes(1200))
    finding = node.verify("--all").only("verify.index_damaged")
    assert (finding.subject, finding.severity) == (str(padded), "critical")
    assert "1 more file" in finding.message


@pytest.mark.parametrize("suffix", [".log", ".index", ".timeindex"])
def test_a_file_that_may_not_be_read_is_not_blamed_on_the_disk(node, suffix):
    segment(node, 0).with_suffix(suffix).chmod(0)
    result = node.verify("--all")
    assert (result.status, result.ids) == (3, ["verify.incomplete"])


@pytest.mark.parametrize("name", [f"orders-1/{segment_name(4, suffix)}" for suffix in ("log", "index", "timeindex")] +
                         ["orders-77"])
def test_a_link_to_nothing_is_not_called_sound(node, name):
    path = node.dirs[1] / name
    path.unlink(missing_ok=True)
    path.symlink_to("nothing")
    result = node.verify("--all")
    assert (result.status, result.only("verify.incomplete").subject) == (3, str(path))


@pytest.mark.parametrize("name", ["recovery-point-offset-checkpoint", "log-start-offset-checkpoint", ".lock"])
def test_a_file_that_decides_what_damage_means_is_named_if_it_may_not_be_read(node, name):
    (node.dirs[1] / name).touch()
    (node.dirs[1] / name).chmod(0)
    result = node.verify()
    assert (result.status, result.only("verify.incomplete").subject) == (3, str(node.dirs[1] / name))


@pytest.mark.parametrize("size, words", [(40, "malformed"), (33 << 20, "limit of 32 MiB")])
def test_a_checkpoint_that_cannot_be_used_is_named(node, size, words):
    with (node.dirs[1] / "recovery-point-offset-checkpoint").open("wb") as file:
        file.truncate(size)
    assert words in node.verify().only("verify.incomplete").message


def test_every_file_that_cannot_be_read_is_counted(node):
    for base in (0, 4):
        segment(node, base, "index").chmod(0)
    for base in range(100, 121):
        segment(node, base).symlink_to("nothing")
    messages = " ".join(finding.message for finding in node.verify("--all").findings)
    assert "applies to 1 more file" in messages and "1 more file cannot be read either. Only the first 20" in messages


def test_a_hung_disk_is_given_up_and_the_others_are_judged(node, inject):
    overwrite(node.dirs[0] / "orders-0" / segment_name(0), 100)
    inject("read_stall", segment(node, 0))
    result = node.verify("--all", "--set", "agent.io_timeout=2s")
    assert sorted(result.ids) == ["disk.hung", "verify.corrupt_served"]


def test_memory_does_not_grow_with_a_batch(node):
    crash(node)
    small = node.verify()
    size = 256 << 20
    with segment(node, 12).open("wb") as file:
        file.write(struct.pack(">qiib", 12, size - 12, 0, 2))
        file.truncate(size)

    huge = node.verify()

    assert place(huge) == ("verify.torn_tail", 0, 11, 12) and "checksum" in huge.findings[0].message
    assert huge.peak_bytes < small.peak_bytes + size // 8
