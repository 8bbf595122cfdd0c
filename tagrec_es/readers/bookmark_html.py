"""The Netscape bookmark file of browsers and bookmark managers, and Pocket's old list of links.

It only looks like HTML: tags are left open, and many programs do not escape titles, descriptions or links.
HTML parsers lose bookmarks to that, so the text is cut at the few marks that give it structure, and all that
lies between two of them is taken as text.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, pairwise

from tagrec_es.errors import InputError
from tagrec_es.readers import limits
from tagrec_es.readers.files import File
from tagrec_es.readers.markup import unescape
from tagrec_es.readers.privacy import says_private
from tagrec_es.readers.producers import dotted
from tagrec_es.readers.records import Entry, FileError, Options, Record, Rejected, Skipped
from tagrec_es.readers.tag_lists import split_tags

NAME = "bookmark HTML"

_NETSCAPE = re.compile(r"NETSCAPE-Bookmark-file|<dt\b[^<>]*+>\s*+<a\s", re.IGNORECASE)
_LIST = re.compile(r"<title>\s*(?:Pocket|Instapaper)|\stime_added=", re.IGNORECASE)
_NETSCAPE_MARK = re.compile(
    r"<dt\b[^<>]*+>\s*+(?:<(?P<link>a)(?=\s|\Z)|<(?P<folder>h3)\b[^<>]*+>)|<(?P<open>dl)\b[^<>]*+>|</(?P<close>dl)\s*>",
    re.IGNORECASE,
)
_LIST_MARK = re.compile(r"<li\b[^<>]*+>\s*+<(?P<link>a)(?=\s|\Z)|</[uo]l\s*>", re.IGNORECASE)
# A value ends at a quote that the next attribute or the tag's end follows, so it may hold bare quotes.
_ATTRIBUTE = re.compile(
    r"""\s*+([\w:-]++)(?:\s*+=\s*+(?:(["'])(.*?)\2(?=\s*+/?>|\s*+[\w:-]++\s*+=|(?:\s++[\w:-]++){1,3}\s*+[=>])"""
    r"""|(?!["'])([^\s>]*+)))?""",
    re.DOTALL,
)
_TAG_END = re.compile(r"\s*+/?>")
_TITLE_END = re.compile(r"</(?:a|h3)\s*+>", re.IGNORECASE)
_DESCRIPTION = re.compile(r"<dd\s*+>", re.IGNORECASE)
_STRUCTURE = re.compile(
    r"</(?:dd|dt|p|body|html)\s*+>|<(?:p|hr|dt)\s*+/?>|\[/?linkding-notes\]|<br\s*+/?>", re.I
)
_QUOTED_PHRASE = re.compile(r"\A&quot;([^ &]++ [^&]*+)&quot;\Z")  # Diigo's way with a tag of several words.
_HIDES_DOTTED_TAGS = re.compile(r"<title>\s*Pinboard|<h1>\s*Shaarli|<!--\s*Shaarli", re.IGNORECASE)


def recognises(head: str) -> bool:
    return head.lstrip().startswith("<") and bool(_NETSCAPE.search(head) or _LIST.search(head))


def read(file: File, options: Options) -> Iterator[Record]:
    text = file.text()
    marks = (_NETSCAPE_MARK if _NETSCAPE.search(file.head) else _LIST_MARK).finditer(text)
    hides_dotted = _HIDES_DOTTED_TAGS.search(file.head) is not None
    lists: list[str] = []  # The folder name of each list that is open.
    heading = ""
    line, counted = 1, 0
    for mark, following in pairwise(chain(marks, [None])):
        assert mark is not None
        body = text[mark.end() : following.start() if following else None]
        line, counted = line + text.count("\n", counted, mark.start()), mark.start()
        match mark.lastgroup:
            case "folder":
                heading = unescape(_TITLE_END.split(body, 1)[0])
            case "open":
                lists.append(heading)
                heading = ""
                if len(lists) > limits.MAX_NESTING:
                    reason = f"folders are nested more than the limit of {limits.MAX_NESTING} levels deep"
                    raise FileError(file.name, line, reason)
            case "close":
                del lists[-1:]
            case "link":
                heading = ""
                try:
                    record = _bookmark(line, body, options, is_last=following is None)
                except InputError as error:
                    yield Rejected(file.name, line, str(error))
                    continue
                if isinstance(record, Entry):
                    record.folders = [name for name in lists if name]
                    record.private_tags = dotted(record.tags) if hides_dotted else ()
                yield record


def _bookmark(line: int, body: str, options: Options, *, is_last: bool) -> Entry | Skipped:
    """Reads what follows `<A`: attributes, title and description."""
    attributes: dict[str, str] = {}
    position = 0
    while found := _ATTRIBUTE.match(body, position):
        attributes.setdefault(found[1].lower(), found[3] or found[4] or "")
        position = found.end()
    link = unescape(attributes.get("href", "")).strip()
    if link.lower().startswith("javascript:"):  # Its code may hold anything, and is of no interest.
        return Entry(line, link, link=True)
    if not (end := _TAG_END.match(body, position)):
        raise InputError("the bookmark's tag is broken or cut short")
    if link.startswith(("?", "/")) or ("feedurl" in attributes and not link):
        return Skipped("notes and feeds that have no link of their own")
    before, *description = _DESCRIPTION.split(body[end.end() :], 1)
    title, *after = _TITLE_END.split(before, 1)
    if is_last and not after and not description:
        raise InputError("the bookmark is cut short")
    text = description[0] if description else attributes.get("description", "")
    tags = attributes.get("tags", "")
    time = attributes.get("add_date") or attributes.get("time_added", "")
    separator = options.tag_separator
    return Entry(
        line,
        link,
        tags=[unescape(_QUOTED_PHRASE.sub(r"\1", tag)) for tag in tags.split(",")]
        if separator is None
        else split_tags(unescape(tags), separator),
        title=unescape(title),
        text=unescape(_STRUCTURE.sub("\n", text)),
        time=int(time) if re.fullmatch(r"-?[0-9]{1,19}", time) else time,
        private=says_private("private", attributes.get("private", "")),
        link=True,
    )
