"""A learned ranker: LightGBM's trees in their text form, which holds thresholds and no word or id."""

from __future__ import annotations

import gzip
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tagrec_es.errors import StoreFormatError
from tagrec_es.results import RankerReport

if TYPE_CHECKING:
    import lightgbm

SHIPPED = Path(__file__).with_name("shipped")

_REPEATABLE = {"deterministic": True, "force_col_wise": True, "seed": 0, "verbosity": -1}


class Model:
    def __init__(self, text: str, origin: str = "trained") -> None:
        self.text = text
        self.origin = origin
        """Either "shipped" or "trained"."""
        self._columns: dict[tuple[str, ...], list[int] | slice] = {}

    @staticmethod
    @cache
    def shipped(name: str) -> Model:
        return Model(gzip.decompress((SHIPPED / f"{name}.txt.gz").read_bytes()).decode(), "shipped")

    def ship(self, name: str) -> None:
        (SHIPPED / f"{name}.txt.gz").write_bytes(gzip.compress(self.text.encode(), mtime=0))

    @classmethod
    def fit(
        cls,
        names: Sequence[str],
        features: NDArray[Any],
        labels: NDArray[Any],
        parameters: dict[str, Any],
        base: Model | None = None,
        **dataset: Any,
    ) -> Model:
        """New trees, after those of any `base`. `dataset` takes LightGBM's `weight` and `group`."""
        import lightgbm

        parameters = _REPEATABLE | parameters
        examples = lightgbm.Dataset(features, labels, feature_name=list(names), params=parameters, **dataset)
        start = base._booster if base else None
        return cls(lightgbm.train(parameters, examples, init_model=start).model_to_string())

    def load(self) -> None:
        """Does now what the first prediction would."""
        _ = self._booster

    def predict(self, names: tuple[str, ...], features: NDArray[Any]) -> NDArray[np.float64]:
        """A score for each row. Columns go by name, so a saved model outlives the adding of a feature."""
        if not len(features):
            return np.zeros(0)
        if names not in self._columns:
            wanted = tuple(self._booster.feature_name())
            if not set(wanted) <= set(names):
                raise StoreFormatError("the saved ranker is from a newer release: upgrade, or train again")
            self._columns[names] = slice(None) if wanted == names else [names.index(each) for each in wanted]
        # One thread: a request is small, and OpenMP's pool does not survive a fork.
        return np.asarray(self._booster.predict(features[:, self._columns[names]], num_threads=1))

    @cached_property
    def _booster(self) -> lightgbm.Booster:
        import lightgbm

        return lightgbm.Booster(model_str=self.text)


class Fit(NamedTuple):
    """What came of fitting one ranker."""

    better: Model | None
    """The new ranker, if it beat the current one."""
    report: RankerReport
    trial: Model | None = None
    """If `better` was fitted again with the held-back posts: the one that won without them."""
