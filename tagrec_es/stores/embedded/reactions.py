"""Writes and lists the rows of the table `reaction`.

The table's sequence numbers are the change feed of the public reactions. A reaction that is deleted or made
private has a tombstone among the posts, until it is public again.
"""

from __future__ import annotations

import time
from collections.abc import Collection, Iterator, Sequence

import msgspec

from tagrec_es.reaction import Kind
from tagrec_es.schema.ids import long_hash, short_id
from tagrec_es.schema.reactions import (
    Effect,
    ReactionChange,
    StoredReaction,
    decode_reaction,
    effect_of,
    encode_reaction,
    overriding_ids,
)
from tagrec_es.schema.records import PostRecord
from tagrec_es.stores.embedded.namespace import EmbeddedNamespace
from tagrec_es.stores.embedded.tables import LISTED, listed, unpack_record

_pack = msgspec.msgpack.Encoder().encode


def write(
    namespace: EmbeddedNamespace, changes: Sequence[ReactionChange], began: float | None = None
) -> list[Effect]:
    """Apply a batch of changes in one transaction. A long write passes the time at which it `began`."""
    with namespace.transaction(write=True) as connection:
        query = f"SELECT id, value FROM reaction WHERE namespace = ? AND id {LISTED}"
        rows = namespace.rows(query, listed(change.id for change in changes))
        before = {id_: decode_reaction(value) for id_, value in rows}
        left_alone = set() if began is None else _overridden(namespace, changes, before, began)
        after: dict[str, StoredReaction] = {}
        effects: list[Effect] = []
        for change in changes:
            if change.id in left_alone:
                effects.append("skipped")
            else:
                stored = after.get(change.id) or before.get(change.id)
                after[change.id] = change.applied_to(stored)
                effects.append(effect_of(stored, after[change.id]))
        changed = {id_: reaction for id_, reaction in after.items() if reaction != before.get(id_)}
        requested_at = time.time() if began is None else began
        hidden = [id_ for id_, old in before.items() if old.is_shared and not after.get(id_, old).is_shared]
        namespace.delete(hidden, began)
        connection.executemany(
            "DELETE FROM post WHERE namespace = ? AND short_id = ? AND id = ?",
            ((namespace.id, short_id(id_), id_) for id_, reaction in changed.items() if reaction.is_shared),
        )
        connection.executemany(
            f"REPLACE INTO reaction VALUES (NULL{', ?' * 10})",
            ((namespace.id, id_, requested_at, *_columns(id_, one)) for id_, one in changed.items()),
        )
        connection.execute(
            f"UPDATE reaction SET requested_at = ? WHERE namespace = ? AND id {LISTED}",
            (requested_at, namespace.id, listed(after.keys() - changed.keys())),
        )
    return effects


def erase(namespace: EmbeddedNamespace, column: str, value: bytes | int) -> None:
    """Delete the reactions of an owner or an item. The erasure's marker stands for the private ones."""
    with namespace.transaction(write=True) as connection:
        found = f"FROM reaction WHERE namespace = ? AND {column} = ?"
        namespace.delete([id_ for (id_,) in namespace.rows(f"SELECT id {found} AND shared", value)])
        connection.execute(f"DELETE {found}", (namespace.id, value))


def stored(
    namespace: EmbeddedNamespace, user: str | None, kinds: Collection[Kind]
) -> Iterator[StoredReaction]:
    """Yield a user's reactions of some kinds, or everybody's. An edit meanwhile repeats none."""
    query, of_kinds = f"SELECT id, value FROM reaction WHERE namespace = ? AND kind {LISTED}", listed(kinds)
    if user is not None:
        rows = namespace.rows(f"{query} AND owner = ?", of_kinds, owner_key(user))
        yield from (decode_reaction(value) for _, value in rows)
        return
    last = ""
    while rows := namespace.page(f"{query} AND id > ? ORDER BY id", of_kinds, last):
        yield from (decode_reaction(value) for _, value in rows)
        last = rows[-1][0]


def public_records(namespace: EmbeddedNamespace, after: int, until: int) -> Iterator[PostRecord]:
    """Yield the records of the public reactions within a range of sequence numbers."""
    query = (
        "SELECT sequence, record FROM reaction INDEXED BY public_reaction "
        "WHERE namespace = ? AND shared AND sequence > ? AND sequence <= ? ORDER BY sequence"
    )
    while after < until and (rows := namespace.page(query, after, until)):
        yield from (unpack_record(record) for _, record in rows)
        after = rows[-1][0]


def owner_key(user: str) -> bytes:
    """Return the value of the column `owner`, which is the user's long hash in half the room."""
    return bytes.fromhex(long_hash(user))


def _columns(id_: str, reaction: StoredReaction) -> tuple[object, ...]:
    _, item, shown_item, *_ = *reaction.erased_by, None, None
    keys = owner_key(reaction.user), item, shown_item, reaction.kind, reaction.is_shared
    return *keys, _pack(reaction.record(id_)), encode_reaction(reaction)


def _overridden(
    namespace: EmbeddedNamespace, changes: Sequence[ReactionChange], stored_ids: Collection[str], began: float
) -> set[str]:
    """Return the ids of those of some reactions that a long write must leave alone."""
    if not namespace.has_tombstones_since(began):
        return namespace.changed_since(began, stored_ids)
    ids = {one.id: (one.id, *overriding_ids(one.reaction.kind, one.reaction.erased_by)) for one in changes}
    return namespace.overridden(began, ids)
