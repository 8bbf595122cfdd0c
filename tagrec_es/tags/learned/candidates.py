"""Picks the tags that the model scores, and computes their features. Serving and training both start here."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from tagrec_es.concurrency.lockstep import together
from tagrec_es.schema.analysis import joined_words
from tagrec_es.tags.learned.evidence import TagEvidence, fetch_evidence
from tagrec_es.tags.learned.features import feature_matrix
from tagrec_es.tags.learned.listed import ListMatches, listed_completions, match_lists
from tagrec_es.tags.learned.meaning import Meaning, fetch_near_names, fetch_post_vectors, meaning_of
from tagrec_es.tags.learned.mentions import Mention, mentioned_by_alias, mentioned_tags, new_tags
from tagrec_es.tags.learned.people import outvoted_tags
from tagrec_es.tags.learned.post_features import PostFeatures, post_features
from tagrec_es.tags.learned.query_text import QueryText
from tagrec_es.tags.learned.variants import Variants
from tagrec_es.tags.name_vectors import Vectors
from tagrec_es.tags.query import TagQuery
from tagrec_es.tags.retrieval import Retrieval
from tagrec_es.tags.statistics import KeyStatistics, fetch_statistics

_FROM_POSTS = 36
_FROM_A_FILTER = 200
"""How many of the allowed tags, and how many completions through aliases, are candidates in any case."""
_NEW_TAGS = 8
_YOUNG_SITE = 250
"""From this many posts on, a part of a listed name leads only to a tag that no post has."""


@dataclass(frozen=True, slots=True)
class TagCandidates:
    """The tags that are worth scoring for one query, and all that is known about them.

    Each tag stands for its group of `variants`, except in `unpooled`.
    """

    keys: Sequence[str]
    """The tags that posts lead to, which the ranker scores."""
    further: Sequence[str]
    """The tags that only a list or the encoder leads to."""
    text: QueryText
    mentioned: Mapping[str, Mention]
    evidence: TagEvidence
    from_posts: PostFeatures
    variants: Variants
    statistics: KeyStatistics
    unpooled: KeyStatistics
    listed: ListMatches
    meaning: Meaning | None

    @property
    def all_keys(self) -> list[str]:
        """`keys`, and then `further`."""
        return [*self.keys, *self.further]

    @property
    def all_mentioned(self) -> dict[str, Mention]:
        """The tags that the post mentions, whether they are in use or only listed."""
        return {**self.listed.mentioned, **self.mentioned}

    def features(self) -> NDArray[np.float32]:
        """Return a row for each of `keys`, with the columns of `FEATURES`."""
        return self._features(self.keys, self.mentioned)

    def further_features(self) -> NDArray[np.float32]:
        """Return the same for `further`."""
        return self._features(self.further, self.all_mentioned)

    def _features(self, keys: Sequence[str], mentioned: Mapping[str, Mention]) -> NDArray[np.float32]:
        stems = {key: mention.stem for key, mention in mentioned.items()}
        terms = self.evidence.matches.visible
        return feature_matrix(keys, stems, self.from_posts, self.text, terms, self.statistics)


def fetch_candidates(query: TagQuery, vector: Vectors | None = None) -> Retrieval[TagCandidates]:
    """Fetch the evidence for a query, and then the statistics of the tags that the evidence points to.

    With the post's `vector`, the same two rounds also fetch what the encoder's features need.
    """
    text, filters = QueryText(query), query.filters
    evidence, near = yield from together(fetch_evidence(query, text), fetch_near_names(query, vector))
    by_alias = mentioned_by_alias(query, text)
    listed, completions = match_lists(query, text, by_alias), listed_completions(query)
    by_alias = listed.by_alias() | by_alias
    named = [
        *evidence.completions.public,
        *evidence.completions.own,
        *islice(filters.allow or (), _FROM_A_FILTER),
        *by_alias,
        *completions,
        *islice(filters.completions, _FROM_A_FILTER),
        *([filters.aliases.resolve(filters.prefix)] if filters.prefix else []),
    ]
    variants = Variants(chain(sorted(query.chosen), *(post.tags for post in evidence.posts()), named))
    evidence = evidence.with_tags_replaced(variants.merged)
    from_posts = post_features(query, evidence)
    picked = [*_best_of_posts(query, evidence, from_posts, variants), *map(variants.first, named)]
    nearest = near.nearest if near else ()
    further = [*listed.keys(), *completions, *nearest]
    variants.add(further)
    unpooled, posts = yield from together(
        fetch_statistics(query, chain(*map(variants.group, picked + further)), text.stems),
        fetch_post_vectors(query, evidence, near),
    )
    statistics = variants.pool(unpooled)
    listed = listed.with_tags_replaced(variants.merged)

    def exists(key: str) -> bool:
        return key in from_posts.positions or key in statistics.public or key in statistics.own

    if evidence.matches.visible.posts >= _YOUNG_SITE:
        unused = {key: match for key, match in listed.by_name_words.items() if not exists(key)}
        listed = listed._replace(by_name_words=unused)
    mentioned = {variants.first(key): by_alias[key] for key in by_alias if exists(variants.first(key))}
    mentioned |= mentioned_tags(text, statistics)
    if filters.new_tags:
        mentioned |= islice(new_tags(query, text, statistics), _NEW_TAGS)
    outvoted: set[str] = set()
    if filters.prefix:
        typed_in_full = sorted(statistics.keys_by_stem.get(query.analyzer.tag_stem(filters.prefix), ()))
        picked = [*filter(exists, picked), *typed_in_full]
    else:
        # Without a prefix, a tag needs some evidence besides being common or allowed.
        outvoted = outvoted_tags(evidence.votes(), statistics.public) - statistics.own.keys()
        outvoted.difference_update(map(variants.first, named))
        picked = [key for key in picked if key in from_posts.positions and key not in outvoted]
        for key in outvoted & mentioned.keys():  # Only the very word saves such a tag.
            if mentioned[key].form != joined_words(key):
                del mentioned[key]
    keys = [key for key in dict.fromkeys([*picked, *mentioned]) if key not in query.chosen]
    taken = {*keys, *query.chosen}
    further = [
        key
        for key in dict.fromkeys(map(variants.first, [*listed.keys(), *completions, *nearest]))
        if key not in taken
        and (any(map(query.is_listed, variants.group(key))) or (exists(key) and key not in outvoted))
    ]
    meaning = meaning_of(query, near, keys + further, posts) if near and (keys or further) else None
    return TagCandidates(
        keys, further, text, mentioned, evidence, from_posts, variants, statistics, unpooled, listed, meaning
    )


def _best_of_posts(
    query: TagQuery, evidence: TagEvidence, from_posts: PostFeatures, variants: Variants
) -> list[str]:
    """Return the tags with the best first-stage scores, and the best of those that pass the filters.

    The unfiltered best are always included, so that a filter does not change the score of a tag it keeps.
    """
    ordered = [key for key in from_posts.best_first() if key not in query.chosen]
    admitted = (key for key in ordered if any(map(query.filters.admits, variants.group(key))))
    if query.filters.only_mine:
        own_posts = [*(hit.record for hit in evidence.matches.personal), *evidence.history]
        own_keys = {key for post in own_posts for key in post.tags}
        admitted = (key for key in admitted if key in own_keys)
    return list(dict.fromkeys([*ordered[:_FROM_POSTS], *islice(admitted, _FROM_POSTS)]))
