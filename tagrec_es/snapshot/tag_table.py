"""The tags as words: each spelling with its counts, found by its stem or by the start of one of its words.

The arrays of a snapshot's base hold the table as it was, with a row for each spelling. Dicts hold the stems
that have changed since. A post's use of a spelling is numbered as twice its row, plus one if the post
mentions the tag.
"""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from copy import copy
from itertools import chain
from typing import Any, NamedTuple, TypeVar
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from tagrec_es.post import tag_key
from tagrec_es.schema.completion import completion_forms, matches_typed, spaced_forms
from tagrec_es.schema.retrieval import Spellings, TagCount
from tagrec_es.snapshot.arrays import Ints, count_distinct, unique_inverse
from tagrec_es.snapshot.columns import TermColumn, marked, mention_of, spelling_of

K = TypeVar("K")
V = TypeVar("V")

TagStems = Callable[[Collection[str]], list[str]]
"""Returns the stems of some tags' keys."""
Use = tuple[int, str, int]
"""A user, a spelling, and 1 if the post mentions the tag or else 0."""

_FORM_BYTES = 16
"""The base holds this many bytes of each form in which a tag can be typed."""
_CACHED = 20_000
"""A process keeps this many of the base's spellings, and of its stems, as Python objects."""


class CommonTag(NamedTuple):
    """A tag's key with its number of posts, and the number of people who use its commonest spelling."""

    key: str
    posts: int
    people: int


class _ChangedTag(NamedTuple):
    tag: CommonTag
    forms: str
    """The tag's `spaced_forms`."""


class TagTable:
    """The counts of the public tags. They never change, so threads may share a table."""

    def __init__(self, tag_stems: TagStems, arrays: Mapping[str, NDArray[Any]]) -> None:
        self.tag_stems = tag_stems
        self._rows = _Rows(arrays, tag_stems)
        self.spelling, self.key = self._rows.spelling, self._rows.key
        """These return the spelling and the key of a use."""
        self._changed_stems: dict[str, Spellings] = {}
        self._changed_tags: dict[str, _ChangedTag] = {}
        self._commonest: dict[tuple[int, bool], list[CommonTag]] = {}

    def spellings(self, stems: Iterable[str]) -> dict[str, Spellings]:
        """Return the spellings of those of some stems that are in use."""
        changed, wanted = self._changed_stems, list(stems)
        found = self._rows.spellings([stem for stem in wanted if stem not in changed])
        return {stem: spellings for stem in wanted if (spellings := changed.get(stem) or found.get(stem))}

    def commonest(self, typed: str, limit: int, *, by_people: bool) -> list[CommonTag]:
        """Return the commonest tags that match a typed form. Ties are in the order of their keys."""
        if not typed and (limit, by_people) in self._commonest:
            return self._commonest[limit, by_people]
        start, changed = f" {typed}", self._changed_tags
        matching = [tag for tag, forms in changed.values() if start in forms]
        before = self._rows.commonest(typed, limit + len(matching), by_people)
        tags = chain(
            (tag for tag in before if tag.key not in changed), (tag for tag in matching if tag.posts)
        )
        best = heapq.nsmallest(limit, tags, key=lambda tag: (-tag.people * by_people, -tag.posts, tag.key))
        if not typed:
            self._commonest[limit, by_people] = best
        return best

    def after(self, changes: Mapping[str, TagCount]) -> TagTable:
        """Return a table in which some numbers have been added to the counts of some spellings."""
        if not changes:
            return self
        keys = {spelling: tag_key(spelling) for spelling in changes}
        stems = dict(zip(keys.values(), self.tag_stems(keys.values()), strict=True))
        before = self.spellings(stems.values())
        after = {stem: dict(before.get(stem, ())) for stem in stems.values()}
        for spelling, change in changes.items():
            counts = after[stems[keys[spelling]]]
            old = counts.pop(spelling, None) or TagCount(0, 0, 0)
            if posts := old.posts + change.posts:
                counts[spelling] = TagCount(posts, old.mentions + change.mentions, old.people + change.people)
        other = copy(self)
        other._changed_stems, other._commonest = {**self._changed_stems, **after}, {}
        other._changed_tags = self._changed_tags | {
            key: _ChangedTag(_common_tag(key, after[stem]), spaced_forms(key)) for key, stem in stems.items()
        }
        return other

    def number(self, spellings: TermColumn) -> Ints:
        """Return the number of each use in a column, after giving its spellings further rows."""
        first = self._rows.add([spelling_of(term) for term in spellings.ids])
        numbers = [2 * row + mention_of(term) for row, term in enumerate(spellings.ids, first)]
        return np.array(numbers, np.int32).take(spellings.positions)

    def column(self, sizes: Ints, uses: Ints) -> TermColumn:
        """Return the spellings of some posts, given the numbers of their uses."""
        distinct, positions = unique_inverse(uses, 2 * len(self._rows))
        terms = list(map(marked, self._rows.spellings_of(distinct), (distinct & 1).tolist()))
        return TermColumn(sizes, positions.astype(np.int32), np.array(terms, object))


