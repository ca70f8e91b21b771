"""Freezing, filling and corrupting reach the test's own filesystems, and no others."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from . import Refused, devices, faults, host
from .wait import PATIENCE_SECONDS

HARMS = {
    "freeze": lambda disk: disk.freeze(),
    "fill": lambda disk: faults.fill(disk.path),
    "set_ballast": lambda disk: faults.set_ballast(disk.path, 4096),
    "fill_by_writing": lambda disk: faults.fill_by_writing(disk.path),
    "use_inodes": lambda disk: faults.use_inodes(disk.path),
    "shut_down": lambda disk: faults.shut_down(disk.path),
    "raise_ext4_error": lambda disk: faults.raise_ext4_error(disk.path, "raised by a test"),
    "edit_xfs": lambda disk: faults.edit_xfs(disk.device, "version"),
    "overwrite": lambda disk: faults.overwrite(disk.device, b"lost+found", b"lost+found"),
    "format": lambda disk: disk.format(),
    "mount": lambda disk: disk.mount(),
    "remount": lambda disk: disk.remount_read_only(),
    "unmount": lambda disk: disk.unmount(),
}


def assert_untouched(disk):
    assert os.listdir(disk.path) == ["lost+found"]
    host.call("touch", disk.path / "written")


@pytest.mark.parametrize("harm", HARMS)
def test_a_disk_that_was_not_attached_by_the_helper_is_refused(decoy_disk, harm):
    with pytest.raises(Refused, match="not on a loop device that this test attached"):
        HARMS[harm](decoy_disk)

    assert_untouched(decoy_disk)


def test_what_lies_beneath_an_unmounted_disk_is_refused(mounts, decoy_disk):
    disk = mounts.disk(decoy_disk.path / "lost+found")
    disk.unmount()

    with pytest.raises(Refused):
        disk.freeze()

    assert_untouched(decoy_disk)


def test_an_image_outside_of_the_scratch_dirs_is_refused_also_through_a_link(lab, decoy_dir):
    (lab.root / "link").symlink_to(decoy_dir / "kept")

    with pytest.raises(Refused), devices.attached(lab.root / "link"):
        pass


def test_a_thread_that_has_made_no_namespace_may_not_mount(lab, mounts):
    with ThreadPoolExecutor(1) as thread, pytest.raises(Refused):
        thread.submit(mounts.tmpfs, lab.root / "empty").result()


def test_even_an_own_disk_is_not_corrupted_unasked(lab, mounts):
    with pytest.raises(Refused, match="corrupt_filesystem"):
        HARMS["overwrite"](mounts.disk(lab.data))


@pytest.mark.parametrize("fs_type", ["ext4", "xfs", "btrfs"])
def test_an_own_disk_is_known_on_each_filesystem(lab, mounts, fs_type):
    disk = mounts.disk(lab.data, fs_type)

    assert devices.own_filesystem(disk.path).path == disk.device


def test_fill_is_exact_to_the_block(lab, mounts):
    disk = mounts.disk(lab.data)
    (disk.path / "not yet on the disk").write_bytes(bytes(100_000))

    for leave in (1 << 20, 16384, 4096, 0, 8192):
        faults.fill(disk.path, leave)
        assert os.statvfs(disk.path).f_bavail * 4096 == leave


def test_a_freeze_ends_when_its_time_is_up(lab, mounts):
    disk = mounts.disk(lab.data)

    with faults.frozen(disk.path, seconds=0.3):
        subprocess.run(["touch", disk.path / "written"], check=True, timeout=PATIENCE_SECONDS)
