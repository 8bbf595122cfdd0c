"""What a recommender knows of its namespace at one time."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import partial

from tagrec_es.items import learned
from tagrec_es.items.method import ItemMethod
from tagrec_es.items.service import ItemService
from tagrec_es.ranker.model import Model
from tagrec_es.schema.analysis import Analyzer
from tagrec_es.schema.artifacts import SETTING_PREFIX
from tagrec_es.settings import SAVABLE, Settings
from tagrec_es.stores.protocol import Metadata, Store
from tagrec_es.tags.learned import score_tags
from tagrec_es.tags.method import TagMethod
from tagrec_es.training.saved_rankers import Rankers


@dataclass(frozen=True)
class State:
    """It is replaced, never changed, when the metadata changes. So one call sees one set of settings."""

    store: Store
    metadata: Metadata
    settings: Settings
    items: ItemService
    rankers: Rankers

    @classmethod
    def read(cls, store: Store, metadata: Metadata, given: Settings, before: State | None) -> State:
        kept = (name for name in SAVABLE if SETTING_PREFIX + name in metadata.artifacts)
        saved = {name: json.loads(text) for name in kept if (text := store.load(SETTING_PREFIX + name))}
        settings = Settings(**saved | given.given() | {"language": metadata.analyzer.analysis.language})
        same_index = before is not None and before.analyzer is metadata.analyzer
        items = before.items if before and same_index else ItemService(store)
        return cls(store, metadata, settings, items, Rankers.load(store, metadata.artifacts))

    def warm(self, items: bool) -> None:
        self.store.warm()
        self.tag_model.load()
        if items:
            self.item_model.load()
            self.items.warm()

    @property
    def analyzer(self) -> Analyzer:
        return self.metadata.analyzer

    @property
    def tag_model(self) -> Model:
        return self.rankers.tags

    @property
    def default_tags(self) -> TagMethod:
        return partial(score_tags, self.tag_model)

    @property
    def item_model(self) -> learned.Ranker:
        return self.rankers.items

    @property
    def default_items(self) -> ItemMethod:
        return partial(learned.recommend, self.item_model)

    @property
    def default_similar(self) -> ItemMethod:
        return learned.similar
