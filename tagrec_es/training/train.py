"""Fits both rankers to the newest public posts, and saves each that is better than the one in use."""

from __future__ import annotations

from dataclasses import replace

from tagrec_es.ranker.model import Model
from tagrec_es.recommender.configuration import ITEM_RANKER, TAG_RANKER, State
from tagrec_es.results import Progress, RankerReport, TrainReport
from tagrec_es.training import item_ranker as item_training
from tagrec_es.training import tag_ranker as tag_training

SAMPLE = 100_000

TAG_TRIAL = "tag-ranker-trial"
"""The saved tag ranker before it saw its own held-back posts. The next one must beat this, on posts that
neither has seen: the saved one itself would win on those that it remembers."""

UNTRAINED = TrainReport(0, tag_training.TOO_FEW, RankerReport("nDCG@20"))
"""The report for a namespace that does not exist."""


def train(state: State, progress: Progress) -> TrainReport:
    progress("Reading public posts", 0, None)
    posts = [
        replace(post, tags=post.public_tags, private_tags=()) if post.private_tags else post
        for post in reversed(state.store.newest_public(SAMPLE))
    ]
    rival = Model(text) if (text := state.store.load(TAG_TRIAL)) else state.tag_model
    tags = tag_training.fit(posts, rival, state.settings, progress)
    if tags.better and tags.trial:
        state.store.save(TAG_RANKER, tags.better.text)
        state.store.save(TAG_TRIAL, tags.trial.text)
    items = item_training.fit(posts, state.item_model, state.settings, progress)
    if items.better:
        state.store.save(ITEM_RANKER, items.better.text)
    return TrainReport(len(posts), tags.report, items.report)
