"""Answers how tags are used and spelt, and caches the counts for a short while."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from tagrec_es.concurrency.forks import Lock
from tagrec_es.concurrency.lockstep import together
from tagrec_es.post import tag_key
from tagrec_es.schema.ids import long_hash
from tagrec_es.schema.records import TagAssignment
from tagrec_es.schema.retrieval import Spellings, TagCount, TagStatistics, TagUsage
from tagrec_es.stores.cluster.search.cache import ResultCache
from tagrec_es.stores.cluster.search.index import FRESH, Index, Plan
from tagrec_es.stores.cluster.search.matches import all_public
from tagrec_es.stores.cluster.search.queries import term
from tagrec_es.stores.cluster.search.spellings import Guesses, SpellingCounter
from tagrec_es.stores.cluster.tag_fields import PUBLIC_TAGS

COMMON_POSTS = 500
COMMON_SECONDS = 300.0
"""A tag on that many posts is expensive to count and slow to change, so its counts last this long."""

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


class _Entry(NamedTuple):
    """The public spellings of one stem. A stem that is not in use has none."""

    spellings: Spellings
    fresh_until: float
    usable_until: float
    """Until this time, an entry that is no longer fresh can be made so by a check."""

    def posts_by_key(self) -> Counter[str]:
        posts: Counter[str] = Counter()
        for spelling, count in self.spellings.items():
            posts[tag_key(spelling)] += count.posts
        return posts

    def agrees_with(self, posts: Mapping[str, int]) -> bool:
        """Return whether each tag is still common, or else still has its number of posts."""
        before = self.posts_by_key()
        return all(now == before[key] or min(now, before[key]) >= COMMON_POSTS for key, now in posts.items())


class TagStatisticsCache:
    """The counts of the tags that were asked about lately, kept in step with this process's own writes.

    An entry is fresh for five seconds. After that a rare tag is counted again. A common tag is only looked up
    in the term dictionary, to check that it is still common, and is counted again after five minutes.
    """

    def __init__(self, index: Index, recent: ResultCache) -> None:
        self._index = index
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
                    self._apply(tag, sign)

    def tag_statistics(self, requests: list[TagStatistics]) -> Plan[list[TagUsage]]:
        """Answer a batch of `TagStatistics`. A stem that several of them need is counted once."""
        likely_keys: dict[str, set[str]] = {}
        for request in requests:
            for stem, keys in request.stems.items():
                likely_keys.setdefault(stem, set()).update(keys)
        public, *owns = yield from together(self.public(likely_keys), *map(self._own, requests))
        return [
            TagUsage({stem: public[stem] for stem in request.stems if public.get(stem)}, own)
            for request, own in zip(requests, owns, strict=True)
        ]

    def public(self, likely_keys: Guesses) -> Plan[dict[str, Spellings]]:
        """Return the public spellings of each of some stems."""
        with self._lock:
            self._drop_expired()
            cache, writes, asked = self._entries, self._finished_writes, time.monotonic()
            cached = {stem: cache[stem] for stem in likely_keys if stem in cache}
        fresh = {stem: entry for stem, entry in cached.items() if entry.fresh_until > asked}
        aged = {
            stem: entry for stem, entry in cached.items() if entry.fresh_until <= asked < entry.usable_until
        }
        unknown = {stem: keys for stem, keys in likely_keys.items() if stem not in fresh and stem not in aged}
        renewed, counted = yield from together(self._check(aged, likely_keys), self._count(unknown, asked))
        renewed |= counted
        with self._lock:
            if cache is self._entries:  # Otherwise the cache has been cleared meanwhile.
                # Counts that overlapped a write may be off by a few, which will do only for common tags.
                fresh_until = asked if self._writers or self._finished_writes != writes else asked + FRESH
                cache |= {stem: entry._replace(fresh_until=fresh_until) for stem, entry in renewed.items()}
        return {stem: entry.spellings for stem, entry in (fresh | renewed).items()}

    def _check(self, entries: dict[str, _Entry], likely_keys: Guesses) -> Plan[dict[str, _Entry]]:
        """Return the entries of some common stems, counted again if their tags have changed much."""
        asked = time.monotonic()
        keys = {stem: list({*entry.posts_by_key(), *likely_keys[stem]}) for stem, entry in entries.items()}
        listed = [key for some in keys.values() for key in some]
        counts = yield from self._index.count([term(PUBLIC_TAGS.keys, key) for key in listed])
        posts = dict(zip(listed, counts, strict=True))
        changed = {
            stem: keys[stem]
            for stem, entry in entries.items()
            if not entry.agrees_with({key: posts[key] for key in keys[stem]})
        }
        return entries | (yield from self._count(changed, asked))

    def _count(self, likely_keys: Guesses, asked: float) -> Plan[dict[str, _Entry]]:
        counts = yield from self._counter.count("", likely_keys)
        entries = dict.fromkeys(likely_keys, _Entry({}, asked, asked))
        for stem, spellings in counts.items():
            is_common = sum(count.posts for count in spellings.values()) >= COMMON_POSTS
            entries[stem] = _Entry(spellings, asked, asked + COMMON_SECONDS * is_common)
        return entries

    def _own(self, request: TagStatistics) -> Plan[dict[str, Spellings]]:
        if request.user is None:
            return {}
        owner = long_hash(request.user)
        if (
            request.for_spelling
            and self._recent.peek(all_public(owner))
            and self._spelt_one_way(request.stems)
        ):
            return {}
        plan = self._counter.count(owner, request.stems)
        return (yield from self._recent.get((owner, frozenset(request.stems)), plan))

    def _spelt_one_way(self, stems: Iterable[str]) -> bool:
        """Return whether the cache shows that each tag with one of some stems has one public spelling."""
        now, entries = time.monotonic(), map(self._entries.get, stems)
        return all(
            entry and entry.fresh_until > now and len(entry.posts_by_key()) == len(entry.spellings)
            for entry in entries
        )

    def _apply(self, tag: TagAssignment, sign: int) -> None:
        """Count one use of a tag in or out, if that spelling is common. Otherwise drop the stem's entry."""
        entry = self._entries.pop(tag.stem, None)
        if entry and (before := entry.spellings.get(tag.spelling)) and before.posts + sign >= COMMON_POSTS:
            after = TagCount(before.posts + sign, before.mentions + sign * tag.mentioned, before.people)
            self._entries[tag.stem] = entry._replace(spellings={**entry.spellings, tag.spelling: after})

    def _clear(self) -> None:
        self._counter = SpellingCounter()
        self._entries: dict[str, _Entry] = {}

    def _drop_expired(self) -> None:
        now = time.monotonic()
        if now - self._swept > FRESH:
            self._swept = now
            for stem, entry in list(self._entries.items()):
                if now > max(entry.fresh_until, entry.usable_until):
                    del self._entries[stem]
