"""Reads a user's own records, or only those that have come since a known revision."""

from __future__ import annotations

from tagrec_es.schema.ids import long_hash
from tagrec_es.schema.records import PostRecord
from tagrec_es.stores.embedded.namespace import EmbeddedNamespace
from tagrec_es.stores.embedded.reactions import owner_key
from tagrec_es.stores.embedded.tables import unpack, unpack_record
from tagrec_es.stores.protocol import OwnRecords, Revision, UserRecords


def own_records(namespace: EmbeddedNamespace, request: OwnRecords) -> UserRecords:
    """Answer `OwnRecords`. No column tells which posts have private tags, so a feed is no help."""
    known = request.known if isinstance(request.known, Revision) else None
    owned = f"FROM {'reaction' if request.of_reactions else 'post'} WHERE namespace = ? AND owner = ?"
    owner = owner_key(request.user) if request.of_reactions else long_hash(request.user)

    def records(after: int) -> list[PostRecord]:
        if request.of_reactions:
            rows = namespace.rows(f"SELECT record {owned} AND sequence > ?", owner, after)
            return [unpack_record(record) for (record,) in rows]
        return [unpack(indexed).own for (indexed,) in namespace.owned("indexed_post", request.user, after)]

    with namespace.transaction():
        # Any write raises the highest sequence number of a user's rows, or lowers their count.
        revision = Revision(*namespace.rows(f"SELECT count(*), coalesce(max(sequence), 0) {owned}", owner)[0])
        if revision == known:
            return UserRecords(known, [], whole=False)
        if known and known.posts + len(newer := records(known.latest)) == revision.posts:
            return UserRecords(revision, newer, whole=False)
        return UserRecords.all(revision, records(0))
