"""Keeps the library working in a forked child, whatever the parent's other threads were doing.

A child has a copy of every lock but only the thread that forked. So the library uses no plain lock:

- A `Lock` that another thread held is replaced in the child, and the state that it guarded is reset.
- A `ForkBarrier` guards native code that cannot be reset, such as SQLite. A fork waits until it is free.
"""

from __future__ import annotations

import logging  # noqa: F401
import math
import os
import sys
import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar
from weakref import ref

T = TypeVar("T")

_OMP_PAUSE_SOFT = 1

# A set of weak references can be copied atomically while other threads add to it. A WeakSet cannot.
_locks: set[ref[Lock]] = set()
_forking = threading.RLock()
_held_for_fork: list[ForkBarrier] = []


class Lock:
    """A reentrant lock that a forked child can always take.

    If another thread held it at the fork, the child calls `reset` to drop the half-changed state.
    """

    def __init__(self, reset: Callable[[], object] | None = None) -> None:
        self._lock = threading.RLock()
        self._reset = reset
        _locks.add(ref(self, _locks.discard))

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def acquire(self, timeout: float) -> bool:
        """Take the lock, or return False after waiting for `timeout` seconds, which may be infinite."""
        return self._lock.acquire(timeout=min(timeout, threading.TIMEOUT_MAX))

    def release(self) -> None:
        """Undo one `acquire`."""
        self._lock.release()

    def recover(self) -> None:
        """Free the lock in a child process, if the thread that holds it was left behind."""
        if self._lock.acquire(blocking=False):
            self._lock.release()
        else:
            self._lock = threading.RLock()
            if self._reset:
                self._reset()


class ForkBarrier(Lock):
    """A reentrant lock that delays a fork until it is free.

    Code that holds one must not run a caller's code, wait for another thread or take a second barrier.
    """

    def __init__(self) -> None:
        with _forking:  # A barrier must not appear while a fork is collecting them.
            super().__init__()


loading = ForkBarrier()
"""Hold this while importing a module inside a call, or loading a model. Neither can be resumed in a child."""


class cached_property(Generic[T]):  # noqa: N801
    """`functools.cached_property` without the lock that it shares between all instances in Python 3.11."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: object, _: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value


def release_openmp_threads() -> None:
    """End the calling thread's OpenMP pool, which LightGBM starts again when it needs one.

    A child inherits the pool without its threads, and would wait for them for ever.
    """
    library = getattr(sys.modules.get("lightgbm.basic"), "_LIB", None)
    if pause := getattr(library, "omp_pause_resource_all", None):
        pause(_OMP_PAUSE_SOFT)


def _living_locks() -> list[Lock]:
    return [lock for reference in _locks.copy() if (lock := reference())]


def _before_fork() -> None:
    _forking.acquire()
    for lock in _living_locks():
        if isinstance(lock, ForkBarrier):
            lock.acquire(math.inf)
            _held_for_fork.append(lock)
    release_openmp_threads()


def _after_fork() -> None:
    while _held_for_fork:
        _held_for_fork.pop().release()
    _forking.release()


def _after_fork_in_child() -> None:
    _after_fork()
    for lock in _living_locks():
        lock.recover()


# The hook that was registered last runs first, so `logging` is imported before this. Otherwise a fork would
# take logging's lock, and then wait for a barrier whose holder may need that lock.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork_in_child)
