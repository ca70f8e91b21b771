"""A printed command can change the scratch directories, and nothing else."""

import os
import signal
import socket

import pytest

from . import Refused, host
from .processes import Process
from .trees import describe_tree

pytestmark = pytest.mark.needs_root


def test_it_works_as_root_on_the_brokers_files(lab):
    (lab.root / "old").touch(mode=0o400)

    lab.follow("echo text >old && mv old new && chown 1:1 new && chmod 600 new")

    assert ((lab.root / "new").read_text(), (lab.root / "new").stat().st_uid) == ("text\n", 1)


@pytest.mark.parametrize("command", ["rm {}/kept", "chown 1 {}/kept", "printf x >link", "mv {}/kept ."])
def test_a_file_elsewhere_stays_as_it_is(lab, decoy_dir, command):
    (lab.root / "link").symlink_to(decoy_dir / "kept")
    before = describe_tree(decoy_dir)

    with pytest.raises(AssertionError, match="Read-only file system"):
        lab.follow(command.format(decoy_dir))

    assert describe_tree(decoy_dir) == before


def test_it_reaches_no_device_process_or_port(lab, decoy_disk):
    process = Process(["sleep", "infinity"])
    lab.cleanup.callback(process.kill)
    port = lab.cleanup.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]

    for command in (f"head -c1 {decoy_disk.device}", f"kill -{signal.SIGCONT:d} {process.pid}",
                    f": </dev/tcp/127.0.0.1/{port}"):
        host.call("bash", "-c", command)
        with pytest.raises(AssertionError):
            lab.follow(command)


def test_an_own_disk_is_unmounted_and_mounted_for_the_test_to_see(lab, mounts):
    disk = mounts.disk(lab.root / "a disk")
    image, = lab.root.glob("*.img")
    lab.fstab.write_text(f"{image} {lab.root}/a\\040disk ext4 loop,nofail 0 0\n")

    lab.follow(f"umount '{disk.path}'")
    assert not disk.path.is_mount()
    lab.follow(f"mount '{disk.path}'")
    assert disk.own_mount().is_mount()


@pytest.mark.parametrize("command", ["umount {disk}", "mount -o remount,rw {disk}", "mount {empty}", "mount {outside}",
                                     "mount --bind {disk} {empty}"])
def test_other_mounts_are_refused(lab, decoy_disk, decoy_dir, command):
    lab.fstab.write_text(f"{decoy_disk.device} {lab.state} ext4 defaults 0 0\ntmpfs {decoy_dir} tmpfs defaults 0 0\n")

    with pytest.raises(Refused):
        lab.follow(command.format(disk=decoy_disk.path, empty=lab.state, outside=decoy_dir))

    assert [os.path.ismount(path) for path in (decoy_disk.path, lab.state, decoy_dir)] == [True, False, False]


@pytest.mark.parametrize("option", ["--state-dir ", "--state-dir="])
def test_a_kwarden_command_that_names_a_path_elsewhere_is_refused(lab, decoy_dir, option):
    with pytest.raises(Refused):
        lab.follow_kwarden(f"kwarden bypass {option}{decoy_dir}", uid=0)
