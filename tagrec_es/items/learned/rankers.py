"""What turns signals into a score: a fixed blend, or a `Model` that training has fitted."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from tagrec_es.items.arrays import Floats
from tagrec_es.items.learned.features import COLLABORATIVE, POPULARITY, RELATIVE, TAGS, TEXT


class Ranker(Protocol):
    @property
    def origin(self) -> str: ...

    def load(self) -> None: ...

    def predict(self, names: tuple[str, ...], features: NDArray[Any]) -> Floats: ...


@dataclass(frozen=True)
class Blend:
    """A weighted sum of signals, each as a share of the best candidate's.

    An item with any personal evidence scores above 1, and so before any that is merely popular.
    """

    weights: Mapping[str, float]
    origin: str = "shipped"

    def load(self) -> None:
        """There is nothing to load."""

    def predict(self, names: tuple[str, ...], features: NDArray[Any]) -> Floats:
        personal, crowd = self.personal(names, features), self.part(POPULARITY, names, features)
        return np.where(personal > 0, 1 + personal + crowd, np.minimum(crowd, 1))

    def personal(self, names: tuple[str, ...], features: NDArray[Any]) -> Floats:
        return self.part(COLLABORATIVE | TAGS | TEXT, names, features)

    def part(self, some: Iterable[str], names: tuple[str, ...], features: NDArray[Any]) -> Floats:
        """What some of the signals add to each candidate's score."""
        total = np.zeros(len(features))
        for signal in some:
            if signal in self.weights:
                total += self.weights[signal] * features[:, names.index(RELATIVE[signal])]
        return total


FOR_A_USER = Blend(
    {
        "nearby": 0.5,
        "nearby_after": 0.5,
        "peers": 0.5,
        "cirtt": 0.25,
        "tagged": 0.75,
        "topical": 0.5,
        "tag_match": 0.25,
        "topic_match": 0.1,
        "worded": 0.25,
        "word_match": 0.5,
        "saves": 0.4,
        "trend": 0.4,
    }
)

FOR_AN_ITEM = Blend(
    {
        "nearby": 0.5,
        "peers": 0.1,
        "cirtt": 0.25,
        "tagged": 0.25,
        "topical": 0.25,
        "tag_match": 0.5,
        "topic_match": 0.5,
        "worded": 0.25,
        "word_match": 1.0,
    }
)
"""Likeness owes nothing to popularity."""


def shipped() -> Ranker:
    """The ranker in use until `train` has found a better one."""
    return FOR_A_USER
