"""Finds the tags that go with one tag, from the posts that have it.

Each person has one vote, and gives a tag the share of their posts with the given tag that have it too. The
votes are weighted by how much of the tag's whole use those posts are, so that a tag that is on everything
does not lead every list. A tag that only one person puts there comes after those of several people.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from tagrec_es.curation.counting import count_tags
from tagrec_es.curation.scanning import tags_of_posts
from tagrec_es.post import tag_key
from tagrec_es.results import TagInfo
from tagrec_es.schema.analysis import Analyzer
from tagrec_es.schema.retrieval import TagCount, TagStatistics
from tagrec_es.stores.protocol import Store
from tagrec_es.vocabulary import Vocabulary

_LEAST_WEIGHT = 0.2
"""The weight of a tag that is nearly always used elsewhere. It bounds how far one account can sink a tag."""
_COUNTED_AT_ONCE = 200


def related_tags(
    store: Store, analyzer: Analyzer, vocabulary: Vocabulary, tag: str, user: str | None, limit: int
) -> list[TagInfo]:
    """Return the tags that are on the same posts as a tag, as `Recommender.related_tags` describes."""
    key = vocabulary.resolve(tag_key(tag))
    posts = [
        (owner, _other_tags(tags, key, vocabulary))
        for owner, tags in tags_of_posts(store, user, _names(key, vocabulary))
    ]
    together = {tag_key(info.tag): info for info in count_tags(posts)}
    votes = _votes(posts)

    def rank(other: str, weight: float) -> tuple[bool, float, str]:
        return together[other].users == 1, -round(votes[other] * weight, 9), other

    # The tags are weighed in the order of their best possible ranks, until no further one can make the list.
    by_upper_bound = sorted(together, key=lambda other: rank(other, 1))
    best: list[tuple[tuple[bool, float, str], TagInfo]] = []
    for start in range(0, len(by_upper_bound) if limit else 0, _COUNTED_AT_ONCE):
        if len(best) == limit and best[-1][0] < rank(by_upper_bound[start], 1):
            break
        some = by_upper_bound[start : start + _COUNTED_AT_ONCE]
        for other, spellings in _spellings(store, analyzer, vocabulary, user, some).items():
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


def _other_tags(tags: Iterable[str], key: str, vocabulary: Vocabulary) -> list[str]:
    """Return the tags of a post that the vocabulary allows, without one tag, and each alias as its tag."""
    by_key = {vocabulary.resolve(tag_key(tag)): tag for tag in tags}
    return [
        vocabulary.tags[other].name if other in vocabulary.tags else tag
        for other, tag in by_key.items()
        if other != key and vocabulary.admits(other)
    ]


def _votes(posts: Sequence[tuple[str, Sequence[str]]]) -> dict[str, float]:
    """Return, for each tag's key, the sum over people of the share of their posts that have the tag."""
    posts_of = Counter(owner for owner, _ in posts)
    votes: dict[str, float] = defaultdict(float)
    for owner, tags in posts:
        for tag in tags:
            votes[tag_key(tag)] += 1 / posts_of[owner]
    return votes


def _spellings(
    store: Store, analyzer: Analyzer, vocabulary: Vocabulary, user: str | None, keys: Collection[str]
) -> dict[str, dict[str, TagCount]]:
    """Return the counts of each spelling of some tags and of their aliases, on all posts."""
    stems: dict[str, list[str]] = defaultdict(list)
    for key in keys:
        for name in _names(key, vocabulary):
            stems[analyzer.tag_stem(name)].append(name)
    [usage] = store.retrieve([TagStatistics(user, dict(stems))])
    by_key: dict[str, dict[str, TagCount]] = {key: {} for key in keys}
    for spellings in (usage.public if user is None else usage.own).values():
        for spelling, count in spellings.items():
            if (key := vocabulary.resolve(tag_key(spelling))) in by_key:
                by_key[key][spelling] = count
    return by_key


def _commonest(spellings: dict[str, TagCount]) -> str:
    return min(spellings, key=lambda tag: (-spellings[tag].people, -spellings[tag].posts, tag), default="")
