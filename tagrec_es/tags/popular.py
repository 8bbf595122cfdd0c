"""The simplest baseline: the community's commonest tags, whatever the post says."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from tagrec_es.results import Reason
from tagrec_es.stores.evidence import Evidence, Lookup
from tagrec_es.tags.glossary import Glossary
from tagrec_es.tags.method import TagMethod, counted

CANDIDATES = 100
"""How many of the commonest tags the filters get to choose from."""


class Popular(TagMethod):
    """A tag's score is its number of public posts."""

    def lookup(self) -> Lookup:
        return Lookup(self.query.user, prefix=self.query.filters.prefix, popular=CANDIDATES)

    def score(self, evidence: Evidence, glossary: Glossary) -> Mapping[str, float]:
        return evidence.popular

    def explain(self, tag: str, evidence: Evidence, glossary: Glossary) -> Iterable[Reason]:
        return counted(popular_tag=evidence.popular[tag])
