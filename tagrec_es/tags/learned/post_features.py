"""The features that the fetched posts give to each of their tags.

Each function here covers one source of evidence, and yields its features under their names.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise, repeat

import numpy as np

from tagrec_es import bm25
from tagrec_es.schema.ids import short_hash
from tagrec_es.tags.learned.evidence import NEIGHBOURS, TagEvidence
from tagrec_es.tags.learned.matrix import Floats, TagMatrix

Feature = Floats | float
"""One value for each tag, or a single value if the feature describes the post, the user or the site."""
NamedFeatures = Iterator[tuple[str, Feature]]

FIRST_STAGE = "first_stage"
"""The name of the first-stage score: a rough order of the tags, by which candidates are picked."""
_FIRST_STAGE_INPUTS = """
    hits_share_fourth_power own_hits_share_squared history_bll history_fast_decay item_share same_site_share
    with_chosen_share
"""

_DAY = 86_400
_NEVER = 1e12
"""The age in seconds of something that has not happened."""


@dataclass(frozen=True, slots=True)
class PostFeatures:
    """The features of every tag that is chosen or is on a fetched post."""

    positions: Mapping[str, int]
    """The position of each tag in a row. The last position is for any other tag."""
    names: tuple[str, ...]
    rows: Floats
    """A row of values for each of the names."""
    best_first: Sequence[str]
    """The tags in the order of their first-stage scores."""


def post_features(
    evidence: TagEvidence, user: str | None, chosen: Collection[str], now: float
) -> PostFeatures:
    """Compute the features that need only the fetched posts.

    A name starts with "hits" for the best hits of both indices together, and with "own_hits" for those of the
    personal index.
    """
    matches = evidence.matches
    best_hits = sorted([*matches.community, *matches.personal], key=lambda hit: -hit.score)[:NEIGHBOURS]
    sources = (
        [hit.record for hit in best_hits],
        [hit.record for hit in matches.personal],
        evidence.history,
        evidence.same_item,
        evidence.site_voters.posts,
        evidence.chosen_voters,
    )
    fetched = [key for posts in sources for post in posts for key in post.tags]
    positions = {key: position for position, key in enumerate(dict.fromkeys(sorted(chosen) + fetched))}
    hits, own_hits, history, same_item, same_site, with_chosen = (
        TagMatrix(posts, positions) for posts in sources
    )
    scores, own_scores = (np.array([hit.score for hit in some]) for some in (best_hits, matches.personal))
    # This is the score of a post of mean length that has each term once.
    full_score = sum(matches.weights.values()) / (1 + bm25.K1) or 1

    values = dict(
        chain(
            _hit_features("hits", hits, scores, full_score, now),
            _hit_features("own_hits", own_hits, own_scores, full_score, now),
            _term_features(hits, scores, matches.weights),
            _history_features(history, now),
            _item_features(same_item),
            _site_features(same_site, evidence.site_voters.sites, user),
            _chosen_features(with_chosen, hits, scores, len(chosen)),
        )
    )
    values[FIRST_STAGE] = first_stage = _first_stage_scores(values)
    values |= dict(_cooccurrence_features(hits, history, values))
    rows, keys = np.empty((len(values), len(positions) + 1)), list(positions)
    for row, value in enumerate(values.values()):
        rows[row] = value
    order = np.argsort(-first_stage[:-1], kind="stable").tolist()
    return PostFeatures(positions, tuple(values), rows, list(map(keys.__getitem__, order)))


def _hit_features(name: str, hits: TagMatrix, scores: Floats, full_score: float, now: float) -> NamedFeatures:
    """Yield the votes of some hits, weighted by their similarity, rank and age."""
    best = float(scores[0]) if len(scores) else 0
    similarity = scores / (best or 1)
    square = similarity * similarity
    recency = square / np.sqrt(_ages(hits, now) + _DAY)
    weights = np.array([similarity, square, square * square, 1 / (hits.ranks + 1.0), recency])
    shares = hits.many_tag_sums(weights / weights.sum(axis=1, keepdims=True))
    for kind, share in zip(("", "_squared", "_fourth_power", "_by_rank", "_by_age"), shares, strict=True):
        yield f"{name}_share{kind}", share
    peak, mass = float(shares[2].max()), float(square.sum())
    yield f"{name}_share_of_best", shares[2] / (peak or 1)
    yield f"{name}_votes", shares[1] * (mass * (best / full_score) ** 2)
    yield f"{name}_best_similarity", hits.at_first_post(similarity, 0)
    yield f"{name}_with_tag", hits.counts
    yield f"{name}_best_match", best / full_score
    yield f"{name}_found", len(hits)
    yield f"{name}_tags_per_post", float(hits.sizes @ square) / (mass or 1)
    yield f"{name}_best_share", peak


def _term_features(hits: TagMatrix, scores: Floats, weights: Mapping[str, float]) -> NamedFeatures:
    """Yield the votes of each query term's own hits, since one rare term may otherwise decide alone."""
    rows = {term: row for row, term in enumerate(weights)}
    keywords = [post.keywords.split() for post in hits.posts]
    lengths = np.fromiter(map(len, keywords), np.intp)
    found = np.fromiter(map(rows.get, chain.from_iterable(keywords), repeat(-1)), np.intp)
    has_term = np.zeros((max(len(weights), 1) + 1, len(hits)))
    has_term[found, hits.ranks.repeat(lengths)] = 1
    has_term = has_term[:-1]  # The last row has taken the words that the query lacks.
    frequencies = has_term.sum(axis=1)
    tag_given_term = hits.many_tag_sums(has_term / (frequencies[:, None] + 1.5))
    weight = np.array(list(weights.values()) or [0.0])
    yield "term_best", tag_given_term.max(axis=0)
    yield "term_any", 1 - (1 - tag_given_term).prod(axis=0)
    yield "term_mean", (weight[:, None] * tag_given_term).sum(axis=0) / (weight @ (frequencies > 0) or 1)
    yield "term_count", np.sign(tag_given_term).sum(axis=0)
    # BM25 measures how much of the query a hit covers. This measures how much of the hit the query covers.
    covered = has_term.sum(axis=0) / np.maximum(lengths, 1)
    yield "hits_share_by_coverage", hits.tag_shares((covered * scores) ** 2)
    yield "hits_agreement", hits.agreement()


