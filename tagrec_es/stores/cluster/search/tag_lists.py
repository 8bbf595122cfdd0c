"""Lists each post's indexed tags from doc values.

An aggregation would be quicker, but it only estimates numbers of people, and has a limit on its buckets.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator

from tagrec_es.schema.ids import long_hash
from tagrec_es.schema.tag_lists import TagList
from tagrec_es.stores.cluster.documents import LARGE
from tagrec_es.stores.cluster.search.index import Index
from tagrec_es.stores.cluster.search.queries import any_of, doc_values, either, exists, term, where
from tagrec_es.stores.cluster.tag_fields import PRIVATE_TAGS, PUBLIC_TAGS


def tag_lists(index: Index, user: str | None, keys: Collection[str] | None) -> Iterator[TagList]:
    """Do what `Store.tag_lists` describes."""
    visible = [PUBLIC_TAGS] if user is None else [PUBLIC_TAGS, PRIVATE_TAGS]
    required = [either(*(exists(fields.keys) for fields in visible))]
    if user is not None:
        required.append(term("owner", long_hash(user)))
    if keys is not None:  # Every post with more tags than are indexed is large.
        required.append(either(*(any_of(fields.keys, keys) for fields in visible), term("flags", LARGE)))
    fetch = doc_values("owner", "post_bytes", *(fields.spellings for fields in visible))
    for hit in index.scan(where(*required), fetch):
        values = hit.fields
        tags = [value.partition(" ")[2] for value in values.public_spellings + values.private_spellings]
        yield TagList(hit.sort[0], values.owner[0], tags, values.post_bytes[0])
