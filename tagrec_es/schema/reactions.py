"""A reaction as the stores keep it, and a write of one."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import Literal

import msgspec
from msgspec.structs import replace

from tagrec_es.reaction import ImportedReaction, Kind, Reaction
from tagrec_es.schema.ids import erasure_id, long_hash, post_id, short_hash, short_id, sync_id
from tagrec_es.schema.links import bare_item, canonical_item, page_of
from tagrec_es.schema.records import DISMISSAL, LIKE, LONG_AGO, VIEW, PostRecord

Effect = Literal["added", "replaced", "unchanged", "skipped"]
"""What a write did with a reaction, under the name by which `AddResult` counts it."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_CODES = {"like": LIKE, "view": VIEW, "dismiss": DISMISSAL}


class StoredReaction(msgspec.Struct, omit_defaults=True, frozen=True, gc=False):
    """A reaction's fields, stored as JSON. With these defaults, a dismissal of format 2 reads as one."""

    user: str
    item: str
    time: int | None
    """The time in microseconds since 1970."""
    kind: Kind = "dismiss"
    weight: float = 1.0
    private: bool = True

    @property
    def id(self) -> str:
        """The id under which it is stored."""
        return reaction_id(self.user, self.item, self.kind)

    @property
    def erased_by(self) -> tuple[str | int, ...]:
        """The user's long hash, and then the item's hashes with and without click ids.

        `forget` and `remove_item` find the reaction by these. A dismissal outlasts its item.
        """
        if self.kind == "dismiss":
            return (long_hash(self.user),)
        item = canonical_item(self.item)
        return long_hash(self.user), *map(short_hash, dict.fromkeys([item, bare_item(item)]))

    @property
    def is_shared(self) -> bool:
        """Whether it counts for other people. With no weight, it only says what its user has seen."""
        return not self.private and self.weight > 0

    def record(self, id_: str) -> PostRecord:
        """Return all that scoring code sees of the reaction, given its id."""
        item = bare_item(canonical_item(self.item))
        return PostRecord(
            id=short_id(id_),
            user=short_hash(self.user),
            item=short_hash(item),
            time=LONG_AGO if self.time is None else self.time / 1e6,
            tags=(),
            title=0,
            keywords="",
            page=0 if (page := page_of(item)) == item else short_hash(page),
            kind=_CODES[self.kind],
            weight=self.weight,
        )

    def as_given(self) -> Reaction:
        """Return the reaction as callers get it."""
        return ReactionChange("", self).as_given()


def reaction_id(user: str, item: str, kind: Kind) -> str:
    """Return the id of a reaction, which is never that of a post. A dismissal covers every link to a page."""
    shown = bare_item(canonical_item(item))
    return long_hash(f"{kind} {post_id(user, page_of(shown) if kind == 'dismiss' else shown)}")


def overriding_ids(kind: Kind, erased_by: tuple[str | int, ...]) -> tuple[str, ...]:
    """Return the ids of the markers by which a later erasure or sync overrides the write of a reaction."""
    return *map(erasure_id, erased_by), sync_id(str(erased_by[0]), kind), sync_id(None, kind)


encode_reaction = msgspec.json.Encoder().encode
decode_reaction = msgspec.json.Decoder(StoredReaction).decode


class ReactionChange(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """A reaction to store in the place of any other of the same id."""

    id: str
    reaction: StoredReaction
    keeps_time: bool = False
    keeps_privacy: bool = False
    """Whether the stored reaction stays private if it is. The other flag does the same for its time."""

    @property
    def characters(self) -> int:
        """About how much text the change has."""
        return len(self.reaction.item)

    def as_given(self) -> Reaction:
        """Return the reaction from which the change was made."""
        one, make = self.reaction, ImportedReaction if self.keeps_privacy else Reaction
        moment = None if one.time is None or self.keeps_time else _EPOCH + one.time * _MICROSECOND
        return make(one.user, one.item, one.kind, one.weight, moment, one.private, auto_time=self.keeps_time)

    def applied_to(self, stored: StoredReaction | None) -> StoredReaction:
        """Return the reaction to store, given the one that is stored."""
        if stored is None:
            return self.reaction
        return replace(
            self.reaction,
            time=stored.time if self.keeps_time else self.reaction.time,
            private=self.reaction.private or (self.keeps_privacy and stored.private),
        )


def changes_for(reactions: Iterable[Reaction]) -> Iterator[ReactionChange]:
    """Yield the changes that store some reactions. Those that get the current time stay in their order."""
    for given, now in zip(reactions, count(time.time_ns() // 1000)):
        dated = None if given.time is None else (given.time - _EPOCH) // _MICROSECOND
        reaction = StoredReaction(
            given.user, given.item, now if given.auto_time else dated, given.kind, given.weight, given.private
        )
        keeps_time = given.auto_time and given.kind != "dismiss"
        yield ReactionChange(reaction.id, reaction, keeps_time, isinstance(given, ImportedReaction))


def effect_of(before: StoredReaction | None, after: StoredReaction) -> Effect:
    """Return what it did to store one reaction in the place of another."""
    return "added" if before is None else "unchanged" if before == after else "replaced"
