"""How many posts hold each term: exact counts, without deleted posts, in one round trip."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from tagrec_es.identity import digest
from tagrec_es.stores.cluster.documents import personal_prefix
from tagrec_es.stores.cluster.index import Index
from tagrec_es.stores.cluster.queries import aggregate, buckets, counting, exists, term
from tagrec_es.stores.cluster.transport import Json
from tagrec_es.stores.evidence import Frequencies


def read_frequencies(
    index: Index, queries: Sequence[tuple[str | None, Collection[str]]]
) -> list[tuple[Frequencies, Frequencies]]:
    searches = []
    for user, terms in queries:
        searches.append(_counts({"match_all": {}}, "community", "", terms))
        if user is not None:
            owner = digest(user)
            searches.append(_counts(term("owner", owner), "personal", personal_prefix(owner), terms))
    replies = iter(index.search(searches))
    return [
        (_read(next(replies), terms), Frequencies() if user is None else _read(next(replies), terms))
        for user, terms in queries
    ]


def _counts(scope: Json, field: str, prefix: str, terms: Collection[str]) -> Json:
    return aggregate(
        scope, {"counts": counting([exists(field), *(term(field, prefix + each) for each in terms)])}
    )


def _read(reply: Json, terms: Collection[str]) -> Frequencies:
    posts, *counts = (bucket["doc_count"] for bucket in buckets(reply, "counts"))
    return Frequencies(posts, dict(zip(terms, counts, strict=True)))
