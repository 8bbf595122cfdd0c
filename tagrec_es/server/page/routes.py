"""Adds the page's routes to the service. They are no part of the API, and may change with the page."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from fastapi import FastAPI, Request, Response

from tagrec_es.errors import InputError
from tagrec_es.recommender import Recommender
from tagrec_es.server import wire
from tagrec_es.server.page import posts, private_tags, saving
from tagrec_es.server.page.assets import add_assets
from tagrec_es.server.page.downloading import DownloadRequest, download
from tagrec_es.server.page.loading import LoadRequest, compare, load
from tagrec_es.server.page.sampling import FillRequest, fill
from tagrec_es.server.page.uploads import Upload, receive
from tagrec_es.server.pools import Pool, check_still_wanted
from tagrec_es.server.service import Service

Arguments = TypeVar("Arguments")


def add_routes(app: FastAPI, service: Service) -> None:
    """Serve the page at `/`, and its routes under `/page/` and `/sample/page/`."""
    add_assets(app)
    own = _Routes(app, "/page", service.recommender, service.long)
    sample = _Routes(app, "/sample/page", service.sample, service.long)
    for routes in (own, sample):
        routes.add_call("location", dict, lambda recommender, _: recommender.location)
        routes.add_call("recent", posts.UserRequest, posts.recent)
        routes.add_call("untagged", posts.UserRequest, posts.untagged)
        routes.add_call("related", posts.RelatedRequest, posts.related)
        routes.add_call("reacted", posts.ReactionsRequest, posts.reacted)
        routes.add_call("find", posts.PostRequest, saving.find)
        routes.add_call("private_tags", posts.UserRequest, private_tags.private_tags)
        routes.add_call("preview_merge", private_tags.MergeRequest, private_tags.preview_merge)
        routes.add_call("replace", saving.ReplaceRequest, saving.replace_post)
        routes.add_call("retag", saving.RetagRequest, saving.retag)
        routes.add_upload("download", DownloadRequest, _send_download)
    # No route can put a file in the sample's namespace, or the sample in the owner's.
    own.add_upload("compare", LoadRequest, lambda *arguments: _json(compare(*arguments)))
    own.add_upload("load", LoadRequest, lambda *arguments: _json(load(*arguments)))
    sample.add_call("fill", FillRequest, fill)


class _Routes:
    """Adds the routes of one namespace. Each runs in the service's threads for long calls."""

    def __init__(self, app: FastAPI, prefix: str, recommender: Recommender, pool: Pool) -> None:
        self._router = app.router
        self._pool = pool
        self._prefix = prefix
        self._recommender = recommender

    def add_call(
        self, name: str, kind: type[Arguments], work: Callable[[Recommender, Arguments], object]
    ) -> None:
        """Add a route that takes JSON and returns JSON."""

        async def answer(request: Request) -> Response:
            with self._pool.admit():
                arguments = _decode(await request.body(), kind)
                return await self._run(request, lambda: _json(work(self._recommender, arguments)))

        self._router.add_route(f"{self._prefix}/{name}", answer, ["POST"], include_in_schema=False)

    def add_upload(
        self, name: str, kind: type[Arguments], work: Callable[[Recommender, Arguments, Upload], Response]
    ) -> None:
        """Add a route that takes a line of JSON and a file."""

        async def answer(request: Request) -> Response:
            with self._pool.admit():
                async with receive(request) as upload:
                    arguments = _decode(upload.json, kind)
                    return await self._run(request, lambda: work(self._recommender, arguments, upload))

        self._router.add_route(f"{self._prefix}/{name}", answer, ["POST"], include_in_schema=False)

    async def _run(self, request: Request, work: Callable[[], Response]) -> Response:
        async with self._pool.reserve_thread():
            await check_still_wanted(request)
            return await self._pool.in_thread(work)


def _decode(body: bytes, kind: type[Arguments]) -> Arguments:
    try:
        return wire.parse(body, kind)
    except InputError as error:
        raise InputError(f"the request is not valid: {error}") from None


def _json(value: object) -> Response:
    return Response(wire.encode(value), media_type="application/json")


def _send_download(recommender: Recommender, arguments: DownloadRequest, upload: Upload) -> Response:
    """Answer with the report as a line of JSON, and then the file."""
    content, report = download(recommender, arguments, upload)
    return Response(wire.encode(report) + b"\n" + content, media_type="application/octet-stream")
