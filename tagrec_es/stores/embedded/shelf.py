"""The tagged posts of one scope, the public's or one user's, arranged for lookups."""

from __future__ import annotations

import heapq
from bisect import bisect_left, insort
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from tagrec_es.stores.entry import Card, Entry
from tagrec_es.stores.evidence import Usage, count_uses


def _age(card: Card) -> tuple[float, int]:
    return card.time, -card.id


class Shelf:
    def __init__(self, entries: Iterable[Entry] = (), *, public: bool = False) -> None:
        self.usage: Usage = {}
        self._public = public
        # Each list of cards is oldest first.
        self._by_tag: dict[str, list[Card]] = {}
        self._by_host: dict[str, list[Card]] = {}
        self._by_item: dict[int, list[Card]] = {}
        self._all: dict[None, list[Card]] = {}
        self._commonest: tuple[str, int, dict[str, int]] | None = None
        for entry in sorted(entries, key=lambda entry: _age(entry.own)):
            self.add(entry)

    def add(self, entry: Entry) -> None:
        for lists, key, card in self._places(entry, +1):
            cards = lists.get(key)
            if cards is None:
                lists[key] = [card]
            elif cards[-1].time < card.time:
                cards.append(card)
            else:
                insort(cards, card, key=_age)

    def remove(self, entry: Entry) -> None:
        for lists, key, card in self._places(entry, -1):
            cards = lists[key]
            del cards[bisect_left(cards, _age(card), key=_age)]
            if not cards:
                del lists[key]

    def newest(self) -> Iterator[Card]:
        """Only a user's shelf has this, and only the public one `of_item`."""
        return reversed(self._all.get(None, ()))

    def of_item(self, item: int) -> Iterator[Card]:
        return reversed(self._by_item.get(item, ()))

    def of_host(self, host: str) -> Iterator[Card]:
        return reversed(self._by_host.get(host, ()))

    def of_tag(self, key: str) -> Iterator[Card]:
        return reversed(self._by_tag.get(key, ()))

    def commonest(self, prefix: str, limit: int) -> dict[str, int]:
        if self._commonest is None or self._commonest[:2] != (prefix, limit):
            counts = ((-len(cards), key) for key, cards in self._by_tag.items() if key.startswith(prefix))
            self._commonest = prefix, limit, {key: -posts for posts, key in heapq.nsmallest(limit, counts)}
        return self._commonest[2]

    def _places(self, entry: Entry, posts: int) -> list[tuple[dict[Any, list[Card]], Hashable, Card]]:
        """Counts the post's tags in or out, and returns the lists that its card is on."""
        card = entry.shared if self._public else entry.own
        if card is None or not card.tags:
            return []
        self._commonest = None
        for label in entry.labels:
            if label.public or not self._public:
                count_uses(self.usage, label.form, label.spelling, label.mentioned, posts)
        places: list[tuple[dict[Any, list[Card]], Hashable, Card]] = [
            (self._by_tag, key, card) for key in card.tags
        ]
        places.append((self._by_item, card.item, card) if self._public else (self._all, None, card))
        if entry.host:
            places.append((self._by_host, entry.host, card))
        return places
