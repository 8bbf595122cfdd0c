"""The default item method, which `method=None` selects.

A call passes through these modules in order:

1. `profile` weights the user's newest items, tags and words.
2. `sources` follows them through the snapshot to other posts, each of which votes for its item.
3. `candidates` keeps the items with the most votes, and `accounts` limits what one account adds to them.
4. `features` describes each candidate.
5. A ranker scores the candidates. It is a fixed blend from `rankers` until training has fitted a better one.
6. If the store has an encoder, `meaning` lifts the new items whose text is like the user's.
7. `reranking` drops repeats, and lets no account or tag fill the list.
8. `dismissed` moves down the items that are like those that the user has dismissed.
9. `reasons` explains the items in the final list.

`related` is the default of `similar_items`. It shares the stages other than the ranker.
"""

from tagrec_es.items.learned.method import recommend
from tagrec_es.items.learned.rankers import Ranker, shipped

__all__ = ["Ranker", "recommend", "shipped"]
