"""A post: one user's saving of one item."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from tagrec_es import checks
from tagrec_es.errors import InputError
from tagrec_es.normalization import normalize

LEFT_OUT: Any = object()
"""The default of `time`. It tells a post that was given no time from one that was given None."""

# Separators between two digits tell "1-2" from "12", and those at either end tell "c--" from "c".
_BETWEEN_DIGITS = re.compile(r"(?<=\d)[\s_-]++(?=\d)")
_BETWEEN_WORDS = re.compile(r"(?<=[^\s_\d-])[\s_-]++(?=.)|(?<=\d)[\s_-]++(?=\D)", re.DOTALL)


def tag_key(tag: str) -> str:
    """Return the form by which tags are compared, which is case-folded NFC."""
    if tag.isascii():
        return tag.lower()
    return normalize("NFC", normalize("NFD", tag).casefold())


def without_separators(key: str) -> str:
    """Return the form that a tag's key shares with those that differ only in spaces, "-" and "_"."""
    return key if key.isalnum() else _BETWEEN_DIGITS.sub("-", _BETWEEN_WORDS.sub("", key))


def separator_variants(key: str) -> list[str]:
    """Return a tag's key with its words run together, and with each kind of separator throughout."""
    if key.isalnum():
        return []
    separated = (_BETWEEN_DIGITS.sub(mark, _BETWEEN_WORDS.sub(mark, key)) for mark in " -_")
    return [without_separators(key), *separated]


class _CarriesArrival:
    """Gives a post room for its arrival, which is no field of it, so that a changed copy has none."""

    __slots__ = ("_arrival",)


@dataclass(frozen=True, slots=True, eq=False)
class Post(_CarriesArrival):
    """One user's saving of one item. A store holds one post for each user and item.

    A post is checked when it is made, also by pydantic, and cannot be changed afterwards.

    Args:
        user: The owner's name or id, of 1 to 2,000 characters.
        item: A link or any other id, of 1 to 32,000 characters.
        tags: Up to 1,000 tags of up to 2,000 characters. Empty tags are dropped. Of tags that differ
            only in case, the first is kept.
        title: Up to 32,000 characters.
        text: A description or body, of up to 1,000,000 characters.
        time: When the item was saved, as a datetime (UTC if it has no zone) or as Unix seconds. It reads
            back as a UTC datetime. If it is left out, `Recommender.add` keeps the stored post's time, or
            gives a new post the current time. None means that the time is unknown, and the post counts as
            old.
        private: Whether the post serves only its owner.
        private_tags: Those of `tags` that serve only the owner.
        url: The link, of up to 32,000 characters, where `item` is the site's own id. It gives the evidence
            that a link in `item` gives, and may change without making this another post.
        auto_time: Whether `add` supplies the time. Leaving `time` out sets this, and giving a time clears it,
            so that a copy behaves as the original does. Equality ignores it, but `dataclasses.asdict` and
            `astuple` end with it, so leave it out when you write a post to a table.

    Raises:
        InputError: A field has the wrong type or is past its limit.
    """

    user: str
    item: str
    tags: tuple[str, ...] = ()
    title: str = ""
    text: str = ""
    time: datetime | None = field(default_factory=lambda: LEFT_OUT)
    private: bool = False
    private_tags: tuple[str, ...] = ()
    url: str = ""
    auto_time: bool = field(default=False, kw_only=True, repr=False, compare=False)

    if TYPE_CHECKING:  # A post accepts wider types than its fields hold.

        def __init__(
            self,
            user: str,
            item: str,
            tags: Iterable[str] = (),
            title: str = "",
            text: str = "",
            time: datetime | float | None = ...,
            private: bool = False,
            private_tags: Iterable[str] = (),
            url: str = "",
            *,
            auto_time: bool = False,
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
        assign(self, "url", checks.text("url", self.url, checks.MAX_ITEM))
        check_time(self)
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
        if not self.private_tags:
            return self.tags
        hidden = set(self.private_tags)
        return tuple(tag for tag in self.tags if tag not in hidden)


STORED_FIELDS = tuple(field.name for field in fields(Post) if field.compare)
"""The names of the fields that a store keeps and a file holds, in the order of `Post`'s arguments."""

field_values = attrgetter(*STORED_FIELDS)
"""Returns the values of those fields as a tuple."""


def check_time(made: Any) -> None:
    """Check and set the fields `time` and `auto_time` of a post or a reaction that is being made."""
    is_left_out = made.time is LEFT_OUT
    time = None if is_left_out else checks.moment("time", made.time)
    object.__setattr__(made, "time", time)
    if is_left_out or made.auto_time is not False:
        is_automatic = is_left_out or checks.flag("auto_time", made.auto_time)
        object.__setattr__(made, "auto_time", is_automatic and time is None)


def without_auto_time(post: Post) -> Post:
    """Return a post that stays undated when it is added, if it has no time."""
    return replace(post, auto_time=False) if post.auto_time else post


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

    The result has the tags of both, the first title, text and url that are not empty, and the earlier time.
    Whatever is private in either version is private in it.

    Raises:
        InputError: The two have more tags between them than a post may have.
    """
    merged = replace(
        first,
        tags=first.tags + second.tags,
        title=first.title or second.title,
        text=first.text or second.text,
        url=first.url or second.url,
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
