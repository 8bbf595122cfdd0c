"""Picks the tags that the model scores, and computes their features. Serving and training both start here."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from tagrec_es.concurrency.lockstep import together
from tagrec_es.schema.analysis import MAX_ANALYSED, joined_words
from tagrec_es.schema.retrieval import Retrieval, TagCount
from tagrec_es.tags.learned.evidence import TagEvidence, fetch_completions, fetch_evidence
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
from tagrec_es.tags.statistics import KeyStatistics, fetch_statistics

_FROM_POSTS = 36
_FROM_A_FILTER = 200
"""How many of the allowed tags, and how many completions through aliases, are candidates in any case."""
_NEW_TAGS = 8
YOUNG_SITE = 250
"""A site is young until it has this many posts. After that, posts tell more than a list does."""


@dataclass(frozen=True, slots=True)
class TagCandidates:
    """The tags that are worth scoring for one query, and all that is known about them.

    Each tag stands for its group of `variants`, except in `unpooled`.
    """

    keys: Sequence[str]
    """The tags that posts lead to, which the ranker scores."""
    added: Sequence[str]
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
        """`keys`, and then `added`."""
        return [*self.keys, *self.added]

    @property
    def all_mentioned(self) -> dict[str, Mention]:
        """The tags that the post mentions, whether they are in use or only listed."""
        return {**self.listed.mentioned, **self.mentioned}

    def has_match(self) -> bool:
        """Return whether the post's words or its meaning match any post or tag."""
        hits = self.evidence.matches
        by_words = hits.community or hits.personal or self.mentioned or self.listed.keys()
        return bool(by_words or (self.meaning and self.meaning.has_close_match()))

    def features(self) -> NDArray[np.float32]:
        """Return a row for each of `keys`, with the columns of `FEATURES`."""
        return self._features(self.keys, self.mentioned)

    def added_features(self) -> NDArray[np.float32]:
        """Return the same for `added`."""
        return self._features(self.added, self.all_mentioned)

    def _features(self, keys: Sequence[str], mentioned: Mapping[str, Mention]) -> NDArray[np.float32]:
        stems = {key: mention.stem for key, mention in mentioned.items()}
        terms = self.evidence.matches.visible
        return feature_matrix(keys, stems, self.from_posts, self.text, terms, self.statistics)


