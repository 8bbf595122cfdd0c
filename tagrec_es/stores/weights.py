"""Weighs a query's terms by all that one user can see, so that their private posts count as public ones."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tagrec_es import bm25
from tagrec_es.stores.evidence import Frequencies


class Weights(NamedTuple):
    visible: Frequencies
    """The larger of the community's and the user's count, for the posts and for each term."""
    terms: dict[str, float]
    """The weightiest terms that some post holds, each with its weight times that idf."""
    community: dict[str, float]
    """The boosts that make the community's index give those weights. The next are for the user's."""
    personal: dict[str, float]


def pooled(query: Mapping[str, float], most: int, community: Frequencies, own: Frequencies) -> Weights:
    terms, given = list(query), np.array(list(query.values()))
    theirs, mine = (np.array([each.terms.get(term, 0) for term in terms]) for each in (community, own))
    seen = np.maximum(theirs, mine)
    visible = Frequencies(max(community.posts, own.posts), dict(zip(terms, seen.tolist(), strict=True)))
    idf = bm25.idf(seen, visible.posts)
    best = np.argsort(-given * idf * (seen > 0), kind="stable")[:most].tolist()

    def held(weights: NDArray[np.float64], frequencies: NDArray[np.int64]) -> dict[str, float]:
        return {terms[at]: float(weights[at]) for at in best if frequencies[at]}

    return Weights(
        visible,
        held(given * idf, seen),
        held(given * (idf / bm25.idf(theirs, community.posts)), theirs),
        held(given * (idf / bm25.idf(mine, own.posts)), mine),
    )
