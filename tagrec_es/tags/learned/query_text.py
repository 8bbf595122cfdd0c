"""The words of the post that needs tags: the terms to search for, and the phrases that may be tags."""

from __future__ import annotations

import math
import re
from collections import Counter
from itertools import islice
from urllib.parse import unquote

from tagrec_es.schema.analysis import words
from tagrec_es.schema.links import canonical_item, host_of
from tagrec_es.tags.query import TagQuery

_WEIGHTED_TERMS = 64
_TITLE_WORDS, _TEXT_WORDS, _LINK_WORDS = 50, 300, 20
_PHRASES = 30_000  # A script without spaces can give more phrases than a cluster takes in one query.
_LINK_NOISE = re.compile(r"^https?://(www\.)?|\.(com|org|net)\b|\.(s?html?|php|aspx?)\b|[?#].*", re.DOTALL)


class QueryText:
    """The analysed title, text and link of a query."""

    def __init__(self, query: TagQuery) -> None:
        self.analyzer = analyzer = query.analyzer
        item = canonical_item(query.item or "")
        self.host = host_of(item)
        self.title_words = words(query.title)[:_TITLE_WORDS]
        text = words(query.text)[:_TEXT_WORDS]
        link = words(unquote(_LINK_NOISE.sub(" ", item))) if self.host else []
        link = [word for word in link if not word.isdigit()][:_LINK_WORDS]
        chosen = words(" ".join(sorted(query.chosen)))[:_TITLE_WORDS]

        # Each of these maps the stem of a phrase to its first position and its number of words.
        self.title_phrases = analyzer.phrases(self.title_words)
        self.text_phrases = analyzer.phrases(text)
        self.link_phrases = analyzer.phrases(link)
        self.stems = sorted(islice(self.title_phrases | self.link_phrases | self.text_phrases, _PHRASES))
        """The stems of all the phrases."""
        self.title_terms = analyzer.terms(self.title_words)
        self.term_counts = Counter(2 * self.title_terms + analyzer.terms(text + link + chosen))
        """How often each term occurs. The title counts twice, and the chosen tags count too."""
        commonest = self.term_counts.most_common(_WEIGHTED_TERMS)
        self.term_weights = {term: 1 + math.log(count) for term, count in commonest}
