"""AutoTag, STaR's predecessor: each of the community's hits casts one vote for each of its tags."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping

from tagrec_es.results import Reason
from tagrec_es.stores.evidence import Evidence, Lookup
from tagrec_es.tags.glossary import Glossary
from tagrec_es.tags.method import TagMethod, counted
from tagrec_es.tags.star import query_terms


class AutoTag(TagMethod):
    def lookup(self) -> Lookup:
        return Lookup(self.query.user, query_terms(self.query), community=self.query.settings.hits)

    def score(self, evidence: Evidence, glossary: Glossary) -> Mapping[str, float]:
        self._votes = Counter(tag for hit in evidence.community for tag in hit.record.tags)
        return self._votes

    def explain(self, tag: str, evidence: Evidence, glossary: Glossary) -> Iterable[Reason]:
        return counted(community_similar=self._votes[tag])
