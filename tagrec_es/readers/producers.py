"""The programs whose tables or JSON need more than their columns' names to be read right."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tagrec_es.readers.tag_lists import SPACE


class Producer(NamedTuple):
    marks: str = ""
    """The plain names of the columns that together tell it."""
    separator: str | None = None
    hides_dotted: bool = False
    html: bool = False
    """Whether titles and notes hold markup."""
    not_posts: str = ""
    """What its records are, if they must never be taken for posts."""


PINBOARD = Producer(separator=SPACE, hides_dotted=True)
_OTHERS = {
    # A browser's whole export has these two beside the bookmarks.
    "password managers": Producer("username password", not_posts="saved logins"),
    "Safari's and Chrome's history": Producer("url timeusec", not_posts="pages of a browser's history"),
    "Shaarli": Producer("shorturl private", SPACE, hides_dotted=True),
    "Pocket": Producer("timeadded status", "|"),
    "Zotero": Producer("manualtags", ";", html=True),
    "Raindrop": Producer("excerpt cover", ","),
    "Firefox": Producer("guid", ","),
    "our export": Producer("privatetags", ","),
}


def producer_of(names: set[str]) -> Producer:
    if "href" in names and "title" not in names and names & {"description", "extended"}:
        return PINBOARD
    return next((each for each in _OTHERS.values() if names.issuperset(each.marks.split())), Producer())


def dotted(tags: Sequence[str]) -> list[str]:
    """The tags that Pinboard and Shaarli show to their owner alone."""
    return [tag for tag in tags if tag.lstrip().startswith(".")]
