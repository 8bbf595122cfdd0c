"""Lets Python work while a request is under way."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def started(call: Callable[..., T], *arguments: object) -> Future[T]:
    """The call, on a thread of its own. An executor would refuse it once the main thread has ended."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(call(*arguments))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def overlapped(call: Callable[[T], R], inputs: Iterable[T]) -> Iterator[R]:
    """`map` on two threads, so that Python works on one input while a server works on the next."""
    running: deque[Future[R]] = deque()
    for each in inputs:
        running.append(started(call, each))
        if len(running) == 2:
            yield running.popleft().result()
    yield from (future.result() for future in running)


def ahead(source: Iterator[list[T]]) -> Iterator[list[T]]:
    """The same lists, each fetched while the one before it is in use."""
    coming: Future[list[T] | None] = started(next, source, None)
    while (ready := coming.result()) is not None:
        coming = started(next, source, None)
        yield ready
