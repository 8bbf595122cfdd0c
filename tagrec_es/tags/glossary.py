"""How the user and the community use and spell some tags."""

from __future__ import annotations

from collections.abc import Iterable

from tagrec_es.post import tag_key
from tagrec_es.stores.evidence import Evidence, Usage, Uses
from tagrec_es.tags.filters import TagFilters

UNUSED = Uses(0, 0)


class Glossary:
    """The usage of the tags of some forms, by key, with aliases merged."""

    def __init__(self, filters: TagFilters, evidence: Evidence, forms: Iterable[str] = ()) -> None:
        self._filters = filters
        self.own: dict[str, Uses] = {}
        self.public: dict[str, Uses] = {}
        self.keys: dict[str, set[str]] = {}
        """The tags that each form stands for."""
        self._spellings: dict[str, tuple[int, int, str]] = {}
        for form in forms:
            self._read(form, evidence.own_usage, self.own, 0)
            self._read(form, evidence.public_usage, self.public, 1)

    def spelling(self, key: str) -> str:
        """The user's commonest, else the community's."""
        if key in self._spellings:
            return self._spellings[key][2]
        return self._filters.alias_spellings.get(key, key)

    def _read(self, form: str, usage: Usage, totals: dict[str, Uses], rank: int) -> None:
        for spelling, uses in usage.get(form, {}).items():
            key = tag_key(spelling)
            claim = rank, -uses.posts, spelling
            if key not in self._spellings or claim < self._spellings[key]:
                self._spellings[key] = claim
            key = self._filters.aliases.get(key, key)
            self.keys.setdefault(form, set()).add(key)
            before = totals.get(key)
            totals[key] = Uses(before.posts + uses.posts, before.mentions + uses.mentions) if before else uses
