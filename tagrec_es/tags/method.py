"""What a tag method is, and what it returns."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from tagrec_es.results import Reason
from tagrec_es.schema.records import PostRecord
from tagrec_es.schema.retrieval import Retrieval
from tagrec_es.tags.query import TagQuery
from tagrec_es.tags.statistics import KeyStatistics


@dataclass(frozen=True, slots=True)
class TagScores:
    """A method's answer to one query. The service applies the filters and chooses the spellings."""

    scores: Mapping[str, float]
    """The key of each tag that is worth suggesting, with its score."""
    explain: Callable[[str], Iterable[Reason]] = lambda key: ()
    """Returns the reasons for one tag. It is called only for the tags that are shown."""
    length: Callable[[Sequence[float]], int] = len
    """Returns how many tags to show, given the best scores that passed the filters, up to the limit."""
    statistics: KeyStatistics | None = None
    """The statistics of all the scored tags, if the method fetched them. Otherwise the service does."""
    spellings: Mapping[str, str] = field(default_factory=dict)
    """How to spell any tags that no post and no list has."""
    reserved: Sequence[str] = ()
    """The first of these tags that passes the filters is listed, however low it scores."""
    is_spelt_by_hits: bool = False
    """Whether a tag is spelt as the people of the method's hits spell it, and not as the whole site does."""


TagMethod = Callable[[TagQuery], Retrieval[TagScores] | TagScores]
"""A function that scores tags for a query. To read from the store, it yields requests: see `retrieval.py`."""


def counted_reasons(**counts: int) -> list[Reason]:
    """Return a reason for each count that is not zero. The argument `own_similar` gives "own-similar"."""
    return [Reason(kind.replace("_", "-"), count) for kind, count in counts.items() if count]


def counted_among(
    kind: str, posts: Sequence[PostRecord], key: str, limit: int, subject: str = ""
) -> list[Reason]:
    """Return a reason if any of the newest posts of some kind has a tag.

    If the list was cut at `limit` posts there may be more, so the reason then says how many were read.
    """
    count = count_tagged(posts, key)
    return [Reason(kind, count, subject, among=limit if len(posts) == limit else 0)] if count else []


def count_tagged(posts: Iterable[PostRecord], key: str) -> int:
    """Return how many of some posts carry a tag."""
    return sum(key in post.tags for post in posts)
