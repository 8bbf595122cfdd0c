"""Measures how alike two items are by their words, tags, savers and meaning, and says so in reasons."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from tagrec_es.items.learned import features, meaning
from tagrec_es.items.learned.candidates import CandidateItems
from tagrec_es.items.learned.meaning import Nearest
from tagrec_es.items.learned.subject import Frequencies, Subject
from tagrec_es.items.learned.text_likeness import TextComparison, TextLikeness
from tagrec_es.items.learned.tf_idf import Overlap, TermVector, idf
from tagrec_es.items.method import ItemQuery, ReasonReference
from tagrec_es.items.verbs import shared_people
from tagrec_es.schema.analysis import Analyzer
from tagrec_es.schema.retrieval import Hit, TermStatistics
from tagrec_es.snapshot.arrays import CooMatrix, CooPairs, Floats, Ints, is_in_sorted
from tagrec_es.snapshot.columns import word_id

_TAGS_WEIGHT = 0.1
"""The tags weigh at least this much more than one of the subject's words."""
_MEANING_WEIGHT = 1
_SAVER_FEATURES = {features.nearby: 0.6, features.cirtt: 0.25}
_ONE_SAVER = 0.2
"""One shared saver may be chance, and counts this much of what several do."""


class Likeness(NamedTuple):
    """How alike the subject and each of some items are."""

    words: TextLikeness
    tags: Floats
    """The cosine of the tags, weighted by how much they say beside the subject's words."""
    savers: Floats
    """How strongly the same people saved both, as a share of the best candidate's figure."""
    meaning: Nearest

    def scores(self) -> Floats:
        """Return each item's score, which is 0 unless words, a tag, a saver or the meaning relates it."""
        is_related = self.words.is_enough | (self.tags > 0) | (self.savers > 0) | self.meaning.is_close
        return is_related * (
            self.words.scores + self.tags + self.savers + _MEANING_WEIGHT * self.meaning.cosines
        )


