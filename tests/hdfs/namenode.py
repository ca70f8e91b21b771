"""Hdfs.java: a real NameNode and DataNode, and a client that writes as the HDFS sink does."""

import socket
from contextlib import ExitStack
from pathlib import Path

from cluster.client import PATIENCE_S, eventually
from oracle import host, jars
from oracle.jvm import Jvm, Program, Surroundings

HERE = Path(__file__).parent
USER = "connect"
MIB = 1 << 20
UNCHANGED = 2 ** 63 - 1


class Hdfs:
    """It runs in `root`, as the broker's user, until `cleanup` closes. It looks names up only in a file."""

    def __init__(self, root: Path, cleanup: ExitStack) -> None:
        self._port, rpc_port, self.web_port = (cleanup.enter_context(host.free_port()) for _ in range(3))
        self.url, self.web_url = f"hdfs://{host.LOOPBACK}:{rpc_port}", f"http://{host.LOOPBACK}:{self.web_port}"
        (root / "hosts").write_text(f"{host.LOOPBACK} localhost {socket.gethostname()}\n")
        host.give_to_broker(root)
        libs = jars.fetched("hdfs", HERE / "pom.xml")
        classpath = [jars.compiled("hdfs-main", HERE / "Hdfs.java", libs / "*"), *sorted(libs.glob("*.jar"))]
        program = Program("hdfs", classpath, "Hdfs", ["-Xmx768m", f"-Djdk.net.hosts.file={root}/hosts"])
        self._jvm = cleanup.enter_context(Jvm(program, list(map(str, (self._port, rpc_port, self.web_port))),
                                              Surroundings(root), root / "hdfs.out"))

    def _connect(self) -> socket.socket | None:
        assert self._jvm.alive(), self._jvm.output()[-4000:]
        try:
            return socket.create_connection((host.LOOPBACK, self._port), PATIENCE_S)
        except ConnectionRefusedError:
            return None

    def attempt(self, *words: object) -> str:
        """Run one of its commands, and return the trace, which is empty if it worked."""
        with eventually(self._connect) as peer, peer.makefile(encoding="utf-8") as answer:
            peer.sendall(("\t".join(map(str, words)) + "\n").encode())
            return answer.read()

    def do(self, *words: object) -> None:
        """Run a command that must work."""
        assert not (trace := self.attempt(*words)), trace

    def write_wal(self, home: str, url: str | None = None, size: int = 10) -> str:
        """Write the WAL of a sink whose dirs are in `home`, and return the trace."""
        return self.attempt("write", url or self.url, USER, f"{home}/logs/orders/0/log", size)
