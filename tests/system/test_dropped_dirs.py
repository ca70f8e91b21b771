"""A pinned dir that the config no longer names, or names in another way, and pins that outlast a rename or a loss."""

import json
import shutil

import pytest

from sample import records, storage
from support.daemon import Daemon
from support.lock_holder import hold_locks

from . import damage, identity
from .damage import blocked, passes
from .identity import both_modes, pin, pins, use_dirs

SLIPS = {
    "left out": "log.dirs={0}",
    "mistyped": "log.dirs={0},{1}x",
    "broken continuation": "log.dirs={0},\\ \n    {1}",
}


@both_modes
@pytest.mark.parametrize("slip", SLIPS.values(), ids=SLIPS)
def test_a_dir_that_drops_out_by_a_slip_blocks_and_keeps_its_pin(lab, kraft, slip):
    lab.write_node(kraft)
    pin(lab)
    lab.configure(slip.format(*lab.dirs), without="log.dirs")

    result = lab.gate()

    finding = result.finding("pin.dropped")
    assert (result.status, finding.effect, finding.subject) == (2, "unsafe", str(lab.dirs[1]))
    assert "3 partitions with 5.9 KiB" in finding.message and "offsets 0 to 7 of orders-1" in finding.message
    assert set(pins(lab)) == set(lab.dirs) and result.paths.count(lab.dirs[1]) == 0


def test_it_passes_once_it_is_accepted(pinned):
    use_dirs(pinned, pinned.dirs[0])

    assert pinned.follow_kwarden(identity.accept_command(blocked(pinned, "pin.dropped"))).status == 0

    passes(pinned)


def copy_partitions(lab):
    for path in lab.dirs[1].glob("orders-*"):
        shutil.copytree(path, lab.dirs[0] / path.name)


@pytest.mark.parametrize("change", [
    lambda lab: shutil.rmtree(lab.dirs[1]), lambda lab: lab.dirs[1].chmod(0o555),
    lambda lab: identity.drain(lab.dirs[1]), copy_partitions, lambda lab: storage.write_meta(lab.dirs[1], node_id=9),
], ids=["gone", "read-only", "drained", "copied", "another node's now"])
def test_a_dir_with_nothing_to_lose_is_taken_out_freely(pinned, change):
    change(pinned)
    use_dirs(pinned, pinned.dirs[0])

    passes(pinned)
    assert set(pins(pinned)) == {pinned.dirs[0]}


def test_one_that_may_not_be_read_passes_and_is_said(pinned):
    pinned.dirs[1].chmod(0)
    use_dirs(pinned, pinned.dirs[0])

    result = pinned.gate(troubled=True)

    assert result.status == 0 and "held 3 partitions" in result.only("probe.failed").message
    assert "Let the broker's user read it" in result.only("probe.failed").remedy


@pytest.mark.parametrize("fault", ["remount_read_only", "unmount"])
def test_so_is_one_whose_disk_is_out_of_use(lab, mounts, fault):
    disk = mounts.disk(lab.data / "2")
    lab.write_node()
    pin(lab)
    getattr(disk, fault)()
    use_dirs(lab, lab.dirs[0])

    passes(lab)


@pytest.mark.parametrize("offset", [damage.OLD, damage.ACTIVE])
def test_a_copy_that_lacks_a_segment_is_none(pinned, offset):
    copy_partitions(pinned)
    for path in (pinned.dirs[0] / "orders-3").glob(f"{offset:020}.*"):
        path.unlink()
    use_dirs(pinned, pinned.dirs[0])

    assert "1 partition with" in blocked(pinned, "pin.dropped").message


def test_nor_is_one_that_was_taken_before_the_last_records_of_a_killed_broker(pinned):
    copy_partitions(pinned)
    with damage.segment(pinned).open("ab") as file:
        file.write(records.batch(8, [b"later"]))
    damage.kill(pinned)
    use_dirs(pinned, pinned.dirs[0])

    assert "offsets 0 to 8 of orders-1" in blocked(pinned, "pin.dropped").message


def test_a_dir_that_is_left_only_as_the_metadata_dir_has_dropped_out(pinned):
    first, second = pinned.dirs
    use_dirs(pinned, second)

    assert blocked(pinned, "pin.dropped", "--override", f"metadata.log.dir={first}").subject == str(first)


