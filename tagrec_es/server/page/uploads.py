"""Receives a body that is a line of JSON and then a file.

The options travel in the body because a user's name in an address would reach the log of a proxy.
"""

from __future__ import annotations

import io
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from tempfile import TemporaryFile
from typing import IO, Any, cast

from fastapi import Request

MAX_FILE_BYTES = 64_000_000
_MAX_JSON_BYTES = 65_536


class Upload(io.RawIOBase):
    """The file of a request, as a stream.

    Attributes:
        json: The line before the file.
        name: What the readers' messages call the file.
    """

    def __init__(self, body: IO[bytes]) -> None:
        self.json, self.name = body.readline(_MAX_JSON_BYTES), "the file"
        self._body, self._start = body, body.tell()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._body.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def named(self, name: str) -> IO[bytes]:
        """Return the file from its start, under its own name."""
        self.name = name
        self._body.seek(self._start)
        return cast("IO[bytes]", self)


@asynccontextmanager
async def receive(request: Request) -> AsyncIterator[Upload]:
    """Keep a request's body in a temporary file, so that it may be larger than those of other routes."""
    request.state.body.stream(limit=_MAX_JSON_BYTES + MAX_FILE_BYTES)
    with TemporaryFile() as body:
        async for chunk in request.stream():
            body.write(chunk)
        body.seek(0)
        yield Upload(body)
