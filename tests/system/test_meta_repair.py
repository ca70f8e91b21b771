"""What `meta repair` restores, and from which source."""

import os

import pytest

from sample import storage
from support.trees import describe_tree

from . import identity
from .identity import META, assert_passes, both_modes, damage, keys, pin, restore

each_damage = pytest.mark.parametrize("kind", identity.DAMAGE)


@both_modes
@each_damage
def test_the_pins_alone_restore_every_file(lab, kraft, kind):
    lab.write_node(kraft)
    pin(lab)
    before = [damage(log_dir, kind) for log_dir in lab.dirs]

    written = restore(lab)

    assert [keys(log_dir) for log_dir in lab.dirs] == before
    assert all("the pin of" in entry["sources"]["cluster_id"] for entry in written)
    assert_passes(lab)


@both_modes
@each_damage
def test_without_a_pin_a_sibling_gives_the_cluster_id_and_only_kraft_gets_a_fresh_directory_id(lab, kraft, kind):
    lab.write_node(kraft)
    before = damage(lab.dirs[1], kind)
    sibling = describe_tree(lab.dirs[0])

    [entry] = restore(lab)

    assert keys(lab.dirs[1]) == {**before, **({"directory.id": entry["directory_id"]} if kraft else {})}
    assert (entry["fresh_directory_id"], entry["sources"]["cluster_id"]) == (kraft, str(lab.dirs[0] / META))
    assert describe_tree(lab.dirs[0]) == sibling
    assert_passes(lab)


def test_without_apply_it_prints_each_value_with_its_source_and_writes_nothing(pinned):
    before = damage(pinned.dirs[1])
    footprint = identity.footprint(pinned)

    result = pinned.repair(text=True)

    lines = {line.split()[0]: line for line in result.stdout.splitlines() if line.strip()}
    assert result.status == 0 and "--apply" in result.stdout
    assert all(lines[key].split()[1] == value for key, value in before.items())
    assert "the config" in lines["node.id"] and f"the pin of {pinned.dirs[1]}" in lines["directory.id"]
    assert [entry["written"] for entry in pinned.repair().report["dirs"]] == [False]
    assert identity.footprint(pinned) == footprint


def test_the_plan_says_that_a_directory_id_will_be_fresh(node):
    damage(node.dirs[1])

    assert "fresh" in node.repair(text=True).stdout


def test_a_healthy_node_is_left_alone(pinned):
    before = identity.footprint(pinned)

    assert restore(pinned) == []

    assert identity.footprint(pinned) == before


def test_the_option_gives_the_cluster_id_and_each_dir_gets_a_directory_id_of_its_own(node):
    for log_dir in node.dirs:
        damage(log_dir)

    written = restore(node, "--cluster-id", storage.CLUSTER_ID)

    assert {entry["sources"]["cluster_id"] for entry in written} == {"--cluster-id"}
    assert len({keys(log_dir)["directory.id"] for log_dir in node.dirs}) == 2
    assert_passes(node)


REMAINS = {
    "bad escape": lambda text: text + b"\\u12\n",
    "bad version": lambda text: text.replace(b"version=1", b"version=\xb1"),
    "bad node id": lambda text: text.replace(b"node.id=3", b"node.id=\x01"),
    "zeroed head": lambda text: bytes(text.index(b"cluster.id")) + text[text.index(b"cluster.id"):],
    "no last newline": lambda text: text.replace(b"node.id=3\n", b"").rstrip(),
}


@pytest.mark.parametrize("spoil", REMAINS.values(), ids=REMAINS)
def test_what_is_left_of_the_file_gives_its_ids(lab, spoil):
    del lab.dirs[1]
    lab.write_node()
    path, before = lab.dirs[0] / META, keys(lab.dirs[0])
    path.write_bytes(spoil(path.read_bytes()))

    [entry] = restore(lab)

    assert keys(lab.dirs[0]) == before and "what is left" in entry["sources"]["directory_id"]


@pytest.mark.parametrize("length", [15, 55, 79], ids=["in the cluster id", "in the directory id", "in the node id"])
@pytest.mark.parametrize("padding", [0, 50], ids=["cut", "zeroed"])
def test_a_value_that_was_cut_short_is_no_source(lab, length, padding):
    lab.write_node()
    lab.configure("node.id=345", without="node.id")
    for log_dir in lab.dirs:
        storage.write_meta(log_dir, node_id=345)
    pin(lab)
    before = keys(lab.dirs[1])
    as_kafka_sorts_them = "".join(f"{key}={value}\n" for key, value in sorted(before.items()))
    (lab.dirs[1] / META).write_bytes(as_kafka_sorts_them[:length].encode() + bytes(padding))

    restore(lab)

    assert keys(lab.dirs[1]) == before


@pytest.mark.parametrize("directory_id", ["short", "A" * 22], ids=["malformed", "reserved"])
def test_a_bad_directory_id_is_replaced_by_the_pins(pinned, directory_id):
    before = keys(pinned.dirs[1])
    storage.write_meta(pinned.dirs[1], directory_id=directory_id)

    restore(pinned)

    assert keys(pinned.dirs[1]) == before


def test_the_temporary_file_that_kafka_left_gives_the_ids(node):
    before = keys(node.dirs[1])
    (node.dirs[1] / META).rename(node.dirs[1] / f"{META}.tmp")

    restore(node)

    assert keys(node.dirs[1]) == before


def test_a_voters_vote_for_itself_gives_its_directory_id(node):
    identity.make_voter(node, dynamic=True)
    before = damage(node.dirs[0])
    storage.write_vote(node.dirs[0], storage.NODE_ID, before["directory.id"])

    [entry] = restore(node)

    assert keys(node.dirs[0]) == before and "quorum-state" in entry["sources"]["directory_id"]


