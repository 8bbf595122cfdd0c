"""Keeps a record of the latest training in the store, where every process can read it.

The site has one record, and so has each user. A running training renews its record every few seconds, so
one that is no longer renewed tells of a process that was killed.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

import msgspec

from tagrec_es.concurrency.threads import started
from tagrec_es.errors import StoreError, TagrecError
from tagrec_es.recommender.connection import Connection
from tagrec_es.results import Progress, Training, TrainReport
from tagrec_es.schema.artifacts import training_artifact
from tagrec_es.stores.protocol import Store

_RENEWAL_SECONDS = 2.0
_SILENT_SECONDS = 30.0
"""A training whose record has not been renewed for this long counts as killed."""


class AlreadyTrainingError(TagrecError):
    """A training that was to run alone has met another."""


class _Record(msgspec.Struct):
    training: Training
    renewed: float


def latest(store: Store, user: str | None) -> Training | None:
    """Return the latest training of the site's rankers or of a user's."""
    return _decoded(store.load(training_artifact(user)))


def recorded(
    connection: Connection,
    user: str | None,
    fit: Callable[[Progress], TrainReport],
    progress: Progress,
    *,
    alone: bool,
) -> TrainReport:
    """Run `fit`, and record its progress and its end. The record is there when `progress` is first called.

    A training takes the record over from any that is running, unless it must run `alone`.
    """
    state, ended = Training("running", datetime.now(UTC), stage="Starting"), threading.Event()

    def write(change: Callable[[str], str]) -> None:
        connection.write(lambda store: store.update(training_artifact(user), change))

    def begin(stored: str) -> str:
        if alone and (other := _decoded(stored)) and other.state == "running" and other != state:
            raise AlreadyTrainingError
        return _encoded(state)

    def renew(stored: str) -> str:
        current = _decoded(stored)  # A later training may have taken the record, or `forget` erased it.
        return _encoded(state) if current and current.started == state.started else stored

    def keep_renewing() -> None:
        while not ended.wait(_RENEWAL_SECONDS):
            with suppress(StoreError):
                write(renew)

    def report(stage: str, done: int, total: int | None) -> None:
        nonlocal state
        state = replace(state, stage=stage, done=done, total=total)
        progress(stage, done, total)

    write(begin)
    renewing = started(keep_renewing)
    try:
        report(state.stage, 0, None)
        result = fit(report)
        state = Training("finished", state.started, datetime.now(UTC), report=result)
        return result
    except BaseException as error:
        # Another error's text may quote a post.
        cause = str(error) if isinstance(error, TagrecError) else f"it was stopped by {type(error).__name__}"
        state = replace(state, state="failed", ended=datetime.now(UTC), error=cause)
        raise
    finally:
        ended.set()
        renewing.result()
        with suppress(StoreError):  # The caller still gets the outcome, and others see the record go silent.
            write(renew)


def _encoded(training: Training) -> str:
    return msgspec.json.encode(_Record(training, time.time())).decode()


def _decoded(artifact: str | None) -> Training | None:
    if not artifact:
        return None
    record = msgspec.json.decode(artifact, type=_Record)
    if record.training.state == "running" and abs(time.time() - record.renewed) > _SILENT_SECONDS:
        ended, error = (
            datetime.fromtimestamp(record.renewed, UTC),
            "its process was killed, or lost the store",
        )
        return replace(record.training, state="failed", ended=ended, error=error)
    return record.training
