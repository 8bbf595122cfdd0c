"""Answers lookups for tag evidence from memory."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import islice

import numpy as np

from tagrec_es import ranking
from tagrec_es.post import tag_key
from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.records import IndexedPost, PostRecord
from tagrec_es.stores.embedded.shelf import Shelf
from tagrec_es.stores.embedded.text_index import TextIndex
from tagrec_es.stores.evidence import Evidence, Hit, Lookup, Question, best_hits, newest
from tagrec_es.stores.weights import pooled

_OWN_TAGS, _PUBLIC_TAGS = 1, 2
_NOBODY = -1


class TagIndex:
    def __init__(self) -> None:
        self._text = TextIndex()
        self._entries: list[IndexedPost | None] = []  # By row, as are the next two.
        self._tagged = array("b")
        self._users = array("q")
        self._rows: dict[str, int] = {}
        self._rows_of: dict[int, set[int]] = {}
        self._public = Shelf(public=True)
        self._shelves: dict[int, Shelf] = {}  # A user's is made when they first ask.

    def apply(self, post_id: str, entry: IndexedPost | None) -> None:
        """Puts `entry` in the place of whatever has that id."""
        if (row := self._rows.pop(post_id, None)) is not None:
            self._remove(row)
        if entry is not None:
            self._rows[post_id] = self._add(entry)

    def gather(self, lookup: Lookup) -> Evidence:
        user, own = self._shelf(lookup.user)
        public, evidence = self._public, Evidence(lookup.user)

        def seen(
            shelved: Callable[[Shelf, str], Iterator[PostRecord]], keys: Collection[str], limit: int
        ) -> list[PostRecord]:
            """The newest of other people's public records and the user's own."""
            records: list[PostRecord] = []
            for key in keys:
                records += islice((record for record in shelved(public, key) if record.user != user), limit)
                records += islice(shelved(own, key), limit)
            return newest(records, limit)

        theirs = mine = lookup.terms
        if lookup.pooled:
            counts = (self._text.frequencies(lookup.terms, scope) for scope in (None, user))
            evidence.visible, evidence.weights, theirs, mine = pooled(lookup.terms, lookup.pooled, *counts)
        if lookup.community:
            without = user if lookup.others_only else _NOBODY
            evidence.community = self._hits(theirs, None, lookup.community, without)
        if lookup.personal and user in self._rows_of:
            evidence.personal = self._hits(mine, user, lookup.personal, _NOBODY)
        evidence.history = list(islice(own.newest(), lookup.history))
        if lookup.item is not None:
            evidence.same_item = list(islice(public.of_item(lookup.item), lookup.same_item))
        evidence.same_host = seen(Shelf.of_host, [lookup.host], lookup.same_host)
        evidence.same_tags = seen(Shelf.of_tag, lookup.tags, lookup.same_tags)
        evidence.mentioned = [form for form in lookup.phrases if form in public.usage or form in own.usage]
        if lookup.popular and not (lookup.popular_as_last_resort and evidence.weights):
            evidence.popular = public.commonest(lookup.prefix, lookup.popular)
            evidence.own_popular = own.commonest(lookup.prefix, lookup.popular)
        return evidence

    def describe(self, question: Question) -> None:
        evidence = question.evidence
        _, own = self._shelf(evidence.user)
        for usage, found in ((self._public.usage, evidence.public_usage), (own.usage, evidence.own_usage)):
            found.update({form: usage[form] for form in question.forms if form in usage})
        if question.users:
            for key in {tag_key(tag) for spellings in evidence.public_usage.values() for tag in spellings}:
                evidence.users[key] = users = set[int]()
                for record in self._public.of_tag(key):
                    users.add(record.user)
                    if len(users) == question.users:
                        break

    def _add(self, entry: IndexedPost) -> int:
        user, shared = entry.own.user, entry.shared
        row = self._text.add(entry.terms.split(), user, shared is not None)
        self._entries.append(entry)
        self._users.append(user)
        self._tagged.append(_OWN_TAGS * bool(entry.own.tags) | _PUBLIC_TAGS * bool(shared and shared.tags))
        self._rows_of.setdefault(user, set()).add(row)
        self._public.add(entry)
        if user in self._shelves:
            self._shelves[user].add(entry)
        return row

    def _remove(self, row: int) -> None:
        entry, user = self._entry(row), self._users[row]
        self._text.remove(row, entry.terms.split())
        self._entries[row], self._users[row] = None, 0
        self._public.remove(entry)
        self._rows_of[user].remove(row)
        if not self._rows_of[user]:
            del self._rows_of[user]
            self._shelves.pop(user, None)
        elif user in self._shelves:
            self._shelves[user].remove(entry)

    def _entry(self, row: int) -> IndexedPost:
        entry = self._entries[row]
        assert entry, "nothing leads to a removed row"
        return entry

    def _shelf(self, name: str | None) -> tuple[int, Shelf]:
        user = _NOBODY if name is None else short_hash(name)
        if user not in self._shelves and user in self._rows_of:
            self._shelves[user] = Shelf(map(self._entry, self._rows_of[user]))
        return user, self._shelves.get(user) or Shelf()

    def _hits(self, query: Mapping[str, float], scope: int | None, limit: int, without: int) -> list[Hit]:
        rows, scores = self._text.search(query, scope)
        tagged = np.frombuffer(self._tagged, np.int8)[rows] & (_PUBLIC_TAGS if scope is None else _OWN_TAGS)
        kept = np.flatnonzero((tagged > 0) & (np.frombuffer(self._users, np.int64)[rows] != without))
        kept = kept[ranking.shortlist(scores[kept], limit)]
        entries = map(self._entry, rows[kept].tolist())
        records = [(entry.shared if scope is None else None) or entry.own for entry in entries]
        return best_hits(records, scores[kept], limit)
