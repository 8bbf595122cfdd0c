"""What the default tag method fetches before it picks its candidates."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from tagrec_es.concurrency.lockstep import together
from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.records import PostRecord
from tagrec_es.schema.retrieval import (
    Matches,
    Retrieval,
    SimilarPosts,
    SiteMatches,
    SitePosts,
    TaggedPosts,
    UserPosts,
)
from tagrec_es.tags.learned.people import fair_share, flooding_users
from tagrec_es.tags.learned.query_text import QueryText
from tagrec_es.tags.learned.ridge import MAX_NEIGHBOURS
from tagrec_es.tags.query import TagQuery
from tagrec_es.tags.retrieval import posts_in, with_tags_replaced

NEIGHBOURS = 80
"""How many of the best hits vote."""
ITEM_POSTS = 100
SITE_POSTS = 20
CHOSEN_POSTS = 50
"""So many of the newest posts are read for the item, each site and each chosen tag, to bound the work."""
CHOSEN_KEYS = 20
"""At most this many of the chosen tags are looked up."""

_SIMILAR = 0.3
"""A hit is called similar if its score is at least this share of the best hit's."""


@dataclass(frozen=True)
class TagEvidence:
    """The results of the requests in `fetch_evidence`. The user's private posts count as public ones do."""

    matches: Matches
    history: Sequence[PostRecord]
    same_item: Sequence[PostRecord]
    same_site: SiteMatches
    with_chosen: Sequence[PostRecord]
    """The newest posts that have one of the chosen tags."""
    site_voters: SiteMatches
    chosen_voters: Sequence[PostRecord]
    """In these two lists, as in the community's hits, no other person has more than a fair share."""

    def posts(self) -> list[PostRecord]:
        """Return all the posts that were fetched."""
        return posts_in(vars(self).values())

    def similar_posts(self) -> list[list[PostRecord]]:
        """Return the better ones of the user's hits, and those of the community's."""
        both = self.matches.personal, self.matches.community
        least_score = _SIMILAR * max((hits[0].score for hits in both if hits), default=0)
        return [[hit.record for hit in hits if hit.score >= least_score] for hits in both]

    def voters(self) -> list[PostRecord]:
        """Return the related posts in which other people have a say."""
        hits = (hit.record for hit in self.matches.community)
        return [*hits, *self.same_item, *self.site_voters.posts, *self.chosen_voters]

    def with_tags_replaced(self, targets: Mapping[str, str]) -> TagEvidence:
        """Return the same evidence with some tags counted as others."""
        return TagEvidence(*(with_tags_replaced(result, targets) for result in vars(self).values()))


def fetch_evidence(query: TagQuery, text: QueryText) -> Retrieval[TagEvidence]:
    """Fetch the evidence for a query in one round, or in two if one person's posts flood a list."""
    user, filters = query.user, query.filters
    similar = SimilarPosts(
        user,
        text.term_weights,
        community=NEIGHBOURS,
        personal=MAX_NEIGHBOURS,
        others_only=True,
        shared_idf=True,
        max_terms=25,  # Only the weightiest terms are searched, which bounds the cost of a long text.
    )
    of_site = SitePosts(user, text.sites, SITE_POSTS)
    tagged = TaggedPosts(user, sorted(filters.aliases.expand(query.chosen))[:CHOSEN_KEYS], CHOSEN_POSTS)
    matches, history, same_item, same_site, with_chosen = yield [
        similar,
        UserPosts(user, limit=120),  # Only the newest are read, so that a long history costs no more.
        query.same_item(ITEM_POSTS),
        of_site,
        tagged,
    ]
    history = [post for post in history if post.tags]  # The saved list may have ruled out all of a post's.
    asker = None if user is None else short_hash(user)
    matches, site_voters, chosen_voters = yield from together(
        _fair_matches(similar, matches),
        _fair_site_posts(of_site, same_site, asker),
        _fair_tagged_posts(tagged, with_chosen, asker),
    )
    return TagEvidence(matches, history, same_item, same_site, with_chosen, site_voters, chosen_voters)


def _fair_matches(request: SimilarPosts, matches: Matches) -> Retrieval[Matches]:
    hits = matches.community
    if flooding := flooding_users([hit.record for hit in hits], NEIGHBOURS, None):
        [others] = yield [replace(request, personal=0, without=flooding)]
        theirs = (hit for hit in hits if hit.record.user in flooding)
        hits = sorted([*others.community, *theirs], key=lambda hit: -hit.score)
    kept = fair_share([hit.record for hit in hits], NEIGHBOURS, None)
    return replace(matches, community=[hits[position] for position in kept])


def _fair_site_posts(request: SitePosts, found: SiteMatches, asker: int | None) -> Retrieval[SiteMatches]:
    pairs = list(zip(found.posts, found.sites, strict=True))
    if flooding := flooding_users(found.posts, request.limit, asker):
        [others] = yield [replace(request, without=flooding)]
        pairs = [pair for pair in pairs if pair[0].user in flooding]
        pairs += zip(others.posts, others.sites, strict=True)
        pairs.sort(key=lambda pair: -len(pair[1]))
    kept = fair_share([post for post, _ in pairs], request.limit, asker)
    return SiteMatches(*zip(*(pairs[position] for position in kept), strict=True))


def _fair_tagged_posts(
    request: TaggedPosts, posts: Sequence[PostRecord], asker: int | None
) -> Retrieval[Sequence[PostRecord]]:
    if flooding := flooding_users(posts, request.limit, asker):
        [others] = yield [replace(request, without=flooding)]
        posts = [*(post for post in posts if post.user in flooding), *others]
    return [posts[position] for position in fair_share(posts, request.limit, asker)]
