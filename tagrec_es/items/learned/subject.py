"""Finds what `similar_items` is asked about, which is a stored item, a draft, or a draft of a stored item."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from math import log
from typing import NamedTuple

import msgspec
import numpy as np

from tagrec_es.items.description import Description
from tagrec_es.items.learned.reasons import YEARS
from tagrec_es.items.learned.reranking import NO_ACCOUNT
from tagrec_es.items.learned.tf_idf import HASHES
from tagrec_es.items.method import ItemQuery
from tagrec_es.items.request import Draft
from tagrec_es.post import Post, tag_key
from tagrec_es.schema.analysis import Analyzer, words
from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.records import PostRecord, index_post
from tagrec_es.snapshot.arrays import CooPairs, Floats, Ints, is_in_sorted, look_up
from tagrec_es.snapshot.profile import NO_POSTS, Profile

Fetch = Callable[[Collection[int]], Mapping[int, Post]]
"""Returns those of some whole posts that the user may see, by their ids."""

DRAFT = -1
"""The id of a draft's post, and the hash of its item. No stored post has either."""
_TERMS = 100
"""The subject is known by this many of its terms, which are those that it uses most or first."""
_QUOTED = 60
"""A reason names a draft without a title by this many characters of its text."""
_OPENING = 1_000
"""A post's first words are found within this many characters of its text."""


class Subject(NamedTuple):
    """The item or draft whose related items are sought."""

    item: int
    """Its index in the snapshot, or -1 if it has no public post."""
    author: int
    """The index of the first user who saved it in public, or -1."""
    description: Description | None
    own: Profile
    """The user's own post of it, if there is one."""
    posts: Mapping[int, Post]
    """The posts that describe it, by their ids. There are none if the user cannot see the item."""
    record: PostRecord
    """The id, the title's checksum and the first words of the first of those posts."""
    terms: Mapping[str, float]
    """The terms of its title, which counts twice, its text and its tags, in order, with 1 + ln(count)."""
    tag_terms: Mapping[str, int]
    """The terms of its tags, each with the hash of a tag that has it."""
    profile: Profile
    """All of the user's posts, unless the caller does not want them used."""
    library: Ints
    """The positions in `profile` of the posts that may be listed beside it."""


class Frequencies:
    """Counts the posts that have some words or tags.

    Each count is the larger of the public one and the user's, so private posts count as public ones would.
    """

    def __init__(self, query: ItemQuery, own: Profile) -> None:
        self._snapshot, self._vocabulary, self._own = query.snapshot, query.vocabulary, own
        self.posts = max(query.snapshot.post_count, len(own))

    def of_words(self, hashes: Ints) -> Floats:
        """Count the posts that have each of some words among their first."""
        public = self._snapshot.by_word.lengths(self._snapshot.words.find(hashes))
        return _larger(public, hashes, self._own.words, self._own.word_uses)

    def of_tags(self, hashes: Ints) -> Floats:
        """Count the posts that have each of some tags."""
        public = self._snapshot.by_tag.lengths(self._vocabulary.indices(self._snapshot, hashes))
        return _larger(public, hashes, self._own.tags, self._own.tag_uses)


def find_subject(
    query: ItemQuery, draft: Draft | None, fetch: Fetch, analyzer: Analyzer, *, own_posts: bool
) -> Subject | None:
    """Find the item `query.similar_to`, or another link to its page, among the posts that the user sees.

    A draft's title and text replace the item's. The result is None if the store lacks one of its posts.
    """
    snapshot, item, profile = query.snapshot, query.similar_item, query.profile if own_posts else NO_POSTS
    has_saved = profile.leads_to(np.array([query.similar_page])).any()
    own = profile.only_page(query.similar_to, query.similar_page) if has_saved else NO_POSTS
    author, description, ids = NO_ACCOUNT, None, own.posts.tolist()
    if item >= 0:
        [author], description = (
            snapshot.user[snapshot.first_posts(np.array([item]))].tolist(),
            query.describe(item),
        )
        ids = list(dict.fromkeys([description.title_post, *ids]))
    found = fetch(ids) if ids else {}
    if len(found) < len(ids):
        return None
    posts = {id_: found[id_] for id_ in ids}
    tags = (
        tag for id_, post in posts.items() for tag in (post.tags if id_ in own.posts else post.public_tags)
    )
    shown_tags = query.vocabulary.shown(dict.fromkeys(tags))
    if draft and (draft.title or draft.text):
        stored = next(iter(posts.values()), draft)
        title, text = draft.title or stored.title, draft.text or stored.text
        posts = {DRAFT: Post("draft", " ".join(text[:_QUOTED].split()) or "draft", shown_tags, title, text)}
    tag_terms = {term: short_hash(tag_key(tag)) for tag in shown_tags for term in analyzer.terms(words(tag))}
    record, terms = _record(posts, analyzer), _terms(posts.values(), list(tag_terms), analyzer)
    library = _library(query, profile, author, own)
    return Subject(item, author, description, own, posts, record, terms, tag_terms, profile, library)


def _larger(public: Ints, hashes: Ints, own_hashes: Ints, own_uses: CooPairs) -> Floats:
    counts = public.astype(np.float64)
    if len(own_hashes):
        own = np.bincount(own_uses.column, minlength=len(own_hashes)).astype(np.float64)
        counts = np.maximum(counts, look_up(own_hashes, own, hashes, HASHES))
    return counts


def _record(posts: Mapping[int, Post], analyzer: Analyzer) -> PostRecord:
    id_, post = next(iter(posts.items()), (DRAFT, Post("draft", "draft")))
    opening = Post("draft", "draft", title=post.title, text=post.text[:_OPENING])
    return msgspec.structs.replace(index_post(opening, analyzer).own, id=id_, item=DRAFT)


def _terms(posts: Iterable[Post], tag_terms: list[str], analyzer: Analyzer) -> dict[str, float]:
    """Weigh the terms. Years are left out, since two items are not alike merely because they name one."""
    counts: Counter[str] = Counter()
    for post in posts:
        counts |= Counter(
            analyzer.terms(2 * words(post.title)) + tag_terms + analyzer.terms(words(post.text))
        )
    kept = dict(counts.most_common(_TERMS)).keys() - YEARS
    return {term: 1 + log(count) for term, count in counts.items() if term in kept}


def _library(query: ItemQuery, profile: Profile, author: int, own: Profile) -> Ints:
    """Return the positions of the user's own posts that may be listed beside an item of some author.

    Their public posts are left out. But beside a draft, a private item, or one that they were the first to
    save, the other items that they were the first to save are listed.
    """
    if not len(profile):
        return np.zeros(0, np.intp)
    snapshot, left_out = query.snapshot, query.snapshot.posts_by(query.user)
    if author in (NO_ACCOUNT, query.user):
        left_out = left_out.compress(snapshot.first_posts(snapshot.item.take(left_out)) != left_out)
    kept = ~is_in_sorted(profile.posts, np.sort(snapshot.posts.ids[left_out]))
    kept &= ~profile.leads_to(np.union1d(query.named_pages, own.pages)) & ~profile.leads_to(query.seen_pages)
    return np.flatnonzero(kept & query.filters.allows_own(profile))
