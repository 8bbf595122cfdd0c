"""Copies a namespace into a new index, and swaps the two in one step. This also upgrades an older format.

The old index refuses writes meanwhile. Each run has a draft index of its own, and starts by deleting the
drafts of other runs, without which they can neither swap nor let writes in again. So running it again is
safe, whether the earlier run is dead or only seems to be.
"""

from __future__ import annotations

import secrets
import time
from collections.abc import Mapping
from contextlib import suppress
from itertools import chain
from typing import Any

from tagrec_es.errors import StoreError, StoreUnavailableError
from tagrec_es.post import Post
from tagrec_es.reaction import KINDS
from tagrec_es.results import Progress
from tagrec_es.schema.analysis import Analysis
from tagrec_es.schema.arrival import EARLIEST_STAMP
from tagrec_es.schema.artifacts import upgrade_artifact
from tagrec_es.schema.changes import Outcome
from tagrec_es.schema.migration import copy_of, report_merges
from tagrec_es.schema.reactions import ReactionChange
from tagrec_es.settings import Settings
from tagrec_es.stores.cluster import write_ids
from tagrec_es.stores.cluster.admin.definition import create_index, layout_of
from tagrec_es.stores.cluster.admin.namespace import ClusterNamespace
from tagrec_es.stores.cluster.connection.transport import Json, ServerError
from tagrec_es.stores.cluster.search.index import Index, describe_indices
from tagrec_es.stores.cluster.search.posts import EVERY_POST, all_posts
from tagrec_es.stores.cluster.search.queries import aggregate
from tagrec_es.stores.cluster.search.reactions import stored_reactions
from tagrec_es.stores.cluster.search.stripped import Artifact, read_stripped
from tagrec_es.stores.cluster.write import edits
from tagrec_es.stores.cluster.write.bulk import refresh
from tagrec_es.stores.cluster.write.reactions import ReactionBatch
from tagrec_es.stores.cluster.write.writer import vectors_for
from tagrec_es.stores.ingest import batched
from tagrec_es.stores.protocol import RETENTION, StoreMovedError, overtaken
from tagrec_es.stores.retrying import retrying
from tagrec_es.stores.vectorizer import Vectorizer, analysis_after


