"""Turns text into search terms. This happens once, in Python, so that every store sees the same terms.

Stored terms come from here, so changing what a text gives changes the storage format. No dependency can
change it unnoticed: a store keeps its stop words and a fingerprint of its stemmer, and characters that are
newer than Unicode 14 are never part of a word.
"""

from __future__ import annotations

import re
import threading
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import accumulate, islice
from pathlib import Path
from zlib import crc32

import msgspec
import regex
import Stemmer

from tagrec_es.concurrency.forks import loading
from tagrec_es.errors import StoreFormatError
from tagrec_es.normalization import normalize
from tagrec_es.schema.ids import long_hash

MAX_ANALYSED = 10_000
"""How many characters of a title or a text are searchable. The rest is stored, but not indexed."""

LONGEST_ACRONYM = 5
"""A longer tag in capitals is taken for an ordinary word."""

N_GRAM = "~"
"""This starts a term that is a character n-gram, and no other."""

_MAX_WORD = 64
_PHRASE_WORDS = 3
_PHRASE_CHARACTERS = 6  # This is the longest phrase in a script that is written without spaces.
_PART = 4
"""The length of a character n-gram, and the least length of the part of a word that may name a tag."""
_N_GRAMS = 40
"""A title gives at most this many n-grams."""

_CONTRACTION = re.compile(r"['’](?<=[eiotuy].)[dm]\b", re.IGNORECASE)
"""The end of “I'd” or “I'm”. The other such endings are stop words, but “D” and “M” can be subjects."""
# "c++" and "c#" are words of their own.
_ASCII_WORD = re.compile(r"[a-z]#(?![a-z0-9])|[a-z0-9]{1,64}(?:\+\+)?")
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_WORD = regex.compile(
    rf"(?V1){_UNSPACED}+|[a-z]#(?![a-z0-9])|[[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}]{{1,64}}(?:\+\+)?"
)
_WORD_CHARACTER = regex.compile(r"[\p{Han}\p{Hangul}]")
_IS_UNSPACED = regex.compile(_UNSPACED).match
# People often leave these scripts' marks out. In other scripts a mark makes another letter, and stays.
_ACCENTS = regex.compile(
    r"(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}])\p{M}+|[\p{Cf}\p{Variation_Selector}\N{ARABIC TATWEEL}]"
)

# These are function words only. General lists also drop "go", "c", "ai" and "us", which here are subjects.
_ENGLISH_STOP_WORDS = """
    a about after again all also am an and any are aren as at be because been before being between both
    but by can could couldn did didn do does doesn doing don during each few for from had has have having
    he her here hers him his how i if in into is isn it its just ll me more most my no nor not of off on
    once only or other our ours out over own re s same she should so some such t than that the their
    theirs them then there these they this those through to too under until up ve very was wasn we were
    what when where which while who whom why will with won would wouldn you your yours
"""

# A stemmer that was built against another Snowball library may report the same version, but stems these
# otherwise.
_STEMMER_PROBE = (
    "international university evening added organization generously skis emergency biologist pasted"
)

_UNICODE_14_GAPS = [
    int(bound, 16) for bound in Path(__file__).with_name("unicode-14-gaps.txt").read_text().split()
]
"""The code points at which ranges that Unicode 14 leaves unassigned start and stop, in turn."""


Phrase = tuple[str, int, int, int]
"""A phrase's words run together, the position of its first word, its number of words, and its offset in that
word. A part of a word that is written with spaces around it has 0 words."""


class EncoderId(msgspec.Struct, frozen=True):
    """What a store records about the model that made its vectors."""

    name: str
    """The model's name on the hub, or its folder."""
    revision: str
    """The commit of a model from the hub, so that a later change there does not reach the store."""
    network: str
    """Which of the model's ONNX files was used."""
    checksum: str
    """The checksum of the model's files, by which it is recognised under any name."""


