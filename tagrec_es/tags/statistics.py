"""How the user and the community use and spell some tags."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from tagrec_es.post import tag_key
from tagrec_es.schema.retrieval import Retrieval, Spellings, TagCount, TagStatistics, TagUsage, TagUsers
from tagrec_es.tags.query import TagFilters, TagQuery

UNUSED = TagCount(0, 0, 0)


@dataclass(frozen=True, slots=True)
class KeyStatistics:
    """Tags' statistics, arranged by tag key, with each alias counted as its target."""

    own: Mapping[str, TagCount]
    public: Mapping[str, TagCount]
    keys_by_stem: Mapping[str, Collection[str]]
    spellings: Mapping[str, str]
    """The user's commonest spelling of each tag, or else the saved list's, or that of the most people."""
    public_spellings: Mapping[str, Spellings]
    """The public counts of each spelling of each tag and of its aliases."""

    def posts(self, key: str) -> int:
        """Return a tag's number of public posts, or of the user's own if those are more."""
        return max(self.public.get(key, UNUSED).posts, self.own.get(key, UNUSED).posts)


def add_counts(first: TagCount, second: TagCount) -> TagCount:
    """Count two spellings as one tag. A person may use both, so the larger number of people stands."""
    return TagCount(
        first.posts + second.posts, first.mentions + second.mentions, max(first.people, second.people)
    )


def fetch_statistics(
    query: TagQuery, keys: Iterable[str], other_stems: Iterable[str] = ()
) -> Retrieval[KeyStatistics]:
    """Fetch the statistics of some tags and their aliases, and of the tags that have `other_stems`."""
    aliases = query.filters.aliases
    alias_stems = aliases.stems(query.analyzer)
    names = aliases.expand(keys)
    stems = [alias_stems[name] for name in alias_stems.keys() & names]
    stems += query.analyzer.tag_stems(names - alias_stems.keys())
    [usage] = yield [TagStatistics(query.user, dict.fromkeys([*other_stems, *stems]))]
    return _arrange_by_key(usage, query.filters)


def used_by_enough(keys: Iterable[str], statistics: KeyStatistics, min_users: int) -> Retrieval[set[str]]:
    """Return those of some tags that at least `min_users` people use in public."""
    spellings = {key: statistics.public_spellings.get(key, {}) for key in keys}
    enough = {key for key in spellings if statistics.public.get(key, UNUSED).people >= min_users}
    # One person may use several spellings, so their sum is only an upper bound.
    doubtful = [
        key
        for key, counts in spellings.items()
        if key not in enough and sum(count.people for count in counts.values()) >= min_users
    ]
    people = yield [TagUsers(set(map(tag_key, spellings[key]))) for key in doubtful]
    return enough.union(key for key, count in zip(doubtful, people, strict=True) if count >= min_users)


def _arrange_by_key(usage: TagUsage, filters: TagFilters) -> KeyStatistics:
    own: dict[str, TagCount] = {}
    public: dict[str, TagCount] = {}
    keys_by_stem: dict[str, set[str]] = {}
    public_spellings: dict[str, dict[str, TagCount]] = {}
    best_spellings: dict[str, tuple[bool, int, int, str]] = {}
    for by_stem, totals in ((usage.own, own), (usage.public, public)):
        for stem, spellings in by_stem.items():
            for spelling, count in spellings.items():
                key, preference = tag_key(spelling), (totals is public, -count.people, -count.posts, spelling)
                if (target := filters.counted_as(key)) is None:
                    continue
                best_spellings[key] = min(preference, best_spellings.get(key, preference))
                keys_by_stem.setdefault(stem, set()).add(target)
                totals[target] = add_counts(totals[target], count) if target in totals else count
                if totals is public:
                    public_spellings.setdefault(target, {})[spelling] = count
    listed = filters.vocabulary.tags
    chosen_spellings = {
        key: listed[key].name if is_public and key in listed else spelling
        for key, (is_public, _, _, spelling) in best_spellings.items()
    }
    return KeyStatistics(own, public, keys_by_stem, chosen_spellings, public_spellings)
