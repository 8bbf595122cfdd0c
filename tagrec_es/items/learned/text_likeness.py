"""Measures how alike the words of two items are.

The weights were compared on pairs of posts that share a hidden rare tag, an author's week, a reader's day of
favourites or a link, or of which one quotes the other's title. Character n-grams added under 0.005 to nDCG@10
there, and are not used.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from tagrec_es.items.learned.reasons import is_uncommon, is_year, reads_alike
from tagrec_es.items.learned.subject import Frequencies, Subject
from tagrec_es.items.learned.tf_idf import Overlap, TermVector, idf
from tagrec_es.items.vocabulary import HashedVocabulary
from tagrec_es.schema.analysis import Analyzer, words
from tagrec_es.schema.retrieval import Hit, TermStatistics
from tagrec_es.schema.term_counts import TERM_COUNT
from tagrec_es.snapshot.arrays import CooMatrix, CooPairs, Floats, Ints, Mask, is_in_sorted
from tagrec_es.snapshot.columns import word_id

_TEXT_WEIGHT, _PAIRS_WEIGHT, _FIRST_WORDS_WEIGHT = 2, 0.3, 0.1
_ONE_WORD = 0.35
"""Two titles that share one word are related from this cosine on."""
_MANY_WORDS = 0.06
"""No number of shared words relates two items below this cosine."""
_TITLE_TERMS = 5
_PADDING = 8
"""This is added to the squared length of a hit's vector, or a title of one word would beat every other."""
_MOST_USES = 20
"""A hit's further uses of a term do not count."""


class TextLikeness(NamedTuple):
    """How alike the words of the subject and of each of some items are."""

    scores: Floats
    is_enough: Mask
    """Whether the two share enough words to be related by them alone."""
    text: Overlap
    """The words of the title, the text and the tags. Only the search's hits share any."""
    first_words: Overlap
    """The first few words, which are mostly the title."""


class TextComparison:
    """Compares the subject's words with those of other items."""

    def __init__(
        self,
        subject: Subject,
        visible: TermStatistics,
        frequencies: Frequencies,
        vocabulary: HashedVocabulary,
        analyzer: Analyzer,
    ) -> None:
        self._frequencies, self._vocabulary = frequencies, vocabulary
        self._words_of_tag = cache(lambda tag: list(map(word_id, analyzer.terms(words(tag)))))

        tagged = frequencies.of_tags(np.array(list(subject.tag_terms.values()), np.int64))
        in_tags = dict(zip(subject.tag_terms, tagged.tolist(), strict=True))
        counts = [visible.frequencies[term] + in_tags.get(term, 0) for term in subject.terms]
        rarities = idf(np.array(counts), frequencies.posts)
        self.weights: Floats = rarities * list(subject.terms.values())
        """The TF-IDF weight of each of the subject's terms."""
        # The hits' terms have no idf, since it is known only for the subject's. So those take it twice.
        self._text = TermVector.unit(_word_ids(subject.terms), self.weights * rarities)
        # Two neighbouring bigrams of a script without spaces are no phrase.
        spaced = (term for term in subject.terms if term.isascii() or len(term) > 2)
        self._pairs = np.sort(_pairs(_word_ids(spaced)))

        first_words = _word_ids(subject.record.keywords.split())
        first_words = first_words[~is_year(first_words)]
        posts = frequencies.of_words(first_words)
        self._first_words = TermVector.unit(first_words, idf(posts, frequencies.posts))
        self._uncommon = set(first_words[is_uncommon(posts, frequencies.posts)].tolist())

    def compare(self, rows: int, hits: Mapping[int, Hit], first_words: CooPairs) -> TextLikeness:
        """Compare with some rows, given the hits among them and the hashes of their first words."""
        packed = list(map(_whole_words, hits.values()))
        entries = np.frombuffer(b"".join(packed), TERM_COUNT)
        sizes = np.array(list(map(len, packed)), np.intp) // TERM_COUNT.itemsize
        owners, terms = np.array(list(hits), np.intp).repeat(sizes), entries["term"].astype(np.int64)
        counts, lengths = entries["count"].clip(max=_MOST_USES), np.bincount(owners, minlength=rows)
        uses = CooPairs.joined(
            CooPairs(owners.repeat(counts), terms.repeat(counts)),
            first_words.where(
                lengths.take(first_words.row) > 0
            ),  # They stand for the title, which counts twice.
            self._words_of_tags(hits),
        ).counted()
        text = Overlap.of(self._text, uses._replace(value=1 + np.log(uses.value)), rows, _PADDING)

        is_shared = is_in_sorted(_pairs(terms), self._pairs) & (owners[1:] == owners[:-1])
        pairs = np.bincount(owners[1:], is_shared, rows) / np.sqrt(np.maximum(lengths * len(self._pairs), 1))

        rarities = idf(self._frequencies.of_words(first_words.column), self._frequencies.posts)
        first = Overlap.of(self._first_words, CooMatrix(*first_words, rarities), rows)
        scores = _TEXT_WEIGHT * text.cosines + _PAIRS_WEIGHT * pairs + _FIRST_WORDS_WEIGHT * first.cosines
        return TextLikeness(scores, _is_enough(text, len(self.weights)) | _is_enough(first), text, first)

    def reads_alike(self, likeness: TextLikeness, row: int) -> bool:
        """Tell whether a row's first words are much the same as the subject's."""
        uncommon = self._uncommon.intersection(likeness.first_words.terms(row))
        return bool(reads_alike(likeness.first_words.cosines[row], np.array(len(uncommon))))

    def _words_of_tags(self, hits: Mapping[int, Hit]) -> CooPairs:
        shown, words_of = self._vocabulary.shown, self._words_of_tag
        uses = [
            (row, word)
            for row, hit in hits.items()
            for tag in shown(hit.record.tags)
            for word in words_of(tag)
        ]
        return CooPairs(*np.array(uses, np.int64).reshape(-1, 2).T)


def _is_enough(shared: Overlap, terms: int = _TITLE_TERMS) -> Mask:
    """Tell which rows share more than stray words with a subject that has some number of terms.

    The fewer the shared words, the more they must weigh. In a long text, every word weighs less.
    """
    one_word = _ONE_WORD * (_TITLE_TERMS / max(terms, _TITLE_TERMS)) ** 0.5
    needed: Floats = np.maximum(one_word / np.maximum(shared.counts, 1), _MANY_WORDS)
    return shared.cosines >= needed


def _whole_words(hit: Hit) -> bytes:
    """Return a hit's packed terms without the parts of its title's words, which precede its first word."""
    first = word_id(hit.record.keywords.partition(" ")[0]).to_bytes(4, "little")
    start = max(hit.terms.find(first), 0)
    return hit.terms[start - start % TERM_COUNT.itemsize :]


def _word_ids(terms: Iterable[str]) -> Ints:
    return np.fromiter(map(word_id, terms), np.int64)


def _pairs(terms: Ints) -> Ints:
    """Return a hash for each two neighbours among some terms. A phrase or a quoted title shares many."""
    return terms[:-1] << 31 ^ terms[1:]
