"""Loads and filters the posts to evaluate, and decides the settings to use."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from tagrec_es import checks
from tagrec_es.errors import InputError, StoreNotFoundError
from tagrec_es.evaluation.arguments import TooFewPostsError
from tagrec_es.evaluation.results import Statistics
from tagrec_es.post import Post, tag_key, without_auto_time
from tagrec_es.readers import read_posts
from tagrec_es.recommender import Recommender
from tagrec_es.results import Progress
from tagrec_es.schema.ids import item_hash, short_hash
from tagrec_es.schema.links import canonical_item
from tagrec_es.schema.records import in_order_of_time
from tagrec_es.settings import SAVABLE, Settings
from tagrec_es.training.splits import Split, chosen
from tagrec_es.vocabulary import Tag, Vocabulary

Source = Recommender | str | os.PathLike[str] | Iterable[Post]
"""Where the posts come from: a store, a file, or an iterable."""
GivenSettings = Settings | Mapping[str, Any] | None
GivenTags = Iterable[Tag | str] | None

AUTOMATIC_TAG = re.compile(
    r"no-tag|imported|(bibtex|\*?file)-import(-[\d-]+)?|(system|jabref):.+|from:.+", re.DOTALL
)
"""The keys of tags that bookmarking sites and their importers add by themselves."""


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Filters for the posts to evaluate, as in the CIRTT paper. They apply in the order listed.

    Args:
        drop_automatic_tags: Whether to drop the tags that importers add, such as `bibtex-import`.
        drop_tags: Other tags to drop. A post that loses all of its tags is kept.
        sample_users: About what share of the users to keep. A hash of the name decides, so a larger sample
            contains every smaller one.
        drop_lone_items: Whether to drop the items that only one user saved.

    Raises:
        InputError: An argument has the wrong type, or `sample_users` is not above 0 and at most 1.
    """

    drop_automatic_tags: bool = False
    drop_tags: Collection[str] = ()
    sample_users: float = 1
    drop_lone_items: bool = False

    def __post_init__(self) -> None:
        checks.flag("drop_automatic_tags", self.drop_automatic_tags)
        checks.flag("drop_lone_items", self.drop_lone_items)
        object.__setattr__(
            self, "drop_tags", tuple(checks.strings("drop_tags", self.drop_tags, checks.MAX_TAG))
        )
        if not 0 < checks.real("sample_users", self.sample_users) <= 1:
            raise InputError(f"sample_users must be a share above 0 and at most 1, not {self.sample_users!r}")

    def apply(self, posts: list[Post]) -> list[Post]:
        """Return the posts that pass the filters, without the dropped tags."""
        if self.drop_automatic_tags or self.drop_tags:
            posts = self._without_tags(posts)
        if self.sample_users < 1:
            posts = [post for post in posts if short_hash(post.user) < self.sample_users * 2**63]
        if self.drop_lone_items:
            items = [item_hash(post.item) for post in posts]
            savers = Counter(item for item, _ in set(zip(items, (post.user for post in posts), strict=True)))
            posts = [post for post, item in zip(posts, items, strict=True) if savers[item] > 1]
        return posts

    def _without_tags(self, posts: list[Post]) -> list[Post]:
        named = set(map(tag_key, self.drop_tags))
        dropped = {
            tag
            for tag in {tag for post in posts for tag in post.tags}
            if (key := tag_key(tag)) in named or (self.drop_automatic_tags and AUTOMATIC_TAG.fullmatch(key))
        }

        def stripped(post: Post) -> Post:
            tags = tuple(tag for tag in post.tags if tag not in dropped)
            private_tags = tuple(tag for tag in post.private_tags if tag not in dropped)
            return replace(post, tags=tags, private_tags=private_tags)

        return [post if dropped.isdisjoint(post.tags) else stripped(post) for post in posts]


class Dataset(NamedTuple):
    """The posts to evaluate, and the settings and the list of tags to evaluate them under."""

    posts: list[Post]
    settings: Settings
    vocabulary: Vocabulary
    """The site's list of tags, which has already been applied to the posts."""
    given_split: Split | None
    """The same posts as training and test posts, if the caller said which are which."""

    def statistics(self) -> Statistics:
        """Count the posts, users, items, tags and tag assignments."""
        tags = [tag for post in self.posts for tag in post.tags]
        return Statistics(
            posts=len(self.posts),
            users=len({post.user for post in self.posts}),
            items=len(set(map(item_hash, {post.item for post in self.posts}))),
            tags=len(set(map(tag_key, set(tags)))),
            assignments=len(tags),
        )


def load(
    source: Source,
    selection: Selection | None,
    settings: GivenSettings,
    progress: Progress,
    vocabulary: GivenTags = None,
    test: Source | None = None,
) -> Dataset:
    """Read a source's posts and any test posts of the caller's, and filter them together.

    As in a store, a post replaces any earlier one of its user and item. So no test post is also stored.
    The list of tags replaces each alias on a post, and drops the tags that it rules out.
    """
    if not isinstance(selection, Selection | None):
        raise InputError(f"selection must be a Selection, not {type(selection).__name__}")
    given = Settings.of(settings)
    for store in (source, test):
        if isinstance(store, Recommender) and not store.exists():
            raise StoreNotFoundError(f"{store.location} does not exist")
    if isinstance(source, Recommender):
        given = Settings(**ranking_settings(source.settings) | given.given())
        vocabulary = source.vocabulary() if vocabulary is None else vocabulary
    listed = Vocabulary(() if vocabulary is None else vocabulary)
    tested = {} if test is None else {_identity(post): post for post in _read("test", test, progress)}
    known = {_identity(post): post for post in _read("source", source, progress)}
    if shared := len(known.keys() & tested.keys()):
        raise InputError(
            f"the training posts hold {shared:,} of the test posts, going by user and item; "
            "take those out of one of the two, or the methods would see the answers"
        )
    posts = [*known.values(), *tested.values()]
    selected = (selection or Selection()).apply(posts)
    if posts and not selected:
        raise TooFewPostsError(f"the filters leave none of the {len(posts):,} posts")
    selected = [in_order_of_time(listed.applied_to(post)) for post in selected]
    split = None if test is None else chosen(selected, lambda post: _identity(post) in tested)
    return Dataset(selected, given, listed, split)


def ranking_settings(settings: Settings) -> dict[str, Any]:
    """Return the settings that affect results. The others, such as credentials, belong to one store."""
    values = {name: getattr(settings, name) for name in (*SAVABLE, "language", "encoder")}
    return {name: value for name, value in values.items() if value is not None}


def _identity(post: Post) -> tuple[str, str]:
    return post.user, canonical_item(post.item)


def _read(name: str, source: Source, progress: Progress) -> Iterator[Post]:
    if isinstance(source, Recommender):
        source = source.posts()
    elif isinstance(source, str | os.PathLike):
        source = read_posts(source)
    for done, post in enumerate(checks.iterable(name, source)):
        if not isinstance(post, Post):
            raise InputError(f"each of the posts to evaluate must be a Post, not {type(post).__name__}")
        if done % 2_000 == 0:
            progress("Reading posts", done, None)
        yield without_auto_time(post)  # The scratch store must not date it.
