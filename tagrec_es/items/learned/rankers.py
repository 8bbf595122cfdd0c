"""What turns signals into a score: a fixed blend, or a `Model` that training has fitted."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from tagrec_es.items.arrays import Floats
from tagrec_es.items.learned import signals
from tagrec_es.items.learned.signals import Signal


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

    weights: Mapping[Signal, float]
    origin: str = "shipped"

    def load(self) -> None:
        """There is nothing to load."""

    def predict(self, names: tuple[str, ...], features: NDArray[Any]) -> Floats:
        personal, crowd = self.personal(names, features), self.part(signals.CROWD, names, features)
        return np.where(personal > 0, 1 + personal + crowd, np.minimum(crowd, 1))

    def personal(self, names: tuple[str, ...], features: NDArray[Any]) -> Floats:
        return self.part(signals.PEOPLE + signals.TAGS + signals.TEXT, names, features)

    def part(self, some: Iterable[Signal], names: tuple[str, ...], features: NDArray[Any]) -> Floats:
        """What some of the signals add to each candidate's score."""
        total = np.zeros(len(features))
        for signal in some:
            if signal in self.weights:
                total += self.weights[signal] * features[:, names.index(signals.relative(signal))]
        return total


FOR_A_USER = Blend(
    {
        signals.nearby: 0.5,
        signals.nearby_after: 0.5,
        signals.peers: 0.5,
        signals.cirtt: 0.25,
        signals.tagged: 0.75,
        signals.topical: 0.5,
        signals.tag_match: 0.25,
        signals.topic_match: 0.1,
        signals.worded: 0.25,
        signals.word_match: 0.5,
        signals.saves: 0.4,
        signals.trend: 0.4,
    }
)

FOR_AN_ITEM = Blend(
    {
        signals.nearby: 0.5,
        signals.peers: 0.1,
        signals.cirtt: 0.25,
        signals.tagged: 0.25,
        signals.topical: 0.25,
        signals.tag_match: 0.5,
        signals.topic_match: 0.5,
        signals.worded: 0.25,
        signals.word_match: 1.0,
    }
)
"""Likeness owes nothing to popularity."""


def shipped() -> Ranker:
    """The ranker in use until `train` has found a better one."""
    return FOR_A_USER
