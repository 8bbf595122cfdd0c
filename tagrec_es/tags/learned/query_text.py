"""The words of the post that needs tags: the terms to search for, and the phrases that may be tags."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Collection
from itertools import islice
from urllib.parse import unquote

from tagrec_es.schema.analysis import Analyzer, single_characters, words
from tagrec_es.schema.links import canonical_item, host_of
from tagrec_es.schema.sites import sites_to_search

_WEIGHTED_TERMS = 64
_TITLE_WORDS, _TEXT_WORDS, _LINK_WORDS = 50, 300, 20
_PHRASES = 30_000  # A script without spaces can give a great many phrases.
_LINK_NOISE = re.compile(r"^https?://(www\.)?|\.(com|org|net)\b|\.(s?html?|php|aspx?)\b|[?#].*", re.DOTALL)


class QueryText:
    """The analysed title, text and link of a query."""

    def __init__(self, analyzer: Analyzer, item: str, title: str, text: str, tags: Collection[str]) -> None:
        self.analyzer, self.title = analyzer, title
        item = canonical_item(item)
        self.sites = sites_to_search(item)
        self.written = f"{title} {text}".casefold()
        """The post's own characters, in which to look for a tag's symbols."""
        self.title_words, body = words(title)[:_TITLE_WORDS], words(text)[:_TEXT_WORDS]
        link = words(unquote(_LINK_NOISE.sub(" ", item))) if host_of(item) else []
        link = [word for word in link if not word.isdigit()][:_LINK_WORDS]
        chosen = words(" ".join(sorted(tags)))[:_TITLE_WORDS]

        self._words = self.title_words, body, link
        self.phrases = tuple(map(analyzer.phrases, self._words))
        """The phrases of the title, the text and the link, by their stems."""
        self.title_phrases, text_phrases, link_phrases = self.phrases
        self.stems = dict.fromkeys(islice(self.title_phrases | link_phrases | text_phrases, _PHRASES))
        """The stem of each phrase."""
        self.title_terms = analyzer.terms(self.title_words) + single_characters(self.title_words)
        self.term_counts = Counter(2 * self.title_terms + analyzer.terms(body + link + chosen))
        """How often each term occurs. The title counts twice, and the chosen tags count too."""
        commonest = self.term_counts.most_common(_WEIGHTED_TERMS)
        self.term_weights = {term: 1 + math.log(count) for term, count in commonest}

    def forms(self, stem: str) -> list[str]:
        """Return the phrases that have a stem, each with its words run together."""
        return [form for part in self.phrases for form, _, _ in part.get(stem, ())]

    def quote(self, stem: str, form: str) -> tuple[str, bool]:
        """Return the words of one of those phrases, and whether only the link has it."""
        return next(
            (form if size == 1 else " ".join(part_words[start : start + size]), part is self.phrases[-1])
            for part, part_words in zip(self.phrases, self._words, strict=True)
            for found, start, size in part.get(stem, ())
            if found == form
        )
