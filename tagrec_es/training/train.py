"""Fits both rankers to the newest public posts, and saves each one that beats the ranker in use."""

from __future__ import annotations

from dataclasses import replace

from tagrec_es.results import Progress, RankerReport, TrainReport
from tagrec_es.saved_rankers import Rankers, delete_rankers, save_ranker, save_tag_models
from tagrec_es.schema.artifacts import ITEM_RANKER
from tagrec_es.settings import Settings
from tagrec_es.stores.protocol import Store
from tagrec_es.tags.context import TagContext
from tagrec_es.training import item_ranker, tag_ranker
from tagrec_es.training.tag_examples import Site, stored_vectors

MAX_POSTS = 100_000
"""How many of the newest public posts training reads."""

UNTRAINED = TrainReport(0, tag_ranker.TOO_FEW, RankerReport("nDCG@20"))
"""The report for a namespace that does not exist."""


def train(
    store: Store, current: Rankers, settings: Settings, context: TagContext, progress: Progress
) -> TrainReport:
    """Fit and save the rankers of a store. Saved rankers that cannot be used are deleted."""
    progress("Reading public posts", 0, None)
    posts = [
        context.vocabulary.applied_to(
            replace(post, tags=post.public_tags, private_tags=()) if post.private_tags else post
        )
        for post in reversed(store.newest_public(MAX_POSTS))
    ]
    vectors = stored_vectors(store, posts) if context.vectors else {}
    site = Site(context.vocabulary, context.vectors, vectors)
    tags = tag_ranker.fit(posts, current.tag_baseline, settings, site, progress)
    items = item_ranker.fit(posts, current.items, settings, progress)
    if tags.better and tags.baseline:
        save_tag_models(store, tags.better, tags.baseline)
    if items.better:
        save_ranker(store, ITEM_RANKER, items.better)
    # Until they go, the unusable rankers tell an upgrade that it is unfinished.
    delete_rankers(store, Rankers.load(store, current.unusable).unusable)
    return TrainReport(len(posts), tags.report, items.report)
