"""Stores posts, as `Recommender.add` describes."""

from __future__ import annotations

import math
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

from msgspec import Struct

from tagrec_es import checks
from tagrec_es.errors import EncoderError, Refusal
from tagrec_es.post import ImportedPost, Post, with_privacy_of
from tagrec_es.results import AddResult, Progress
from tagrec_es.schema.changes import Change, Outcome
from tagrec_es.schema.ids import id_of
from tagrec_es.schema.links import without_tracking
from tagrec_es.stores.hiding import hide_missed
from tagrec_es.stores.ingest import Given, Ingest
from tagrec_es.stores.protocol import Moment, Store
from tagrec_es.stores.vectorizer import Vectorizer, has_new_text


def add(
    connect: Callable[[], Store],
    posts: Iterable[Post],
    progress: Progress | None,
    write_timeout: float = math.inf,
    encoder: str | None = None,
) -> AddResult:
    """Store posts. `Ingest.writing` describes `connect`, and `encoder` is the caller's setting."""
    ingest, report = Ingest(Post, checks.iterable("posts", posts), Moment.now()), checks.progress(progress)
    vectorizer = Vectorizer(encoder, lambda done: report("Storing posts", done, None))
    unanswered: deque[list[Given[Post]]] = deque()
    with_click_ids: set[str] = set()
    stored_new_text = False

    def batches() -> Iterator[list[Change]]:
        for batch in ingest.batches():
            unanswered.append(batch)
            given = [one.value for one in batch]
            with_click_ids.update(id_of(post) for post in given if without_tracking(post.item) != post.item)
            yield list(map(change_for, given))

    with (
        ingest.writing(connect, write_timeout) as (store, writes),
        closing((writes or store).write(batches(), vectorizer)) as written,
    ):
        for outcomes in written:
            answered = answered_posts(unanswered.popleft(), outcomes, ingest.counts, ingest.refused)
            stored_new_text |= any(has_new_text(outcome) for _, outcome in answered)
            hide_missed(store, writes, answered, with_click_ids.__contains__)
            if not vectorizer.is_reporting:
                report("Storing posts", ingest.stored, None)
    if vectorizer.error and stored_new_text:
        raise without_vectors(vectorizer.error, ingest.stored)
    return AddResult(**ingest.counts)


def answered_posts(
    batch: Iterable[Given[Post]],
    outcomes: Iterable[Outcome | str],
    counts: Counter[str],
    refused: list[Refusal],
) -> list[tuple[Post, Outcome]]:
    """Count what became of a batch, note the posts that the store refused, and return the others."""
    answered = []
    for given, outcome in zip(batch, outcomes, strict=True):
        if isinstance(outcome, str):
            refused.append(Refusal(given.position, given.value, outcome))
        else:
            answered.append((given.value, outcome))
            _count(counts, given.value, outcome)
    return answered


def without_vectors(cause: EncoderError, stored: int) -> EncoderError:
    """Return the error for a call that stored all its posts, but could not make the vectors of some."""
    return EncoderError(
        f"{cause}. No post was lost: {stored:,} in all were stored, the new texts without vectors. "
        "Add them again, or run `tagrec-es reindex`, once the model can be loaded"
    )


def _count(counts: Counter[str], given: Post, outcome: Outcome) -> None:
    """Count a post under the names of the fields of `AddResult`."""
    before, after = outcome.before, outcome.after
    if after is None:
        counts["skipped"] += 1
    elif before is None:
        counts["added"] += 1
    else:
        counts["unchanged" if before == after else "replaced"] += 1
        counts["kept_private"] += _privacy(after) != _privacy(given)


def change_for(post: Post, *, keeps_privacy: bool = False) -> Change:
    """Return the change that adds a post.

    A post from a file publishes nothing: not the stored post, nor a private one that is still on its way.
    With `keeps_privacy`, any post is treated like that.
    """
    is_imported, keeps_time = keeps_privacy or isinstance(post, ImportedPost), post.auto_time
    if not (is_imported or keeps_time):
        return Change(post)
    if keeps_time:  # The store analyses this version ahead, and needs no other unless it has the post.
        post = replace(post, time=datetime.now(UTC))
    return Change(post, _Revision(post, keeps_time, is_imported), is_imported and not any(_privacy(post)))


class _Revision(Struct, frozen=True, gc=False):
    """Makes the post to store from a given post and the stored one."""

    post: Post
    keeps_time: bool
    keeps_privacy: bool

    def __call__(self, stored: Post | None) -> Post:
        if stored is None:
            return self.post
        revised = replace(self.post, time=stored.time) if self.keeps_time else self.post
        return with_privacy_of(revised, stored) if self.keeps_privacy and any(_privacy(stored)) else revised


def _privacy(post: Post) -> tuple[bool, tuple[str, ...]]:
    return post.private, post.private_tags
