"""A ZooKeeper server on loopback, from the jars that come with Kafka 3."""

import socket
from collections.abc import Callable, Sequence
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

    def launch(self, settings: Sequence[str] = (), options: Sequence[str] = (), train: bool = False,
               main: str = "ZooKeeperServerMain") -> Jvm:
        """Start the server with more lines for zoo.cfg and more options for Java, and do not wait."""
        self.root.mkdir(exist_ok=True)
        host.give_to_broker(self.root)
        config = self.root / "zoo.cfg"
        config.write_text(f"dataDir={self.root}\nclientPort={self.port}\nclientPortAddress={LOOPBACK}\n"
                          "tickTime=200\nmaxSessionTimeout=60000\n" + "".join(f"{line}\n" for line in settings))
        config.chmod(0o644)
        own = ["admin.enableServer=false", "4lw.commands.whitelist=dump", "forceSync=no", "preAllocSize=64",
               "jmx.log4j.disable=true"]
        program = Program("zookeeper", jars.classpath(self.version), f"org.apache.zookeeper.server.{main}",
                          [*(f"-Dzookeeper.{option}" for option in own), *options])
        return Jvm(program, [str(config)], self.root / "zookeeper.out", train)

    def start(self, train: bool = False, settings: Sequence[str] = (), options: Sequence[str] = ()) -> Jvm:
        """Start a standalone server and wait until it answers."""
        server = self.launch(settings, options, train)
        try:
            self._await(server, lambda dump: True)
        except BaseException:
            server.kill()
            raise
        return server

    def await_no_sessions(self, server: Jvm) -> None:
        """Wait until a dead broker's ephemeral nodes have expired, as they would make its next start fail."""
        self._await(server, lambda dump: "/brokers/ids/" not in dump and "/controller" not in dump)

    def ask(self, command: str) -> str:
        """Return the answer to a four-letter word."""
        with socket.create_connection((LOOPBACK, self.port), 1) as peer, peer.makefile() as stream:
            peer.sendall(command.encode())
            return stream.read()

    def _await(self, server: Jvm, wanted: Callable[[str], bool]) -> None:
        eventually(lambda: self.ask("dump"), lambda dump: "Sessions with Ephemerals" in dump and wanted(dump),
                   what="ZooKeeper is ready", running=[server], ignoring=OSError)
