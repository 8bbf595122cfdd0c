"""Picks the tags that the model scores. Serving and training both start here."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from tagrec_es.concurrency.lockstep import together
from tagrec_es.schema.retrieval import CommonTags, Retrieval
from tagrec_es.tags.learned.evidence import TagEvidence, fetch_evidence
from tagrec_es.tags.learned.listed import ListMatches, first_listed, match_lists
from tagrec_es.tags.learned.meaning import Meaning, fetch_near_names, fetch_post_vectors, meaning_of
from tagrec_es.tags.learned.mentions import Clarity, Mention, clarities, mentioned_in_use
from tagrec_es.tags.learned.people import tags_of_one_account
from tagrec_es.tags.learned.post_features import PostFeatures, post_features
from tagrec_es.tags.learned.query_text import QueryText
from tagrec_es.tags.learned.variants import Variants
from tagrec_es.tags.name_vectors import Vectors
from tagrec_es.tags.query import TagQuery
from tagrec_es.tags.statistics import KeyStatistics, fetch_statistics

_FROM_POSTS = 32
_COMMON = 30
_COMMON_BY_POSTS = 5
_DENIED = 1_000
"""So many more of the common tags may be fetched, to make up for the denied and the blocked ones."""


@dataclass(frozen=True, slots=True)
class TagCandidates:
    """The tags that are worth scoring for one query, and all that is known about them.

    Each tag stands for its group of `variants`, except in `unpooled`.
    """

    keys: Sequence[str]
    has_evidence: bool
    """Whether the post or its user leads to any tag. Otherwise the tags are only common or listed."""
    text: QueryText
    mentioned: Mapping[str, Mention]
    clarity: Mapping[str, Clarity]
    evidence: TagEvidence
    from_posts: PostFeatures
    variants: Variants
    statistics: KeyStatistics
    unpooled: KeyStatistics
    listed: ListMatches
    meaning: Meaning | None

    def of_one_account(self, query: TagQuery) -> tuple[set[str], set[str]]:
        """Return the tags that only one other account speaks for: those that are outvoted, and the rest."""
        public, own = self.statistics.public, self.statistics.own
        counts = {key: public[key] for key in self.keys if key in public}
        outvoted, others = tags_of_one_account(counts, self.evidence.voters(), self.evidence.same_item)
        exempt = {
            key for key in outvoted | others if key in own or key in self.mentioned or query.is_listed(key)
        }
        return outvoted - exempt, others - exempt


def fetch_candidates(query: TagQuery, vector: Vectors | None = None) -> Retrieval[TagCandidates]:
    """Fetch the evidence for a query, and then the statistics of the tags that the evidence points to.

    The candidates are the tags of related posts, those that the post's words or its `vector` lead to, and
    for a prefix or a filled list the common ones. A candidate must be in use or on a list.
    """
    text = QueryText.of(query)
    evidence, near, common = yield from together(
        fetch_evidence(query, text), fetch_near_names(query, vector), _fetch_common(query)
    )
    variants = Variants(chain(sorted(query.chosen), *(post.tags for post in evidence.posts())))
    evidence = evidence.with_tags_replaced(variants.merged)
    from_posts = query.cached_call(post_features, evidence, text, query.user, query.chosen, query.now)
    variants.add_related(query.filters.allowed_variants)
    picked = [*_best_of_posts(query, evidence, from_posts, variants), *(near.close if near else ())]
    listed = match_lists(query, text)
    variants.add(wanted := [*picked, *listed.keys(), *common])
    unpooled, vectors = yield from together(
        fetch_statistics(query, chain(*map(variants.group, wanted)), text.stems),
        fetch_post_vectors(query, evidence, near),
    )
    statistics = variants.pool(unpooled)
    in_use = {*from_posts.positions, *statistics.public, *statistics.own}

    def exists(key: str) -> bool:
        return key in in_use or any(map(query.is_listed, variants.group(key)))

    listed = listed.with_tags_replaced(variants.merged).given(statistics)
    named = {**mentioned_in_use(text, statistics), **listed.mentioned}
    mentioned = {key: mention for key, mention in named.items() if exists(key)}
    led_to = [*picked, *mentioned, *listed.keys()]
    distinct = dict.fromkeys(
        map(variants.first, [*led_to, *common, *_with_stem_of_prefix(query, statistics)])
    )
    keys = [key for key in distinct if key not in query.chosen and exists(key)]
    return TagCandidates(
        keys=keys,
        has_evidence=bool(led_to),
        text=text,
        mentioned=mentioned,
        clarity=clarities(query, text, mentioned, statistics),
        evidence=evidence,
        from_posts=from_posts,
        variants=variants,
        statistics=statistics,
        unpooled=unpooled,
        listed=listed,
        meaning=meaning_of(query, near, keys, vectors) if near and keys else None,
    )


def _with_stem_of_prefix(query: TagQuery, statistics: KeyStatistics) -> list[str]:
    """Return the tags that have the stem of the prefix, however rare they are."""
    prefix = query.filters.prefix
    return sorted(statistics.keys_by_stem.get(query.analyzer.tag_stem(prefix), ())) if prefix else []


def _fetch_common(query: TagQuery) -> Retrieval[list[str]]:
    """Fetch the common and the listed tags that complete a prefix, or that fill a list."""
    filters = query.filters
    if not (filters.prefix or filters.fill):
        return []
    ruled_out = len(query.chosen) + min(len(filters.deny) + len(filters.vocabulary.blocked), _DENIED)
    count = max(_COMMON, query.limit + ruled_out)
    of_most_people, on_most_posts = yield [
        CommonTags(query.user, filters.prefix, count, by_people=True),
        CommonTags(None, filters.prefix, _COMMON_BY_POSTS),
    ]
    typed = [filters.aliases.resolve(filters.prefix)] if filters.prefix else []
    return [
        *of_most_people.public,
        *on_most_posts.public,
        *of_most_people.own,
        *first_listed(query, count),
        *typed,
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
