"""Not a test of its own: test_run.py starts this, and kills it once it has made all the mess that it can."""

import json
import os
import subprocess
import threading
from pathlib import Path

import pytest

from . import host


def test_that_is_killed(lab, mounts):
    disk = mounts.disk(lab.data)
    disk.freeze()

    # One that is deaf, has another user and session, and outlives both its parent and the thread that started it.
    command = ["setsid", "--fork", "sh", "-c", "trap '' TERM HUP; sleep infinity; :", lab.root]
    thread = threading.Thread(target=subprocess.run, args=[command], kwargs=host.credentials())
    thread.start()
    thread.join()
    subprocess.Popen(["touch", disk.path / "by a child"])

    told = Path(os.environ["TOLD"])
    told.with_suffix(".new").write_text(json.dumps({"pid": os.getpid(), "root": str(lab.root)}))
    told.with_suffix(".new").rename(told)
    (disk.path / "by the test itself").touch()
    threading.Event().wait()


def test_that_ends():
    assert os.environ["KWARDEN_RUN"].startswith(os.environ["KWARDEN_RUNS"])


@pytest.mark.corrupt_filesystem
def test_that_is_marked():
    pytest.fail("it was asked for")
