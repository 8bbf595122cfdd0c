"""Reads a user's own records. The count and the sum of their write ids tell whether any has changed."""

from __future__ import annotations

import math
from collections.abc import Collection

from tagrec_es.schema.ids import long_hash
from tagrec_es.schema.records import PostRecord
from tagrec_es.schema.retrieval import OwnTaggedPosts
from tagrec_es.stores.cluster.connection.transport import Json
from tagrec_es.stores.cluster.documents import OWN_RECORD, OWNERS_RECORD
from tagrec_es.stores.cluster.search.feed import ClusterFeed
from tagrec_es.stores.cluster.search.index import Index, Plan
from tagrec_es.stores.cluster.search.queries import (
    NEWEST,
    any_of,
    doc_values,
    either,
    term,
    top,
    where,
)
from tagrec_es.stores.cluster.search.reactions import reactions_of
from tagrec_es.stores.cluster.search.replies import SearchHit, SearchReply, records_of
from tagrec_es.stores.protocol import OwnRecords, Revision, UserRecords
from tagrec_es.stores.scoring import newest_of_each_tag

_AT_ONCE = 1_000
_DOUBLE_ROUNDING = 1024
"""The server's statistics are doubles, which lose the last bits of a write id."""
_STATISTICS = {"write_ids": {"stats": {"field": "write_id"}}}


def own_records(index: Index, request: OwnRecords) -> Plan[UserRecords]:
    """Answer the request `OwnRecords`."""
    user, known = request.user, request.known
    owned = reactions_of(index, user) if request.of_reactions else term("owner", long_hash(user))
    wanted = owned
    if isinstance(known, Revision):
        wanted = {"range": {"write_id": {"gt": known.latest}}}
    elif isinstance(known, ClusterFeed):
        wanted = either(term("flags", OWN_RECORD), known.unread())
    search = top(owned, ["id"], _AT_ONCE, *OWNERS_RECORD, "write_id") | {
        "aggs": _STATISTICS,
        "post_filter": wanted,
    }
    [reply] = yield [search]
    revision, hits = _revision(reply), reply.hits
    if len(hits) == _AT_ONCE:
        rest = doc_values(*OWNERS_RECORD, "write_id")
        hits += index.scan(where(owned, wanted), rest, start=hits[-1].sort[0] + 1)
    if isinstance(known, ClusterFeed) or (isinstance(known, Revision) and _adds_up(known, hits, revision)):
        return UserRecords(revision, records_of(hits), whole=False)
    everything = hits if len(hits) == revision.posts else index.scan(owned, doc_values(*OWNERS_RECORD))
    return UserRecords.all(revision, records_of(everything))


def own_tagged_posts(request: OwnTaggedPosts) -> Plan[list[PostRecord]]:
    """Answer the request `OwnTaggedPosts`. One search serves all the keys, unless it is cut short."""

    def search(keys: Collection[str], limit: int) -> Json:
        tagged = either(any_of("public_tags", keys), any_of("private_tags", keys))
        return top(where(term("owner", long_hash(request.user)), tagged), NEWEST, limit, *OWNERS_RECORD)

    most = request.limit * len(request.keys)
    replies = yield [search(request.keys, most)]
    if len(replies[0].hits) == most and len(request.keys) > 1:
        replies = yield [search([key], request.limit) for key in request.keys]
    return newest_of_each_tag(records_of(hit for reply in replies for hit in reply.hits), request)


def _revision(reply: SearchReply) -> Revision:
    stats = reply.aggregations["write_ids"]
    return Revision(stats["count"], int(stats["max"] or 0) + _DOUBLE_ROUNDING, stats["sum"])


def _adds_up(known: Revision, new: list[SearchHit], revision: Revision) -> bool:
    """Return whether the known posts and the new ones are all. An edit would spoil the count or the sum."""
    error = known.checksum + sum(hit.fields.write_id[0] for hit in new) - revision.checksum
    return known.posts + len(new) == revision.posts and abs(error) <= 2 * math.ulp(revision.checksum)
