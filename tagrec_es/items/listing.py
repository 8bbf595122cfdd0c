"""Turns ranked items into results, by reading their text from the posts that the store has now."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from tagrec_es.items.description import Description
from tagrec_es.items.method import ReasonReference
from tagrec_es.items.shared_words import SharedWords
from tagrec_es.items.vocabulary import HashedVocabulary
from tagrec_es.post import Post, tag_key
from tagrec_es.results import ItemRecommendation, Reason, marked_public
from tagrec_es.schema.analysis import Analyzer
from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.links import is_link, without_tracking

_plain_reason = lru_cache(1_000)(Reason)
"""Makes a reason that has no subject. The same few recur in every list."""


class RankedItem(NamedTuple):
    """An item in the final list, before any text is fetched."""

    item_hash: int
    score: float
    description: Description
    reasons: Sequence[ReasonReference]


class Listing(NamedTuple):
    """The results that could be made, and what was lacking for the others."""

    results: list[ItemRecommendation]
    missed_posts: set[int]
    """The ids of the posts that could not supply what was wanted of them."""
    missed_items: list[int]
    """The hashes of the items that are left out for want of a link, a url or a title."""
    wanted_texts: set[int]
    """The ids of the posts whose text may have a shared word that no title has."""


def posts_named(ranked: Sequence[RankedItem]) -> set[int]:
    """Return the ids of the posts that supply some items' text and their reasons' subjects."""
    subjects = {reason.post for item in ranked for reason in item.reasons if reason.post is not None}
    return subjects.union(*(item.description.posts for item in ranked))


def visible(posts: Mapping[int, Post], user: str | None) -> dict[int, Post]:
    """Return those of some posts that are public or the user's own."""
    return {id_: post for id_, post in posts.items() if not post.private or post.user == user}


def make_listing(
    ranked: Sequence[RankedItem],
    posts: Mapping[int, Post],
    user: str | None,
    vocabulary: HashedVocabulary,
    analyzer: Analyzer,
) -> Listing:
    """Fill in the links, urls, titles, tags, times and subjects from posts that the user may see."""

    @cache
    def spellings(post_id: int) -> dict[int, str]:
        tags = vocabulary.shown(posts[post_id].public_tags) if post_id in posts else ()
        return {short_hash(tag_key(tag)): tag for tag in tags}

    shared_words = SharedWords(analyzer, vocabulary)
    results, missed, missed_items, wanted_texts = listing = Listing([], set(), [], set())
    for item_hash, score, description, references in ranked:
        first, titled = posts.get(description.first_post), posts.get(description.title_post)
        named, linked = posts.get(description.link_post), posts.get(description.url_post)
        if first is None or named is None or titled is None or linked is None:
            missed.update(description.posts - posts.keys())
            missed_items.append(item_hash)
            continue
        reasons = []
        for kind, count, post_id, tag, private, verb, terms in references:
            if post_id is None:
                reasons.append(_plain_reason(kind, count, verb=verb))
            elif not (post := posts.get(post_id)):
                missed.add(post_id)
            elif terms:
                reason = Reason(kind, count, shared_words.name(terms, titled, post))
                reasons.append(reason if private or post.private or titled.private else marked_public(reason))
                if not (reason.subject or post.text):
                    wanted_texts.add(post_id)
            elif not (private or post.private) and (subject := _subject(post, tag, None, vocabulary)):
                reasons.append(marked_public(Reason(kind, count, subject, verb=verb)))
            elif subject := _subject(post, tag, user, vocabulary):
                reasons.append(Reason(kind, count, subject, verb=verb))
            else:
                missed.add(post_id)
        tags = list(vocabulary.shown(first.tags)) if description.tags is None else []
        for tag_hash, _, post_id in description.tags or ():
            if tag_hash in spellings(post_id):
                tags.append(spellings(post_id)[tag_hash])
            else:
                missed.add(post_id)
        link = without_tracking(named.item)
        # Whoever saved a link without a url meant that link, and so counts against any url.
        url = without_tracking(linked.url) if description.url_has_majority or not is_link(link) else ""
        results.append(
            ItemRecommendation(link, titled.title, score, tuple(reasons), tuple(tags), first.time, url=url)
        )
    return listing


def _subject(post: Post, tag_hash: int | None, user: str | None, vocabulary: HashedVocabulary) -> str | None:
    """Return a post's title or, given a tag's hash, its spelling of that tag if the user may see it."""
    if tag_hash is None:
        return post.title or without_tracking(post.url or post.item)
    tags = vocabulary.shown(post.tags if post.user == user else post.public_tags)
    return next((tag for tag in tags if short_hash(tag_key(tag)) == tag_hash), None)
