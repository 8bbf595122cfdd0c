"""Asks the model how likely each candidate is, and decides how many to show and in which variant."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import compress

from tagrec_es.ranker.model import Model
from tagrec_es.schema.retrieval import Retrieval
from tagrec_es.tags.learned.candidates import TagCandidates, fetch_candidates
from tagrec_es.tags.learned.completion import completion_chances, matching_candidates
from tagrec_es.tags.learned.features import FEATURES
from tagrec_es.tags.learned.meaning import post_vector
from tagrec_es.tags.learned.reasons import reasons
from tagrec_es.tags.learned.reranking import StageInputs
from tagrec_es.tags.method import TagScores
from tagrec_es.tags.query import TagQuery
from tagrec_es.tags.statistics import UNUSED

_RECALL_WEIGHT = 1.2
"""F1 gains more from the lower of precision and recall, which on most sites is recall."""
_LIKELY = 0.04
_AGREEMENT = 1 / 3


def shipped() -> Model:
    """Return the tag ranker that comes with the package."""
    return Model.shipped("tags", FEATURES)


def score_tags(
    ranker: Model,
    query: TagQuery,
    *,
    meaning_reranker: Model | None = None,
    list_reranker: Model | None = None,
) -> Retrieval[TagScores]:
    """Score each candidate by the probability that the user gives it to the post, or is typing it.

    `meaning_reranker` serves a post that has a vector, and `list_reranker` any other. Each is the shipped
    one unless it is given.
    """
    candidates = yield from fetch_candidates(query, post_vector(query))
    reranker = meaning_reranker if candidates.meaning else list_reranker
    length: Callable[[Sequence[float]], int] = len
    if query.filters.prefix:
        # A user who is typing has said that the tag is among these, however unlikely each was before.
        matching = matching_candidates(query.filters, candidates)
        scores = _probabilities(query, candidates, matching, ranker, reranker)
        scores = completion_chances(matching, candidates.statistics, scores)
    else:
        scores = _probabilities(query, candidates, set(candidates.all_keys), ranker, reranker)
        length = partial(best_length, expected=sum(scores.values()))
        scores = _without_blind_guesses(candidates, scores)
    return TagScores(
        {_variant_to_show(query, candidates, key): score for key, score in scores.items()},
        explain=partial(reasons, query, candidates),
        length=length,
        statistics=candidates.variants.spread(candidates.statistics),
        lists_exact_match=True,
    )


def best_length(probabilities: Sequence[float], expected: float) -> int:
    """Return the length of list with the best expected precision plus recall.

    `probabilities` are those of the tags, best first, and `expected` is how many tags the post is likely
    to get. If a tag is right, then the post has that tag and the expected number of other tags. The tag's
    share of those is what it adds to recall.
    """
    best, length, hits, recall = 0.0, 0, 0.0, 0.0
    for count, probability in enumerate(probabilities, 1):
        hits += probability
        recall += _RECALL_WEIGHT * probability / (1 + max(expected - probability, 0))
        if hits / count + recall > best:
            best, length = hits / count + recall, count
    return length


def _probabilities(
    query: TagQuery, candidates: TagCandidates, wanted: Collection[str], ranker: Model, reranker: Model | None
) -> dict[str, float]:
    """Return the probabilities of some of the candidates, or nothing if the post gives no evidence."""
    found = candidates.mentioned or candidates.evidence.posts() or candidates.listed.keys()
    if not (wanted and (found or candidates.meaning)):
        return {}
    keys = candidates.all_keys
    is_wanted = [key in wanted for key in keys]
    probabilities = StageInputs.of(query, candidates).probabilities(ranker, reranker, is_wanted)
    return dict(compress(zip(keys, probabilities.tolist(), strict=True), is_wanted))


def _without_blind_guesses(candidates: TagCandidates, scores: dict[str, float]) -> dict[str, float]:
    """Keep the likely tags, and those that a related post or the post's own words point to.

    A shared word or site is weak evidence. If there is no other and no tag is likely, none is kept, unless
    those posts largely agree on one. The model distrusts a site of a few posts even where they all agree.
    A tag that no post leads to is kept only if the post's words match it, or it is close in meaning.
    """
    evidence, listed, meaning = candidates.evidence, candidates.listed, candidates.meaning
    distant = {key for key in candidates.added if not (meaning and meaning.is_close(key))}
    distant.difference_update(listed.keys())
    scores = {key: score for key, score in scores.items() if key not in distant}
    in_title = set(candidates.text.title_terms)
    described = (key for key, match in listed.by_description.items() if not in_title.isdisjoint(match.terms))
    direct = (key for post in (*evidence.same_item, *evidence.chosen_voters) for key in post.tags)
    shares = dict.fromkeys([*candidates.all_mentioned, *described, *direct], 1.0)
    for posts in (*evidence.similar_posts(), evidence.site_voters.posts):
        for key, count in Counter(key for post in posts for key in post.tags).items():
            shares[key] = max(shares.get(key, 0), count / len(posts))
    if not any(score >= _LIKELY or shares.get(key, 0) >= _AGREEMENT for key, score in scores.items()):
        return {}
    return {key: score for key, score in scores.items() if score >= _LIKELY or key in shares}


def _variant_to_show(query: TagQuery, candidates: TagCandidates, key: str) -> str:
    """Return the variant of a tag that was typed, else the user's, the listed or the most widely used one."""
    if len(variants := candidates.variants.group(key)) == 1:
        return key
    filters, statistics = query.filters, candidates.unpooled

    def preference(variant: str) -> tuple[object, ...]:
        own, public = statistics.own.get(variant, UNUSED), statistics.public.get(variant, UNUSED)
        is_typed = variant == filters.prefix and (own.posts or public.posts)
        is_saved = variant in filters.vocabulary.tags
        return (
            not filters.admits(variant),
            not is_typed,
            -own.posts,
            not is_saved,
            -public.people,
            -public.posts,
            variant,
        )

    return min(variants, key=preference)
