"""The words of the post that needs tags: the terms to search for, and the phrases that may be tags."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import accumulate, islice
from urllib.parse import unquote

from tagrec_es.schema.analysis import MAX_ANALYSED, N_GRAM, Analyzer, words
from tagrec_es.schema.links import canonical_item, host_of
from tagrec_es.schema.sites import sites_to_search
from tagrec_es.schema.term_counts import HIT_TERMS
from tagrec_es.tags.query import TagQuery

_WEIGHTED_TERMS = 64
_N_GRAM_WEIGHT = 0.7
_TITLE_WORDS, _TEXT_WORDS, _LINK_WORDS = 50, 300, 20
_PHRASES = 30_000  # A script without spaces can give a great many phrases.
_LINK_NOISE = re.compile(r"^https?://(www\.)?|\.(com|org|net)\b|\.(s?html?|php|aspx?)\b|[?#].*", re.DOTALL)


class QueryText:
    """The analysed title, text and link of a query."""

    def __init__(self, analyzer: Analyzer, item: str, title: str, text: str, tags: Collection[str]) -> None:
        self.analyzer, self.title = analyzer, title
        item = canonical_item(item)
        self.sites = sites_to_search(item)
        self.written = f"{title} {text}"
        self.folded = self.written.casefold()
        title_words, body = words(title)[:_TITLE_WORDS], words(text)[:_TEXT_WORDS]
        link = words(unquote(_LINK_NOISE.sub(" ", item))) if host_of(item) else []
        link = [word for word in link if not word.isdigit()][:_LINK_WORDS]
        chosen = words(" ".join(sorted(tags)))[:_TITLE_WORDS]

        self._words = title_words, body, link
        self._starts = list(accumulate(map(len, [*title_words, *body, *link]), initial=0))
        in_title = analyzer.phrases(title_words, with_parts=True)
        if analyzer.analysis.language == "turkish":  # An "I" is the capital of "ı", except in foreign words.
            in_title = analyzer.phrases(words(title.replace("I", "ı"))[:_TITLE_WORDS]) | in_title
        self.phrases = in_title, analyzer.phrases(body), analyzer.phrases(link)
        """The phrases of the title, the text and the link, by their stems."""
        self.stems = dict.fromkeys(islice(in_title | self.phrases[2] | self.phrases[1], _PHRASES))
        """The stem of each phrase."""

        parts = analyzer.title_parts(title_words)
        grams = [part for part in parts if part.startswith(N_GRAM)]
        title_terms = analyzer.terms(title_words) + parts[: len(parts) - len(grams)]
        counts = Counter(2 * title_terms + analyzer.terms(body + link + chosen))
        commonest = counts.most_common(HIT_TERMS)
        self.term_counts = dict(commonest) | dict.fromkeys(grams, 1)
        """How often each of the commonest terms occurs. The title counts twice, and the chosen tags count."""
        self.term_weights = {term: 1 + math.log(count) for term, count in commonest[:_WEIGHTED_TERMS]}
        """The terms to search for."""
        self.term_weights |= dict.fromkeys(grams, _N_GRAM_WEIGHT)

    @classmethod
    def of(cls, query: TagQuery) -> QueryText:
        """Analyse a query. The keystrokes of a completion share the result."""
        link, start = query.url or query.item or "", query.text[:MAX_ANALYSED]
        text: QueryText = query.cached_call(cls, query.analyzer, link, query.title, start, query.chosen)
        return text

    def forms(self, stem: str) -> list[str]:
        """Return the phrases that have a stem, each with its words run together."""
        return [phrase[0] for part in self.phrases for phrase in part.get(stem, ())]

    def spans(self, stem: str) -> Iterator[tuple[range, bool]]:
        """Yield the letters of each phrase that has a stem, and whether the phrase is of whole words.

        The letters of the title, the text and the link are numbered in one run.
        """
        first = 0
        for part, part_words in zip(self.phrases, self._words, strict=True):
            for form, position, size, offset in part.get(stem, ()):
                start = self._starts[first + position] + offset
                yield range(start, start + len(form)), size > 0
            first += len(part_words)

    def quote(self, stem: str, form: str) -> tuple[str, bool]:
        """Return the words of one of those phrases, and whether only the link has it."""
        return next(
            (
                form if size == 1 else " ".join(its_words[start : start + (size or 1)]),
                part is self.phrases[-1],
            )
            for part, its_words in zip(self.phrases, self._words, strict=True)
            for found, start, size, _ in part.get(stem, ())
            if found == form
        )
