"""Counts how the tags with some stems are spelt, and by how many people.

A server takes microseconds to read one post's tags as strings, but only nanoseconds to read their hashes. So
the spellings are guessed, and the hashes of the guesses are counted beside those of the stems. If a stem's
guesses add up to less than its own count, the missing spellings are read from a few posts, and remembered as
the next call's guesses. A guess affects the cost, and not the result.
"""

from __future__ import annotations

import heapq
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import chain
from typing import TypeVar

from tagrec_es.post import tag_key
from tagrec_es.schema.retrieval import Spellings, TagCount, TagUsers
from tagrec_es.stores.cluster.connection.transport import Json
from tagrec_es.stores.cluster.search.index import Plan
from tagrec_es.stores.cluster.search.queries import (
    MAX_BUCKETS,
    aggregate,
    any_of,
    commonest,
    counting_people,
    either,
    posts_by,
    term,
    where,
    with_hashes,
)
from tagrec_es.stores.cluster.tag_fields import (
    PRIVATE_TAGS,
    PUBLIC_TAGS,
    TagFields,
    mention_hash,
    repeated,
    spelling_hash,
    stem_hash,
)

T = TypeVar("T")

_MAX_SPELLINGS = 500
"""The most spellings of one stem that are counted. They are those of the most people."""
_MAX_HASHES = 2_000
"""One search counts this many hashes. The server needs 16 KB to count the people of each."""
_MAX_REMEMBERED = 200_000
_SAMPLE = 1_000
"""A search for missing spellings stops after this many posts."""
_EXACT_PEOPLE = 3_000
_MAX_PATTERN = 900
"""A server refuses a regular expression of over 1,000 characters, and may allow only 1,024 clauses."""

Guesses = Mapping[str, Collection[str]]
"""Some stems, each with spellings that it may have."""


class SpellingCounter:
    """Counts spellings in one index, and remembers the ones that it has found.

    With an `owner`, it counts that user's public and private tags. With an empty one, it counts everybody's
    public tags.
    """

    def __init__(self) -> None:
        self._remembered: dict[tuple[str, str], tuple[str, ...]] = {}
        """The spellings that each owner had of each stem. A user's are kept only if not all are public."""

    def count(self, owner: str, likely_keys: Guesses) -> Plan[dict[str, Spellings]]:
        """Count the spellings of those of some stems that are in use, usually in one round trip."""
        remembered = self._remembered
        guesses = {
            stem: {*keys, *remembered.get(("", stem), ()), *remembered.get((owner, stem), ())}
            for stem, keys in likely_keys.items()
        }
        counts = yield from _count_all(owner, guesses)
        if len(remembered) > _MAX_REMEMBERED:
            remembered.clear()
        for stem in likely_keys:
            remembered.pop((owner, stem), None)
        for stem, spellings in counts.items():
            if not all(map(remembered.get(("", stem), ()).__contains__, spellings)):
                remembered[owner, stem] = tuple(spellings)
        return counts


def tag_users(request: TagUsers) -> Plan[Mapping[str, frozenset[object]]]:
    """Answer `TagUsers`."""
    users = {"aggs": {"users": {"terms": {"field": "person", "size": request.limit}}}}
    spellings = {spelling_hash(spelling): spelling for spelling in request.spellings if request.limit}
    replies = yield [
        aggregate(
            any_of(PUBLIC_TAGS.keys, [tag_key(spellings[hashed]) for hashed in some]),
            {"tags": with_hashes(PUBLIC_TAGS.hashes, some) | users},
        )
        for some in _groups(spellings, lambda _: request.limit + 1, MAX_BUCKETS)
    ]
    return {
        spellings[tag["key"]]: frozenset(user["key"] for user in tag["users"]["buckets"])
        for reply in replies
        for tag in reply.buckets("tags")
    }


