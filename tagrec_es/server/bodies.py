"""Bounds the size of a request's body, the time that it takes to arrive, and the memory of all bodies."""

from __future__ import annotations

import asyncio
import math
import time
from dataclasses import dataclass

from starlette.exceptions import HTTPException
from starlette.types import Message, Receive

PAUSE = 10.0
"""A body may fall this many seconds behind `_SLOWEST`."""
STREAM_PAUSE = 120.0
"""A stream may pause for this many seconds, because its source or its reader may be a slow query."""
_SLOWEST = 10_000
"""The lowest speed of a body, in bytes a second."""
_HELD_BODIES = 8
"""A worker holds at most as many bytes as this many bodies of the largest size have."""


@dataclass
class Memory:
    """How many bytes one body may have, and how many all the bodies in a worker have now."""

    limit: int
    held: int = 0


class Body:
    """An ASGI `receive` that raises a 408, a 413 or a 429 as soon as a body passes a bound."""

    def __init__(self, receive: Receive, declared: int, memory: Memory) -> None:
        self._receive, self._declared, self._memory = receive, declared, memory
        self._limit: float = memory.limit
        self._size = self._held = 0
        self._seconds_left = PAUSE
        self._is_stream, self._ended = False, asyncio.Event()

    def stream(self, limit: float = math.inf) -> None:
        """Allow a body of another size, with longer pauses. The caller must not keep it in memory."""
        self._limit, self._seconds_left, self._is_stream = limit, STREAM_PAUSE, True

    def release(self) -> None:
        """Count the body's memory as free."""
        self._memory.held -= self._held
        self._held = 0

    async def wait_for_hang_up(self) -> None:
        """Return once the client has hung up. This takes no part of the body away from its reader."""
        await self._ended.wait()
        while (await self._receive())["type"] != "http.disconnect":
            pass

    async def __call__(self) -> Message:
        if self._ended.is_set():
            return await self._receive()
        self._check(self._declared)
        began = time.monotonic()
        try:
            async with asyncio.timeout(self._seconds_left):
                message = await self._receive()
        except TimeoutError:
            raise HTTPException(408, "the body arrived too slowly") from None
        size = len(message.get("body", b""))
        self._size += size
        if not message.get("more_body"):
            self._ended.set()
        self._check(self._size)
        if not self._is_stream:
            self._seconds_left = min(self._seconds_left - (time.monotonic() - began) + size / _SLOWEST, PAUSE)
            self._hold(size)
        return message

    def _check(self, size: int) -> None:
        if size > self._limit:
            raise HTTPException(413, f"the body is too large; the limit is {self._limit:,.0f} bytes")

    def _hold(self, size: int) -> None:
        memory = self._memory
        self._held += size
        memory.held += size
        # Small bodies are bounded by the number of calls, and so are not refused because of the large ones.
        if memory.held > _HELD_BODIES * memory.limit and self._held > memory.limit / 100:
            raise HTTPException(429, "the service is holding too many large bodies; try again shortly")
