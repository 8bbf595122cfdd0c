"""One user's posts, of which a caller that has seen them before gets only the new ones."""

from __future__ import annotations

import math

from tagrec_es.schema.ids import long_hash
from tagrec_es.stores.cluster.documents import records_of
from tagrec_es.stores.cluster.index import Index
from tagrec_es.stores.cluster.queries import term, top, values
from tagrec_es.stores.cluster.replies import Fetched
from tagrec_es.stores.protocol import Revision, UserRecords

_AT_ONCE = 1_000
_ROUNDING = 1024  # Statistics are doubles, which lose a stamp's last bits.


def user_records(index: Index, user: str, known: Revision | None) -> UserRecords:
    mine = term("owner", long_hash(user))
    search = top(mine, ["_doc"], _AT_ONCE, "own", "stamp") | {"aggs": {"all": {"stats": {"field": "stamp"}}}}
    if known:
        search["post_filter"] = {"range": {"stamp": {"gt": known.latest}}}
    [reply] = index.search([search])
    stamps = reply.aggregations["all"]
    revision = Revision(stamps["count"], int(stamps["max"] or 0) + _ROUNDING, stamps["sum"])
    if known and _adds_up(known, reply.hits, revision):
        return UserRecords(revision, records_of(reply.hits), whole=False)
    found = reply.hits if len(reply.hits) == revision.posts else index.scan(mine, values("own"))
    return UserRecords.all(revision, records_of(found))


def _adds_up(known: Revision, new: list[Fetched], revision: Revision) -> bool:
    """Writing a known post again leaves one too few or, if its stamp is an old one, alters the sum."""
    error = known.checksum + sum(hit.fields.stamp[0] for hit in new) - revision.checksum
    return known.posts + len(new) == revision.posts and abs(error) <= 2 * math.ulp(revision.checksum)
