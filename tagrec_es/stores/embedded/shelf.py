"""The tagged posts of one scope, the public's or one user's, arranged for lookups."""

from __future__ import annotations

import heapq
from bisect import bisect_left, insort
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from tagrec_es.schema.records import IndexedPost, PostRecord
from tagrec_es.stores.evidence import Usage, count_uses


def _age(record: PostRecord) -> tuple[float, int]:
    return record.time, -record.id


class Shelf:
    def __init__(self, entries: Iterable[IndexedPost] = (), *, public: bool = False) -> None:
        self.usage: Usage = {}
        self._public = public
        # Each list of records is oldest first.
        self._by_tag: dict[str, list[PostRecord]] = {}
        self._by_host: dict[str, list[PostRecord]] = {}
        self._by_item: dict[int, list[PostRecord]] = {}
        self._all: dict[None, list[PostRecord]] = {}
        self._commonest: tuple[str, int, dict[str, int]] | None = None
        for entry in sorted(entries, key=lambda entry: _age(entry.own)):
            self.add(entry)

    def add(self, entry: IndexedPost) -> None:
        for lists, key, record in self._places(entry, +1):
            records = lists.get(key)
            if records is None:
                lists[key] = [record]
            elif records[-1].time < record.time:
                records.append(record)
            else:
                insort(records, record, key=_age)

    def remove(self, entry: IndexedPost) -> None:
        for lists, key, record in self._places(entry, -1):
            records = lists[key]
            del records[bisect_left(records, _age(record), key=_age)]
            if not records:
                del lists[key]

    def newest(self) -> Iterator[PostRecord]:
        """Only a user's shelf has this, and only the public one `of_item`."""
        return reversed(self._all.get(None, ()))

    def of_item(self, item: int) -> Iterator[PostRecord]:
        return reversed(self._by_item.get(item, ()))

    def of_host(self, host: str) -> Iterator[PostRecord]:
        return reversed(self._by_host.get(host, ()))

    def of_tag(self, key: str) -> Iterator[PostRecord]:
        return reversed(self._by_tag.get(key, ()))

    def commonest(self, prefix: str, limit: int) -> dict[str, int]:
        if self._commonest is None or self._commonest[:2] != (prefix, limit):
            counts = ((-len(records), key) for key, records in self._by_tag.items() if key.startswith(prefix))
            self._commonest = prefix, limit, {key: -posts for posts, key in heapq.nsmallest(limit, counts)}
        return self._commonest[2]

    def _places(
        self, entry: IndexedPost, posts: int
    ) -> list[tuple[dict[Any, list[PostRecord]], Hashable, PostRecord]]:
        """Counts the post's tags in or out, and returns the lists that its record is on."""
        record = entry.shared if self._public else entry.own
        if record is None or not record.tags:
            return []
        self._commonest = None
        for label in entry.labels:
            if label.public or not self._public:
                count_uses(self.usage, label.form, label.spelling, label.mentioned, posts)
        places: list[tuple[dict[Any, list[PostRecord]], Hashable, PostRecord]] = [
            (self._by_tag, key, record) for key in record.tags
        ]
        places.append((self._by_item, record.item, record) if self._public else (self._all, None, record))
        if entry.host:
            places.append((self._by_host, entry.host, record))
        return places
