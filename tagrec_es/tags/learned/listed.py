"""What a list of tags says about a post: the names, aliases and descriptions that its words match."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import chain, islice
from typing import NamedTuple

from tagrec_es.tags.learned.mentions import Mention, mentioned_names
from tagrec_es.tags.learned.query_text import QueryText
from tagrec_es.tags.list_index import TermMatch
from tagrec_es.tags.query import TagQuery
from tagrec_es.tags.statistics import KeyStatistics

_BY_TERMS = 10
"""How many tags are found by the words of their names, and how many by their descriptions."""
_FEW_POSTS = 10
"""From this many posts on, a tag is found through its posts, and not by a part of its name."""


class ListMatches(NamedTuple):
    """The listed tags that a post's words lead to, by key."""

    mentioned: Mapping[str, Mention]
    """The tags whose names or aliases the post mentions. The caller's aliases count too."""
    by_name_words: Mapping[str, TermMatch]
    """The tags of several words, of which the post has some."""
    by_description: Mapping[str, TermMatch]

    def keys(self) -> list[str]:
        """Return all the tags that were matched."""
        return list(dict.fromkeys([*self.mentioned, *self.by_description, *self.by_name_words]))

    def given(self, statistics: KeyStatistics) -> ListMatches:
        """Return the matches that count, now that the tags' numbers of posts are known."""
        kept = {key: match for key, match in self.by_name_words.items() if statistics.posts(key) < _FEW_POSTS}
        return self._replace(by_name_words=kept)

    def with_tags_replaced(self, targets: Mapping[str, str]) -> ListMatches:
        """Return the same matches with some tags counted as others."""
        return ListMatches._make({targets.get(key, key): found[key] for key in found} for found in self)


def match_lists(query: TagQuery, text: QueryText) -> ListMatches:
    """Look the post's words up in the caller's aliases and in the lists."""
    aliases = query.filters.aliases
    mentioned = mentioned_names(text, aliases.by_stem(query.analyzer))
    by_name_words: dict[str, TermMatch] = {}
    by_description: dict[str, TermMatch] = {}
    for index in query.lists:
        mentioned |= mentioned_names(text, index.by_stem)
        weights = {term: weight for term, weight in text.term_weights.items() if term in text.stems}
        for matches, terms in ((by_name_words, index.name_words), (by_description, index.descriptions)):
            found = terms.search(weights)
            matches |= {key: found[key] for key in query.best(found, _BY_TERMS)}
    return ListMatches(mentioned, by_name_words, by_description).with_tags_replaced(aliases.targets)


def first_listed(query: TagQuery, count: int) -> list[str]:
    """Return some tags of the lists, and of the caller's aliases, that pass the prefix and other filters."""
    filters = query.filters
    keys = (
        key
        for index in query.lists
        for key in (index.completions(filters.typed) if filters.typed else index.tags)
    )
    resolved = map(filters.aliases.resolve, chain(filters.completions, keys))
    return list(islice(filter(filters.admits, resolved), count))
