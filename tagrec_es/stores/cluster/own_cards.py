"""One user's posts, of which a caller that has seen them before gets only the new ones."""

from __future__ import annotations

from tagrec_es.identity import digest
from tagrec_es.stores.cluster.documents import cards_of
from tagrec_es.stores.cluster.index import Index
from tagrec_es.stores.cluster.queries import aggregate, term, top, values, where
from tagrec_es.stores.cluster.replies import Found
from tagrec_es.stores.protocol import OwnCards, Revision

_AT_ONCE = 1_000
_STAMPS = {"stamps": {"stats": {"field": "stamp"}}}
_ROUNDING = 1024  # Statistics are doubles, which lose a stamp's last bits.


def own_cards(index: Index, user: str, known: Revision | None) -> OwnCards:
    mine = term("owner", digest(user))
    [reply] = index.search([top(mine, ["_doc"], 0 if known else _AT_ONCE, "own") | {"aggs": _STAMPS}])
    revision = _revision(reply)
    if revision == known:
        return OwnCards(known, [], whole=False)
    if known and 0 < revision.posts - known.posts <= _AT_ONCE:
        since = {"range": {"stamp": {"gt": known.latest}}}
        older, newer = index.search(
            [
                aggregate(where(mine, without=[since]), _STAMPS),
                top(where(mine, since), ["_doc"], _AT_ONCE, "own"),
            ]
        )
        if _revision(older) == known and known.posts + len(newer.hits) == revision.posts:
            return OwnCards(revision, cards_of(newer.hits), whole=False)
    found = reply.hits if len(reply.hits) == revision.posts else index.scan(mine, values("own"))
    return OwnCards.all(revision, cards_of(found))


def _revision(reply: Found) -> Revision:
    """Any write changes the count or the sum."""
    stamps = reply.aggregations["stamps"]
    return Revision(stamps["count"], int(stamps["max"] or 0) + _ROUNDING, stamps["sum"])