def _history_features(history: TagMatrix, now: float) -> NamedFeatures:
    """Yield how often and how recently the user has used each tag, and the user's habits."""
    ages = _ages(history, now)
    levels = history.tag_sums(ages**-0.5)
    yield "history_level", levels
    yield "history_bll", levels / (levels.sum() or 1)
    yield "history_share", _smoothed_shares(history)
    yield "history_fast_decay", history.tag_shares(0.7**history.ranks)
    yield "history_slow_decay", history.tag_shares(0.95**history.ranks)
    yield "history_posts_since", history.at_first_post(history.ranks, 1_000)
    yield "history_seconds_since", history.at_first_post(ages, _NEVER)
    yield "user_posts", len(history)
    yield "user_idle", float(ages[0]) if len(history) else _NEVER
    yield "user_tags_per_post", float(history.sizes[:30].sum()) / (min(len(history), 30) or 1)
    yield "user_novelty", np.count_nonzero(history.counts == 1) / (history.assignments or 1)
    # This measures how far the tags of the last 10 posts are those of the 50 posts before them.
    recent = history.tag_sums(history.ranks < 10)
    earlier = history.post_sums(recent)[10:60]
    yield "user_habit", float(earlier.sum()) / (recent.sum() * len(earlier) or 1)
    # This measures how far each of the last posts repeats the tags of the post just before it.
    tag_sets = (set(post.tags) for post in history.posts[:12])
    repeats = [len(newer & older) / len(newer) for newer, older in pairwise(tag_sets)]
    yield "user_repeats", sum(repeats) / (len(repeats) + 1)


def _item_features(same_item: TagMatrix) -> NamedFeatures:
    """Yield the votes of the public posts of the same item."""
    yield "item_share", _smoothed_shares(same_item)
    yield "item_posts", len(same_item)
    yield "item_share_by_rank", same_item.tag_shares(1 / (same_item.ranks + 2.0))
    yield "item_agreement", same_item.agreement()


def _site_features(same_site: TagMatrix, sites: Sequence[str], user: str | None) -> NamedFeatures:
    """Yield the votes of the posts of links to the same sites, and of the user's own among them."""
    user_hash = None if user is None else short_hash(user)
    own_sites = [
        site if post.user == user_hash else "" for post, site in zip(same_site.posts, sites, strict=True)
    ]
    yield "same_site_share", same_site.tag_sums(_site_weights(sites))
    yield "same_site_posts", sites.count(sites[0]) if sites else 0
    yield "same_site_own_share", same_site.tag_sums(_site_weights(own_sites))


def _site_weights(sites: Sequence[str]) -> Floats:
    """Weigh posts by their sites, which come narrowest first. A post whose site is empty weighs nothing.

    The posts of all the wider sites together count as much as one more post of the narrowest.
    """
    weights, weight = {"": 0.0}, 1.0
    for site, posts in Counter(filter(None, sites)).items():
        weights[site] = weight = weight / (posts + 1)
    return np.array([weights[site] for site in sites], np.float64)


def _chosen_features(with_chosen: TagMatrix, hits: TagMatrix, scores: Floats, chosen: int) -> NamedFeatures:
    """Yield how well each tag goes with the chosen tags, which have the first positions."""
    is_chosen = np.arange(len(hits.counts)) < chosen
    yield "chosen", chosen
    yield "with_chosen_share", _smoothed_shares(with_chosen)
    yield "with_chosen_posts", len(with_chosen)
    yield "hits_share_with_chosen", hits.tag_shares((hits.post_sums(is_chosen) * scores) ** 2)


def _first_stage_scores(values: Mapping[str, Feature]) -> Floats:
    """Return the sum of a few strong features, each scaled to a best of 1, as a share of the best sum."""
    inputs = np.array([values[name] for name in _FIRST_STAGE_INPUTS.split()])
    sums: Floats = (inputs / np.maximum(inputs.max(axis=1, keepdims=True), 1e-12)).sum(axis=0)
    return sums / (float(sums.max()) or 1)


def _cooccurrence_features(
    hits: TagMatrix, history: TagMatrix, values: Mapping[str, Feature]
) -> NamedFeatures:
    """Yield how well each tag goes with the other likely tags."""
    likely = np.square(values[FIRST_STAGE])
    yield "hits_cooccurrence", hits.cooccurrence(likely)
    yield "history_cooccurrence", history.cooccurrence(likely)
    # An earlier post of the user's counts more if it has the tags that others give to posts like this one.
    topic = np.add(values["hits_share_squared"], values["item_share"])
    yield "history_on_topic", history.tag_shares(history.post_sums(topic) ** 2)


def _smoothed_shares(posts: TagMatrix) -> Floats:
    return posts.counts / (len(posts) + 1)


def _ages(matrix: TagMatrix, now: float) -> Floats:
    return np.maximum(now - np.array([post.time for post in matrix.posts], np.float64), 0) + 1
