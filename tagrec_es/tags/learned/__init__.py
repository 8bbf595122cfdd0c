"""The default tag method, in which boosted trees turn many kinds of evidence into a probability.

A call goes through these modules in order:

1. `query_text` finds the terms and phrases of the post.
2. `evidence` fetches the related posts. A new source of evidence adds one request there.
   `people` limits each person's share of them, and `variants` joins tags that differ only in separators.
3. `post_features` computes what those posts say about each of their tags.
4. `candidates` picks the tags to score, among them the ones that `mentions` finds, and fetches their counts.
   `listed` adds the tags that a list leads to, and `meaning` those that an encoder leads to.
5. `features` adds the features of the tags themselves. It also has the list of all the ranker's features.
6. `reranking` corrects the ranker's scores with the features of `listed` and `meaning`.
7. `method` asks the models. `completion` adjusts the answer to a prefix, and `reasons` explains it.
"""

from tagrec_es.tags.learned.features import FEATURES
from tagrec_es.tags.learned.method import score_tags, shipped
from tagrec_es.tags.learned.reranking import MEANING_RERANKER_FEATURES, shipped_reranker

__all__ = ["FEATURES", "MEANING_RERANKER_FEATURES", "score_tags", "shipped", "shipped_reranker"]
