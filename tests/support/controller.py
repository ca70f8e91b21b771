"""A controller on loopback or on a unix socket, which keeps what it is sent and answers as it is told to."""

import contextlib
import functools
import http.server
import json
import socket
import socketserver
import ssl
import threading
from collections.abc import Callable
from dataclasses import dataclass
from email.message import Message
from pathlib import Path

from . import host, schema
from .lab import Lab
from .wait import wait_until

Answer = Callable[["Exchange"], None]


def reply(text: bytes) -> Answer:
    """Answer with exactly these bytes."""
    return lambda exchange: exchange.wfile.write(text)


def status(code: int, headers: str = "") -> Answer:
    """Answer with that status and no body."""
    return reply(f"HTTP/1.1 {code} Words\r\n{headers}Content-Length: 0\r\nConnection: close\r\n\r\n".encode())


def silence(exchange: "Exchange") -> None:
    """Say nothing until the daemon hangs up."""
    exchange.rfile.read()


def endless(exchange: "Exchange") -> None:
    """Send a body until the daemon hangs up."""
    exchange.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
    while True:
        exchange.wfile.write(b"more " * 10000)


OK = status(204)


@dataclass
class Post:
    """One request, and the answer that it got."""

    path: str
    headers: Message
    body: bytes
    answer: Answer

    @functools.cached_property
    def report(self) -> dict:
        """The body, which must meet the schema."""
        return schema.validated(json.loads(self.body))

    @property
    def events(self) -> list[tuple[str, str]]:
        """What happened to which finding."""
        return [(entry["event"], entry["finding"]["id"]) for entry in self.report["transitions"]]


class Exchange(http.server.BaseHTTPRequestHandler):
    """A redirect may turn a POST into a GET, so those are kept too."""

    def do_POST(self) -> None:
        size = int(self.headers.get("Content-Length", 0))
        post = Post(self.path, self.headers, self.rfile.read(size), self.server.answer)
        if len(post.body) == size:
            self.server.posts.append(post)
            post.answer(self)

    do_GET = do_POST


class Controller(socketserver.ThreadingTCPServer):
    """While it is down it holds its address, and refuses connections."""

    daemon_threads = True

    def __init__(self, lab: Lab, answer: Answer = OK, down: bool = False, path: Path | None = None,
                 tls: ssl.SSLContext | None = None) -> None:
        self.address_family = socket.AF_UNIX if path else socket.AF_INET
        super().__init__(str(path) if path else ("127.0.0.1", 0), Exchange, bind_and_activate=False)
        self.lab, self.answer, self.tls = lab, answer, tls
        self.posts: list[Post] = []
        lab.cleanup.callback(self._end)
        self.server_bind()
        self.url = None if path else f"{'https' if tls else 'http'}://127.0.0.1:{self.server_address[1]}"
        self.options = ("--set", f"report.controller_socket={path}" if path else f"report.controller_url={self.url}")
        if not down:
            self.come_up()

    def come_up(self) -> None:
        """Begin to take connections."""
        self.server_activate()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        self.lab.cleanup.callback(self.shutdown)

    def finish_request(self, request: socket.socket, address: object) -> None:
        with contextlib.suppress(OSError):  # The daemon hangs up on a bad answer or certificate.
            with self.tls.wrap_socket(request, server_side=True) if self.tls else request as connection:
                super().finish_request(connection, address)

    def wait_for(self, condition: Callable[[Post], object] = bool) -> Post:
        """Return the first request that meets the condition."""
        wait_until(lambda: any(map(condition, self.posts)), "the controller has the expected report")
        return next(filter(condition, self.posts))

    def wait_for_count(self, count: int) -> list[Post]:
        """Return the first requests."""
        wait_until(lambda: len(self.posts) >= count, f"the controller has {count} reports")
        return self.posts[:count]

    def _end(self) -> None:
        self.server_close()
        assert all(post.report for post in self.posts)


class Authority:
    """A certificate authority of the test's own."""

    NEW = ("req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", "2")

    def __init__(self, lab: Lab, name: str) -> None:
        self.file, self.key = lab.root / f"{name}.pem", lab.root / f"{name}.key"
        host.call("openssl", *self.NEW, "-subj", f"/CN={name}", "-keyout", self.key, "-out", self.file)

    def server(self, name: str = "IP:127.0.0.1") -> ssl.SSLContext:
        """Return what a server of that name needs."""
        file, key = self.file.with_suffix(".server.pem"), self.key.with_suffix(".server.key")
        host.call("openssl", *self.NEW, "-subj", "/CN=controller", "-CA", self.file, "-CAkey", self.key, "-keyout", key,
                  "-out", file, "-addext", f"subjectAltName={name}", "-addext", "basicConstraints=CA:FALSE")
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(file, key)
        return context
