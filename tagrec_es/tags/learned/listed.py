"""What a list of tags says about a post: the names, aliases and descriptions that its words match."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from tagrec_es.schema.analysis import joined_words, words
from tagrec_es.tags.learned.mentions import Mention, mentioned_names
from tagrec_es.tags.learned.post_features import NamedFeatures
from tagrec_es.tags.learned.query_text import QueryText
from tagrec_es.tags.list_index import TermMatch
from tagrec_es.tags.query import TagQuery

_BY_TERMS = 10
"""How many tags are found by the words of their names, and how many by their descriptions."""
_COMPLETIONS = 30


class ListMatches(NamedTuple):
    """The listed tags that a post's words lead to, by key."""

    mentioned: Mapping[str, Mention]
    """The tags whose names or aliases the post mentions."""
    by_name_words: Mapping[str, TermMatch]
    """The tags of several words, of which the post has some."""
    by_description: Mapping[str, TermMatch]

    def keys(self) -> list[str]:
        """Return all the tags that were matched."""
        return list(dict.fromkeys([*self.mentioned, *self.by_description, *self.by_name_words]))

    def by_alias(self) -> dict[str, Mention]:
        """Return the tags that the post mentions under another name than their own."""
        return {key: mention for key, mention in self.mentioned.items() if mention.is_alias}

    def without_name_words_of(self, keys: Container[str]) -> ListMatches:
        """Return the same matches, but none by a part of the name of some tags."""
        kept = {key: match for key, match in self.by_name_words.items() if key not in keys}
        return self._replace(by_name_words=kept)

    def with_tags_replaced(self, targets: Mapping[str, str]) -> ListMatches:
        """Return the same matches with some tags counted as others."""
        return ListMatches._make({targets.get(key, key): found[key] for key in found} for found in self)


def match_lists(query: TagQuery, text: QueryText, by_alias: Mapping[str, Mention]) -> ListMatches:
    """Look the post's words up in the lists. `by_alias` has the tags that the caller's aliases found."""
    mentioned: dict[str, Mention] = {}
    by_name_words: dict[str, TermMatch] = {}
    by_description: dict[str, TermMatch] = {}
    weights = {term: weight for term, weight in text.term_weights.items() if term in text.stems}
    for index in query.lists:
        mentioned |= mentioned_names(text, index.by_stem)
        for matches, terms in ((by_name_words, index.name_words), (by_description, index.descriptions)):
            found = terms.search(weights)
            matches |= {key: found[key] for key in query.best(found, _BY_TERMS)}
    # A caller's alias may stand for a listed tag that no post has.
    mentioned = {key: mention for key, mention in by_alias.items() if query.is_listed(key)} | mentioned
    return ListMatches(mentioned, by_name_words, by_description).with_tags_replaced(
        query.filters.aliases.targets
    )


def listed_completions(query: TagQuery) -> list[str]:
    """Return some listed tags that match the prefix and pass the other filters."""
    filters = query.filters
    if not filters.prefix:
        return []
    keys = (key for index in query.lists for key in index.completions(filters.typed))
    resolved = map(filters.aliases.resolve, chain(keys, filter(query.is_listed, filters.completions)))
    return list(islice(filter(filters.admits, resolved), _COMPLETIONS))


def list_size(query: TagQuery) -> int:
    """Return the number of listed tags."""
    return sum(len(index.tags) for index in query.lists)


def list_features(
    keys: Sequence[str], matches: ListMatches, mentioned: Mapping[str, Mention], text: QueryText
) -> NamedFeatures:
    """Yield how well the post's words match each tag's name and description."""
    yield "tag_words", np.array([len(words(key)) for key in keys], np.float64)
    exact = {key for key, how in mentioned.items() if how.is_alias or how.form == joined_words(key)}
    yield "exact_mention", np.array([key in exact for key in keys], np.float64)
    # A tag that only the user's habits speak for is less likely if the title names another one.
    in_title = [key in mentioned and mentioned[key].stem in text.title_phrases for key in keys]
    yield "others_in_title", sum(in_title) - np.array(in_title, np.float64)
    for name, by_key in (("name_words", matches.by_name_words), ("description", matches.by_description)):
        values = np.zeros((5, len(keys)))
        best = max((match.score for match in by_key.values()), default=0)
        for index, key in enumerate(keys):
            if match := by_key.get(key):
                titled = sum(term in text.title_terms for term in match.terms)
                values[:, index] = match.score, match.score / best, match.share, len(match.terms), titled
        for kind, row in zip(("score", "of_best", "share", "terms", "in_title"), values, strict=True):
            yield f"{name}_{kind}", row
