"""The last stage, which turns scored candidates into a list that a site can show.

The list is made one place at a time, and no choice depends on how long it is to be. So a shorter list is
always the start of a longer one.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import islice
from math import inf
from operator import or_
from typing import NamedTuple

from tagrec_es.schema.records import TITLE_SPELLING_BITS

NO_ACCOUNT = -1
"""The account of an item that depends on no one account, or that is the user's own."""
UNKNOWN_TITLE = -1
"""Stands for the title of an item that several people saved, which is looked up only if it is needed."""

_WINDOW = 10
"""The next three caps apply to any run of this many places."""
PLACES_PER_ACCOUNT = 2
"""An account's own items get this many places, so that nobody fills other people's feeds."""
_PER_TAG = 8
"""One of the user's tags gets this many places, which leaves room for their other interests."""
_PER_MINOR_TAG = 6
"""A tag gets fewer places if the user often posts without it."""
_LOOKAHEAD = 1_000
"""How many candidates may wait for a place, while those of other accounts are sought."""
_BATCH = 250


class Entry(NamedTuple):
    """One scored candidate."""

    score: float
    item_hash: int
    page: int
    """The hash of the page to which the item leads."""
    title: int
    """The title's checksum, or `UNKNOWN_TITLE`."""
    account: int
    """The index of the one user on whose post the item depends, or `NO_ACCOUNT`."""
    interests: int
    """One bit for each of the user's tags that the item has."""
    block: int
    """Which block of candidates it comes from."""
    position: int
    """Its position in that block."""


class Interests(NamedTuple):
    """Two sets of the user's tags, with the same bits as in `Entry.interests`. A tag may be in both."""

    main: int
    """The tags that are on a good part of the user's posts."""
    minor: int
    """The tags that several of the user's posts, and at least half of them, do without."""

    @classmethod
    def of(cls, uses: Sequence[int], posts: int) -> Interests:
        """Sort the user's tags, given how many of their tagged posts have each, and how many there are."""
        return cls(
            main=sum(1 << bit for bit, count in enumerate(uses) if 5 * count >= posts),
            minor=sum(1 << bit for bit, count in enumerate(uses) if posts - count >= max(count, 4)),
        )


NO_INTERESTS = Interests(0, 0)


def in_batches(entries: Iterator[Entry], size: int = _BATCH) -> Iterator[list[Entry]]:
    """Cut a block's entries into batches for `rerank`, which looks through a whole batch for each place."""
    while batch := list(islice(entries, size)):
        yield batch


def rerank(
    batches: Iterable[list[Entry]],
    title_of: Callable[[Entry], int],
    interests: Interests = NO_INTERESTS,
    shown_titles: Iterable[int] = (),
) -> Iterator[Entry]:
    """Yield some entries, which are given best first in small batches, in the order in which to show them.

    No title or page comes twice, and none of `shown_titles` comes at all. An entry waits while its account or
    one of its tags has had its share of the last few places, and then takes the score of the entry before it.
    """
    waiting = _Waiting(iter(batches), interests)
    recent: deque[Entry] = deque(maxlen=_WINDOW - 1)
    titles = {title >> TITLE_SPELLING_BITS for title in shown_titles} - {0}
    pages: set[int] = set()
    score = inf
    while entry := waiting.take(recent):
        title = (title_of(entry) if entry.title == UNKNOWN_TITLE else entry.title) >> TITLE_SPELLING_BITS
        if title in titles or entry.page in pages or entry.item_hash in pages:
            waiting.drop_titles(titles)
            continue
        if title:
            titles.add(title)
        pages |= {entry.page, entry.item_hash}
        recent.append(entry)
        score = min(score, entry.score)
        yield entry if entry.score == score else entry._replace(score=score)


class _Waiting:
    """The best entries that have no place yet. More are read only when none of these may take the next."""

    def __init__(self, batches: Iterator[list[Entry]], interests: Interests) -> None:
        self._unread, self._interests = batches, interests
        self._entries: list[Entry] = []

    def take(self, recent: Sequence[Entry]) -> Entry | None:
        """Remove and return the entry for the next place, or None if there are no more."""
        places = [entry.account for entry in recent if entry.account != NO_ACCOUNT]
        full = {account for account in places if places.count(account) >= PLACES_PER_ACCOUNT}
        while (position := self._next_position(full, recent)) is None:
            if len(self._entries) < _LOOKAHEAD and (more := next(self._unread, None)) is not None:
                self._entries += more
            elif not self._entries:
                return None
            else:  # Nobody else has anything to show, so those who have had the fewest places go on.
                fewest = min(map(places.count, {entry.account for entry in self._entries}))
                full = {account for account in full if places.count(account) > fewest}
        return self._entries.pop(position)

    def drop_titles(self, titles: set[int]) -> None:
        """Drop the entries that are known to have one of some titles."""
        self._entries = [entry for entry in self._entries if entry.title >> TITLE_SPELLING_BITS not in titles]

    def _next_position(self, full_accounts: set[int], recent: Sequence[Entry]) -> int | None:
        """Find the best entry of an account that is not full.

        If one of its tags is full, find instead the best entry of a main interest that has no recent place,
        or else of any other interest.
        """
        interests = [entry.interests for entry in recent]
        full = _full_interests(interests, self._interests.minor)
        unshown = self._interests.main & ~reduce(or_, interests, 0)
        best = other = None
        for position, entry in enumerate(self._entries):
            if entry.account in full_accounts:
                continue
            if entry.interests & full:
                best = position if best is None else best
            elif best is None or entry.interests & unshown:
                return position
            elif other is None and entry.interests:
                other = position
        return best if other is None else other


def _full_interests(places: Sequence[int], minor: int) -> int:
    """Return the bits of the interests that have had their share, given those of the recent places."""
    # An interest that is full is on one of these places at least.
    full, unchecked = 0, reduce(or_, places[_PER_MINOR_TAG - 1 :], 0)
    while bit := unchecked & -unchecked:
        unchecked ^= bit
        if sum(map(bit.__and__, places)) >= bit * (_PER_MINOR_TAG if bit & minor else _PER_TAG):
            full |= bit
    return full
