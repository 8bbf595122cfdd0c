"""The default tag method, in which boosted trees turn many kinds of evidence into a probability.

A call goes through these modules in order:

1. `query_text` finds the terms and phrases of the post.
2. `evidence` fetches the related posts. A new source of evidence adds one request there.
   `people` limits each person's share of them, and `variants` joins tags that differ only in separators.
3. `post_features` computes what those posts say about each of their tags, in part by a `ridge` regression.
4. `candidates` picks the tags to score: those of the posts, and those that `mentions`, `listed` and `meaning`
   find by the post's words, a list of tags and an encoder.
5. `features` adds the features of the tags themselves. It also has the list of all the ranker's features.
6. `method` asks the model. `completion` adjusts the answer to a prefix, and `reasons` explains it.
"""

from tagrec_es.tags.learned.features import FEATURES
from tagrec_es.tags.learned.method import score_tags, shipped

__all__ = ["FEATURES", "score_tags", "shipped"]
