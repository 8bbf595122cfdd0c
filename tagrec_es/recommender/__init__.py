"""The library's public calls.

`Recommender` checks the arguments. Its `Connection` supplies the store and the `Configuration` in force, and
the work is done in `tags`, `items`, `training` and `stores`.
"""

from tagrec_es.recommender.recommender import Recommender

__all__ = ["Recommender"]
