"""Looking changes nothing, and the gate uses no network."""

import re
import shutil
import socket

import pytest

from sample import storage
from support import host
from support.trees import describe_tree


@pytest.mark.needs_root
@pytest.mark.parametrize("command", ["check", "gate"])
@pytest.mark.parametrize("as_root", [False, pytest.param(True, marks=pytest.mark.needs_root)],
                         ids=["as the broker", "as root"])
def test_looking_changes_nothing_and_makes_no_dir_lock_or_marker(lab, command, as_root):
    lab.dirs += [lab.data / "3/kafka", lab.data / "4/kafka"]
    lab.write_node(kraft=False)
    (lab.dirs[1] / storage.MARKER).unlink()
    (lab.dirs[1] / "cleaner-offset-checkpoint").write_bytes(bytes(9))
    (lab.dirs[2] / "meta.properties").unlink()
    shutil.rmtree(lab.dirs[3])
    before = describe_tree(lab.data), describe_tree(lab.config.parent)

    result = getattr(lab, command)(uid=0 if as_root else None)

    assert {"dir.missing", "meta.missing", "shutdown.unclean", "checkpoint.damaged"} <= set(result.ids)
    assert (describe_tree(lab.data), describe_tree(lab.config.parent)) == before


def trace_gate(node, calls):
    """Return the gate's result, and a line for each of these calls by any of its processes."""
    node.sanitizer_options += ":detect_leaks=0"  # LeakSanitizer cannot work under a tracer.
    result = node.gate(under=[host.tool("strace"), "-ff", "-qq", "-y", "-e", f"trace={calls}", "-e", "signal=none",
                              "-o", node.root / "trace"])
    return result, [line for path in node.root.glob("trace.*") for line in path.read_text().splitlines()]


def test_the_gate_binds_its_listeners_and_talks_to_nobody(node):
    with socket.create_server(("127.0.0.5", 0)) as server:
        port = server.getsockname()[1]
    node.configure(f"listeners=PLAINTEXT://127.0.0.5:{port}", without="listeners")
    node.configure("controller.quorum.voters=100@controller.invalid:9093", without="controller.quorum.voters")
    node.configure("advertised.listeners=PLAINTEXT://broker.invalid:9092")

    result, lines = trace_gate(node, "%network")

    assert result.ids == []
    assert {line.partition("(")[0] for line in lines} - {"socket", "setsockopt", "socketpair"} == {"bind"}


def test_the_only_file_opened_for_writing_in_a_log_dir_is_one_that_is_synced_and_gone(node):
    result, lines = trace_gate(node, "%file,fsync")

    written = [line for line in lines if str(node.data) in line and re.search("O_WRONLY|O_RDWR|O_CREAT", line)]
    assert result.ids == []
    assert len(written) == len(node.dirs) and all("O_TMPFILE" in line for line in written)
    assert sum(line.startswith("fsync(") and str(node.data) in line for line in lines) == len(node.dirs)
