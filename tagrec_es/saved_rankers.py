"""Reads and writes the trained rankers that a namespace keeps, and decides which rankers are in use."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from tagrec_es.items import learned as learned_items
from tagrec_es.items.learned import features as item_features
from tagrec_es.ranker.model import FeatureSet, Model, OutdatedRankerError, UnusableRankerError
from tagrec_es.schema.artifacts import (
    ITEM_RANKER,
    RANKERS,
    TAG_BASELINE,
    TAG_RANKER,
    TAG_RERANKER,
    TAG_RERANKER_BASELINE,
)
from tagrec_es.stores.protocol import Store
from tagrec_es.tags import learned as learned_tags

_FEATURES = {
    TAG_RANKER: learned_tags.FEATURES,
    TAG_BASELINE: learned_tags.FEATURES,
    TAG_RERANKER: learned_tags.MEANING_RERANKER_FEATURES,
    TAG_RERANKER_BASELINE: learned_tags.MEANING_RERANKER_FEATURES,
    ITEM_RANKER: FeatureSet(item_features.VERSION, item_features.NAMES),
}
_DESCRIPTIONS = {
    TAG_RANKER: "tag ranker",
    TAG_BASELINE: "baseline for training the tag ranker",
    TAG_RERANKER: "tag reranker",
    TAG_RERANKER_BASELINE: "baseline for training the tag reranker",
    ITEM_RANKER: "item ranker",
}


class TagModels(NamedTuple):
    """A tag ranker, and the reranker that corrects it with an encoder. None stands for the shipped one."""

    ranker: Model
    reranker: Model | None = None


@dataclass(frozen=True)
class Rankers:
    """The rankers of one namespace. A shipped ranker stands in for any that is not saved or not usable."""

    usable: Mapping[str, Model]
    """The saved rankers that can be used, by the names of their artifacts."""
    unusable: Mapping[str, str]
    """The reason why each other saved ranker cannot be used."""
    are_outdated: bool
    """Whether an earlier release saved any of those."""

    @classmethod
    def load(cls, store: Store, artifacts: Container[str]) -> Rankers:
        """Read the rankers of a store, given the names of the artifacts that it has."""
        usable, unusable, are_outdated = {}, {}, False
        for name in RANKERS:
            if name in artifacts and (artifact := store.load(name)):
                try:
                    usable[name] = Model.decode(artifact, _FEATURES[name])
                except UnusableRankerError as error:
                    unusable[name] = str(error)
                    are_outdated |= isinstance(error, OutdatedRankerError)
        return cls(usable, unusable, are_outdated)

    @property
    def tags(self) -> Model:
        """The tag ranker in use."""
        return self.usable.get(TAG_RANKER) or learned_tags.shipped()

    @property
    def tag_reranker(self) -> Model | None:
        """The saved reranker, or None for the shipped one. It goes only with the saved ranker."""
        return self.usable.get(TAG_RERANKER) if TAG_RANKER in self.usable else None

    @property
    def items(self) -> learned_items.Ranker:
        """The item ranker in use."""
        return self.usable.get(ITEM_RANKER) or learned_items.shipped()

    @property
    def tag_baseline(self) -> TagModels:
        """The models that a new tag ranker and its reranker must beat.

        A saved tag ranker was refitted on all the data, so it would win on the posts that it remembers.
        The model from before the refit stands for it, but only while it is in use.
        """
        baseline = self.usable.get(TAG_BASELINE) if TAG_RANKER in self.usable else None
        reranker = self.usable.get(TAG_RERANKER_BASELINE) if baseline and self.tag_reranker else None
        return TagModels(baseline or learned_tags.shipped(), reranker)

    @property
    def problems(self) -> tuple[str, ...]:
        """One line for each saved ranker that cannot be used, or one for all if they await an upgrade."""
        if self.are_outdated:
            return ("the saved rankers are from an earlier release: `tagrec-es reindex` trains them again",)
        return tuple(
            f"the shipped ranker stands in for the saved {_DESCRIPTIONS[name]}, because {reason}: "
            "run `tagrec-es train` to replace it, or `tagrec-es train --reset` to delete it"
            for name, reason in self.unusable.items()
        )


def save_ranker(store: Store, name: str, model: Model) -> None:
    """Store a model under an artifact's name, with the version of the features that it was fitted to."""
    store.save(name, model.encode(_FEATURES[name]))


def save_tag_models(store: Store, models: TagModels, baseline: TagModels) -> None:
    """Store a tag ranker, its reranker and their baselines. Without a reranker, an old one is deleted."""
    save_ranker(store, TAG_RANKER, models.ranker)
    save_ranker(store, TAG_BASELINE, baseline.ranker)
    for name, reranker in ((TAG_RERANKER, models.reranker), (TAG_RERANKER_BASELINE, baseline.reranker)):
        if reranker:
            save_ranker(store, name, reranker)
        elif store.load(name):
            delete_rankers(store, [name])


def delete_rankers(store: Store, names: Iterable[str] = RANKERS) -> None:
    """Delete saved rankers, by default all of them, so that the shipped ones are used again."""
    for name in names:
        store.save(name, "")
