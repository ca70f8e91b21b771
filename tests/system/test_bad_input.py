"""Something absurd in the place of each file that is read: a clear finding, soon, in bounded memory."""

import os
import random

import pytest

from sample import storage

# Far below the 10 GB of the largest input, and above the test's own size, which a child's peak starts from.
MEMORY_BOUND = 300 << 20


def make_huge(path):
    path.touch()
    os.truncate(path, 10 * 10 ** 9)


ABSURDITIES = {
    "FIFO": os.mkfifo,
    "device": lambda path: path.symlink_to("/dev/zero"),
    "loop": lambda path: path.symlink_to(path.name),
    "huge": make_huge,
    "junk": lambda path: path.write_bytes(random.Random(1).randbytes(4000)),
    "directory": os.mkdir,
}

ACTIVE = storage.RECORDS_PER_SEGMENT
STORAGE_FILES = [
    "meta.properties", ".lock", "bootstrap.checkpoint",
    "recovery-point-offset-checkpoint", "log-start-offset-checkpoint", "replication-offset-checkpoint",
    "cleaner-offset-checkpoint", "orders-0/partition.metadata", "orders-0/leader-epoch-checkpoint",
    *(f"orders-0/{storage.segment_name(ACTIVE, suffix)}" for suffix in ("log", "index", "txnindex")),
    f"orders-0/{storage.segment_name(0, 'timeindex')}", f"{storage.METADATA_LOG}/partition.metadata",
    f"{storage.METADATA_LOG}/quorum-state", f"{storage.METADATA_LOG}/00000000000000000001-0000000001.checkpoint",
]

# Kafka never reads a lock file, and checks no entry of a closed segment's time index.
UNNOTICED = {(".lock", "huge"), (".lock", "junk"), (f"orders-0/{storage.segment_name(0, 'timeindex')}", "junk")}


def replace(path, absurdity):
    path.unlink(missing_ok=True)
    ABSURDITIES[absurdity](path)


def bounded_gate(node):
    result = node.gate()
    assert result.peak_bytes < MEMORY_BOUND
    assert not {"disk.hung", "probe.timeout"} & set(result.ids)
    return result


@pytest.mark.parametrize("absurdity", ABSURDITIES)
@pytest.mark.parametrize("name", STORAGE_FILES)
def test_an_absurd_file_in_a_log_dir_is_named(node, name, absurdity):
    path = node.dirs[0] / name
    replace(path, absurdity)

    result = bounded_gate(node)

    subjects = [finding.subject for finding in result.findings]
    if absurdity == "directory" and "/" not in name:  # It is also a directory that is no partition.
        subjects.remove(result.finding("dir.foreign").subject)
    assert subjects == ([] if (name, absurdity) in UNNOTICED else [str(path)])
    assert result.dir(node.dirs[1])["partitions"] == 3
    assert not any("far larger" in finding.message for finding in result.findings), "The limit is not given."


@pytest.mark.parametrize("absurdity", sorted(set(ABSURDITIES) - {"junk"}))
def test_an_absurd_config_is_unreadable_and_does_not_block(node, absurdity):
    replace(node.config, absurdity)

    result = bounded_gate(node)

    assert (result.status, result.only("config.unreadable").subject) == (0, str(node.config))


def test_verify_gives_the_limit_of_a_configs_size(node):
    replace(node.config, "huge")

    result = node.run("verify", node.config)

    assert (result.status, "limit of 1.0 MiB" in result.stderr) == (3, True)


def test_a_config_of_junk_is_one_that_kafka_refuses(node):
    replace(node.config, "junk")

    result = node.gate("--override", f"log.dirs={node.dirs[0]}")

    assert (result.status, result.findings[0].id) in [(2, "config.invalid"), (2, "config.syntax")]


@pytest.mark.parametrize("absurdity", ABSURDITIES)
def test_absurd_settings_stop_a_check_but_not_the_gate(node, absurdity):
    replace(node.settings, absurdity)

    result = bounded_gate(node)

    assert (result.status, result.paths) == (0, node.dirs)
    assert result.finding("settings.invalid").subject == str(node.settings)
    assert node.check().status == 3


@pytest.mark.parametrize("absurdity", ABSURDITIES)
@pytest.mark.parametrize("provider, reference", [("File", "{root}/value:key"), ("Directory", "{root}:value")])
def test_an_absurd_file_of_a_provider_is_blamed_on_the_line_that_refers_to_it(node, provider, reference, absurdity):
    replace(node.root / "value", absurdity)
    place = node.configure(
        f"node.id=${{p:{reference.format(root=node.root)}}}", "config.providers=p",
        f"config.providers.p.class=org.apache.kafka.common.config.provider.{provider}ConfigProvider", without="node.id")

    result = bounded_gate(node)

    assert [finding.subject for finding in result.findings] == [place]
    assert result.status == (2 if (provider, absurdity) == ("Directory", "junk") else 0)


@pytest.mark.parametrize("absurdity", ABSURDITIES)
def test_an_absurd_fstab_is_said_to_be_unread(node, absurdity):
    replace(node.fstab, absurdity)
    if absurdity == "huge":
        os.truncate(node.fstab, MEMORY_BOUND)  # libmount would hold all of it, in each worker.

    assert bounded_gate(node).ids == ([] if absurdity == "junk" else ["mount.unchecked"])


@pytest.mark.parametrize("absurdity", ["FIFO", "device", "loop", "junk"])
def test_a_log_dir_that_is_no_directory_is_unusable(node, absurdity):
    node.dirs[1].rename(node.root / "moved")
    ABSURDITIES[absurdity](node.dirs[1])

    assert bounded_gate(node).only("dir.unusable").subject == str(node.dirs[1])


@pytest.mark.parametrize("name", ["x" * 300, "x/" * 3000 + "x"], ids=["name", "path"])
def test_a_log_dir_that_is_too_long_is_unusable(node, name):
    node.configure(f"log.dirs={node.dirs[0]},{node.data}/{name}", without="log.dirs")

    assert bounded_gate(node).only("dir.unusable").effect == "degraded"


def test_a_config_full_of_slips_gives_a_report_of_bounded_length(node):
    node.configure(*["broker.rack=a # b"] * 40000)

    result = bounded_gate(node)

    assert set(result.ids) == {"config.duplicate_key", "config.inline_comment"}
    assert len(result.ids) < 50


def test_256_log_dirs_are_examined_and_one_more_is_said_to_be_too_many(lab):
    lab.dirs[:] = [lab.data / str(number) for number in range(256)]
    lab.write_node(partitions=256, segments=1)

    result = lab.gate()
    assert (result.ids, result.paths) == ([], lab.dirs)
    assert {entry["partitions"] for entry in result.report["dirs"]} == {1}

    result = lab.gate("--override", f"log.dirs={','.join(map(str, lab.dirs))},{lab.data}/256")
    assert (result.status, result.only("config.too_many_dirs").effect) == (0, "unknown")
