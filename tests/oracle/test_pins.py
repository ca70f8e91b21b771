"""Pins through a node's life, with Kafka itself doing the formatting, the upgrade and the migration."""

import re
import shlex
import time

import pytest

from support.kafka import layouts, verdict
from support.kafka.node import Node
from support.kafka.versions import Flavour
from support.ports import LOOPBACK
from support.trees import remove_tree

from . import gate, remedies
from .scenarios import files
from .steps import assert_gate_passes, assert_keeps, assert_starts_with_its_records, found

NEWEST = Flavour.named("4.4.0-kraft")


def run_named_command(kwarden, node, text):
    arguments = shlex.split(re.search(r"kwarden ((accept|meta write) .*)", text)[1])
    return gate.call(kwarden, node, *arguments)


@pytest.mark.parametrize("layout", [layouts.TWO_DIRS, layouts.DYNAMIC_QUORUM], ids=lambda layout: layout.name)
def test_a_replaced_disk_is_refused_until_the_named_command_accepts_it(layout, kwarden, baselines):
    with baselines.copy(NEWEST, layout) as node:
        assert_gate_passes(kwarden, node)
        remove_tree(node.dirs[1])
        steps = run_named_command(kwarden, node, found(kwarden, node, "pin.wiped")["remedy"])
        node.storage_tool(*re.search(r"kafka-storage.sh (format .*) --config", steps)[1].split())
        assert_gate_passes(kwarden, node)
        assert verdict.watch(node, node.start()).result == verdict.SERVES


def test_a_disk_that_a_start_script_has_formatted_anew_is_unsafe(kwarden, baselines):
    with baselines.copy(NEWEST) as node:
        assert_gate_passes(kwarden, node)
        remove_tree(node.dirs[1])
        node.format("--ignore-formatted")
        assert found(kwarden, node, "pin.wiped")["effect"] == "unsafe"


def test_a_controller_that_a_shorter_log_dirs_leaves_without_its_log_is_unsafe(kwarden, baselines):
    with baselines.copy(NEWEST) as node:
        assert_gate_passes(kwarden, node)
        node.set("log.dirs", node.dirs[1])
        finding = found(kwarden, node, "pin.metadata_lost")
        assert finding["effect"] == "unsafe"

        node.set(*re.search(r"Set (\S+)=(\S+), and make sure that log.dirs lists", finding["remedy"]).groups())
        remedies.follow(node, found(kwarden, node, "pin.dropped"))
        assert_keeps(kwarden, node, baselines.all_records(node))


def test_a_dynamic_voter_whose_id_was_changed_gets_the_one_in_the_voter_set_back(kwarden, baselines):
    with baselines.copy(NEWEST, layouts.DYNAMIC_QUORUM) as node:
        assert_gate_passes(kwarden, node)
        files.edit_meta(node.metadata_dir, {"directory.id": "YW5vdGhlci1kaXJlY3Rvcg"})
        run_named_command(kwarden, node, found(kwarden, node, "pin.voter_changed")["command"])
        assert_starts_with_its_records(kwarden, node, baselines)


def test_a_voter_set_that_has_the_new_id_wins_over_an_old_pin(kwarden, baselines):
    with baselines.copy(NEWEST, layouts.DYNAMIC_QUORUM) as node:
        assert_gate_passes(kwarden, node)
        pins = node.state / "pins.json"
        pins.write_text(pins.read_text().replace(files.read_meta(node.metadata_dir)["directory.id"],
                                                 "YW5vdGhlci1kaXJlY3Rvcg"))
        assert_gate_passes(kwarden, node)


def test_an_upgrade_that_adds_directory_ids_passes(kwarden, baselines):
    old = Flavour.named("3.6.2-kraft")
    with baselines.copy(old, layouts.ONE_DIR) as node:
        assert_gate_passes(kwarden, node)
        node.flavour = Flavour.named("3.9.2-kraft")
        assert assert_starts_with_its_records(kwarden, node, baselines, baselines.records(old, layouts.ONE_DIR)).stop()

        assert_gate_passes(kwarden, node)
        shown, = gate.ask(kwarden, node, "meta show").report["dirs"]
        assert shown["pin"]["directory_id"] == files.read_meta(node.dirs[0])["directory.id"]


def await_line(process, text):
    deadline = time.monotonic() + 90
    while text not in process.output():
        assert process.alive() and time.monotonic() < deadline, process.output()[-3000:]
        time.sleep(0.2)


def start_migration_controller(node):
    controller = Node(Flavour.named("3.9.2-kraft"), layouts.CONTROLLER_ONLY, node.root / "controller", node.cleanup,
                      layouts.CONTROLLER_ID)
    controller.set("zookeeper.metadata.migration.enable", "true")
    controller.set("zookeeper.connect", f"{LOOPBACK}:{node.quorum_port}")
    controller.set("inter.broker.listener.name", "PLAINTEXT")
    controller.storage_tool("format", f"--cluster-id={files.read_meta(node.dirs[0])['cluster.id']}")
    return controller


def test_a_migration_to_kraft_and_its_rollback_pass_at_every_start(kwarden, baselines, monkeypatch):
    monkeypatch.setenv("KWARDEN_KAFKA_LOG", "info")
    with baselines.copy(Flavour.named("3.9.2-zk"), layouts.ONE_DIR) as node:
        assert_gate_passes(kwarden, node)
        plain = node.config.read_text()
        controller = start_migration_controller(node)
        node.set("zookeeper.metadata.migration.enable", "true")
        node.set("controller.quorum.voters", f"{layouts.CONTROLLER_ID}@{LOOPBACK}:{controller.quorum_port}")
        node.set("controller.listener.names", "CONTROLLER")
        node.set("listener.security.protocol.map", "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT")

        assert_gate_passes(kwarden, node)
        broker, quorum = node.start(), controller.start()
        await_line(quorum, "Completed migration of metadata from ZooKeeper to KRaft")
        assert broker.stop()

        # ZooKeeper runs on, but this start does not wait for its sessions to end: the controller has one.
        zookeeper, node.zookeeper = node.zookeeper, None
        node.set("process.roles", "broker")
        node.set("zookeeper.metadata.migration.enable", None)
        node.set("zookeeper.connect", None)
        assert assert_starts_with_its_records(kwarden, node, baselines).stop()
        assert_gate_passes(kwarden, node)

        # The file that Kafka has kept at version 0 comes back so, or the rollback would fail on it.
        before = files.read_meta(node.dirs[0])
        files.empty(node.dirs[0] / "meta.properties")
        assert gate.ask(kwarden, node, "meta repair", "--apply").status == 0
        assert files.read_meta(node.dirs[0]) == before and before["version"] == "0"

        quorum.stop()
        node.zookeeper = zookeeper
        node.config.write_text(plain)
        remove_tree(node.dirs[0] / "__cluster_metadata-0")
        assert_gate_passes(kwarden, node)
