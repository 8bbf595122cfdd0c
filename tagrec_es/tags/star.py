"""STaR: "a Social Tag Recommender", from the ECML PKDD 2009 Discovery Challenge.

It searches the user's posts and the community's for the title, and lets the hits vote with their tags.
docs/methods.md says where and why the paper is not followed to the letter.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile

from tagrec_es.results import Reason
from tagrec_es.schema.analysis import words
from tagrec_es.stores.evidence import Evidence, Hit, Lookup
from tagrec_es.tags.glossary import Glossary
from tagrec_es.tags.method import TagMethod, TagQuery, counted

MAX_QUERY_TERMS = 64

Votes = dict[str, list[float]]
"""For each tag, the similarities of the hits that carry it."""


def query_terms(query: TagQuery) -> dict[str, int]:
    """The title's terms, or the text's commonest where the title has none."""
    terms = query.analyzer.terms(words(query.title)) or query.analyzer.terms(words(query.text))
    return dict(Counter(terms).most_common(MAX_QUERY_TERMS))


def similar_posts(hits: Sequence[Hit], beta: float) -> list[Hit]:
    """Equations 5 and 6: scores as shares of the best, which is first, and the hits of at least β."""
    scaled = (Hit(hit.record, hit.score / hits[0].score) for hit in hits)
    return list(takewhile(lambda hit: round(hit.score, 6) >= beta, scaled))


def candidate_tags(similar: Iterable[Hit]) -> Votes:
    """Equations 7 and 8: the tags of the similar posts."""
    votes = defaultdict(list)
    for hit in similar:
        for tag in hit.record.tags:
            votes[tag].append(hit.score)
    return dict(votes)


def relevance(votes: Votes) -> dict[str, float]:
    """Equations 9 and 10 as we read them: Σ occurrences × similarity, as a share of the largest sum."""
    sums = {tag: sum(similarities) for tag, similarities in votes.items()}
    largest = max(sums.values(), default=1)
    return {tag: total / largest for tag, total in sums.items()}


def literal_relevance(votes: Votes) -> dict[str, float]:
    """Equations 9 and 10 as printed: the same sum over the tag's own count, so its mean similarity."""
    return {tag: sum(similarities) / len(similarities) for tag, similarities in votes.items()}


def blend(personal: Mapping[str, float], community: Mapping[str, float], alpha: float) -> dict[str, float]:
    """Equations 11 and 12. An empty list adds nothing, and the weights stay."""
    return {
        tag: alpha * personal.get(tag, 0) + (1 - alpha) * community.get(tag, 0)
        for tag in {**personal, **community}
    }


def above(scores: Mapping[str, float], gamma: float) -> dict[str, float]:
    """Equation 13: the tags whose relevance exceeds γ."""
    return {tag: score for tag, score in scores.items() if round(score, 6) > gamma}


class Star(TagMethod):
    relevance = staticmethod(relevance)

    def lookup(self) -> Lookup:
        hits = self.query.settings.hits
        return Lookup(self.query.user, query_terms(self.query), community=hits, personal=hits)

    def score(self, evidence: Evidence, glossary: Glossary) -> Mapping[str, float]:
        settings = self.query.settings
        self._personal = candidate_tags(similar_posts(evidence.personal, settings.beta))
        self._community = candidate_tags(similar_posts(evidence.community, settings.beta))
        blended = blend(self.relevance(self._personal), self.relevance(self._community), settings.alpha)
        return above(blended, settings.gamma)

    def explain(self, tag: str, evidence: Evidence, glossary: Glossary) -> Iterable[Reason]:
        return counted(
            own_similar=len(self._personal.get(tag, ())), community_similar=len(self._community.get(tag, ()))
        )


class LiteralStar(Star):
    relevance = staticmethod(literal_relevance)
