"""Reads a user's own records, or only those that have come since a known revision."""

from __future__ import annotations

from tagrec_es.schema.ids import long_hash
from tagrec_es.schema.records import PostRecord
from tagrec_es.stores.embedded.namespace import EmbeddedNamespace
from tagrec_es.stores.embedded.tables import unpack
from tagrec_es.stores.protocol import OwnRecords, Revision, UserRecords


def own_records(namespace: EmbeddedNamespace, request: OwnRecords) -> UserRecords:
    """Answer `OwnRecords`. No column tells which posts have private tags, so a feed is no help."""
    known = request.known if isinstance(request.known, Revision) else None
    with namespace.transaction():
        found = _posts(namespace, request.user, known)
        return found._replace(dismissals=_revision(namespace, "dismissal", request.user))


def _posts(namespace: EmbeddedNamespace, user: str, known: Revision | None) -> UserRecords:
    def records(after: int) -> list[PostRecord]:
        return [unpack(indexed).own for (indexed,) in namespace.owned("indexed_post", user, after)]

    if (revision := _revision(namespace, "post", user)) == known:
        return UserRecords(known, [], whole=False)
    if known and known.posts + len(newer := records(known.latest)) == revision.posts:
        return UserRecords(revision, newer, whole=False)
    return UserRecords.all(revision, records(0))


def _revision(namespace: EmbeddedNamespace, table: str, user: str) -> Revision:
    """Any write raises the highest sequence number of a user's rows, or lowers their count."""
    query = f"SELECT count(*), coalesce(max(sequence), 0) FROM {table} WHERE namespace = ? AND owner = ?"
    return Revision(*namespace.rows(query, long_hash(user))[0])
