"""The figures of the CIRTT paper's Tables 1 and 2, which are printed beside our own."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from tagrec_es.evaluation.results import Statistics

METHODS = ("popular", "cf-tags", "cf-binary", "zheng", "huang", "cirtt")
"""Our names for the paper's MP, CF_T, CF_B, Z, H and CIRTT."""


class Published(NamedTuple):
    """The paper's figures for one data set."""

    name: str
    sample_users: float
    statistics: Statistics
    figures: Mapping[str, tuple[float, ...]]
    """Each metric's values at 20 items, in the order of `METHODS`."""

    def figure(self, method: str, metric: str) -> float | None:
        """Return a method's published figure, or None if the paper did not run that method."""
        return self.figures[metric][METHODS.index(method)] if method in METHODS else None


PUBLISHED = {
    "movielens": Published(
        "MovieLens",
        1,
        Statistics(53_607, 3_983, 5_724, 14_883, 92_387),
        {
            "nDCG": (0.0198, 0.0361, 0.0602, 0.0614, 0.0484, 0.0650),
            "MAP": (0.0075, 0.0201, 0.0347, 0.0367, 0.0263, 0.0413),
            "recall": (0.0366, 0.0561, 0.1031, 0.1013, 0.0763, 0.1058),
            "diversity": (0.9326, 0.8861, 0.9267, 0.9119, 0.7789, 0.9176),
            "coverage": (1, 0.9782, 0.9590, 0.9843, 0.9782, 0.9590),
        },
    ),
    "bibsonomy": Published(
        "BibSonomy",
        1,
        Statistics(82_539, 2_437, 28_000, 30_919, 339_337),
        {
            "nDCG": (0.0143, 0.0448, 0.0610, 0.0621, 0.0564, 0.0638),
            "MAP": (0.0057, 0.0319, 0.0440, 0.0447, 0.0394, 0.0464),
            "recall": (0.0204, 0.0618, 0.0820, 0.0834, 0.0816, 0.0907),
            "diversity": (0.8307, 0.8275, 0.8852, 0.8528, 0.6209, 0.8811),
            "coverage": (1, 0.9976, 0.9952, 0.9952, 0.9976, 0.9976),
        },
    ),
    "citeulike": Published(
        "CiteULike",
        0.1,
        Statistics(36_471, 3_202, 15_400, 20_937, 99_635),
        {
            "nDCG": (0.0062, 0.0407, 0.0717, 0.0762, 0.0706, 0.0912),
            "MAP": (0.0036, 0.0241, 0.0453, 0.0484, 0.0459, 0.0629),
            "recall": (0.0077, 0.0630, 0.1033, 0.1077, 0.0928, 0.1225),
            "diversity": (0.8936, 0.7969, 0.8642, 0.8145, 0.6318, 0.8640),
            "coverage": (1, 0.9838, 0.9644, 0.9732, 0.9838, 0.9761),
        },
    ),
}
