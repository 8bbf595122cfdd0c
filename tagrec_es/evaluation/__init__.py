"""Measures methods on held-back posts. docs/reference/evaluation.md defines the protocols and the metrics.

`runner` runs every evaluation: `dataset` picks the posts, a task holds some back, `scratch` stores the rest,
the task asks a recommender about its cases, and `summary` sums up the answers. The tasks are in `tags`,
`completions`, `items` and `related`.
"""

from tagrec_es.evaluation.completions import evaluate_completions
from tagrec_es.evaluation.dataset import Selection
from tagrec_es.evaluation.items import evaluate_items
from tagrec_es.evaluation.related import evaluate_related
from tagrec_es.evaluation.report import html_report
from tagrec_es.evaluation.results import Evaluation, Tuning
from tagrec_es.evaluation.tags import evaluate_tags
from tagrec_es.evaluation.tuning import tune_items, tune_tags

__all__ = [
    "Evaluation",
    "Selection",
    "Tuning",
    "evaluate_completions",
    "evaluate_items",
    "evaluate_related",
    "evaluate_tags",
    "html_report",
    "tune_items",
    "tune_tags",
]
