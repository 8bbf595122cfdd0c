"""The rankers that turn features into a score. One is either a fixed blend or a trained `Model`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from tagrec_es.items.learned.features import COLLABORATIVE, POPULARITY, RELATIVE, TAGS, TEXT
from tagrec_es.snapshot.arrays import Floats


class Ranker(Protocol):
    """Scores the candidates of one call."""

    @property
    def origin(self) -> str:
        """Either "shipped" or "trained"."""

    def load(self) -> None:
        """Load now whatever the first prediction would."""

    def predict(self, names: tuple[str, ...], features: NDArray[Any]) -> Floats:
        """Return a score for each row of `features`, whose columns have the given `names`."""


@dataclass(frozen=True)
class Blend:
    """A weighted sum of features, each taken as a share of the best candidate's.

    An item with any personal evidence scores above 1, so it ranks before any that is merely popular.
    """

    weights: Mapping[str, float]
    origin: str = "shipped"

    def load(self) -> None:
        """Do nothing, since a blend has nothing to load."""

    def predict(self, names: tuple[str, ...], features: NDArray[Any]) -> Floats:
        """Return each candidate's score."""
        personal, popularity = self.personal(names, features), self.contribution(POPULARITY, names, features)
        return np.where(personal > 0, 1 + personal + popularity, np.minimum(popularity, 1))

    def personal(self, names: tuple[str, ...], features: NDArray[Any]) -> Floats:
        """Return what the features other than popularity add to each candidate's score."""
        return self.contribution(COLLABORATIVE | TAGS | TEXT, names, features)

    def contribution(self, group: Iterable[str], names: tuple[str, ...], features: NDArray[Any]) -> Floats:
        """Return what a group of features adds to each candidate's score."""
        total = np.zeros(len(features))
        for name in group:
            if name in self.weights:
                total += self.weights[name] * features[:, names.index(RELATIVE[name])]
        return total


USER_BLEND = Blend(
    {
        "nearby": 0.5,
        "nearby_after": 0.5,
        "neighbour_votes": 0.5,
        "cirtt": 0.25,
        "tag_votes": 0.75,
        "community_tag_votes": 0.5,
        "tag_cosine": 0.25,
        "word_votes": 0.25,
        "word_cosine": 0.5,
        "saves": 0.4,
        "trend": 0.4,
    }
)
"""The blend of `recommend_items`."""


def shipped() -> Ranker:
    """Return the ranker that is used until `train` has found a better one."""
    return USER_BLEND
