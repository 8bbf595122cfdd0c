"""Runs a tag method against a store: fetch, score, filter, cut, spell. At most three round trips."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence

from tagrec_es import ranking
from tagrec_es.results import TagSuggestion
from tagrec_es.schema.ids import short_hash
from tagrec_es.stores.evidence import Evidence, Question
from tagrec_es.stores.protocol import Store
from tagrec_es.tags import crowding
from tagrec_es.tags.aliases import merge_aliases, with_aliases
from tagrec_es.tags.glossary import Glossary
from tagrec_es.tags.method import TagMethod


def suggest(store: Store, methods: Sequence[TagMethod], limit: int) -> list[list[TagSuggestion]]:
    """One list for each method, which holds its query."""
    return [draft.finish() for draft in prepare(store, methods, limit)]


def prepare(store: Store, methods: Sequence[TagMethod], limit: int) -> list[Draft]:
    """Everything that needs the store."""
    lookups = [method.lookup() for method in methods]
    wary = any(method.query.filters.min_users > 1 for method in methods)  # A batch shares its filters.
    found = crowding.gather(store, lookups) if wary else store.gather(lookups)
    drafts = [Draft(method, evidence, limit) for method, evidence in zip(methods, found, strict=True)]
    store.describe([draft.question for draft in drafts])
    return drafts


class Draft:
    """One suggestion between the evidence and the answer."""

    def __init__(self, method: TagMethod, evidence: Evidence, limit: int) -> None:
        self.method = method
        self.evidence = evidence
        self._limit = limit
        self._filters = filters = method.query.filters
        self._ranked: list[tuple[str, float]] | None = None
        if filters.aliases:
            merge_aliases(evidence, filters.aliases)
        candidates = method.candidates(evidence)
        if candidates is None:  # It can score now, so only the tags that may be shown need describing.
            self._ranked = self._rank(method.score(evidence, Glossary(filters, evidence)))
            cut = None if filters.only_mine or filters.min_users else limit
            candidates = [key for key, _ in self._ranked[:cut]]
        self.question = self._question(candidates)

    def glossary(self) -> Glossary:
        return Glossary(self._filters, self.evidence, self.question.forms)

    def finish(self) -> list[TagSuggestion]:
        method, evidence, glossary = self.method, self.evidence, self.glossary()
        ranked = self._rank(method.score(evidence, glossary)) if self._ranked is None else self._ranked
        if self._filters.only_mine or self._filters.min_users:
            ranked = [(key, score) for key, score in ranked if key in glossary.own or self._may_borrow(key)]
        length = min(self._limit, method.length([score for _, score in ranked], self._limit))
        return [
            TagSuggestion(glossary.spelling(key), score, tuple(method.explain(key, evidence, glossary)))
            for key, score in ranked[:length]
        ]

    def _rank(self, scores: Mapping[str, float]) -> list[tuple[str, float]]:
        """The tags that pass the filters, best first."""
        filters, chosen = self._filters, self.method.query.chosen
        # A cluster's scores are single-precision, so any finer difference is noise.
        settled = ranking.round_scores(list(scores.values()), digits=6).tolist()
        ranked = [
            (key, score)
            for key, score in zip(scores, settled, strict=True)
            if score >= filters.min_score and key not in chosen and filters.admits(key)
        ]
        ranked.sort(key=lambda pair: -pair[1])
        reach = len(ranked) if filters.only_mine or filters.min_users else self._limit + 1
        if len({score for _, score in ranked[:reach]}) < len(ranked[:reach]):
            latest = _latest_uses(self.evidence)
            ranked.sort(key=lambda pair: (-pair[1], -latest.get(pair[0], -float("inf")), short_hash(pair[0])))
        return ranked

    def _question(self, candidates: Iterable[str]) -> Question:
        filters, form = self._filters, self.method.query.analyzer.tag_stem
        keys = with_aliases(set(candidates), filters.aliases)
        forms = {form(key) for key in keys}.union(self.evidence.mentioned)
        return Question(self.evidence, forms, filters.min_users)

    def _may_borrow(self, key: str) -> bool:
        """Whether a tag that the user has never used may be offered."""
        keys = with_aliases({key}, self._filters.aliases)
        users = set[Hashable]().union(*(self.evidence.users.get(each, ()) for each in keys))
        return not self._filters.only_mine and len(users) >= self._filters.min_users


def _latest_uses(evidence: Evidence) -> dict[str, float]:
    records = sorted(evidence.records(), key=lambda record: record.time)
    return {key: record.time for record in records for key in record.tags}
