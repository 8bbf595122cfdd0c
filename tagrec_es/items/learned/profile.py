"""The starting point of a recommendation, which is a few items, tags and words with a weight for each."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tagrec_es import ranking
from tagrec_es.items.cirtt import post_levels
from tagrec_es.items.learned.tf_idf import TermVector, idf
from tagrec_es.items.method import ItemQuery
from tagrec_es.schema.records import POST, VIEW
from tagrec_es.snapshot.arrays import CooPairs, Floats, Ints, sum_by_key
from tagrec_es.snapshot.columns import PostColumns
from tagrec_es.snapshot.lists import CsrLists, IdMap
from tagrec_es.snapshot.profile import RECENT, Profile
from tagrec_es.snapshot.snapshot import Snapshot

POSTS_PER_ITEM = 20
"""How many of an item's newest posts are read to describe it."""
_COMMUNITY_TAG_ITEMS = 20
"""How many of the profile's newest items contribute the tags that other users gave them."""
_TERMS = 50
"""How many terms a vector keeps."""
_DECAY = 0.7
"""The n-th newest post has the weight n to the power of minus this."""
_ALL_POSTS = 1_000
"""How many of the user's newest posts find their neighbours."""
_VIEW_STRENGTH = 0.3
"""A view shows this much of the interest that a post or a like does."""


class WeightedProfile(NamedTuple):
    """The interests of a user, or the description of one item, in the snapshot's indices.

    Each vector has its largest weight first.
    """

    user: int
    """The user whose public posts cast no votes, because they are the profile itself. It may be -1."""
    items: Ints
    """The items, newest first. An item with no public post may be -1."""
    authors: Ints
    """The first saver of each item that the user has not saved, or -1. An author's posts may be unalike."""
    posts: Ints
    """For each item, the id of a post from which a reason can take its title."""
    weights: Floats
    """Each item's weight."""
    levels: Floats
    """Each item's base level, as CIRTT defines it."""
    words_of: CooPairs
    """The items × their words."""
    tags: TermVector
    """The tags that the user gave."""
    tag_posts: Ints
    """How many of the user's posts have each of those tags. A seed tag counts as one post."""
    tagged_posts: int
    latest: float
    """The time of the user's newest post."""
    community_tags: TermVector
    """The tags that other users gave to the same items."""
    words: TermVector
    """The words of the items' titles and texts."""
    all_items: Ints = np.zeros(0, np.intp)
    """Many more of the user's items than `items`, in no order, and only those that the snapshot has."""
    all_authors: Ints = np.zeros(0, np.intp)
    all_weights: Floats = np.zeros(0)
    """These two are like `authors` and `weights`, but the weights do not depend on time."""


def user_profile(query: ItemQuery) -> WeightedProfile:
    """Weight the user's newest posts, likes and views, private ones included, and the query's seeds."""
    snapshot, posts, interests = query.snapshot, query.profile.distinct, query.interests
    seed_items = known_items(snapshot, query.seeds.items, query.seeds.pages)
    recent = posts.recent(query.horizon)
    if len(interests.ids):
        recent = Profile.of(
            posts.user, query.as_posts(recent.joined(interests).recent(query.horizon).columns)
        )
    saved = snapshot.items.find(posts.items[-_ALL_POSTS:])
    saved = saved[saved >= 0]
    others = np.concatenate([snapshot.items.find(interests.items), seed_items])
    strengths = _strengths(interests) if len(interests.ids) else np.zeros(0)
    return _weighted(query, query.user, recent, seed_items)._replace(
        all_items=np.concatenate([saved, others]),
        all_authors=np.concatenate(
            [np.full(len(saved), -1), snapshot.user.take(snapshot.first_posts(others))]
        ),
        all_weights=np.concatenate([np.ones(len(saved)), strengths, np.ones(len(seed_items))]),
    )


def item_profile(query: ItemQuery, item: int, own: Profile) -> WeightedProfile:
    """Describe one item by its public posts, given its index or -1, and by the user's own post of it."""
    return _weighted(query, -1, own, np.array([item] if item >= 0 else [], np.intp))


