"""The default tag method: boosted trees that turn many kinds of evidence into a probability."""

from tagrec_es.tags.learned.features import FEATURES
from tagrec_es.tags.learned.method import shipped

__all__ = ["FEATURES", "shipped"]
