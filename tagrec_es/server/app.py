"""The service's routes."""

from __future__ import annotations

from prometheus_client.exposition import choose_encoder
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from tagrec_es.server import failures, openapi, wire
from tagrec_es.server.gate import Gate
from tagrec_es.server.service import Service
from tagrec_es.server.sites import Sites
from tagrec_es.server.tokens import Tokens


def create_app(sites: Sites, tokens: Tokens) -> ASGIApp:
    """Return the ASGI application. Each route is also there under `/sites/<namespace>`."""
    own, description = sites.own.service, wire.encode(openapi.describe())

    async def call(request: Request) -> Response:
        service: Service = request.state.site.service
        is_sample = request.scope["path"].startswith("/sample/")
        return await service.answer(service.sample if is_sample else service.recommender, request)

    async def health(_: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def ready(request: Request) -> Response:
        if reason := await own.why_not_ready():
            return failures.respond(503, failures.Failure("NotReady", reason))
        return await health(request)

    async def metrics(request: Request) -> Response:
        if request.state.site is not sites.own:
            raise HTTPException(403, "the metrics cover every site, so only the operator may read them")
        encode, media_type = choose_encoder(request.headers.get("accept", ""))
        return Response(encode(own.shared.metrics), media_type=media_type)

    async def describe(_: Request) -> Response:
        return Response(description, media_type="application/json")

    async def page(scope: Scope, receive: Receive, send: Send) -> None:
        await scope["state"]["site"].page(scope, receive, send)

    routes = [
        Route("/v1/{call}", call, methods=["POST"]),
        Route("/sample/v1/{call}", call, methods=["POST"]),
        Route("/health", health),
        Route("/ready", ready),
        Route("/metrics", metrics),
        Route("/openapi.json", describe),
    ]
    return Gate(Router(routes, redirect_slashes=False, default=page), tokens, sites)
