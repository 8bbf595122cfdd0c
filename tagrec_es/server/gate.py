"""What every request passes: its site and its token, the bounds on its body, its errors and its metrics."""

from __future__ import annotations

import re
import time
from asyncio import CancelledError
from urllib.parse import quote

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tagrec_es.server import failures
from tagrec_es.server.bodies import Body
from tagrec_es.server.calls import CALLS, SUGGESTING
from tagrec_es.server.metrics import OTHER
from tagrec_es.server.sites import Sites
from tagrec_es.server.tokens import Access, Tokens

_OF_A_SITE = re.compile(r"/sites/([^/]+)(.*)", re.DOTALL)
_OWNERS_PREFIXES = ("/v1/", "/sample/", "/page/", "/metrics")
_SUGGEST_PATHS = frozenset(
    {"/metrics", *(f"{prefix}/v1/{name}" for prefix in ("", "/sample") for name in SUGGESTING)}
)
_LABELS = {f"/v1/{name}": name for name in CALLS}
_PROBES = frozenset({"/health", "/ready", "/metrics"})
_HEADERS = [(b"x-content-type-options", b"nosniff"), (b"cache-control", b"no-store")]


def access_needed(method: str, path: str) -> Access:
    """Return what a request needs. Without a token it can only fetch what is the same on every site."""
    if path in _SUGGEST_PATHS:
        return Access.SUGGEST
    if method in ("GET", "HEAD") and not path.startswith(_OWNERS_PREFIXES):
        return Access.ANYONE
    return Access.OWNER


class Gate:
    """Checks a request's token before its namespace is opened, its route is looked up or its body is read."""

    def __init__(self, routes: ASGIApp, tokens: Tokens, sites: Sites) -> None:
        self._routes, self._tokens, self._sites = routes, tokens, sites
        self._shared = sites.own.service.shared

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began, headers = time.perf_counter(), Headers(scope=scope)
        name, path = found.groups() if (found := _OF_A_SITE.match(scope["path"])) else (None, scope["path"])
        body = Body(receive, int(headers.get("content-length", 0)), self._shared.memory)
        status = 0

        async def answer(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, own = message["status"], dict(message["headers"])
                message["headers"] = [*message["headers"], *(pair for pair in _HEADERS if pair[0] not in own)]
            await send(message)

        try:
            if access := access_needed(scope["method"], path):
                access = self._tokens.check(headers.get("authorization", ""), name, access)
            if headers.get("content-encoding", "identity") != "identity":
                raise HTTPException(415, "send the body without compression")
            # The page's links are relative, so its address must end in a slash.
            routes = RedirectResponse(f"{quote(name)}/") if name and not path else self._routes
            with self._sites.using(name if access else None) as site:
                state = {"body": body, "access": access, "site": site}
                # A router raises its refusals only within an application.
                await routes({**scope, "path": path, "state": state, "app": self}, body, answer)
        except (Exception, CancelledError) as error:
            response = failures.response_for(error)
            if status:  # It is too late for another status. The server breaks off an unfinished response.
                status = response.status_code
            else:
                await response(scope, body, answer)
        finally:
            body.release()
        if path not in _PROBES:
            self._shared.metrics.count_request(_LABELS.get(path, OTHER), status, time.perf_counter() - began)