def test_a_generated_broker_id_comes_from_the_sibling(lab):
    lab.write_node(kraft=False)
    lab.configure(without="broker.id")
    before = damage(lab.dirs[1])

    restore(lab)

    assert keys(lab.dirs[1]) == before


def test_a_cluster_id_that_is_no_uuid_comes_back_as_it_was(node):
    for log_dir in node.dirs:
        storage.write_meta(log_dir, cluster_id="my-cluster")
    pin(node)
    before = [damage(log_dir) for log_dir in node.dirs]

    restore(node)

    assert [keys(log_dir) for log_dir in node.dirs] == before


@pytest.mark.parametrize("with_pin", [False, True], ids=["no pin", "pin"])
def test_a_kafka_that_has_no_directory_ids_gets_none(node, with_pin):
    node.version = "3.6.2"
    for log_dir in node.dirs:
        storage.write_meta(log_dir, directory_id=None)
    if with_pin:
        pin(node)
    before = damage(node.dirs[1])

    restore(node)

    assert keys(node.dirs[1]) == before
    assert_passes(node)


@pytest.mark.parametrize("sibling_version, id_key", [("0", "broker.id"), ("1", "node.id")])
def test_a_node_that_has_moved_to_kraft_since_its_pin_gets_its_siblings_version(lab, sibling_version, id_key):
    lab.write_node(kraft=False)
    pin(lab)
    lab.config.write_text(lab.config.read_text().replace("broker.id", "node.id").replace("zookeeper.connect", "#"))
    lab.configure("process.roles=broker", "controller.quorum.voters=100@127.0.0.1:9093",
                  "controller.listener.names=CONTROLLER")
    storage.write_meta(lab.dirs[0], kraft=sibling_version == "1")
    damage(lab.dirs[1])

    restore(lab)

    assert (keys(lab.dirs[1])["version"], keys(lab.dirs[1])[id_key]) == (sibling_version, "3")
    assert_passes(lab)


def test_a_migrating_broker_gets_version_0_with_its_directory_id(lab):
    lab.write_node(kraft=False)
    storage.write_meta(lab.dirs[1], kraft=False, directory_id=identity.OTHER_DIRECTORY_ID)
    pin(lab)
    before = damage(lab.dirs[1])

    restore(lab)

    assert keys(lab.dirs[1]) == before


@pytest.mark.parametrize("damaged", [[1], [1, 2]], ids=["one file", "both files"])
def test_disks_that_have_traded_places_get_their_own_ids(lab, mounts, damaged):
    second, third = mounts.node_on_three_disks()
    pin(lab)
    second.trade_places(third)
    before = [damage(lab.dirs[index]) for index in damaged]

    restore(lab)

    assert [keys(lab.dirs[index]) for index in damaged] == before
    assert_passes(lab)


def test_data_that_was_copied_without_its_file_gets_its_id_back(lab, mounts):
    disk = mounts.disk(lab.data / "2")
    lab.write_node()
    pin(lab)
    before = damage(lab.dirs[1], "missing")
    mounts.copy_to_new_disk(disk)

    identity.assert_refused(lab, "another broker's disk")
    restore(lab, "--force")

    assert keys(lab.dirs[1]) == before


def test_a_dir_that_has_moved_to_another_path_gets_its_id_back(pinned):
    before = damage(pinned.dirs[1])
    identity.use_dirs(pinned, pinned.dirs[0], pinned.dirs[1].rename(pinned.data / "moved"))

    restore(pinned)

    assert keys(pinned.dirs[1]) == before


def test_a_dead_data_disk_does_not_keep_the_others_from_being_repaired(lab, mounts):
    dead, _ = mounts.node_on_three_disks("xfs")
    pin(lab)
    before = damage(lab.dirs[2])
    dead.shut_down()

    restore(lab)

    assert keys(lab.dirs[2]) == before


def test_corrupt_pins_are_said_to_be_no_source(pinned):
    for name in ("pins.json", "pins.copy.json"):
        (pinned.state / name).write_text("{")
    damage(pinned.dirs[1])

    result = pinned.repair()

    assert result.status == 0 and "damaged" in result.report["notes"][0]["message"]


@each_damage
def test_the_command_in_the_remedy_works_as_printed(pinned, kind):
    before = damage(pinned.dirs[1], kind)
    [finding] = pinned.gate().findings

    assert pinned.follow_kwarden(finding.command).status == 0

    assert keys(pinned.dirs[1]) == before


def test_that_command_carries_the_overrides_that_matter_and_no_secret(pinned):
    pinned.configure(without="log.dirs")
    before = damage(pinned.dirs[1])

    result = pinned.gate("--override", f"log.dirs={pinned.dirs[0]},{pinned.dirs[1]}",
                         "--override", "ssl.key.password=hunter2",
                         "--override", 'listener.name.a.plain.sasl.jaas.config=x required password="hunter2";')

    assert "hunter2" not in result.stdout + result.stderr
    assert pinned.follow_kwarden(result.only("meta.empty").command).status == 0
    assert keys(pinned.dirs[1]) == before


def test_that_command_works_with_odd_names(node):
    odd = node.dirs[1].rename(node.data / "it's 50%\n\x1b$x")
    node.configure(f"log.dirs={node.dirs[0]},{node.data}/it's 50%\\n\\u001b$x", without="log.dirs")
    node.config = node.config.rename(node.root / os.fsdecode(b"-'\n\xff `x`.properties"))
    node.state = node.state.rename(node.root / os.fsdecode(b"$(state) \xff"))
    assert_passes(node)
    before = damage(odd)

    result = node.follow_kwarden(node.gate().only("meta.empty").command)

    assert result.status == 0 and "\x1b" not in result.stdout + result.stderr
    assert keys(odd) == before
