"""Opens a namespace, keeps its settings and rankers loaded, and restarts a call if the namespace changes."""

from __future__ import annotations

import json
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from tagrec_es.concurrency.forks import Lock
from tagrec_es.errors import InputError, StoreError, StoreNotFoundError
from tagrec_es.items.service import ItemService
from tagrec_es.meaning.encoder import Encoder, is_another_model
from tagrec_es.results import Progress
from tagrec_es.saved_rankers import Rankers
from tagrec_es.schema.analysis import Analyzer
from tagrec_es.schema.artifacts import SETTING_PREFIX, VOCABULARY, decode_vocabulary
from tagrec_es.schema.ids import short_hash
from tagrec_es.settings import LAYOUT, SAVABLE, Settings
from tagrec_es.snapshot.cache_file import CacheFile
from tagrec_es.snapshot.views import Views
from tagrec_es.stores import open_store
from tagrec_es.stores.protocol import Metadata, Store, StoreMovedError
from tagrec_es.stores.retrying import retrying, time_limit
from tagrec_es.tags.context import TagContext
from tagrec_es.vocabulary import NO_VOCABULARY, Vocabulary

T = TypeVar("T")

_RESTARTS = 3


@dataclass(frozen=True)
class Configuration:
    """What is loaded from a namespace.

    It is replaced and never changed, so one call sees one set of settings.
    """

    metadata: Metadata
    settings: Settings
    rankers: Rankers
    views: Views
    items: ItemService
    vocabulary: Vocabulary
    encoder: Encoder | None
    tag_context: TagContext


