"""Hdfs.java: a real NameNode and DataNode, and a client that writes as the HDFS sink does."""

import socket
from contextlib import ExitStack
from pathlib import Path

from support import host
from support.kafka import jars
from support.kafka.jvm import Jvm, Program
from support.ports import LOOPBACK, free_port

HERE = Path(__file__).parent
USER = "connect"
MIB = 1 << 20
UNCHANGED = 2 ** 63 - 1


class Hdfs:
    """It runs in `root`, as the broker's user, until `cleanup` closes. It looks names up only in a file."""

    def __init__(self, root: Path, cleanup: ExitStack) -> None:
        self._port, rpc_port, self.web_port = (cleanup.enter_context(free_port()) for _ in range(3))
        self.url, self.web_url = f"hdfs://{LOOPBACK}:{rpc_port}", f"http://{LOOPBACK}:{self.web_port}"
        (root / "hosts").write_text(f"{LOOPBACK} localhost {socket.gethostname()}\n")
        host.give_to_broker(root)
        libs = jars.fetched("hdfs", HERE / "pom.xml")
        classpath = [jars.compiled("hdfs-main", HERE / "Hdfs.java", libs / "*"), *sorted(libs.glob("*.jar"))]
        program = Program("hdfs", classpath, "Hdfs", ["-Xmx768m", f"-Djdk.net.hosts.file={root}/hosts"])
        self._jvm = cleanup.enter_context(Jvm(program, [self._port, rpc_port, self.web_port], root / "hdfs.out"))

    def attempt(self, *words: object) -> str:
        """Run one of its commands, and return the trace, which is empty if it worked."""
        return self._jvm.request(self._port, *words)

    def do(self, *words: object) -> None:
        """Run a command that must work."""
        assert not (trace := self.attempt(*words)), trace

    def write_wal(self, home: str, url: str | None = None, size: int = 10) -> str:
        """Write the WAL of a sink whose dirs are in `home`, and return the trace."""
        return self.attempt("write", url or self.url, USER, f"{home}/logs/orders/0/log", size)
