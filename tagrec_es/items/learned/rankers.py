"""The rankers that turn features into a score. One is either a fixed blend or a trained `Model`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from tagrec_es.items.learned.features import COLLABORATIVE, NAMES, POPULARITY, RELATIVE, TAGS, TEXT
from tagrec_es.snapshot.arrays import Floats

_HALFWAY = 3
"""At this overlap, a blend's weights are halfway between their two values."""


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

    weights: Mapping[str, tuple[float, float]]
    """Each feature's weight if the user shares few items with their neighbours, and if they share many."""
    origin: str = "shipped"

    @property
    def needed(self) -> set[str]:
        """The features that the blend reads."""
        return {*self.weights, "overlap"}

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
        overlap = float(features[0, names.index("overlap")]) if len(features) else 0
        density = overlap**3 / (overlap**3 + _HALFWAY**3)
        weighted = [name for name in group if name in self.weights]
        weights = [
            sparse + density * (dense - sparse) for sparse, dense in map(self.weights.__getitem__, weighted)
        ]
        shares = features[:, [names.index(RELATIVE[name]) for name in weighted]]
        totals: Floats = np.einsum("ij,j", shares, weights)
        return totals


USER_BLEND = Blend(
    {
        "nearby": (0.5, 0),
        "nearby_after": (0.5, 1.25),
        "nearby_recently": (0, 1),
        "neighbour_votes": (0.5, 0.25),
        "cirtt": (0.25, 0.25),
        "walk": (0, 1.25),
        "ridge": (0, 1),
        "tag_votes": (0.75, 0),
        "community_tag_votes": (0.5, 0),
        "tag_cosine": (0.25, 0.75),
        "word_votes": (0.25, 0.25),
        "word_cosine": (0.5, 0.5),
        "saves": (0.4, 0.1),
        "trend": (0.4, 0),
    }
)
"""The blend of the feed. Trained rankers build on it: a change needs a new `features.VERSION`."""


def starting_scores(features: NDArray[Any]) -> Floats:
    """Return the scores that a trained ranker's trees correct. A site's few examples go further that way."""
    return USER_BLEND.predict(NAMES, features) / 2


def scores_of(ranker: Ranker, features: NDArray[Any]) -> Floats:
    """Return the scores of one call's candidates, given all their features."""
    scores = ranker.predict(NAMES, features)
    return scores if ranker is USER_BLEND else scores + starting_scores(features)


def shipped() -> Ranker:
    """Return the ranker that is used until `train` has found a better one."""
    return USER_BLEND
