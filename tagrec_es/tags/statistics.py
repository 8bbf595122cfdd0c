"""How the user and the community use and spell some tags."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from tagrec_es.post import tag_key
from tagrec_es.schema.records import PostRecord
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
    """How many people use each tag that was asked about by key. See `count_users`."""


def fetch_statistics(
    query: TagQuery, keys: Collection[str], posts: Iterable[PostRecord], stems: Iterable[str] = ()
) -> Retrieval[KeyStatistics]:
    """Fetch the statistics of some tags, and of any other tags that have the given stems, in one round.

    `posts` are those that the call has just fetched. A store may use cached counts for their tags.
    """
    aliases = query.filters.aliases
    alias_stems = aliases.stems(query.analyzer)
    wanted = {alias_stems.get(key) or query.analyzer.tag_stem(key) for key in aliases.expand(keys)}
    current_keys = frozenset(key for post in posts for key in post.tags)
    usage, users = yield [
        TagStatistics(query.user, frozenset(wanted.union(stems)), current_keys),
        _users_request(query, keys),
    ]
    return _by_key(usage, aliases, _user_counts(query, keys, users))


def count_users(query: TagQuery, keys: Collection[str]) -> Retrieval[Mapping[str, int]]:
    """Count the people who use each tag or its aliases in public. Counting may stop at `min_users`."""
    [users] = yield [_users_request(query, keys)]
    return _user_counts(query, keys, users)


def _users_request(query: TagQuery, keys: Collection[str]) -> TagUsers:
    filters = query.filters
    if not filters.counts_users:
        return TagUsers(frozenset(), limit=0)
    return TagUsers(frozenset(filters.aliases.expand(keys)), filters.min_users)


def _user_counts(
    query: TagQuery, keys: Collection[str], users: Mapping[str, frozenset[object]]
) -> dict[str, int]:
    if not query.filters.counts_users:
        return {}
    expand = query.filters.aliases.expand
    return {key: len({user for name in expand([key]) for user in users.get(name, ())}) for key in keys}


def _by_key(usage: TagUsage, aliases: Aliases, users: Mapping[str, int]) -> KeyStatistics:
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
