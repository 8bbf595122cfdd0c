"""Compares items by their posts' sentence vectors. The store keeps those, so no model is loaded here.

An item has the vector of the post that supplies its title, so one saver cannot change it with another title.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tagrec_es.items.learned.candidates import CandidateItems
from tagrec_es.items.method import ItemQuery, ReasonReference
from tagrec_es.meaning import vectors
from tagrec_es.snapshot.arrays import Floats, Ints, Mask

_PROFILE_POSTS = 30
"""How many of the user's newest posts stand for what they like."""
_CLOSE = 0.5
"""Two items are close this far on the way from unrelated ones to 1, since each model has its own scale."""
_ENOUGH_ITEMS = 20
"""With at least this many items, the lower quartile of their cosines stands for that of unrelated texts."""
_DIGITS = 6
"""Cosines are rounded, because the order of a product's sums depends on the matrices' shapes."""


class Nearest(NamedTuple):
    """For each of some items, the nearest of a few posts."""

    posts: Ints
    cosines: Floats
    """Each cosine runs from 0 to 1, and is 0 where a vector is lacking."""
    is_close: Mask
    """Whether the two are close enough to say so."""

    @classmethod
    def of(cls, item_vectors: Floats, post_vectors: Floats, posts: Ints) -> Nearest:
        """Compare the items' vectors with those of one or more posts, whose ids are `posts`."""
        cosines = _cosines(item_vectors, post_vectors)
        known = cosines[item_vectors.any(axis=1)][:, post_vectors.any(axis=1)]
        # Under some models, and in a language that the model does not know, all texts have a high cosine.
        unrelated = np.quantile(known, 0.25) if len(known) >= _ENOUGH_ITEMS and known.size else 0
        best = cosines.max(axis=1)
        return cls(posts[cosines.argmax(axis=1)], best, best > unrelated + _CLOSE * (1 - unrelated))

    @classmethod
    def none(cls, items: int) -> Nearest:
        """Return what a store without vectors knows."""
        return cls(np.zeros(items, np.int64), np.zeros(items), np.zeros(items, np.bool_))

    def reason(self, row: int) -> ReasonReference:
        """Name the post to which an item is close."""
        return ReasonReference("similar-topic", post=int(self.posts[row]))


class FeedMeaning(NamedTuple):
    """What the vectors say about a block of candidates for a user's feed."""

    affinities: Floats
    """How well each candidate fits the user's posts as a whole, as a share of the best candidate's figure."""
    nearest: Nearest
    dismissed: Floats | float
    """The candidates × the dismissed items, each cell with the cosine of the two."""

    @classmethod
    def of(cls, candidates: CandidateItems, dismissed_posts: Ints) -> FeedMeaning:
        """Compare the candidates with the profile and with some dismissed items, in one round trip."""
        query, posts, count = candidates.query, candidates.profile.posts[:_PROFILE_POSTS], len(candidates)
        if not (query.read_vectors and count and len(posts) + len(dismissed_posts)):
            return cls(np.zeros(count), Nearest.none(count), 0.0)
        titled = candidates.snapshot.posts.ids[candidates.title_posts]
        theirs, own, dismissed = read(query, titled, posts, dismissed_posts)
        nearest = Nearest.of(theirs, own, posts) if len(posts) else Nearest.none(count)
        return cls(_affinities(candidates, theirs, own), nearest, _cosines(theirs, dismissed))


def read(query: ItemQuery, *posts: Ints) -> list[Floats]:
    """Return a matrix of unit vectors for each list of posts' ids. A post that has none gets zeros."""
    ids, rows = np.unique(np.concatenate(posts), return_inverse=True)
    found = query.read_vectors(ids.tolist()) if query.read_vectors else {}
    known = vectors.matrix(list(found.values()))
    matrix = np.zeros((len(ids), known.shape[1]))
    matrix[ids.searchsorted(list(found))] = known
    return np.split(matrix[rows], np.cumsum(list(map(len, posts)))[:-1])


def _cosines(rows: Floats, columns: Floats) -> Floats:
    cosines: Floats = (rows @ columns.T).round(_DIGITS).clip(0, 1)
    return cosines


def _affinities(candidates: CandidateItems, theirs: Floats, own: Floats) -> Floats:
    """Return each candidate's cosine with the weighted sum of the user's vectors, as a share of the best.

    The candidates' mean vector is subtracted from all, or the blandest text would suit every user best.
    """
    unfiltered = theirs[: candidates.unfiltered_count]
    mean = unfiltered.sum(axis=0) / max(np.count_nonzero(unfiltered.any(axis=1)), 1)
    liked = (candidates.profile.weights[: len(own)] * own.any(axis=1)) @ (own - mean)
    lengths = np.linalg.norm(theirs - mean, axis=1) * np.linalg.norm(liked)
    cosines = ((theirs - mean) @ liked / np.maximum(lengths, 10.0**-_DIGITS)).round(_DIGITS).clip(0)
    cosines *= theirs.any(axis=1) * candidates.discounts
    shares: Floats = cosines / (cosines[: candidates.unfiltered_count].max(initial=0) or 1)
    return shares.clip(max=1)
