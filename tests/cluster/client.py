"""Client.java, which stands in for every Java client and tool that the tests need."""

import socket
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TypeVar

from oracle import host, jars
from oracle.jvm import Jvm, Program, Surroundings
from support import printed

VERSION = "4.4.0"
PATIENCE_S = 90
TOOLS = {
    "kafka-acls.sh": "org.apache.kafka.tools.AclCommand",
    "kafka-configs.sh": "org.apache.kafka.tools.ConfigCommand",
    "kafka-metadata-quorum.sh": "org.apache.kafka.tools.MetadataQuorumCommand",
    "kafka-reassign-partitions.sh": "org.apache.kafka.tools.reassign.ReassignPartitionsCommand",
    "kafka-storage.sh": "kafka.tools.StorageTool",
    "kafka-topics.sh": "org.apache.kafka.tools.TopicCommand",
}

T = TypeVar("T")


class Refused(Exception):
    """Kafka's client or tool has failed."""


def eventually(look: Callable[[], T], condition: Callable[[T], object] = bool) -> T:
    """Return the first look that meets the condition. News takes a while to reach every broker."""
    deadline = time.monotonic() + PATIENCE_S
    while not condition(seen := look()):
        assert time.monotonic() < deadline, seen
        time.sleep(0.1)
    return seen


class Client:
    """It runs in `root`, as the broker's user, until `cleanup` closes."""

    def __init__(self, root: Path, cleanup: ExitStack) -> None:
        self.root = root
        self._port = cleanup.enter_context(host.free_port())
        root.mkdir()
        host.give_to_broker(root)
        classpath = [jars.client_jar(VERSION, "Client", Path(__file__).parent), *jars.classpath(VERSION)]
        self._jvm = cleanup.enter_context(Jvm(Program("cluster-client", classpath, "Client"), [str(self._port)],
                                              Surroundings(root), root / "client.out"))

    def _connect(self) -> socket.socket | None:
        assert self._jvm.alive(), self._jvm.output()
        try:
            return socket.create_connection((host.LOOPBACK, self._port), PATIENCE_S)
        except ConnectionRefusedError:
            return None

    def ask(self, *words: object) -> str:
        """Run one of its commands, and return the output."""
        with eventually(self._connect) as peer, peer.makefile(encoding="utf-8") as answer:
            peer.sendall(("\t".join(map(str, words)) + "\n").encode())
            verdict, output = answer.readline(), answer.read()
        if verdict != "ok\n":
            raise Refused(output)
        return output

    def tool(self, name: str, *arguments: object) -> str:
        """Run one of Kafka's tools."""
        return self.ask("tool", TOOLS[name], *arguments)

    def follow(self, command: str) -> str:
        """Run a remedy's command: the shell reads it, and Kafka's tool gets the words that the shell made of it."""
        words, = printed.calls(command, list(TOOLS), self.root)
        return self.tool(*words)
