"""The thresholds for free space and inodes, which set a severity and never the outcome."""

import os

import pytest


def severities(result, name):
    assert result.outcome == "starts"
    return [finding.severity for finding in result.findings if finding.id == name]


@pytest.mark.parametrize("percent, expected, status", [(17, [], 0), (13, ["warning"], 1), (3, ["critical"], 2)])
def test_free_space_warns_under_15_percent_and_is_critical_under_5(lab, mounts, percent, expected, status):
    mounts.node_on_disks().leave_free(percent)

    result = lab.check()

    assert (severities(result, "space.low"), result.status) == (expected, status)
    assert lab.gate().status == 0


def test_space_thresholds_take_shares_sizes_and_caps(lab, mounts):
    mounts.node_on_disks().leave_free(10)  # Between 2 and 3 MiB.
    expected = {"space.warning=8%": [], "space.critical=12%": ["critical"],
                "space.warning=1MiB": [], "space.warning=4MiB": ["warning"], "space.critical=4 MB": ["critical"],
                "space.warning_cap=1MiB": [], "space.warning_cap=4MiB": ["warning"]}

    assert {setting: severities(lab.check("--set", setting), "space.low") for setting in expected} == expected
    capped = lab.check("--set", "space.critical=12%", "--set", "space.critical_cap=1MiB")
    assert severities(capped, "space.low") == ["warning"]


@pytest.mark.parametrize("left, expected", [(30, []), (20, ["warning"]), (5, ["critical"])])
def test_free_inodes_warn_under_10_percent_and_are_critical_under_3(lab, mounts, left, expected):
    mounts.node_on_disks().use_inodes(leave=left)

    result = lab.check()

    assert severities(result, "inodes.low") == expected
    assert (result.dir(lab.dirs[1])["free_inodes"], result.dir(lab.dirs[1])["total_inodes"]) == (left, 256)


def test_inode_thresholds_can_be_set(lab, mounts):
    mounts.node_on_disks().use_inodes(leave=50)

    assert severities(lab.check("--set", "inodes.warning=25%"), "inodes.low") == ["warning"]
    assert severities(lab.check("--set", "inodes.critical=25%"), "inodes.low") == ["critical"]


def test_btrfs_has_no_inodes_to_run_out_of(lab, mounts):
    disk = mounts.node_on_disks("btrfs")

    result = lab.check("--set", "inodes.warning=100%")

    assert os.statvfs(disk.path).f_files == 0
    assert result.only("inodes.low").subject == str(lab.data / "1")


def test_the_reported_space_is_what_df_shows(lab, mounts):
    disk = mounts.node_on_disks()
    fs = os.statvfs(disk.path)

    entry = lab.check().dir(lab.dirs[1])

    assert entry["total_bytes"] == (fs.f_blocks - fs.f_bfree + fs.f_bavail) * fs.f_frsize
    assert abs(entry["free_bytes"] - fs.f_bavail * fs.f_frsize) <= fs.f_frsize
