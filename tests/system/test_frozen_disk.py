"""A frozen filesystem, on which a writer sleeps until the thaw and cannot be killed."""

import pytest

from support.processes import processes_naming
from support.trees import describe_tree
from support.wait import wait_until

IO_TIMEOUT_SECONDS = 2
IMPATIENT = ("--set", f"agent.io_timeout={IO_TIMEOUT_SECONDS}s")


@pytest.mark.parametrize("fs_type", ["ext4", "xfs"])
def test_the_gate_gives_up_in_time_closes_its_pipes_and_leaves_nothing_behind(lab, mounts, fs_type):
    lab.dirs.append(lab.data / "2/more")
    disk = mounts.node_on_disks(fs_type)
    before = describe_tree(disk.path)
    disk.freeze()

    result = lab.gate(*IMPATIENT)

    assert IO_TIMEOUT_SECONDS <= result.seconds < IO_TIMEOUT_SECONDS + 2
    finding = result.only("disk.hung")
    assert (result.status, result.outcome, finding.subject) == (0, "unknown", str(disk.path))
    assert result.dir(lab.dirs[0])["partitions"] == 2

    disk.thaw()
    wait_until(lambda: not processes_naming(lab.config), "the workers are gone")
    assert describe_tree(disk.path) == before


def test_a_volume_that_is_not_mounted_still_blocks_beside_a_frozen_disk(lab, mounts):
    disk = mounts.node_on_disks(kraft=False)
    (lab.data / "3").mkdir()
    lab.fstab.write_text(f"LABEL=kafka {lab.data}/3 xfs defaults 0 0\n")
    disk.freeze()

    result = lab.gate(*IMPATIENT, "--override", f"log.dirs={lab.dirs[0]},{lab.dirs[1]},{lab.data}/3/kafka")

    assert (result.status, result.outcome, result.ids[:2]) == (2, "unsafe", ["mount.missing", "disk.hung"])


@pytest.mark.parametrize("damaged", [0, 1], ids=["in another dir", "on the frozen disk"])
def test_a_fatal_fault_still_blocks(lab, mounts, damaged):
    disk = mounts.node_on_disks()
    (lab.dirs[damaged] / "backup").mkdir()
    disk.freeze()

    result = lab.gate(*IMPATIENT)

    assert (result.status, result.outcome, result.ids) == (2, "fails", ["dir.foreign", "disk.hung"])
