"""Copies a namespace into a new index, and swaps the two in one step.

The old index refuses writes meanwhile. Each run has a draft of its own, and starts by deleting the others',
without which they can neither swap nor let writes in again. So running it again is safe, whether the earlier
run is dead or only seems so.
"""

from __future__ import annotations

import re
import secrets
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from tagrec_es.errors import StoreError, StoreUnavailableError
from tagrec_es.results import Progress
from tagrec_es.schema.records import index_post
from tagrec_es.settings import Settings
from tagrec_es.stores.batches import batched
from tagrec_es.stores.cluster import documents, writer
from tagrec_es.stores.cluster.definition import definition, is_ours, layout_of
from tagrec_es.stores.cluster.index import Index
from tagrec_es.stores.cluster.namespace import Namespace
from tagrec_es.stores.cluster.queries import aggregate, exists
from tagrec_es.stores.cluster.transport import Json, ServerError
from tagrec_es.stores.protocol import StoreMovedError, overtaken
from tagrec_es.stores.retrying import retrying


def drafts(namespace: Namespace, index: Index) -> list[str]:
    """The unfinished successors of an index."""
    prefix = _draft_prefix(namespace, index)
    return [
        name
        for name, description in namespace.describe(f"{prefix}*").items()
        if re.fullmatch("[0-9a-f]{8}", name.removeprefix(prefix)) and is_ours(description)
    ]


class Rebuild:
    def __init__(self, namespace: Namespace) -> None:
        self._namespace = namespace
        self._retries = namespace.settings.retries
        self._old = namespace.current[0]
        self._draft = _draft_prefix(namespace, self._old) + secrets.token_hex(4)
        self._alone = False

    def run(self, changes: Mapping[str, Any], progress: Progress) -> int:
        layout = layout_of(self._old.describe()) | dict(changes)
        try:
            try:
                new = self._start(Settings(**layout))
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
        return copied

    def _start(self, settings: Settings) -> Index:
        body = definition(self._draft, settings)
        try:
            self._manage("PUT", f"/{self._draft}", body)
        except ServerError as error:
            if error.kind != "resource_already_exists_exception":  # That is an earlier try's work.
                raise
        # The "add" changes nothing, but fails the whole step if one of the drafts has just been swapped in.
        still_old = {"add": {"index": self._old.name, "alias": self._old.alias}}
        if others := [name for name in drafts(self._namespace, self._old) if name != self._draft]:
            self._manage("POST", "/_aliases", {"actions": [still_old, {"remove_index": {"indices": others}}]})
        self._alone = True
        self._manage("PUT", f"/{self._old.name}/_block/write")  # It waits for the writes under way.
        return Index(self._namespace.transport, self._draft, body)

    def _copy(self, new: Index, progress: Progress) -> int:
        old, copied = self._old, 0
        before = self._contents(old)
        progress("Reindexing posts", 0, before["count"])
        found = old.scan(exists("owner"), documents.POST, retries=self._retries)
        for posts in batched(map(documents.post_of, found)):
            batch = [documents.post_document(post, index_post(post, new.catalog.analyzer)) for post in posts]
            copied += len(writer.write_all(new, batch, self._retries))
            progress("Reindexing posts", copied, before["count"])
        retrying(self._retries, old.read_catalog)
        for name in old.catalog.assets:
            if (asset := old.asset(name)) is not None:
                writer.write_all(new, [documents.asset_document(name, asset)], self._retries)
        if self._contents(new)["count"] != before["count"] or self._contents(old) != before:
            raise StoreError(f"{self._namespace.location} changed while it was copied: run `reindex` again")
        return copied

    def _swap(self) -> None:
        alias = {"index": self._draft, "alias": self._namespace.name, "is_write_index": True}
        actions = [{"add": alias}, {"remove_index": {"index": self._old.name}}]
        try:
            self._manage("POST", "/_aliases", {"actions": actions})
        except ServerError:
            if self._draft not in self._namespace.describe(self._namespace.name):  # Or an earlier try did it.
                raise

    def _give_up(self) -> None:
        send = self._namespace.transport.send
        if self._alone:
            with suppress(StoreError):  # Naming the draft makes this fail if another run has taken over.
                send("PUT", f"/{self._old.name},{self._draft}/_settings", {"index.blocks.write": None})
        with suppress(StoreError):
            send("DELETE", f"/{self._draft}")

    def _contents(self, index: Index) -> Json:
        """The number of posts, and figures that any write would change."""
        writer.refresh(index, self._retries)
        search = aggregate(exists("owner"), {"stamps": {"stats": {"field": "stamp"}}})
        stamps = retrying(self._retries, lambda: index.search([search]))[0].aggregations["stamps"]
        return {"count": stamps["count"], "latest": stamps["max"]}

    def _manage(self, method: str, path: str, body: Json | None = None) -> None:
        def attempt() -> None:
            reply = self._namespace.transport.send(method, path, body)
            if not reply["acknowledged"] or any("exception" in each for each in reply.get("indices", ())):
                raise StoreUnavailableError(f"not every node of {self._namespace.location} answered")

        retrying(self._retries, attempt)


def _draft_prefix(namespace: Namespace, index: Index) -> str:
    generation = re.search(r"\.(\d+)", index.name)
    return f"{namespace.name}.{int(generation[1]) + 1 if generation else 1}-"
