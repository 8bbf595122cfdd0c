"""A caller's aliases. Each alias counts as another tag, which is its target."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from tagrec_es import checks
from tagrec_es.errors import InputError
from tagrec_es.post import tag_key
from tagrec_es.schema.analysis import Analyzer

MAX_ALIASES = 10_000
MAX_ALIAS_CHARACTERS = 1_000_000
"""The most characters that all aliases may have between them. Every call has to stem them."""
MAX_ALIASES_OF_A_TAG = 100
"""A store is asked about every alias of every candidate. This limit includes aliases of aliases."""


class Aliases:
    """The checked `aliases` option. It is made once for a call, however many posts the call has."""

    def __init__(self, given: object) -> None:
        if not isinstance(given, Mapping):
            raise InputError(f"aliases must be a mapping from tags to tags, not {type(given).__name__}")
        names = checks.strings("aliases", given.keys(), checks.MAX_TAG, MAX_ALIASES)
        targets = checks.strings("aliases", given.values(), checks.MAX_TAG, MAX_ALIASES)
        if sum(map(len, names)) > MAX_ALIAS_CHARACTERS:
            raise InputError(f"aliases has too many characters in all; the limit is {MAX_ALIAS_CHARACTERS:,}")
        if not all(targets):
            raise InputError("an alias needs a tag to stand for; use `deny` to drop a tag")
        target_keys = list(map(tag_key, targets))
        self.targets = _resolve_chains(dict(zip(map(tag_key, names), target_keys, strict=True)))
        """The key of each alias, with the key of the tag at the end of its chain."""
        self.spellings = dict(zip(target_keys, targets, strict=True))
        """The key of each target, with the spelling that the caller gave."""
        self._by_target: dict[str, list[str]] = {}
        self._stems: dict[Analyzer, dict[str, str]] = {}
        for alias, target in self.targets.items():
            self._by_target.setdefault(target, []).append(alias)
        for target, aliases in self._by_target.items():
            if len(aliases) > MAX_ALIASES_OF_A_TAG:
                raise InputError(
                    f"the tag {checks.shown(target)} has {len(aliases):,} aliases; "
                    f"the limit is {MAX_ALIASES_OF_A_TAG} for one tag"
                )

    def resolve(self, key: str) -> str:
        """Return the key of the tag that a key counts as."""
        return self.targets.get(key, key)

    def expand(self, keys: Iterable[str]) -> set[str]:
        """Return some keys together with the keys of their aliases."""
        return {name for key in keys for name in (key, *self._by_target.get(key, ()))}

    def stems(self, analyzer: Analyzer) -> Mapping[str, str]:
        """Return the stem of each alias. The stems are computed only once."""
        if analyzer not in self._stems:
            self._stems[analyzer] = {alias: analyzer.tag_stem(alias) for alias in self.targets}
        return self._stems[analyzer]


def _resolve_chains(links: Mapping[str, str]) -> dict[str, str]:
    """Return the end of each alias's chain. Each link is followed only once."""
    links = {alias: target for alias, target in links.items() if alias != target}
    ends: dict[str, str] = {}
    for alias in links:
        chain, key = set(), alias
        while key in links and key not in ends:
            if key in chain:
                raise InputError(f"the aliases of {checks.shown(alias)} go round in a circle")
            chain.add(key)
            key = links[key]
        ends.update(dict.fromkeys(chain, ends.get(key, key)))
    return {alias: ends[alias] for alias in links}
