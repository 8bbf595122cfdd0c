"""The words of the post that needs tags: the terms to search for, and the phrases that may be tags."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import accumulate, islice
from urllib.parse import unquote

import regex

from tagrec_es.concurrency.forks import cached_property
from tagrec_es.schema.analysis import MAX_ANALYSED, N_GRAM, Analyzer, words
from tagrec_es.schema.links import canonical_item, host_of
from tagrec_es.schema.sites import sites_to_search
from tagrec_es.schema.term_counts import HIT_TERMS
from tagrec_es.tags.query import TagQuery

_WEIGHTED_TERMS = 64
_N_GRAM_WEIGHT = 0.7
"""Outside English, a title is also searched by the 4-grams of its stems. In English they made hits worse."""
_TITLE_WORDS, _TEXT_WORDS, _LINK_WORDS = 50, 300, 20
_PHRASES = 30_000  # A script without spaces can give a great many phrases.
_LINK_NOISE = re.compile(r"^https?://(www\.)?|\.(com|org|net)\b|\.(s?html?|php|aspx?)\b|[?#].*", re.DOTALL)
_WORD = regex.compile(r"[\p{L}\p{N}\p{M}]+")
# A run of katakana is one word, a Korean word starts after a space, and few Chinese words are one character.
_TWO_KATAKANA, _TWO_HANGUL, _TWO_HAN = (
    regex.compile(f"[{script}]{{2}}") for script in (r"\p{Katakana}ー", r"\p{Hangul}", r"\p{Han}")
)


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
        return [form for part in self.phrases for form, _, _, _ in part.get(stem, ())]

    def count(self, stem: str) -> int:
        """Return how many phrases have a stem. Those of the title count twice."""
        return sum(len(part.get(stem, ())) for part in (self.phrases[0], *self.phrases))

    def earliness(self, stem: str) -> Iterator[float]:
        """Yield how early the title has a stem, and how early the text has, from 0 for not at all to 1."""
        for part in self.phrases[:2]:
            yield next((1 / (1 + position / 10) for _, position, _, _ in part.get(stem, ())), 0)

    def spans(self, stem: str) -> Iterator[tuple[range, bool]]:
        """Yield the letters of each phrase that has a stem, and whether the phrase is of whole words.

        The letters of the title, the text and the link are numbered in one run.
        """
        first = 0
        for part, part_words in zip(self.phrases, self._words, strict=True):
            for form, position, size, offset in part.get(stem, ()):
                start = self._starts[first + position] + offset
                is_whole = size > 1 or (size == 1 and _is_a_word(part_words[position], offset, form))
                yield range(start, start + len(form)), is_whole
            first += len(part_words)

    def quote(self, stem: str, form: str) -> tuple[str, bool]:
        """Return the words of one of those phrases with their accents, and whether only the link has it."""
        found, only_in_link = next(
            (
                [form]
                if size == 1 and _is_a_word(its_words[start], offset, form)
                else its_words[start : start + (size or 1)],
                part is self.phrases[-1],
            )
            for part, its_words in zip(self.phrases, self._words, strict=True)
            for other, start, size, offset in part.get(stem, ())
            if other == form
        )
        return " ".join(self._as_written.get(word, word) for word in found), only_in_link

    @cached_property
    def _as_written(self) -> dict[str, str]:
        """The words of the post that are not in ASCII, in lower case, by their folded forms."""
        written = () if self.written.isascii() else _WORD.findall(self.written)[: _TITLE_WORDS + _TEXT_WORDS]
        return {"".join(words(word)): word.lower() for word in written if not word.isascii()}


def _is_a_word(run: str, start: int, form: str) -> bool:
    """Return whether a form that starts somewhere in a run without spaces may well be a word of its own."""
    if form == run:
        return True
    edges = run[max(start - 1, 0) : start + 1], run[start + len(form) - 1 : start + len(form) + 1]
    is_lone_character = len(form) == 1 and any(map(_TWO_HAN.match, edges))
    return not (is_lone_character or _TWO_HANGUL.match(edges[0]) or any(map(_TWO_KATAKANA.match, edges)))
