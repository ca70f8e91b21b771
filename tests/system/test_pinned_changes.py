"""Changes to a pinned node's config and files: those that are routine, and those that cost a voter its memory."""

import shutil

import pytest

from sample import records, storage

from . import identity
from .identity import assert_passes, both_modes, pin, pins, use_dirs

ALLOW_WIPED = "[findings]\npin.wiped = allow\n"
both_quorums = pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])


def pinned_voter(node, dynamic=False):
    identity.make_voter(node, dynamic)
    pin(node)


@both_modes
def test_a_new_dir_passes_and_is_pinned_once_it_is_used(lab, kraft):
    lab.write_node(kraft)
    pin(lab)
    new = lab.data / "3/kafka"
    identity.format_anew(new, kraft)
    use_dirs(lab, *lab.dirs, new)

    assert_passes(lab)
    assert new not in pins(lab)

    storage.write_log_dir(new, range(10, 11), kraft)
    pin(lab)


@both_modes
def test_a_dir_that_was_taken_out_passes_and_may_come_back_as_a_new_disk(lab, kraft):
    lab.write_node(kraft)
    pin(lab)
    first, second = lab.dirs
    shutil.rmtree(second)

    use_dirs(lab, first)
    assert_passes(lab)
    assert [(entry["path"], entry["reason"]) for entry in identity.state(lab)["retired"]] == [
        (str(second), "out of the config")]

    identity.format_anew(second, kraft)
    use_dirs(lab, first, second)
    assert_passes(lab)


@both_modes
def test_a_drained_dir_passes_and_then_has_no_data_to_miss(lab, kraft):
    lab.write_node(kraft)
    pin(lab)

    identity.drain(lab.dirs[1])
    assert_passes(lab)
    assert pins(lab)[lab.dirs[1]]["partitions"] == 0

    identity.format_anew(lab.dirs[1], kraft)
    assert_passes(lab)


def test_a_dir_that_was_moved_to_another_path_passes(pinned):
    use_dirs(pinned, pinned.dirs[0], pinned.dirs[1].rename(pinned.data / "moved"))

    pin(pinned)
    assert set(pins(pinned)) == set(pinned.dirs)


@pytest.mark.parametrize("spelling", ["{}/", "/{}//"])
def test_another_spelling_of_the_path_does_not_escape_the_pin(pinned, spelling):
    identity.format_anew(pinned.dirs[1])

    result = pinned.gate("--override", f"log.dirs={pinned.dirs[0]},{spelling.format(pinned.dirs[1])}")

    assert (result.status, result.ids) == (2, ["pin.wiped"])


def test_an_upgrade_that_adds_directory_ids_passes_and_they_are_pinned(node):
    for log_dir in node.dirs:
        storage.write_meta(log_dir, directory_id=None)
    pin(node, "--kafka-version", "3.6.2")
    assert pins(node)[node.dirs[1]]["directory_id"] is None
    assert_passes(node)

    for log_dir in node.dirs:
        storage.write_meta(log_dir)

    assert_passes(node)
    assert pins(node)[node.dirs[1]]["directory_id"] == identity.keys(node.dirs[1])["directory.id"]
    assert identity.state(node)["retired"] == []


def test_each_step_of_a_migration_to_kraft_and_of_its_rollback_passes(lab):
    lab.write_node(kraft=False)
    pin(lab)
    zookeeper = lab.config.read_text()
    quorum = "controller.quorum.voters=100@127.0.0.1:9093\ncontroller.listener.names=CONTROLLER\n"
    migrating = zookeeper + quorum + "zookeeper.metadata.migration.enable=true\ninter.broker.protocol.version=3.9\n"
    kraft = zookeeper.replace("broker.id", "node.id").replace("zookeeper.connect", "#") + quorum

    def step(config, meta_version):
        lab.config.write_text(config)
        assert_passes(lab)
        assert [entry["meta_version"] for entry in pins(lab).values()] == [meta_version] * 2

    def write_files(kraft):
        for log_dir in lab.dirs:
            storage.write_meta(log_dir, kraft, directory_id=records.uuid_for(str(log_dir)))

    step(migrating, 0)
    write_files(kraft=False)
    storage.write_metadata_log(lab.dirs[0])
    step(migrating, 0)
    step(kraft + "process.roles=broker\n", 0)
    write_files(kraft=True)
    step(kraft + "process.roles=broker\n", 1)

    step(migrating, 1)
    write_files(kraft=False)
    shutil.rmtree(lab.dirs[0] / storage.METADATA_LOG)
    step(zookeeper, 0)


def test_a_broker_without_a_vote_may_lose_its_metadata_log(pinned):
    shutil.rmtree(pinned.dirs[0] / storage.METADATA_LOG)

    assert_passes(pinned)


@both_quorums
def test_a_voter_that_lost_its_metadata_log_is_unsafe_until_that_is_accepted(node, dynamic):
    pinned_voter(node, dynamic)
    shutil.rmtree(node.dirs[0] / storage.METADATA_LOG)

    result = node.gate()

    finding = result.only("pin.metadata_lost")
    assert (result.status, result.outcome, finding.subject) == (2, "unsafe", str(node.dirs[0]))
    assert node.follow_kwarden(identity.accept_command(finding)).status == 0
    assert_passes(node)


