"""What the default tag method fetches before it picks its candidates."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tagrec_es.schema.ids import item_hash
from tagrec_es.schema.records import PostRecord
from tagrec_es.schema.retrieval import (
    CommonTags,
    HostPosts,
    ItemPosts,
    KnownStems,
    Matches,
    Request,
    SimilarPosts,
    TagCounts,
    TaggedPosts,
    TagStatistics,
    TagUsage,
    UserPosts,
)
from tagrec_es.tags.learned.query_text import QueryText
from tagrec_es.tags.query import TagQuery
from tagrec_es.tags.retrieval import Retrieval, posts_in

NEIGHBOURS = 80
"""How many of the best hits vote."""

_CHOSEN_KEYS = 20
_COMMON_TAGS = 30
_FEW_PHRASES = 1_200
"""Only a long text in a script without spaces has more phrases. Statistics for all would take seconds."""


@dataclass(frozen=True)
class TagEvidence:
    """The results of the requests in `fetch_evidence`. The user's private posts count as public ones do."""

    matches: Matches
    history: Sequence[PostRecord]
    same_item: Sequence[PostRecord]
    same_host: Sequence[PostRecord]
    with_chosen: Sequence[PostRecord]
    """The newest posts that have one of the chosen tags."""
    known_stems: frozenset[str]
    """The stems of those of the post's phrases that may be tags."""
    phrase_tags: TagUsage
    """The tags that have those stems. They are fetched this early only if their users must be counted."""
    common_tags: TagCounts
    """The commonest tags. They are fetched only to complete a prefix, or when no term matches."""

    def posts(self) -> list[PostRecord]:
        """Return all the posts that were fetched."""
        return posts_in(vars(self).values())


def fetch_evidence(query: TagQuery, text: QueryText) -> Retrieval[TagEvidence]:
    """Fetch the evidence for a query, usually in one round.

    Another round is needed if no stored post has any of its terms, or for `min_users` with very many phrases.
    """
    user, filters = query.user, query.filters
    common_tags = CommonTags(user, filters.prefix, _COMMON_TAGS)
    needs_common_tags = bool(filters.prefix) or not text.term_weights
    asks_about_phrases = filters.counts_users and len(text.stems) <= _FEW_PHRASES
    requests: dict[str, Request[Any]] = {
        "matches": SimilarPosts(
            user,
            text.term_weights,
            community=NEIGHBOURS,
            personal=40,
            others_only=True,
            shared_idf=True,
            max_terms=25,
        ),
        "history": UserPosts(user, limit=120),
        "same_item": ItemPosts(None if query.item is None else item_hash(query.item), limit=100),
        "same_host": HostPosts(user, text.host, limit=20),
        "with_chosen": TaggedPosts(
            user, sorted(filters.aliases.expand(query.chosen))[:_CHOSEN_KEYS], limit=50
        ),
        "known_stems": KnownStems(user, text.stems),
        "phrase_tags": TagStatistics(user, frozenset(text.stems if asks_about_phrases else ())),
        "common_tags": common_tags if needs_common_tags else CommonTags(user, "", limit=0),
    }
    results = dict(zip(requests, (yield list(requests.values())), strict=True))
    if not needs_common_tags and not results["matches"].weights:
        [results["common_tags"]] = yield [common_tags]
    if filters.counts_users and not asks_about_phrases and results["known_stems"]:
        [results["phrase_tags"]] = yield [TagStatistics(user, results["known_stems"])]
    return TagEvidence(**results)
