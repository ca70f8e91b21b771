"""Giving files back to the broker's user: all that root changes, and all that it must leave alone."""

import os

import pytest

from support import host

from . import cures, damage, identity
from .cures import assert_changes_nothing, contents, fix, give_to_root, mend, steps, undo
from .identity import AS_BROKER

pytestmark = pytest.mark.needs_root


def owners(top):
    return {path.lstat().st_uid for path in (top, *top.rglob("*")) if path.name != cures.OWNERS}


@pytest.fixture
def outside(node):
    """A directory of root's, with a file in it, that no cure may touch."""
    path = node.data / "etc"
    path.mkdir()
    (path / "shadow").write_text("secret")
    (path / "shadow").chmod(0o400)
    give_to_root(node, path)
    return path


@pytest.mark.parametrize("part", ["orders-1", "."], ids=["a partition", "a log dir"])
def test_what_a_broker_run_as_root_has_left_is_given_back(node, part):
    top = node.dirs[1] / part
    give_to_root(node, top)
    top.chmod(0o700)
    damage.segment(node).chmod(0o400)
    before = contents(node)

    assert steps(mend(node, *AS_BROKER, uid=0)) == ["give_back"]

    assert owners(node.dirs[1]) == {host.BROKER.pw_uid} and node.gate().ids == []
    undo(node, before, *AS_BROKER, uid=0)


def test_only_root_takes_back_a_run_that_has_changed_owners(node):
    cures.spoil(node, "leader epochs")
    give_to_root(node, node.dirs[1] / "orders-3")
    before = contents(node)
    mend(node, *AS_BROKER, uid=0)

    refusal = assert_changes_nothing(node, lambda: fix(node, "--undo"))

    assert refusal.status == 2 and "Run this as root" in refusal["error"]
    undo(node, before, *AS_BROKER, uid=0)


def test_a_lock_is_given_back_that_kafka_would_not_reach_for_another_fault(lab):
    lab.write_node(False)
    (lab.dirs[1] / "meta.properties").write_text((lab.dirs[0] / "meta.properties").read_text() + "version=2\n")
    (lab.dirs[1] / ".lock").touch(0o400)

    assert steps(mend(lab, *AS_BROKER, uid=0)) == ["give_back", "restore_meta"]


def test_other_cures_follow_as_the_brokers_user(node):
    cures.spoil(node, "torn tail", "foreign directory", "leader epochs", "two copies")
    for log_dir in node.dirs:
        give_to_root(node, log_dir)
    before = contents(node)

    mend(node, *AS_BROKER, uid=0)

    assert {path.lstat().st_uid for path in cures.set_aside(node)} == {host.BROKER.pw_uid}
    undo(node, before, *AS_BROKER, uid=0)


def test_a_foreign_directory_of_roots_is_set_aside(node):
    cures.spoil(node, "foreign directory")
    give_to_root(node, node.dirs[1] / "orders-1.bak")
    before = contents(node)

    assert "as root" in assert_changes_nothing(node, lambda: fix(node, "--apply"))["steps"][0]["reason"]
    assert steps(mend(node, *AS_BROKER, uid=0)) == ["set_aside"]

    undo(node, before, *AS_BROKER, uid=0)


def test_no_link_is_followed_out_of_the_log_dir(node, outside):
    (damage.victim(node) / "note").symlink_to(outside / "shadow")
    (damage.victim(node) / "notes").symlink_to(outside)
    (node.dirs[1] / "orders-9").symlink_to(outside)
    (node.dirs[1] / cures.OWNERS).symlink_to(outside / "shadow")
    (node.dirs[1] / "backup").mkdir()
    (node.dirs[1] / "backup/etc").symlink_to(outside)
    (node.dirs[1] / "README").touch()
    give_to_root(node, node.dirs[1])
    before = contents(node, outside)

    fix(node, "--apply", *AS_BROKER, uid=0)

    assert damage.segment(node).stat().st_uid == host.BROKER.pw_uid
    assert (contents(node, outside), owners(outside), (node.dirs[1] / "README").stat().st_uid) == (before, {0}, 0)


def test_a_file_with_a_second_name_keeps_its_owner_and_mode(node, outside):
    damage.segment(node, suffix="index").unlink()
    os.link(outside / "shadow", damage.segment(node, suffix="index"))
    give_to_root(node, damage.victim(node))
    before = contents(node, outside)

    result = fix(node, "--apply", *AS_BROKER, uid=0)

    assert (result.status, steps(result), contents(node, outside)) == (2, ["give_back failed"], before)
    assert "second hard link" in result["steps"][0]["reason"]
    assert damage.segment(node).stat().st_uid == host.BROKER.pw_uid and "Nothing was changed" not in result["summary"]


@pytest.mark.parametrize("mode", [0o755, 0o700])
def test_a_directory_that_is_no_log_dir_is_not_given_away(node, outside, mode):
    (outside / "apache-2").mkdir()
    give_to_root(node, outside)
    outside.chmod(mode)
    identity.use_dirs(node, *node.dirs, outside)
    before = identity.footprint(node)[0]

    result = fix(node, "--apply", *AS_BROKER, uid=0)

    after = identity.footprint(node)[0]
    assert result.status == 2 and owners(outside) == {0} and after.keys() == before.keys()
    assert all(after[path] == before[path] for path in (outside, *outside.iterdir()))


def test_nor_is_the_log_dir_of_another_user(node):
    host.call("chown", "-R", host.STRANGER_UID, node.dirs[1])

    result = assert_changes_nothing(node, lambda: fix(node, "--apply", *AS_BROKER, uid=0))

    assert (result.status, result["steps"]) == (2, [])


@pytest.mark.parametrize("part", ["orders-1", "."], ids=["a partition", "a log dir"])
def test_without_root_it_says_what_needs_root(node, part):
    give_to_root(node, node.dirs[1] / part)

    result = assert_changes_nothing(node, lambda: fix(node, "--apply"))

    assert (result.status, steps(result)) == (2, ["give_back failed"])
    assert "as root" in result["steps"][0]["reason"]
