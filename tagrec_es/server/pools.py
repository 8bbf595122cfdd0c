"""Runs the library's blocking calls in threads, and refuses work that would wait for long."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager, nullcontext
from typing import TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

from tagrec_es.results import Progress

T = TypeVar("T")

_LONGEST_WAIT = 5.0
"""A call waits this many seconds for a thread. After that, a 429 serves its caller better than an answer."""


class Pool:
    """A few threads and a bounded queue. Each kind of call has its own, so none can hold up another kind."""

    def __init__(self, threads: int, capacity: int, whole: Pool | None = None) -> None:
        self._executor: ThreadPoolExecutor = whole._executor if whole else ThreadPoolExecutor(threads)
        self._free = asyncio.Semaphore(threads)
        self._threads, self._capacity, self._requests, self._whole = threads, capacity, 0, whole

    def half(self) -> Pool:
        """Return a pool that takes at most half of this one's threads and queue."""
        return Pool(self._threads // 2, max(self._capacity // 2, 1), self)

    @contextmanager
    def admit(self) -> Iterator[None]:
        """Count a request as in progress, from before its body is read. Raise a 429 if there are too many."""
        if self._requests >= self._capacity:
            raise HTTPException(429, "the service has too many calls in progress; try again shortly")
        self._requests += 1
        try:
            with self._whole.admit() if self._whole else nullcontext():
                yield
        finally:
            self._requests -= 1

    @asynccontextmanager
    async def reserve_thread(self, wait: float = _LONGEST_WAIT) -> AsyncIterator[None]:
        """Wait until a thread is free, and reserve it. Raise a 429 after `wait` seconds."""
        try:
            async with asyncio.timeout(wait if self._free.locked() else None):
                await self._free.acquire()
        except TimeoutError:
            raise HTTPException(429, "the service is too busy to begin the call; try again shortly") from None
        try:
            async with self._whole.reserve_thread(wait) if self._whole else nullcontext():
                yield
        finally:
            self._free.release()

    def in_thread(self, function: Callable[[], T]) -> asyncio.Future[T]:
        """Run a function in a thread that has been reserved."""
        return asyncio.wrap_future(self._executor.submit(function))

    async def run(self, function: Callable[[], T], wait: float = _LONGEST_WAIT) -> T:
        """Admit a request, wait for a thread, and return what a function returns in it."""
        with self.admit():
            async with self.reserve_thread(wait):
                return await self.in_thread(function)


async def check_still_wanted(request: Request) -> None:
    """Raise `ClientDisconnect` if the client of a request whose body has been read has hung up.

    A write that its client gave up on must not begin, because it could undo that client's next write.
    """
    for _ in range(3):  # The event loop needs this many rounds to see an end that is already in the socket.
        await asyncio.sleep(0)
    if await request.is_disconnected():
        raise ClientDisconnect


@contextmanager
def stopping_on_hang_up(request: Request) -> Iterator[Progress]:
    """Yield a `progress` for another thread, which raises `ClientDisconnect` once the client has hung up."""
    watching = asyncio.create_task(request.state.body.wait_for_hang_up())

    def progress(*_: object) -> None:
        if watching.done():
            raise ClientDisconnect

    try:
        yield progress
    finally:
        watching.cancel()