def count_changes(moved: Counter[Use], now: Counter[Use]) -> dict[str, TagCount]:
    """Return the change in each spelling's counts, given how some uses have moved and their numbers now."""
    posts, mentions, people = Counter[str](), Counter[str](), Counter[str]()
    for user, spelling in {use[:2] for use in moved}:
        plain, mentioned = (user, spelling, 0), (user, spelling, 1)
        change, count = moved[plain] + moved[mentioned], now[plain] + now[mentioned]
        posts[spelling] += change
        mentions[spelling] += moved[mentioned]
        people[spelling] += (count > 0) - (count > change)
    return {spelling: TagCount(posts[spelling], mentions[spelling], people[spelling]) for spelling in posts}


def index_tags(arrays: dict[str, NDArray[Any]], column: TermColumn, users: Ints, tag_stems: TagStems) -> Ints:
    """Add the table of some posts' spellings to a base's arrays, and return the number of each use."""
    used = np.bincount(column.positions, minlength=len(column.ids)).nonzero()[0]
    keys = {spelling_of(term): tag_key(spelling_of(term)) for term in column.ids[used]}
    distinct = sorted(set(keys.values()))
    stems = dict(zip(distinct, map(_stem_hash, tag_stems(distinct)), strict=True))
    spellings = sorted(keys, key=lambda spelling: (stems[keys[spelling]], spelling))
    row_of = {spelling: row for row, spelling in enumerate(spellings)}
    numbers = np.zeros(len(column.ids), np.int32)
    numbers[used] = [2 * row_of[spelling_of(term)] + mention_of(term) for term in column.ids[used]]
    uses = numbers.take(column.positions)
    plain, mentions = np.bincount(uses, minlength=2 * len(spellings)).reshape(-1, 2).T
    owners = np.unique(users, return_inverse=True)[1].astype(np.int32).repeat(column.sizes)
    posts, people = plain + mentions, count_distinct(uses >> 1, owners, len(spellings))
    encoded = [spelling.encode() for spelling in spellings]
    arrays |= {
        "spelling.text": np.frombuffer(b"".join(encoded), np.uint8),
        "spelling.offsets": np.cumsum([0, *map(len, encoded)]),
        "spelling.stems": np.array([stems[keys[spelling]] for spelling in spellings], np.uint32),
        "spelling.counts": np.column_stack([posts, mentions, people]).astype(np.int32).ravel(),
    }
    position_of = {key: position for position, key in enumerate(stems)}
    key_of_row = np.array([position_of[keys[spelling]] for spelling in spellings], np.intp)
    arrays |= _index_forms(list(stems), key_of_row, posts, people)
    return uses


def _index_forms(keys: list[str], key_of_row: Ints, posts: Ints, people: Ints) -> dict[str, NDArray[Any]]:
    """Return each form of some sorted keys, in order, with a row of its tag and its tag's two ranks."""
    forms = [[form.encode()[:_FORM_BYTES] for form in completion_forms(key)] for key in keys]
    text = np.array(list(chain.from_iterable(forms)), f"S{_FORM_BYTES}")
    order = text.argsort(kind="stable")
    key_of_form = np.arange(len(keys)).repeat(list(map(len, forms))).take(order)
    rows, most_people = np.zeros((2, len(keys)), np.int32)
    rows[key_of_row] = np.arange(len(key_of_row))
    np.maximum.at(most_people, key_of_row, people)
    all_posts = np.bincount(key_of_row, posts, len(keys))
    by_posts, by_people = (-all_posts).argsort(kind="stable"), np.lexsort((-all_posts, -most_people))
    return {
        "form.text": text.take(order),
        "form.rows": rows.take(key_of_form),
        "form.rank_by_posts": by_posts.argsort().astype(np.int32).take(key_of_form),
        "form.rank_by_people": by_people.argsort().astype(np.int32).take(key_of_form),
    }