def _weighted(query: ItemQuery, user: int, own: Profile, seed_items: Ints) -> WeightedProfile:
    """Weight posts by how new they are. A seed item weighs as much as the newest post."""
    snapshot, vocabulary = query.snapshot, query.vocabulary
    own = vocabulary.applied_to(own)
    seed_posts = np.array([query.describe(item).title_index for item in seed_items.tolist()], np.intp)
    positions = len(seed_items) + np.arange(len(own))[::-1]
    items = np.concatenate([seed_items, snapshot.items.find(own.items[::-1])])
    weights = np.concatenate(
        [np.ones(len(seed_items)), (_recency(own.times) * _strengths(own.columns))[::-1]]
    )
    authors = np.full(len(items), -1)
    named = np.concatenate(
        [np.full(len(seed_items), len(query.seeds.items) > 0), own.columns.kinds[::-1] != POST]
    )
    if named.any():
        authors[named] = snapshot.user.take(snapshot.first_posts(items[named]))
    levels = post_levels(own, query.now, query.settings.decay)[::-1]

    tags = vocabulary.indices(snapshot, own.tags)[own.tag_uses.column]
    tag_weights = weights[positions[own.tag_uses.row]]
    tagged_posts = int(np.count_nonzero(np.bincount(own.tag_uses.row)))
    if len(query.seeds.tags):
        seed_tags = vocabulary.indices(snapshot, np.unique(vocabulary.resolve(query.seeds.tags)))
        seed_tags = seed_tags[snapshot.by_tag.lengths(seed_tags) > 0]
        tags, tagged_posts = np.concatenate([tags, seed_tags]), tagged_posts + len(seed_tags)
        # A seed tag weighs as if it were on every post.
        tag_weights = np.concatenate([tag_weights, np.full(len(seed_tags), max(weights.sum(), 1))])
    tag_vector = _term_vector(snapshot, snapshot.by_tag, snapshot.tags, tags, tag_weights)

    seed_words = snapshot.words_of.gather(seed_posts)
    words_of = CooPairs(
        np.concatenate([seed_words.row, positions[own.word_uses.row]]),
        np.concatenate([seed_words.column, snapshot.words.find(own.words)[own.word_uses.column]]),
    )
    return WeightedProfile(
        user=user,
        items=items,
        authors=authors,
        posts=np.concatenate([snapshot.posts.ids[seed_posts], own.posts[::-1]]),
        weights=weights,
        levels=np.concatenate([np.ones(len(seed_items)), levels]),
        words_of=words_of,
        tags=tag_vector,
        tag_posts=(tag_vector.terms[:, None] == tags).sum(axis=1),
        tagged_posts=tagged_posts,
        latest=float(own.times[-1]) if len(own) else -np.inf,
        community_tags=_community_tags(query, user, items[:_COMMUNITY_TAG_ITEMS], weights),
        words=_term_vector(
            snapshot, snapshot.by_word, snapshot.words, words_of.column, weights[words_of.row]
        ),
    )


def _recency(times: Floats) -> Floats:
    """Return the weights of some ascending times. Equal times share their weights, as undated posts do."""
    weights, ties = np.arange(float(len(times)), 0, -1) ** -_DECAY, times.searchsorted(times)
    shared: Floats = np.bincount(ties, weights).take(ties) / np.bincount(ties).take(ties)
    return shared


def _strengths(rows: PostColumns) -> Floats:
    """Return how much interest each row shows. A reaction's weight counts beside others of its kind."""
    if not rows.kinds.any():
        return np.ones(len(rows.kinds))
    means = np.bincount(rows.kinds, rows.weights).take(rows.kinds) / np.bincount(rows.kinds).take(rows.kinds)
    strengths: Floats = rows.weights / means * np.where(rows.kinds == VIEW, _VIEW_STRENGTH, 1)
    return strengths


def known_items(snapshot: Snapshot, hashes: Ints, pages: Ints) -> Ints:
    """Return the indices of the first hundred of some items that have a public post, or whose pages do."""
    if not len(hashes):
        return np.zeros(0, np.intp)
    items = snapshot.items.find(hashes)
    known = snapshot.has_post(items)
    others = map(snapshot.item_for_link, hashes[~known][:RECENT].tolist(), pages[~known].tolist())
    found = dict.fromkeys([*items[known][:RECENT].tolist(), *others])
    return np.array([item for item in found if item >= 0][:RECENT], np.intp)


def _community_tags(query: ItemQuery, user: int, items: Ints, weights: Floats) -> TermVector:
    snapshot = query.snapshot
    posts = snapshot.posts_of.gather(items, POSTS_PER_ITEM)
    source, tags = query.vocabulary.tag_uses(snapshot, posts.where(snapshot.user.take(posts.column) != user))
    per_use = weights[source] / np.sqrt(np.bincount(source)[source])
    return _term_vector(snapshot, snapshot.by_tag, snapshot.tags, tags, per_use)


def _term_vector(
    snapshot: Snapshot, posts_of: CsrLists, id_map: IdMap, uses: Ints, weights: Floats
) -> TermVector:
    """Return the weightiest terms that have a public post, given the term and the weight of each use."""
    if not len(uses):
        return TermVector(uses, weights)
    public = posts_of.lengths(uses) > 0
    terms, sums = sum_by_key(uses[public], weights[public], len(id_map))
    sums = ranking.round_scores(sums * idf(posts_of.lengths(terms), snapshot.post_count))
    kept = np.lexsort((id_map.ids[terms], -sums))[:_TERMS]
    return TermVector.unit(terms[kept], sums[kept])
