"""The features that the fetched posts give to each of their tags.

Each function here covers one source of evidence, and yields its features under their names. A source that
has no posts yields nothing, so its features are NaN.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.retrieval import Hit, Matches
from tagrec_es.schema.term_counts import packed
from tagrec_es.tags.learned.evidence import CHOSEN_KEYS, TagEvidence
from tagrec_es.tags.learned.matrix import Floats, TagMatrix
from tagrec_es.tags.learned.query_text import QueryText
from tagrec_es.tags.learned.ridge import MAX_NEIGHBOURS, compare_terms, ridge_weights

Feature = NDArray[Any] | float
"""One value for each tag, or a single value if the feature describes the post, the user or the site."""
NamedFeatures = Iterator[tuple[str, Feature]]

FIRST_STAGE = "first_stage"
"""The name of the first-stage score: a rough order of the tags, by which candidates are picked."""
_FIRST_STAGE_INPUTS = """
    hits_share term_best ridge_vote own_hits_share history_bll history_fast_decay item_share same_site_share
    with_chosen_share
""".split()  # noqa: SIM905

_OF_MOST_PEOPLE = 4
_DAY = 86_400


@dataclass(frozen=True, slots=True)
class PostFeatures:
    """The features of every tag that is chosen or is on a fetched post."""

    positions: Mapping[str, int]
    """The position of each tag in a row. The last position is for any other tag."""
    names: tuple[str, ...]
    rows: Floats
    """A row of values for each of the names."""
    best_first: Sequence[str]
    """The tags in the order of their first-stage scores, after the few that most of the hits' people gave."""


def post_features(
    evidence: TagEvidence, text: QueryText, user: str | None, chosen: Collection[str], now: float
) -> PostFeatures:
    """Compute the features that need only the fetched posts."""
    matches, asker = evidence.matches, None if user is None else short_hash(user)
    ranked = sorted([*matches.community, *matches.personal], key=lambda hit: -hit.score)
    sources = (
        [hit.record for hit in ranked],
        evidence.history,
        evidence.same_item,
        evidence.site_voters.posts,
        evidence.chosen_voters,
    )
    fetched = [key for posts in sources for post in posts for key in post.tags]
    positions = {key: position for position, key in enumerate(dict.fromkeys(sorted(chosen) + fetched))}
    hits, history, same_item, same_site, with_chosen = (
        TagMatrix(posts, positions) if posts else None for posts in sources
    )
    values: dict[str, Feature] = {}
    if hits:
        values.update(_hit_features(hits, ranked, asker, now))
        values.update(_term_features(hits, ranked, matches, text, chosen))
    if history:
        values.update(_history_features(history, now))
    if same_item:
        values.update(_item_features(same_item))
    if same_site:
        values["same_site_share"] = same_site.tag_sums(_site_weights(evidence.site_voters.sites))
    if with_chosen:
        values["with_chosen_share"] = _smoothed_shares(with_chosen)
    values[FIRST_STAGE] = first_stage = _first_stage_scores(values, len(positions) + 1)
    if hits:
        values["hits_cooccurrence"] = hits.cooccurrence(first_stage**2)
    if history:
        # An earlier post of the user's counts more if it has the tags that posts like this one have.
        topic = np.zeros_like(first_stage) + values.get("hits_share", 0) + values.get("item_share", 0)
        values["history_on_topic"] = history.tag_shares(history.post_sums(topic) ** 2)
    rows, keys = np.empty((len(values), len(positions) + 1)), list(positions)
    for row, value in enumerate(values.values()):
        rows[row] = value
    priority = first_stage[:-1].copy()
    if hits:  # However many tags one account gives its posts, they cannot push these out.
        priority[
            np.argsort(-rows[list(values).index("hits_people"), :-1], kind="stable")[:_OF_MOST_PEOPLE]
        ] += 1
    order = np.argsort(-priority, kind="stable").tolist()
    return PostFeatures(positions, tuple(values), rows, list(map(keys.__getitem__, order)))


def _hit_features(hits: TagMatrix, ranked: Sequence[Hit], asker: int | None, now: float) -> NamedFeatures:
    """Yield the votes of the hits, weighted by their BM25 scores and their ages."""
    square = np.array([hit.score for hit in ranked]) ** 2
    recent = square / np.sqrt(_ages(hits, now) + _DAY)
    yield "hits_share", hits.tag_shares(square * square)
    yield "hits_share_by_age", hits.tag_shares(recent)
    yield "hits_with_tag", hits.counts
    yield "hits_people", hits.people_shares()
    yield "hits_agreement", hits.agreement()
    if any(is_own := [post.user == asker for post in hits.posts]):
        yield "own_hits_share", hits.tag_shares(recent * is_own)