class _Rows:
    """Reads a base's table. All the snapshots of that base share it, and add rows for their new posts."""

    def __init__(self, arrays: Mapping[str, NDArray[Any]], tag_stems: TagStems) -> None:
        self._tag_stems = tag_stems
        self._text, self._offsets = arrays["spelling.text"].data, arrays["spelling.offsets"]
        self._stems, self._counts = arrays["spelling.stems"], arrays["spelling.counts"].reshape(-1, 3)
        self._forms, self._form_rows = arrays["form.text"], arrays["form.rows"]
        self._ranks = arrays["form.rank_by_posts"], arrays["form.rank_by_people"]
        self._added: list[str] = []
        self._keys: dict[int, str] = {}
        self._by_stem: dict[str, Spellings] = {}
        self._ranked: dict[tuple[int, int, int, bool], list[CommonTag]] = {}

    def __len__(self) -> int:
        return len(self._stems) + len(self._added)

    def add(self, spellings: list[str]) -> int:
        """Give some spellings further rows, and return the first of those."""
        first = len(self)
        self._added += spellings
        return first

    def spelling(self, use: int) -> str:
        if (row := use >> 1) >= len(self._stems):
            return self._added[row - len(self._stems)]
        return str(self._text[self._offsets[row] : self._offsets[row + 1]], "utf-8")

    def spellings_of(self, uses: Ints) -> list[str]:
        """Return the spellings of some ascending uses."""
        rows = uses[: uses.searchsorted(2 * len(self._stems))] >> 1
        bounds = zip(self._offsets.take(rows).tolist(), self._offsets.take(rows + 1).tolist(), strict=True)
        in_base = [str(self._text[start:stop], "utf-8") for start, stop in bounds]
        return in_base + list(map(self.spelling, uses[len(rows) :].tolist()))

    def key(self, use: int) -> str:
        return self._keys.get(use) or _remember(self._keys, use, tag_key(self.spelling(use)), _CACHED)

    def spellings(self, stems: list[str]) -> dict[str, Spellings]:
        if not len(self._stems):
            return {}
        found = {stem: spellings for stem in stems if (spellings := self._by_stem.get(stem))}
        others = [stem for stem in stems if stem not in found]
        hashes = np.array(list(map(_stem_hash, others)), np.uint32)
        starts, stops = self._stems.searchsorted(hashes), self._stems.searchsorted(hashes, "right")
        for position in (starts < stops).nonzero()[0].tolist():
            stem, rows = others[position], range(starts[position], stops[position])
            their_stems = self._tag_stems([self.key(2 * row) for row in rows])
            if rows_of_stem := [row for row, its in zip(rows, their_stems, strict=True) if its == stem]:
                counts = {
                    self.spelling(2 * row): TagCount(*self._counts[row].tolist()) for row in rows_of_stem
                }
                found[stem] = _remember(self._by_stem, stem, counts, _CACHED)
        return found

    def commonest(self, typed: str, limit: int, by_people: bool) -> list[CommonTag]:
        """Return at least the `limit` commonest tags that match a typed form."""
        start = typed.encode()
        is_cut, bounds = len(start) >= _FORM_BYTES, (start, start + b"\xff")
        first, last = (np.array(bound[:_FORM_BYTES], self._forms.dtype) for bound in bounds)
        span = int(self._forms.searchsorted(first)), int(self._forms.searchsorted(last, "right"))
        if is_cut or "\0" in typed:  # The arrays cannot tell these forms apart.
            return [
                tag for tag in self._rank(*span, len(self._forms), by_people) if matches_typed(tag.key, typed)
            ]
        wanted = *span, 1 << limit.bit_length(), by_people
        return self._ranked.get(wanted) or _remember(self._ranked, wanted, self._rank(*wanted), _CACHED // 50)

    def _rank(self, first: int, stop: int, limit: int, by_people: bool) -> list[CommonTag]:
        """Return the commonest tags that have one of a span of the forms."""
        best = np.unique(self._ranks[by_people][first:stop], return_index=True)[1][:limit]
        keys = [self.key(2 * row) for row in self._form_rows.take(first + best).tolist()]
        stems = self._tag_stems(keys)
        spellings = self.spellings(stems)
        return [_common_tag(key, spellings[stem]) for key, stem in zip(keys, stems, strict=True)]


def _remember(cache: dict[K, V], key: K, value: V, limit: int) -> V:
    if len(cache) >= limit:
        cache.clear()
    cache[key] = value
    return value


def _common_tag(key: str, of_stem: Spellings) -> CommonTag:
    counts = [count for spelling, count in of_stem.items() if tag_key(spelling) == key]
    return CommonTag(
        key, sum(count.posts for count in counts), max((count.people for count in counts), default=0)
    )


def _stem_hash(stem: str) -> int:
    return crc32(stem.encode())
