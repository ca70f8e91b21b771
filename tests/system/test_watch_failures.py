"""A collector that fails or hangs in the daemon: the others go on, and its finding clears."""

import json
import re

import pytest

from sample import storage
from support.daemon import Daemon

from . import identity


@pytest.fixture
def armed(node):
    """The file whose presence makes a fault strike."""
    node.env["FAULT_FILE"] = str(node.root / "armed")
    return node.root / "armed"


def test_a_failure_of_a_collector_that_runs_only_on_request_clears(node, inject, armed):
    identity.make_voter(node, True)
    node.gate()
    meta = node.dirs[0] / "meta.properties"
    intact = meta.read_text()
    meta.write_text(re.sub(r"directory.id=.*", f"directory.id={identity.OTHER_DIRECTORY_ID}", intact))
    inject("read_crash_if_armed", next((node.dirs[0] / storage.METADATA_LOG).glob("*.log")))
    armed.touch()
    daemon = Daemon(node)
    daemon.wait_for(lambda report: any(found.subject == "the metadata log" for found in report.findings))

    with daemon.paused():
        meta.write_text(intact)
        armed.unlink()

    daemon.wait_for_ids()


def test_a_state_dir_that_hangs_at_a_reload_does_not_hold_up_the_log_dirs(node, inject, armed):
    (node.state / "mutes.json").write_text(json.dumps({"format": 1, "mutes": []}))
    inject("read_stall_if_armed", node.state / "mutes.json")
    daemon = Daemon(node, "--set", "agent.io_timeout=10m", "--debug")
    daemon.wait_rounds(2)
    armed.touch()
    daemon.reload()
    daemon.wait_rounds(3)
    stalled_at = daemon.log.count("job mutes ")

    (node.dirs[1] / "meta.properties").write_text("")

    daemon.wait_for(lambda report: "meta.empty" in report.ids)
    daemon.reload()
    daemon.wait_rounds(3)
    assert daemon.log.count("job mutes ") == stalled_at
