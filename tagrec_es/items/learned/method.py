"""The default methods of `recommend_items` and `similar_items`."""

from __future__ import annotations

from collections.abc import Collection, Mapping

import numpy as np

from tagrec_es.items.arrays import Floats, Ints
from tagrec_es.items.learned import features, reasons
from tagrec_es.items.learned.candidates import PERSONAL_SOURCES, CandidateItems
from tagrec_es.items.learned.features import COLLABORATIVE, NAMES, POPULARITY, TAGS, TEXT
from tagrec_es.items.learned.profile import item_profile, user_profile
from tagrec_es.items.learned.rankers import ITEM_BLEND, USER_BLEND, Blend, Ranker
from tagrec_es.items.method import ItemQuery, ReasonReference, Scores

_MIN_REASON_SHARE = 0.4
"""A reason is given if its features add at least this share of what the strongest personal ones add."""

_Explainers = Mapping[reasons.Explainer, Collection[str]]
"""Maps the function for each kind of reason to the features that the reason describes."""

_CONTENT_REASONS: _Explainers = {reasons.shared_tag: TAGS, reasons.similar_text: TEXT}
_USER_REASONS: _Explainers = {
    reasons.saved_with: COLLABORATIVE,
    **_CONTENT_REASONS,
    reasons.popular: POPULARITY,
}
_ITEM_REASONS: _Explainers = {reasons.shared_savers: COLLABORATIVE, **_CONTENT_REASONS}


def recommend(ranker: Ranker, query: ItemQuery) -> Scores:
    """Score items for a user. Where personal evidence runs out, popular items fill the list and say so."""
    candidates = CandidateItems(query, user_profile(query))
    matrix = features.matrix(candidates)
    personal = USER_BLEND.personal(NAMES, matrix) > 0
    # No training example has seeds or lacks personal evidence, so those queries get the blend.
    like_training = not query.seeds and personal[: candidates.core].any()
    scores = (ranker if like_training else USER_BLEND).predict(NAMES, matrix)

    def explain(items: Ints) -> list[list[ReasonReference]]:
        chosen = candidates.positions_of(items)
        lists = _explain(candidates, chosen, matrix, USER_BLEND, _USER_REASONS)
        for item_reasons in lists[personal[chosen].nonzero()[0].max(initial=-1) + 1 :]:
            item_reasons.insert(0, ReasonReference("fallback"))
        return lists

    return Scores(candidates.items, scores, explain)


def similar(query: ItemQuery) -> Scores:
    """Score the items that share savers, tags or words with one item. No others fill the list."""
    candidates = CandidateItems(query, item_profile(query), PERSONAL_SOURCES)
    matrix = features.matrix(candidates)
    scores = ITEM_BLEND.personal(NAMES, matrix)

    def explain(items: Ints) -> list[list[ReasonReference]]:
        return _explain(candidates, candidates.positions_of(items), matrix, ITEM_BLEND, _ITEM_REASONS)

    return Scores(candidates.items[scores > 0], scores[scores > 0], explain)


def _explain(
    candidates: CandidateItems, chosen: Ints, matrix: Floats, blend: Blend, explainers: _Explainers
) -> list[list[ReasonReference]]:
    """Return each chosen candidate's reasons, strongest first. Popularity never displaces a personal one."""
    matrix = matrix[chosen]
    strengths = np.array([blend.contribution(group, NAMES, matrix) for group in explainers.values()])
    personal = [group is not POPULARITY for group in explainers.values()]
    given = (strengths > 0) & (strengths >= _MIN_REASON_SHARE * strengths[personal].max(axis=0))
    by_kind = [
        explainer(candidates, chosen[mask]) if mask.any() else {}
        for explainer, mask in zip(explainers, given, strict=True)
    ]
    orders = np.argsort(-strengths, axis=0, kind="stable").T.tolist()
    return [
        [by_kind[kind][candidate] for kind in order if candidate in by_kind[kind]]
        for candidate, order in zip(chosen.tolist(), orders, strict=True)
    ]
