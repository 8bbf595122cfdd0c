"""The vectors of tags' names and descriptions, which are encoded when they are first needed."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from tagrec_es.concurrency.forks import cached_property
from tagrec_es.meaning.encoder import Encoder

Vectors = NDArray[np.float32]

_CACHED = 20_000
_SEPARATORS = re.compile(r"[\s_-]+")
_WORDS = [
    "taxes",
    "jazz",
    "volcano",
    "football",
    "database",
    "bread",
    "dentist",
    "railway",
    "poetry",
    "horses",
]
_SENTENCES = "How do I paint a wooden fence?", "The election was moved to spring", "A guide to knitted socks"


class NameVectors:
    """A cache of vectors by text.

    A vector depends only on its own text. So what the cache holds, such as somebody's private tag, can
    change how long a call takes but never its result.
    """

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self._vector = lru_cache(_CACHED)(lambda text: encoder.encode([_SEPARATORS.sub(" ", text)]).tobytes())

    def matrix(self, texts: Collection[str]) -> Vectors:
        """Return a row for each of some texts, of which there must be at least one."""
        return np.frombuffer(b"".join(map(self._vector, texts)), np.float32).reshape(len(texts), -1)

    def similarity(self, cosines: Vectors) -> Vectors:
        """Rescale some cosines so that unrelated texts have about 0, whichever the encoder is."""
        return (cosines - self._floor) / (1 - self._floor)

    def clear(self) -> None:
        """Drop every vector, and so every name."""
        self._vector.cache_clear()

    @cached_property
    def unrelated(self) -> Vectors:
        """The vectors of a few words that have nothing to do with each other."""
        return self.matrix(_WORDS)

    @cached_property
    def _floor(self) -> float:
        """The mean cosine of unrelated texts. It is about 0 for some encoders, and 0.7 for others."""
        return float(np.vecdot(self.matrix(_SENTENCES)[:, None], self.unrelated).mean())
