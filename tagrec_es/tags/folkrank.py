"""FolkRank, a baseline that spreads weight from the user and the item over a graph of users, items and tags.

It is from Hotho, Jäschke, Schmitz and Stumme (2006), and Jäschke et al. (2007) used it to suggest tags. They
walk the graph of the whole site. To bound the cost, this walks the newest posts of the user and of the item.

The papers also subtract a walk that prefers nobody, to cancel the weight that they first give to every node.
Here no other node is given any. In so small a graph that walk would find the user's and the item's own tags,
and subtracting it would bury them.
"""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tagrec_es.schema.retrieval import Retrieval, UserPosts
from tagrec_es.tags.bll import POSTS, history_and_item_reasons
from tagrec_es.tags.method import TagScores
from tagrec_es.tags.query import TagQuery

DAMPING = 0.7
"""The share of its weight that a node passes on in each step, as in Jäschke et al."""
STEPS = 10
"""How many steps are taken, as in Jäschke et al."""

_USER, _ITEM = 0, 1


def folkrank(query: TagQuery) -> Retrieval[TagScores]:
    """Score each tag by the weight that reaches it from the user and the item, which start with half each."""
    request = query.same_item(POSTS)
    history, same_item = yield [UserPosts(query.user, POSTS), request]
    # An item may have several links. The user's own post comes last, since it has their private tags too.
    links = request.hashes | {post.item for post in same_item}
    posts = {post.id: post for post in (*same_item, *history)}.values()
    nodes: dict[Hashable, int] = {("user", history[0].user if history else None): _USER, ("item",): _ITEM}
    assignments = []
    for post in posts:
        user = nodes.setdefault(("user", post.user), len(nodes))
        item = _ITEM if post.item in links else nodes.setdefault(("item", post.item), len(nodes))
        for key in post.tags:
            assignments += [user, item, nodes.setdefault(key, len(nodes))]
    preference = np.zeros(len(nodes))
    preference[[_USER, _ITEM]] = 0.5
    weights = spread(np.array(assignments, np.intp).reshape(-1, 3), preference).tolist()
    scores = {key: weights[node] for key, node in nodes.items() if isinstance(key, str)}
    return TagScores(scores, history_and_item_reasons(history, same_item))


def spread(assignments: NDArray[np.intp], preference: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the nodes' weights after some steps of w ← d·A·w + (1 − d)·p, which start from the preference p.

    Each row of `assignments` has the nodes of a user, an item and a tag, and adds an edge between each two of
    them. A divides the weight of a node evenly among its edges.
    """
    starts, ends = assignments[:, [0, 0, 1, 1, 2, 2]].ravel(), assignments[:, [1, 2, 0, 2, 0, 1]].ravel()
    shares = 1 / np.bincount(starts)[starts]
    edges = sparse.coo_array((shares, (ends, starts)), shape=(len(preference), len(preference)))
    weights = preference
    for _ in range(STEPS):
        weights = DAMPING * (edges @ weights) + (1 - DAMPING) * preference
    return weights
