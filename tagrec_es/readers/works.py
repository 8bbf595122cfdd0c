"""The item of a cited work, which must come out the same from everybody's bibliography."""

from __future__ import annotations

import re
from unicodedata import normalize
from urllib.parse import quote, unquote

from tagrec_es.errors import InputError
from tagrec_es.schema.links import is_link

_DOI = re.compile(r"10\.\d{4,9}(?:\.\d+)*/\S+")
_RESOLVER = re.compile(
    r"https?://(?:(?:dx\.|www\.)?doi\.org|doi\.acm\.org|doi\.ieeecomputersociety\.org)/", re.I
)
_ACCENTS = re.compile("[\u0300-\u036f'’]")
# Any run of ASCII or general punctuation, but for what tells C++ and C# from C.
_BETWEEN_WORDS = re.compile(r"[\s!\"$-*,-/:-@\[-`{-~¡«»¿\u2000-\u206f\u2212\u3001\u3002]+")


def work_item(doi: str, link: str, title: str, year: str) -> str:
    """The DOI as a link, else the link, else `work:` with the title's words and the year."""
    for source in (doi, link if _RESOLVER.match(link) else ""):
        if found := _DOI.search(unquote(source, errors="surrogateescape")):
            name = found[0].rstrip(".,").lower()
            return "https://doi.org/" + quote(name, safe="/:;()", errors="surrogateescape")
    if is_link(link):
        return link
    words = _BETWEEN_WORDS.sub(" ", _ACCENTS.sub("", normalize("NFKD", title).casefold())).split()
    if not words:
        raise InputError("it has no DOI, link or title to tell the work by")
    digits = re.search(r"\d{4}", year)
    return normalize("NFC", f"work:{'-'.join(words)}:{digits[0] if digits else ''}").removesuffix(":")
