"""Read what a backup has besides the fields of its posts.

A record that is no post is a JSON object with a single key, and its fields are nested under that. So no
program that looks for a `user` and an `item` takes a reaction for a public post.
"""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime

import msgspec

from tagrec_es.errors import InputError
from tagrec_es.reaction import ImportedReaction, Kind, Reaction
from tagrec_es.schema.arrival import Arrival
from tagrec_es.vocabulary import SavedTags, Tag, Vocabulary

REACTION, DISMISSAL, VOCABULARY = "reaction", "dismissal", "vocabulary"
ARRIVAL = "arrival"
"""The key under which a post's record has its arrival."""


class _SavedReaction(msgspec.Struct, forbid_unknown_fields=True):
    user: str
    item: str
    kind: Kind
    weight: float = 1.0
    time: datetime | float | msgspec.UnsetType | None = msgspec.UNSET
    private: bool | None = None

    def reaction(self) -> Reaction:
        make = Reaction if self.private is False else ImportedReaction
        if self.time is msgspec.UNSET:
            return make(self.user, self.item, self.kind, self.weight, private=self.private)
        return make(self.user, self.item, self.kind, self.weight, self.time, self.private)


class _SavedVocabulary(msgspec.Struct, forbid_unknown_fields=True):
    tags: list[Tag]
    closed: bool = False


def arrival_in(record: Mapping[str, object]) -> Arrival | None:
    """Return the arrival in a post's record. Another program's field of that name is none."""
    try:
        return msgspec.convert(record[ARRIVAL], Arrival) if ARRIVAL in record else None
    except msgspec.ValidationError:
        return None


def backup_record(value: object) -> Reaction | SavedTags | None:
    """Return the reaction or the vocabulary that a JSON value is, or None if it is neither.

    Raises:
        InputError: The value has the key of one, but is not valid.
    """
    if not isinstance(value, dict) or len(value) != 1:
        return None
    [(kind, fields)] = value.items()
    if kind not in (REACTION, DISMISSAL, VOCABULARY) or not isinstance(fields, dict):
        return None
    try:
        if kind != VOCABULARY:
            implied = {"kind": "dismiss"} if kind == DISMISSAL else {}
            return msgspec.convert(fields | implied, _SavedReaction).reaction()
        saved = msgspec.convert(fields, _SavedVocabulary)
        Vocabulary(saved.tags, closed=saved.closed)  # This checks the list as a whole.
        return SavedTags(saved.tags, closed=saved.closed)
    except (msgspec.ValidationError, InputError) as error:
        raise InputError(f"the {kind} is not valid ({error})") from None
