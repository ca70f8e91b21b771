"""Asking an HTTP server that a test has started on loopback."""

import contextlib
import http.client
from dataclasses import dataclass
from email.message import Message

from .ports import LOOPBACK
from .wait import PATIENCE_SECONDS, wait_until


@dataclass(frozen=True)
class Page:
    """An answer."""

    status: int
    text: str
    headers: Message


def get(port: int, path: str, method: str = "GET", address: str = LOOPBACK) -> Page:
    """Make one request."""
    with contextlib.closing(http.client.HTTPConnection(address, port, timeout=PATIENCE_SECONDS)) as connection:
        connection.request(method, path)
        response = connection.getresponse()
        return Page(response.status, response.read().decode(), response.headers)


def await_page(port: int, path: str, status: int = 200, start: str = "", address: str = LOOPBACK) -> Page:
    """Return the first answer that has that status, and begins so. The server need not listen yet."""
    return wait_until(lambda: get(port, path, address=address), f"{path} gives {status} {start}",
                      lambda page: page.status == status and page.text.startswith(start), ignoring=ConnectionError)
