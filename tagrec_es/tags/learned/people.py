"""Keeps any one account from deciding which tags everybody else is offered.

Each rule here sets one person against the other people in the same evidence. So where there are no others, as
on a site with one author, none of them changes anything. They are rules, and not features, because no model
can be relied on to keep a promise.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from statistics import median

from tagrec_es.schema.records import PostRecord
from tagrec_es.schema.retrieval import TagCount

_VOTES_OF_ONE_PERSON = 3
"""A person keeps this many posts of a list even if an equal share is less, since a few are no flood."""
_WIDELY_USED = 5
"""A tag of this many people is part of the site's own vocabulary."""
# A tag with this many times the usual number of posts for each of its people owes them to a few accounts.
_LOPSIDED = 4
_EXTREME = 100
_LOPSIDED_COMPLETIONS = 2
_MANY_SHARED_TAGS = 10


def flooding_users(posts: Sequence[PostRecord], limit: int, asker: int | None) -> frozenset[int]:
    """Return whoever, other than the asker, has over half of a list that was cut at `limit` posts."""
    if len(posts) < limit:
        return frozenset()
    users = sorted([post.user for post in posts])
    middle = users[len(users) // 2]  # Whoever has over half of a sorted list has its middle.
    return frozenset([middle] if 2 * users.count(middle) > limit and middle != asker else [])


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


def tags_of_one_account(
    public: Mapping[str, TagCount], related: Sequence[PostRecord], same_item: Sequence[PostRecord]
) -> tuple[set[str], set[str]]:
    """Return those of some counted tags that rest on one account: the outvoted ones, and the others.

    A tag rests on one account if only one person uses it, or if it has far more posts for each of its people
    than usual and fewer than two people among the `related` posts. It is outvoted if those posts offer shared
    tags, unless it is a rare tag on the same item.
    """
    offered, on_the_item = ({key for post in posts for key in post.tags} for posts in (related, same_item))
    shared = [count for key, count in public.items() if count.people >= _WIDELY_USED and key in offered]
    lone = {key for key, count in public.items() if count.people == 1}
    if not shared:
        return set(), lone
    most = _LOPSIDED * median(map(_posts_per_person, shared))
    lopsided = (key for key, count in public.items() if _posts_per_person(count) > most)
    outvoted = {key for key in lopsided if len({post.user for post in related if key in post.tags}) < 2}
    outvoted |= lone - on_the_item
    return outvoted, lone - outvoted


def doubted(probability: float) -> float:
    """Return a probability that keeps its order, but stays below that at which a tag is stored unasked."""
    return min(probability, 0.34 + 0.15 * probability)


def fair_counts(public: Mapping[str, TagCount]) -> dict[str, float]:
    """Return the numbers of posts of a prefix's tags, lowered where one account may have lifted them.

    Where a few shared tags match, a tag that nobody else has taken up counts for little. Where many do, the
    site's people tag in their own ways, and a heavy user's tags are among the likeliest. So there two
    lopsided tags keep their numbers, and only an extreme one gives up the first place.
    """
    counts: dict[str, float] = {key: count.posts for key, count in public.items()}
    shared = [count.people for count in public.values() if count.people > 1]
    if len(shared) < _MANY_SHARED_TAGS and max(shared, default=0) > 2:  # One guest changes nothing.
        counts |= {key: 1 + math.log(count.posts) for key, count in public.items() if count.people == 1}
    widest = max(public.values(), key=lambda count: (count.people, count.posts), default=None)
    if widest is None or widest.people < _WIDELY_USED:
        return counts
    excess = {key: _posts_per_person(count) / _posts_per_person(widest) for key, count in public.items()}
    lopsided = sorted((key for key in public if excess[key] > _LOPSIDED), key=lambda key: (-counts[key], key))
    for place, key in enumerate(lopsided):
        if place >= _LOPSIDED_COMPLETIONS:
            counts[key] = public[key].people
        elif excess[key] > _EXTREME:
            counts[key] = min(counts[key], widest.posts / 2)
    return counts


def shared_tags(people: Mapping[str, int]) -> Iterable[str]:
    """Return some tags, given their numbers of people, less those of one person if any is widely used."""
    if max(people.values(), default=0) < _WIDELY_USED:
        return people
    return [key for key, count in people.items() if count > 1]


def _posts_per_person(count: TagCount) -> float:
    return count.posts / max(count.people, 1)
