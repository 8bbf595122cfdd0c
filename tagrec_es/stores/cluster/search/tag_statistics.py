"""Answers how tags are used and spelt, and caches the counts for a short while."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from tagrec_es.concurrency.forks import Lock
from tagrec_es.concurrency.lockstep import together
from tagrec_es.post import tag_key
from tagrec_es.schema.ids import long_hash
from tagrec_es.schema.records import TagAssignment
from tagrec_es.schema.retrieval import KnownStems, Spellings, TagStatistics, TagUsage
from tagrec_es.stores.cluster.search.cache import ResultCache
from tagrec_es.stores.cluster.search.index import FRESH, Index, Plan
from tagrec_es.stores.cluster.search.queries import term
from tagrec_es.stores.cluster.search.spellings import SpellingCounter, count_own_spellings, stems_in_use
from tagrec_es.stores.scoring import MutableSpellings, count_tag

COMMON_POSTS = 500
COMMON_SECONDS = 300.0
"""A tag on that many posts is expensive to count and slow to change, so its counts last this long."""

_FEW_STEMS = 100
"""It costs less to count this many stems than to ask first which of them are in use."""
_MAX_TRACKED_ASSIGNMENTS = 10_000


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

    def __init__(self, index: Index, recent: ResultCache) -> None:
        self._counter = SpellingCounter(index)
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
        public, frequent = self._public, self._counter.frequent
        unknown = [stem for stem in request.stems if stem not in public and stem not in frequent]
        if len(unknown) <= _FEW_STEMS:
            return frozenset(request.stems)
        plans = [stems_in_use({"match_all": {}}, "stems", unknown)]
        if request.user is not None:
            plans.append(stems_in_use(term("owner", long_hash(request.user)), "own_stems", unknown))
        return frozenset(request.stems).difference(unknown).union(*(yield from together(*plans)))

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
        public, *owns = yield from together(self._counter.count(missing), *map(self._own_spellings, requests))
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
        self._counter.frequent = {}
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
            return {}
        owner = long_hash(request.user)
        plan = count_own_spellings(owner, sorted(request.stems))
        return (yield from self._recent.get((owner, request.stems), plan))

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
