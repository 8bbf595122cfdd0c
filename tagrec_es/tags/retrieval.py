"""How tag code reads from a store without holding one.

Code that needs the store is a generator. It yields a list of requests, and is sent the list of their results:

    def newest_tags(user: str) -> Retrieval[tuple[str, ...]]:
        [posts] = yield [UserPosts(user, limit=1)]
        return posts[0].tags if posts else ()

`run_together` advances many such generators side by side, so that a batch of queries shares its round trips.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from operator import add
from typing import Any, Protocol, TypeVar

from msgspec import structs

from tagrec_es.concurrency.lockstep import run, together
from tagrec_es.schema.records import PostRecord
from tagrec_es.schema.retrieval import Hit, Matches, Request, Retrieval, SimilarPosts, SiteMatches, TagCounts
from tagrec_es.tags.query import TagFilters

T = TypeVar("T")

# With `min_users`, one person's many posts must not push everybody else's out of the community's hits.
_HITS_OF_ONE_USER = 3
_OVERFETCH = 5
"""How many times the wanted number of hits are fetched, so that enough remain after the per-user cap."""


class Retriever(Protocol):
    """Answers requests, from the store or from the caller's view."""

    def retrieve(self, requests: Sequence[Request[Any]]) -> list[Any]:
        """Answer each request, in order."""


def run_together(retriever: Retriever, retrievals: Sequence[Retrieval[T]]) -> list[T]:
    """Run retrievals to their ends and return their values. Each round makes one call."""
    return run(together(*retrievals), retriever.retrieve)


def filtered(retrieval: Retrieval[T], filters: TagFilters) -> Retrieval[tuple[T, list[PostRecord]]]:
    """Run a retrieval with the per-user cap, the aliases and the blocks applied to every result.

    Return its value and all the posts that it received. No method can forget these filters, since the
    service puts this function between each method and the store.
    """
    capped = filters.min_users > 1
    received: list[PostRecord] = []
    results: Any = None
    while True:
        try:
            requests = retrieval.send(results)
        except StopIteration as finished:
            return finished.value, received
        if capped:
            results = yield list(map(_overfetched, requests))
            results = list(map(_capped, requests, results))
        else:
            results = yield requests
        if filters.renames:
            targets = {key: to for key in _tags_in(results) if (to := filters.counted_as(key)) != key}
            results = [with_tags_replaced(result, targets) for result in results]
        received += posts_in(results)


def posts_in(results: Iterable[object]) -> list[PostRecord]:
    """Return the posts in the results of some requests. A result that is a sequence is one of posts."""
    posts: list[PostRecord] = []
    for result in results:
        if isinstance(result, Matches):
            posts += [hit.record for hit in (*result.community, *result.personal)]
        elif isinstance(result, SiteMatches):
            posts += result.posts
        elif isinstance(result, Sequence):
            posts += result
    return posts


def _tags_in(results: Sequence[object]) -> set[str]:
    counts = [result for result in results if isinstance(result, TagCounts)]
    on_posts = {key for post in posts_in(results) for key in post.tags}
    return on_posts.union(*(count.public for count in counts), *(count.own for count in counts))


def _overfetched(request: Request[Any]) -> Request[Any]:
    if isinstance(request, SimilarPosts):
        return replace(request, community=_OVERFETCH * request.community)
    return request


def _capped(request: Request[Any], result: Any) -> Any:
    if not isinstance(request, SimilarPosts):
        return result
    hits_by_user: Counter[int] = Counter()
    kept = []
    for hit in result.community:
        hits_by_user[hit.record.user] += 1
        if hits_by_user[hit.record.user] <= _HITS_OF_ONE_USER:
            kept.append(hit)
    return replace(result, community=kept[: request.community])


def with_tags_replaced(result: Any, targets: Mapping[str, str | None]) -> Any:
    """Return a request's result with each tag that is a key of `targets` counted as its value.

    A tag whose value is None is left out, and so is a hit that has no other tag.
    """

    def in_record(record: PostRecord) -> PostRecord:
        if targets.keys().isdisjoint(record.tags):
            return record
        tags = dict.fromkeys(targets.get(key, key) for key in record.tags)
        return structs.replace(
            record, tags=tuple(filter(None, tags)), spellings=record.spellings or record.tags
        )

    def in_hits(hits: Sequence[Hit]) -> list[Hit]:
        records = ((in_record(hit.record), hit) for hit in hits)
        return [
            Hit(record, hit.score, hit.terms) for record, hit in records if record.tags or not hit.record.tags
        ]

    def in_counts(counts: Mapping[str, int], combine: Callable[[int, int], int]) -> Mapping[str, int]:
        if targets.keys().isdisjoint(counts.keys()):
            return counts
        merged: dict[str, int] = {}
        for key, count in counts.items():
            if target := targets.get(key, key):
                merged[target] = combine(merged.get(target, 0), count)
        return merged

    match result:
        case _ if not targets:
            return result
        case Matches():
            return replace(result, community=in_hits(result.community), personal=in_hits(result.personal))
        case SiteMatches():
            return replace(result, posts=list(map(in_record, result.posts)))
        case TagCounts(public, own, people):
            return TagCounts(in_counts(public, add), in_counts(own, add), in_counts(people, max))
        case Sequence():
            return list(map(in_record, result))
    return result
