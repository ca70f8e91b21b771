"""What is pinned and when, and whose pins count."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from sample import storage
from support.lab import Lab
from support.processes import processes_naming
from support.wait import wait_until

from . import identity
from .identity import OBSERVE, assert_passes, both_modes, pin, pins


@both_modes
def test_a_pin_has_the_identity_and_what_the_dir_held(lab, kraft):
    lab.write_node(kraft)

    pin(lab)

    for log_dir, entry in pins(lab).items():
        expected = {"cluster_id": storage.CLUSTER_ID, "node_id": storage.NODE_ID, "meta_version": int(kraft),
                    "directory_id": identity.keys(log_dir).get("directory.id"), "partitions": 3, "voter": False,
                    "metadata_log": kraft and log_dir == lab.dirs[0]}
        assert {key: entry[key] for key in expected} == expected


def test_a_mistake_in_provisioning_does_not_become_the_truth(node):
    for log_dir in node.dirs:
        identity.format_anew(log_dir, cluster_id=identity.OTHER_CLUSTER_ID)
    assert_passes(node)
    assert pins(node) == {}

    for log_dir in node.dirs:
        identity.format_anew(log_dir)

    assert_passes(node)


def test_a_dir_with_only_metadata_records_is_pinned_and_an_unused_one_is_not(lab):
    lab.write_node(partitions=0)

    assert_passes(lab)

    assert list(pins(lab)) == [lab.dirs[0]]


@pytest.mark.parametrize("options, status, healthy", [((), 2, 0), (OBSERVE, 0, 1)], ids=["blocking", "observing"])
def test_a_dir_that_would_fail_is_not_pinned_and_a_blocked_start_pins_none(node, options, status, healthy):
    (node.dirs[1] / "backup").mkdir()

    assert node.gate(*options).status == status

    assert list(pins(node)) == node.dirs[:healthy]


def test_a_gate_that_a_policy_makes_block_pins_nothing(node):
    (node.dirs[1] / storage.MARKER).unlink()

    assert node.gate("--set", "findings.shutdown.unclean=block").status == 2

    assert pins(node) == {}


def test_a_gate_that_only_observes_pins_a_healthy_node(node):
    pin(node, *OBSERVE)


def test_an_unclean_shutdown_does_not_keep_a_dir_from_being_pinned(node):
    (node.dirs[1] / storage.MARKER).unlink()

    assert node.gate().status == 0

    assert set(pins(node)) == set(node.dirs)


def test_a_dir_that_goes_offline_is_not_pinned_and_its_sibling_is(node):
    (node.dirs[1] / "orders-1" / storage.segment_name(0)).chmod(0)

    assert node.gate().outcome == "degraded"

    assert list(pins(node)) == [node.dirs[0]]


def swap_all(node):
    for log_dir in node.dirs:
        storage.write_meta(log_dir, cluster_id=identity.OTHER_CLUSTER_ID)


SUSPECT = {
    "formatted anew": lambda node: identity.format_anew(node.dirs[1]),
    "swapped": swap_all,
    "empty file": lambda node: identity.damage(node.dirs[1]),
    "garbled file": lambda node: identity.damage(node.dirs[1], "garbled"),
    "closed": lambda node: node.dirs[1].chmod(0),
}


@pytest.mark.parametrize("spoil", SUSPECT.values(), ids=SUSPECT)
def test_a_suspect_dir_that_is_let_through_keeps_its_pin(pinned, spoil):
    before = identity.state(pinned)
    spoil(pinned)

    result = pinned.gate(*OBSERVE)

    assert result.status == 0 and result.outcome != "starts"
    assert identity.state(pinned) == before


def test_check_makes_no_pin_and_no_state_dir(node):
    node.check()
    assert list(node.state.iterdir()) == []

    node.state.rmdir()
    node.check()
    assert not node.state.exists()


def test_check_reads_the_pins_and_leaves_them_alone(pinned):
    identity.drain(pinned.dirs[0])
    identity.format_anew(pinned.dirs[1])
    before = identity.footprint(pinned)

    result = pinned.check()

    assert (result.status, result.outcome, result.ids) == (2, "unsafe", ["pin.wiped"])
    assert identity.footprint(pinned) == before


def test_an_unchanged_node_leaves_the_pins_untouched(pinned):
    before = identity.footprint(pinned)

    assert_passes(pinned)

    assert identity.footprint(pinned) == before


@pytest.fixture(params=["host name", "machine id"])
def clone(request, node, mounts):
    """A broker whose pins came with its image."""
    mounts.set_host_name("image")
    mounts.set_machine_id("1" * 32)
    pin(node)
    if request.param == "host name":
        mounts.set_host_name("clone")
    else:
        mounts.set_machine_id("2" * 32)
    return node


def test_another_machines_pins_only_warn_and_are_replaced_by_this_ones(clone):
    swap_all(clone)

    result = clone.gate()

    assert (result.status, result.outcome, result.only("pin.foreign").severity) == (0, "starts", "warning")
    assert_passes(clone)
    assert {entry["cluster_id"] for entry in pins(clone).values()} == {identity.OTHER_CLUSTER_ID}


@pytest.mark.parametrize("clone", ["machine id"], indirect=True)
def test_another_machines_pins_never_repair(clone):
    before = [identity.damage(log_dir) for log_dir in clone.dirs]

    assert clone.gate("--set", "gate.repair=yes").status == 2
    identity.assert_refused(clone, "--cluster-id")
    identity.restore(clone, "--cluster-id", storage.CLUSTER_ID)

    assert identity.keys(clone.dirs[1])["directory.id"] != before[1]["directory.id"]


def test_a_domain_that_is_added_to_the_host_name_does_not_make_another_machine(node, mounts):
    mounts.set_host_name("kafka-3")
    pin(node)
    mounts.set_host_name("kafka-3.example.org")
    identity.format_anew(node.dirs[1])

    assert node.gate().ids == ["pin.wiped"]


def test_the_machine_id_itself_is_not_stored(node, mounts):
    mounts.set_machine_id("1234abcd" * 4)

    pin(node)

    assert "1234abcd" not in (node.state / "pins.json").read_text()


def neighbour(lab, node_id, cluster_id=storage.CLUSTER_ID):
    """Another broker on this host, with the same state dir."""
    root = lab.root / f"node-{node_id}"
    root.mkdir()
    other = Lab(root, lab.binary, lab.cleanup)
    other.state = lab.state
    other.write_node()
    other.configure(f"node.id={node_id}", without="node.id")
    for log_dir in other.dirs:
        storage.write_meta(log_dir, node_id=node_id, cluster_id=cluster_id)
    return other


@pytest.mark.parametrize("ids", [(4,), (storage.NODE_ID, identity.OTHER_CLUSTER_ID)], ids=["one cluster", "two"])
def test_two_nodes_that_share_a_state_dir_keep_their_pins(pinned, ids):
    other = neighbour(pinned, *ids)

    pin(other)
    pin(pinned)

    assert set(pins(pinned)) == {*pinned.dirs, *other.dirs}


def test_a_new_controller_is_not_held_to_the_pin_of_another_clusters_controller_with_its_id(node):
    identity.make_voter(node)
    pin(node)
    other = neighbour(node, storage.NODE_ID, identity.OTHER_CLUSTER_ID)
    identity.make_voter(other)
    shutil.rmtree(other.dirs[0] / storage.METADATA_LOG)
    for log_dir in other.dirs:
        identity.drain(log_dir)

    assert_passes(other)


def test_gates_that_run_at_once_lose_none_of_each_others_pins(node):
    nodes = [node, *(neighbour(node, node_id) for node_id in range(4, 9))]
    node.hand_over()

    with ThreadPoolExecutor(len(nodes)) as pool:
        list(pool.map(assert_passes, nodes))

    assert set(pins(node)) == {log_dir for each in nodes for log_dir in each.dirs}


@pytest.mark.parametrize("name", ["pins.json", "pins.copy.json"])
def test_first_pins_that_are_half_saved_do_not_look_like_damage(node, inject, name):
    inject("sync_error", node.state / f".{name}")
    assert "pin.unavailable" in node.gate().ids

    inject("none")
    assert_passes(node)


def test_a_dir_on_a_disk_that_hangs_keeps_its_pin(pinned, inject):
    before = pins(pinned)
    inject("stall", pinned.dirs[1])

    result = pinned.gate("--set", "gate.timeout=1s", troubled=True)

    assert result.status == 0 and "pin.wiped" not in result.ids
    assert pins(pinned) == before
    wait_until(lambda: not processes_naming(pinned.config), "the workers have ended")
