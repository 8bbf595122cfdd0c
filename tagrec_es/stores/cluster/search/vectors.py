"""Reads the posts' stored vectors."""

from __future__ import annotations

from collections.abc import Collection

from tagrec_es.concurrency.lockstep import run
from tagrec_es.schema.ids import long_hash
from tagrec_es.schema.retrieval import PostVectors
from tagrec_es.stores.cluster.connection.transport import Json
from tagrec_es.stores.cluster.documents import PRIVATE
from tagrec_es.stores.cluster.search.index import Index, Plan
from tagrec_es.stores.cluster.search.queries import any_of, term, top, where
from tagrec_es.stores.cluster.search.replies import binary

_AT_ONCE = 5_000


def post_vectors(request: PostVectors) -> Plan[dict[int, bytes]]:
    """Answer the request `PostVectors`."""
    own = [] if request.user is None else [term("owner", long_hash(request.user))]
    return _vectors(request.ids, [where(term("flags", PRIVATE), without=own)])


def stored_vectors(index: Index, ids: Collection[int]) -> dict[int, bytes]:
    """Return the vectors of some posts, whoever may see them. An index without an encoder has none."""
    return run(_vectors(ids, []), index.search) if index.metadata.analyzer.analysis.encoder else {}


def _vectors(ids: Collection[int], hidden: list[Json]) -> Plan[dict[int, bytes]]:
    listed, found = list(ids), dict[int, bytes]()
    for start in range(0, len(listed), _AT_ONCE):
        some = listed[start : start + _AT_ONCE]
        [reply] = yield [top(where(any_of("id", some), without=hidden), ["id"], len(some), "vector")]
        found.update((hit.sort[0], binary(hit.fields.vector)) for hit in reply.hits if hit.fields.vector)
    return found
