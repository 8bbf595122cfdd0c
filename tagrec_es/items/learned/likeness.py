"""Measures how alike two items are by their words, tags, savers and meaning, and says so in reasons."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from tagrec_es.items.description import Description
from tagrec_es.items.learned import features, meaning
from tagrec_es.items.learned.candidates import CandidateItems
from tagrec_es.items.learned.meaning import Nearest
from tagrec_es.items.learned.reasons import is_uncommon, is_year, reads_alike
from tagrec_es.items.learned.tf_idf import TermRows, TermVector, idf
from tagrec_es.items.method import ItemQuery, ReasonReference
from tagrec_es.snapshot.arrays import CooPairs, Floats, Ints, is_in_sorted, look_up
from tagrec_es.snapshot.lists import CsrLists
from tagrec_es.snapshot.profile import Profile

_FIRST_WORDS_WEIGHT = 0.4
_MEANING_WEIGHT = 1.5
_TAG_WEIGHT = 2
"""How much a tag weighs against a word that is as rare."""
_SAVER_FEATURES = {features.nearby: 0.6, features.cirtt: 0.25}
_ONE_SAVER = 0.4
"""One shared saver may be chance, and counts this much of what several do."""
_OWN_VECTORS = 100
"""Vectors are read for this many of the user's likest posts, and for as many of their newest."""
_HASHES = 2**63
"""Every hash is below this."""


class Subject(NamedTuple):
    """The item whose related items are sought."""

    item: int
    """Its index in the snapshot, or -1 if it has no public post."""
    author: int
    """The index of the first user who saved it in public, or -1."""
    description: Description | None
    own: Profile
    """The user's own post of it, if there is one."""
    posts: list[int]
    """The ids of the posts whose text describes it. There are none if the user cannot see the item."""
    library: Ints
    """The positions in the user's profile of those of their own posts that may be listed beside it."""


class Likeness(NamedTuple):
    """How alike the subject and each of some items are. Each measure runs from 0 to about 1."""

    text: Floats
    """The search's BM25 score, as a share of the best hit's. That hit is usually the subject itself."""
    first_words: Floats
    """The TF-IDF cosine of the first few words, which are mostly the title."""
    shared_words: Ints
    """How many uncommon ones of those words the two share, not counting years."""
    tags: Floats
    """The TF-IDF cosine of the tags, weighted by how much they say beside the subject's words."""
    savers: Floats
    """How strongly the same people saved both, as a share of the best candidate's figure."""
    meaning: Nearest
    """The cosine of the sentence vectors."""

    def scores(self) -> Floats:
        """Return each item's score, which is 0 if it shares nothing and is not close in meaning."""
        shared = self.text + _FIRST_WORDS_WEIGHT * self.first_words + self.tags + self.savers
        is_alike = (shared > 0) | self.meaning.is_close
        return np.where(is_alike, shared + _MEANING_WEIGHT * self.meaning.cosines, 0)


class _TermCounts(NamedTuple):
    """How many public posts, and how many of the user's own, have each tag or each word."""

    find: Callable[[Ints], Ints]
    """Turns hashes into the snapshot's indices."""
    posts_of: CsrLists
    own_hashes: Ints
    own_uses: CooPairs
    posts: int

    def frequencies(self, hashes: Ints) -> Floats:
        """Take the larger of the two counts, so that the user's private posts count as public ones would."""
        counts = self.posts_of.lengths(self.find(hashes)).astype(np.float64)
        if len(self.own_hashes):
            own = np.bincount(self.own_uses.column, minlength=len(self.own_hashes)).astype(np.float64)
            counts = np.maximum(counts, look_up(self.own_hashes, own, hashes, _HASHES))
        return counts

    def idf(self, hashes: Ints) -> Floats:
        """Return the inverse document frequency of some terms."""
        return idf(self.frequencies(hashes), self.posts)


