"""Each kind of write, as edits of documents: changing posts, deleting, and saving artifacts."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from msgspec import Struct

from tagrec_es.errors import StoreError
from tagrec_es.meaning.vectors import vector_of
from tagrec_es.post import Post
from tagrec_es.schema.arrival import Arrival
from tagrec_es.schema.artifacts import ON_DEMAND
from tagrec_es.schema.changes import Change, Outcome, apply_changes, arrival_after
from tagrec_es.schema.ids import long_hash
from tagrec_es.schema.records import IndexedPost, index_post, index_posts, overriding_ids
from tagrec_es.schema.search import labels_of
from tagrec_es.stores.cluster import documents, write_ids
from tagrec_es.stores.cluster.connection.transport import Json
from tagrec_es.stores.cluster.search.index import Index
from tagrec_es.stores.cluster.search.queries import either, term, where
from tagrec_es.stores.cluster.write.bulk import BulkWrite, Decision, Edit, conditional_header
from tagrec_es.stores.cluster.write.ordering import WriteStart
from tagrec_es.stores.cluster.write.pending import Target
from tagrec_es.stores.protocol import RETENTION
from tagrec_es.stores.retrying import write_began

_PURGED_AT_ONCE = 5_000


class Deleted(NamedTuple):
    """How many posts and how many reactions were deleted."""

    posts: int
    reactions: int


class PostBatch:
    """A batch of changes, analysed for one index. That takes CPU time, and `write` then mostly waits."""

    def __init__(
        self, index: Index, changes: Sequence[Change], vectors: Mapping[bytes, bytes], stamp: int
    ) -> None:
        """`vectors` is what a `Vectorizer` made for the posts. Those that are new arrive with `stamp`."""
        self._stamp = stamp
        self.index = index
        self.changes = changes
        self._vectors = vectors
        self.expects_new = False
        """Whether the store probably has none of the posts, so that reading them first would be wasted."""
        self.were_new = False
        """Whether the write found none of the posts in the store."""
        self.indexed = index_posts((change.post for change in changes), index.metadata.analyzer)
        self.positions: dict[str, tuple[int, ...]] = {}
        """The positions of each post's changes in the batch, by the post's id."""
        for position, indexed in enumerate(self.indexed):
            self.positions[indexed.id] = (*self.positions.get(indexed.id, ()), position)
        self._edits = list(map(self._edit, self.positions.values()))

    def write(
        self,
        retries: int,
        clock: write_ids.Clock,
        began: float | WriteStart,
        stop: threading.Event | None = None,
    ) -> list[Outcome | str]:
        """Apply the changes, and return the outcome of each, or why the server refused it."""
        bulk = BulkWrite(self.index, self._edits, "post,arrival,vector", clock, began)
        creates_all = self.expects_new and all(
            not change.revise or change.revise(None) for change in self.changes
        )
        bulk.run(retries, stop, expects_new=creates_all)
        self.were_new = not any(bulk.before.values())
        results: dict[int, Outcome | str] = {}
        for id_, positions in self.positions.items():
            if id_ in bulk.refused:
                results |= dict.fromkeys(positions, bulk.refused[id_])
            elif id_ in bulk.overridden and isinstance(began, WriteStart):
                results |= dict.fromkeys(positions, Outcome(_post_in(bulk.before[id_]), None))
            else:
                _, outcomes = apply_changes(
                    map(self.changes.__getitem__, positions), _post_in(bulk.before[id_])
                )
                results.update(zip(positions, outcomes, strict=True))
        return [results[position] for position in range(len(self.changes))]

    def _edit(self, positions: Sequence[int]) -> Edit:
        indexed = self.indexed[positions[-1]]
        target = Target.of(indexed.id, None, indexed.erased_by)
        changes = tuple(map(self.changes.__getitem__, positions))
        vector = vector_of(
            changes[-1].post, self.index.metadata.analyzer.analysis.encoder, self._vectors, None
        )
        arrival = arrival_after(None, changes[-1], Outcome(None, changes[-1].post), self._stamp)
        labels = labels_of(changes[-1].post, self.index.metadata.analyzer)
        document = documents.post_document(changes[-1].post, indexed, vector, arrival, labels)
        decider = _PostDecider(
            self.index, changes, self._vectors, self._stamp, indexed, document, vector, arrival
        )
        return Edit(target, decider, overriding_ids(changes[-1].post, indexed))


class _PostDecider(Struct, frozen=True, gc=False):
    """Decides what the changes to one post write in the place of its stored document."""

    index: Index
    changes: tuple[Change, ...]
    vectors: Mapping[bytes, bytes]
    stamp: int
    indexed: IndexedPost
    prepared: bytes
    """The document of the last change's post, as it was given."""
    prepared_vector: bytes | None
    prepared_arrival: Arrival | None

    def __call__(self, source: Json) -> Decision | None:
        stored, document = _post_in(source), self.prepared
        post, outcomes = apply_changes(self.changes, stored)
        if post is None:
            return None
        analyzer, stored_vector = self.index.metadata.analyzer, documents.vector_in(source)
        vector = vector_of(post, analyzer.analysis.encoder, self.vectors, stored_vector)
        arrival = stored_arrival = documents.arrival_in(source)
        for change, outcome in zip(self.changes, outcomes, strict=True):
            arrival = arrival_after(arrival, change, outcome, self.stamp)
        is_as_given = post is self.changes[-1].post
        if not is_as_given or (vector, arrival) != (self.prepared_vector, self.prepared_arrival):
            indexed = self.indexed if is_as_given else index_post(post, analyzer)
            document = documents.post_document(post, indexed, vector, arrival, labels_of(post, analyzer))
        is_stored = post == stored and (vector or None) == stored_vector and arrival == stored_arrival
        gives_way = all(change.gives_way for change in self.changes)
        # Writing a private post again stamps it, so that an earlier write that was held up cannot publish it.
        skippable = is_stored and (gives_way or not (post.private or post.private_tags))
        if all(change.is_partial for change in self.changes):
            # Only a partial change stores when the whole post was last given.
            replaced_at: int = source.get("replaced_at") or source.get("requested_at") or 0
            document = b'{"replaced_at":%d,%b' % (replaced_at, document[1:])
        return Decision(document, skippable, gives_way)


