"""A run that is killed leaves nothing behind, and the next one names its test."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from . import host
from .processes import Process, processes_naming, thread_states
from .wait import PATIENCE_SECONDS, wait_until


def start(lab, *options):
    env = {name: value for name, value in os.environ.items() if not name.startswith(("KWARDEN_RUN", "PYTEST_"))}
    env |= {"KWARDEN_RUNS": str(lab.root / "runs"), "TOLD": str(lab.root / "told")}
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", "support/inner_run.py", *options]
    return Process(command, cwd=Path(__file__).parents[1], env=env, stdout=subprocess.PIPE, text=True,
                   start_new_session=True)


def finish(process):
    """Its watchdog keeps the pipe open until it has cleared up."""
    return process.communicate(timeout=3 * PATIENCE_SECONDS)[0], process.returncode


def is_attached(image):
    """By its own name: once its mount namespace is gone, the kernel may give only a part of its path."""
    return image in host.call("losetup", "--list")


KILLS = {
    "the process that was started": ([], lambda started, test: os.kill(started, signal.SIGKILL)),
    "its process group": ([], lambda started, test: os.killpg(started, signal.SIGKILL)),
    "the process that runs the test": ([], lambda started, test: os.kill(test, signal.SIGKILL)),
    "a run with workers": (["-n", "1"], lambda started, test: os.kill(started, signal.SIGKILL)),
}


@pytest.mark.needs_root
@pytest.mark.parametrize("victim", KILLS)
def test_a_killed_run_leaves_nothing_and_the_next_names_the_test(lab, victim):
    options, kill = KILLS[victim]
    process = start(lab, "-k", "killed", *options)
    lab.cleanup.callback(process.kill)
    wait_until((lab.root / "told").exists, "the test has made its mess")
    told = json.loads((lab.root / "told").read_text())
    root = Path(told["root"])
    wait_until(lambda: "D" in thread_states(told["pid"]), "the test hangs on its frozen disk")
    wait_until(lambda: len(processes_naming(root)) == 2, "its processes run")
    image = next(root.glob("*.img")).name
    assert is_attached(image)
    assert "start support/inner_run.py::test_that_is_killed\n" in next(lab.root.glob("runs/*.log")).read_text()

    kill(process.pid, told["pid"])
    finish(process)

    assert (processes_naming(root), thread_states(told["pid"]), root.exists()) == ([], [], False)
    # A frozen filesystem would keep its device, even with no mount left.
    wait_until(lambda: not is_attached(image), "the loop device is cleared")
    output, status = finish(start(lab, "-k", "ends"))
    assert status == 0 and "never ended: support/inner_run.py::test_that_is_killed" in output


def test_a_run_that_ends_leaves_no_record_and_tests_that_corrupt_run_only_when_asked_for(lab):
    output, status = finish(start(lab, "-k", "not killed"))
    assert status == 0 and "1 passed, 2 deselected" in output

    output, status = finish(start(lab, "--corrupt-filesystems"))
    assert status == 1 and "1 failed, 2 deselected" in output and "never ended" not in output
    assert os.listdir(lab.root / "runs") == []
