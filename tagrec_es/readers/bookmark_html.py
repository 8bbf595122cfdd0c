"""Read the Netscape bookmark file of browsers and bookmark managers, and Pocket's old list of links.

The file only looks like HTML: tags are left open, and many programs escape neither text nor links.
HTML parsers lose bookmarks to that, so the text is cut at the few marks that give it structure, and all that
lies between two of them is taken as text.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import NamedTuple

from tagrec_es.readers import limits
from tagrec_es.readers.files import File
from tagrec_es.readers.markup import unescape
from tagrec_es.readers.producers import dotted
from tagrec_es.readers.records import Entry, Fields, FileError, Options, Record, Skipped, word_set
from tagrec_es.readers.tag_lists import ambiguous_tags, split_tags

NAME = "bookmark HTML"
OWN_MARK = "<!-- Tags are separated by commas. -->"
"""`export` writes this comment, so that tags with spaces in them are not ambiguous."""

_NETSCAPE = re.compile(r"NETSCAPE-Bookmark-file|<dt\b[^<>]*+>\s*+<a\s", re.IGNORECASE)
_LIST = re.compile(r"<title>\s*(?:Pocket|Instapaper)|\stime_added=", re.IGNORECASE)
_NETSCAPE_MARK = re.compile(
    r"<dt\b[^<>]*+>\s*+(?:<(?P<link>a)(?=\s|\Z)|<(?P<folder>h3)(?=[\s>]))|<(?P<open>dl)\b[^<>]*+>|</(?P<close>dl)\s*>",
    re.IGNORECASE,
)
_LIST_MARK = re.compile(r"<li\b[^<>]*+>\s*+<(?P<link>a)(?=\s|\Z)|</[uo]l\s*>", re.IGNORECASE)
# A value ends at a quote that the next attribute or the tag's end follows, so it may hold bare quotes.
_ATTRIBUTE = re.compile(
    r"""\s*+([\w:-]++)(?:\s*+=\s*+(?:(["'])(.*?)\2(?=\s*+/?>|\s*+[\w:-]++\s*+=|(?:\s++[\w:-]++){1,3}\s*+[=>])"""
    r"""|(?!["'])([^\s>]*+)))?""",
    re.DOTALL,
)
_HTML_START = re.compile(r"(?:\s|<![^<>]*+>)*+<html", re.IGNORECASE)
_HTML_END = re.compile(r"</(?:html|body)", re.IGNORECASE)
_TAG_END = re.compile(r"\s*+/?>")
_TITLE_END = re.compile(r"</(?:a|h3)\s*+>", re.IGNORECASE)
_DESCRIPTION = re.compile(r"<dd\s*+>", re.IGNORECASE)
_STRUCTURE = re.compile(
    r"</(?:dd|dt|p|body|html)\s*+>|<(?:p|hr|dt)\s*+/?>|\[/?linkding-notes\]|<br\s*+/?>", re.I
)
_QUOTED_PHRASE = re.compile(r"\A&quot;([^ &]++ [^&]*+)&quot;\Z")  # Diigo quotes a tag of several words.
_HIDES_DOTTED_TAGS = re.compile(r"<title>\s*Pinboard|<h1>\s*Shaarli|<!--\s*Shaarli", re.IGNORECASE)
# These attributes are read, or are known to say nothing about who can see a bookmark.
_KNOWN = word_set(
    "href tags add_date time_added description last_modified last_visit last_charset icon icon_uri toread "
    "shortcuturl personal_toolbar_folder unfiled_bookmarks_folder folded id"
)


class Anchor(NamedTuple):
    """The start tag of a bookmark or folder, and the text up to the next one."""

    attributes: dict[str, str]
    """The attributes by their names in lower case. Their values are still escaped."""
    rest: str | None
    """The text after the start tag, or None if the tag is broken."""
    other: Fields
    """The attributes that are not known, with each value of a repeated one."""


def recognises(head: str) -> bool:
    return head.lstrip().startswith("<") and bool(_NETSCAPE.search(head) or _LIST.search(head))


def read(file: File, options: Options) -> Iterator[Record]:
    text = file.text()
    hides_dotted = _HIDES_DOTTED_TAGS.search(file.head) is not None
    separator = tag_separator(file, text) if options.tag_separator is None else options.tag_separator
    lists: list[tuple[str, Fields]] = []  # Each open list has its folder's name and attributes.
    heading: tuple[str, Fields] = ("", ())
    line, counted, reported = 1, 0, False
    for mark, body in sections(text):
        line, counted = line + text.count("\n", counted, mark.start()), mark.start()
        # The <DT>, <LI> or <DL> may have attributes too.
        around = parse_anchor(mark[0][3:]).other
        match mark.lastgroup:
            case "folder":
                _, rest, other = parse_anchor(body)
                heading = unescape(_TITLE_END.split(rest or "", 1)[0]), [*around, *other]
            case "open":
                lists.append((heading[0], [*heading[1], *around]))
                heading = "", ()
                if len(lists) > limits.MAX_NESTING:
                    reason = f"folders are nested more than the limit of {limits.MAX_NESTING} levels deep"
                    raise FileError(file.name, line, reason)
            case "close":
                del lists[-1:]
            case "link":
                heading = "", ()
                record = _bookmark(line, parse_anchor(body), separator)
                if isinstance(record, Entry):
                    if mark.end() + len(body) == len(text) and not re.search("</a|<dd", body, re.IGNORECASE):
                        record.fault = file.cut_short(line, "the last bookmark is not closed").reason
                        reported = True
                    record.folders = [name for name, _ in lists if name]
                    record.outer = [*around, *(field for _, fields in lists for field in fields)]
                    record.private_tags = dotted(record.tags) if hides_dotted else ()
                yield record
    # Safari's and Pocket's files have no list around the whole, but have an <html> element.
    is_open = lists or (_HTML_START.match(text) and not _HTML_END.search(text, counted))
    if is_open and not (reported or file.damage):
        yield file.cut_short(line, "the list of bookmarks is not closed")


def sections(text: str) -> Iterator[tuple[re.Match[str], str]]:
    """Yield each mark of the file's structure, with the text between it and the next mark."""
    marks = (_NETSCAPE_MARK if _NETSCAPE.search(text) else _LIST_MARK).finditer(text)
    for mark, following in pairwise(chain(marks, [None])):
        assert mark is not None
        yield mark, text[mark.end() : following.start() if following else None]


def parse_anchor(body: str) -> Anchor:
    """Parse the text that follows `<A` or `<H3`."""
    attributes: dict[str, str] = {}
    other, position = [], 0
    while found := _ATTRIBUTE.match(body, position):
        name, value = found[1].lower(), found[3] or found[4] or ""
        if name not in _KNOWN:
            # In HTML, a bare `hidden` stands for `hidden="hidden"`.
            value = value if "=" in found[0] else name
            other.append((name, unescape(value)))
        attributes.setdefault(name, value)
        position = found.end()
    end = _TAG_END.match(body, position)
    return Anchor(attributes, body[end.end() :] if end else None, other)


def tag_separator(file: File, text: str) -> str | None:
    """Return a space if the tags are separated by spaces, or None for the usual commas."""
    if OWN_MARK in file.head:
        return None
    anchors = ((mark, parse_anchor(body)) for mark, body in sections(text) if mark.lastgroup == "link")
    spaced = []
    for mark, anchor in anchors:
        tags = anchor.attributes.get("tags", "").strip()
        if "," in tags:
            return None
        if " " in tags and not _QUOTED_PHRASE.match(tags):
            spaced.append((mark.start(), tags))
    # Pinboard's and Shaarli's tags cannot have spaces in them.
    if spaced and _HIDES_DOTTED_TAGS.search(file.head):
        return " "
    if len(spaced) > 1:
        raise FileError(file.name, text.count("\n", 0, spaced[0][0]) + 1, ambiguous_tags(spaced[0][1]))
    return None


def _bookmark(line: int, anchor: Anchor, separator: str | None) -> Entry | Skipped:
    attributes = anchor.attributes
    link = unescape(attributes.get("href", "")).strip()
    if link.lower().startswith("javascript:"):  # Its code may hold anything, and is of no interest.
        return Entry(line, link, link=True)
    if anchor.rest is None:  # Its privacy mark may be in the broken part.
        return Entry(line, link, private=True, fault="the bookmark's tag is broken or cut short", link=True)
    if link.startswith(("?", "/")) or ("feedurl" in attributes and not link):
        return Skipped("notes and feeds that have no link of their own")
    before, *description = _DESCRIPTION.split(anchor.rest, 1)
    text = description[0] if description else attributes.get("description", "")
    tags = attributes.get("tags", "")
    time = attributes.get("add_date") or attributes.get("time_added", "")
    return Entry(
        line,
        link,
        tags=[unescape(_QUOTED_PHRASE.sub(r"\1", tag)) for tag in tags.split(",")]
        if separator is None
        else split_tags(unescape(tags), separator),
        title=unescape(_TITLE_END.split(before, 1)[0]),
        text=unescape(_STRUCTURE.sub("\n", text)),
        time=int(time) if re.fullmatch(r"-?[0-9]{1,19}", time) else time,
        other=anchor.other,
        link=True,
        mixed_dates=True,
    )
