"""A post: one user's saving of one item."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from datetime import datetime
from operator import attrgetter
from typing import TYPE_CHECKING
from unicodedata import normalize

from tagrec_es import checks
from tagrec_es.errors import InputError


def tag_key(tag: str) -> str:
    """Return the form by which tags are compared, which is case-folded NFC."""
    if tag.isascii():
        return tag.lower()
    return normalize("NFC", normalize("NFD", tag).casefold())


@dataclass(frozen=True, slots=True, eq=False)
class Post:
    """One user's saving of one item. A store holds one post for each user and item.

    A post is checked when it is made, also when pydantic or msgspec makes it, and cannot be changed
    afterwards. Use `dataclasses.replace` for an edited copy.

    Args:
        user: The owner's name or id, of 1 to 2,000 characters.
        item: A link or any other id, of 1 to 32,000 characters.
        tags: Up to 1,000 tags of up to 2,000 characters. Empty tags are dropped. Of tags that differ
            only in case, the first is kept.
        title: Up to 32,000 characters.
        text: A description or body, of up to 1,000,000 characters.
        time: When the item was saved, as a datetime (UTC if it has no zone) or as Unix seconds. It reads
            back as a UTC datetime. None means that the time is unknown, and the post counts as old.
        private: Whether the post serves only its owner.
        private_tags: Those of `tags` that serve only the owner.

    Raises:
        InputError: A field has the wrong type or is past its limit.
    """

    user: str
    item: str
    tags: tuple[str, ...] = ()
    title: str = ""
    text: str = ""
    time: datetime | None = None
    private: bool = False
    private_tags: tuple[str, ...] = ()

    if TYPE_CHECKING:  # A post accepts wider types than its fields hold.

        def __init__(
            self,
            user: str,
            item: str,
            tags: Iterable[str] = (),
            title: str = "",
            text: str = "",
            time: datetime | float | None = None,
            private: bool = False,
            private_tags: Iterable[str] = (),
        ) -> None: ...

    def __post_init__(self) -> None:
        spellings = _by_key("tags", self.tags)
        hidden = _by_key("private_tags", self.private_tags)
        for key, tag in hidden.items():
            if key not in spellings:
                raise InputError(f"private_tags names {tag!r}, which is not among tags")
        assign = object.__setattr__
        assign(self, "user", checks.user(self.user))
        assign(self, "item", checks.item(self.item))
        assign(self, "tags", tuple(spellings.values()))
        assign(self, "title", checks.text("title", self.title, checks.MAX_TITLE))
        assign(self, "text", checks.text("text", self.text, checks.MAX_TEXT))
        assign(self, "time", checks.moment("time", self.time))
        assign(self, "private", checks.flag("private", self.private))
        assign(self, "private_tags", tuple(spellings[key] for key in hidden) if hidden else ())

    def __eq__(self, other: object) -> bool:
        return field_values(self) == field_values(other) if isinstance(other, Post) else NotImplemented

    def __hash__(self) -> int:
        return hash(field_values(self))

    @property
    def public_tags(self) -> tuple[str, ...]:
        """The tags that other people may see."""
        if self.private:
            return ()
        hidden = set(self.private_tags)
        return tuple(tag for tag in self.tags if tag not in hidden)


field_values = attrgetter(*(field.name for field in fields(Post)))
"""Returns a post's fields as a tuple, in the order of `Post`'s arguments."""


class ImportedPost(Post):
    """A post from a file's record that does not explicitly say that it is public.

    It equals the `Post` with the same fields. `Recommender.add` stores it like any other post, except
    that whatever is private in the stored post stays private.
    """

    __slots__ = ()


def with_privacy_of(post: Post, other: Post) -> Post:
    """Return `post`, made private if `other` is, and with any tag private that is private in `other`."""
    own = set(map(tag_key, post.private_tags))
    inherited = set(map(tag_key, other.private_tags)) - own
    hidden = post.private_tags + tuple(tag for tag in post.tags if tag_key(tag) in inherited)
    return replace(post, private=post.private or other.private, private_tags=hidden)


def merge_posts(first: Post, second: Post) -> Post:
    """Join two versions of one post.

    The result has the tags of both, the first title and text that are not empty, and the earlier time.
    Whatever is private in either version is private in it.

    Raises:
        InputError: The two have more tags between them than a post may have.
    """
    merged = replace(
        first,
        tags=first.tags + second.tags,
        title=first.title or second.title,
        text=first.text or second.text,
        time=min(filter(None, (first.time, second.time)), default=None),
    )
    return with_privacy_of(merged, second)


def _by_key(name: str, tags: Iterable[str]) -> dict[str, str]:
    spellings: dict[str, str] = {}
    for tag in checks.strings(name, tags, checks.MAX_TAG):
        if tag:
            spellings.setdefault(tag_key(tag), tag)
    if len(spellings) > checks.MAX_TAGS:
        raise InputError(f"a post has {len(spellings):,} {name}; the limit is {checks.MAX_TAGS:,}")
    return spellings
