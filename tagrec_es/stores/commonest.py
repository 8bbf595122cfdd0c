"""The commonest tags of the public or of one user, from which both stores answer `CommonTags`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tagrec_es.stores.scoring import TagRank


class Commonest(NamedTuple):
    """Some tags' numbers of posts and of people by key, commonest first."""

    posts: Mapping[str, int]
    people: Mapping[str, int]
    """This is empty unless the tags were ranked by people."""

    @classmethod
    def of(cls, ranks: Sequence[TagRank]) -> Commonest:
        """Return the counts of some ranked tags."""
        return cls(
            {key: -minus_posts for _, minus_posts, _, key in ranks},
            {key: -minus_people for minus_people, _, _, key in ranks if minus_people},
        )
