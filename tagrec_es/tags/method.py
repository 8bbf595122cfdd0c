"""What a tag method is given, and what it must do."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from tagrec_es.results import Reason
from tagrec_es.schema.analysis import Analyzer
from tagrec_es.settings import Settings
from tagrec_es.stores.evidence import Evidence, Lookup
from tagrec_es.tags.filters import TagFilters
from tagrec_es.tags.glossary import Glossary


@dataclass(frozen=True, slots=True)
class TagQuery:
    """The post that wants tags."""

    user: str | None
    item: str | None
    title: str
    text: str
    now: float
    chosen: frozenset[str]
    """The keys of the tags that it has already."""
    filters: TagFilters
    settings: Settings
    analyzer: Analyzer


class TagMethod(ABC):
    """One method's work on one query. Tags go by their keys; spelling and filters are not its concern.

    A method writes `lookup` and `score`. The steps run in the order in which they stand here, and each
    round trip to the store serves a whole batch of queries.
    """

    def __init__(self, query: TagQuery) -> None:
        self.query = query

    @abstractmethod
    def lookup(self) -> Lookup:
        """What to fetch."""

    def candidates(self, evidence: Evidence) -> Collection[str] | None:
        """Tags that the glossary must hold before `score`, with those that the lookup's phrases name."""
        return None

    @abstractmethod
    def score(self, evidence: Evidence, glossary: Glossary) -> Mapping[str, float]:
        """Each tag worth suggesting, with its score."""

    def length(self, scores: Sequence[float], limit: int) -> int:
        """How many to suggest, given the scores that passed the filters, best first."""
        return limit

    def explain(self, tag: str, evidence: Evidence, glossary: Glossary) -> Iterable[Reason]:
        return ()


TagMethodType = Callable[[TagQuery], TagMethod]


def counted(**counts: int) -> list[Reason]:
    """A reason of each kind that has a count: `counted(own_similar=3)`."""
    return [Reason(kind.replace("_", "-"), count) for kind, count in counts.items() if count]