def fetch_candidates(query: TagQuery, vector: Vectors | None = None) -> Retrieval[TagCandidates]:
    """Fetch the evidence for a query, and then the statistics of the tags that the evidence points to.

    With the post's `vector`, the same two rounds also fetch what the encoder's features need.
    """
    link, start = query.url or query.item or "", query.text[:MAX_ANALYSED]
    text: QueryText = query.cached_call(QueryText, query.analyzer, link, query.title, start, query.chosen)
    evidence, common, near = yield from together(
        fetch_evidence(query, text), fetch_completions(query), fetch_near_names(query, vector)
    )
    by_alias = mentioned_by_alias(query, text)
    listed = match_lists(query, text, by_alias)
    by_alias = listed.by_alias() | by_alias
    completions = listed_completions(query)
    requested = _requested(query, common, [*by_alias, *completions])
    variants = Variants(chain(sorted(query.chosen), *(post.tags for post in evidence.posts()), requested))
    evidence, requested = evidence.with_tags_replaced(variants.merged), list(map(variants.first, requested))
    from_posts: PostFeatures = query.cached_call(post_features, evidence, query.user, query.chosen, query.now)
    picked = [*_best_of_posts(query, evidence, from_posts, variants), *requested]
    others = [*completions, *(near.nearest if near else ())]
    variants.add(wanted := [*picked, *listed.keys(), *others])
    unpooled, posts = yield from together(
        fetch_statistics(query, chain(*map(variants.group, wanted)), text.stems),
        fetch_post_vectors(query, evidence, near),
    )
    statistics = variants.pool(unpooled)
    in_use = {*from_posts.positions, *statistics.public, *statistics.own}
    listed = listed.with_tags_replaced(variants.merged)
    if evidence.matches.visible.posts >= YOUNG_SITE:
        listed = listed.without_name_words_of(in_use)

    mentioned = {first: by_alias[key] for key in by_alias if (first := variants.first(key)) in in_use}
    mentioned |= mentioned_tags(text, statistics)
    if query.filters.new_tags:
        mentioned |= islice(new_tags(query, text, statistics), _NEW_TAGS)
    if prefix := query.filters.prefix:
        typed_in_full = sorted(statistics.keys_by_stem.get(query.analyzer.tag_stem(prefix), ()))
        picked = [*filter(in_use.__contains__, picked), *typed_in_full]
    else:
        votes, exempt, counts = evidence.votes(), {*statistics.own, *requested}, statistics.public
        if others or listed.keys():
            in_use -= outvoted_tags(votes, counts) - exempt
            counts = _counts_for_the_ranker(query, picked, text, statistics)
        outvoted = outvoted_tags(votes, counts) - exempt
        # Without a prefix, a tag needs some evidence besides being common or allowed.
        picked = [key for key in picked if key in from_posts.positions and key not in outvoted]
        # An outvoted tag stays only if the post has its very words.
        mentioned = {
            key: how for key, how in mentioned.items() if key not in outvoted or how.form == joined_words(key)
        }
    keys = [key for key in dict.fromkeys([*picked, *mentioned]) if key not in query.chosen]
    taken = {*keys, *query.chosen}
    added = [
        key
        for key in dict.fromkeys(map(variants.first, [*listed.keys(), *others]))
        if key not in taken and (key in in_use or any(map(query.is_listed, variants.group(key))))
    ]
    meaning = meaning_of(query, near, keys + added, posts) if near and (keys or added) else None
    return TagCandidates(
        keys, added, text, mentioned, evidence, from_posts, variants, statistics, unpooled, listed, meaning
    )


def _counts_for_the_ranker(
    query: TagQuery, picked: Sequence[str], text: QueryText, statistics: KeyStatistics
) -> dict[str, TagCount]:
    """Return the public counts that would have been fetched without a list or an encoder.

    Tags are outvoted by comparison with the others, and the ranker's candidates must not depend on those two.
    """
    stems = statistics.keys_by_stem.keys() & {*text.stems, *map(query.analyzer.tag_stem, picked)}
    keys = chain(picked, *map(statistics.keys_by_stem.__getitem__, stems))
    return {key: statistics.public[key] for key in keys if key in statistics.public}


def _requested(query: TagQuery, common: Sequence[str], listed: Sequence[str]) -> list[str]:
    """Return the tags that the prefix, `allow` or an alias asks for, whether or not a post leads to them."""
    filters = query.filters
    return [
        *common,
        *islice(filters.allow or (), _FROM_A_FILTER),
        *listed,
        *islice(filters.completions, _FROM_A_FILTER),
        *([filters.aliases.resolve(filters.prefix)] if filters.prefix else []),
    ]


def _best_of_posts(
    query: TagQuery, evidence: TagEvidence, from_posts: PostFeatures, variants: Variants
) -> list[str]:
    """Return the tags with the best first-stage scores, and the best of those that pass the filters.

    The unfiltered best are always included, so that a filter does not change the score of a tag it keeps.
    """
    ordered = [key for key in from_posts.best_first if key not in query.chosen]
    admitted = (key for key in ordered if any(map(query.filters.admits, variants.group(key))))
    if query.filters.only_mine:
        own_posts = [*(hit.record for hit in evidence.matches.personal), *evidence.history]
        own_keys = {key for post in own_posts for key in post.tags}
        admitted = (key for key in admitted if key in own_keys)
    return list(dict.fromkeys([*ordered[:_FROM_POSTS], *islice(admitted, _FROM_POSTS)]))
