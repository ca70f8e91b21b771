"""`accept` clears a refusal after a planned replacement."""

import pytest

from sample import storage
from support import host

from . import identity
from .identity import accept_command, assert_passes, both_modes, pin, pins


def assert_needs_force(lab, words, *arguments):
    before = identity.footprint(lab)
    result = lab.run("accept", *arguments)
    assert result.status == 2 and "--force" in result.stderr and words in result.stderr, result
    assert identity.footprint(lab) == before


@both_modes
def test_the_command_in_the_refusal_clears_it(lab, kraft):
    lab.write_node(kraft)
    pin(lab)
    identity.format_anew(lab.dirs[1], kraft)

    result = lab.gate()
    command = accept_command(result.only("pin.wiped"))

    assert command in result.stderr and "--force" not in command
    assert lab.follow_kwarden(command).status == 0
    assert_passes(lab)


def test_it_keeps_the_old_pin_as_history_and_touches_nothing_else(pinned):
    before = pins(pinned)
    identity.format_anew(pinned.dirs[1])
    data, _ = identity.footprint(pinned)

    assert pinned.run("accept", pinned.dirs[1]).status == 0

    [retired] = identity.state(pinned)["retired"]
    assert retired == {**before.pop(pinned.dirs[1]), "reason": "accepted", "retired": retired["retired"]}
    assert pins(pinned) == before and identity.footprint(pinned)[0] == data


@both_modes
def test_it_names_formatting_as_a_step_where_kafka_needs_that(lab, kraft):
    lab.write_node(kraft)
    pin(lab)
    identity.wipe(lab.dirs[1])

    result = lab.run("accept", lab.dirs[1])

    assert result.status == 0 and "tart the node" in result.stdout
    assert (f"format --ignore-formatted --cluster-id={storage.CLUSTER_ID}" in result.stdout) == kraft
    assert lab.gate().ids == (["meta.missing"] if kraft else [])


def test_all_accepts_a_host_that_is_put_to_a_new_use(pinned):
    for log_dir in pinned.dirs:
        storage.write_meta(log_dir, cluster_id=identity.OTHER_CLUSTER_ID)
    assert pinned.gate().ids == ["pin.swapped"] * 2

    assert pinned.run("accept", "--all").status == 0

    pin(pinned)
    assert [entry["cluster_id"] for entry in identity.state(pinned)["retired"]] == [storage.CLUSTER_ID] * 2


def test_accepting_one_dir_leaves_the_refusal_of_the_other(pinned):
    for log_dir in pinned.dirs:
        identity.format_anew(log_dir)

    pinned.run("accept", pinned.dirs[0])

    assert pinned.gate().only("pin.wiped").subject == str(pinned.dirs[1])


def test_a_path_that_looks_unmounted_needs_force(lab, mounts):
    disk = mounts.disk(lab.data / "2")
    lab.write_node(kraft=False)
    pin(lab)
    disk.unmount()

    assert_needs_force(lab, "unmounted", lab.dirs[1])
    assert_needs_force(lab, "unmounted", "--all")

    assert lab.follow_kwarden(accept_command(lab.gate().only("mount.missing"))).status == 0
    assert lab.gate().status == 0


def test_a_path_that_fstab_shows_to_be_unmounted_needs_force(pinned):
    pinned.fstab.write_text(f"LABEL=kafka {pinned.data}/2 xfs defaults 0 0\n")

    assert_needs_force(pinned, "unmounted", pinned.dirs[1])


def test_a_replaced_disk_that_is_mounted_needs_no_force(lab, mounts):
    disk = mounts.disk(lab.data / "2")
    lab.write_node()
    pin(lab)
    disk.wipe()

    result = lab.run("accept", lab.dirs[1])

    assert result.status == 0 and "create it" in result.stdout


@pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])
def test_a_voters_metadata_dir_needs_force_and_its_data_dir_does_not(node, dynamic):
    identity.make_voter(node, dynamic)
    pin(node)
    old_id = identity.keys(node.dirs[0])["directory.id"]
    identity.wipe(node.dirs[0])

    assert_needs_force(node, "controller", node.dirs[0])
    assert_needs_force(node, "controller", "--all")
    assert node.run("accept", node.dirs[1]).status == 0

    result = node.follow_kwarden(accept_command(node.gate().finding("pin.wiped")))
    assert result.status == 0 and pins(node) == {}
    assert (f"--controller-directory-id {old_id}" in result.stdout) == dynamic


@pytest.mark.parametrize("path", ["data/2/kafka", "data/2/kafka/", "./data/2/kafka"])
def test_the_dir_may_be_given_as_a_shell_completes_it(pinned, path):
    assert pinned.run("accept", path).status == 0

    assert list(pins(pinned)) == [pinned.dirs[0]]


def test_a_dir_without_a_pin_is_said_together_with_those_that_have_one(pinned):
    result = pinned.run("accept", pinned.data / "2")

    assert result.status == 1 and str(pinned.dirs[1]) in result.stderr
    assert set(pins(pinned)) == set(pinned.dirs)


@pytest.mark.parametrize("arguments", [(), ("a", "b"), ("--all", "a")], ids=["none", "two", "both"])
def test_it_takes_one_dir_or_all(pinned, arguments):
    assert pinned.run("accept", *arguments).status == 3

    assert set(pins(pinned)) == set(pinned.dirs)


@pytest.mark.needs_root
def test_somebody_who_may_not_write_the_pins_is_not_told_that_it_was_accepted(pinned):

    result = pinned.run("accept", pinned.dirs[1], uid=host.STRANGER_UID)

    assert (result.status, result.stdout) == (2, "")
    assert set(pins(pinned)) == set(pinned.dirs)


def test_the_command_works_for_an_oddly_named_dir_and_state_dir(node):
    odd = node.dirs[1].rename(node.data / "it's 50%\n\x1b$x")
    node.state = node.state.rename(node.root / "a $(state) 'dir'")
    node.configure(f"log.dirs={node.dirs[0]},{node.data}/it's 50%\\n\\u001b$x", without="log.dirs")
    assert_passes(node)
    identity.format_anew(odd)

    result = node.follow_kwarden(accept_command(node.gate().only("pin.wiped")))

    assert result.status == 0 and "\x1b" not in result.stdout
    assert_passes(node)
