"""The service's `train`, which can answer before the training has ended."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from datetime import UTC, datetime

from starlette.exceptions import HTTPException

from tagrec_es.concurrency.threads import started
from tagrec_es.recommender import Recommender
from tagrec_es.recommender.trainings import AlreadyTrainingError
from tagrec_es.results import Progress, Training, TrainReport

_free_threads = threading.Semaphore(2)
"""Training takes all the processor that it can get, so a worker runs few in the background."""


def train(
    recommender: Recommender, user: str | None = None, *, wait: bool = True, progress: Progress
) -> TrainReport | Training:
    """Fit the default rankers to the newest 100,000 public posts and reactions. This can take minutes.

    A new ranker is saved only if it beats the current one on held-back posts. Every process then uses it.

    Args:
        user: Fit only a tag ranker, to this user's posts including private ones, and for them alone.
        wait: Whether to answer only when the training has ended. Otherwise it runs in the background, unless
            one runs already, and `training` and `status` report on it.

    Returns:
        The report, or without `wait` the training that is running.
    """
    if wait:
        return recommender.train(user, progress=progress)
    if (running := recommender.training(user)) and running.state == "running":
        return running
    began = datetime.now(UTC)
    ending = _begun(lambda report: recommender._train(user, report, alone=True), progress)
    with suppress(AlreadyTrainingError):
        if ending.done():  # It may have been refused, or have found no namespace in which to keep a record.
            return Training("finished", began, datetime.now(UTC), report=ending.result())
    return recommender.training(user) or Training("running", began)


def _begun(call: Callable[[Progress], TrainReport], progress: Progress) -> Future[TrainReport]:
    """Start a training in a thread of its own, and return once it has reported progress or has ended."""
    if not _free_threads.acquire(blocking=False):
        raise HTTPException(429, "the service is running too many trainings; try again later")
    has_begun = threading.Event()

    def report(stage: str, done: int, total: int | None) -> None:
        has_begun.set()
        progress(stage, done, total)

    ending = started(call, report)
    ending.add_done_callback(lambda _: _free_threads.release())
    ending.add_done_callback(lambda _: has_begun.set())
    has_begun.wait()
    return ending
