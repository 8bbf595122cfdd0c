"""A `Lookup` as searches, and their replies as `Evidence`."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tagrec_es.schema.ids import long_hash
from tagrec_es.schema.records import PostRecord
from tagrec_es.stores.cluster import documents
from tagrec_es.stores.cluster.documents import NO_PUBLIC_TAGS, UNTAGGED, records_of
from tagrec_es.stores.cluster.index import Index
from tagrec_es.stores.cluster.matches import Matches, Searches
from tagrec_es.stores.cluster.queries import (
    NEWEST,
    aggregate,
    commonest,
    commonest_of_few,
    term,
    top,
    where,
)
from tagrec_es.stores.cluster.replies import Found
from tagrec_es.stores.cluster.transport import Json
from tagrec_es.stores.evidence import MAX_FETCH, Evidence, Lookup, newest

_OWN_LABELS = 400
"""A user's commonest labels come with the evidence. Rarer ones are asked for by name."""

_MAX_PREFIX = 200  # The server limits a pattern's length.


def gather(index: Index, lookups: Sequence[Lookup], is_tag: Callable[[str], bool]) -> list[Evidence]:
    """One round trip for all, and a second if any needs it. `is_tag` knows some of the public forms."""
    inquiries = [_Inquiry(lookup, index, is_tag) for lookup in lookups]
    for trip in (_Inquiry.first, _Inquiry.second):
        if searches := [(inquiry, *named) for inquiry in inquiries for named in trip(inquiry)]:
            replies = index.search([search for _, _, search in searches])
            for (inquiry, name, _), reply in zip(searches, replies, strict=True):
                inquiry.replies[name] = reply
    return [inquiry.evidence() for inquiry in inquiries]


class _Inquiry:
    def __init__(self, lookup: Lookup, index: Index, is_tag: Callable[[str], bool]) -> None:
        self.replies: dict[str, Found] = {}
        self._lookup = lookup
        self._owner = "" if lookup.user is None else long_hash(lookup.user)
        self._mine = term("owner", self._owner)
        self._matches = Matches(lookup, self._owner, index.transport)
        self._known = set(filter(is_tag, lookup.phrases))

    def first(self) -> Searches:
        lookup, mine = self._lookup, self._mine
        unshown, untagged = term("flags", NO_PUBLIC_TAGS), term("flags", UNTAGGED)
        yield from self._matches.first()
        if self._owner:
            about = self._matches.about_user() | {"labels": commonest("own_labels", _OWN_LABELS)}
            if lookup.phrases:
                about["forms"] = commonest_of_few("own_forms", include=list(lookup.phrases))
            yield "user", aggregate(mine, about)
            if lookup.history:
                yield "history", top(where(mine, without=[untagged]), NEWEST, lookup.history, "own")
        if lookup.same_item and lookup.item is not None:
            query = where(term("item", str(lookup.item)), without=[unshown])
            yield "item", top(query, NEWEST, lookup.same_item, "shared")
        if lookup.same_host and lookup.host:
            host = term("host", lookup.host)
            yield "host", top(where(host, without=[unshown, mine]), NEWEST, lookup.same_host, "shared")
            if self._owner:
                yield "own host", top(where(host, mine, without=[untagged]), NEWEST, lookup.same_host, "own")
        if lookup.same_tags and lookup.tags:
            theirs, own = ({"terms": {field: list(lookup.tags)}} for field in ("tags", "own_tags"))
            yield "tags", top(where(theirs, without=[mine]), NEWEST, lookup.same_tags, "shared")
            if self._owner:
                yield "own tags", top(where(own, mine), NEWEST, lookup.same_tags, "own")
        if forms := [form for form in lookup.phrases if form not in self._known]:
            among = commonest("forms", include=forms)
            yield "forms", aggregate({"terms": {"forms": forms}}, {"forms": among})
        if not (lookup.popular_as_last_resort and lookup.terms):
            yield from self._popular()

    def second(self) -> Searches:
        yield from self._matches.second(self.replies)
        weights = self._matches.weights
        if "popular" not in self.replies and weights and not weights.terms:
            yield from self._popular()

    def evidence(self) -> Evidence:
        lookup, replies = self._lookup, self.replies

        def records(name: str) -> list[PostRecord]:
            return records_of(replies[name].hits) if name in replies else []

        def counts(name: str, aggregation: str) -> dict[str, int]:
            found = replies[name].buckets(aggregation) if name in replies else ()
            return {bucket["key"]: bucket["doc_count"] for bucket in found}

        evidence = Evidence(lookup.user, history=records("history"), same_item=records("item"))
        self._matches.fill(evidence, replies)
        evidence.same_host = newest(records("host") + records("own host"), lookup.same_host)
        evidence.same_tags = newest(records("tags") + records("own tags"), lookup.same_tags)
        evidence.own_usage_is_whole = True
        if self._owner:
            labels = replies["user"].aggregations["labels"]
            evidence.own_usage_is_whole = not labels["sum_other_doc_count"]
            if evidence.own_usage_is_whole:
                documents.add_usage(evidence.own_usage, labels["buckets"])
        if lookup.phrases:
            evidence.mentioned = self._known.union(counts("user", "forms"), counts("forms", "forms"))
        evidence.popular, evidence.own_popular = counts("popular", "tags"), counts("own popular", "tags")
        return evidence

    def _popular(self) -> Searches:
        if not (size := min(self._lookup.popular, MAX_FETCH)):
            return
        prefix = self._lookup.prefix[:_MAX_PREFIX]
        literal = "".join(each if each.isalnum() else "\\" + each for each in prefix)
        pattern = literal + ".*" if prefix else None
        scope: Json = {"prefix": {"tags": prefix}} if prefix else {"match_all": {}}
        yield "popular", aggregate(scope, {"tags": commonest("tags", size, pattern)})
        if self._owner:
            yield "own popular", aggregate(self._mine, {"tags": commonest_of_few("own_tags", size, pattern)})
