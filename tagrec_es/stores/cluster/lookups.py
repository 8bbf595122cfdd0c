"""A `Lookup` as searches, and their replies as `Evidence`."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping

import numpy as np

from tagrec_es import bm25
from tagrec_es.identity import digest
from tagrec_es.stores.cluster import documents
from tagrec_es.stores.cluster.documents import NO_PUBLIC_TAGS, UNTAGGED, cards_of
from tagrec_es.stores.cluster.index import hits
from tagrec_es.stores.cluster.queries import aggregate, buckets, commonest, counting, term, values, where
from tagrec_es.stores.cluster.transport import Json
from tagrec_es.stores.entry import Card
from tagrec_es.stores.evidence import MAX_FETCH, Evidence, Hit, Lookup, best_hits, newest

_CANDIDATES = 100
"""The least number of a user's matches that are rescored."""
_OWN_LABELS = 400
"""A user's commonest labels come with the evidence. Rarer ones are asked for by name."""

_MAX_PREFIX = 200  # The server limits a pattern's length.
NEWEST = [{"time": "desc"}, "number"]
_BEST = ["_score", *NEWEST]


def searches_for(lookup: Lookup, phrases: Collection[str]) -> Iterator[tuple[str, Json]]:
    """Named searches. `phrases` are those of the lookup's that are not yet known to be public tags."""
    owner = "" if lookup.user is None else digest(lookup.user)
    mine, unshown, untagged = term("owner", owner), term("flags", NO_PUBLIC_TAGS), term("flags", UNTAGGED)
    if lookup.community and lookup.terms:
        without = [unshown, mine] if lookup.others_only and owner else [unshown]
        query = _matching("community", "", lookup.terms) | {"must_not": without}
        yield "community", _fetch({"bool": query}, _BEST, lookup.community, "shared")
    if owner:
        prefix = documents.personal_prefix(owner)
        about = {"labels": commonest("own_labels", _OWN_LABELS)}
        if lookup.personal and lookup.own_terms:
            query = _matching("personal", prefix, lookup.own_terms) | {"filter": mine, "must_not": untagged}
            yield (
                "personal",
                _fetch({"bool": query}, _BEST, max(_CANDIDATES, 2 * lookup.personal), "own", "terms"),
            )
            about["frequencies"] = counting(term("personal", prefix + each) for each in lookup.own_terms)
            about["lengths"] = {"stats": {"field": "length"}}
        if lookup.phrases:
            about["forms"] = commonest("own_forms", include=list(lookup.phrases))
        if lookup.popular:
            about["popular"] = _popular("own_tags", lookup)
        yield "user", aggregate(mine, about)
        if lookup.history:
            yield "history", _fetch(where(mine, without=[untagged]), NEWEST, lookup.history, "own")
    if lookup.same_item and lookup.item is not None:
        query = where(term("item", str(lookup.item)), without=[unshown])
        yield "item", _fetch(query, NEWEST, lookup.same_item, "shared")
    if lookup.same_host and lookup.host:
        host = term("host", lookup.host)
        yield "host", _fetch(where(host, without=[unshown, mine]), NEWEST, lookup.same_host, "shared")
        if owner:
            yield "own host", _fetch(where(host, mine, without=[untagged]), NEWEST, lookup.same_host, "own")
    if lookup.same_tags and lookup.tags:
        keys = list(lookup.tags)
        yield (
            "tags",
            _fetch(where({"terms": {"tags": keys}}, without=[mine]), NEWEST, lookup.same_tags, "shared"),
        )
        if owner:
            yield (
                "own tags",
                _fetch(where({"terms": {"own_tags": keys}}, mine), NEWEST, lookup.same_tags, "own"),
            )
    if phrases:
        forms = list(phrases)
        yield "forms", aggregate({"terms": {"forms": forms}}, {"forms": commonest("forms", include=forms)})
    if lookup.popular:
        scope = {"prefix": {"tags": lookup.prefix[:_MAX_PREFIX]}} if lookup.prefix else {"match_all": {}}
        yield "popular", aggregate(scope, {"popular": _popular("tags", lookup)})


def evidence_from(lookup: Lookup, replies: Mapping[str, Json], score_scale: float) -> Evidence:
    def cards(name: str, field: str) -> list[Card]:
        return cards_of(hits(replies[name]), field) if name in replies else []

    evidence = Evidence(lookup.user, history=cards("history", "own"), same_item=cards("item", "shared"))
    if "community" in replies:
        found = zip(cards("community", "shared"), hits(replies["community"]), strict=True)
        evidence.community = [Hit(card, hit["sort"][0] / score_scale) for card, hit in found]
    if "personal" in replies:
        evidence.personal = _rescored(lookup, hits(replies["personal"]), replies["user"])
    evidence.same_host = newest(cards("host", "shared") + cards("own host", "own"), lookup.same_host)
    evidence.same_tags = newest(cards("tags", "shared") + cards("own tags", "own"), lookup.same_tags)
    evidence.own_usage_is_whole = True
    if "user" in replies:
        labels = replies["user"]["aggregations"]["labels"]
        evidence.own_usage_is_whole = not labels["sum_other_doc_count"]
        if evidence.own_usage_is_whole:
            documents.add_usage(evidence.own_usage, labels["buckets"])
    named = [replies[name] for name in ("user", "forms") if name in replies and lookup.phrases]
    evidence.mentioned = {bucket["key"] for reply in named for bucket in buckets(reply, "forms")}
    if lookup.popular:
        evidence.popular, evidence.own_popular = (
            {each["key"]: each["doc_count"] for each in buckets(replies[name], "popular")}
            if name in replies
            else {}
            for name in ("popular", "user")
        )
    return evidence


def _rescored(lookup: Lookup, candidates: list[Json], user: Json) -> list[Hit]:
    """The server scored with the whole field's post count and mean length. These are the user's own."""
    lengths = user["aggregations"]["lengths"]
    frequencies = [bucket["doc_count"] for bucket in buckets(user, "frequencies")]
    if not candidates or not lengths["count"]:
        return []
    width = len(lookup.own_terms)
    columns = {each: column for column, each in enumerate(lookup.own_terms)}
    posts = [documents.terms_of(hit) for hit in candidates]
    cells = [
        row * width + columns[each] for row, terms in enumerate(posts) for each in terms if each in columns
    ]
    counts = np.bincount(cells, minlength=len(posts) * width).reshape(-1, width)
    weights = bm25.idf(frequencies, lengths["count"]) * list(lookup.own_terms.values())
    scores = bm25.saturation(counts, [[len(terms)] for terms in posts], lengths["avg"]) @ weights
    return best_hits(cards_of(candidates, "own"), scores, lookup.personal)


def _matching(field: str, prefix: str, terms: Mapping[str, float]) -> Json:
    clauses = [term(field, {"value": prefix + each, "boost": weight}) for each, weight in terms.items()]
    return {"should": clauses, "minimum_should_match": 1}


def _fetch(query: Json, sort: object, size: int, *fields: str) -> Json:
    return {"query": query, "sort": sort, "size": min(size, MAX_FETCH), "track_total_hits": False} | values(
        *fields
    )


def _popular(field: str, lookup: Lookup) -> Json:
    literal = "".join(each if each.isalnum() else "\\" + each for each in lookup.prefix[:_MAX_PREFIX])
    return commonest(field, min(lookup.popular, MAX_FETCH), literal + ".*" if literal else None)