def _term_features(
    hits: TagMatrix, ranked: Sequence[Hit], matches: Matches, text: QueryText, chosen: Collection[str]
) -> NamedFeatures:
    """Yield what the best hits' words say: a ridge regression, and how often each term goes with a tag.

    A chosen tag counts as one more term of the query, and of the hits that carry it.
    """
    tags = {key: packed({f" {key}": 2}) for key in sorted(chosen)[:CHOSEN_KEYS]}  # No word has a space.
    nearest = [
        hit.terms + b"".join(filter(None, map(tags.get, hit.record.tags))) if tags else hit.terms
        for hit in ranked[:MAX_NEIGHBOURS]
    ]
    cosines, has_term = compare_terms(packed(text.term_counts) + b"".join(tags.values()), nearest)
    to_query, weights = cosines[0, 1:], np.zeros(len(hits))
    weights[: len(nearest)] = ridge_weights(cosines[1:, 1:], to_query)
    yield "ridge_vote", hits.tag_sums(weights)
    yield "ridge_rest", float(1 - weights.sum())
    weights[: len(nearest)] = to_query**3
    yield "cosine_vote", hits.tag_shares(weights)
    yield "cosine_best", float(to_query.max())

    frequencies = np.array([matches.visible.frequencies.get(term, 0) for term in text.term_counts])
    known = frequencies.nonzero()[0]
    weight = np.array([text.term_weights.get(term, 0) for term in text.term_counts])[known]
    weight *= np.log((matches.visible.posts + 1) / (frequencies[known] + 1)).clip(0) + 1
    has_term = np.concatenate([has_term[known], has_term[len(frequencies) :]])
    shares = np.zeros((len(has_term), len(hits)))
    shares[:, : len(nearest)] = has_term / (has_term.sum(axis=1, keepdims=True) + 2)
    tag_given_term = hits.many_tag_sums(shares)
    yield "term_best", tag_given_term.max(axis=0)
    yield "term_mean", (weight[:, None] * tag_given_term[: len(known)]).sum(axis=0) / weight.sum()


def _history_features(history: TagMatrix, now: float) -> NamedFeatures:
    """Yield how often and how recently the user has used each tag, and the user's habits."""
    ages = _ages(history, now)
    levels = history.tag_sums(ages**-0.5)
    yield "history_bll", levels / levels.sum()
    yield "history_fast_decay", history.tag_shares(0.7**history.ranks)
    yield "history_seconds_since", history.at_first_post(ages, np.nan)
    yield "user_tags_per_post", float(history.sizes[:30].mean())
    yield "user_novelty", np.count_nonzero(history.counts == 1) / history.assignments
    # This measures how far each of the last posts repeats the tags of the post just before it.
    tag_sets = (set(post.tags) for post in history.posts[:12])
    repeats = [len(newer & older) / len(newer) for newer, older in pairwise(tag_sets)]
    yield "user_repeats", sum(repeats) / (len(repeats) + 1)


def _item_features(same_item: TagMatrix) -> NamedFeatures:
    """Yield the votes of the public posts of the same item, in all and with the newest counting most."""
    yield "item_share", _smoothed_shares(same_item)
    yield "item_share_by_rank", same_item.tag_shares(1 / (same_item.ranks + 2.0))
    yield "item_posts", len(same_item)


def _site_weights(sites: Sequence[str]) -> Floats:
    """Weigh posts by their sites, which come narrowest first.

    The posts of all the wider sites together count as much as one more post of the narrowest.
    """
    weights, weight = {}, 1.0
    for site, posts in Counter(sites).items():
        weights[site] = weight = weight / (posts + 1)
    return np.array([weights[site] for site in sites], np.float64)


def _first_stage_scores(values: Mapping[str, Feature], width: int) -> Floats:
    """Return the sum of a few strong features, each scaled to a best of 1, as a share of the best sum."""
    inputs = np.array([values[name] for name in _FIRST_STAGE_INPUTS if name in values]).reshape(-1, width)
    sums: Floats = (inputs.clip(0) / np.maximum(inputs.max(axis=1, keepdims=True), 1e-12)).sum(axis=0)
    return sums / (float(sums.max()) or 1)


def _smoothed_shares(posts: TagMatrix) -> Floats:
    return posts.counts / (len(posts) + 1)


def _ages(matrix: TagMatrix, now: float) -> Floats:
    return np.maximum(now - np.array([post.time for post in matrix.posts], np.float64), 0) + 1