class Analysis(msgspec.Struct, frozen=True):
    """What a store records about how its text was analysed."""

    language: str
    stop_words: tuple[str, ...]
    stemmer: str = ""
    """The stemmer's fingerprint."""
    encoder: EncoderId | None = None

    @classmethod
    def of(cls, language: str, encoder: EncoderId | None = None) -> Analysis:
        """Return the analysis that the installed libraries give a new store in this language."""
        if language == "english":
            listed = _ENGLISH_STOP_WORDS
        else:
            with loading:
                import stop_words

            known = language in stop_words.AVAILABLE_LANGUAGES
            listed = " ".join(stop_words.get_stop_words(language)) if known else ""
        return cls(language, tuple(sorted(set(words(listed)))), _stemmer_fingerprint(language), encoder)


def words(text: str) -> list[str]:
    """Return the words of a text, with case, width and accents folded."""
    text = _CONTRACTION.sub("", text[:MAX_ANALYSED])
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    if too_new := {point: " " for point in map(ord, set(text)) if bisect_right(_UNICODE_14_GAPS, point) % 2}:
        text = text.translate(too_new)
    folded = without_accents(normalize("NFKD", normalize("NFKC", text).casefold()))
    return _WORD.findall(normalize("NFC", folded[: 2 * MAX_ANALYSED]))


def word_characters(text: str) -> list[str]:
    """Return a text's distinct Chinese and Korean characters, each of which can be a word."""
    found = () if text.isascii() else _WORD_CHARACTER.findall(normalize("NFC", text[:MAX_ANALYSED]))
    return list(dict.fromkeys(found))


def joined_words(tag_key: str) -> str:
    """Return a tag's words run together, as a `Phrase` has them."""
    is_one_word = tag_key.isascii() and tag_key.isalnum()
    return (tag_key.lower() if is_one_word else "".join(words(tag_key)))[:_MAX_WORD]


def without_accents(decomposed: str) -> str:
    """Return a text, which is given in a decomposed form, without its accents and invisible characters."""
    return _ACCENTS.sub("", decomposed)


