"""Turns the model's probabilities into the chance that each tag is the one being typed."""

from __future__ import annotations

from collections.abc import Mapping

from tagrec_es.tags.learned.candidates import TagCandidates
from tagrec_es.tags.query import TagQuery


def completion_chances(
    query: TagQuery, candidates: TagCandidates, probabilities: Mapping[str, float]
) -> dict[str, float]:
    return dict(probabilities)
