"""Finds or creates a namespace's index, and follows it when it is rebuilt.

The namespace `blog` is an alias of the index `blog.1`, and serves only to find it. Requests go to a second
alias that is this index's alone. Once the index is rebuilt or deleted they fail, and cannot reach an
index that was analysed another way, or create one by accident.
"""

from __future__ import annotations

import threading

from tagrec_es.errors import StoreFormatError, StoreUnavailableError
from tagrec_es.settings import Settings
from tagrec_es.stores.cluster.definition import definition, described, is_ours
from tagrec_es.stores.cluster.index import Index
from tagrec_es.stores.cluster.lexicon import Lexicon
from tagrec_es.stores.cluster.transport import Json, ServerError, Transport
from tagrec_es.stores.protocol import StoreMovedError


class Namespace:
    def __init__(self, transport: Transport, name: str, settings: Settings) -> None:
        self.transport = transport
        self.name = name
        self.settings = settings
        self.location = f"namespace {name!r} at {transport.location}"
        self.opened: tuple[Index, Lexicon] | None = None
        self._lock = threading.Lock()

    @property
    def current(self) -> tuple[Index, Lexicon]:
        if opened := self.opened:
            return opened
        raise StoreMovedError(f"{self.location} is gone")

    def open(self) -> Index | None:
        """The index, from memory unless it has turned out to be gone."""
        opened = self.opened
        if opened is None or opened[0].gone:
            # Not under the lock, or each thread would wait out the others' timeouts before its own.
            if index := Index.find(self.transport, self.name):
                index.read_catalog()
            with self._lock:
                if self.opened is opened or self.opened is None:
                    self.opened = (index, Lexicon(index)) if index else None
                opened = self.opened
        return opened[0] if opened else None

    def open_or_create(self) -> Index:
        """Of several processes that create it at once, one wins and the others find its index."""
        if index := self.open():
            return index
        name = f"{self.name}.1"
        body = definition(name, self.settings)
        # An alias has one write index at most, so a creator that slept through a rebuild is refused.
        body["aliases"][self.name] = {"is_write_index": True}
        try:
            self.transport.send("PUT", f"/{name}", body)
        except ServerError as error:
            if error.kind not in ("resource_already_exists_exception", "invalid_alias_name_exception"):
                raise
        if index := self.open():
            return index
        if all(is_ours(each) and self.name in each["aliases"] for each in self.describe(name).values()):
            raise StoreUnavailableError(f"{self.location} is being created")
        raise StoreFormatError(f"the index {name!r} is in the way of {self.location}: choose another")

    def describe(self, pattern: str) -> Json:
        return described(self.transport, pattern)
