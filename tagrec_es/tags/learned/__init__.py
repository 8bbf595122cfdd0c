"""The default tag method, in which boosted trees turn many kinds of evidence into a probability.

A call goes through these modules in order:

1. `query_text` finds the terms and phrases of the post.
2. `evidence` fetches the related posts. A new source of evidence adds one request there.
3. `post_features` computes what those posts say about each of their tags.
4. `candidates` picks the tags to score, and fetches their statistics.
5. `features` adds the features of the tags themselves. It also has the list of all features.
6. `method` asks the model, and gives the reasons.
"""

from tagrec_es.tags.learned.features import FEATURES
from tagrec_es.tags.learned.method import score_tags, shipped

__all__ = ["FEATURES", "score_tags", "shipped"]
