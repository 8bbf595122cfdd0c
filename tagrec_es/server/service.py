"""Answers a call: decodes its arguments, runs the library's method in a thread, and encodes the result."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Iterator
from functools import partial
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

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
from tagrec_es.server.metrics import Metrics
from tagrec_es.server.pools import Pool, check_still_wanted, stopping_on_hang_up
from tagrec_es.server.starting_syncs import StartingSyncs
from tagrec_es.server.sync_stream import SYNCS
from tagrec_es.server.tokens import Access
from tagrec_es.server.training import train

_JSON = "application/json"
_READY_TIMEOUT = 3.0


class Service:
    """One worker's recommenders and threads.

    Args:
        recommender: The site's namespace.
        sample: The sample's namespace, whose answers the metrics ignore.
        workers: How many workers will be forked from this service.
        max_body: How many bytes a body may have, or one line of a stream.
        max_calls: How many calls of each kind may be running or waiting.
    """

    def __init__(
        self, recommender: Recommender, sample: Recommender, workers: int, max_body: int, max_calls: int
    ) -> None:
        self.recommender, self.sample, self.max_body = recommender, sample, max_body
        self.metrics = Metrics(workers)
        # Suggestions mostly compute, and more threads would only take turns. Writes mostly wait.
        self._suggesting, self._short = Pool(8, max_calls), Pool(32, max_calls)
        self.long = Pool(8, max_calls)
        """The pool for work that goes through many posts."""
        # The second token's batches must take neither the owner's threads nor most of the processor.
        self._second_tokens_long = Pool(2, max_calls)
        self.stopping = threading.Event()
        """Is set when the worker has been told to stop."""
        self._probing = Pool(1, 1)
        self._starting_syncs = StartingSyncs(workers)
        self._probe: asyncio.Future[str | None] | None = None

    def run_as(self, worker: int) -> None:
        """Tell the service, after a fork, which of the workers it is."""
        self.metrics.open_files()
        self._starting_syncs.use_row(worker)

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
            method = partial(train, recommender)
        is_owner = request.state.access is Access.OWNER
        pool = self._pool_of(call.name, is_owner)
        with pool.admit(), stopping_on_hang_up(request) as stop:
            body = await request.body()

            def run() -> tuple[Any, bytes]:
                arguments = call.stoppable(call.decode(body), stop)
                if call.name in ("reindex", "train"):
                    arguments["progress"] = self._end_if_stopping
                result = method(**(arguments if is_owner else for_second_token(call, arguments)))
                return result, wire.encode(result if is_owner else with_public_reasons(result))

            if call.name not in SUGGESTING:
                await self._starting_syncs.wait()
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
            self._probe = self._probing.in_thread(self._try_store)
        done, _ = await asyncio.wait([self._probe], timeout=_READY_TIMEOUT)
        return done.pop().result() if done else "the store is slow to answer, or is still being loaded"

    def close(self) -> None:
        """Close both recommenders."""
        self.recommender.close()
        self.sample.close()

    def _end_if_stopping(self, *_: object) -> None:
        """End a rebuild or a training while there is still time for it to tidy up."""
        if self.stopping.is_set():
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
        lines, loop = streams.lines_of(request, self.max_body), asyncio.get_running_loop()
        has_begun = self._starting_syncs.add()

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
            self.metrics.count_feedback(result)
        elif call in SUGGESTING:
            for results in result if call == "suggest_tags_many" else [result]:
                self.metrics.count_answer(call, results)
        if call in ("recommend_items", "similar_items"):
            self.metrics.set_graph_lag(self.recommender.graph_lag)
