"""Asks the model how likely each candidate is, decides how many to show, and gives the reasons."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from tagrec_es.ranker.model import Model
from tagrec_es.results import Reason
from tagrec_es.tags.learned.candidates import TagCandidates, fetch_candidates
from tagrec_es.tags.learned.features import FEATURES
from tagrec_es.tags.method import TagScores, count_tagged, counted_reasons
from tagrec_es.tags.query import TagQuery
from tagrec_es.tags.retrieval import Retrieval
from tagrec_es.tags.statistics import UNUSED

_RECALL_WEIGHT = 1.2
"""F1 gains more from the lower of precision and recall, which on most sites is recall."""
_SIMILAR = 0.3
"""A reason calls a hit similar if its score is at least this share of the best hit's."""


def shipped() -> Model:
    """Return the tag ranker that comes with the package."""
    return Model.shipped("tags", FEATURES)


def score_tags(model: Model, query: TagQuery) -> Retrieval[TagScores]:
    """Score each candidate by the probability that the user gives it to the post."""
    candidates = yield from fetch_candidates(query)
    probabilities = model.predict(FEATURES.names, candidates.features)
    return TagScores(
        dict(zip(candidates.keys, probabilities.tolist(), strict=True)),
        explain=partial(_reasons, candidates),
        # A user who is typing has said that the tag is among these, however unlikely each was before.
        length=len if query.filters.prefix else partial(best_length, expected=float(probabilities.sum())),
        statistics=candidates.statistics,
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


def _reasons(candidates: TagCandidates, key: str) -> list[Reason]:
    evidence, statistics = candidates.evidence, candidates.statistics
    personal, community = evidence.matches.personal, evidence.matches.community
    least_score = _SIMILAR * max((hits[0].score for hits in (personal, community) if hits), default=0)
    own_similar, community_similar = (
        count_tagged((hit.record for hit in hits if hit.score >= least_score), key)
        for hits in (personal, community)
    )
    reasons = [Reason("named")] if key in candidates.mentioned else []
    reasons += counted_reasons(
        own_similar=own_similar,
        own_history=0 if own_similar else statistics.own.get(key, UNUSED).posts,
        same_item=count_tagged(evidence.same_item, key),
        community_similar=community_similar,
        same_site=count_tagged(evidence.same_host, key),
        with_chosen=count_tagged(evidence.with_chosen, key),
    )
    return reasons or counted_reasons(popular_tag=statistics.public.get(key, UNUSED).posts)