class Comparison:
    """Compares the subject with public candidates and with the user's own posts, on one scale."""

    def __init__(
        self, query: ItemQuery, subject: Subject, visible: TermStatistics, analyzer: Analyzer
    ) -> None:
        self._query, self._subject = query, subject
        self._profile = query.vocabulary.applied_to(subject.profile)
        self._frequencies = frequencies = Frequencies(query, self._profile)
        self._words = TextComparison(subject, visible, frequencies, query.vocabulary, analyzer)
        people = Counter(query.vocabulary.applied_to(subject.own).tags.tolist())
        if subject.description:
            people |= Counter({shown.tag: shown.people for shown in subject.description.tags or ()})
        tags = np.array(list(people), np.int64)
        weights = np.sqrt(list(people.values())) * idf(frequencies.of_tags(tags), frequencies.posts)
        self._tags = TermVector.unit(tags, weights)
        self._tag_weights = dict(zip(people, self._tags.weights.round(8).tolist(), strict=True))
        # The tags weigh as they would in one vector with the words.
        of_tags, of_words = np.square(weights).sum(), np.square(self._words.weights).sum()
        least = _TAGS_WEIGHT + 1 / (len(subject.terms) + 1)
        self._tags_weight = max(of_tags / (of_tags + of_words or 1), least)

    def with_candidates(self, candidates: CandidateItems, hits: Mapping[int, Hit]) -> Likeness:
        """Compare the subject with some public items, given the hits by their positions among those."""
        snapshot, rows = self._query.snapshot, len(candidates)
        first_words = snapshot.words_of.gather(candidates.title_posts).map_columns(snapshot.words.ids)
        tags = self._query.vocabulary.resolve(snapshot.tags.ids.take(candidates.tags.column))
        likeness = self._compare(rows, hits, first_words, CooPairs(candidates.tags.row, tags))
        savers = self._by_savers(candidates)
        # A tag that an item is not shown with is no likeness by itself.
        for row in np.flatnonzero((likeness.tags > 0) & (savers == 0) & (candidates.saves > 1)).tolist():
            likeness.tags[row] *= any(tag in self._tag_weights for tag, _ in _shown_tags(candidates, row))
        nearest = self.nearest(snapshot.posts.ids[candidates.title_posts], np.arange(rows))
        return likeness._replace(savers=savers, meaning=nearest)

    def with_own_posts(self, hits: Mapping[int, Hit]) -> Likeness:
        """Compare the subject with the words and tags of the user's posts, given the hits by position."""
        profile = self._profile
        first_words = profile.word_uses.map_columns(profile.words)
        return self._compare(len(profile), hits, first_words, profile.tag_uses.map_columns(profile.tags))

    def nearest(self, posts: Ints, rows: Ints) -> Nearest:
        """Compare the subject's vectors with those of the posts at some rows. The others count as far."""
        nearest, own = Nearest.none(len(posts)), np.array(list(self._subject.posts), np.int64)
        if self._query.read_vectors and len(rows):
            theirs, ours = meaning.read(self._query, posts[rows], own)
            for column, values in zip(nearest, Nearest.of(theirs, ours, own), strict=True):
                column[rows] = values
        return nearest

    def explain_candidate(
        self, candidates: CandidateItems, likeness: Likeness, row: int
    ) -> list[ReasonReference]:
        """Return a public item's reasons, strongest first."""
        savers = None
        if likeness.savers[row]:
            people, verb = shared_people(self._query.snapshot, self._subject.item, int(candidates.items[row]))
            savers = ReasonReference("shared-savers", people, verb=verb) if people else None
        return self._explain(likeness, row, _shown_tags(candidates, row), savers)

    def explain_own_post(self, likeness: Likeness, row: int) -> list[ReasonReference]:
        """Return the reasons for one of the user's posts, strongest first."""
        profile = self._profile
        tags = profile.tags[profile.tag_uses.column[profile.tag_uses.row == row]]
        return self._explain(likeness, row, [(tag, int(profile.posts[row])) for tag in tags.tolist()], None)

    def _compare(self, rows: int, hits: Mapping[int, Hit], first_words: CooPairs, tags: CooPairs) -> Likeness:
        """Compare the subject with some rows, given the hashes of their first words and of their tags."""
        hashes, columns = np.unique(tags.column, return_inverse=True)
        row, column, people = CooPairs(tags.row, columns).counted()
        weights = np.sqrt(people) * idf(self._frequencies.of_tags(hashes), self._frequencies.posts)[column]
        by_tags = Overlap.of(self._tags, CooMatrix(row, hashes[column], weights), rows).cosines
        by_words = self._words.compare(rows, hits, first_words)
        return Likeness(by_words, self._tags_weight * by_tags, np.zeros(rows), Nearest.none(rows))

    def _explain(
        self, likeness: Likeness, row: int, tags: Iterable[tuple[int, int]], savers: ReasonReference | None
    ) -> list[ReasonReference]:
        """Make an item's reasons, given its tags' hashes with a post that has each, and its shared savers."""
        subject, words, post = self._subject, likeness.words, self._subject.record.id
        found: list[tuple[float, ReasonReference]] = []
        shared_words = words.text.terms(row) or words.first_words.terms(row)
        if savers:
            found.append((likeness.savers[row], savers))
        if shared := [use for use in tags if use[0] in self._tag_weights]:
            tag, tagged = max(shared, key=lambda use: self._tag_weights[use[0]])
            found.append((likeness.tags[row], ReasonReference("shared-tag", post=tagged, tag=tag)))
            in_tags = set(map(word_id, subject.tag_terms))
            shared_words = [word for word in shared_words if word not in in_tags]
        if self._words.reads_alike(words, row):
            found.append((words.scores[row], ReasonReference("similar-text", post=post)))
        elif likeness.meaning.is_close[row]:
            found.append((likeness.meaning.cosines[row], likeness.meaning.reason(row)))
        elif shared_words and words.is_enough[row]:
            reason = ReasonReference("shared-word", post=post, words=tuple(shared_words))
            found.append((words.scores[row], reason._replace(private=len(subject.own) > 0)))
        return [reason for _, reason in sorted(found, key=lambda pair: -pair[0])]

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
