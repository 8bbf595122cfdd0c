"""Measures how alike two items are by their words, tags, savers and meaning, and says so in reasons."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from tagrec_es.items.learned import features, meaning
from tagrec_es.items.learned.candidates import CandidateItems
from tagrec_es.items.learned.meaning import Nearest
from tagrec_es.items.learned.reasons import is_uncommon, is_year, reads_alike
from tagrec_es.items.learned.subject import Subject
from tagrec_es.items.learned.tf_idf import Overlap, TermVector, idf
from tagrec_es.items.method import ItemQuery, ReasonReference
from tagrec_es.schema.analysis import Analyzer, words
from tagrec_es.schema.retrieval import Hit, TermStatistics
from tagrec_es.schema.term_counts import TERM_COUNT
from tagrec_es.snapshot.arrays import CooMatrix, CooPairs, Floats, Ints, Mask, is_in_sorted, look_up
from tagrec_es.snapshot.columns import word_id

_TEXT_WEIGHT = 2
_PAIRS_WEIGHT = 0.3
_FIRST_WORDS_WEIGHT = 0.1
_TAGS_WEIGHT = 0.1
_MEANING_WEIGHT = 1
_SAVER_FEATURES = {features.nearby: 0.6, features.cirtt: 0.25}
_ONE_SAVER = 0.3
"""One shared saver may be chance, and counts this much of what several do."""
_ONE_WORD, _MANY_WORDS = 0.35, 0.06
"""Words alone relate two titles from the first cosine on if they share one, and never below the second."""
_TITLE_TERMS = 5
_PADDING = 8
"""This is added to the squared length of a hit's vector, or a title of one word would beat every other."""
_MOST_USES = 20
"""A hit's further uses of a term do not count."""
_HASHES = 2**63
"""Every hash is below this."""


class Likeness(NamedTuple):
    """How alike the subject and each of some items are. Each measure runs from 0 to about 1."""

    text: Overlap
    """The words of the title, the text and the tags. Only the search's hits share any."""
    first_words: Overlap
    """The first few words, which are mostly the title."""
    pairs: Floats
    """The cosine of the pairs of neighbouring words, by which a phrase or a quoted title counts."""
    shares_words: Mask
    """Whether the two share enough words to be related by them alone."""
    tags: Floats
    """The cosine of the tags, weighted by how much they say beside the subject's words."""
    savers: Floats
    """How strongly the same people saved both, as a share of the best candidate's figure."""
    meaning: Nearest

    def by_words(self) -> Floats:
        """Return what the words add to each item's score."""
        return (
            _TEXT_WEIGHT * self.text.cosines
            + _FIRST_WORDS_WEIGHT * self.first_words.cosines
            + _PAIRS_WEIGHT * self.pairs
        )

    def scores(self) -> Floats:
        """Return each item's score, which is 0 unless words, a tag, a saver or the meaning relates it."""
        is_related = self.shares_words | (self.tags > 0) | (self.savers > 0) | self.meaning.is_close
        return is_related * (
            self.by_words() + self.tags + self.savers + _MEANING_WEIGHT * self.meaning.cosines
        )


