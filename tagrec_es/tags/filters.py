"""What a caller may ask of any tag method's suggestions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypedDict

from tagrec_es import checks
from tagrec_es.errors import InputError
from tagrec_es.post import tag_key


class TagOptions(TypedDict, total=False):
    """Keyword arguments of `suggest_tags` and `suggest_tags_many`. All apply before the list is cut."""

    new_tags: bool
    """Let the default method offer words of the title that are nobody's tag yet."""
    only_mine: bool
    """Only tags that the user has used."""
    allow: Iterable[str] | None
    deny: Iterable[str]
    min_score: float
    min_users: int
    """A tag that is not the user's own needs public posts by this many different people."""
    aliases: Mapping[str, str]
    """Each key is counted as its value, and never suggested itself."""
    prefix: str
    """Only tags that start with what was typed, or have an alias that does."""


@dataclass(frozen=True, slots=True)
class TagFilters:
    """`TagOptions`, checked, with tags as their keys."""

    new_tags: bool = False
    only_mine: bool = False
    allow: frozenset[str] | None = None
    deny: frozenset[str] = frozenset()
    min_score: float = -float("inf")
    min_users: int = 0
    aliases: Mapping[str, str] = field(default_factory=dict)
    prefix: str = ""
    alias_spellings: Mapping[str, str] = field(default_factory=dict)
    """The aliases' targets as the caller wrote them."""
    completions: frozenset[str] = frozenset()
    """The aliases' targets that the prefix leads to, by their own name or by an alias."""

    @classmethod
    def of(cls, options: TagOptions) -> TagFilters:
        if not options:
            return _NONE
        checks.options(options, TagOptions.__annotations__)
        aliases, spellings = _aliases(options.get("aliases", {}))

        def keys(name: str, tags: object) -> frozenset[str]:
            return frozenset(map(tag_key, checks.strings(name, tags, checks.MAX_TAG)))

        allow = options.get("allow")
        prefix = tag_key(checks.text("prefix", options.get("prefix", ""), checks.MAX_TAG))
        typed = (key for alias, key in aliases.items() if alias.startswith(prefix) or key.startswith(prefix))
        return cls(
            new_tags=checks.flag("new_tags", options.get("new_tags", False)),
            only_mine=checks.flag("only_mine", options.get("only_mine", False)),
            allow=None if allow is None else frozenset(aliases.get(key, key) for key in keys("allow", allow)),
            deny=keys("deny", options.get("deny", ())),
            min_score=checks.real("min_score", options.get("min_score", _NONE.min_score)),
            min_users=checks.count("min_users", options.get("min_users", 0), most=100),
            aliases=aliases,
            prefix=prefix,
            alias_spellings=spellings,
            completions=frozenset(typed if prefix else ()),
        )

    def key(self, tag: str) -> str:
        key = tag_key(tag)
        return self.aliases.get(key, key)

    def admits(self, key: str) -> bool:
        """The filters that need nothing but the tag."""
        fits = key.startswith(self.prefix) or key in self.completions
        return fits and key not in self.deny and (self.allow is None or key in self.allow)


_NONE = TagFilters()


def _aliases(given: object) -> tuple[dict[str, str], dict[str, str]]:
    """Each alias's key with that of the tag at the end of its chain, and the targets' spellings."""
    if not isinstance(given, Mapping):
        raise InputError(f"aliases must map tags to tags, and not be a {type(given).__name__}")
    names = checks.strings("aliases", list(given), checks.MAX_TAG)
    targets = checks.strings("aliases", list(given.values()), checks.MAX_TAG)
    if not all(targets):
        raise InputError("an alias needs a tag to stand for; `deny` drops one")
    steps = {tag_key(name): tag_key(target) for name, target in zip(names, targets, strict=True)}
    steps = {key: target for key, target in steps.items() if key != target}
    ends = {}
    for key, end in steps.items():
        passed = {key}
        while end in steps:
            if end in passed:
                raise InputError(f"the aliases of {key!r} go round in a circle")
            passed.add(end)
            end = steps[end]
        ends[key] = end
    return ends, {tag_key(target): target for target in targets}
