"""Merges aliases into their tags before a method sees the evidence."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from msgspec.structs import replace

from tagrec_es.schema.records import PostRecord
from tagrec_es.stores.evidence import Evidence, Hit


def merge_aliases(evidence: Evidence, aliases: Mapping[str, str]) -> None:
    def merged(record: PostRecord) -> PostRecord:
        if aliases.keys().isdisjoint(record.tags):
            return record
        return replace(record, tags=tuple(dict.fromkeys(aliases.get(key, key) for key in record.tags)))

    for name in ("community", "personal"):
        setattr(evidence, name, [Hit(merged(hit.record), hit.score) for hit in getattr(evidence, name)])
    for name in ("history", "same_item", "same_host", "same_tags"):
        setattr(evidence, name, [merged(record) for record in getattr(evidence, name)])
    for name in ("popular", "own_popular"):
        posts: Counter[str] = Counter()
        for key, count in getattr(evidence, name).items():
            posts[aliases.get(key, key)] += count
        setattr(evidence, name, posts)


def with_aliases(keys: set[str], aliases: Mapping[str, str]) -> set[str]:
    """The keys, and those of their aliases."""
    return keys | {alias for alias, key in aliases.items() if key in keys}
