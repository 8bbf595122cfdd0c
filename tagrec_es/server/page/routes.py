"""Adds the page's routes to the service. They are no part of the API, and may change with the page."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

import msgspec
from fastapi import FastAPI, Request, Response

from tagrec_es.errors import InputError
from tagrec_es.recommender import Recommender
from tagrec_es.server import wire
from tagrec_es.server.lanes import Lane, check_still_wanted
from tagrec_es.server.page import posts
from tagrec_es.server.page.assets import add_assets
from tagrec_es.server.page.downloading import Downloading, download
from tagrec_es.server.page.loading import Loading, load
from tagrec_es.server.page.sampling import Filling, fill
from tagrec_es.server.page.uploads import Upload, receive
from tagrec_es.server.service import Service

Asked = TypeVar("Asked")


def add_routes(app: FastAPI, service: Service) -> None:
    """Serve the page at `/`, and its routes under `/page/` and `/sample/page/`."""
    add_assets(app)
    own = _Routes(app, "/page", service.recommender, service.long)
    sample = _Routes(app, "/sample/page", service.sample, service.long)
    for routes in (own, sample):
        routes.add_call("place", dict, lambda recommender, _: recommender.location)
        routes.add_call("recent", posts.OfUser, posts.recent)
        routes.add_call("untagged", posts.OfUser, posts.untagged)
        routes.add_call("find", posts.OfItem, posts.find)
        routes.add_call("create", posts.NewPost, posts.create)
        routes.add_upload("download", Downloading, _send_download)
    # No route can put a file in the sample's namespace, or the sample in the owner's.
    own.add_upload("load", Loading, lambda *arguments: _json(load(*arguments)))
    sample.add_call("fill", Filling, fill)


class _Routes:
    """Adds the routes of one namespace. Each runs in the service's threads for long calls."""

    def __init__(self, app: FastAPI, prefix: str, recommender: Recommender, lane: Lane) -> None:
        self._router = app.router
        self._lane = lane
        self._prefix = prefix
        self._recommender = recommender

    def add_call(self, name: str, kind: type[Asked], work: Callable[[Recommender, Asked], object]) -> None:
        """Add a route that takes JSON and returns JSON."""

        async def answer(request: Request) -> Response:
            with self._lane.place():
                asked = _decode(await request.body(), kind)
                return await self._run(request, lambda: _json(work(self._recommender, asked)))

        self._router.add_route(f"{self._prefix}/{name}", answer, ["POST"], include_in_schema=False)

    def add_upload(
        self, name: str, kind: type[Asked], work: Callable[[Recommender, Asked, Upload], Response]
    ) -> None:
        """Add a route that takes a line of JSON and a file."""

        async def answer(request: Request) -> Response:
            with self._lane.place():
                async with receive(request) as upload:
                    asked = _decode(upload.json, kind)
                    return await self._run(request, lambda: work(self._recommender, asked, upload))

        self._router.add_route(f"{self._prefix}/{name}", answer, ["POST"], include_in_schema=False)

    async def _run(self, request: Request, work: Callable[[], Response]) -> Response:
        async with self._lane.turn():
            await check_still_wanted(request)
            return await self._lane.in_thread(work)


def _decode(body: bytes, kind: type[Asked]) -> Asked:
    try:
        return msgspec.json.decode(body, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"the request is not valid: {error}") from None


def _json(value: object) -> Response:
    return Response(wire.encode(value), media_type="application/json")


def _send_download(recommender: Recommender, asked: Downloading, upload: Upload) -> Response:
    content, left_out = download(recommender, asked, upload)
    headers = {"Content-Disposition": "attachment", "Posts-Left-Out": str(left_out)}
    return Response(content, media_type="application/octet-stream", headers=headers)
