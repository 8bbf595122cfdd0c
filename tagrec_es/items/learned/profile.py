"""The starting point of a recommendation, which is a few items, tags and words with a weight for each."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tagrec_es import ranking
from tagrec_es.items.cirtt import post_levels
from tagrec_es.items.learned.tf_idf import TermVector, idf
from tagrec_es.items.method import ItemQuery
from tagrec_es.snapshot.arrays import CooPairs, Floats, Ints, sum_by_key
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


class WeightedProfile(NamedTuple):
    """The interests of a user, or the description of one item, in the snapshot's indices.

    Each vector has its largest weight first.
    """

    user: int
    """The user whose public posts cast no votes, because they are the profile itself. It may be -1."""
    items: Ints
    """The items, newest first. An item with no public post may be -1."""
    authors: Ints
    """The first saver of each item that the caller named, or -1. An author's posts need not be alike."""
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


def user_profile(query: ItemQuery) -> WeightedProfile:
    """Weight the user's newest posts, private ones included, and the query's seeds."""
    seed_items = known_items(query.snapshot, query.seeds.items, query.seeds.pages)
    return _weighted(query, query.user, query.profile.recent(query.horizon), seed_items)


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
    weights = np.concatenate([np.ones(len(seed_items)), np.arange(1.0, len(own) + 1) ** -_DECAY])
    authors = np.full(len(items), -1)
    if len(query.seeds.items):
        authors[: len(seed_items)] = snapshot.user.take(snapshot.first_posts(seed_items))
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


def known_items(snapshot: Snapshot, hashes: Ints, pages: Ints) -> Ints:
    """Return the indices of the first hundred of some items that have a public post, or whose pages do."""
    if not len(hashes):
        return np.zeros(0, np.intp)
    items = snapshot.items.find(hashes)
    known = snapshot.by_item.lengths(items) > 0
    others = map(snapshot.item_for_link, hashes[~known][:RECENT].tolist(), pages[~known].tolist())
    found = dict.fromkeys([*items[known][:RECENT].tolist(), *others])
    return np.array([item for item in found if item >= 0][:RECENT], np.intp)


def _community_tags(query: ItemQuery, user: int, items: Ints, weights: Floats) -> TermVector:
    snapshot = query.snapshot
    posts = snapshot.by_item.gather(items, POSTS_PER_ITEM)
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
    sums = ranking.round_scores(sums * idf(posts_of.lengths(terms), snapshot.size))
    kept = np.lexsort((id_map.ids[terms], -sums))[:_TERMS]
    return TermVector.unit(terms[kept], sums[kept])
