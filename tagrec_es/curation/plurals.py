"""Guesses the singular of a tag. A guess counts only if the site has that tag too."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tagrec_es.curation.forms import joined
from tagrec_es.schema.analysis import LONGEST_ACRONYM

_SHORTEST_SINGULAR = 3

_ENGLISH_ENDINGS = [
    (re.compile(f"{plural}$"), singular)
    for plural, singular in [
        (r"(?<=[^s])s", ""),
        (r"(?:(?<=[xzo])|(?<=[cs]h|[sun]s)|(?<=[giv]as))es", ""),
        (r"(?<=[^aeiou])ies", "y"),
        (r"(?:(?<=[ye]s)|(?<=cris)|(?<=[^b]as))es", "is"),
        (r"(?:(?<=ind)|(?<=vert))ices", "ex"),
        (r"(?:(?<=matr)|(?<=append))ices", "ix"),
        (r"(?:(?<=[ael]l)|(?<=wol)|(?<=lea))ves", "f"),
        (r"(?:(?<=kni)|(?<=wi))ves", "fe"),
        (r"(?<=child)ren", ""),
        (r"(?<=wom)en", "an"),
        (r"(?<=quiz)zes", ""),
        (r"(?:(?<=criteri)|(?<=phenomen)|(?<=automat))a", "on"),
        (r"(?<=corp)ora", "us"),
    ]
]

# These words end like plurals, but name something else than the word without the ending does.
_NOT_PLURALS = frozenset(
    """
    news arms goods glasses customs means odds works woods sales savings earnings manners spirits
    premises quarters commons shorts papers blues futures securities humanities letters graphics
    physics ethics logistics politics statistics economics mechanics dynamics optics acoustics classics
    aids mars paris wales athens texas lens alias atlas bias canvas chaos corps does series species
    windows rails pandas teams sheets slides pages redis keras kubernetes jenkins emacs
    https ftps smtps imaps ldaps cors saas paas iaas nats unix macos ipados cocos mesos postgres
    """.split()  # noqa: SIM905
)
_NAME_ENDINGS = "js", "css", "dns", "aws", "tls"

_ENDINGS = {
    "catalan": "s os a>es",
    "danish": "e er r",
    "dutch": "en s",
    "finnish": "t",
    "french": "s x al>aux",
    # Few German plurals end in "er", which mostly names a person or a tool, as in "Arbeiter" and "Drucker".
    "german": """e en n s nen bild>bilder blatt>blätter brett>bretter buch>bücher glied>glieder haus>häuser
        kind>kinder kleid>kleider kraut>kräuter licht>lichter lied>lieder mann>männer rad>räder rind>rinder
        schild>schilder wort>wörter""",
    "italian": "o>i e>i a>e io>i ca>che co>chi",
    "norwegian": "e er r",
    "portuguese": "s es ao>oes al>ais m>ns",
    "russian": "ы и а>ы а>и я>и ь>и",
    "spanish": "s es z>ces",
    "swedish": "ar er r a>or e>ar",
    "turkish": "lar ler",
}
"""Each language's regular plural endings. "al>aux" says that "aux" takes the place of "al"."""
_PERSON_ENDING = "iker"
"""Where "er" is a regular plural, as in Swedish, a "musiker" is still a person."""


def english_singulars(words: str) -> Iterator[str]:
    """Yield the joined forms that some spaced words would have if one of them were not a plural."""
    split = words.split(" ")
    for position, word in enumerate(split):
        if not word.endswith(("s", "en", "a")) or word in _NOT_PLURALS or word.endswith(_NAME_ENDINGS):
            continue
        for ending, replacement in _ENGLISH_ENDINGS:
            singular = ending.sub(replacement, word)
            # A digit before the ending makes a decade or a model's name, such as "1990s" or "iphone6s".
            if singular != word and len(singular) >= _SHORTEST_SINGULAR and singular[-1].isalpha():
                yield joined(" ".join([*split[:position], singular, *split[position + 1 :]]))


def regular_singulars(form: str, language: str) -> Iterator[str]:
    """Yield what a joined form would be without each of a language's regular plural endings."""
    for rule in _ENDINGS.get(language, "").split():
        replacement, _, ending = rule.rpartition(">")
        if form.endswith(ending) and not form.endswith(_PERSON_ENDING):
            rest = form.removesuffix(ending)
            if max(len(rest), len(replacement)) >= _SHORTEST_SINGULAR:
                yield rest + replacement


def are_two_acronyms(plural: str, singular: str) -> bool:
    """Return whether a capital makes the last letter part of an acronym, as in "HTTPS" and unlike "PDFs"."""
    return plural.isupper() and singular.isupper() and len(plural) <= LONGEST_ACRONYM
