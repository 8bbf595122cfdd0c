"""Answers lookups for tag evidence from memory."""

from __future__ import annotations

import heapq
from array import array
from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import islice

import numpy as np

from tagrec_es import ranking
from tagrec_es.identity import number, tag_key
from tagrec_es.stores.embedded.text_index import TextIndex
from tagrec_es.stores.entry import Card, Entry
from tagrec_es.stores.evidence import (
    Evidence,
    Hit,
    Lookup,
    Question,
    Usage,
    best_hits,
    count_uses,
    newest,
)

_OWN_TAGS, _PUBLIC_TAGS = 1, 2


def _age(card: Card) -> tuple[float, int]:
    return card.time, -card.id


class TagIndex:
    def __init__(self) -> None:
        self.text = TextIndex()
        self._rows: dict[str, int] = {}
        self._entries: dict[int, Entry] = {}
        self._tagged = array("b")
        self._users = array("q")
        self._timelines: dict[Hashable, list[Card]] = {}  # Each oldest first.
        self._usage: dict[int | None, Usage] = {}  # By user; None is the public's.
        self._taggers: dict[str, Counter[int]] = {}  # For each public tag, its posts by user.

    def apply(self, post_id: str, entry: Entry | None) -> None:
        """Puts `entry` in the place of whatever has that id."""
        if (row := self._rows.pop(post_id, None)) is not None:
            old = self._entries.pop(row)
            self.text.remove(row, old.terms.split())
            self._users[row] = 0
            for key, card in _timelines(old):
                timeline = self._timelines[key]
                del timeline[bisect_left(timeline, _age(card), key=_age)]
                if not timeline:
                    del self._timelines[key]
            self._count_tags(old, -1)
        if entry is not None:
            row = self.text.add(entry.terms.split(), entry.own.user, entry.shared is not None)
            self._rows[post_id], self._entries[row] = row, entry
            self._users.append(entry.own.user)
            shown = entry.shared is not None and bool(entry.shared.tags)
            self._tagged.append(_OWN_TAGS * bool(entry.own.tags) | _PUBLIC_TAGS * shown)
            for key, card in _timelines(entry):
                timeline = self._timelines.setdefault(key, [])
                if timeline and timeline[-1].time >= card.time:
                    insort(timeline, card, key=_age)
                else:
                    timeline.append(card)
            self._count_tags(entry, +1)

    def gather(self, lookup: Lookup) -> Evidence:
        user = -1 if lookup.user is None else number(lookup.user)
        evidence = Evidence(lookup.user)
        if lookup.community:
            without = user if lookup.others_only else -1
            evidence.community = self._hits(lookup.terms, None, lookup.community, without)
        if lookup.personal and lookup.user is not None:
            evidence.personal = self._hits(lookup.own_terms, user, lookup.personal)
        evidence.history = list(islice(self._newest("user", user), lookup.history))
        evidence.same_item = list(islice(self._newest("item", lookup.item), lookup.same_item))
        evidence.same_host = self._seen_by(user, "host", [lookup.host], lookup.same_host)
        evidence.same_tags = self._seen_by(user, "tag", lookup.tags, lookup.same_tags)
        public, own = self._usage.get(None, {}), self._usage.get(user, {})
        evidence.mentioned = [form for form in lookup.phrases if form in public or form in own]
        if lookup.popular:
            evidence.popular, evidence.own_popular = _commonest(public, lookup), _commonest(own, lookup)
        return evidence

    def describe(self, question: Question) -> None:
        evidence = question.evidence
        user = -1 if evidence.user is None else number(evidence.user)
        for scope, found in ((None, evidence.public_usage), (user, evidence.own_usage)):
            usage = self._usage.get(scope, {})
            found.update({form: usage[form] for form in question.forms if form in usage})
        if question.users:
            for key in {tag_key(tag) for spellings in evidence.public_usage.values() for tag in spellings}:
                evidence.users[key] = list(islice(self._taggers[key], question.users))

    def _newest(self, *key: Hashable) -> Iterator[Card]:
        return reversed(self._timelines.get(key, ()))

    def _seen_by(self, user: int, kind: str, values: Iterable[str], limit: int) -> list[Card]:
        """The newest on some timelines: other people's public cards, and the user's own."""
        cards: list[Card] = []
        for value in values:
            cards += islice((card for card in self._newest(kind, value) if card.user != user), limit)
            cards += islice(self._newest(kind, value, user), limit)
        return newest(cards, limit)

    def _hits(
        self, query: Mapping[str, float], scope: int | None, limit: int, without: int = -1
    ) -> list[Hit]:
        rows, scores = self.text.search(query, scope)
        tagged = np.frombuffer(self._tagged, np.int8)[rows] & (_PUBLIC_TAGS if scope is None else _OWN_TAGS)
        kept = np.flatnonzero((tagged > 0) & (np.frombuffer(self._users, np.int64)[rows] != without))
        kept = kept[ranking.shortlist(scores[kept], limit)]
        entries = (self._entries[row] for row in rows[kept].tolist())
        cards = [(entry.shared if scope is None else None) or entry.own for entry in entries]
        return best_hits(cards, scores[kept], limit)

    def _count_tags(self, entry: Entry, posts: int) -> None:
        user = entry.own.user
        for key, label in zip(entry.own.tags, entry.labels, strict=True):
            for scope in (user, None) if label.public else (user,):
                usage = self._usage.setdefault(scope, {})
                count_uses(usage, label.form, label.spelling, label.mentioned, posts)
                if not usage:
                    del self._usage[scope]
            if label.public:
                taggers = self._taggers.get(key) or self._taggers.setdefault(key, Counter())
                taggers[user] += posts
                if not taggers[user]:
                    del taggers[user]
                if not taggers:
                    del self._taggers[key]


def _timelines(entry: Entry) -> Iterator[tuple[Hashable, Card]]:
    """The lists that a post is on, each with the card that it shows there."""
    own, shared = entry.own, entry.shared
    if own.tags:
        yield ("user", own.user), own
        if entry.host:
            yield ("host", entry.host, own.user), own
        for key in own.tags:
            yield ("tag", key, own.user), own
    if shared and shared.tags:
        yield ("item", shared.item), shared
        if entry.host:
            yield ("host", entry.host), shared
        for key in shared.tags:
            yield ("tag", key), shared


def _commonest(usage: Usage, lookup: Lookup) -> dict[str, int]:
    posts: Counter[str] = Counter()
    for spellings in usage.values():
        for spelling, uses in spellings.items():
            if (key := tag_key(spelling)).startswith(lookup.prefix):
                posts[key] += uses.posts
    return dict(heapq.nsmallest(lookup.popular, posts.items(), key=lambda pair: (-pair[1], pair[0])))
