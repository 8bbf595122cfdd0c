"""Reads and writes the trained rankers that a namespace keeps, and decides which rankers are in use."""

from __future__ import annotations

from collections.abc import Callable, Collection, Container, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial

from tagrec_es.errors import InputError
from tagrec_es.items import learned as learned_items
from tagrec_es.items.learned import features as item_features
from tagrec_es.post import Post
from tagrec_es.ranker.model import FeatureSet, Model, OutdatedRankerError, UnusableRankerError
from tagrec_es.schema.artifacts import (
    ITEM_RANKER,
    MAX_PERSONAL_RANKERS,
    PERSONAL_PREFIX,
    RANKERS,
    TAG_BASELINE,
    TAG_RANKER,
    personal_ranker,
)
from tagrec_es.schema.ids import erasure_id, long_hash
from tagrec_es.stores.protocol import Moment, Store
from tagrec_es.tags import learned as learned_tags

MIN_POSTS = 250
"""A tag ranker is trained on no fewer tagged posts than this."""
_LOADED_PERSONAL_RANKERS = 32
_FEATURES = {
    TAG_RANKER: learned_tags.FEATURES,
    TAG_BASELINE: learned_tags.FEATURES,
    ITEM_RANKER: FeatureSet(item_features.VERSION, item_features.NAMES),
}
_DESCRIPTIONS = {
    TAG_RANKER: "tag ranker",
    TAG_BASELINE: "baseline for training the tag ranker",
    ITEM_RANKER: "item ranker",
}


@dataclass(frozen=True)
class Rankers:
    """The rankers of one namespace. A shipped ranker stands in for any that is not saved or not usable."""

    usable: Mapping[str, Model]
    """The saved rankers that can be used, by the names of their artifacts."""
    unusable: Mapping[str, str]
    """The reason why each other saved ranker cannot be used."""
    are_outdated: bool
    """Whether an earlier release saved any of those."""
    personal: Callable[[str | None], Model | None]
    """Returns a user's own tag ranker, if they have one that can be used."""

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
        load = lru_cache(_LOADED_PERSONAL_RANKERS)(partial(_load_personal, store))

        def personal(user: str | None) -> Model | None:
            return load(name) if user is not None and (name := personal_ranker(user)) in artifacts else None

        return cls(usable, unusable, are_outdated, personal)

    @property
    def tags(self) -> Model:
        """The tag ranker in use."""
        return self.usable.get(TAG_RANKER) or learned_tags.shipped()

    @property
    def items(self) -> learned_items.Ranker:
        """The item ranker in use."""
        return self.usable.get(ITEM_RANKER) or learned_items.shipped()

    @property
    def tag_baseline(self) -> Model:
        """The model that a new tag ranker must beat.

        A saved tag ranker was refitted on all the data, so it would win on the posts that it remembers.
        The model from before the refit stands for it, but only while it is in use.
        """
        return (
            self.usable.get(TAG_BASELINE) if TAG_RANKER in self.usable else None
        ) or learned_tags.shipped()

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


def is_private_library(posts: Iterable[Post]) -> bool:
    """Return whether a user has enough tagged posts to train on, and the site's ranker sees few of them."""
    hidden = [post.private or not post.public_tags for post in posts if post.tags]
    return len(hidden) >= MIN_POSTS and 2 * sum(hidden) > len(hidden)


def check_room_for(user: str, artifacts: Collection[str]) -> None:
    """Raise `InputError` if a namespace with some artifacts can take no ranker for a user."""
    others = sum(name.startswith(PERSONAL_PREFIX) for name in artifacts) - (
        personal_ranker(user) in artifacts
    )
    if others >= MAX_PERSONAL_RANKERS:
        raise InputError(
            f"{MAX_PERSONAL_RANKERS:,} users have had a ranker of their own, which is the limit: "
            "`tagrec-es reindex` frees the places of those that were deleted"
        )


def save_personal_ranker(store: Store, user: str, model: Model, began: Moment) -> bool:
    """Store a user's own tag ranker, unless a `forget` or another change has come since training `began`."""
    name, erasure = personal_ranker(user), [erasure_id(long_hash(user))]
    with store.long_write(began) as writes:
        if writes.changed(erasure) or not writes.save(name, model.encode(learned_tags.FEATURES)):
            return False
        if is_forgotten := bool(writes.changed(erasure)):  # That call may have looked just too early.
            delete_rankers(store, [name])
        return not is_forgotten


def delete_personal_ranker(store: Store, user: str) -> None:
    """Delete a user's own tag ranker, if they have one."""
    if store.load(name := personal_ranker(user)):
        delete_rankers(store, [name])


def delete_all_rankers(store: Store) -> None:
    """Delete the site's rankers and every user's."""
    metadata = store.open(ask=True)
    names = metadata.artifacts if metadata else ()
    delete_rankers(store, [*RANKERS, *(name for name in names if name.startswith(PERSONAL_PREFIX))])


def delete_rankers(store: Store, names: Iterable[str]) -> None:
    """Delete saved rankers, so that the shipped ones are used again."""
    for name in names:
        store.save(name, "")


def _load_personal(store: Store, name: str) -> Model | None:
    try:
        return Model.decode(store.load(name) or "", learned_tags.FEATURES)
    except UnusableRankerError:
        return None
