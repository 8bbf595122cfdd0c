"""Background threads, which let Python work while a request to a server is under way."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextvars import copy_context
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def started(call: Callable[..., T], *arguments: object) -> Future[T]:
    """Start a call on a thread of its own. An executor would refuse it once the main thread has ended."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(call(*arguments))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=copy_context().run, args=(run,), daemon=True).start()
    return future


def overlapped(call: Callable[[T], R], inputs: Iterable[T]) -> Iterator[R]:
    """Map on two threads, so that Python works on one input while a server works on the next."""
    running: deque[Future[R]] = deque()
    for value in inputs:
        running.append(started(call, value))
        if len(running) == 2:
            yield running.popleft().result()
    yield from (future.result() for future in running)


def prefetched(pages: Iterator[list[T]]) -> Iterator[list[T]]:
    """Yield the same pages, and fetch each one while the caller works on the one before it."""
    coming: Future[list[T] | None] = started(next, pages, None)
    while (ready := coming.result()) is not None:
        coming = started(next, pages, None)
        yield ready
