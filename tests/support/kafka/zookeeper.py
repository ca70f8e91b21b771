"""A standalone ZooKeeper on loopback, from the jars that come with Kafka 3."""

import socket
from collections.abc import Callable
from pathlib import Path

from support import host
from support.ports import LOOPBACK
from support.wait import eventually

from . import jars
from .jvm import Jvm, Program


class ZooKeeper:
    """The server's files under `root`, and its port."""

    def __init__(self, version: str, root: Path, port: int):
        self.version = version
        self.root = root
        self.port = port

    def start(self, train: bool = False) -> Jvm:
        """Start the server and wait until it answers."""
        self.root.mkdir(exist_ok=True)
        host.give_to_broker(self.root)
        config = self.root / "zoo.cfg"
        config.write_text(f"dataDir={self.root}\nclientPort={self.port}\nclientPortAddress={LOOPBACK}\n"
                          "tickTime=200\nmaxSessionTimeout=60000\n")
        config.chmod(0o644)
        options = ["admin.enableServer=false", "4lw.commands.whitelist=dump", "forceSync=no", "preAllocSize=64",
                   "jmx.log4j.disable=true"]
        program = Program("zookeeper", jars.classpath(self.version), "org.apache.zookeeper.server.ZooKeeperServerMain",
                          [f"-Dzookeeper.{option}" for option in options])
        server = Jvm(program, [str(config)], self.root / "zookeeper.out", train)
        try:
            self._await(server, lambda dump: True)
        except BaseException:
            server.kill()
            raise
        return server

    def await_no_sessions(self, server: Jvm) -> None:
        """Wait until a dead broker's ephemeral nodes have expired, as they would make its next start fail."""
        self._await(server, lambda dump: "/brokers/ids/" not in dump and "/controller" not in dump)

    def _dump(self) -> str:
        with socket.create_connection((LOOPBACK, self.port), 1) as peer, peer.makefile() as stream:
            peer.sendall(b"dump")
            return stream.read()

    def _await(self, server: Jvm, wanted: Callable[[str], bool]) -> None:
        eventually(self._dump, lambda dump: "Sessions with Ephemerals" in dump and wanted(dump),
                   what="ZooKeeper is ready", running=[server], ignoring=OSError)