class _SubjectVector:
    """The subject's tags or words as a unit vector of TF-IDF weights, by their hashes."""

    def __init__(self, counts: _TermCounts, uses: Mapping[int, int]) -> None:
        hashes = np.array(sorted(uses), np.int64)
        rarities = counts.idf(hashes)
        self._counts = counts
        self._vector = TermVector.unit(hashes, np.sqrt([uses[term] for term in sorted(uses)]) * rarities)
        self.weights = dict(zip(hashes.tolist(), self._vector.weights.round(8).tolist(), strict=True))
        self.rarity = float(np.square(rarities).sum())
        """The squared length that the vector would have with one use of each term."""

    def cosines(self, uses: CooPairs, rows: int) -> Floats:
        """Return each row's cosine with the subject, given rows × the hashes of their terms."""
        hashes, columns = np.unique(uses.column, return_inverse=True)
        row, column, count = CooPairs(uses.row, columns).counted()
        weights = np.sqrt(count) * self._counts.idf(hashes)[column]
        return self._cosines(hashes, TermRows(CooPairs(row, column), weights, rows))

    def compare(self, uses: CooPairs, rows: int) -> tuple[Floats, Ints]:
        """Compare with rows × the hashes of their distinct words.

        Return each row's cosine, which is 0 if it shares only a year, and its count of shared uncommon words.
        """
        hashes, columns = np.unique(uses.column, return_inverse=True)
        frequencies, posts = self._counts.frequencies(hashes), self._counts.posts
        vectors = TermRows(CooPairs(uses.row, columns), idf(frequencies, posts)[columns], rows)
        is_shared = is_in_sorted(hashes, self._vector.terms) & ~is_year(hashes)
        shared, uncommon = (
            np.bincount(uses.row[words[columns]], minlength=rows)
            for words in (is_shared, is_shared & is_uncommon(frequencies, posts))
        )
        return self._cosines(hashes, vectors) * (shared > 0), uncommon

    def _cosines(self, hashes: Ints, vectors: TermRows) -> Floats:
        """Return the subject's cosine with some vectors, whose terms are positions in `hashes`."""
        ours = TermVector(np.arange(len(hashes)), look_up(*self._vector, hashes, _HASHES))
        # The sums are rounded, because their order differs between snapshots.
        return vectors.cosines(ours, len(hashes)).round(8)


