"""Text to terms. It runs once, in Python, so that every store sees the same terms.

Stored terms come from here, so changing what a text gives changes the storage format.
"""

from __future__ import annotations

import re
import threading
from collections.abc import Iterator, Sequence
from itertools import accumulate
from unicodedata import normalize

import msgspec
import regex
import Stemmer

from tagrec_es.schema.ids import long_hash

MAX_ANALYSED = 10_000
"""Characters of a title or a text that are searchable. The rest is stored, but not indexed."""

_MAX_WORD = 64
_PHRASE_WORDS = 3
_PHRASE_CHARACTERS = 6  # In scripts written without spaces.

# "c++" and "c#" are words of their own.
_ASCII_WORD = re.compile(r"[a-z]#(?![a-z0-9])|[a-z0-9]{1,64}(?:\+\+)?")
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_WORD = regex.compile(
    rf"(?V1){_UNSPACED}+|[a-z]#(?![a-z0-9])|[[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}]{{1,64}}(?:\+\+)?"
)
_IS_UNSPACED = regex.compile(_UNSPACED).match
# In other scripts a mark makes another letter, and stays.
_ACCENTS = regex.compile(r"(?<=[\p{Latin}\p{Greek}])\p{M}+|[\p{Cf}\p{Variation_Selector}]")

# Function words only: general lists also drop "go", "c", "ai" and "us", which here are subjects.
_ENGLISH_STOP_WORDS = """
    a about after again all also am an and any are aren as at be because been before being between both
    but by can could couldn did didn do does doesn doing don during each few for from had has have having
    he her here hers him his how i if in into is isn it its just ll me more most my no nor not of off on
    once only or other our ours out over own re s same she should so some such t than that the their
    theirs them then there these they this those through to too under until up ve very was wasn we were
    what when where which while who whom why will with won would wouldn you your yours
"""


class Analysis(msgspec.Struct, frozen=True):
    """What a store records about how its text was analysed."""

    language: str
    stop_words: tuple[str, ...]

    @classmethod
    def of(cls, language: str) -> Analysis:
        import stop_words

        if language == "english":
            listed = _ENGLISH_STOP_WORDS
        else:
            known = language in stop_words.AVAILABLE_LANGUAGES
            listed = " ".join(stop_words.get_stop_words(language)) if known else ""
        return cls(language, tuple(sorted(set(words(listed)))))


def languages() -> list[str]:
    """Snowball's languages, and "none" for no stemming and no stop words."""
    return [*Stemmer.algorithms(), "none"]


def words(text: str) -> list[str]:
    """The words of a text, with case, width and accents folded."""
    text = text[:MAX_ANALYSED]
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    folded = _ACCENTS.sub("", normalize("NFKD", normalize("NFKC", text).casefold()))
    return _WORD.findall(normalize("NFC", folded[: 2 * MAX_ANALYSED]))


class Analyzer(threading.local):
    """Makes terms, which are searched, and forms, by which a tag is recognised in a text.

    A form is a phrase's words run together and then stemmed, so that the tags "machine-learning" and
    "MachineLearning" both meet the words "machine learning". A stemmer has state: each thread gets one.
    """

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self._stop_words = frozenset(analysis.stop_words)
        # With no cache, so that nobody's words stay behind in it.
        self._stemmer = None if analysis.language == "none" else Stemmer.Stemmer(analysis.language, 0)

    def terms(self, words: Sequence[str]) -> list[str]:
        """Stems of all but the stop words; bigrams where a script has no spaces."""
        kept = [word for word in words if word not in self._stop_words]
        if not "".join(kept).isascii():
            kept = [piece for word in kept for piece in _bigrams(word)]
        return self._stems(kept)

    def tag_stem(self, tag_key: str) -> str:
        joined = "".join(words(tag_key))[:_MAX_WORD]
        return self._stems([joined])[0] if joined else long_hash(tag_key)

    def phrases(self, words: Sequence[str]) -> dict[str, tuple[int, int]]:
        """The form of each phrase of up to three words, with its first place and its length in words."""
        found = list(_phrases(words))
        forms = self._stems([phrase[:_MAX_WORD] for phrase, _, _ in found])
        return {form: (at, size) for form, (_, at, size) in zip(forms[::-1], found[::-1], strict=True)}

    def mentions(self, words: Sequence[str], terms: Sequence[str], form: str) -> bool:
        """Whether a text has a phrase of this form, without making every phrase."""
        if form in terms:
            return True
        if not form.isascii() and _IS_UNSPACED(form):
            return form in "".join(words)
        for at, word in enumerate(words):
            if form.startswith(word) and form in self._stems(
                list(accumulate(words[at : at + _PHRASE_WORDS]))
            ):
                return True
        return False

    def _stems(self, words: list[str]) -> list[str]:
        if self._stemmer is None:
            return words
        stems: list[str] = self._stemmer.stemWords(words)
        return stems if all(stems) else [stem or word for stem, word in zip(stems, words, strict=True)]


def _bigrams(word: str) -> list[str]:
    if len(word) > 2 and _IS_UNSPACED(word):
        return [word[at : at + 2] for at in range(len(word) - 1)]
    return [word]


def _phrases(words: Sequence[str]) -> Iterator[tuple[str, int, int]]:
    for at, word in enumerate(words):
        for size, phrase in enumerate(accumulate(words[at : at + _PHRASE_WORDS]), 1):
            yield phrase, at, size
        if not word.isascii() and _IS_UNSPACED(word):
            for start in range(min(len(word), _MAX_WORD)):
                for stop in range(start + 1, min(start + _PHRASE_CHARACTERS, len(word)) + 1):
                    yield word[start:stop], at, 1
