"""Reads the stored reactions."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from tagrec_es.reaction import KINDS, Kind
from tagrec_es.schema.ids import long_hash
from tagrec_es.schema.reactions import StoredReaction, decode_reaction
from tagrec_es.stores.cluster.connection.transport import Json
from tagrec_es.stores.cluster.search.index import Index
from tagrec_es.stores.cluster.search.queries import any_of, exists, term, where
from tagrec_es.stores.cluster.search.stripped import read_stripped


def reactions_of(index: Index, user: str | None, kinds: Collection[Kind] = KINDS) -> Json:
    """Return a query for a user's reactions of some kinds, or everybody's."""
    field = index.fields.reaction_owner
    owned = exists(field) if user is None else term(field, long_hash(user))
    others = [kind for kind in KINDS if kind not in kinds]
    return where(owned, without=[any_of("reaction.kind", others)]) if others else owned


def stored_reactions(
    index: Index, user: str | None, kinds: Collection[Kind], retries: int = 0
) -> Iterator[StoredReaction]:
    """Yield a user's reactions of some kinds, or everybody's. The index may be in any format."""
    hits = index.scan(reactions_of(index, user, kinds), {"_source": ["value"]}, retries=retries)
    intact = (decode_reaction(hit.source["value"]) for hit in hits)
    for reactions in (intact, read_stripped(index, StoredReaction, retries)):
        yield from (one for one in reactions if one.kind in kinds and user in (None, one.user))
