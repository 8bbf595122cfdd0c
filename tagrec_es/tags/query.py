"""A tag query: the post that needs tags, and the options that a caller may give with any method."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, tee
from typing import Any, TypedDict

from tagrec_es import checks
from tagrec_es.concurrency.forks import cached_property
from tagrec_es.post import tag_key, without_separators
from tagrec_es.schema.analysis import Analyzer
from tagrec_es.schema.completion import matches_typed, typed_form
from tagrec_es.schema.ids import item_hash
from tagrec_es.schema.retrieval import ItemPosts
from tagrec_es.settings import Settings
from tagrec_es.tags.aliases import Aliases
from tagrec_es.tags.list_index import ListIndex
from tagrec_es.tags.name_vectors import NameVectors
from tagrec_es.vocabulary import NO_VOCABULARY, Vocabulary

MAX_MIN_USERS = 100


class TagOptions(TypedDict, total=False):
    """The keyword arguments of `suggest_tags`, `suggest_tags_many` and `tag_backlog`.

    All of them apply before the list is cut. A tag or a prefix may have up to 2,000 characters.
    """

    new_tags: bool
    """Whether the default method also offers phrases of the post that are nobody's tag yet."""
    fill: bool
    """Whether the list goes on to `limit`, however unlikely its last tags are."""
    only_mine: bool
    """Whether to suggest only tags that the user has used."""
    allow: Iterable[str] | None
    """The only tags that may be suggested, up to 100,000 of them. None allows every tag. The default method
    offers them even if no post has them yet."""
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


@dataclass(frozen=True)
class TagFilters:
    """The checked form of `TagOptions`, in which tags are given by their keys, and the site's saved list."""

    new_tags: bool
    fill: bool
    only_mine: bool
    given_allow: Mapping[str, str] | None
    """The option `allow` before any alias is resolved: each key with the caller's spelling."""
    deny: frozenset[str]
    min_score: float
    min_users: int
    aliases: Aliases
    prefix: str
    vocabulary: Vocabulary = NO_VOCABULARY

    @classmethod
    def of(cls, options: TagOptions) -> TagFilters:
        """Check a caller's options. Raise `InputError` if one is unknown, invalid or past its limit."""
        checks.options(options, TagOptions.__annotations__)
        allow = options.get("allow")
        return cls(
            new_tags=checks.flag("new_tags", options.get("new_tags", False)),
            fill=checks.flag("fill", options.get("fill", False)),
            only_mine=checks.flag("only_mine", options.get("only_mine", False)),
            given_allow=None if allow is None else _by_key("allow", allow),
            deny=frozenset(_by_key("deny", options.get("deny", ()))),
            min_score=checks.real("min_score", options.get("min_score", -math.inf)),
            min_users=checks.count("min_users", options.get("min_users", 0), most=MAX_MIN_USERS),
            aliases=Aliases.of(options.get("aliases", {})),
            prefix=tag_key(checks.text("prefix", options.get("prefix", ""), checks.MAX_TAG)),
        )

    def with_vocabulary(self, vocabulary: Vocabulary) -> TagFilters:
        """Return a caller's filters together with a saved list's aliases and blocks."""
        deny = frozenset(map(vocabulary.resolve, self.deny))
        return replace(self, deny=deny, aliases=self.aliases.on_top_of(vocabulary), vocabulary=vocabulary)

    @cached_property
    def allow(self) -> Mapping[str, str] | None:
        """The allowed keys in alphabetical order with their spellings, or None if every tag is allowed."""
        if (given := self.given_allow) is None:
            return None
        keys = sorted(set(map(self.aliases.resolve, given)))
        return {key: given.get(key) or self.aliases.spellings.get(key, key) for key in keys}

    @cached_property
    def allowed_variants(self) -> Mapping[str, str]:
        """The allowed keys by their forms without separators."""
        return {without_separators(key): key for key in self.allow or ()}

    @cached_property
    def renames(self) -> bool:
        """Whether any tag may count as another, or be ruled out by the saved list."""
        return bool(self.aliases.targets or self.vocabulary)

    @cached_property
    def typed(self) -> str:
        """The prefix without its accents and separators."""
        return typed_form(self.prefix)

    @cached_property
    def completions(self) -> Sequence[str]:
        """The targets of the caller's aliases that match the prefix, in alphabetical order."""
        return sorted(filter(self.matches_prefix, set(self.aliases.targets.values()))) if self.prefix else []

    def key(self, tag: str) -> str:
        """Return the key of the tag that a spelling counts as."""
        return self.aliases.resolve(tag_key(tag))

    def counted_as(self, key: str) -> str | None:
        """Return the key of the tag that a key counts as, or None if the saved list rules that tag out."""
        if not self.renames:
            return key
        target = self.aliases.resolve(key)
        return target if self.vocabulary.admits(target) else None

    def matches_prefix(self, key: str) -> bool:
        """Return whether a word of a tag, or of one of its aliases, starts with the prefix."""
        if not self.renames:
            return matches_typed(key, self.typed)
        return any(matches_typed(name, self.typed) for name in self.aliases.expand([key]))

    def admits(self, key: str) -> bool:
        """Return whether a tag passes the saved list, `allow`, `deny` and `prefix`. That needs no store."""
        is_allowed = (self.allow is None or key in self.allow) and key not in self.deny
        return is_allowed and self.counted_as(key) == key and (not self.typed or self.matches_prefix(key))

    def spelling(self, key: str) -> str:
        """Return the spelling of a tag that no post has: the list's, or else the caller's."""
        if key in self.vocabulary.tags:
            return self.vocabulary.tags[key].name
        return self.aliases.spellings.get(key) or (self.allow or {}).get(key, key)


@dataclass(frozen=True, slots=True, kw_only=True)
class TagQuery:
    """The post that needs tags, and the context of the call."""

    user: str | None
    item: str | None
    url: str
    """The link, where `item` is the site's own id. It is empty if none was given."""
    title: str
    text: str
    now: float
    """The time of the post, in Unix seconds."""
    chosen: frozenset[str]
    """The keys of the tags that the post already has."""
    filters: TagFilters
    settings: Settings
    analyzer: Analyzer
    limit: int = 5
    """The most tags that are shown."""
    lists: Sequence[ListIndex] = ()
    """The tags that may be suggested even if no post has them: the saved ones, and those in `allow`."""
    blocked: ListIndex | None = None
    """The blocked tags of the saved list."""
    vectors: NameVectors | None = None
    """The vectors of tags, if the store has an encoder."""
    cached_call: Callable[..., Any] = operator.call
    """Calls a function with some arguments. The keystrokes of a completion share the results."""

    def is_listed(self, key: str) -> bool:
        """Return whether a tag is on one of the lists."""
        return any(key in index.tags for index in self.lists)

    def best(self, ordered: Iterable[str], count: int) -> list[str]:
        """Return the first `count` of some keys, and the first `count` of those that pass the filters.

        The unfiltered best are always included, so that a filter does not change the score of a tag it keeps.
        """
        keys, admitted = tee(key for key in ordered if key not in self.chosen)
        return list(
            dict.fromkeys([*islice(keys, count), *islice(filter(self.filters.admits, admitted), count)])
        )

    def same_item(self, limit: int) -> ItemPosts:
        """Return the request for the newest public posts of the same item or link."""
        item = None if self.item is None else item_hash(self.item)
        return ItemPosts(item, limit, item_hash(self.url) if self.url else None)


def _by_key(name: str, tags: object) -> dict[str, str]:
    return {tag_key(tag): tag for tag in checks.strings(name, tags, checks.MAX_TAG)}
