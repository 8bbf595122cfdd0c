"""Draws the README's chart of the main accuracy figures."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

Figures = Mapping[str, Mapping[str, float]]
"""A metric's values by method, and then by data set."""

_PAPER, _PEER, _UNTRAINED, _TRAINED = "#b8b8b8", "#e0a030", "#7fb2dc", "#17598f"
_TAG_PEERS, _BETTER_PEER = ("Omikuji, frozen", "Annif's ensemble, frozen"), "the better peer"
_TAGS = {
    "`star`, frozen": ("STaR", _PAPER),
    _BETTER_PEER: ("Annif or Omikuji", _PEER),
    "default, untrained, frozen": ("ours, untrained", _UNTRAINED),
    "default, trained, frozen": ("ours, trained", _TRAINED),
}
_ITEMS = {
    "`cirtt`": ("CIRTT", _PAPER),
    "implicit, BM25": ("implicit BM25", _PEER),
    "implicit, ALS": ("implicit ALS", _PEER),
    "EASE": ("EASE", _PEER),
    "default, untrained": ("ours, untrained", _UNTRAINED),
    "default, trained": ("ours, trained", _TRAINED),
}


def plot(f1: Figures, ndcg: Figures, path: Path) -> None:
    """Save a bar chart of the tag methods' F1 and the item methods' nDCG."""
    with rc_context(
        {"font.size": 9, "svg.hashsalt": "", "axes.spines.top": False, "axes.spines.right": False}
    ):
        figure = Figure(figsize=(9, 2.9), layout="constrained")
        tags, items = figure.subplots(1, 2, width_ratios=[2.3, 1])
        sets = list(f1["`star`, frozen"])
        f1 = {**f1, _BETTER_PEER: {name: max(f1[peer][name] for peer in _TAG_PEERS) for name in sets}}
        for position, (method, (label, colour)) in enumerate(_TAGS.items()):
            tags.bar(
                np.arange(len(sets)) + (position - 1.5) / 5,
                f1[method].values(),
                0.19,
                label=label,
                color=colour,
            )
        tags.set_xticks(range(len(sets)), sets)
        tags.set_ylim(0, 0.8)
        tags.set_title("Tags: F1@5 on each site's newest posts", loc="left")
        tags.legend(frameon=False, ncols=4, loc="upper left")
        labels, colours = zip(*_ITEMS.values(), strict=True)
        bars = items.barh(labels, [ndcg[method]["movielens, per-user"] for method in _ITEMS], color=colours)
        items.bar_label(bars, fmt="%.3f", padding=2)
        items.invert_yaxis()
        items.margins(x=0.2)
        items.set_title("Items: nDCG@20 on MovieLens", loc="right")
        figure.savefig(path, metadata={"Date": None})
