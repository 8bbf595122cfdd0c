"""A tag query: the post that needs tags, and the options that a caller may give with any method."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import TypedDict

from tagrec_es import checks
from tagrec_es.post import tag_key
from tagrec_es.schema.analysis import Analyzer
from tagrec_es.schema.completion import matching_form, typed_form
from tagrec_es.settings import Settings
from tagrec_es.tags.aliases import Aliases

MAX_MIN_USERS = 100


class TagOptions(TypedDict, total=False):
    """The keyword arguments of `suggest_tags`, `suggest_tags_many` and `tag_backlog`.

    All of them apply before the list is cut. A tag or a prefix may have up to 2,000 characters.
    """

    new_tags: bool
    """Whether the default method may offer words of the title that are nobody's tag yet."""
    only_mine: bool
    """Whether to suggest only tags that the user has used."""
    allow: Iterable[str] | None
    """The only tags that may be suggested, up to 100,000 of them. None allows every tag."""
    deny: Iterable[str]
    """Up to 100,000 tags that are never suggested."""
    min_score: float
    """The lowest score that a suggestion may have."""
    min_users: int
    """How many people, up to 100, must have used a tag in public, unless it is the user's own."""
    aliases: Mapping[str, str]
    """Each key counts as its value and is never suggested itself. There may be up to 10,000 aliases, with
    1,000,000 characters between them, and up to 100 of them may lead to one tag."""
    prefix: str
    """What the user has typed. A word of the tag, or of one of its aliases, must start with it."""


@dataclass(frozen=True, slots=True)
class TagFilters:
    """The checked form of `TagOptions`, in which tags are given by their keys."""

    new_tags: bool
    only_mine: bool
    allow: Collection[str] | None
    """The allowed keys in alphabetical order, or None if every tag is allowed."""
    deny: frozenset[str]
    min_score: float
    min_users: int
    aliases: Aliases
    prefix: str
    typed: str
    """The prefix without its accents and separators."""
    completions: Collection[str]
    """The targets of aliases that match the prefix by their own key or an alias's, in alphabetical order."""

    @classmethod
    def of(cls, options: TagOptions) -> TagFilters:
        """Check a caller's options. Raise `InputError` if one is unknown, invalid or past its limit."""
        checks.options(options, TagOptions.__annotations__)
        aliases, allow = Aliases(options.get("aliases", {})), options.get("allow")
        prefix = tag_key(checks.text("prefix", options.get("prefix", ""), checks.MAX_TAG))
        typed = typed_form(prefix)
        completions = (
            target
            for alias, target in aliases.targets.items()
            if any(matching_form(key, typed) is not None for key in (alias, target))
        )
        return cls(
            new_tags=checks.flag("new_tags", options.get("new_tags", False)),
            only_mine=checks.flag("only_mine", options.get("only_mine", False)),
            allow=None if allow is None else _sorted_set(map(aliases.resolve, _keys("allow", allow))),
            deny=frozenset(_keys("deny", options.get("deny", ()))),
            min_score=checks.real("min_score", options.get("min_score", -math.inf)),
            min_users=checks.count("min_users", options.get("min_users", 0), most=MAX_MIN_USERS),
            aliases=aliases,
            prefix=prefix,
            typed=typed,
            completions=_sorted_set(completions if prefix else ()),
        )

    def key(self, tag: str) -> str:
        """Return the key of the tag that a spelling counts as."""
        return self.aliases.resolve(tag_key(tag))

    def admits(self, key: str) -> bool:
        """Return whether a tag passes `prefix`, `allow` and `deny`, which need nothing from the store."""
        matches_prefix = not self.typed or key in self.completions or bool(matching_form(key, self.typed))
        return matches_prefix and key not in self.deny and (self.allow is None or key in self.allow)


@dataclass(frozen=True, slots=True, kw_only=True)
class TagQuery:
    """The post that needs tags, and the context of the call."""

    user: str | None
    item: str | None
    title: str
    text: str
    now: float
    """The time of the post, in Unix seconds."""
    chosen: frozenset[str]
    """The keys of the tags that the post already has."""
    filters: TagFilters
    settings: Settings
    analyzer: Analyzer


def _keys(name: str, tags: object) -> Iterable[str]:
    return map(tag_key, checks.strings(name, tags, checks.MAX_TAG))


def _sorted_set(keys: Iterable[str]) -> Collection[str]:
    return dict.fromkeys(sorted(keys)).keys()
