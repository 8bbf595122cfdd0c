"""Asks the model how likely each candidate is, and decides how many to show and in which variant."""

from __future__ import annotations

import heapq
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from tagrec_es.concurrency.lockstep import together
from tagrec_es.ranker.model import Model
from tagrec_es.schema.retrieval import Retrieval
from tagrec_es.tags.learned.candidates import TagCandidates, fetch_candidates
from tagrec_es.tags.learned.completion import completion_chances, matching_candidates, typed_in_full
from tagrec_es.tags.learned.features import FEATURES, feature_matrix
from tagrec_es.tags.learned.meaning import post_vector
from tagrec_es.tags.learned.people import doubted
from tagrec_es.tags.learned.reasons import reasons
from tagrec_es.tags.method import TagScores
from tagrec_es.tags.new import score_new_tags
from tagrec_es.tags.query import TagQuery
from tagrec_es.tags.statistics import UNUSED

_RECALL_WEIGHT = 1.2
"""F1 gains more from the lower of precision and recall, which on most sites is recall."""
_NEW_TAGS = 3
"""How many new tags compete with the known ones."""
_LIKELY = 0.5
"""A known tag with this probability does not give up its place to a new one."""
_LEAST_PROBABILITY = 0.02
"""If no tag is this likely, they are all blind guesses, and none is listed."""


def shipped() -> Model:
    """Return the tag ranker that comes with the package."""
    return Model.shipped("tags", FEATURES)


def score_tags(ranker: Model, query: TagQuery) -> Retrieval[TagScores]:
    """Score each candidate by the probability that the user gives it to the post, or is typing it."""
    if not query.filters.new_tags:
        return (yield from _score_known_tags(ranker, query))
    known, new = yield from together(_score_known_tags(ranker, query), score_new_tags(query))
    return _with_new_tags(query, known, new)


def _with_new_tags(query: TagQuery, known: TagScores, new: TagScores) -> TagScores:
    """Add the best new tags. The very best has a place, unless likely tags fill the list."""
    best = heapq.nlargest(_NEW_TAGS, filter(query.filters.admits, new.scores), new.scores.__getitem__)
    likely = (key for key, score in known.scores.items() if score >= _LIKELY)
    has_room = sum(map(query.filters.admits, likely)) < query.limit
    return replace(
        known,
        scores={**{key: new.scores[key] for key in best}, **known.scores},
        explain=lambda key: (known if key in known.scores else new).explain(key),
        spellings=new.spellings,
        reserved=[*known.reserved, *(best if has_room else ())],
    )


def _score_known_tags(ranker: Model, query: TagQuery) -> Retrieval[TagScores]:
    candidates = yield from fetch_candidates(query, post_vector(query))

    def probabilities(keys: Sequence[str]) -> dict[str, float]:
        predicted = ranker.predict(FEATURES.names, feature_matrix(query, candidates, keys))
        return dict(zip(keys, predicted.tolist(), strict=True))

    if query.filters.prefix:
        # A user who is typing has said that the tag is among these, however unlikely each was before.
        matching = matching_candidates(query.filters, candidates)
        before = probabilities(list(matching)) if candidates.has_evidence else {}
        scores = completion_chances(matching, candidates.statistics, before)
    else:
        scores = probabilities(candidates.keys)
        outvoted, doubtful = candidates.of_one_account(query)
        scores |= dict.fromkeys(outvoted, 0.0)
        if query.user is not None:
            scores |= {key: doubted(scores[key]) for key in doubtful}
        if max(scores.values(), default=0) < _LEAST_PROBABILITY and not query.filters.fill:
            scores = {}
    scores = {_variant_to_show(query, candidates, key): score for key, score in scores.items()}
    return TagScores(
        scores,
        explain=partial(reasons, query, candidates),
        length=len if query.filters.prefix else partial(best_length, expected=sum(scores.values())),
        statistics=candidates.variants.spread(candidates.statistics),
        reserved=typed_in_full(query.filters, scores),
    )


def best_length(probabilities: Sequence[float], expected: float) -> int:
    """Return the length of list with the best expected precision plus recall.

    `probabilities` are those of the tags, best first, and `expected` is how many tags the post is likely
    to get. If a tag is right, then the post has that tag and the expected number of other tags. The tag's
    share of those is what it adds to recall.
    """
    best, length, hits, recall = 0.0, 0, 0.0, 0.0
    for count, probability in enumerate(probabilities, 1):
        hits += probability
        recall += _RECALL_WEIGHT * probability / (1 + max(expected - probability, 0))
        if hits / count + recall > best:
            best, length = hits / count + recall, count
    return length


def _variant_to_show(query: TagQuery, candidates: TagCandidates, key: str) -> str:
    """Return the variant of a tag that was typed, else the user's, the listed or the most widely used one."""
    if len(variants := candidates.variants.group(key)) == 1:
        return key
    filters, statistics = query.filters, candidates.unpooled

    def preference(variant: str) -> tuple[object, ...]:
        own, public = statistics.own.get(variant, UNUSED), statistics.public.get(variant, UNUSED)
        is_typed = variant == filters.prefix and (own.posts or public.posts)
        is_saved = variant in filters.vocabulary.tags
        return (
            not filters.admits(variant),
            not is_typed,
            -own.posts,
            not is_saved,
            -public.people,
            -public.posts,
            variant,
        )

    return min(variants, key=preference)
