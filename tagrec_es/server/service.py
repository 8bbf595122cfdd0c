"""Answers a call: decodes its arguments, runs the library's method in a thread, and encodes the result."""

from __future__ import annotations

import asyncio
import math
from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from tagrec_es.concurrency.threads import started
from tagrec_es.errors import InputError, StoreUnavailableError, TagrecError
from tagrec_es.recommender import Recommender
from tagrec_es.server import streams, wire
from tagrec_es.server.calls import (
    CALLS,
    FUNCTIONS,
    LONG,
    SUGGESTING,
    Call,
    for_second_token,
    with_public_reasons,
)
from tagrec_es.server.pools import Pool, check_still_wanted, stopping_on_hang_up
from tagrec_es.server.shared import Shared
from tagrec_es.server.sync_stream import SYNCS
from tagrec_es.server.tokens import Access
from tagrec_es.server.training import Trainings

_JSON = "application/json"
_READY_TIMEOUT = 3.0


class Service:
    """Answers one site's calls in one worker.

    Args:
        open_namespace: Returns the recommender of a namespace.
        name: The site's namespace.
        shared: The worker's threads and bounds.
        is_hosted: Whether the site is one of many. It then gets at most half of each kind of thread.
        fixed: The settings that the operator gave, which such a site may not change.
    """

    def __init__(
        self,
        open_namespace: Callable[[str], Recommender],
        name: str,
        shared: Shared,
        *,
        is_hosted: bool,
        fixed: Collection[str],
    ) -> None:
        self.recommender, self.shared, self._name = open_namespace(name), shared, name
        self._fixed = {"shards", "replicas", *fixed} if is_hosted else set()
        self.sample = open_namespace(f"{name[:121]}-sample")
        """The namespace of the page's sample, whose answers the metrics ignore."""
        self._suggesting, self._short, self.long, self._second_tokens_long = (
            pool.half() if is_hosted else pool
            for pool in (shared.suggesting, shared.short, shared.long, shared.second_tokens_long)
        )
        self.trainings = Trainings(shared.free_trainings, 1 if is_hosted else math.inf)
        self._probe: asyncio.Future[str | None] | None = None

    async def answer(self, recommender: Recommender, request: Request) -> Response:
        """Answer `POST /v1/<call>` from one of the two namespaces."""
        call = CALLS.get(request.path_params["call"])
        if call is None:
            raise HTTPException(404, f"there is no such call: choose from {', '.join(CALLS)}")
        if call.name in SYNCS:
            return await self._sync(recommender, call, request)
        if request.scope["query_string"]:
            raise InputError(f"{call.name} takes its arguments in the body, and none in the URL")
        if call.streams:
            return await self._stream(recommender, call, request)
        method = FUNCTIONS.get(call.name) or getattr(recommender, call.name)
        if call.name == "train":
            method = partial(self.trainings.train, recommender)
        is_owner = request.state.access is Access.OWNER
        pool = self._pool_of(call.name, is_owner)
        with pool.admit(), stopping_on_hang_up(request) as stop:
            body = await request.body()

            def run() -> tuple[Any, bytes]:
                arguments = call.stoppable(call.decode(body), stop)
                for name in self._fixed if call.name == "reindex" else ():
                    if arguments.get(name) is not None:
                        raise HTTPException(403, f"only the service's operator may change `{name}`")
                if call.name in ("reindex", "train"):
                    arguments["progress"] = self._end_if_stopping
                result = method(**(arguments if is_owner else for_second_token(call, arguments)))
                return result, wire.encode(result if is_owner else with_public_reasons(result))

            if call.name not in SUGGESTING:
                await self.shared.starting_syncs.wait(self._name)
            async with pool.reserve_thread():
                if pool is not self._suggesting:
                    await check_still_wanted(request)
                result, encoded = await pool.in_thread(run)
        if recommender is self.recommender:
            self._count(call.name, result)
        return Response(encoded, media_type=_JSON)

    async def why_not_ready(self) -> str | None:
        """Return what keeps calls from being answered now, or None. Callers at one time share one probe."""
        if self._probe is None or self._probe.done():
            self._probe = asyncio.wrap_future(started(self._try_store))
        done, _ = await asyncio.wait([self._probe], timeout=_READY_TIMEOUT)
        return done.pop().result() if done else "the store is slow to answer, or is still being loaded"

    def close(self) -> None:
        """Close both recommenders, once a training in the background has recorded its end."""
        self.trainings.wait()
        self.recommender.close()
        self.sample.close()

    def _end_if_stopping(self, *_: object) -> None:
        """End a rebuild or a training while there is still time for it to tidy up."""
        if self.shared.stopping.is_set():
            raise StoreUnavailableError("the service was stopped before the call finished; repeat it")

    def _try_store(self) -> str | None:
        try:
            if self.recommender.exists():
                self.recommender.warm()
        except TagrecError as error:  # Anyone may ask, so the answer does not say where the store is.
            return f"the store cannot be used ({type(error).__name__}); the call `status` gives the cause"
        return None

    async def _stream(self, recommender: Recommender, call: Call, request: Request) -> Response:
        with self.long.admit():
            arguments = call.decode(await request.body())
        wants_lines = streams.JSON_LINES in request.headers.get("accept", "")
        form, media_type = (
            (streams.as_lines, streams.JSON_LINES) if wants_lines else (streams.as_array, _JSON)
        )

        def produce() -> Iterator[bytes]:
            return form(getattr(recommender, call.name)(**arguments))

        return streams.Streamed(self.long, produce, media_type)

    async def _sync(self, recommender: Recommender, call: Call, request: Request) -> Response:
        stream, method = SYNCS[call.name], getattr(recommender, call.name)
        options = stream.options_in(request.scope["query_string"])
        request.state.body.stream()
        lines, loop = streams.lines_of(request, self.shared.memory.limit), asyncio.get_running_loop()
        has_begun = self.shared.starting_syncs.add(self._name)

        def values() -> Iterator[object]:
            loop.call_soon_threadsafe(has_begun)
            yield from stream.values_in(lines)

        try:  # A sync does not wait for a thread, or it would overwrite what changed while it waited.
            with stopping_on_hang_up(request) as stop:
                options = call.stoppable(options, stop)
                result = await self.long.run(lambda: method(values(), **options), wait=0)
        finally:
            has_begun()
        return Response(wire.encode(result), media_type=_JSON)

    def _pool_of(self, call: str, is_owner: bool) -> Pool:
        if call in LONG:
            return self.long if is_owner else self._second_tokens_long
        return self._suggesting if call in SUGGESTING else self._short

    def _count(self, call: str, result: Any) -> None:
        if call == "feedback":
            self.shared.metrics.count_feedback(result)
        elif call in SUGGESTING:
            for results in result if call == "suggest_tags_many" else [result]:
                self.shared.metrics.count_answer(call, results)
        if call in ("recommend_items", "similar_items"):
            self.shared.metrics.set_graph_lag(self.recommender.graph_lag)
