"""Pending writes: a note in the index of each bulk request that may still be on its way.

A request that its writer gave up on can land at any later time. It names the version of each document that it
replaces, so it fails wherever that document has been written since. That leaves two cases, in which a later
call would not write the document at all: `forget` or `remove_item` cannot find a post that is not stored yet,
and `add` skips a post that is stored just as it was given. Both look at the pending writes, and write those
documents too.

A write that was held up before it left its note cannot be seen that way. So `forget`, `remove_item` and
`sync` also leave a marker, which a late write reads before it goes on.

An import or a sync may overwrite any post, so it is a pending write of every post for as long as it runs.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress

import msgspec

from tagrec_es.errors import StoreError
from tagrec_es.reaction import Kind
from tagrec_es.schema.ids import short_hash
from tagrec_es.stores.cluster.documents import NO_PUBLIC_WORDS, PENDING
from tagrec_es.stores.cluster.search.index import Index
from tagrec_es.stores.cluster.search.queries import doc_values, term
from tagrec_es.stores.cluster.search.replies import binary


class Target(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """One document that a request writes.

    For a post or a reaction, it also tells the user and the item to whoever knows them.
    """

    id: str
    checks: tuple[int, ...] = ()
    kind: Kind | None = None
    """The kind of a reaction."""

    @classmethod
    def of(cls, id_: str, kind: Kind | None, erased_by: Iterable[str | int]) -> Target:
        """Return the target of a post or a reaction, given its owner and its item's hashes."""
        return cls(id_, tuple([_check_value(id_, value) for value in erased_by]), kind)

    def belongs_to(self, owner_or_item: str | int) -> bool:
        """Return whether this is a post or a reaction of that owner or item."""
        return _check_value(self.id, owner_or_item) in self.checks


EVERY_POST = Target("*")
"""The target of a long write."""


def _check_value(post_id: str, owner_or_item: str | int) -> int:
    """Hash a post's owner or item together with its id, so that a pending write holds no trace of either."""
    return short_hash(f"{post_id}{owner_or_item}")


def announce(index: Index, write_id: int, targets: Iterable[Target], server_timeout: str) -> None:
    """Store a pending write. Its request must not be sent unless this succeeds."""
    packed = msgspec.msgpack.encode(list(targets))
    source = {"id": write_id, "flags": [PENDING, NO_PUBLIC_WORDS], "targets": packed}
    index.send("PUT", f"_doc/pending-{write_id}", source, require_alias="true", timeout=server_timeout)


def withdraw(index: Index, write_id: int) -> None:
    """Delete the pending write of a request that can no longer take effect."""
    with suppress(StoreError):  # A pending write that stays behind is harmless.
        index.send("DELETE", f"_doc/pending-{write_id}")


def withdrawal_within(index: Index, write_id: int) -> bytes:
    """Return the bulk action with which a request deletes its own pending write, or nothing if it must not.

    One shard applies a request's actions in order, so the last of them may do that. Several shards work side
    by side, and the pending write could be gone while a post is still on its way.
    """
    is_safe = index.has_one_shard and not index.is_draft
    return b'{"delete":{"_id":"pending-%d"}}\n' % write_id if is_safe else b""


def pending_targets(index: Index) -> Iterator[tuple[int, Target]]:
    """Yield the targets of every write that was pending at the index's last refresh, with its id."""
    for hit in index.scan(term("flags", PENDING), doc_values("targets")):
        for target in msgspec.msgpack.decode(binary(hit.fields.targets), type=list[Target]):
            yield hit.sort[0], target