class Comparison:
    """Compares the subject with public candidates and with the user's own posts, on one scale."""

    def __init__(
        self, query: ItemQuery, subject: Subject, visible: TermStatistics, analyzer: Analyzer
    ) -> None:
        self._query, self._subject = query, subject
        self._profile = query.vocabulary.applied_to(query.profile)
        self._posts = max(query.snapshot.size, len(self._profile))
        self._words_of_tag = cache(lambda tag: list(map(word_id, analyzer.terms(words(tag)))))

        tagged = self._tag_frequencies(np.array(list(subject.tag_terms.values()), np.int64))
        in_tags = dict(zip(subject.tag_terms, tagged.tolist(), strict=True))
        counts = [visible.frequencies[term] + in_tags.get(term, 0) for term in subject.terms]
        # The hits' terms have no idf, since it is known only for the subject's. So those take it twice.
        rarities = idf(np.array(counts), self._posts)
        terms, of_terms = _word_ids(subject.terms), rarities * list(subject.terms.values())
        self._text = TermVector.unit(terms, of_terms * rarities)
        # Two neighbouring bigrams of a script without spaces are no phrase.
        self._pairs = np.sort(
            _pairs(_word_ids(term for term in subject.terms if term.isascii() or len(term) > 2))
        )

        first_words = _word_ids(subject.record.keywords.split())
        first_words = first_words[~is_year(first_words)]
        frequencies = self._word_frequencies(first_words)
        self._first_words = TermVector.unit(first_words, idf(frequencies, self._posts))
        self._uncommon = set(first_words[is_uncommon(frequencies, self._posts)].tolist())

        people = Counter(query.vocabulary.applied_to(subject.own).tags.tolist())
        if subject.description:
            people |= Counter({shown.tag: shown.people for shown in subject.description.tags or ()})
        tags = np.array(list(people), np.int64)
        weights = np.sqrt(list(people.values())) * idf(self._tag_frequencies(tags), self._posts)
        self._tags = TermVector.unit(tags, weights)
        self._tag_weights = dict(zip(people, self._tags.weights.round(8).tolist(), strict=True))
        # The tags weigh as they would in one vector with the words, but always something.
        of_tags, of_words = np.square(weights).sum(), np.square(of_terms).sum()
        self._tags_weight = max(of_tags / (of_tags + of_words or 1), _TAGS_WEIGHT + 1 / (len(terms) + 1))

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

    def _compare(self, rows: int, hits: Mapping[int, Hit], first_words: CooPairs, tags: CooPairs) -> Likeness:
        """Compare the subject with some rows, given the hashes of their first words and of their tags."""
        text, pairs = self._compare_texts(rows, hits, first_words)
        weights = idf(self._word_frequencies(first_words.column), self._posts)
        by_first_words = Overlap.of(self._first_words, CooMatrix(*first_words, weights), rows)
        hashes, columns = np.unique(tags.column, return_inverse=True)
        row, column, people = CooPairs(tags.row, columns).counted()
        weights = np.sqrt(people) * idf(self._tag_frequencies(hashes), self._posts)[column]
        by_tags = Overlap.of(self._tags, CooMatrix(row, hashes[column], weights), rows).cosines
        shares_words = _are_enough(text, len(self._text.terms)) | _are_enough(by_first_words, _TITLE_TERMS)
        return Likeness(
            text,
            by_first_words,
            pairs,
            shares_words,
            self._tags_weight * by_tags,
            np.zeros(rows),
            Nearest.none(rows),
        )

    def _compare_texts(
        self, rows: int, hits: Mapping[int, Hit], first_words: CooPairs
    ) -> tuple[Overlap, Floats]:
        """Compare the hits' words, of which the first count once more, and their pairs of words."""
        entries = np.frombuffer(b"".join(hit.terms for hit in hits.values()), TERM_COUNT)
        sizes = np.array([len(hit.terms) for hit in hits.values()], np.intp) // TERM_COUNT.itemsize
        owners, terms = np.array(list(hits), np.intp).repeat(sizes), entries["term"].astype(np.int64)
        counts, lengths = entries["count"].clip(max=_MOST_USES), np.bincount(owners, minlength=rows)
        in_tags = [
            (row, word)
            for row, hit in hits.items()
            for tag in self._query.vocabulary.shown(hit.record.tags)
            for word in self._words_of_tag(tag)
        ]
        uses = CooPairs.joined(
            CooPairs(owners.repeat(counts), terms.repeat(counts)),
            first_words.where(lengths.take(first_words.row) > 0),
            CooPairs(*np.array(in_tags, np.int64).reshape(-1, 2).T),
        ).counted()
        text = Overlap.of(self._text, uses._replace(value=1 + np.log(uses.value)), rows, _PADDING)
        is_shared = is_in_sorted(_pairs(terms), self._pairs) & (owners[1:] == owners[:-1])
        return text, np.bincount(owners[1:], is_shared, rows) / np.sqrt((lengths * len(self._pairs)).clip(1))

    def _explain(
        self, likeness: Likeness, row: int, tags: Iterable[tuple[int, int]], savers: int
    ) -> list[ReasonReference]:
        """Make an item's reasons, given its tags' hashes with a post that has each, and its shared savers."""
        subject = self._subject
        found: list[tuple[float, ReasonReference]] = []
        shared_words = likeness.text.terms(row) or likeness.first_words.terms(row)
        if savers:
            found.append((likeness.savers[row], ReasonReference("shared-savers", savers)))
        if shared := [(tag, post) for tag, post in tags if tag in self._tag_weights]:
            tag, post = max(shared, key=lambda use: self._tag_weights[use[0]])
            found.append((likeness.tags[row], ReasonReference("shared-tag", post=post, tag=tag)))
            in_tags = set(map(word_id, subject.tag_terms))
            shared_words = [word for word in shared_words if word not in in_tags]
        uncommon = self._uncommon.intersection(likeness.first_words.terms(row))
        if reads_alike(likeness.first_words.cosines[row], np.array(len(uncommon))):
            found.append((likeness.by_words()[row], ReasonReference("similar-text", post=subject.record.id)))
        elif likeness.meaning.is_close[row]:
            found.append((likeness.meaning.cosines[row], likeness.meaning.reason(row)))
        elif shared_words and likeness.shares_words[row]:
            private = len(subject.own) > 0
            reason = ReasonReference(
                "shared-word", post=subject.record.id, private=private, words=tuple(shared_words)
            )
            found.append((likeness.by_words()[row], reason))
        return [reason for _, reason in sorted(found, key=lambda pair: -pair[0])]

    def _word_frequencies(self, hashes: Ints) -> Floats:
        snapshot, profile = self._query.snapshot, self._profile
        public = snapshot.by_word.lengths(snapshot.words.find(hashes))
        return _with_own(public, hashes, profile.words, profile.word_uses)

    def _tag_frequencies(self, hashes: Ints) -> Floats:
        snapshot, profile = self._query.snapshot, self._profile
        public = snapshot.by_tag.lengths(self._query.vocabulary.indices(snapshot, hashes))
        return _with_own(public, hashes, profile.tags, profile.tag_uses)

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


def _are_enough(shared: Overlap, terms: int) -> Mask:
    """Tell which rows share more than stray words with a subject that has some number of terms.

    The fewer the shared words, the more they must weigh. In a long text, every word weighs less.
    """
    one_word = _ONE_WORD * min(_TITLE_TERMS / max(terms, 1), 1) ** 0.5
    needed: Floats = np.maximum(one_word / np.maximum(shared.counts, 1), _MANY_WORDS)
    return shared.cosines >= needed


def _word_ids(terms: Iterable[str]) -> Ints:
    return np.fromiter(map(word_id, terms), np.int64)


def _pairs(terms: Ints) -> Ints:
    """Return a hash for each two neighbours among some terms' hashes."""
    return terms[:-1] << 31 ^ terms[1:]


def _with_own(public: Ints, hashes: Ints, own_hashes: Ints, own_uses: CooPairs) -> Floats:
    """Return the larger of each term's public count and the user's, so that private posts count too."""
    if not len(own_hashes):
        return public.astype(np.float64)
    own = np.bincount(own_uses.column, minlength=len(own_hashes)).astype(np.float64)
    counts: Floats = np.maximum(public, look_up(own_hashes, own, hashes, _HASHES))
    return counts
