"""Finds the tags of a list by their names, aliases and descriptions, whether or not any post has them."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from tagrec_es import bm25
from tagrec_es.concurrency.forks import cached_property
from tagrec_es.post import tag_key
from tagrec_es.schema.analysis import Analyzer, words
from tagrec_es.schema.completion import completion_forms
from tagrec_es.vocabulary import Tag

COMPARED = 1_000
"""A process encodes this many of a list's tags at first, and any other once a post's words lead to it."""
_ENCODED_ALIASES = 3
_MOST_TAGS_OF_A_TERM = 300
"""A term that more tags have says little about any of them, and is not indexed."""


class TermMatch(NamedTuple):
    """The terms that a post shares with a tag's name, or with its description."""

    terms: Sequence[str]
    """The terms, the weightiest first."""
    score: float
    """The sum of their weights in the post, each times its idf among the tags as a share of the largest."""
    share: float
    """Their share of the idf of all the terms of the name or the description."""


class TermIndex:
    """An inverted index of one short text for each tag."""

    def __init__(self, terms_by_key: Mapping[str, Iterable[str]]) -> None:
        postings: dict[str, list[str]] = {}
        for key, terms in terms_by_key.items():
            for term in dict.fromkeys(terms):
                postings.setdefault(term, []).append(key)
        idf = bm25.idf([1, *map(len, postings.values())], len(terms_by_key) + 1)
        self._idf = dict(zip(postings, (idf[1:] / idf[0]).tolist(), strict=True))
        self._totals = dict.fromkeys(terms_by_key, 0.0)
        for term, keys in postings.items():
            for key in keys:
                self._totals[key] += self._idf[term]
        self._postings = {term: keys for term, keys in postings.items() if len(keys) <= _MOST_TAGS_OF_A_TERM}

    def search(self, weights: Mapping[str, float]) -> dict[str, TermMatch]:
        """Return the tags that match some weighted terms, best first."""
        scores = {
            term: weight * self._idf[term] for term, weight in weights.items() if term in self._postings
        }
        shared: dict[str, list[str]] = {}
        for term in sorted(scores, key=lambda term: -scores[term]):
            for key in self._postings[term]:
                shared.setdefault(key, []).append(term)
        matches = {
            key: TermMatch(
                terms,
                sum(map(scores.__getitem__, terms)),
                sum(map(self._idf.__getitem__, terms)) / self._totals[key],
            )
            for key, terms in shared.items()
        }
        return dict(sorted(matches.items(), key=lambda pair: -pair[1].score * pair[1].share ** 0.5))


class ListIndex:
    """The tags of a saved list, or of the option `allow`. Each index is built when it is first needed."""

    def __init__(self, tags: Mapping[str, Tag], analyzer: Analyzer) -> None:
        self.tags = tags
        """Each tag by its key, in the order of the list."""
        self._analyzer = analyzer

    @cached_property
    def by_stem(self) -> Mapping[str, Mapping[str, str]]:
        """The names and aliases that have each stem, each with the key of its tag."""
        by_stem: dict[str, dict[str, str]] = {}
        for name, key in self._names():
            by_stem.setdefault(self._analyzer.tag_stem(name), {})[name] = key
        return by_stem

    @cached_property
    def name_words(self) -> TermIndex:
        """The index of the names that have several words."""
        names = {key: its_words for key in self.tags if len(its_words := words(key)) > 1}
        return TermIndex({key: self._analyzer.terms(its_words) for key, its_words in names.items()})

    @cached_property
    def descriptions(self) -> TermIndex:
        """The index of the descriptions."""
        described = {key: tag.description for key, tag in self.tags.items() if tag.description}
        return TermIndex({key: self._analyzer.terms(words(text)) for key, text in described.items()})

    @cached_property
    def compared(self) -> Sequence[str]:
        """The tags whose vectors are compared with every post. Those with descriptions are preferred."""
        return list(islice(dict.fromkeys([*self.texts, *self.tags]), COMPARED))

    @cached_property
    def texts(self) -> Mapping[str, Sequence[str]]:
        """The texts to encode for each tag that has more than a name: a few aliases, and its description."""
        return {
            key: [*tag.aliases[:_ENCODED_ALIASES], *[f"{key}: {tag.description}"] * bool(tag.description)]
            for key, tag in self.tags.items()
            if tag.aliases or tag.description
        }

    def completions(self, typed: str) -> Iterator[str]:
        """Iterate over the tags whose name or alias matches a typed form. Short names come first."""
        forms = self._forms
        matching = forms[bisect_left(forms, (typed,)) : bisect_left(forms, (typed + "\U0010ffff",))]
        return map(itemgetter(2), sorted(matching, key=itemgetter(1)))

    def warm(self) -> None:
        """Build every index now."""
        _ = self.by_stem, self.name_words, self.descriptions, self._forms

    @cached_property
    def _forms(self) -> list[tuple[str, tuple[bool, int], str]]:
        """Each completion form in order, with whether it starts at a later word, its length and its tag."""
        return sorted(
            (form, (position > 0, len(name)), key)
            for name, key in self._names()
            for position, form in enumerate(completion_forms(name))
        )

    def _names(self) -> Iterable[tuple[str, str]]:
        return ((name, key) for key, tag in self.tags.items() for name in (key, *map(tag_key, tag.aliases)))
