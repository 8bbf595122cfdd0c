"""What a recommendation starts from: a few items, tags and words, each with a weight."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tagrec_es import ranking
from tagrec_es.items.arrays import Floats, Groups, Ints, Keys, Links, totals
from tagrec_es.items.cirtt import post_levels
from tagrec_es.items.method import ItemQuery
from tagrec_es.items.profile import RECENT, Profile
from tagrec_es.items.snapshot import Snapshot

POSTS_READ = 20
"""How many of an item's newest posts say what it is about."""
_DESCRIBED = 20
"""How many of the newest items lend the community's tags to a taste."""
_TERMS = 50
_FADE = 0.7
_NOBODY = Profile(None, ())


class Terms(NamedTuple):
    """A unit vector of TF-IDF weights over tags or words, heaviest first."""

    keys: Ints
    weights: Floats


class Taste(NamedTuple):
    user: int
    """Whose public posts are no evidence, since they are the taste itself."""
    items: Ints
    """Newest first. An item that nobody has saved in public may be -1."""
    posts: Ints
    """For each item, the id of a post by which a reason can name it."""
    weights: Floats
    levels: Floats
    """CIRTT's BLL of each item."""
    words_of: Links
    """Items × words."""
    tags: Terms
    """The tags that the user gave."""
    topics: Terms
    """The tags that others gave to the same items."""
    words: Terms


def of_user(query: ItemQuery) -> Taste:
    """The user's newest posts, private ones too, and the seeds."""
    return _taste(query, query.user, query.profile.recent, query.seeds.items)


def of_item(query: ItemQuery) -> Taste:
    """The item `query.like` as the public knows it, or else as the user saved it in private."""
    if len(_in_use(query.snapshot, (query.like,))):
        return _taste(query, -1, _NOBODY, (query.like,))
    return _taste(query, -1, query.profile.post_of(query.like), ())


def idf(snapshot: Snapshot, posts_of: Groups, terms: Ints) -> Floats:
    return np.log1p(snapshot.size / posts_of.sizes.take(terms))


def fading(count: int) -> Floats:
    """The weight of each of a user's posts, newest first: (1 + places from the newest)^−0.7."""
    return np.arange(1.0, count + 1) ** -_FADE


def _taste(query: ItemQuery, user: int, own: Profile, seed_ids: tuple[int, ...]) -> Taste:
    """A seed item weighs as much as the newest post, and a seed tag as if it were on every post."""
    snapshot, seeds = query.snapshot, _in_use(query.snapshot, seed_ids)
    seed_posts = snapshot.by_item.last(seeds)
    places = len(seeds) + np.arange(len(own))[::-1]
    items = np.concatenate([seeds, snapshot.items.find(own.items[::-1])])
    weights = np.concatenate([np.ones(len(seeds)), fading(len(own))])
    levels = post_levels(own, query.now, query.settings.decay)[::-1]

    tags = snapshot.tags.find(own.tags)[own.tag_uses.column]
    tag_weights = weights[places[own.tag_uses.row]]
    if query.seeds.tags:
        liked = snapshot.tags.find(sorted(set(query.seeds.tags)))
        liked = liked[snapshot.by_tag.lengths(liked) > 0]
        # People like the tags that they name equally, so a rare one must not outweigh the rest.
        rarity = idf(snapshot, snapshot.by_tag, liked)
        tags = np.concatenate([tags, liked])
        tag_weights = np.concatenate([tag_weights, max(weights.sum(), 1) * rarity.max(initial=0) / rarity])

    seed_words = snapshot.words_of.gather(seed_posts)
    words_of = Links(
        np.concatenate([seed_words.row, places[own.word_uses.row]]),
        np.concatenate([seed_words.column, snapshot.words.find(own.words)[own.word_uses.column]]),
    )
    return Taste(
        user=user,
        items=items,
        posts=np.concatenate([snapshot.posts.ids[seed_posts], own.posts[::-1]]),
        weights=weights,
        levels=np.concatenate([np.ones(len(seeds)), levels]),
        words_of=words_of,
        tags=_terms(snapshot, snapshot.by_tag, snapshot.tags, tags, tag_weights),
        topics=_topics(snapshot, user, items[:_DESCRIBED], weights),
        words=_terms(snapshot, snapshot.by_word, snapshot.words, words_of.column, weights[words_of.row]),
    )


def _in_use(snapshot: Snapshot, item_ids: tuple[int, ...]) -> Ints:
    items = snapshot.items.find(sorted(set(item_ids)))
    return items[snapshot.by_item.lengths(items) > 0][:RECENT]


def _topics(snapshot: Snapshot, user: int, items: Ints, weights: Floats) -> Terms:
    posts = snapshot.by_item.gather(items, POSTS_READ)
    posts = posts.where(snapshot.user.take(posts.column) != user)
    tags = snapshot.tags_of.gather(posts.column)
    source = posts.row.take(tags.row)
    per_use = weights[source] / np.sqrt(np.bincount(source)[source])
    return _terms(snapshot, snapshot.by_tag, snapshot.tags, tags.column, per_use)


def _terms(snapshot: Snapshot, posts_of: Groups, names: Keys, uses: Ints, weights: Floats) -> Terms:
    """The heaviest terms in public use, given each use's term and weight."""
    known = posts_of.lengths(uses) > 0
    terms, sums = totals(uses[known], weights[known], len(names))
    sums = ranking.round_scores(sums * idf(snapshot, posts_of, terms))
    kept = np.lexsort((names.ids[terms], -sums))[:_TERMS]
    return Terms(terms[kept], sums[kept] / (np.sqrt(np.square(sums[kept]).sum()) or 1))
