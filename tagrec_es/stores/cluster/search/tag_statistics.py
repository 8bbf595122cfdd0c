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
from tagrec_es.stores.cluster.search.index import FRESH, Plan
from tagrec_es.stores.cluster.search.queries import aggregate, any_of, commonest, commonest_of_few, term
from tagrec_es.stores.scoring import MutableSpellings, count_tag

_COMMON_POSTS = 500
_COMMON_SECONDS = 300.0
"""A tag on that many posts is expensive to count and slow to change, so its counts last this long."""

_PREFETCHED_ASSIGNMENTS = 400
_MAX_TRACKED_ASSIGNMENTS = 10_000
_MAX_PATTERN = 900
"""A server refuses a regular expression of over 1,000 characters."""
_PATTERNS_PER_SEARCH = 5


class TagChanges:
    """What one write did to the public tags."""

    def __init__(self) -> None:
        self.added: list[TagAssignment] | None = []
        """The new assignments, or None if the cached counts cannot be brought up to date."""

    def add(self, assignments: Iterable[TagAssignment]) -> None:
        """Note the public tags of a new post."""
        if self.added is not None:
            self.added += assignments
            if len(self.added) > _MAX_TRACKED_ASSIGNMENTS:
                self.invalidate()

    def invalidate(self) -> None:
        """Note that some tags may have gone."""
        self.added = None


class TagStatisticsCache:
    """The counts of the tags that were asked about lately, kept in step with this process's own writes.

    Entries expire after five seconds. The counts of common tags last five minutes, but are then used only if
    the tag is on a post that the call has just fetched. So a tag that was removed is never suggested for
    long.
    """

    def __init__(self) -> None:
        self._lock = Lock(reset=self._clear)
        self._writers = 0
        self._finished_writes = 0
        self._swept = time.monotonic()
        self._clear()

    @contextmanager
    def writing(self) -> Iterator[TagChanges]:
        """Wrap a write, which lists in the `TagChanges` what it has done."""
        changes = TagChanges()
        with self._lock:
            self._writers += 1
        try:
            yield changes
        except BaseException:
            changes.invalidate()
            raise
        finally:
            with self._lock:
                self._writers -= 1
                self._finished_writes += 1
                self._own.clear()
                if changes.added is None:
                    self._clear()
                for tag in changes.added or ():
                    if tag.stem in self._read_at:
                        count_tag(self._public, tag.stem, tag.spelling, tag.mentioned, 1)

    def prefetch_user(self, user: str) -> Plan[None]:
        """Count all of a user's tags, if they are few, so that `tag_statistics` need not ask about them."""
        owner, version, asked = long_hash(user), self._version(), time.monotonic()
        [reply] = yield [
            aggregate(term("owner", owner), {"all": commonest("own_assignments", _PREFETCHED_ASSIGNMENTS)})
        ]
        with self._lock:
            self._own.pop(owner, None)
            if not reply.aggregations["all"]["sum_other_doc_count"] and self._is_unchanged_since(version):
                self._own[owner] = asked, _spellings(reply.counts("all"))

    def known_stems(self, request: KnownStems) -> Plan[frozenset[str]]:
        """Answer `KnownStems`."""
        known = {stem for stem in request.stems if stem in self._public}
        searches = []
        if unknown := [stem for stem in request.stems if stem not in known]:
            searches.append(
                aggregate(any_of("stems", unknown), {"stems": commonest("stems", include=unknown)})
            )
            if request.user is not None:
                own = {"stems": commonest_of_few("own_stems", include=unknown)}
                searches.append(aggregate(term("owner", long_hash(request.user)), own))
        replies = yield searches
        return frozenset(known.union(*(reply.counts("stems") for reply in replies)))

    def tag_statistics(self, requests: list[TagStatistics]) -> Plan[list[TagUsage]]:
        """Answer a batch of `TagStatistics`. A stem that several of them need is counted once."""
        with self._lock:
            self._drop_expired()
            version, asked = self._version(), time.monotonic()
            cached = [self._cached(request) for request in requests]
        missing = sorted(
            set().union(
                *(request.stems - found.keys() for request, found in zip(requests, cached, strict=True))
            )
        )
        public, *owns = yield from together(
            _count_spellings(None, missing), *map(self._own_spellings, requests)
        )
        with self._lock:
            if self._is_unchanged_since(version):
                for stem in missing:
                    self._public.pop(stem, None)
                self._public |= public
                self._read_at |= dict.fromkeys(missing, asked)
        return [
            TagUsage(_of_stems(public | found, request.stems), _of_stems(own, request.stems))
            for request, found, own in zip(requests, cached, owns, strict=True)
        ]

    def _clear(self) -> None:
        self._public: MutableSpellings = {}
        self._read_at: dict[str, float] = {}
        """When each stem was counted, whether or not it turned out to be in use."""
        self._own: dict[str, tuple[float, MutableSpellings]] = {}

    def _version(self) -> int | None:
        return None if self._writers else self._finished_writes

    def _is_unchanged_since(self, version: int | None) -> bool:
        """Return whether an answer may be cached. If a write overlapped the search, it may be out of date."""
        return version is not None and version == self._version()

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
            return {}
        owner = long_hash(request.user)
        if (prefetched := self._own.get(owner)) and time.monotonic() - prefetched[0] < FRESH:
            return prefetched[1]
        return (yield from _count_spellings(owner, request.stems))

    def _drop_expired(self) -> None:
        now = time.monotonic()
        if now - self._swept > FRESH:
            self._swept = now
            self._own = {owner: entry for owner, entry in self._own.items() if now - entry[0] < FRESH}
            for stem, read_at in list(self._read_at.items()):
                if now - read_at > (_COMMON_SECONDS if _is_common(self._public.get(stem, {})) else FRESH):
                    del self._read_at[stem]
                    self._public.pop(stem, None)


def _is_common(spellings: Spellings) -> bool:
    return sum(count.posts for count in spellings.values()) >= _COMMON_POSTS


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
        query = term("owner", owner) if owner else any_of("stems", (stem for group in some for stem in group))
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
