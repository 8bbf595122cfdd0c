"""Read the Netscape bookmark file of browsers and bookmark managers, and Pocket's old list of links.

The file only looks like HTML: tags are left open, and many programs escape neither text nor links.
HTML parsers lose bookmarks to that, so the text is cut at the few marks that give it structure, and all that
lies between two of them is taken as text.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from html import escape
from itertools import chain, pairwise
from typing import NamedTuple

from tagrec_es.readers import limits
from tagrec_es.readers.encodings import can_encode
from tagrec_es.readers.files import File
from tagrec_es.readers.markup import unescape
from tagrec_es.readers.producers import dotted
from tagrec_es.readers.records import Entry, Fields, FileError, Options, Record, word_set
from tagrec_es.readers.spans import TagSpan, hyphenated, locate
from tagrec_es.readers.tag_lists import NONE, SPACE, ambiguous_tags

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


class _Anchor(NamedTuple):
    """The start tag of a bookmark or folder, and the text up to the next one."""

    attributes: dict[str, str]
    """The attributes by their names in lower case. Their values are still escaped."""
    rest: str | None
    """The text after the start tag, or None if the tag is broken."""
    other: Fields
    """The attributes that are not known, with each value of a repeated one."""
    tags: re.Match[str] | None
    """The attribute that holds the tags."""
    end: int
    """The position after the last attribute."""


def recognises(head: str) -> bool:
    return head.lstrip().startswith("<") and bool(_NETSCAPE.search(head) or _LIST.search(head))


def read(file: File, options: Options) -> Iterator[Record]:
    text = file.text()
    hides_dotted = _HIDES_DOTTED_TAGS.search(file.head) is not None
    if file.tag_separator is None:
        file.tag_separator = (
            _separator(file, text) if options.tag_separator is None else options.tag_separator
        )
    separator = file.tag_separator
    lists: list[tuple[str, Fields]] = []  # Each open list has its folder's name and attributes.
    heading: tuple[str, Fields] = ("", ())
    line, counted, reported = 1, 0, False
    for mark, body in _sections(text):
        line, counted = line + text.count("\n", counted, mark.start()), mark.start()
        # The <DT>, <LI> or <DL> may have attributes too.
        around = _anchor(mark[0][3:]).other
        match mark.lastgroup:
            case "folder":
                anchor = _anchor(body)
                heading = unescape(_TITLE_END.split(anchor.rest or "", 1)[0]), [*around, *anchor.other]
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
                record = _bookmark(line, _anchor(body), separator)
                if mark.end() + len(body) == len(text) and not re.search("</a|<dd", body, re.IGNORECASE):
                    record.fault = file.cut_short(line, "the last bookmark is not closed").reason
                    reported = True
                record.spans = partial(_spans, text, mark, len(body), separator, file.encoding)
                record.folders = [name for name, _ in lists if name]
                record.outer = [*around, *(field for _, fields in lists for field in fields)]
                record.private_tags = dotted(record.tags) if hides_dotted else ()
                yield record
    # Safari's and Pocket's files have no list around the whole, but have an <html> element.
    is_open = lists or (_HTML_START.match(text) and not _HTML_END.search(text, counted))
    if is_open and not (reported or file.damage):
        yield file.cut_short(line, "the list of bookmarks is not closed")


def _sections(text: str) -> Iterator[tuple[re.Match[str], str]]:
    """Yield each mark of the file's structure, with the text between it and the next mark."""
    marks = (_NETSCAPE_MARK if _NETSCAPE.search(text) else _LIST_MARK).finditer(text)
    for mark, following in pairwise(chain(marks, [None])):
        assert mark is not None
        yield mark, text[mark.end() : following.start() if following else None]


def _anchor(body: str) -> _Anchor:
    """Parse the text that follows `<A` or `<H3`."""
    attributes: dict[str, str] = {}
    other, position, tags = [], 0, None
    while found := _ATTRIBUTE.match(body, position):
        name, value = found[1].lower(), found[3] or found[4] or ""
        if name not in _KNOWN:
            # In HTML, a bare `hidden` stands for `hidden="hidden"`.
            value = value if "=" in found[0] else name
            other.append((name, unescape(value)))
        attributes.setdefault(name, value)
        tags = tags or (found if name == "tags" else None)
        position = found.end()
    end = _TAG_END.match(body, position)
    return _Anchor(attributes, body[end.end() :] if end else None, other, tags, position)


