"""Finds the tags that go with one tag, from the posts that have it.

Each person has one vote, and gives a tag the share of their posts with the given tag that have it too. The
votes are weighted by how much of the tag's whole use those posts are, so that a tag that is on everything
does not lead every list. A tag that only one person puts there comes after those of several people.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from tagrec_es.curation.counting import count_uses
from tagrec_es.curation.uses import TagUses, tag_uses
from tagrec_es.post import tag_key
from tagrec_es.results import TagInfo
from tagrec_es.schema.retrieval import TagCount
from tagrec_es.snapshot.own_tags import OwnTags
from tagrec_es.snapshot.tag_table import TagTable
from tagrec_es.snapshot.views import Views
from tagrec_es.vocabulary import Vocabulary

_LEAST_WEIGHT = 0.2
"""The weight of a tag that is nearly always used elsewhere. It bounds how far one account can sink a tag."""
_COUNTED_AT_ONCE = 200


def related_tags(
    views: Views, vocabulary: Vocabulary, tag: str, user: str | None, limit: int
) -> list[TagInfo]:
    """Return the tags that are on the same posts as a tag, as `Recommender.related_tags` describes."""
    key, view = vocabulary.resolve(tag_key(tag)), views.of(user, catch_up=True)
    together, votes = _company(tag_uses(views.store, view, user, _names(key, vocabulary)), key, vocabulary)
    table = view.snapshot.tag_table if user is None else view.own_tags

    def rank(other: str, weight: float) -> tuple[bool, float, str]:
        return together[other].users == 1, -round(votes[other] * weight, 9), other

    # The tags are weighed in the order of their best possible ranks, until no further one can make the list.
    by_upper_bound = sorted(together, key=lambda other: rank(other, 1))
    best: list[tuple[tuple[bool, float, str], TagInfo]] = []
    for start in range(0, len(by_upper_bound) if limit else 0, _COUNTED_AT_ONCE):
        if len(best) == limit and best[-1][0] < rank(by_upper_bound[start], 1):
            break
        some = by_upper_bound[start : start + _COUNTED_AT_ONCE]
        for other, spellings in _spellings(table, vocabulary, some).items():
            info, everywhere = together[other], sum(count.posts for count in spellings.values())
            weight = _LEAST_WEIGHT + (1 - _LEAST_WEIGHT) * info.posts / max(everywhere, info.posts)
            listed = vocabulary.tags.get(other)
            name = listed.name if listed else _commonest(spellings) or info.tag
            best.append((rank(other, weight), replace(info, tag=name)))
        best = sorted(best)[:limit]
    return [info for _, info in best]


def _names(key: str, vocabulary: Vocabulary) -> set[str]:
    """Return a tag's key with the keys of its aliases."""
    return {key, *vocabulary.aliases_of(key)}


def _company(uses: TagUses, key: str, vocabulary: Vocabulary) -> tuple[dict[str, TagInfo], dict[str, float]]:
    """Return the counts and the votes of the other tags on the posts that have one tag, by their keys.

    An alias counts as its tag, and a tag that the vocabulary does not allow is left out.
    """
    keys = [vocabulary.resolve(tag_key(spelling)) for spelling in uses.spellings]
    spelt = dict(zip(keys, uses.spellings, strict=True))
    if key not in spelt:
        return {}, {}
    numbers = {other: number for number, other in enumerate(spelt)}
    tags = np.array(list(map(numbers.__getitem__, keys)), np.intp).take(uses.spelling)
    once = np.unique(uses.post.astype(np.int64) * len(numbers) + tags, return_index=True)[1]
    posts, users, tags = uses.post.take(once), uses.user.take(once), tags.take(once)
    is_given = tags == numbers[key]
    kept = np.isin(posts, posts[is_given]) & ~is_given
    shares = 1 / np.bincount(users[is_given]).take(users[kept])
    votes = np.bincount(tags[kept], shares, len(numbers)).tolist()
    counted = (
        info for info in count_uses(list(spelt), tags[kept], users[kept]) if vocabulary.admits(info.tag)
    )
    return {info.tag: replace(info, tag=spelt[info.tag]) for info in counted}, dict(
        zip(spelt, votes, strict=True)
    )


def _spellings(
    table: TagTable | OwnTags, vocabulary: Vocabulary, keys: Collection[str]
) -> dict[str, dict[str, TagCount]]:
    """Return the counts of each spelling of some tags and of their aliases, on all posts."""
    stems = table.tag_stems([name for key in keys for name in _names(key, vocabulary)])
    by_key: dict[str, dict[str, TagCount]] = {key: {} for key in keys}
    for spellings in table.spellings(stems).values():
        for spelling, count in spellings.items():
            if (key := vocabulary.resolve(tag_key(spelling))) in by_key:
                by_key[key][spelling] = count
    return by_key


def _commonest(spellings: dict[str, TagCount]) -> str:
    return min(spellings, key=lambda tag: (-spellings[tag].people, -spellings[tag].posts, tag), default="")