class Comparison:
    """Compares the subject with public candidates and with the user's own posts, on one scale."""

    def __init__(self, query: ItemQuery, subject: Subject, searched: Collection[float]) -> None:
        """`searched` has the TF-IDF weight of each term that the search looked for."""
        self._query, self._subject = query, subject
        snapshot, vocabulary = query.snapshot, query.vocabulary
        self._profile = profile = vocabulary.applied_to(query.profile)
        own = vocabulary.applied_to(subject.own)
        tags, words = Counter(own.tags.tolist()), Counter(own.words.tolist())
        if description := subject.description:
            tags |= Counter({shown.tag: shown.people for shown in description.tags or ()})
            words |= Counter(snapshot.words.ids[snapshot.words_of[description.title_index]].tolist())
        posts = max(snapshot.size, len(profile))
        tag_counts = _TermCounts(
            partial(vocabulary.indices, snapshot), snapshot.by_tag, profile.tags, profile.tag_uses, posts
        )
        word_counts = _TermCounts(
            snapshot.words.find, snapshot.by_word, profile.words, profile.word_uses, posts
        )
        self._tags, self._words = _SubjectVector(tag_counts, tags), _SubjectVector(word_counts, words)
        # The tags weigh as they would in one vector with the words, and more if there are only a few words.
        in_one_vector = self._tags.rarity / (sum(weight**2 for weight in searched) or 1)
        self._tags_weight = min(_TAG_WEIGHT * max(in_one_vector, 1 / max(len(searched), 1)), 1)

    def with_candidates(self, candidates: CandidateItems) -> Likeness:
        """Compare the subject with some public items."""
        snapshot, rows = self._query.snapshot, len(candidates)
        savers = self._by_savers(candidates)
        tag_hashes = self._query.vocabulary.resolve(snapshot.tags.ids.take(candidates.tags.column))
        tags = self._tags.cosines(CooPairs(candidates.tags.row, tag_hashes), rows)
        # A tag that an item is not shown with is no likeness by itself.
        for row in np.flatnonzero((tags > 0) & (savers == 0) & (candidates.saves > 1)).tolist():
            tags[row] *= any(tag in self._tags.weights for tag, _ in _shown_tags(candidates, row))
        first_words = self._words.compare(
            snapshot.words_of.gather(candidates.title_posts).map_columns(snapshot.words.ids), rows
        )
        nearest = self._nearest(snapshot.posts.ids[candidates.title_posts], np.arange(rows))
        return Likeness(
            candidates.vote_totals("search"), *first_words, self._tags_weight * tags, savers, nearest
        )

    def with_own_posts(self, hits: Mapping[int, float]) -> Likeness:
        """Compare the subject with each of the user's posts, given the search's scores by the posts' ids."""
        profile = self._profile
        text = look_up(np.array(list(hits), np.int64), np.array(list(hits.values())), profile.posts, _HASHES)
        tags = self._tags.cosines(profile.tag_uses.map_columns(profile.tags), len(profile))
        first_words = self._words.compare(profile.word_uses.map_columns(profile.words), len(profile))
        likeness = Likeness(
            text, *first_words, self._tags_weight * tags, np.zeros(len(profile)), Nearest.none(len(profile))
        )
        if not self._query.read_vectors:
            return likeness
        newest = self._subject.library[::-1]
        likest = newest[np.argsort(-likeness.scores()[newest], kind="stable")]
        rows = np.union1d(likest[:_OWN_VECTORS], newest[:_OWN_VECTORS])
        return likeness._replace(meaning=self._nearest(profile.posts, rows))

    def explain_candidate(
        self, candidates: CandidateItems, likeness: Likeness, row: int
    ) -> list[ReasonReference]:
        """Return a public item's reasons, strongest first."""
        snapshot, savers = self._query.snapshot, 0
        if likeness.savers[row]:
            both = snapshot.savers(np.array([self._subject.item, candidates.items[row]])).column
            savers = len(both) - len(np.unique(both))
        return self._explain(likeness, row, _shown_tags(candidates, row), savers)

    def explain_own_post(self, likeness: Likeness, row: int) -> list[ReasonReference]:
        """Return the reasons for one of the user's posts, strongest first."""
        profile = self._profile
        tags = profile.tags[profile.tag_uses.column[profile.tag_uses.row == row]]
        return self._explain(likeness, row, [(tag, int(profile.posts[row])) for tag in tags.tolist()], 0)

    def _explain(
        self, likeness: Likeness, row: int, tags: Iterable[tuple[int, int]], savers: int
    ) -> list[ReasonReference]:
        """Make an item's reasons, given its tags' hashes with a post that has each, and its shared savers."""
        found: list[tuple[float, ReasonReference]] = []
        if savers:
            found.append((likeness.savers[row], ReasonReference("shared-savers", savers)))
        if shared := [(tag, post) for tag, post in tags if tag in self._tags.weights]:
            tag, post = max(shared, key=lambda use: self._tags.weights[use[0]])
            found.append((likeness.tags[row], ReasonReference("shared-tag", post=post, tag=tag)))
        text, first_words, shared_words = (measure[row] for measure in likeness[:3])
        is_alike = reads_alike(first_words, shared_words)
        if likeness.meaning.is_close[row] and not is_alike:
            found.append((likeness.meaning.cosines[row], likeness.meaning.reason(row)))
        elif is_alike or (not found and (text or first_words)):
            reason = ReasonReference(
                "similar-text" if is_alike else "shared-word", post=self._subject.posts[0]
            )
            found.append((text + _FIRST_WORDS_WEIGHT * first_words, reason))
        return [reason for _, reason in sorted(found, key=lambda pair: -pair[0])]

    def _nearest(self, posts: Ints, rows: Ints) -> Nearest:
        """Compare the subject's vectors with those of the posts at some rows. The others count as far."""
        nearest, own = Nearest.none(len(posts)), np.array(self._subject.posts, np.int64)
        if self._query.read_vectors and len(rows):
            theirs, ours = meaning.read(self._query, posts[rows], own)
            for column, values in zip(nearest, Nearest.of(theirs, ours, own), strict=True):
                column[rows] = values
        return nearest

    def _by_savers(self, candidates: CandidateItems) -> Floats:
        """Measure how strongly the same people saved the subject and each candidate."""
        total, weights = np.zeros(len(candidates)), self._saver_weights(candidates)
        for feature, most in _SAVER_FEATURES.items() if weights.any() else ():
            values = feature(candidates) * candidates.discounts * (weights > 0)
            total += most * values / (values[: candidates.unfiltered_count].max(initial=0) or 1)
        return weights * total

    def _saver_weights(self, candidates: CandidateItems) -> Floats:
        """Return 1 for two savers shared with the subject, and less for one who was first to save neither.

        The first to save an item is often its author, and an author's posts need not be alike.
        """
        snapshot, votes = self._query.snapshot, candidates.votes["nearby"]
        savers = candidates.savers.where(is_in_sorted(candidates.savers.column, candidates.co_savers))
        rows = np.concatenate([savers.row, votes.candidates])
        users = np.concatenate([savers.column, snapshot.user.take(votes.posts)])
        if not len(rows):
            return np.zeros(len(candidates))
        is_later = (users != self._subject.author) & (
            users != snapshot.user.take(candidates.first_posts).take(rows)
        )
        one_saver = np.zeros(len(candidates), users.dtype)
        one_saver[rows] = users
        weights = np.zeros(len(candidates))
        weights[rows[is_later]] = _ONE_SAVER
        weights[rows[users != one_saver[rows]]] = 1
        return weights


def _shown_tags(candidates: CandidateItems, row: int) -> list[tuple[int, int]]:
    """Return the hash of each tag that a candidate is shown with, and the id of a post that has it."""
    return [(shown.tag, shown.post) for shown in candidates.describe(row).tags or ()]
