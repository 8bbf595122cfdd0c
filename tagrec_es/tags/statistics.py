"""How the user and the community use and spell some tags."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from tagrec_es.post import tag_key
from tagrec_es.schema.retrieval import TagCount, TagStatistics, TagUsage, TagUsers
from tagrec_es.tags.aliases import Aliases
from tagrec_es.tags.query import TagQuery
from tagrec_es.tags.retrieval import Retrieval

UNUSED = TagCount(0, 0)


@dataclass(frozen=True, slots=True)
class KeyStatistics:
    """A store's tag statistics arranged by tag key, with each alias counted as its target."""

    own: Mapping[str, TagCount]
    public: Mapping[str, TagCount]
    keys_by_stem: Mapping[str, Collection[str]]
    spellings: Mapping[str, str]
    """The user's commonest spelling of each tag, or else the community's."""
    users: Mapping[str, int]
    """How many people use each tag in public. They are counted only as far as `min_users` needs."""


def fetch_statistics(
    query: TagQuery,
    keys: Collection[str],
    current_keys: Iterable[str],
    *,
    other_stems: Iterable[str] = (),
    other_keys: Iterable[str] = (),
) -> Retrieval[KeyStatistics]:
    """Fetch the statistics of some tags and their aliases in one round.

    `current_keys` are the tags that the call has just come across, for which a store may use cached counts.
    The tags that have `other_stems` are included too, but their users are counted only if they are in
    `other_keys`.
    """
    filters, aliases = query.filters, query.filters.aliases
    alias_stems = aliases.stems(query.analyzer)
    stems = {alias_stems.get(key) or query.analyzer.tag_stem(key) for key in aliases.expand(keys)}
    counted = {*keys, *other_keys} if filters.counts_users else set()
    usage, users = yield [
        TagStatistics(query.user, frozenset(stems.union(other_stems)), frozenset(current_keys)),
        TagUsers(frozenset(aliases.expand(counted)), filters.min_users),
    ]
    user_counts = {
        key: len({user for name in aliases.expand([key]) for user in users.get(name, ())}) for key in counted
    }
    return arrange_by_key(usage, aliases, user_counts)


def arrange_by_key(usage: TagUsage, aliases: Aliases, users: Mapping[str, int]) -> KeyStatistics:
    """Convert a store's counts, which come by stem and spelling, to counts by tag key."""
    own: dict[str, TagCount] = {}
    public: dict[str, TagCount] = {}
    keys_by_stem: dict[str, set[str]] = {}
    best_spellings: dict[str, tuple[bool, int, str]] = {}
    for by_stem, totals in ((usage.own, own), (usage.public, public)):
        for stem, spellings in by_stem.items():
            for spelling, count in spellings.items():
                key, preference = tag_key(spelling), (totals is public, -count.posts, spelling)
                best_spellings[key] = min(preference, best_spellings.get(key, preference))
                target = aliases.resolve(key)
                keys_by_stem.setdefault(stem, set()).add(target)
                before = totals.get(target, UNUSED)
                totals[target] = TagCount(before.posts + count.posts, before.mentions + count.mentions)
    chosen_spellings = {key: spelling for key, (_, _, spelling) in best_spellings.items()}
    return KeyStatistics(own, public, keys_by_stem, chosen_spellings, users)