def _separator(file: File, text: str) -> str:
    """Return a space if spaces separate the tags, or `NONE` if only the usual commas do."""
    if OWN_MARK in file.head:
        return NONE
    anchors = ((mark, _anchor(body)) for mark, body in _sections(text) if mark.lastgroup == "link")
    spaced = []
    for mark, anchor in anchors:
        tags = anchor.attributes.get("tags", "").strip()
        if "," in tags:
            return NONE
        if " " in tags and not _QUOTED_PHRASE.match(tags):
            spaced.append((mark.start(), tags))
    # Pinboard's and Shaarli's tags cannot have spaces in them.
    if spaced and _HIDES_DOTTED_TAGS.search(file.head):
        return SPACE
    if len(spaced) > 1:
        raise FileError(file.name, text.count("\n", 0, spaced[0][0]) + 1, ambiguous_tags(spaced[0][1]))
    return NONE


def _bookmark(line: int, anchor: _Anchor, separator: str) -> Entry:
    attributes = anchor.attributes
    link = unescape(attributes.get("href", "")).strip()
    tags = [tag for _, tag in _tags(attributes.get("tags", ""), separator)]
    if link.lower().startswith("javascript:"):  # Its code may hold anything, and is of no interest.
        return Entry(line, link, tags=tags, private=True, link=True)
    if anchor.rest is None:  # Its privacy mark may be in the broken part.
        fault = "the bookmark's tag is broken or cut short"
        return Entry(line, link, tags=tags, private=True, fault=fault, link=True)
    is_note = link.startswith(("?", "/")) or ("feedurl" in attributes and not link)
    before, *description = _DESCRIPTION.split(anchor.rest, 1)
    text = description[0] if description else attributes.get("description", "")
    time = attributes.get("add_date") or attributes.get("time_added", "")
    return Entry(
        line,
        link,
        tags=tags,
        title=unescape(_TITLE_END.split(before, 1)[0]),
        text=unescape(_STRUCTURE.sub("\n", text)),
        time=int(time) if re.fullmatch(r"-?[0-9]{1,19}", time) else time,
        other=anchor.other,
        link=True,
        mixed_dates=True,
        skipped="notes and feeds that have no link of their own" if is_note else "",
    )


def _tags(value: str, separator: str) -> list[tuple[str, str]]:
    """Return each tag of an attribute as it is written, and as text. One in quotes may hold the separator."""
    if separator == NONE:
        return [(tag, unescape(_QUOTED_PHRASE.sub(r"\1", tag))) for tag in value.split(",")]
    between = r"\s" if separator == SPACE else re.escape(separator)
    pieces = re.finditer(
        rf'\s*+(?:(&quot;|")(.{{1,2000}}?)\1(?![^{between}])|(?:&#?\w+;|[^{between}])++)', value
    )
    return [(piece[0], unescape(piece[2] or piece[0])) for piece in pieces]


def _spans(text: str, mark: re.Match[str], length: int, separator: str, encoding: str) -> list[TagSpan]:
    anchor = _anchor(text[mark.end() : mark.end() + length])
    if (found := anchor.tags) and found[2]:
        (start, end), around = found.span(3), "{}"
    elif found:  # The value has no quotes, or there is none.
        (start, end), around = (found.end(1), found.end()), '="{}"'
    else:
        start, end, around = anchor.end, anchor.end, ' tags="{}"' if mark["link"] == "a" else ' TAGS="{}"'
    value = anchor.attributes.get("tags", "")
    span = TagSpan(
        mark.end() + start,
        mark.end() + end,
        value,
        locate(value, _tags(value, separator)),
        separator or ",",
        quote=lambda tag: "".join(c if can_encode(c, encoding) else f"&#{ord(c)};" for c in html_text(tag)),
        enclose=lambda listed, _: around.format(listed),
        spell=partial(hyphenated, separator or ","),  # A manager splits even at an escaped separator.
    )
    return [span]


def html_text(text: str) -> str:
    """Escape text onto one line, as some importers read by lines and would miss a PRIVATE on the next."""
    return escape(text).replace("\n", "&#10;").replace("\r", "&#13;")
