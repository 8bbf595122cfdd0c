"""Joins the records of each reaction, wherever they stand in the input, without holding them in memory."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from tagrec_es.reaction import Reaction
from tagrec_es.schema.reactions import ReactionChange, changes_for
from tagrec_es.stores.scratch import Scratch

_AT_ONCE = 2_000
_ADD = """
    INSERT INTO changes VALUES (?, ?, ?) ON CONFLICT (id)
    DO UPDATE SET private = private OR excluded.private, change = excluded.change
"""

_pack = msgspec.msgpack.Encoder().encode
_unpack = msgspec.msgpack.Decoder(ReactionChange).decode


class ReactionMerger:
    """Collects reactions, and then gives the change that stores each, in the order of first mention.

    The last record of a reaction counts, but the reaction is private if any of its records is.
    """

    def __init__(self) -> None:
        self._db = Scratch("CREATE TABLE changes (id TEXT UNIQUE, private, change BLOB)")
        self._batch: list[Reaction] = []

    def __len__(self) -> int:
        [(count,)] = self._rows("SELECT count(*) FROM changes")
        return int(count)

    def __iter__(self) -> Iterator[ReactionChange]:
        return (_change(*row) for row in self._rows("SELECT private, change FROM changes ORDER BY rowid"))

    def close(self) -> None:
        """Delete the records."""
        self._db.close()

    def add(self, reaction: Reaction) -> None:
        """Keep one record."""
        self._batch.append(reaction)
        if len(self._batch) == _AT_ONCE:
            self._flush()

    def find(self, ids: Collection[str]) -> dict[str, ReactionChange]:
        """Return the changes that have some ids."""
        query = "SELECT id, private, change FROM changes WHERE id IN (SELECT value FROM json_each(?))"
        return {
            id_: _change(*row) for id_, *row in self._rows(query, msgspec.json.encode(list(ids)).decode())
        }

    def _rows(self, query: str, *values: object) -> Iterator[Any]:
        self._flush()
        return self._db.rows(query, *values)

    def _flush(self) -> None:
        self._db.insert(
            _ADD, ((one.id, one.reaction.private, _pack(one)) for one in changes_for(self._batch))
        )
        self._batch = []


def _change(private: bool, packed: bytes) -> ReactionChange:
    change = _unpack(packed)
    return replace(change, reaction=replace(change.reaction, private=bool(private)))
