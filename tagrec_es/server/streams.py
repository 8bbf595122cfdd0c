"""Streams in both directions, in flat memory. A stream that is cut off never passes for a whole one."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable, Generator, Iterable, Iterator, Mapping
from functools import partial

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from tagrec_es.server import wire
from tagrec_es.server.bodies import STREAM_PAUSE
from tagrec_es.server.pools import Pool

JSON_LINES = "application/x-ndjson"

_CHUNK_BYTES = 65_536


class Streamed(Response):
    """A response whose pieces are made in a thread, no faster than the client reads them.

    An error in the first chunk gets its own status. A later one breaks the connection.
    """

    def __init__(
        self,
        pool: Pool,
        produce: Callable[[], Iterable[bytes]],
        media_type: str,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        self._pool, self._produce = pool, produce
        self.status_code, self.media_type, self.background = 200, media_type, None
        self.init_headers(headers)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, chunks = Request(scope, receive), self._chunks()
        next_chunk = partial(next, chunks, b"")
        with self._pool.admit():
            async with self._pool.reserve_thread():
                chunk = await self._pool.in_thread(next_chunk)
                await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
                while chunk:
                    if not await _was_sent(chunk, send) or await request.is_disconnected():
                        await self._pool.in_thread(chunks.close)  # Closing may wait for the store.
                        raise ClientDisconnect
                    chunk = await self._pool.in_thread(next_chunk)
        await send({"type": "http.response.body"})

    def _chunks(self) -> Generator[bytes, None, None]:
        chunk = bytearray()
        for piece in self._produce():
            chunk += piece
            if len(chunk) >= _CHUNK_BYTES:
                yield bytes(chunk)
                chunk.clear()
        yield bytes(chunk)


async def _was_sent(chunk: bytes, send: Send) -> bool:
    """Send a chunk, unless the client has stopped reading."""
    try:
        async with asyncio.timeout(STREAM_PAUSE):
            await send({"type": "http.response.body", "body": chunk, "more_body": True})
    except TimeoutError:
        return False
    return True


def as_array(values: Iterable[object]) -> Iterator[bytes]:
    """Yield a JSON array in pieces. Without its last piece it is not JSON."""
    yield b"["
    for position, value in enumerate(values):
        yield (b",\n" if position else b"") + wire.encode(value)
    yield b"]"


def as_lines(values: Iterable[object]) -> Iterator[bytes]:
    """Yield a line of JSON for each value, and then the end marker that a sync takes."""
    count = 0
    for value in values:
        count += 1
        yield wire.encode(value) + b"\n"
    yield wire.encode({"end": True, "count": count}) + b"\n"


def lines_of(request: Request, longest: int) -> Iterator[bytes]:
    """Return the lines of a request's body, for another thread to read as they arrive."""
    return _split(_blocking(request.stream(), asyncio.get_running_loop()), longest)


def _blocking(chunks: AsyncIterator[bytes], loop: asyncio.AbstractEventLoop) -> Iterator[bytes]:
    async def next_chunk() -> bytes | None:
        return await anext(chunks, None)

    return iter(lambda: asyncio.run_coroutine_threadsafe(next_chunk(), loop).result(), None)


def _split(chunks: Iterable[bytes], longest: int) -> Iterator[bytes]:
    line = bytearray()
    for chunk in chunks:
        for position, piece in enumerate(chunk.split(b"\n")):
            if position:
                yield bytes(line)
                line.clear()
            line += piece
            if len(line) > longest:
                raise HTTPException(413, f"a line is too long; the limit is {longest:,} bytes")
    yield bytes(line)
