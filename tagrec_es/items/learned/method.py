"""The default method of `recommend_items`."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

import numpy as np

from tagrec_es.items.learned import features, reasons
from tagrec_es.items.learned.candidates import CandidateItems, CandidatePool
from tagrec_es.items.learned.dismissed import DismissedProfile, delayed
from tagrec_es.items.learned.features import COLLABORATIVE, NAMES, POPULARITY, TAGS, TEXT
from tagrec_es.items.learned.meaning import FeedMeaning, Nearest
from tagrec_es.items.learned.profile import user_profile
from tagrec_es.items.learned.rankers import USER_BLEND, Ranker, scores_of
from tagrec_es.items.learned.reranking import Entry, Interests, in_batches, rerank
from tagrec_es.items.method import ItemQuery, ReasonReference, Scores
from tagrec_es.snapshot.arrays import Floats, Ints, look_up

_MEANING_WEIGHT = 0.5
"""What meaning adds at most to the blend's score of an item with one saver."""
_MIN_REASON_SHARE = 0.4
"""A reason is given if its features add at least this share of what the strongest personal ones add."""

_PERSONAL_REASONS: Mapping[reasons.Explainer, Collection[str]] = {
    reasons.saved_with: COLLABORATIVE,
    reasons.shared_tag: TAGS,
    reasons.similar_text: TEXT,
}
"""Maps the function for each kind of reason to the features that the reason describes."""
_WEAK_REASONS = ("shared-word", "saved-by")
"""These kinds are true but say little, so one is given only if there is no other."""


class _Block(NamedTuple):
    """A block of candidates, with what was computed about each."""

    candidates: CandidateItems
    features: Floats
    nearest: Nearest
    delays: Floats


def recommend(ranker: Ranker, query: ItemQuery) -> Scores:
    """List items for a user. Where personal evidence runs out, popular and new items fill the list."""
    profile, dismissed = user_profile(query), DismissedProfile(query)
    blocks: list[_Block] = []

    def scored() -> Iterator[list[Entry]]:
        for candidates in CandidatePool(query, profile).blocks():
            matrix = features.matrix(candidates, USER_BLEND.needed if ranker is USER_BLEND else NAMES)
            meaning = FeedMeaning.of(candidates, dismissed.posts)
            blocks.append(
                _Block(candidates, matrix, meaning.nearest, dismissed.delays(candidates, meaning.dismissed))
            )
            scores = _scores(ranker, candidates, matrix, meaning)
            bits = _interest_bits(candidates) if len(blocks) == 1 else None
            yield from in_batches(candidates.entries(len(blocks) - 1, candidates.listed, scores, bits))

    def title_of(entry: Entry) -> int:
        return blocks[entry.block].candidates.describe(entry.position).title

    interests = Interests.of(profile.tag_posts.tolist(), profile.tagged_posts)
    listed = rerank(scored(), title_of, interests)
    if len(dismissed.items):
        moved = delayed(
            listed, lambda entry: float(blocks[entry.block].delays[entry.position]), interests.main
        )
        # The cap on accounts must hold in the new order too. The cap on tags would undo it.
        listed = rerank(([entry] for entry in moved), title_of)
    entries = list(islice(listed, query.limit))
    by_item = {int(blocks[entry.block].candidates.items[entry.position]): entry for entry in entries}

    def explain(items: Ints) -> list[list[ReasonReference]]:
        chosen = [by_item[item] for item in items.tolist()]
        by_block = [
            _explain(block, np.array([entry.position for entry in chosen if entry.block == index], np.intp))
            for index, block in enumerate(blocks)
        ]
        return [by_block[entry.block][entry.position] for entry in chosen]

    values = np.array([entry.score for entry in entries])
    return Scores(np.array(list(by_item), np.intp), values, explain, in_order=True)


def _scores(ranker: Ranker, candidates: CandidateItems, matrix: Floats, meaning: FeedMeaning) -> Floats:
    """Return the ranker's scores, with a bonus for meaning that fades as more people save an item."""
    personal, unfiltered = USER_BLEND.personal(NAMES, matrix), slice(candidates.unfiltered_count)
    bonus = _MEANING_WEIGHT * meaning.affinities / candidates.saves
    # No training example has seeds or lacks personal evidence, so those queries get the blend.
    if ranker is USER_BLEND or candidates.query.seeds or not personal[unfiltered].any():
        # Being close in meaning is personal evidence too, for which the blend gives 1.
        bonus[meaning.nearest.is_close & (personal == 0)] += 1
        return USER_BLEND.predict(NAMES, matrix) + bonus
    scores = scores_of(ranker, matrix)
    if bonus.any():  # A trained ranker has a scale of its own.
        scores = scores + bonus * scores[unfiltered].std() / (
            USER_BLEND.predict(NAMES, matrix[unfiltered]).std() or 1
        )
    return scores


def _interest_bits(candidates: CandidateItems) -> Ints:
    """Return, for each candidate, one bit for each of the user's tags that it has."""
    terms, (owners, tags) = candidates.profile.tags.terms, candidates.tags
    bits = look_up(
        terms, np.ldexp(np.ones(len(terms)), np.arange(len(terms))), tags, len(candidates.snapshot.tags)
    )
    interests, used = np.zeros(len(candidates), np.int64), bits.nonzero()[0]
    np.bitwise_or.at(interests, owners[used], bits[used].astype(np.int64))
    return interests


def _explain(block: _Block, chosen: Ints) -> dict[int, list[ReasonReference]]:
    """Return each chosen candidate's personal reasons, strongest first, and then one of popularity."""
    candidates, matrix, nearest = block.candidates, block.features[chosen], block.nearest
    strengths = np.array(
        [USER_BLEND.contribution(group, NAMES, matrix) for group in _PERSONAL_REASONS.values()]
    )
    enough = _MIN_REASON_SHARE * strengths.max(axis=0, initial=0)
    by_kind = [
        explainer(candidates, chosen[given]) if given.any() else {}
        for explainer, given in zip(_PERSONAL_REASONS, (strengths > 0) & (strengths >= enough), strict=True)
    ]
    lists = {}
    for candidate, order in zip(
        chosen.tolist(), np.argsort(-strengths.T, kind="stable").tolist(), strict=True
    ):
        found = (by_kind[kind].get(candidate) for kind in order)
        lists[candidate] = [reason for reason in found if reason and reason.kind not in _WEAK_REASONS]
    for candidate in chosen[nearest.is_close[chosen]].tolist():
        if all(reason.kind != "similar-text" for reason in lists[candidate]):
            lists[candidate].append(nearest.reason(candidate))
    # Where the strongest evidence gives no reason worth showing, any other evidence does.
    for explainer in (reasons.shared_tag, reasons.saved_with, reasons.similar_text):
        if unexplained := [candidate for candidate in chosen[enough > 0].tolist() if not lists[candidate]]:
            for candidate, reason in explainer(candidates, np.array(unexplained)).items():
                lists[candidate].append(reason)
    matters = (USER_BLEND.contribution(POPULARITY, NAMES, matrix) >= enough).tolist()
    for (candidate, reason), is_strong in zip(
        reasons.popularity(candidates, chosen).items(), matters, strict=True
    ):
        if not lists[candidate] or (is_strong and reason.kind not in _WEAK_REASONS):
            lists[candidate].append(reason)
    for candidate in chosen[(enough == 0) & ~nearest.is_close[chosen]].tolist():
        lists[candidate].insert(0, ReasonReference("fallback"))
    return lists
