"""Opens a site's namespace for its first call, and closes it when it is idle or others need the room."""

from __future__ import annotations

import asyncio
import gc
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property

from fastapi import FastAPI
from starlette.types import ASGIApp

from tagrec_es.server import page
from tagrec_es.server.service import Service

_IDLE_SECONDS = 600.0
"""A namespace is closed after this long without a call, or at most a tenth later."""
_COLLECTION_DELAY = 1.0


class Site:
    """A namespace that is open in this worker."""

    def __init__(self, service: Service) -> None:
        self.service = service
        self.requests = 0
        self.last_used = math.inf

    @cached_property
    def page(self) -> ASGIApp:
        """The page's files, and its routes for this namespace."""
        app = FastAPI(openapi_url=None, redirect_slashes=False)
        page.add_routes(app, self.service)
        return app.router


class Sites:
    """The service's own namespace, which stays open, and at most `most` others besides those in use.

    Only the event loop's thread may use it while the worker serves.
    """

    def __init__(self, own: Service, open_site: Callable[[str], Service], most: int) -> None:
        self.own = Site(own)
        self._open_site, self._most = open_site, most
        self._open: dict[str, Site] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._collection: asyncio.TimerHandle | None = None

    @contextmanager
    def using(self, name: str | None) -> Iterator[Site]:
        """Yield a named site or the service's own, which stays open during the block."""
        if name is None:
            yield self.own
            return
        site = self._open[name] = self._open.get(name) or Site(self._open_site(name))
        site.requests += 1
        try:
            yield site
        finally:
            site.requests -= 1
            site.last_used = time.monotonic()
            self._close_unneeded()

    def close(self) -> None:
        """Close every namespace, once the worker has stopped serving."""
        for site in (self.own, *self._open.values()):
            site.service.close()

    def _close_unneeded(self) -> None:
        loop, oldest = asyncio.get_running_loop(), time.monotonic() - _IDLE_SECONDS
        idle = sorted(
            (site.last_used, name)
            for name, site in self._open.items()
            if not site.requests and not site.service.trainings.running
        )
        for position, (last_used, name) in enumerate(idle):
            if last_used < oldest or position < len(idle) - self._most:
                loop.run_in_executor(None, self._open.pop(name).service.close)
                self._collection = self._collection or loop.call_later(_COLLECTION_DELAY, self._collect)
        if self._timer:
            self._timer.cancel()
        self._timer = loop.call_later(_IDLE_SECONDS / 10, self._close_unneeded) if self._open else None

    def _collect(self) -> None:
        """Free the cycles that closed namespaces leave. Python seldom looks at old objects."""
        self._collection = None
        gc.collect()
