"""Fixtures for the tests of the guards. A decoy is the test's own too, but the guards have not been told of it."""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from . import devices, host, run
from .disks import Disk
from .mounts import Mounts


@pytest.fixture
def decoy_dir() -> Iterator[Path]:
    """A directory beside the scratch directories, with the file `kept`."""
    with tempfile.TemporaryDirectory(prefix="kwarden-decoy-", dir=run.DISK) as path:
        Path(path, "kept").write_text("kept")
        yield Path(path)


@pytest.fixture
def decoy_disk(mounts: Mounts) -> Disk:
    """A filesystem in the scratch directory, on a loop device that mount has attached."""
    image, path = mounts.lab.root / "decoy.img", mounts.lab.root / "decoy"
    path.mkdir()
    host.call("mkfs.ext4", "-q", image, "8M")
    subprocess.run(["mount", "-o", "loop", image, path], check=True)
    mounts.lab.cleanup.callback(devices.unmount_lazily, path)
    return Disk(mounts.lab, "ext4", host.call("findmnt", "-no", "SOURCE", path).strip(), path)
