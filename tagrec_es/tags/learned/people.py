"""Keeps any one account from deciding which tags everybody else is offered.

Each rule here sets one person against the other people in the same evidence. So where there are no others, as
on a site with one author, none of them changes anything.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

from tagrec_es.schema.records import PostRecord
from tagrec_es.schema.retrieval import Hit, TagCount

_VOTES_OF_ONE_PERSON = 3
_WIDELY_USED = 5
"""A tag of this many people is part of the site's own vocabulary."""


def flooding_users(posts: Sequence[PostRecord], limit: int, asker: int | None) -> frozenset[int]:
    """Return whoever, other than the asker, has over half of a list that was cut at `limit` posts."""
    if len(posts) < limit:
        return frozenset()
    [(user, count)] = Counter(post.user for post in posts).most_common(1)
    return frozenset([user] if 2 * count > limit and user != asker else [])


def fair_share(posts: Sequence[PostRecord], limit: int, asker: int | None) -> list[int]:
    """Return the positions of up to `limit` posts. Nobody but the asker has more than an equal share."""
    most = max(limit // max(len({post.user for post in posts}), 1), _VOTES_OF_ONE_PERSON)
    taken: dict[int, int] = {}
    kept = []
    for position, post in enumerate(posts):
        count = taken[post.user] = taken.get(post.user, 0) + 1
        if count <= most or post.user == asker:
            kept.append(position)
    return kept[:limit]


def outvoted_tags(votes: Sequence[Hit], public: Mapping[str, TagCount]) -> set[str]:
    """Return the tags of a single person that give way to the tags that many people use.

    Such a tag stays only if the best related post that has it is far closer than anybody else's post with a
    widely used tag. The more posts its user has put it on without anybody taking it up, the closer that post
    has to be.
    """
    widely_used = {key for key, count in public.items() if count.people >= _WIDELY_USED}
    rivals = [hit for hit in votes if not widely_used.isdisjoint(hit.record.tags)]
    lone = {key: count.posts for key, count in public.items() if count.people == 1}
    best_hits = {key: hit for hit in reversed(votes) for key in lone.keys() & hit.record.tags}

    def is_outvoted(key: str) -> bool:
        best = best_hits[key]
        rival = next((hit.score for hit in rivals if hit.record.user != best.record.user), 0)
        return rival * (lone[key] + 1) >= best.score

    return set(filter(is_outvoted, best_hits))