def _count_all(owner: str, guesses: dict[str, set[str]]) -> Plan[dict[str, Spellings]]:
    """Count some guesses, and add the missing spellings to them until none is missing."""
    counts: dict[str, Spellings] = {}
    cut: set[str] = set()
    while guesses:
        counted, incomplete = yield from _count(owner, guesses)
        counts |= counted
        guesses = {stem: guesses[stem] for stem in incomplete if stem not in cut}
        # A stem with too many spellings makes room, once, for those that all its posts show to be widest.
        overfull = [stem for stem in guesses if len(guesses[stem]) >= _MAX_SPELLINGS]
        for stem in overfull:
            guesses[stem] = _of_most_people(counted.get(stem, {}), _MAX_SPELLINGS // 2)
        cut.update(overfull)
        missing = [] if overfull else (yield from _missing(owner, guesses, _SAMPLE))
        if not (missing := missing or (yield from _missing(owner, guesses))):
            break  # Either all are counted, or a write has come between the searches.
        for stem, spelling in missing:
            if len(guesses[stem]) < _MAX_SPELLINGS:
                guesses[stem].add(spelling)
    return counts


def _of_most_people(spellings: Spellings, limit: int) -> set[str]:
    return set(heapq.nlargest(limit, spellings, lambda tag: (spellings[tag].people, spellings[tag].posts)))


def _count(owner: str, guesses: Guesses) -> Plan[tuple[dict[str, Spellings], list[str]]]:
    """Count some guessed spellings. Also return the stems that have further spellings."""
    hashes = {stem: {spelling: spelling_hash(spelling) for spelling in guesses[stem]} for stem in guesses}
    # A post with more tags of a stem than there are guesses shows as one more.
    stem_hashes = {
        stem: range(first := stem_hash(stem), first + len(spellings) + 1)
        for stem, spellings in guesses.items()
    }
    wanted = {
        stem: [*spellings.values(), *map(mention_hash, spellings.values()), *stem_hashes[stem]]
        for stem, spellings in hashes.items()
    }
    searches = [
        _counting_search(owner, stems, [value for stem in stems for value in wanted[stem]])
        for stems in _groups(wanted, lambda stem: len(wanted[stem]), _MAX_HASHES)
    ]
    posts: dict[int, int] = {}
    people: dict[int, int] = {}
    for reply in (yield searches):
        for bucket in chain.from_iterable(map(reply.buckets, reply.aggregations)):
            posts[bucket["key"]] = posts.get(bucket["key"], 0) + bucket["doc_count"]
            if "people" in bucket:
                people[bucket["key"]] = bucket["people"]["value"]
    counts: dict[str, Spellings] = {}
    incomplete = []
    for stem, values in stem_hashes.items():
        if values[0] not in posts:
            continue
        found = {
            spelling: TagCount(posts[hashed], posts.get(mention_hash(hashed), 0), people.get(hashed, 1))
            for spelling, hashed in hashes[stem].items()
            if hashed in posts
        }
        if found:
            counts[stem] = found
        if sum(count.posts for count in found.values()) < sum(posts.get(value, 0) for value in values):
            incomplete.append(stem)
    return counts, incomplete


def _counting_search(owner: str, stems: list[str], hashes: list[int]) -> Json:
    if owner:  # It is quicker to read all of one user's posts than to look up stems that the whole site uses.
        by_object = {tags.name: with_hashes(tags.hashes, hashes) for tags in _objects(owner)}
        return aggregate(term("owner", owner), by_object)
    by_hash = with_hashes(PUBLIC_TAGS.hashes, hashes) | counting_people(_EXACT_PEOPLE)
    return aggregate(any_of(PUBLIC_TAGS.stems, stems), {"hashes": by_hash})


def _missing(owner: str, guesses: Guesses, most_posts: int = 0) -> Plan[list[tuple[str, str]]]:
    """Read spellings that were not guessed, each with its stem. With `most_posts`, some may be left out."""
    if not guesses:
        return []
    searches = []
    for stems in _groups(guesses, lambda stem: 2 * len(stem) + 5, _MAX_PATTERN):
        for fields in _objects(owner):
            # A stem holds no quote and no space, so quoting it makes it literal.
            values = commonest(fields.spellings, MAX_BUCKETS, '("' + '"|"'.join(stems) + '") .*')
            values["terms"]["order"] = [{"people": "desc"}, {"_count": "desc"}]
            query = _with_other_spellings(fields, {stem: guesses[stem] for stem in stems})
            search = aggregate(where(query, *posts_by(owner, ())), {"values": values | counting_people(10)})
            searches.append(search | {"terminate_after": most_posts} if most_posts else search)
    found = (value.partition(" ") for reply in (yield searches) for value in reply.counts("values"))
    return [(stem, spelling) for stem, _, spelling in found if spelling not in guesses[stem]]


def _with_other_spellings(fields: TagFields, guesses: Guesses) -> Json:
    """Return a query for at least the posts that spell one of some stems in a way that was not guessed."""
    without_a_guess = (
        where(term(fields.stems, stem), without=[any_of(fields.spellings, (f"{stem} {tag}" for tag in tags))])
        for stem, tags in guesses.items()
    )
    return either(any_of(fields.stems, map(repeated, guesses)), *without_a_guess)


def _objects(owner: str) -> tuple[TagFields, ...]:
    return (PUBLIC_TAGS, PRIVATE_TAGS) if owner else (PUBLIC_TAGS,)


def _groups(values: Iterable[T], size: Callable[[T], int], most: int) -> Iterator[list[T]]:
    """Cut values into lists whose sizes add up to at most `most`, unless one value alone is larger."""
    group: list[T] = []
    total = 0
    for value in values:
        total += size(value)
        if group and total > most:
            yield group
            group, total = [], size(value)
        group.append(value)
    if group:
        yield group
