"""STaR, "a Social Tag Recommender", from the ECML PKDD 2009 Discovery Challenge.

It searches the user's posts and the community's for the title, and lets the hits vote with their tags.
docs/reference/methods.md says where and why this code departs from the paper.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import takewhile

from tagrec_es.schema.analysis import words
from tagrec_es.schema.retrieval import Hit, Matches, Retrieval, SimilarPosts
from tagrec_es.settings import Settings
from tagrec_es.tags.method import TagScores, counted_reasons
from tagrec_es.tags.query import TagQuery

MAX_QUERY_TERMS = 64

Similarities = dict[str, list[float]]
"""For each tag, the similarities of the hits that carry it."""


def star(query: TagQuery) -> Retrieval[TagScores]:
    """Score tags with STaR."""
    [matches] = yield [search(query)]
    return score(matches, _settings(query), relevance)


def literal_star(query: TagQuery) -> Retrieval[TagScores]:
    """Score tags with STaR, with equations 9 and 10 exactly as the paper prints them."""
    [matches] = yield [search(query)]
    return score(matches, _settings(query), literal_relevance)


def search(query: TagQuery) -> SimilarPosts:
    """Return the request for the best hits of both indices (equations 3 and 4)."""
    hits = query.settings.hits
    return SimilarPosts(query.user, query_terms(query), community=hits, personal=hits)


def query_terms(query: TagQuery) -> dict[str, int]:
    """Return the commonest terms of the title with their counts, or those of the text if it has none."""
    terms = query.analyzer.terms(words(query.title)) or query.analyzer.terms(words(query.text))
    return dict(Counter(terms).most_common(MAX_QUERY_TERMS))


def score(
    matches: Matches, settings: Settings, relevance: Callable[[Similarities], Mapping[str, float]]
) -> TagScores:
    """Apply equations 5 to 13 to the hits of both indices."""
    personal = candidate_tags(similar_posts(matches.personal, settings.beta))
    community = candidate_tags(similar_posts(matches.community, settings.beta))
    return TagScores(
        above(blend(relevance(personal), relevance(community), settings.alpha), settings.gamma),
        lambda key: counted_reasons(
            own_similar=len(personal.get(key, ())), community_similar=len(community.get(key, ()))
        ),
        is_spelt_by_hits=True,
    )


def similar_posts(hits: Sequence[Hit], beta: float) -> list[Hit]:
    """Divide each score by the first and best one, and keep the hits of at least β (equations 5 and 6)."""
    scaled = (Hit(hit.record, hit.score / hits[0].score) for hit in hits)
    return list(takewhile(lambda hit: round(hit.score, 6) >= beta, scaled))


def candidate_tags(similar: Iterable[Hit]) -> Similarities:
    """Collect the tags of the similar posts (equations 7 and 8)."""
    candidates = defaultdict(list)
    for hit in similar:
        for tag in hit.record.tags:
            candidates[tag].append(hit.score)
    return dict(candidates)


def relevance(candidates: Similarities) -> dict[str, float]:
    """Return each tag's summed similarity as a share of the largest sum (our reading of equations 9, 10)."""
    sums = {tag: sum(similarities) for tag, similarities in candidates.items()}
    largest = max(sums.values(), default=1)
    return {tag: total / largest for tag, total in sums.items()}


def literal_relevance(candidates: Similarities) -> dict[str, float]:
    """Return each tag's mean similarity (equations 9 and 10 as printed)."""
    return {tag: sum(similarities) / len(similarities) for tag, similarities in candidates.items()}


def blend(personal: Mapping[str, float], community: Mapping[str, float], alpha: float) -> dict[str, float]:
    """Return α × personal + (1 − α) × community, also when one list is empty (equations 11 and 12)."""
    return {
        tag: alpha * personal.get(tag, 0) + (1 - alpha) * community.get(tag, 0)
        for tag in {**personal, **community}
    }


def above(scores: Mapping[str, float], gamma: float) -> dict[str, float]:
    """Keep the tags whose relevance exceeds γ (equation 13)."""
    return {tag: value for tag, value in scores.items() if round(value, 6) > gamma}


def _settings(query: TagQuery) -> Settings:
    """Return the query's settings. A list that is filled has no threshold."""
    return query.settings.model_copy(update={"gamma": 0}) if query.filters.fill else query.settings
