"""Counts how the tags with some stems are spelt, while visiting as few posts as it can.

A server takes several microseconds to read one post's tags, but counts a known assignment in the term
dictionary almost for nothing. So the frequent assignments are remembered and counted that way, and only the
posts with other assignments are visited. What is remembered affects the cost, and never the result.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, islice

from tagrec_es.concurrency.lockstep import together
from tagrec_es.stores.cluster.connection.transport import Json
from tagrec_es.stores.cluster.documents import read_assignment, repeated_stem
from tagrec_es.stores.cluster.search.index import Index, Plan
from tagrec_es.stores.cluster.search.queries import aggregate, any_of, commonest, term, where
from tagrec_es.stores.scoring import MutableSpellings, count_tag

_SAMPLE = 2_000
"""A first search stops after this many posts."""
_FREQUENT_POSTS = 30
"""The assignments of a stem on this many posts are worth remembering."""
_MAX_COUNTED = 200
"""The most assignments that one search names. A server may allow only 1,024 clauses."""
_MAX_PATTERN = 900
"""A server refuses a regular expression of over 1,000 characters."""
_PATTERNS_PER_SEARCH = 5


class SpellingCounter:
    """Counts the public assignments of one index."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self.frequent: dict[str, list[str]] = {}
        """The assignments that each frequent stem had when it was last counted."""

    def count(self, stems: Collection[str]) -> Plan[MutableSpellings]:
        """Count the public spellings of some stems, usually in one round trip."""
        frequent = self.frequent
        known = list(islice((value for stem in stems for value in frequent.get(stem, ())), _MAX_COUNTED))
        sample = _visit("assignments", stems, partial(_with_others, known), {"terminate_after": _SAMPLE})
        counts, others = yield from together(self._counts(known), sample)
        if sum(others.values()) >= _SAMPLE:  # The search may have stopped early.
            found = [value for value, _ in Counter(others).most_common() if value not in counts]
            found = found[: _MAX_COUNTED - len(known)]
            rest = _visit("assignments", stems, partial(_with_others, known + found), {})
            more, others = yield from together(self._counts(found), rest)
            counts |= more
        by_stem = _by_stem(others | counts)
        for stem in stems:
            if sum(by_stem.get(stem, {}).values()) >= _FREQUENT_POSTS:
                frequent[stem] = list(by_stem[stem])
            else:
                frequent.pop(stem, None)
        return _spellings(others | counts)

    def _counts(self, assignments: list[str]) -> Plan[dict[str, int]]:
        counts = yield from self._index.count([term("assignments", value) for value in assignments])
        return dict(zip(assignments, counts, strict=True))


def count_own_spellings(owner: str, stems: Collection[str]) -> Plan[MutableSpellings]:
    """Count the spellings of some stems on one owner's posts."""

    def posts_with(some: Iterable[str]) -> Json:
        return where(term("owner", owner), any_of("own_stems", some))

    return _spellings((yield from _visit("own_assignments", stems, posts_with, {})))


def stems_in_use(posts: Json, field: str, stems: Iterable[str]) -> Plan[set[str]]:
    """Return the stems that some posts have. A stem is no longer looked for once a sample has shown it."""
    unseen, seen = set(stems), set[str]()
    while unseen:
        listed = sorted(unseen)
        search = aggregate(where(posts, any_of(field, listed)), {"stems": commonest(field, include=listed)})
        [reply] = yield [search | {"terminate_after": _SAMPLE}]
        counts = reply.counts("stems")
        seen.update(counts)
        unseen = unseen - seen if sum(counts.values()) >= _SAMPLE else set()
    return seen


def _with_others(known: Iterable[str], stems: Collection[str]) -> Json:
    """Return a query that matches every public post with an assignment of these stems that is not known."""
    by_stem = {stem: values for stem, values in _by_stem(dict.fromkeys(known, 1)).items() if stem in stems}
    always = any_of("stems", [repeated_stem(stem) if stem in by_stem else stem for stem in stems])
    unless_known = (
        where(term("stems", stem), without=[any_of("assignments", values)])
        for stem, values in by_stem.items()
    )
    return {"bool": {"should": [always, *unless_known]}}


def _visit(
    field: str, stems: Collection[str], posts_with: Callable[[list[str]], Json], options: Json
) -> Plan[dict[str, int]]:
    """Count the stems' assignments on each post that `posts_with` matches for some of them."""
    if not stems:
        return {}
    groups, searches = _pattern_groups(stems), []
    while some := list(islice(groups, _PATTERNS_PER_SEARCH)):
        # A stem holds no quote and no space, so quoting it makes it literal.
        patterns = ('("' + '"|"'.join(group) + '") .*' for group in some)
        aggregations = {str(n): commonest(field, include=pattern) for n, pattern in enumerate(patterns)}
        searches.append(aggregate(posts_with(list(chain(*some))), aggregations) | options)
    replies = yield searches
    counts = (reply.counts(name) for reply in replies for name in reply.aggregations)
    return {value: posts for some in counts for value, posts in some.items()}


def _by_stem(counts: Mapping[str, int]) -> dict[str, dict[str, int]]:
    by_stem: dict[str, dict[str, int]] = {}
    for value, posts in counts.items():
        if posts:
            by_stem.setdefault(value.partition(" ")[0], {})[value] = posts
    return by_stem


def _spellings(counts: Mapping[str, int]) -> MutableSpellings:
    spellings: MutableSpellings = {}
    for value, posts in counts.items():
        if posts:
            tag = read_assignment(value)
            count_tag(spellings, tag.stem, tag.spelling, tag.mentioned, posts)
    return spellings


def _pattern_groups(stems: Iterable[str]) -> Iterator[list[str]]:
    """Split stems into groups that each fit in one regular expression."""
    group: list[str] = []
    length = 0
    for stem in stems:
        needed = len(stem) * (1 if stem.isascii() else 2) + 3
        if length + needed > _MAX_PATTERN:
            yield group
            group, length = [], 0
        group.append(stem)
        length += needed
    yield group
