"""A learned ranker: LightGBM's trees in their text form, which holds thresholds and no word or id."""

from __future__ import annotations

import gzip
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tagrec_es.concurrency import forks
from tagrec_es.errors import TagrecError
from tagrec_es.results import RankerReport
from tagrec_es.schema.artifacts import decode_ranker, encode_ranker

if TYPE_CHECKING:
    import lightgbm

_SHIPPED = Path(__file__).with_name("shipped")
_REPEATABLE = {"deterministic": True, "force_col_wise": True, "seed": 0, "verbosity": -1}

_INSTALL_OPENMP = """\
The learned rankers need LightGBM, which could not be loaded: {error}
LightGBM needs the system's OpenMP library. Install it, and then try again:
  Debian or Ubuntu:  apt-get install libgomp1
  Fedora:            dnf install libgomp
  Alpine:            apk add libgomp
  macOS:             brew install libomp
The methods that are chosen by name, such as "star", work without it."""


@dataclass(frozen=True, slots=True)
class FeatureSet:
    """The features that this release computes for one ranker.

    A model reads its features by name, so a new feature needs no new version. Raise the version when an
    existing name changes its meaning. Rankers that were saved with another version are then not used.
    """

    version: int
    names: tuple[str, ...]


class UnusableRankerError(TagrecError):
    """A saved ranker is damaged, or was fitted to features that this release does not compute."""


class OutdatedRankerError(UnusableRankerError):
    """A saved ranker was fitted to the features of an earlier release. An upgrade trains it again."""


class Model:
    """Boosted trees that score rows of named features. LightGBM is imported when they are first used."""

    def __init__(self, text: str, origin: str = "trained") -> None:
        self.text = text
        self.origin = origin
        """Where the model came from, which is "shipped" or "trained"."""
        self.feature_names = tuple(_header_field(text, "feature_names").split())

    @classmethod
    def decode(cls, artifact: str, features: FeatureSet, origin: str = "trained") -> Model:
        """Return the model that `encode` stored. Raise `UnusableRankerError` if it cannot be used."""
        decoded = decode_ranker(artifact)
        if decoded is None:
            raise UnusableRankerError("it is damaged")
        text, version = decoded
        if version != features.version:
            raise (OutdatedRankerError if version < features.version else UnusableRankerError)(
                f"it was fitted to version {version} of the features, and this release has version "
                f"{features.version}"
            )
        model = cls(text, origin)
        if unknown := [name for name in model.feature_names if name not in features.names]:
            raise UnusableRankerError(f"it reads the feature {unknown[0]!r}, which this release lacks")
        return model

    def encode(self, features: FeatureSet) -> str:
        """Return the model as an artifact for a store."""
        return encode_ranker(self.text, features.version)

    @staticmethod
    @cache
    def shipped(name: str, features: FeatureSet) -> Model:
        """Return a model that comes with the package."""
        artifact = gzip.decompress((_SHIPPED / f"{name}.txt.gz").read_bytes()).decode()
        return Model.decode(artifact, features, "shipped")

    def ship(self, name: str, features: FeatureSet) -> None:
        """Replace a model that comes with the package by this one."""
        (_SHIPPED / f"{name}.txt.gz").write_bytes(gzip.compress(self.encode(features).encode(), mtime=0))

    @classmethod
    def fit(
        cls,
        names: Sequence[str],
        features: NDArray[Any],
        labels: NDArray[Any],
        parameters: dict[str, Any],
        base: Model | None = None,
        *,
        weight: NDArray[Any] | None = None,
        group: Sequence[int] | None = None,
        init_score: NDArray[Any] | None = None,
    ) -> Model:
        """Fit a model to rows of features, whose columns have the given names.

        With a `base`, the new trees are added to its trees. They may also read features that it lacks.
        `parameters`, `weight`, `group` and `init_score` are passed to LightGBM.
        """
        library, start = _import_lightgbm(), None
        if base:
            # Trees refer to features by position, so the base's features keep theirs and new ones follow.
            added = [name for name in names if name not in base.feature_names]
            ordered = [*base.feature_names, *added]
            names, features = ordered, features[:, [names.index(name) for name in ordered]]
            start = base._with_unused_features(added)._booster
        parameters = _REPEATABLE | parameters
        dataset = library.Dataset(
            features,
            labels,
            weight=weight,
            group=group,
            init_score=init_score,
            feature_name=list(names),
            params=parameters,
        )
        return cls(library.train(parameters, dataset, init_model=start).model_to_string())

    def first_trees(self, count: int) -> Model:
        """Return a coarser model, which has only this one's first trees."""
        return Model(self._booster.model_to_string(num_iteration=count), self.origin)

    def load(self) -> None:
        """Import LightGBM and parse the trees now, so that the first prediction does not have to."""
        _ = self._booster

    def predict(self, names: tuple[str, ...], features: NDArray[Any]) -> NDArray[np.float64]:
        """Return a score for each row of features, whose columns have the given names."""
        if not len(features):
            return np.zeros(0)
        if names != self.feature_names:
            features = features[:, [names.index(name) for name in self.feature_names]]
        # One thread is enough for one request, and OpenMP's thread pool does not survive a fork.
        return np.asarray(self._booster.predict(features, num_threads=1))

    def _with_unused_features(self, names: Sequence[str]) -> Model:
        """Return the same trees with more input columns. LightGBM only extends a model of equal width."""
        fields = {
            "max_feature_idx": str(len(self.feature_names) + len(names) - 1),
            "feature_names": " ".join([*self.feature_names, *names]),
            "feature_infos": _header_field(self.text, "feature_infos") + " none" * len(names),
        }
        text = self.text
        for field, value in fields.items():
            text = text.replace(f"\n{field}={_header_field(text, field)}\n", f"\n{field}={value}\n", 1)
        return Model(text, self.origin)

    @forks.cached_property
    def _booster(self) -> lightgbm.Booster:
        with forks.loading:
            booster: lightgbm.Booster = _import_lightgbm().Booster(model_str=self.text)
        return booster


class Fit(NamedTuple):
    """The outcome of fitting one ranker."""

    report: RankerReport
    better: Model | None = None
    """The new ranker, if it beat the current one."""
    baseline: Model | None = None
    """The same before it was refitted with the validation set."""


def _header_field(text: str, field: str) -> str:
    match = re.search(f"^{field}=(.*)$", text, re.MULTILINE)
    if match is None:
        raise UnusableRankerError("it is damaged")
    return match[1]


def _import_lightgbm() -> ModuleType:
    try:
        with forks.loading:
            return import_module("lightgbm")
    except OSError as error:  # The import loads LightGBM's native library, which links to OpenMP.
        raise TagrecError(_INSTALL_OPENMP.format(error=error)) from error
