"""What a post's own words say: the terms to search for, and the phrases that may be tags."""

from __future__ import annotations

import math
import re
from collections import Counter
from itertools import islice
from urllib.parse import unquote

from tagrec_es.schema.analysis import words
from tagrec_es.schema.ids import canonical_item
from tagrec_es.schema.records import host_of
from tagrec_es.tags.method import TagQuery

_WEIGHED_TERMS = 64
_TITLE_WORDS, _TEXT_WORDS, _LINK_WORDS = 50, 300, 20
_PHRASES = 30_000  # Scripts without spaces can give more than a cluster takes in one query.
_LINK_NOISE = re.compile(r"^https?://(www\.)?|\.(com|org|net)\b|\.(s?html?|php|aspx?)\b|[?#].*", re.DOTALL)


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
        self.phrases = sorted(islice(self.title | self.link | self.text, _PHRASES))
        self.title_terms = analyzer.terms(self.title_words)
        self.counts = Counter(2 * self.title_terms + analyzer.terms(text + link + chosen))
        self.query = {term: 1 + math.log(count) for term, count in self.counts.most_common(_WEIGHED_TERMS)}
