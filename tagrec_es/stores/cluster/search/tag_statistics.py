"""Counts how tags are used and spelt, and caches the counts for a short while."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager

from tagrec_es.concurrency.forks import Lock
from tagrec_es.concurrency.lockstep import together
from tagrec_es.post import tag_key
from tagrec_es.schema.ids import long_hash
from tagrec_es.schema.records import TagAssignment
from tagrec_es.schema.retrieval import KnownStems, Spellings, TagStatistics, TagUsage
from tagrec_es.stores.cluster.connection.transport import Json
from tagrec_es.stores.cluster.documents import read_assignment
from tagrec_es.stores.cluster.search.cache import ResultCache
from tagrec_es.stores.cluster.search.index import FRESH, Plan
from tagrec_es.stores.cluster.search.queries import aggregate, any_of, commonest, term, where
from tagrec_es.stores.scoring import MutableSpellings, count_tag

COMMON_POSTS = 500
COMMON_SECONDS = 300.0
"""A tag on that many posts is expensive to count and slow to change, so its counts last this long."""

_FEW_STEMS = 100
"""It costs less to count this many stems than to ask first which of them are in use."""
_MAX_TRACKED_ASSIGNMENTS = 10_000
_MAX_PATTERN = 900
"""A server refuses a regular expression of over 1,000 characters."""
_PATTERNS_PER_SEARCH = 5


class TagChanges:
    """What one write did to the public tags."""

    def __init__(self) -> None:
        self.assignments: list[tuple[TagAssignment, int]] | None = []
        """Each assignment that came (+1) or went (-1), or None if the cached counts must be dropped."""

    def note(self, assignments: Iterable[TagAssignment], sign: int) -> None:
        """Note the public tags of a post that came or went."""
        if self.assignments is not None:
            self.assignments += ((assignment, sign) for assignment in assignments)
            if len(self.assignments) > _MAX_TRACKED_ASSIGNMENTS:
                self.invalidate()

    def invalidate(self) -> None:
        """Note that tags have changed in ways that are not known."""
        self.assignments = None


class TagStatisticsCache:
    """The counts of the tags that were asked about lately, kept in step with this process's own writes.

    Entries expire after five seconds. The counts of common tags last five minutes, but are then used only if
    the call has just come across the tag. So a tag that was removed is never suggested for long.
    """

    def __init__(self, recent: ResultCache) -> None:
        self._recent = recent
        self._lock = Lock(reset=self._clear)
        self._writers = 0
        self._finished_writes = 0
        self._swept = time.monotonic()
        self._clear()

    @contextmanager
    def writing(self, changes: TagChanges) -> Iterator[None]:
        """Wrap a write, which notes in `changes` what it does."""
        with self._lock:
            self._writers += 1
        try:
            yield
        except BaseException:
            changes.invalidate()
            raise
        finally:
            with self._lock:
                self._writers -= 1
                self._finished_writes += 1
                if changes.assignments is None:
                    self._clear()
                for tag, sign in changes.assignments or ():
                    if tag.stem in self._read_at:
                        count_tag(self._public, tag.stem, tag.spelling, tag.mentioned, sign)

    def known_stems(self, request: KnownStems) -> Plan[frozenset[str]]:
        """Answer `KnownStems`."""
        unknown = [stem for stem in request.stems if stem not in self._public]
        if len(unknown) <= _FEW_STEMS:
            return frozenset(request.stems)
        searches = [aggregate(any_of("stems", unknown), {"stems": commonest("stems", include=unknown)})]
        if request.user is not None:
            own = {"stems": commonest("own_stems", include=unknown)}
            searches.append(aggregate(term("owner", long_hash(request.user)), own))
        replies = yield searches
        return (
            frozenset(request.stems).difference(unknown).union(*(reply.counts("stems") for reply in replies))
        )

    def tag_statistics(self, requests: list[TagStatistics]) -> Plan[list[TagUsage]]:
        """Answer a batch of `TagStatistics`. A stem that several of them need is counted once."""
        with self._lock:
            self._drop_expired()
            counts, writes, asked = self._public, self._finished_writes, time.monotonic()
            cached = [self._cached(request) for request in requests]
        missing = sorted(
            {
                stem
                for request, found in zip(requests, cached, strict=True)
                for stem in request.stems - found.keys()
            }
        )
        public, *owns = yield from together(
            _count_spellings(None, missing), *map(self._own_spellings, requests)
        )
        with self._lock:
            if counts is self._public:  # Otherwise the cache has been cleared meanwhile.
                # Counts that overlapped a write may be off by a few, which will do only for common tags.
                overlapped = self._writers or self._finished_writes != writes
                for stem in missing:
                    counts.pop(stem, None)
                counts |= public
                self._read_at |= dict.fromkeys(missing, asked - FRESH if overlapped else asked)
        return [
            TagUsage(_of_stems(public | found, request.stems), _of_stems(own, request.stems))
            for request, found, own in zip(requests, cached, owns, strict=True)
        ]

    def _clear(self) -> None:
        self._public: MutableSpellings = {}
        self._read_at: dict[str, float] = {}
        """When each stem was counted, whether or not it turned out to be in use."""

    def _cached(self, request: TagStatistics) -> dict[str, Spellings]:
        """Return the public spellings of the stems that need not be counted again.

        An unused stem has none.
        """
        found: dict[str, Spellings] = {}
        expired_before = time.monotonic() - FRESH
        for stem in request.stems & self._read_at.keys():
            spellings = self._public.get(stem, {})
            if self._read_at[stem] <= expired_before:
                spellings = {
                    tag: count for tag, count in spellings.items() if tag_key(tag) in request.current_keys
                }
                if not _is_common(spellings):
                    continue
            found[stem] = spellings
        return found

    def _own_spellings(self, request: TagStatistics) -> Plan[MutableSpellings]:
        if request.user is None:
            return _count_spellings(None, ())
        owner = long_hash(request.user)
        return self._recent.get((owner, request.stems), _count_spellings(owner, sorted(request.stems)))

    def _drop_expired(self) -> None:
        now = time.monotonic()
        if now - self._swept > FRESH:
            self._swept = now
            for stem, read_at in list(self._read_at.items()):
                if now - read_at > (COMMON_SECONDS if _is_common(self._public.get(stem, {})) else FRESH):
                    del self._read_at[stem]
                    self._public.pop(stem, None)


def _is_common(spellings: Spellings) -> bool:
    return sum(count.posts for count in spellings.values()) >= COMMON_POSTS


def _of_stems(spellings: Mapping[str, Spellings], stems: Iterable[str]) -> dict[str, Spellings]:
    return {stem: spellings[stem] for stem in stems if spellings.get(stem)}


def _spellings(counts: Mapping[str, int]) -> MutableSpellings:
    spellings: MutableSpellings = {}
    for value, posts in counts.items():
        tag = read_assignment(value)
        count_tag(spellings, tag.stem, tag.spelling, tag.mentioned, posts)
    return spellings


def _count_spellings(owner: str | None, stems: Collection[str]) -> Plan[MutableSpellings]:
    """Count the assignments of some stems on one owner's posts, or on the public ones if `owner` is None."""
    if not stems:
        return {}
    groups = list(_pattern_groups(stems))
    searches: list[Json] = []
    for start in range(0, len(groups), _PATTERNS_PER_SEARCH):
        some = groups[start : start + _PATTERNS_PER_SEARCH]
        listed = [stem for group in some for stem in group]
        query = where(term("owner", owner), any_of("own_stems", listed)) if owner else any_of("stems", listed)
        field = "own_assignments" if owner else "assignments"
        # A stem holds no quote and no space, so quoting it makes it literal.
        patterns = ('("' + '"|"'.join(group) + '") .*' for group in some)
        searches.append(
            aggregate(
                query, {str(n): commonest(field, include=pattern) for n, pattern in enumerate(patterns)}
            )
        )
    replies = yield searches
    return _spellings(
        {
            value: posts
            for reply in replies
            for name in reply.aggregations
            for value, posts in reply.counts(name).items()
        }
    )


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