def _post_in(source: Json) -> Post | None:
    return documents.post_in(source) if "post" in source else None


def delete(index: Index, ids: Iterable[str], retries: int, began: float | WriteStart | None) -> Deleted:
    """Put a tombstone under each id. With None for `began`, that replaces whatever it finds."""
    bulk = _overwrite(
        index, map(_deletion, ids), f"post_bytes,value,{documents.NEVER_PUBLIC}", retries, began
    )
    # A small write counts what it found, also if a later write then took the document's place.
    skipped = bulk.overridden if isinstance(began, WriteStart) else ()
    found = [source for id_, source in bulk.before.items() if id_ not in skipped]
    return Deleted(
        sum("post_bytes" in source for source in found), sum("value" in source for source in found)
    )


def save_artifact(index: Index, name: str, value: str, retries: int, start: WriteStart | None = None) -> bool:
    """Keep an artifact under a name, unless a later one is there, and return whether that was done."""
    edit = _artifact_edit(name, lambda _: value)
    return not _overwrite(index, [edit], "post_bytes", retries, start or write_began()).overridden


def update_artifact(index: Index, name: str, change: Callable[[str], str], retries: int) -> None:
    """Do what `Store.update` describes. The change builds on any later one, but gives way to an erasure."""
    edit, began = _artifact_edit(name, change), write_began()
    while (bulk := _overwrite(index, [edit], "value", retries, began)).overridden:
        if not bulk.before[edit.target.id].get("value"):
            return
        began = time.monotonic()


def _artifact_edit(name: str, change: Callable[[str], str]) -> Edit:
    def decide(source: Json) -> Decision:
        value, is_on_demand = change(source.get("value", "")), name.startswith(ON_DEMAND)
        if is_on_demand and not value:  # No process follows it, so its place may expire.
            return Decision(documents.tombstone(long_hash(name)))
        return Decision(documents.artifact_document(name, value), never_public=is_on_demand)

    return Edit(Target(documents.ARTIFACT_PREFIX + name), decide)


def _deletion(id_: str) -> Edit:
    tombstone = documents.tombstone(id_)
    return Edit(
        Target(id_), lambda source: Decision(tombstone, never_public=documents.NEVER_PUBLIC in source)
    )


def _overwrite(
    index: Index, edits: Iterable[Edit], reads: str, retries: int, began: float | WriteStart | None
) -> BulkWrite:
    bulk = BulkWrite(
        index, list(edits), reads, write_ids.Clock(index.now, max_age=write_ids.MAX_FLIGHT), began
    )
    bulk.run(retries)
    for reason in bulk.refused.values():
        raise StoreError(reason)
    return bulk


def purge_expired(index: Index) -> None:
    """Delete some of the tombstones and pending writes that are older than `RETENTION`."""
    oldest = write_ids.write_id_before(index.now(), RETENTION)
    expired = [
        where(term("flags", documents.TOMBSTONE), {"range": {"write_id": {"lt": oldest}}}),
        where(term("flags", documents.PENDING), {"range": {"id": {"lt": oldest}}}),
    ]
    hits = index.scan(either(*expired), {"_source": False, "seq_no_primary_term": True})
    headers = (
        conditional_header(b"delete", hit.id, hit.seq_no, hit.primary_term)
        for hit in islice(hits, _PURGED_AT_ONCE)
    )
    if body := b"".join(header + b"\n" for header in headers):
        # A tombstone whose deletion fails has become a post again.
        index.send("POST", "_bulk", body, filter_path="errors", refresh="true")
