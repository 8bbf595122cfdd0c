"""A relay in front of a real server, to see what is sent and to delay or lose it on the way."""

import ssl
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple, Self
from urllib.parse import urlsplit

import trustme

from .node import LOOPBACK


class Answer(NamedTuple):
    status: int
    headers: list[tuple[str, str]]
    body: bytes


@dataclass(frozen=True)
class Call:
    upstream: str
    method: str
    path: str
    headers: dict[str, str]
    body: bytes

    def forward(self) -> Answer:
        with closing(HTTPConnection(urlsplit(self.upstream).netloc, timeout=60)) as connection:
            connection.request(self.method, self.path, self.body, self.headers)
            reply = connection.getresponse()
            return Answer(reply.status, reply.getheaders(), reply.read())


class Proxy:
    """`relay` gets each call, and returns its answer, or None to hang up. Given a `ca`, it speaks TLS."""

    def __init__(self, upstream: str, ca: trustme.CA | None = None) -> None:
        self.upstream = upstream
        self.calls: list[Call] = []
        self.relay: Callable[[Call], Answer | None] = Call.forward
        self._server = ThreadingHTTPServer((LOOPBACK, 0), type("Handler", (_Handler,), {"proxy": self}))
        if ca:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            ca.issue_cert(LOOPBACK).configure_cert(context)
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if ca else 'http'}://{LOOPBACK}:{self._server.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    proxy: Proxy

    def _relay(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        call = Call(self.proxy.upstream, self.command, self.path, headers, body)
        self.proxy.calls.append(call)
        if answer := self.proxy.relay(call):
            with suppress(ConnectionError):  # The caller may have given up.
                self.send_response_only(answer.status)
                for name, value in answer.headers:
                    if name.lower() not in ("transfer-encoding", "connection"):
                        self.send_header(name, value)
                self.end_headers()
                self.wfile.write(answer.body)

    do_DELETE = do_GET = do_POST = do_PUT = _relay  # noqa: N815
