"""The service's `train`, which can answer before the training has ended."""

from __future__ import annotations

import threading
from concurrent import futures
from contextlib import suppress
from datetime import UTC, datetime

from starlette.exceptions import HTTPException

from tagrec_es.concurrency.threads import started
from tagrec_es.recommender import Recommender
from tagrec_es.recommender.trainings import AlreadyTrainingError
from tagrec_es.results import Progress, Training, TrainReport


class Trainings:
    """Runs up to `most` of one site's trainings in the background. Each holds the semaphore `free`."""

    def __init__(self, free: threading.Semaphore, most: float) -> None:
        self.running: set[futures.Future[TrainReport]] = set()
        self._free, self._most, self._beginning = free, most, threading.Lock()

    def train(
        self, recommender: Recommender, user: str | None = None, *, wait: bool = True, progress: Progress
    ) -> TrainReport | Training:
        """Fit the default rankers to the newest 100,000 public posts and reactions. This can take minutes.

        A new ranker is saved only if it beats the current one on held-back posts.

        Args:
            user: Fit only a tag ranker, to this user's posts including private ones, and for them alone.
            wait: Whether to answer only when the training has ended. Otherwise it runs in the background,
                unless one runs already, and `training` and `status` report on it. One whose process was
                killed counts as running for 30 seconds.

        Returns:
            The report, or without `wait` the training that is running.
        """
        if wait:
            return recommender.train(user, progress=progress)
        with self._beginning:
            if (running := recommender.training(user)) and running.state == "running":
                return running
            began, ending = datetime.now(UTC), self._begin(recommender, user, progress)
        with suppress(AlreadyTrainingError):
            if ending.done():  # It may have been refused, or have found no namespace to keep its record.
                return Training("finished", began, datetime.now(UTC), report=ending.result())
        return recommender.training(user) or Training("running", began)

    def wait(self) -> None:
        """Wait until the trainings have ended."""
        futures.wait(self.running.copy())

    def _begin(
        self, recommender: Recommender, user: str | None, progress: Progress
    ) -> futures.Future[TrainReport]:
        """Start a training in a thread of its own, and return once it has reported progress or has ended."""
        if len(self.running) >= self._most or not self._free.acquire(blocking=False):
            raise HTTPException(429, "the service is running too many trainings; try again later")
        has_begun = threading.Event()

        def report(stage: str, done: int, total: int | None) -> None:
            has_begun.set()
            progress(stage, done, total)

        def end(ended: futures.Future[TrainReport]) -> None:
            self._free.release()
            self.running.discard(ended)
            has_begun.set()

        self.running.add(ending := started(lambda: recommender._train(user, report, alone=True)))
        ending.add_done_callback(end)
        has_begun.wait()
        return ending
