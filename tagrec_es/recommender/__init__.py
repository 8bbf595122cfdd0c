"""The library's public calls."""

from tagrec_es.recommender.recommender import Recommender

__all__ = ["Recommender"]
