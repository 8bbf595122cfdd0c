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
    # Elasticsearch answers an aggregation of filters from its term dictionary. OpenSearch tries each filter
    # on every post, but has that shortcut for the hit count of a lone query.
    one_by_one = index.transport.server.startswith("OpenSearch")
    searches: list[Json] = []
    for user, terms in queries:
        if one_by_one:
            wanted = _wanted("community", "", terms)
            searches += [{"query": each, "size": 0, "track_total_hits": True} for each in wanted]
        else:
            searches.append(_counts({"match_all": {}}, "community", "", terms))
        if user is not None:
            owner = digest(user)
            searches.append(_counts(term("owner", owner), "personal", personal_prefix(owner), terms))
    counts = (count for reply in index.search(searches) for count in _counts_in(reply))

    def read(terms: Collection[str]) -> Frequencies:
        return Frequencies(next(counts), {each: next(counts) for each in terms})

    return [(read(terms), Frequencies() if user is None else read(terms)) for user, terms in queries]


def _wanted(field: str, prefix: str, terms: Collection[str]) -> list[Json]:
    return [exists(field), *(term(field, prefix + each) for each in terms)]


def _counts(scope: Json, field: str, prefix: str, terms: Collection[str]) -> Json:
    return aggregate(scope, {"counts": counting(_wanted(field, prefix, terms))})


def _counts_in(reply: Json) -> list[int]:
    if "aggregations" in reply:
        return [bucket["doc_count"] for bucket in buckets(reply, "counts")]
    return [reply["hits"]["total"]["value"]]
