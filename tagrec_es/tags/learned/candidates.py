"""Picks the tags that the model scores, and computes their features. Serving and training both start here."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from tagrec_es.schema.analysis import joined_words
from tagrec_es.tags.learned.evidence import TagEvidence, fetch_evidence
from tagrec_es.tags.learned.features import feature_matrix
from tagrec_es.tags.learned.mentions import Mention, mentioned_by_alias, mentioned_tags, new_tags
from tagrec_es.tags.learned.people import outvoted_tags
from tagrec_es.tags.learned.post_features import PostFeatures, post_features
from tagrec_es.tags.learned.query_text import QueryText
from tagrec_es.tags.learned.variants import Variants
from tagrec_es.tags.query import TagQuery
from tagrec_es.tags.retrieval import Retrieval
from tagrec_es.tags.statistics import KeyStatistics, fetch_statistics

_FROM_POSTS = 36
_FROM_A_FILTER = 200
"""How many of the allowed tags, and how many completions through aliases, are candidates in any case."""
_NEW_TAGS = 8


@dataclass(frozen=True, slots=True)
class TagCandidates:
    """The tags that are worth scoring for one query, and all that is known about them.

    Each tag stands for its group of `variants`, except in `unpooled`.
    """

    keys: Sequence[str]
    text: QueryText
    mentioned: Mapping[str, Mention]
    evidence: TagEvidence
    from_posts: PostFeatures
    variants: Variants
    statistics: KeyStatistics
    unpooled: KeyStatistics

    def features(self) -> NDArray[np.float32]:
        """Return a row for each key, with the columns of `FEATURES`."""
        stems = {key: mention.stem for key, mention in self.mentioned.items()}
        terms = self.evidence.matches.visible
        return feature_matrix(self.keys, stems, self.from_posts, self.text, terms, self.statistics)


def fetch_candidates(query: TagQuery) -> Retrieval[TagCandidates]:
    """Fetch the evidence for a query, and then the statistics of the tags that the evidence points to."""
    text, filters = QueryText(query), query.filters
    evidence = yield from fetch_evidence(query, text)
    by_alias = mentioned_by_alias(query, text)
    named = [
        *evidence.completions.public,
        *evidence.completions.own,
        *islice(filters.allow or (), _FROM_A_FILTER),
        *by_alias,
        *islice(filters.completions, _FROM_A_FILTER),
        *([filters.aliases.resolve(filters.prefix)] if filters.prefix else []),
    ]
    variants = Variants(chain(sorted(query.chosen), *(post.tags for post in evidence.posts()), named))
    evidence = evidence.with_tags_replaced(variants.merged)
    from_posts = post_features(query, evidence)
    picked = [*_best_of_posts(query, evidence, from_posts, variants), *map(variants.first, named)]
    unpooled = yield from fetch_statistics(query, chain(*map(variants.group, picked)), text.stems)
    statistics = variants.pool(unpooled)

    def exists(key: str) -> bool:
        return key in from_posts.positions or key in statistics.public or key in statistics.own

    mentioned = {variants.first(key): by_alias[key] for key in by_alias if exists(variants.first(key))}
    mentioned |= mentioned_tags(text, statistics)
    if filters.new_tags:
        mentioned |= islice(new_tags(query, text, statistics), _NEW_TAGS)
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
    return TagCandidates(keys, text, mentioned, evidence, from_posts, variants, statistics, unpooled)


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
