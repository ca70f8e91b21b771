"""Real brokers that stop answering, and how a healthy one takes being asked. It runs only when it is named."""

import contextlib
import os
import socket
import subprocess

import pytest

from support import host, pki
from support.disks import MIB
from support.kafka import jars, verdict
from support.kafka.jvm import Program
from support.kafka.node import new_node
from support.kafka.versions import Flavour
from support.mounts import Mounts
from support.ports import LOOPBACK

from . import logline
from .daemon import PATIENCE_S, watching

IMPATIENT = {"agent.interval": "200ms", "agent.scan_interval": "1h", "agent.io_timeout": "2s"}


@pytest.fixture(params=[Flavour("4.4.0", "kraft"), Flavour("3.6.2", "zk")], ids=str)
def node(request, java):
    with new_node(request.param) as made:
        yield made


def serving(node, daemon, broker):
    assert verdict.await_serving(node, broker, PATIENCE_S), broker.output()[-3000:]
    daemon.wait_for(lambda report: report["broker_state"] == "serving")
    return broker


def await_sign(daemon, broker, words):
    report = daemon.wait_for(lambda report: not broker.alive() or words in report["broker_state_reason"])
    assert report["broker_state"] == "unresponsive", logline.trouble_with_files(broker.output())[:5]
    print(report["broker_state_reason"])
    return report.finding("broker.unresponsive")


def limit_descriptors(broker, count):
    subprocess.run(["prlimit", f"--pid={broker.pid}", f"--nofile={count}:"], check=True, **host.credentials())


@pytest.mark.parametrize("node", [Flavour("3.6.2", "zk")], indirect=True, ids=str)
def test_out_of_descriptors(node, kwarden):
    # A checkpoint that cannot be opened would take its dir offline. A controller dies at its next flush.
    node.update({key: 3600000 for key in node.properties() if key.startswith(("log.", "replica.")) and ".ms" in key})
    node.format()
    with watching(kwarden, node, IMPATIENT) as daemon, contextlib.ExitStack() as clients:
        broker = serving(node, daemon, node.start())
        limit_descriptors(broker, len(os.listdir(f"/proc/{broker.pid}/fd")) + 5)
        for _ in range(20):
            clients.enter_context(socket.create_connection((LOOPBACK, node.port)))

        assert "prlimit" in await_sign(daemon, broker, "out of file descriptors").remedy
        limit_descriptors(broker, 1024)
        daemon.wait_for(lambda report: report["broker_state"] == "serving")


def test_garbage_collection(node, kwarden):
    node.format()
    if node.zookeeper:
        node.cleanup.enter_context(node.zookeeper.start(False))
    program = Program("hog", [jars.client_jar(node.version, "Hog"), *jars.classpath(node.version)], "Hog")
    with watching(kwarden, node, IMPATIENT | {"agent.io_timeout": "1s"}) as daemon:
        broker = serving(node, daemon, node.java(program, [node.config], train=False))
        (node.root / "hog").touch()

        assert "-Xmx" in await_sign(daemon, broker, "garbage collection").remedy


def test_request_handlers_stuck_on_a_frozen_disk(node, kwarden):
    host.need_root()
    disk = Mounts(node).disk(node.dirs[1].parent, size=256 * MIB)
    node.hand_over()
    node.set("num.io.threads", 1)
    node.format()
    with watching(kwarden, node, IMPATIENT) as daemon:
        broker = serving(node, daemon, node.start())
        node.start_load(node.root / "stop")
        daemon.wait_for(lambda report: (report.dir(node.dirs[1])["partitions"] or 0) > 1)
        disk.freeze()
        try:
            found = await_sign(daemon, broker, "stuck on /dev/loop")
        finally:
            disk.thaw()
            broker.kill()
    assert str(node.dirs[1]) in found.message


@pytest.mark.parametrize("protocol", ["PLAINTEXT", "SASL_PLAINTEXT", "SSL"])
def test_being_asked_leaves_nothing_in_the_log_and_a_stop_shows(node, kwarden, monkeypatch, protocol):
    monkeypatch.setenv("KWARDEN_KAFKA_LOG", "info")
    certificates = pki.Pki(node.root / "pki", pki.TEN_YEARS_DAYS)
    node.update({"listener.security.protocol.map": f"PLAINTEXT:{protocol},CONTROLLER:PLAINTEXT",
                 "inter.broker.listener.name": "PLAINTEXT", "ssl.endpoint.identification.algorithm": "",
                 "ssl.keystore.type": "PEM", "ssl.keystore.location": certificates / "broker.pem",
                 "ssl.truststore.type": "PEM", "ssl.truststore.location": certificates / "authority.crt",
                 "sasl.enabled.mechanisms": "PLAIN", "sasl.mechanism.inter.broker.protocol": "PLAIN",
                 "listener.name.plaintext.plain.sasl.jaas.config":
                     "org.apache.kafka.common.security.plain.PlainLoginModule required "
                     'username="a" password="b" user_a="b";'})
    node.hand_over()
    node.format()
    with watching(kwarden, node) as daemon:
        broker = node.start()
        daemon.wait_for(lambda report: report["broker_state"] == "serving")
        assert daemon.wait_rounds(100)["broker_state"] == "serving"
        log = broker.output()
        assert broker.stop()
        daemon.wait_for(lambda report: report["broker_state"] == "stopped")

    assert [line for line in log.splitlines() if "Failed authentication" in line or "Unexpected error" in line] == []
    states = [line.rpartition(" ")[2] for line in daemon.log.splitlines() if line.startswith("kwarden: the broker is")]
    assert states == ["starting", "serving", "stopping"], daemon.log
