"""What a post's own words say: the terms to search for, and the phrases that may be tags."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from tagrec_es import bm25
from tagrec_es.analysis import words
from tagrec_es.identity import canonical_item
from tagrec_es.stores.entry import host_of
from tagrec_es.stores.evidence import Frequencies
from tagrec_es.tags.method import TagQuery

_WEIGHED_TERMS = 64
_QUERY_TERMS = 25
_TITLE_WORDS, _TEXT_WORDS, _LINK_WORDS = 50, 300, 20
_LINK_NOISE = re.compile(r"^https?://(www\.)?|\.(com|org|net)\b|\.(s?html?|php|aspx?)\b|[?#].*", re.DOTALL)


class Weights(NamedTuple):
    """A query for each index. Both give scores by the idf of all that the user can see."""

    community: dict[str, float]
    personal: dict[str, float]
    terms: dict[str, float]
    """Each of those terms' weight, with that idf."""
    ideal: float
    """The score of a post of mean length that holds each term once."""


class Reading:
    def __init__(self, query: TagQuery) -> None:
        self.analyzer = analyzer = query.analyzer
        item = canonical_item(query.item or "")
        self.host = host_of(item)
        self.title_words = words(query.title)[:_TITLE_WORDS]
        text = words(query.text)[:_TEXT_WORDS]
        link = words(unquote(_LINK_NOISE.sub(" ", item))) if self.host else []
        link = [word for word in link if not word.isdigit()][:_LINK_WORDS]
        chosen = words(" ".join(sorted(query.chosen)))[:_TITLE_WORDS]

        self.title, self.text, self.link = map(analyzer.phrases, (self.title_words, text, link))
        """Each part's forms, with their places and lengths."""
        self.phrases = sorted({*self.title, *self.text, *self.link})
        self.title_terms = analyzer.terms(self.title_words)
        self.counts = Counter(2 * self.title_terms + analyzer.terms(text + link + chosen))
        self.terms = [term for term, _ in self.counts.most_common(_WEIGHED_TERMS)]
        self.visible = Frequencies()
        """Statistics of the posts that the user can see, so that private posts count like public ones."""

    def weigh(self, community: Frequencies, own: Frequencies) -> Weights:
        """Picks the weightiest terms."""
        theirs, mine = (
            np.array([each.terms.get(term, 0) for term in self.terms]) for each in (community, own)
        )
        seen = np.maximum(theirs, mine)
        self.visible = Frequencies(
            max(community.posts, own.posts), dict(zip(self.terms, seen.tolist(), strict=True))
        )
        weights = (1 + np.log([self.counts[term] for term in self.terms])) * bm25.idf(
            seen, self.visible.posts
        )
        best = np.argsort(-weights * (seen > 0), kind="stable")[:_QUERY_TERMS]

        def query(frequencies: np.ndarray, posts: int) -> dict[str, float]:
            boosts = (weights / bm25.idf(frequencies, posts)).tolist()
            return {self.terms[at]: boosts[at] for at in best.tolist() if frequencies[at]}

        picked = {self.terms[at]: float(weights[at]) for at in best.tolist() if seen[at]}
        return Weights(
            query(theirs, community.posts),
            query(mine, own.posts),
            picked,
            sum(picked.values()) / (1 + bm25.K1),
        )
