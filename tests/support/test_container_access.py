"""Only a container that the test has started is entered."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from . import Refused, container_access
from .processes import Process

pytestmark = pytest.mark.needs_root

LEADER = "import os, sys; os.chroot(sys.argv[1]); print(flush=True); sys.stdin.read()"


def start(lab, tree, namespaces=("--mount", "--pid", "--net")):
    """Return the starter and the leader of a stand-in for a container."""
    starter = Process(["unshare", *namespaces, "--kill-child", sys.executable, "-c", LEADER, tree],
                      stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    lab.cleanup.callback(starter.kill)
    starter.stdout.readline()
    return starter, int(Path(f"/proc/{starter.pid}/task/{starter.pid}/children").read_text())


def assert_refused(reason, *arguments):
    with pytest.raises(Refused, match=reason), container_access.opened(*arguments):
        pass


def test_the_leader_of_another_container_is_refused(lab):
    assert_refused("not a child", start(lab, lab.state)[0], start(lab, lab.state)[1], lab.state)


def test_a_process_that_shares_a_namespace_with_the_test_is_refused(lab):
    assert_refused("no net namespace", *start(lab, lab.state, ["--mount", "--pid"]), lab.state)


def test_a_root_that_is_not_the_tests_tree_is_refused(lab, decoy_dir):
    started = start(lab, decoy_dir)

    assert_refused("the root of", *started, lab.state)
    assert_refused("not in a scratch directory", *started, decoy_dir)


def test_a_path_that_leads_out_is_refused(lab, decoy_dir):
    (lab.state / "link").symlink_to(decoy_dir)

    with container_access.opened(*start(lab, lab.state), lab.state) as access:
        access.path("/file").touch()
        for path in ("/link/kept", "/../fstab"):
            with pytest.raises(Refused):
                access.path(path)

    assert (lab.state / "file").exists()


def test_a_container_that_has_ended_is_refused(lab):
    starter, leader = start(lab, lab.state)
    with container_access.opened(starter, leader, lab.state) as access:
        inside = subprocess.check_output(access.command("readlink", "/proc/self/ns/net"), text=True).strip()
        assert inside == os.readlink(f"/proc/{leader}/ns/net")
        os.kill(leader, signal.SIGKILL)
        starter.wait()

        for use in (lambda: access.command("true"), lambda: access.path("/file"), access.join_network):
            with pytest.raises(Refused):
                use()
