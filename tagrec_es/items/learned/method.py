"""The default methods of `recommend_items` and `similar_items`."""

from __future__ import annotations

from collections.abc import Collection, Mapping

import numpy as np

from tagrec_es.items.arrays import Floats, Ints
from tagrec_es.items.learned import candidates, reasons, taste
from tagrec_es.items.learned.evidence import Evidence
from tagrec_es.items.learned.features import COLLABORATIVE, NAMES, POPULARITY, TAGS, TEXT, matrix
from tagrec_es.items.learned.rankers import FOR_A_USER, FOR_AN_ITEM, Blend, Ranker
from tagrec_es.items.learned.reasons import Reasoner
from tagrec_es.items.method import NO_SEEDS, Clue, ItemQuery, Scores

_WORTH_TELLING = 0.4
"""A reason is given if its evidence is at least this share of the strongest."""

_Kinds = Mapping[Reasoner, Collection[str]]
"""Each kind of reason, with the signals that it speaks for."""

_CONTENT: _Kinds = {reasons.shared_tag: TAGS, reasons.similar_text: TEXT}
_TO_A_USER: _Kinds = {reasons.saved_with: COLLABORATIVE, **_CONTENT, reasons.popular: POPULARITY}
_OF_AN_ITEM: _Kinds = {reasons.shared_savers: COLLABORATIVE, **_CONTENT}
_LIKENESS_SAY = {name: say for name, say in candidates.SAY.items() if name not in ("trend", "top")}


def recommend(ranker: Ranker, query: ItemQuery) -> Scores:
    """Items for a user. Popular ones fill the list where personal evidence runs out, and say so."""
    seen = Evidence(query, taste.of_user(query))
    features = matrix(seen)
    personal = FOR_A_USER.personal(NAMES, features) > 0
    # Training meets neither seeds nor a user about whom nothing is known.
    practised = query.seeds == NO_SEEDS and personal[: seen.usual].any()
    scores = (ranker if practised else FOR_A_USER).predict(NAMES, features)

    def explain(items: Ints) -> list[list[Clue]]:
        chosen = _places(seen, items)
        clues = _clues(seen, chosen, features, FOR_A_USER, _TO_A_USER)
        last_personal = personal[chosen].nonzero()[0].max(initial=-1)
        return [each if at <= last_personal else [Clue("fallback"), *each] for at, each in enumerate(clues)]

    return Scores(seen.items, scores, explain)


def similar(query: ItemQuery) -> Scores:
    """Items that share savers, tags or words with one item. No other item is like it, so none fills in."""
    seen = Evidence(query, taste.of_item(query), _LIKENESS_SAY)
    features = matrix(seen)
    scores = FOR_AN_ITEM.personal(NAMES, features)
    return Scores(
        seen.items[scores > 0],
        scores[scores > 0],
        lambda items: _clues(seen, _places(seen, items), features, FOR_AN_ITEM, _OF_AN_ITEM),
    )


def _places(seen: Evidence, items: Ints) -> Ints:
    by_number = np.argsort(seen.items)
    return by_number[seen.items.searchsorted(items, sorter=by_number)]


def _clues(seen: Evidence, chosen: Ints, features: Floats, blend: Blend, kinds: _Kinds) -> list[list[Clue]]:
    """Each item's reasons, strongest first. Popularity never crowds out a personal one."""
    features = features[chosen]
    strengths = np.array([blend.part(its, NAMES, features) for its in kinds.values()])
    personal = [its is not POPULARITY for its in kinds.values()]
    told = (strengths > 0) & (strengths >= _WORTH_TELLING * strengths[personal].max(axis=0))
    found = [reason(seen, chosen[its]) if its.any() else {} for reason, its in zip(kinds, told, strict=True)]
    orders = np.argsort(-strengths, axis=0, kind="stable").T.tolist()
    return [
        [found[kind][at] for kind in order if at in found[kind]]
        for at, order in zip(chosen.tolist(), orders, strict=True)
    ]
