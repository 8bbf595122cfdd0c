"""The aliases of one call: the caller's, on top of the saved ones. Each counts as its target."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from tagrec_es import checks
from tagrec_es.errors import InputError
from tagrec_es.post import tag_key
from tagrec_es.schema.analysis import Analyzer
from tagrec_es.vocabulary import NO_VOCABULARY, Vocabulary

MAX_ALIASES = 10_000
MAX_ALIAS_CHARACTERS = 1_000_000
"""The most characters that all aliases may have between them. Every call has to stem them."""
MAX_ALIASES_OF_A_TAG = 100
"""A store is asked about every alias of every candidate. This limit includes aliases of aliases."""


class Aliases:
    """A key is resolved by the saved aliases first, and then by the caller's.

    It is made once for a call, however many posts the call has. Its cost does not depend on the saved list.
    """

    def __init__(
        self, targets: Mapping[str, str], spellings: Mapping[str, str], saved: Vocabulary = NO_VOCABULARY
    ) -> None:
        self.targets = targets
        """The key of each of the caller's aliases, with the key of the tag at the end of its chain."""
        self.spellings = spellings
        """The key of each target, with the spelling that the caller gave."""
        self._saved = saved
        self._by_target: dict[str, list[str]] = {}
        self._stems: dict[Analyzer, dict[str, str]] = {}
        self._by_stem: dict[Analyzer, dict[str, dict[str, str]]] = {}
        for alias, target in targets.items():
            self._by_target.setdefault(target, []).append(alias)

    @classmethod
    def of(cls, given: object) -> Aliases:
        """Check the `aliases` option. Raise `InputError` if it is invalid or past its limits."""
        if not isinstance(given, Mapping):
            raise InputError(f"aliases must be a mapping from tags to tags, not {type(given).__name__}")
        names = checks.strings("aliases", given.keys(), checks.MAX_TAG, MAX_ALIASES)
        targets = checks.strings("aliases", given.values(), checks.MAX_TAG, MAX_ALIASES)
        if sum(map(len, names)) > MAX_ALIAS_CHARACTERS:
            raise InputError(f"aliases has too many characters in all; the limit is {MAX_ALIAS_CHARACTERS:,}")
        if not all(targets):
            raise InputError("an alias needs a tag to stand for; use `deny` to drop a tag")
        target_keys = list(map(tag_key, targets))
        ends, circles = _resolve_chains(dict(zip(map(tag_key, names), target_keys, strict=True)))
        if circles:
            raise InputError(f"the aliases of {checks.shown(circles[0])} go round in a circle")
        aliases = cls(ends, dict(zip(target_keys, targets, strict=True)))
        for target, its_aliases in aliases._by_target.items():
            if len(its_aliases) > MAX_ALIASES_OF_A_TAG:
                raise InputError(
                    f"the tag {checks.shown(target)} has {len(its_aliases):,} aliases; "
                    f"the limit is {MAX_ALIASES_OF_A_TAG} for one tag"
                )
        return aliases

    def on_top_of(self, saved: Vocabulary) -> Aliases:
        """Return these aliases together with the saved ones, which win wherever the two disagree.

        So a caller cannot give another meaning to a saved alias or to a blocked tag.
        """
        links = {
            alias: saved.resolve(target)
            for alias, target in self.targets.items()
            if saved.resolve(alias) == alias and alias not in saved.blocked
        }
        return Aliases(_resolve_chains(links)[0], self.spellings, saved)

    def resolve(self, key: str) -> str:
        """Return the key of the tag that a key counts as."""
        key = self._saved.resolve(key)
        return self.targets.get(key, key)

    def expand(self, keys: Iterable[str]) -> set[str]:
        """Return some keys together with the keys of their aliases."""
        names = set(keys)
        names.update(*[self._by_target[key] for key in self._by_target.keys() & names])
        return names.union(*map(self._saved.aliases_of, names)) if self._saved else names

    def stems(self, analyzer: Analyzer) -> Mapping[str, str]:
        """Return the stem of each of the caller's aliases. The stems are computed only once."""
        if analyzer not in self._stems:
            self._stems[analyzer] = {alias: analyzer.tag_stem(alias) for alias in self.targets}
        return self._stems[analyzer]

    def by_stem(self, analyzer: Analyzer) -> Mapping[str, Mapping[str, str]]:
        """Return the caller's aliases that have each stem, each with the key of its tag."""
        if analyzer not in self._by_stem:
            by_stem: dict[str, dict[str, str]] = {}
            for alias, stem in self.stems(analyzer).items():
                by_stem.setdefault(stem, {})[alias] = self.resolve(alias)
            self._by_stem[analyzer] = by_stem
        return self._by_stem[analyzer]


def _resolve_chains(links: Mapping[str, str]) -> tuple[dict[str, str], list[str]]:
    """Return the end of each alias's chain, and the keys at which a circle had to be cut.

    Each link is followed only once.
    """
    links = {alias: target for alias, target in links.items() if alias != target}
    ends: dict[str, str] = {}
    circles = []
    for alias in links:
        chain, key = set(), alias
        while key in links and key not in ends and key not in chain:
            chain.add(key)
            key = links[key]
        if key in chain:
            circles.append(key)
        ends.update(dict.fromkeys(chain, ends.get(key, key)))
    return {alias: ends[alias] for alias in links if ends[alias] != alias}, circles
