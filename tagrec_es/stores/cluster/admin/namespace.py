"""Finds or creates a namespace's index, and follows it when it is rebuilt or restored.

The namespace `blog` is an alias of the index `blog.1`, and serves only to find it. Requests go to a second
alias that only this index has. Once the index is rebuilt or deleted they fail, so they cannot reach an index
that was analysed another way, or create one by accident.
"""

from __future__ import annotations

from contextlib import suppress

from tagrec_es.concurrency.forks import Lock
from tagrec_es.errors import StoreFormatError, StoreUnavailableError
from tagrec_es.schema.analysis import Analysis
from tagrec_es.schema.migration import FORMAT, check_readable
from tagrec_es.settings import Settings
from tagrec_es.stores.cluster.admin.definition import create_index
from tagrec_es.stores.cluster.connection.transport import Transport
from tagrec_es.stores.cluster.search.index import Index, describe_indices, is_ours
from tagrec_es.stores.cluster.search.retrieval import Retriever
from tagrec_es.stores.protocol import StoreMovedError, gone
from tagrec_es.stores.vectorizer import model_named


class ClusterNamespace:
    """One namespace of a cluster, and the index that it was last found to be."""

    def __init__(self, transport: Transport, name: str, settings: Settings) -> None:
        self.transport = transport
        self.name = name
        self.settings = settings
        self.location = f"namespace {name!r} at {transport.location}"
        self.opened: Retriever | None = None
        self._lock = Lock()

    def current(self, *, any_format: bool = False) -> Retriever:
        """Return the index that `open` found, with its caches.

        One in an older format is refused by default.
        """
        if (opened := self.opened) is None:
            raise StoreMovedError(f"{self.location} is gone")
        if opened.index.format < FORMAT and not any_format:
            raise StoreFormatError(opened.index.metadata.analyzer.problem)
        return opened

    def open(self, *, ask: bool = False) -> Index | None:
        """Return the index. Unless `ask` is set, it comes from memory until it has turned out to be gone."""
        opened = self.opened
        # Calls on an index that needs a rebuild fail before they reach the server, and would never see it go.
        if opened and not opened.index.gone and (ask or opened.index.metadata.analyzer.problem):
            with suppress(StoreMovedError):
                opened.index.read_metadata()
        if opened is None or opened.index.gone:
            # This is not under the lock, or each thread would wait out the others' timeouts before its own.
            if index := self.find(self.name):
                index.search([])  # The first search reads the metadata.
            elif opened:
                raise gone(self.location)
            with self._lock:
                if self.opened is opened or self.opened is None:
                    self.opened = Retriever(index) if index else None
                opened = self.opened
        return opened.index if opened else None

    def open_or_create(self) -> Index:
        """Return the index for a write.

        Of several processes that create it at once, all but one find it made.
        """
        name = f"{self.name}.1"
        if not self.open():
            analysis = Analysis.of(self.settings.language, model_named(self.settings.encoder))
            # An alias has one write index at most, so a creator that slept through a rebuild is refused.
            create_index(self.transport, name, self.settings, analysis, {self.name: {"is_write_index": True}})
        if self.open():
            return self.current().index
        if all(
            is_ours(found) and self.name in found["aliases"]
            for found in describe_indices(self.transport, name).values()
        ):
            raise StoreUnavailableError(f"{self.location} is being created")
        raise StoreFormatError(f"the index {name!r} is in the way of {self.location}: choose another")

    def find(self, name: str) -> Index | None:
        """Look up the index that has some name or alias. One that is not ours, or is too new, is refused."""
        if not (found := describe_indices(self.transport, name)):
            return None
        location = f"{name!r} at {self.transport.location}"
        if len(found) != 1 or not all(map(is_ours, found.values())):
            raise StoreFormatError(f"{location} is not a tagrec_es index: choose another namespace")
        [(index_name, description)] = found.items()
        check_readable(location, description["mappings"]["_meta"].get("format"))
        return Index(self.transport, self.name, index_name, description)

    def delete(self) -> None:
        """Delete the namespace's index, and any unfinished copy of it."""
        for name, description in describe_indices(self.transport, f"{self.name}.*").items():
            if is_ours(description):
                self.transport.send("DELETE", f"/{name}")
