"""Groups of tags that mean one thing, and how evidence joins them without forming chains."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from tagrec_es.curation.counting import commonest_first
from tagrec_es.results import TagInfo


@dataclass(eq=False, slots=True)
class Group:
    """A tag to keep, and the tags that have been found to mean the same."""

    kept: TagInfo
    others: list[TagInfo]
    forms: dict[str, str]
    """The joined form of each of the group's names, with its spaced words."""
    is_listed: bool = False
    """Whether the vocabulary has the kept tag."""
    confidence: float = 1.0
    """The confidence of the weakest link in the group. It orders groups, and is no probability."""

    @property
    def posts(self) -> int:
        """How often the group's tags are used."""
        return self.kept.posts + sum(info.posts for info in self.others)

    def preference(self) -> tuple[bool, tuple[int, int, str]]:
        """Order groups by which one's tag should be kept."""
        return not self.is_listed, commonest_first(self.kept)


class Link(NamedTuple):
    """Evidence that one group is a variant of another, which is its base."""

    variant: Group
    base: Group
    confidence: float
    is_error: bool = False
    """Whether the variant is misspelt, so that it is not kept however common it is."""


def join(groups: Iterable[Group], links: Iterable[Link]) -> list[Group]:
    """Join each variant to its surest base, and return the groups that remain.

    A base joins nothing itself, so no chain of links can lead from one tag to an unrelated one. Two tags of
    the vocabulary are never joined, since the site has said that they are two.
    """
    joined: set[Group] = set()
    bases: set[Group] = set()
    for variant, base, confidence, is_error in sorted(links, key=_surest_first):
        if variant is base or variant in joined or variant in bases or base in joined:
            continue
        if variant.is_listed and (base.is_listed or is_error):
            continue
        first, second = (base, variant) if is_error else sorted((base, variant), key=Group.preference)
        base.others += [second.kept, *variant.others]
        base.kept, base.is_listed = first.kept, first.is_listed
        base.confidence = min(base.confidence, variant.confidence, confidence)
        if not is_error:
            base.forms = first.forms | second.forms | first.forms
        joined.add(variant)
        bases.add(base)
    return [group for group in groups if group not in joined]


def _surest_first(link: Link) -> tuple[object, ...]:
    return -link.confidence, link.base.preference(), link.variant.preference()
