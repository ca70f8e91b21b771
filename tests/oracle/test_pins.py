"""Pins through a node's life, with Kafka itself doing the formatting, the upgrade and the migration."""

import re
import shlex
import subprocess
import time

from . import gate, host, layouts, verdict
from .flavours import Flavour
from .node import Node
from .scenarios import files
from .steps import assert_gate_passes, assert_starts_with_its_records, found

NEWEST = Flavour.named("4.4.0-kraft")


def test_a_replaced_disk_is_refused_until_the_named_command_accepts_it(kwarden, baselines):
    with baselines.copy(NEWEST) as node:
        assert_gate_passes(kwarden, node)
        host.remove_tree(node.dirs[1])
        finding = found(kwarden, node, "pin.wiped")

        arguments = shlex.split(re.search(r"kwarden (accept .*)", finding["remedy"])[1])
        steps = subprocess.run(node.surroundings.command([str(kwarden), *arguments]), check=True, capture_output=True,
                               text=True).stdout
        node.storage_tool(*re.search(r"kafka-storage.sh (format .*) --config", steps)[1].split())
        assert_gate_passes(kwarden, node)
        assert verdict.watch(node, node.start()).result == verdict.SERVES


def test_a_disk_that_a_start_script_has_formatted_anew_is_unsafe(kwarden, baselines):
    with baselines.copy(NEWEST) as node:
        assert_gate_passes(kwarden, node)
        host.remove_tree(node.dirs[1])
        node.format("--ignore-formatted")
        assert found(kwarden, node, "pin.wiped")["effect"] == "unsafe"


def test_a_controller_that_a_shorter_log_dirs_leaves_without_its_log_is_unsafe(kwarden, baselines):
    with baselines.copy(NEWEST) as node:
        assert_gate_passes(kwarden, node)
        node.set("log.dirs", node.dirs[1])
        finding = found(kwarden, node, "pin.metadata_lost")
        assert finding["effect"] == "unsafe"

        node.set(*re.search(r"Set (\S+)=(\S+)\. ", finding["remedy"]).groups())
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
    controller.set("zookeeper.connect", f"{host.LOOPBACK}:{node.quorum_port}")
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
        node.set("controller.quorum.voters", f"{layouts.CONTROLLER_ID}@{host.LOOPBACK}:{controller.quorum_port}")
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

        quorum.stop()
        node.zookeeper = zookeeper
        node.config.write_text(plain)
        host.remove_tree(node.dirs[0] / "__cluster_metadata-0")
        assert_gate_passes(kwarden, node)
