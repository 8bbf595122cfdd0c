"""What a recommender knows of its namespace at one time."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import partial

from tagrec_es.analysis import Analyzer
from tagrec_es.items import learned
from tagrec_es.items.method import ItemMethod
from tagrec_es.items.service import ItemService
from tagrec_es.settings import Settings
from tagrec_es.stores.protocol import Catalog, Store
from tagrec_es.tags.method import TagMethodType
from tagrec_es.tags.star import Star

SETTINGS = "settings"


@dataclass(frozen=True)
class State:
    """It is replaced, never changed, when the catalog changes. So one call sees one set of settings."""

    store: Store
    catalog: Catalog
    settings: Settings
    items: ItemService

    @classmethod
    def read(cls, store: Store, catalog: Catalog, given: Settings, before: State | None) -> State:
        saved = json.loads(store.load(SETTINGS) or "{}") if SETTINGS in catalog.assets else {}
        settings = Settings(**saved | given.given() | {"language": catalog.analyzer.analysis.language})
        same_index = before is not None and before.analyzer is catalog.analyzer
        return cls(store, catalog, settings, before.items if before and same_index else ItemService(store))

    def warm(self, items: bool) -> None:
        self.store.warm()
        if items:
            with self.items.snapshot():
                pass

    @property
    def analyzer(self) -> Analyzer:
        return self.catalog.analyzer

    @property
    def default_tags(self) -> TagMethodType:
        return Star

    @property
    def item_model(self) -> learned.Ranker:
        return learned.shipped()

    @property
    def default_items(self) -> ItemMethod:
        return partial(learned.recommend, self.item_model)

    @property
    def default_similar(self) -> ItemMethod:
        return learned.similar
