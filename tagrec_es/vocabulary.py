"""A site's own list of tags."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from tagrec_es import checks
from tagrec_es.errors import InputError
from tagrec_es.post import Post, separator_variants, tag_key, without_separators

MAX_LISTED = 100_000
"""The most names that a list may have, counting tags and aliases."""
MAX_CHARACTERS = 5_000_000
MAX_DESCRIPTION = 2_000
MAX_ALIASES_OF_A_TAG = 100


@dataclass(frozen=True, slots=True)
class Tag:
    """One tag on a site's own list.

    Args:
        name: The tag as it should be spelt, of 1 to 2,000 characters.
        description: What the tag is for, in up to 2,000 characters. It helps to match the tag to posts.
        aliases: Up to 100 other names, which count as this tag and are never suggested themselves.
        blocked: Whether the tag and its aliases are never suggested, and are no evidence for anything.

    Raises:
        InputError: A field has the wrong type or is past its limit.
    """

    name: str
    description: str = ""
    aliases: tuple[str, ...] = ()
    blocked: bool = False

    if TYPE_CHECKING:  # A tag accepts wider types than its fields hold.

        def __init__(
            self, name: str, description: str = "", aliases: Iterable[str] = (), blocked: bool = False
        ) -> None: ...

    def __post_init__(self) -> None:
        name = checks.text("name", self.name, checks.MAX_TAG)
        if not name:
            raise InputError("a tag's name is empty")
        names = {tag_key(name): name}
        for alias in filter(
            None, checks.strings("aliases", self.aliases, checks.MAX_TAG, MAX_ALIASES_OF_A_TAG)
        ):
            names.setdefault(tag_key(alias), alias)
        assign = object.__setattr__
        assign(self, "name", name)
        assign(self, "description", checks.text("description", self.description, MAX_DESCRIPTION))
        assign(self, "aliases", tuple(names.values())[1:])
        assign(self, "blocked", checks.flag("blocked", self.blocked))


class SavedTags(list[Tag]):
    """A list of tags that was read from a store or a file.

    Attributes:
        closed: Whether other tags are not allowed, or None if the list is from a file that does not say.
    """

    def __init__(self, tags: Iterable[Tag] = (), *, closed: bool | None = None) -> None:
        super().__init__(tags)
        self.closed = closed


class Vocabulary:
    """A checked list of tags, arranged for look-up by key. It is never changed."""

    def __init__(self, tags: Iterable[Tag | str] = (), *, closed: bool | None = None) -> None:
        """Raise `InputError` if a name is on the list twice, or the list is past its limits."""
        if closed is None:
            closed = isinstance(tags, SavedTags) and bool(tags and tags.closed)
        self.closed = checks.flag("closed", closed)
        """Whether only the listed tags are allowed."""
        self.tags: Mapping[str, Tag] = _by_key(tags)
        """Each tag by its key, in the order of the list. Blocked tags are among them."""
        self.aliases: Mapping[str, str] = _aliases(self.tags)
        """The key of each alias, with the key of its tag. The usual variants of a name are among them."""
        self._aliases_of: dict[str, list[str]] = {}
        for alias, key in self.aliases.items():
            self._aliases_of.setdefault(key, []).append(alias)
        self.blocked = frozenset(key for key, tag in self.tags.items() if tag.blocked)
        if self.closed and len(self.blocked) == len(self.tags):
            raise InputError("a closed list needs a tag that is not blocked, or nothing could be suggested")

    def __bool__(self) -> bool:
        return bool(self.tags)

    def resolve(self, key: str) -> str:
        """Return the key of the tag that a key counts as. Its separators need not be the list's."""
        if key in self.tags or not self.tags:
            return key
        joined = key if key in self.aliases else without_separators(key)
        return joined if joined in self.tags else self.aliases.get(joined, key)

    def aliases_of(self, key: str) -> Sequence[str]:
        """Return the keys that count as a tag, besides its own."""
        return self._aliases_of.get(key, ())

    def admits(self, key: str) -> bool:
        """Return whether the tag that a key counts as may be shown."""
        return self.admits_resolved(self.resolve(key))

    def admits_resolved(self, key: str) -> bool:
        """Return whether a tag may be shown, given a key that is not an alias."""
        return key not in self.blocked and (not self.closed or key in self.tags)

    def applied_to(self, post: Post) -> Post:
        """Return a post with each alias replaced by its tag, and without the tags that may not be shown."""
        if not self:
            return post
        tags, public = self._listed_names(post.tags), self._listed_names(post.public_tags)
        hidden = self._listed_names(post.private_tags)
        private_tags = [tag for key, tag in hidden.items() if key not in public]
        return replace(post, tags=tuple(tags.values()), private_tags=tuple(private_tags))

    def _listed_names(self, tags: Iterable[str]) -> dict[str, str]:
        return {
            listed: tag if listed == tag_key(tag) else self.tags[listed].name
            for tag in tags
            if self.admits(listed := self.resolve(tag_key(tag)))
        }


def _by_key(tags: object) -> dict[str, Tag]:
    by_key: dict[str, Tag] = {}
    names = characters = 0
    for given in checks.iterable("tags", tags):
        tag = Tag(given) if isinstance(given, str) else given
        if not isinstance(tag, Tag):
            raise InputError(f"each of tags must be a Tag or a name, not {type(tag).__name__}")
        if by_key.setdefault(tag_key(tag.name), tag) != tag:
            raise InputError(f"the tag {checks.shown(tag.name)} is on the list twice, in different forms")
        names += 1 + len(tag.aliases)
        characters += len(tag.name) + len(tag.description) + sum(map(len, tag.aliases))
        if names > MAX_LISTED:
            raise InputError(f"the list has too many tags and aliases; the limit is {MAX_LISTED:,}")
        if characters > MAX_CHARACTERS:
            raise InputError(f"the list has too many characters in all; the limit is {MAX_CHARACTERS:,}")
    return by_key


def _aliases(tags: Mapping[str, Tag]) -> dict[str, str]:
    aliases: dict[str, str] = {}
    for key, tag in tags.items():
        for alias in tag.aliases:
            start = f"{checks.shown(alias)} is an alias of {checks.shown(tag.name)}"
            if tag_key(alias) in tags:
                raise InputError(f"{start}, and is also on the list as a tag of its own")
            if (other := aliases.setdefault(tag_key(alias), key)) != key:
                raise InputError(f"{start} and of {checks.shown(tags[other].name)}")
    for name, key in [*zip(tags, tags, strict=True), *aliases.items()]:
        for variant in separator_variants(name):
            if variant not in tags:
                aliases.setdefault(variant, key)
    return aliases


NO_VOCABULARY = Vocabulary()