def test_a_voter_whose_metadata_log_has_no_record_left_is_unsafe(node):
    pinned_voter(node)
    log = node.dirs[0] / storage.METADATA_LOG
    (log / storage.segment_name(0)).write_bytes(b"")
    next(log.glob("*.checkpoint")).unlink()

    assert node.gate().finding("pin.metadata_lost").effect == "unsafe"


@both_quorums
def test_a_voter_whose_log_dirs_were_shortened_is_unsafe_until_that_is_accepted(node, dynamic):
    pinned_voter(node, dynamic)
    first, second = node.dirs
    use_dirs(node, second)

    result = node.gate()

    finding = result.finding("pin.metadata_lost")
    assert (result.status, result.outcome, result.ids) == (2, "unsafe", ["pin.metadata_lost", "pin.dropped"])
    assert f"metadata.log.dir={first}" in finding.remedy
    assert_passes(node, "--override", f"metadata.log.dir={first}", "--override", f"log.dirs={second},{first}")
    assert node.gate().status == 2
    assert node.follow_kwarden(identity.accept_command(finding)).status == 0
    if not dynamic:
        # No other voter has the topics of the partitions that are left.
        assert node.gate().ids == ["metadata.topics_lost"]
        node.config.write_text(node.config.read_text().replace("quorum.voters=", "quorum.voters=4@127.0.0.1:9094,"))
    assert_passes(node)


def test_observing_does_not_make_a_voter_forget_its_lost_log(node):
    pinned_voter(node)
    before = pins(node)
    use_dirs(node, node.dirs[1])

    assert node.gate(*identity.OBSERVE).status == 0

    assert pins(node) == before


def test_a_voter_whose_metadata_log_was_moved_to_a_dir_of_its_own_passes(node):
    pinned_voter(node)
    new = node.data / "metadata"
    identity.format_anew(new)
    (node.dirs[0] / storage.METADATA_LOG).rename(new / storage.METADATA_LOG)
    node.configure(f"metadata.log.dir={new}")

    assert_passes(node)
    assert [path for path, entry in pins(node).items() if entry["voter"]] == [new]


def test_a_dynamic_voter_with_another_directory_id_is_unsafe_until_the_old_one_is_back(node):
    pinned_voter(node, dynamic=True)
    before = identity.keys(node.dirs[0])
    storage.write_meta(node.dirs[0], directory_id=identity.OTHER_DIRECTORY_ID)

    result = node.gate()

    finding = result.only("pin.voter_changed")
    assert (result.status, result.outcome) == (2, "unsafe") and before["directory.id"] in finding.message
    assert finding.command is None  # This log has no voter set to confirm the old id.
    assert node.run("meta", "write", node.dirs[0], "--force", f"--cluster-id={storage.CLUSTER_ID}", "--node-id=3",
                    f"--directory-id={before['directory.id']}").status == 0
    assert identity.keys(node.dirs[0]) == before
    assert_passes(node)


def test_a_dynamic_voters_new_directory_id_can_be_accepted(node):
    pinned_voter(node, dynamic=True)
    storage.write_meta(node.dirs[0], directory_id=identity.OTHER_DIRECTORY_ID)

    assert node.follow_kwarden(identity.accept_command(node.gate().only("pin.voter_changed"))).status == 0

    pin(node)


def test_a_dynamic_voter_without_a_directory_id_is_unsafe_until_it_is_repaired(node):
    pinned_voter(node, dynamic=True)
    before = identity.keys(node.dirs[0])
    storage.write_meta(node.dirs[0], directory_id=None)

    result = node.gate()

    assert (result.status, result.outcome) == (2, "unsafe")
    assert node.follow_kwarden(result.only("meta.directory_id_invalid").command).status == 0
    assert identity.keys(node.dirs[0]) == before


@pytest.mark.parametrize("dynamic, index", [(False, 0), (True, 1)], ids=["static voter", "data dir of a dynamic voter"])
def test_a_directory_id_that_no_quorum_knows_may_change(node, dynamic, index):
    pinned_voter(node, dynamic)
    storage.write_meta(node.dirs[index], directory_id=identity.OTHER_DIRECTORY_ID)

    assert_passes(node)


@both_quorums
def test_one_line_lets_a_combined_node_start_on_disks_that_are_wiped_at_every_stop(node, dynamic):
    pinned_voter(node, dynamic)
    for log_dir in node.dirs:
        identity.format_anew(log_dir)
    assert node.gate().status == 2

    node.settings.write_text(node.settings.read_text() + ALLOW_WIPED)
    result = node.gate()

    assert (result.status, result.ids) == (0, ["pin.wiped"] * 2)


def test_that_line_does_not_let_through_a_dir_that_nobody_formatted(pinned):
    pinned.settings.write_text(pinned.settings.read_text() + ALLOW_WIPED)
    identity.wipe(pinned.dirs[1])

    result = pinned.gate()

    assert (result.status, result.finding("meta.missing").effect) == (2, "fails")


def test_that_line_lets_the_next_life_of_a_dynamic_voter_restart(node):
    pinned_voter(node, dynamic=True)
    node.settings.write_text(node.settings.read_text() + ALLOW_WIPED)
    identity.format_anew(node.dirs[0])
    assert node.gate().status == 0
    storage.write_metadata_log(node.dirs[0])
    storage.write_vote(node.dirs[0])

    result = node.gate()

    assert result.status == 0, result
