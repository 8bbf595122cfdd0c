"""Fits the site's rankers or a user's own, and saves each one that beats the ranker in use."""

from __future__ import annotations

from dataclasses import replace

from tagrec_es.errors import StoreError
from tagrec_es.items.vocabulary import HashedVocabulary
from tagrec_es.post import Post
from tagrec_es.results import Progress, RankerReport, TrainReport
from tagrec_es.saved_rankers import (
    Rankers,
    delete_rankers,
    save_personal_ranker,
    save_ranker,
)
from tagrec_es.schema.artifacts import ITEM_BASELINE, ITEM_RANKER, TAG_BASELINE, TAG_RANKER
from tagrec_es.schema.records import time_of
from tagrec_es.settings import Settings
from tagrec_es.snapshot.views import Views
from tagrec_es.stores.protocol import Moment, Store
from tagrec_es.tags.context import TagContext
from tagrec_es.training import item_examples, item_ranker, tag_ranker
from tagrec_es.training.tag_examples import Site, post_hash, stored_vectors

MAX_POSTS = 100_000
"""How many of the newest public posts training reads."""


def untrained(user: str | None) -> TrainReport:
    """Return the report for a namespace that does not exist."""
    if user is None:
        return TrainReport(0, tag_ranker.TOO_FEW, RankerReport("nDCG@20"))
    return TrainReport(0, tag_ranker.TOO_FEW_OF_A_USER, RankerReport("nDCG@20"), is_personal=True)


def train(
    views: Views, current: Rankers, settings: Settings, context: TagContext, progress: Progress
) -> TrainReport:
    """Fit and save the rankers of a store. Saved rankers that cannot be used are deleted."""
    store = views.store
    posts = list(map(context.vocabulary.applied_to, _public_posts(store, progress)))
    tags = tag_ranker.fit(posts, None, current, settings, _site(store, posts, None, context), progress)
    snapshot, vocabulary = views.current(catch_up=True).snapshot, HashedVocabulary(context.vocabulary)
    items = item_ranker.fit(
        item_examples.Interactions(snapshot, settings, vocabulary), current.item_baseline, progress
    )
    for fit, ranker, baseline in ((tags, TAG_RANKER, TAG_BASELINE), (items, ITEM_RANKER, ITEM_BASELINE)):
        if fit.better and fit.baseline:
            save_ranker(store, ranker, fit.better)
            save_ranker(store, baseline, fit.baseline)
    # Until they go, the unusable rankers tell an upgrade that it is unfinished.
    delete_rankers(store, Rankers.load(store, current.unusable).unusable)
    return TrainReport(len(posts), tags.report, items.report)


def train_for_user(
    store: Store,
    user: str,
    began: Moment,
    current: Rankers,
    settings: Settings,
    context: TagContext,
    progress: Progress,
) -> TrainReport:
    """Fit a tag ranker to all that a user has tagged. It is saved if it beats the site's."""
    own = sorted(store.posts(user), key=_oldest_first)[-MAX_POSTS:]
    others = [post for post in _public_posts(store, progress) if post.user != user]
    posts = list(map(context.vocabulary.applied_to, sorted([*others, *own], key=time_of)))
    tags = tag_ranker.fit(posts, user, current, settings, _site(store, posts, user, context), progress)
    if tags.better and not save_personal_ranker(store, user, tags.better, began):
        raise StoreError("the ranker was not saved, because the user or their ranker changed during training")
    return replace(untrained(user), posts=len(own), tags=tags.report)


def _public_posts(store: Store, progress: Progress) -> list[Post]:
    """Return the newest public posts without their private tags, oldest first."""
    progress("Reading public posts", 0, None)
    return [
        replace(post, tags=post.public_tags, private_tags=()) if post.private_tags else post
        for post in reversed(store.newest_public(MAX_POSTS))
    ]


def _oldest_first(post: Post) -> tuple[float, int]:
    """Order posts as `_public_posts` has them."""
    return time_of(post), -post_hash(post)


def _site(store: Store, posts: list[Post], user: str | None, context: TagContext) -> Site:
    vectors = stored_vectors(store, posts, user) if context.vectors else {}
    return Site(context.vocabulary, context.vectors, vectors)