class Connection:
    """One recommender's link to its namespace. Nothing is contacted until the first call."""

    def __init__(self, target: object, namespace: object, settings: Settings) -> None:
        self.given = settings
        """The caller's own settings."""
        self.store = open_store(target, namespace, settings)
        folder, address = settings.cache_folder(), self.store.address
        self._cache_file = CacheFile(folder, str(namespace), address) if folder and address else None
        self._lock = Lock()
        self._configuration: Configuration | None = None
        self._expected_language: str | None = settings.given().get("language")
        """The language that the caller named, until the store has been found to agree."""
        self._expected_encoder = settings.encoder
        """The same for the encoder."""
        self._closed = False

    @property
    def graph_lag(self) -> float:
        """The lag of the loaded snapshot. The store is not asked."""
        return loaded.views.live.lag() if (loaded := self._configuration) else 0.0

    def close(self) -> None:
        """Close the store, and refuse any further call."""
        configuration, self._closed, self._configuration = self._configuration, True, None
        if configuration:
            configuration.views.live.close()
        self.store.close()

    def exists(self) -> bool:
        """Ask the store whether the namespace exists, and so also learn of any change to its metadata."""
        return self._open(ask=True) is not None

    def wait_for_store(self) -> Store:
        """Return the store once it answers. A writer waits for a store that is away, where a reader fails."""
        retrying(self.store.retries, lambda: self.read(lambda _: None, None))
        return self.store

    def read(self, call: Callable[[Configuration], T], otherwise: T) -> T:
        """Return the result of a call, or `otherwise` if the namespace does not exist.

        The call is made again if it finds that the namespace, or its saved settings or rankers, have changed.
        """
        for _ in range(_RESTARTS):
            with suppress(StoreMovedError):
                if (configuration := self._current()) is None:
                    return otherwise
                result = call(configuration)
                if self.store.last_metadata() is configuration.metadata:
                    return result
        configuration = self._current()
        return otherwise if configuration is None else call(configuration)

    def run(self, call: Callable[[Configuration], T]) -> T:
        """Return the result of a call that needs the namespace to exist.

        A call that succeeds is not repeated.
        """
        for _ in range(_RESTARTS):
            with suppress(StoreMovedError):
                return call(self._existing())
        return call(self._existing())

    def write(self, call: Callable[[Store], T], *, create: bool = False) -> T:
        """Run a small write within the time limit. The namespace must exist, unless this may `create` it."""
        with time_limit(self.given.small_write_limit):
            if create:
                self.create()
            else:
                self.wait_for_store()
            return self.run(lambda _: call(self.writable()))

    def writable(self) -> Store:
        """Return the store of a namespace that exists, after upgrading its file if that is an older one."""
        self.store.create()
        return self.store

    def create(self) -> Store:
        """Return the store once it answers, after creating the namespace if it does not exist."""
        retrying(self.store.retries, self.exists)  # It may have been deleted or rebuilt since the last call.
        self.wait_for_store().create()
        return self.store

    def erase(self, user: str) -> None:
        """Drop whatever is left, in memory and in the cache folder, of a user whose posts are deleted."""
        try:
            if self._cache_file:  # A file may have outlasted its namespace.
                self._cache_file.erase(short_hash(user))
        finally:
            self.read(lambda configuration: configuration.tag_context.erase(), None)
            self.read(lambda configuration: configuration.views.erase(user), None)

    def reindex(self, layout: Mapping[str, Any], progress: Progress) -> int:
        """Rebuild the namespace.

        The caller's own settings supply any part of the layout that is not named.
        """
        given = {name: value for name, value in self.given.given().items() if name in LAYOUT}
        layout = given | Settings(**layout).given()
        if not retrying(self.store.retries, self.exists):
            raise self._not_found()
        with _sigterm_as_ctrl_c():  # A rebuild that is stopped must let writes in again.
            copied = self.store.reindex(layout, progress)
        self.given = self.given.model_copy(update=layout)
        self._expected_language = self._expected_encoder = None
        return copied

    def _open(self, *, ask: bool = False) -> Metadata | None:
        if self._closed:
            raise StoreError("this recommender is closed")
        return self.store.open(ask=ask)

    def _existing(self) -> Configuration:
        if configuration := self._current():
            return configuration
        raise self._not_found()

    def _not_found(self) -> StoreError:
        return StoreNotFoundError(f"{self.store.location} does not exist")

    def _current(self) -> Configuration | None:
        metadata, loaded = self._open(), self._configuration
        if metadata is None:
            self._configuration = None
            return None
        if loaded is None or loaded.metadata is not metadata:
            # The loading is not under the lock, or each thread would wait out the others' timeouts.
            settings, rankers = self._load_settings(metadata), Rankers.load(self.store, metadata.artifacts)
            vocabulary = self._load_vocabulary(metadata, loaded)
            model = metadata.analyzer.analysis.encoder
            encoder = Encoder(model, self.given.encoder) if model else None
            with self._lock:
                loaded = self._configuration
                if loaded is None or loaded.metadata is not metadata:
                    same_posts = loaded and loaded.metadata.analyzer is metadata.analyzer
                    views = loaded.views if loaded and same_posts else self._views(metadata.analyzer)
                    context = TagContext.reusing(
                        loaded.tag_context if loaded and same_posts else None,
                        metadata.analyzer,
                        vocabulary,
                        encoder,
                    )
                    items = ItemService(views, metadata.analyzer, vocabulary)
                    loaded = Configuration(
                        metadata, settings, rankers, views, items, vocabulary, encoder, context
                    )
                    # Another thread may have found later metadata.
                    if self.store.last_metadata() is metadata:
                        self._configuration = loaded
        return loaded

    def _views(self, analyzer: Analyzer) -> Views:
        if analyzer.problem:  # Items need no stems, but no other process may share a snapshot without them.
            return Views(self.store, None, list)
        return Views(self.store, self._cache_file, analyzer.tag_stems)

    def _load_settings(self, metadata: Metadata) -> Settings:
        language, expected = metadata.analyzer.analysis.language, self._expected_language
        if expected not in (None, language):
            raise InputError(
                f"{self.store.location} is analysed as {language}, not {expected}: "
                "leave the setting out, or run `tagrec-es reindex`"
            )
        model = metadata.analyzer.analysis.encoder
        if self._expected_encoder and is_another_model(self._expected_encoder, model):
            made_by = f"the encoder {model.name!r}" if model else "no encoder"
            raise InputError(
                f"{self.store.location} uses {made_by}, not {self._expected_encoder!r}: "
                "leave the setting out, or run `tagrec-es reindex --encoder NAME`"
            )
        self._expected_language = self._expected_encoder = None
        names = (name for name in SAVABLE if SETTING_PREFIX + name in metadata.artifacts)
        saved = {name: json.loads(text) for name in names if (text := self.store.load(SETTING_PREFIX + name))}
        fixed = {"language": language, "encoder": (self.given.encoder or model.name) if model else None}
        return Settings(**saved | self.given.given() | fixed)

    def _load_vocabulary(self, metadata: Metadata, loaded: Configuration | None) -> Vocabulary:
        """Return the saved list of tags. It is the same object for as long as it has not been saved again."""
        revision = metadata.artifacts.get(VOCABULARY)
        same_index = loaded and loaded.metadata.analyzer is metadata.analyzer
        if loaded and same_index and loaded.metadata.artifacts.get(VOCABULARY) == revision:
            return loaded.vocabulary
        artifact = revision and self.store.load(VOCABULARY)
        return decode_vocabulary(artifact) if artifact else NO_VOCABULARY


@contextmanager
def _sigterm_as_ctrl_c() -> Iterator[None]:
    """Make SIGTERM raise `KeyboardInterrupt` in a block, where it would otherwise end the process at once."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
