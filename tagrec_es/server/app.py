"""The service's routes."""

from __future__ import annotations

from functools import partial
from http import HTTPStatus

from fastapi import FastAPI
from prometheus_client import CollectorRegistry
from prometheus_client.exposition import choose_encoder
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from tagrec_es.server import failures, openapi, page, wire
from tagrec_es.server.gate import Gate
from tagrec_es.server.service import Service
from tagrec_es.server.tokens import Tokens


def create_app(service: Service, tokens: Tokens) -> FastAPI:
    """Return the ASGI application of one service."""
    app = FastAPI(
        openapi_url=None,  # This also leaves out the documentation pages, which load scripts from elsewhere.
        telemetry={"tracing": False, "metrics": False, "logs": False},  # It would record errors' messages.
        redirect_slashes=False,
        exception_handlers={HTTPException: _refuse},
    )
    app.add_middleware(Gate, tokens=tokens, metrics=service.metrics, max_body=service.max_body)
    description = wire.encode(openapi.describe())
    registry = CollectorRegistry()
    registry.register(service.metrics)

    async def health(_: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def ready(request: Request) -> Response:
        if reason := await service.why_not_ready():
            return failures.respond(503, failures.Failure("NotReady", reason))
        return await health(request)

    async def metrics(request: Request) -> Response:
        encode, media_type = choose_encoder(request.headers.get("accept", ""))
        return Response(encode(registry), media_type=media_type)

    async def describe(_: Request) -> Response:
        return Response(description, media_type="application/json")

    # These are plain routes, because the arguments of a call are checked by the library and not by FastAPI.
    app.add_route("/v1/{call}", partial(service.answer, service.recommender), ["POST"])
    app.add_route("/sample/v1/{call}", partial(service.answer, service.sample), ["POST"])
    app.add_route("/health", health, ["GET"])
    app.add_route("/ready", ready, ["GET"])
    app.add_route("/metrics", metrics, ["GET"])
    app.add_route("/openapi.json", describe, ["GET"])
    page.add_routes(app, service)
    return app


async def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException) and error.detail == HTTPStatus(error.status_code).phrase:
        # The router's own refusals do not say what would be right.
        error.detail = (
            f"{error.detail.lower()}: a call is POST /v1/<call>, and /openapi.json lists the routes"
        )
    return failures.response_for(error)
