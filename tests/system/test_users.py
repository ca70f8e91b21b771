"""kwarden looks as the broker's user, and says so when it cannot."""

import os

import pytest

from sample import storage
from support import host

AS_BROKER = ("--user", host.BROKER.pw_name)


@pytest.fixture
def foreign_file(node):
    """A segment that root has left deep in the second log dir."""
    path = node.dirs[1] / "orders-3" / storage.segment_name(0)
    os.chown(path, 0, 0)
    node.kept_by_root.add(path)
    return path


def test_a_file_that_the_broker_may_not_write_is_found_and_the_remedy_mends_it(node):
    path = node.dirs[1] / "orders-3" / storage.segment_name(0)
    path.chmod(0o444)

    finding = node.gate().only("access.denied")
    assert (finding.subject, finding.effect) == (str(path), "degraded")
    assert finding.remedy.startswith(f"Give {node.dirs[1]} and everything in it to user {host.BROKER.pw_name}, ")
    path.chmod(0o644)

    assert node.gate().ids == []


def test_many_closed_files_are_one_finding(node):
    for path in node.dirs[1].glob("orders-*/*"):
        path.chmod(0)

    assert node.gate().only("access.denied").effect == "degraded"


def test_a_closed_directory_above_the_log_dir_is_named(node):
    (node.data / "2").chmod(0o600)

    assert node.gate().only("access.denied").subject == str(node.data / "2")


@pytest.mark.needs_root
@pytest.mark.parametrize("user", [host.BROKER.pw_name, host.BROKER.pw_uid], ids=["name", "number"])
def test_root_looks_as_the_named_user(node, foreign_file, user):
    finding = node.gate("--user", user, uid=0).only("access.denied")

    assert finding.subject == str(foreign_file)
    assert host.BROKER.pw_name in finding.message and "uid 0" in finding.message


@pytest.mark.needs_root
def test_a_check_by_root_looks_as_the_owner_of_the_log_dirs(node, foreign_file):
    result = node.check(uid=0)

    assert (result.outcome, result.ids) == ("degraded", ["access.denied", "user.assumed"])
    assert host.BROKER.pw_name in result.finding("user.assumed").message


@pytest.mark.needs_root
def test_a_gate_run_by_root_warns_that_the_broker_will_be_root(node, foreign_file):
    result = node.gate(uid=0)

    assert (result.status, result.outcome, result.only("user.root").severity) == (0, "starts", "warning")


@pytest.mark.needs_root
def test_roots_groups_are_not_lent_to_the_broker(node, foreign_file):
    foreign_file.chmod(0o660)

    result = node.gate(*AS_BROKER, uid=0, under=[host.tool("setpriv"), "--groups=0"])

    assert result.only("access.denied").subject == str(foreign_file)


@pytest.mark.needs_root
def test_the_brokers_group_counts(node, foreign_file):
    os.chown(foreign_file, 0, host.BROKER.pw_gid)
    foreign_file.chmod(0o660)

    assert node.gate(*AS_BROKER, uid=0).ids == []


@pytest.mark.needs_root
def test_an_acl_that_lets_the_broker_in_counts(node, foreign_file):
    host.call("setfacl", "-m", f"u:{host.BROKER.pw_name}:rw", foreign_file)

    assert node.gate().ids == []


@pytest.mark.needs_root
def test_an_acl_that_keeps_the_broker_out_counts(node, foreign_file):
    foreign_file.chmod(0o666)
    host.call("setfacl", "-m", f"u:{host.BROKER.pw_name}:r", foreign_file)

    assert node.gate().only("access.denied").subject == str(foreign_file)


def test_an_immutable_segment_is_found_although_its_mode_allows_writing(lab, mounts):
    mounts.node_on_disks()
    path = lab.dirs[1] / "orders-3" / storage.segment_name(0)
    host.call("chattr", "+i", path)

    assert lab.gate().only("access.denied").subject == str(path)


@pytest.mark.needs_root
@pytest.mark.parametrize("mode", [0o700, 0o755], ids=oct)
def test_a_check_by_somebody_else_cannot_tell(node, mode):
    for log_dir in node.dirs:
        log_dir.chmod(mode)

    result = node.check(uid=host.STRANGER_UID)

    assert (result.status, result.only("user.not_broker").effect) == (3, "unknown")


@pytest.mark.parametrize("user", ["root", "no-such-user"])
def test_a_user_that_cannot_be_assumed_is_said_and_does_not_block(node, user):
    (node.dirs[0] / "meta.properties").chmod(0)

    result = node.gate("--user", user)

    assert (result.status, result.outcome) == (0, "unknown")
    assert user in result.only("user.not_broker").message