class Rebuild:
    """One run of `reindex`."""

    def __init__(self, namespace: ClusterNamespace) -> None:
        self._namespace = namespace
        self._transport = namespace.transport
        self._retries = namespace.settings.retries
        self._old = namespace.current(any_format=True).index
        # The name has no hyphen of its own, or `logs-site` would match the data-stream template `logs-*-*`.
        self._draft = f"{self._old.successor}_{secrets.token_hex(4)}"
        self._owns_block = False
        self._merges: list[Outcome] = []

    def run(self, layout: Mapping[str, Any], progress: Progress) -> int:
        """Rebuild the namespace with some changes to its layout, and return its number of posts."""
        description = self._old.describe()
        analysis = analysis_after(self._old.metadata.analyzer.analysis, layout)
        try:
            try:
                new = self._start(Settings(**layout_of(description) | dict(layout)), analysis, description)
                copied = self._copy(new, progress)
            except BaseException:
                self._give_up()
                raise
            self._swap()  # If this fails it may yet take effect, so writes stay refused.
        except (StoreMovedError, ServerError) as error:
            if isinstance(error, ServerError) and error.kind != "index_not_found_exception":
                raise
            raise overtaken(self._namespace.location) from error
        self._old.gone = True
        return copied - report_merges(self._namespace.location, self._merges)

    def _start(self, settings: Settings, analysis: Analysis, old_description: Json) -> Index:
        retrying(self._retries, lambda: create_index(self._transport, self._draft, settings, analysis, {}))
        # The "add" changes nothing, but it fails the whole step if one of the drafts has just been swapped
        # in.
        still_old = {"add": {"index": self._old.name, "alias": self._old.alias}}
        if others := [name for name in self._old.drafts() if name != self._draft]:
            self._manage("POST", "/_aliases", {"actions": [still_old, {"remove_index": {"indices": others}}]})
        was_blocked = old_description["settings"]["index"].get("blocks", {}).get("write") == "true"
        self._owns_block = bool(others) or not was_blocked
        # This waits for the writes that are under way.
        self._manage("PUT", f"/{self._old.name}/_block/write")
        if new := retrying(self._retries, lambda: self._namespace.find(self._draft)):
            return new
        raise StoreMovedError(f"{self._draft} is gone")

    def _copy(self, new: Index, progress: Progress) -> int:
        old, retries, copied = self._old, self._retries, 0
        total, latest_write = self._contents(old)
        progress("Reindexing posts", 0, total)
        clock = write_ids.Clock(new.now, max_age=RETENTION)  # Nobody follows a draft.
        vectorizer = Vectorizer(None, lambda done: progress("Reindexing posts", done, total))
        intact = (post for _, post in all_posts(old, None, retries=retries))
        for changes in batched(map(copy_of, chain(intact, read_stripped(old, Post, retries)))):
            vectors = vectors_for(changes, vectorizer, new, old, retries)
            if vectorizer.error:
                raise vectorizer.error
            batch = edits.PostBatch(new, changes, vectors, EARLIEST_STAMP)
            for outcome in batch.write(retries, clock, time.monotonic()):
                if isinstance(outcome, str):
                    raise StoreError(f"a post of {self._namespace.location} could not be copied: {outcome}")
                if outcome.before:
                    self._merges.append(outcome)
            copied += len(changes)
            progress("Reindexing posts", copied, total)
        for some in batched(
            ReactionChange(one.id, one) for one in stored_reactions(old, None, KINDS, retries)
        ):
            ReactionBatch(new, some).write(retries, clock, time.monotonic())
        for name, value in read_stripped(old, Artifact, retries):
            edits.save_artifact(new, name, upgrade_artifact(old.format, name, value), retries)
        for name in retrying(retries, old.artifact_names):
            if artifact := old.artifact(name):
                edits.save_artifact(new, name, artifact, retries)
        if self._contents(old) != (total, latest_write):
            raise StoreError(f"{self._namespace.location} changed while it was copied: run `reindex` again")
        if (found := self._contents(new)[0] + len(self._merges)) != total:
            raise StoreError(
                f"only {found:,} of the {total:,} posts of {self._namespace.location} could be copied, so it "
                "was left as it is"
            )
        return copied

    def _swap(self) -> None:
        alias = {"index": self._draft, "alias": self._namespace.name, "is_write_index": True}
        actions = [{"add": alias}, {"remove_index": {"index": self._old.name}}]
        try:
            self._manage("POST", "/_aliases", {"actions": actions})
        except ServerError:
            # An earlier try may have done it.
            if self._draft not in describe_indices(self._transport, self._namespace.name):
                raise

    def _give_up(self) -> None:
        """Let writes in again. If that fails the draft stays, which tells writers why they are refused."""
        with suppress(StoreError):
            if self._owns_block:  # Naming the draft makes this fail if another run has taken over.
                self._transport.send(
                    "PUT", f"/{self._old.name},{self._draft}/_settings", {"index.blocks.write": None}
                )
            self._transport.send("DELETE", f"/{self._draft}")

    def _contents(self, index: Index) -> tuple[int, float | None]:
        """Return the number of posts and their latest write id. Any write would change one of the two."""
        refresh(index, self._retries)
        search = aggregate(EVERY_POST, {"write_ids": {"stats": {"field": index.fields.write_id}}})
        stats = retrying(self._retries, lambda: index.search([search]))[0].aggregations["write_ids"]
        return stats["count"], stats["max"]

    def _manage(self, method: str, path: str, body: Json | None = None) -> None:
        def attempt() -> None:
            reply = self._transport.send(method, path, body)
            if not reply["acknowledged"] or any("exception" in index for index in reply.get("indices", ())):
                raise StoreUnavailableError(f"not every node of {self._namespace.location} answered")

        retrying(self._retries, attempt)
