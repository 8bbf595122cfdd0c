"""Lists the uses of tags on the public posts or on one user's, also those beyond a post's indexed bytes."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from tagrec_es.post import Post
from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.records import CUT_TAGS
from tagrec_es.snapshot.arrays import Ints, Mask
from tagrec_es.snapshot.columns import TermColumn, spelling_of
from tagrec_es.snapshot.tagged_posts import OwnPosts
from tagrec_es.snapshot.view import View
from tagrec_es.stores.protocol import Store

_FETCHED_POSTS = 4
"""How many posts with very many tags are fetched at once. Each may take megabytes."""


class TagUses(NamedTuple):
    """Some uses of tags. Each array has a value for each use, and numbers the posts and the users from 0."""

    post: Ints
    user: Ints
    spelling: Ints
    """The position in `spellings`."""
    spellings: list[str]
    """The distinct spellings. Some may have no use."""


def visible_tags(post: Post, user: str | None) -> Sequence[str]:
    """Return the tags of a post that a call counts or changes."""
    return post.public_tags if user is None else post.tags


def tag_uses(store: Store, view: View, user: str | None, keys: Collection[str] | None = None) -> TagUses:
    """Return the public tags' uses, or all of a user's. With `keys`, posts without those may be missing."""
    ids, users, is_cut, column = _public_posts(view, keys) if user is None else _own_posts(view)
    numbers: dict[str, int] = {}
    number_of_term = np.array(
        [numbers.setdefault(spelling_of(term), len(numbers)) for term in column.ids], np.intp
    )
    posts, spellings = np.arange(len(ids)).repeat(column.sizes), number_of_term.take(column.positions)
    if cut := dict(zip(ids[is_cut].tolist(), is_cut.nonzero()[0].tolist(), strict=True)):
        is_whole, listed = ~is_cut.take(posts), list(cut)
        parts = [(posts[is_whole], spellings[is_whole])]
        for start in range(0, len(listed), _FETCHED_POSTS):
            for id_, post in store.fetch(listed[start : start + _FETCHED_POSTS], whole=True).items():
                tags = [numbers.setdefault(tag, len(numbers)) for tag in visible_tags(post, user)]
                parts.append((np.full(len(tags), cut[id_]), np.array(tags, np.intp)))
        posts, spellings = map(np.concatenate, zip(*parts, strict=True))
    return TagUses(posts, users.take(posts), spellings, list(numbers))


def _public_posts(view: View, keys: Collection[str] | None) -> tuple[Ints, Ints, Mask, TermColumn]:
    """Return some posts' ids and users, whether each has more tags than are indexed, and those that are."""
    snapshot = view.snapshot
    cut = snapshot.by_facet[snapshot.facets.get(CUT_TAGS)]
    if keys is None:
        posts = snapshot.live_posts()
    else:
        posts = np.union1d(
            cut, snapshot.by_tag.gather(snapshot.tags.find(list(map(short_hash, keys)))).column
        )
    spellings = snapshot.tag_table.column(
        snapshot.tags_of.lengths(posts), snapshot.spellings_of.gather(posts).column
    )
    return snapshot.posts.ids.take(posts), snapshot.user.take(posts), np.isin(posts, cut), spellings


def _own_posts(view: View) -> tuple[Ints, Ints, Mask, TermColumn]:
    """Return the same for all the caller's posts."""
    own = view.profile.cached(OwnPosts)
    ids = view.profile.columns.ids
    is_cut = np.isin(ids, [post.id for post in own.with_facet(CUT_TAGS, len(ids))])
    return ids, np.zeros(len(ids), np.intp), is_cut, view.profile.columns.spellings
