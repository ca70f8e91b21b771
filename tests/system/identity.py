"""What the tests of pins and of meta.properties do to a node, and ask about it."""

import json
import shutil
from pathlib import Path

import pytest

from sample import records, storage
from support import host
from support.lab import Lab
from support.result import Finding, Result
from support.trees import describe_tree

META = "meta.properties"
OTHER_CLUSTER_ID, OTHER_DIRECTORY_ID = records.uuid_for("another cluster"), records.uuid_for("another dir")
OBSERVE = ("--set", "gate.block=")
AS_BROKER = ("--user", host.BROKER.pw_name)

# Nothing of the ids is left after any of these.
DAMAGE = {"missing": None, "empty": b"", "NUL-filled": bytes(122), "garbled": b"\x89\xfe\\u12=\x01\n\xff" * 9}

both_modes = pytest.mark.parametrize("kraft", [True, False], ids=["KRaft", "ZooKeeper"])
both_filesystems = pytest.mark.parametrize("fs_type", ["ext4", "xfs"])


def pin(lab: Lab, *options: object) -> None:
    """Let a gate that finds nothing wrong pin all of the node's dirs."""
    assert_passes(lab, *options)
    assert set(lab.dirs) <= set(pins(lab))


def assert_passes(lab: Lab, *options: object) -> None:
    """The gate lets the start through, with no finding that is more than a note."""
    result = lab.gate(*options)
    assert (result.status, result.outcome, result.report["status"]) == (0, "starts", "ok"), result


def state(lab: Lab) -> dict:
    """Return pins.json."""
    path = lab.state / "pins.json"
    return json.loads(path.read_text()) if path.exists() else {"pins": [], "retired": []}


def pins(lab: Lab) -> dict[Path, dict]:
    """Return the pins in force."""
    return {Path(entry["path"]): entry for entry in state(lab)["pins"]}


def keys(log_dir: Path) -> dict[str, str]:
    """Return what a sound meta.properties says."""
    return dict(line.split("=", 1) for line in (log_dir / META).read_text().splitlines() if line[0] != "#")


def backups(log_dir: Path) -> list[Path]:
    """Return the backups of meta.properties, oldest first."""
    return sorted(log_dir.glob(META + ".*.bak"))


def damage(log_dir: Path, kind: str = "empty") -> dict[str, str]:
    """Destroy meta.properties, and return what it said."""
    before = keys(log_dir)
    if DAMAGE[kind] is None:
        (log_dir / META).unlink()
    else:
        (log_dir / META).write_bytes(DAMAGE[kind])
    return before


def wipe(log_dir: Path) -> None:
    """Leave the dir empty."""
    shutil.rmtree(log_dir, ignore_errors=True)
    log_dir.mkdir(parents=True)


def format_anew(log_dir: Path, kraft: bool = True, **changes: object) -> None:
    """Leave nothing but a meta.properties, which in KRaft mode has a new directory id."""
    wipe(log_dir)
    new_id = {"directory_id": records.uuid_for(f"new {log_dir}")} if kraft else {}
    storage.write_meta(log_dir, kraft, **{**new_id, **changes})


def drain(log_dir: Path) -> None:
    """Move all partitions away, as a reassignment does."""
    for partition in log_dir.glob("orders-*"):
        shutil.rmtree(partition)
    for name in ("recovery-point-offset-checkpoint", "replication-offset-checkpoint"):
        storage.write_checkpoint(log_dir / name, {})


def use_dirs(lab: Lab, *dirs: Path) -> None:
    """Make these the node's log.dirs."""
    lab.dirs = list(dirs)
    lab.configure(f"log.dirs={','.join(map(str, dirs))}", without="log.dirs")


def make_voter(lab: Lab, dynamic: bool = False) -> None:
    """Make the broker a controller too."""
    storage.make_combined(storage.Sample(lab.config, lab.dirs), dynamic)


def accept_command(finding: Finding) -> str:
    """Return the `accept` command that a refusal names."""
    assert "kwarden accept " in finding.remedy, finding
    return finding.remedy[finding.remedy.index("kwarden accept "):].partition(". If not")[0]


def fix_command(lab: Lab, applies: bool = True) -> str:
    """Return the command of a finding that `fix` has a cure for."""
    return f"kwarden fix {lab.config} --kafka-version {lab.version} --state-dir {lab.state}" + " --apply" * applies


def footprint(lab: Lab) -> tuple[dict, dict]:
    """Return all that a write to any log dir or to the state dir would alter, but for the gate's count of starts."""
    lab.hand_over()
    return describe_tree(lab.data), {path: entry for path, entry in describe_tree(lab.state).items()
                                     if path not in (lab.state, lab.state / "starts.json")}


def prose(result: Result) -> str:
    """Return all that was printed, as one line."""
    return " ".join((result.stdout + result.stderr).split())


def restore(lab: Lab, *options: object, **how) -> list[dict]:
    """Run a repair that must succeed. Return what it says of each dir that it wrote."""
    result = lab.repair("--apply", *options, **how)
    assert result.status == 0 and all(entry["written"] for entry in result.report["dirs"]), result
    return result.report["dirs"]


def assert_refused(lab: Lab, words: str, *options: object, **how) -> Result:
    """A repair exits 2 with these words, and writes nothing anywhere."""
    before = footprint(lab)
    result = lab.repair("--apply", *options, **how)
    assert result.status == 2 and any(words in entry["message"] for entry in result.report["refusals"]), result
    assert footprint(lab) == before
    return result