class Analyzer(threading.local):
    """Makes the terms that are searched, and the tag stems by which a tag is recognised in a text.

    A tag stem is a phrase's words run together and then stemmed. So the tags "machine-learning" and
    "MachineLearning" both match the words "machine learning". A stemmer has state, so each thread gets its
    own.
    """

    def __init__(self, analysis: Analysis, problem: str = "") -> None:
        self.analysis = analysis
        self._stop_words = frozenset(analysis.stop_words)
        # The stemmer's cache is off, so that a forgotten user's words do not stay in it.
        self._stemmer = None if analysis.language == "none" else Stemmer.Stemmer(analysis.language, 0)
        self._has_parts = analysis.language not in ("english", "none")
        """Whether parts of words count. In English they lead astray more often than they help."""
        self.problem = problem
        """Why this process cannot make the terms that the store holds. It is empty if it can."""
        if not problem and _stemmer_fingerprint(analysis.language) != analysis.stemmer:
            self.problem = (
                "the store's words were stemmed by another version of PyStemmer than this process has: "
                "run `tagrec-es reindex`"
            )

    def terms(self, words: Sequence[str]) -> list[str]:
        """Return the stems of all but the stop words. A script without spaces gives bigrams."""
        kept = [word for word in words if word not in self._stop_words]
        if not "".join(kept).isascii():
            kept = [piece for word in kept for piece in _bigrams(word)]
        return self._stems(kept)

    def title_parts(self, words: Sequence[str]) -> list[str]:
        """Return the further terms of a title, by which posts match that share only a part of a word.

        They are its Chinese and Korean characters, each of which can be a word, and its stems' n-grams.
        """
        characters = "".join(word for word in words if len(word) > 1)
        parts = [] if characters.isascii() else _WORD_CHARACTER.findall(characters)
        if self._has_parts:
            stems = (f"_{term}_" for term in self.terms(words) if not _IS_UNSPACED(term))
            grams = (stem[start : start + _PART] for stem in stems for start in range(len(stem) - _PART + 1))
            parts += (N_GRAM + gram for gram in islice(dict.fromkeys(grams), _N_GRAMS))
        return parts

    def tag_stem(self, tag_key: str) -> str:
        """Return a tag's stem. A tag that has no letter or digit gets a hash instead."""
        return self.tag_stems([tag_key])[0]

    def tag_stems(self, keys: Collection[str]) -> list[str]:
        """Return the stem of each of some tags."""
        stems = self._stems(list(map(joined_words, keys)))
        return [stem or long_hash(key) for stem, key in zip(stems, keys, strict=True)]

    def phrases(self, words: Sequence[str], *, with_parts: bool = False) -> dict[str, list[Phrase]]:
        """Return each phrase of up to three words under its stem, in the order of the text.

        `with_parts` adds the words' beginnings and endings, which name the parts of a compound.
        """
        phrases = list(_phrases(words))
        stems = self._stems([phrase[0] for phrase in phrases])
        by_stem: dict[str, list[Phrase]] = {}
        for stem, phrase in zip(stems, phrases, strict=True):
            by_stem.setdefault(stem, []).append(phrase)
        if with_parts and self._has_parts:
            for phrase in _parts(words):  # A beginning has lost its ending already, so it stands for a stem.
                by_stem.setdefault(self._stems([phrase[0]])[0] if phrase[3] else phrase[0], [phrase])
        return by_stem

    def mentioned(self, words: Sequence[str], terms: Sequence[str], stems: Iterable[str]) -> set[str]:
        """Return the tag stems for which a text has a phrase, without making every phrase."""
        found: set[str] = set()
        others: set[str] = set()
        for stem in stems:
            if stem in terms:
                found.add(stem)
            elif stem.isascii() or not _IS_UNSPACED(stem):
                others.add(stem)
            elif stem in "".join(words):
                found.add(stem)
        # Only a word with which a stem starts can start its phrase.
        starts = {stem[:length] for stem in others for length in range(1, len(stem) + 1)}
        for position, word in enumerate(words):
            if word in starts:
                phrases = self._stems(list(accumulate(words[position : position + _PHRASE_WORDS])))
                found.update(stem for stem in phrases if stem.startswith(word) and stem in others)
        return found

    def _stems(self, words: list[str]) -> list[str]:
        if self.problem:
            raise StoreFormatError(self.problem)
        if self._stemmer is None:
            return words
        stems: list[str] = self._stemmer.stemWords(words)
        return stems if all(stems) else [stem or word for stem, word in zip(stems, words, strict=True)]


def _stemmer_fingerprint(language: str) -> str:
    if language == "none":
        return ""
    minor_version = ".".join(Stemmer.version().split(".")[:2])
    stems = Stemmer.Stemmer("english", 0).stemWords(_STEMMER_PROBE.split())
    return f"PyStemmer {minor_version} ({crc32(' '.join(stems).encode()):08x})"


def _bigrams(word: str) -> list[str]:
    if len(word) > 2 and _IS_UNSPACED(word):
        return [word[start : start + 2] for start in range(len(word) - 1)]
    return [word]


def _phrases(words: Sequence[str]) -> Iterator[Phrase]:
    for position, word in enumerate(words):
        for size, phrase in enumerate(accumulate(words[position : position + _PHRASE_WORDS]), 1):
            yield phrase[:_MAX_WORD], position, size, 0
        if not word.isascii() and _IS_UNSPACED(word):
            for start in range(min(len(word), _MAX_WORD)):
                for stop in range(start + 1, min(start + _PHRASE_CHARACTERS, len(word)) + 1):
                    yield word[start:stop], position, 1, start


def _parts(words: Sequence[str]) -> Iterator[Phrase]:
    for position, word in enumerate(words):
        if not _IS_UNSPACED(word):
            for length in range(_PART, len(word)):
                yield word[:length], position, 0, 0
                yield word[-length:], position, 0, len(word) - length