def test_a_dropped_dir_that_hangs_is_said_and_does_not_block(pinned, inject):
    inject("stall", pinned.dirs[1])
    use_dirs(pinned, pinned.dirs[0])

    result = pinned.gate("--set", "agent.io_timeout=1s", troubled=True)

    assert (result.status, result.only("probe.failed").subject) == (0, str(pinned.data / "2/kafka"))
    assert "Check its disk" in result.only("probe.failed").remedy


def test_check_beside_the_running_broker_foresees_it_and_the_daemon_keeps_the_pin(pinned):
    hold_locks(pinned)
    before = pins(pinned)
    use_dirs(pinned, pinned.dirs[0])

    Daemon(pinned).wait_rounds(5)

    assert (pinned.check().only("pin.dropped").effect, pins(pinned)) == ("unsafe", before)


@both_modes
@pytest.mark.parametrize("spelling", ["{}/link/kafka", "{}/1/../2/kafka"], ids=["symlink", "dot-dot"])
def test_a_wiped_dir_does_not_escape_its_pin_by_another_name(lab, kraft, spelling):
    lab.write_node(kraft)
    pin(lab)
    (lab.data / "link").symlink_to("2")
    identity.format_anew(lab.dirs[1], kraft)
    use_dirs(lab, lab.dirs[0], spelling.format(lab.data))

    blocked(lab, "pin.wiped")

    assert lab.run("accept", spelling.format(lab.data)).status == 0
    passes(lab)


def test_nor_does_one_that_was_pinned_through_a_link(node):
    real = node.dirs[1]
    (node.data / "link").symlink_to("2")
    use_dirs(node, node.dirs[0], node.data / "link/kafka")
    pin(node)
    identity.format_anew(real)
    use_dirs(node, node.dirs[0], real)

    blocked(node, "pin.wiped")


def test_a_disk_that_has_moved_is_known_by_its_directory_id(pinned):
    use_dirs(pinned, pinned.dirs[0], pinned.dirs[1].rename(pinned.data / "moved"))

    assert pinned.show().report["dirs"][1]["pin"]["partitions"] == 3


def edit_pins(lab, **changes):
    for path in lab.state.glob("pins*.json"):
        document = json.loads(path.read_text())
        for entry in document["pins"]:
            entry.update(changes)
        path.write_text(json.dumps(document))


@pytest.mark.parametrize("changes", [{"host": "earlier"}, {"host": "earlier", "machine": ""}],
                         ids=["same machine id", "no machine id"])
def test_pins_count_under_a_new_host_name(pinned, changes):
    edit_pins(pinned, **changes)
    passes(pinned)
    assert identity.state(pinned)["retired"] == []

    edit_pins(pinned, **changes)
    identity.format_anew(pinned.dirs[1])
    blocked(pinned, "pin.wiped")


@pytest.mark.parametrize("other", [{"node_id": 9}, {"cluster_id": identity.OTHER_CLUSTER_ID}], ids=str)
def test_under_a_new_name_another_nodes_or_clusters_pins_only_warn(pinned, other):
    edit_pins(pinned, host="image", **other)
    identity.format_anew(pinned.dirs[1])

    assert passes(pinned, "pin.foreign")[0].severity == "warning"


LOSSES = {"emptied": lambda path: path.write_text(""), "removed": lambda path: path.unlink(),
          "without pins": lambda path: path.write_text('{"format": 1, "pins": [], "retired": []}')}


@pytest.mark.parametrize("lose", LOSSES.values(), ids=LOSSES)
def test_the_copy_stands_in_for_the_pins_and_restores_them(pinned, lose):
    before = pins(pinned)
    lose(pinned.state / "pins.json")
    assert passes(pinned, "pin.unavailable")[0].severity == "warning"
    assert pins(pinned) == before

    lose(pinned.state / "pins.json")
    identity.format_anew(pinned.dirs[1])
    blocked(pinned, "pin.wiped")


@pytest.mark.parametrize("loss", LOSSES)
def test_the_loss_of_both_is_critical_until_the_dirs_are_pinned_anew(pinned, loss):
    for name in ("pins.json", "pins.copy.json"):
        LOSSES[loss](pinned.state / name)
    assert pinned.run("accept", "other-1").status == 0

    finding, = passes(pinned, "pin.unavailable")

    assert finding.severity == "critical" and "NOT detected" in finding.message
    pin(pinned)


def test_a_lost_copy_is_made_again(pinned):
    (pinned.state / "pins.copy.json").unlink()

    passes(pinned)

    assert (pinned.state / "pins.copy.json").read_text() == (pinned.state / "pins.json").read_text()
