"""Measures methods on held-back posts. docs/evaluation.md defines the protocols and the metrics.

`dataset` picks the posts, `splits` holds some back, `scratch` stores the rest, `tags` and `items` ask the
serving code, `metrics` scores each answer and `summary` sums them up.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tagrec_es.evaluation.dataset import Selection
    from tagrec_es.evaluation.items import evaluate_items
    from tagrec_es.evaluation.report import html_report
    from tagrec_es.evaluation.results import Evaluation, Tuning
    from tagrec_es.evaluation.tags import evaluate_tags
    from tagrec_es.evaluation.tuning import tune_items, tune_tags
else:
    _MODULES = {
        "Evaluation": "results",
        "Selection": "dataset",
        "Tuning": "results",
        "evaluate_items": "items",
        "evaluate_tags": "tags",
        "html_report": "report",
        "tune_items": "tuning",
        "tune_tags": "tuning",
    }

    def __getattr__(name):
        # Training imports `splits` and `metrics`, and these import the recommender that trains.
        if name in _MODULES:
            return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "Evaluation",
    "Selection",
    "Tuning",
    "evaluate_items",
    "evaluate_tags",
    "html_report",
    "tune_items",
    "tune_tags",
]
