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
from tagrec_es.results import Progress, Status, Training, TrainReport
from tagrec_es.schema.artifacts import ITEM_RANKER, TAG_RANKER, training_artifact
from tagrec_es.stores.protocol import Store

_RENEWAL_SECONDS = 2.0
_SILENT_SECONDS = 30.0
"""A training whose record has not been renewed for this long counts as killed."""


class AlreadyTrainingError(TagrecError):
    """A training that was to run alone has met another."""


class _Record(msgspec.Struct):
    training: Training
    renewed: float
    tags_trained: datetime | None = None
    items_trained: datetime | None = None
    """When this or an earlier training last saved each ranker."""


def latest(store: Store, user: str | None) -> Training | None:
    """Return the latest training of the site's rankers or of a user's."""
    record = _decoded(store.load(training_artifact(user)))
    return _as_of_now(record) if record else None


def status_of(connection: Connection, user: str | None) -> Status:
    """Return a namespace's status, with the rankers and the training of the site or of a user."""
    store = connection.store
    # The records are read first, so that a training that has finished has its rankers in use.
    records = connection.run(
        lambda _: {one: _decoded(store.load(training_artifact(one))) for one in {None, user}}
    )
    site, own = records[None], records[user]
    connection.exists()
    status, rankers = connection.run(lambda loaded: (store.status(), loaded.rankers))
    is_personal = rankers.personal(user) is not None
    of_tags = own if is_personal else site if TAG_RANKER in rankers.usable else None
    return replace(
        status,
        tag_ranker="personal" if is_personal else rankers.tags.origin,
        item_ranker=rankers.items.origin,
        tag_ranker_trained=of_tags.tags_trained if of_tags else None,
        item_ranker_trained=site.items_trained if site and ITEM_RANKER in rankers.usable else None,
        training=_as_of_now(own) if own else None,
        problems=status.problems + rankers.problems,
    )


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
        record = _decoded(stored) or _Record(state, 0)
        if alone and record.training != state and _as_of_now(record).state == "running":
            raise AlreadyTrainingError
        record.training, record.renewed = state, time.time()
        return msgspec.json.encode(record).decode()

    def renew(stored: str) -> str:
        if (record := _decoded(stored)) is None:  # `forget` has erased it.
            return stored
        # A later training has the record for as long as it runs.
        if record.training.started == state.started or _as_of_now(record).state != "running":
            record.training, record.renewed = state, time.time()
        if state.report and state.report.tags.kept:
            record.tags_trained = state.ended
        if state.report and state.report.items.kept:
            record.items_trained = state.ended
        return msgspec.json.encode(record).decode()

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


def _decoded(artifact: str | None) -> _Record | None:
    return msgspec.json.decode(artifact, type=_Record) if artifact else None


def _as_of_now(record: _Record) -> Training:
    if record.training.state == "running" and abs(time.time() - record.renewed) > _SILENT_SECONDS:
        ended, error = (
            datetime.fromtimestamp(record.renewed, UTC),
            "its process was killed, or lost the store",
        )
        return replace(record.training, state="failed", ended=ended, error=error)
    return record.training
