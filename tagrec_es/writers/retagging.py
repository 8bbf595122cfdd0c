"""Add tags to a bookmark manager's own export, and leave everything else in it as it was.

A post does not hold a manager's state, such as folders, notes or whether a bookmark is unread. Some managers
overwrite that state when they import a link that they already have, so it has to come from their own file.

The file also decides who will see a new tag. A post may be private in the store and public in the manager.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tagrec_es.errors import InputError
from tagrec_es.post import Post, tag_key, without_separators
from tagrec_es.readers import bookmark_html
from tagrec_es.readers.encodings import check_encoding
from tagrec_es.readers.files import File
from tagrec_es.readers.markup import unescape
from tagrec_es.readers.privacy import MarkReader
from tagrec_es.readers.records import Entry, Options
from tagrec_es.readers.sources import Source, name_of, open_files
from tagrec_es.readers.tag_lists import named_separator
from tagrec_es.schema.links import canonical_item, is_link
from tagrec_es.writers.formats import html_text

_CHARSET = re.compile(r"(<meta\b[^<>]*?charset=[\"']?)[\w-]+", re.IGNORECASE)
# Some versions of linkding do not escape titles and descriptions, and would misread their own export.
_BARE_BRACKET = re.compile(r"<(?!/?(?:a|dd|dt|li|p|hr|br|body|html)\s*/?>)", re.IGNORECASE)


@dataclass(slots=True)
class TaggedCopy:
    """A copy of an export, and how it differs from the original. Iterating gives its text in pieces.

    Attributes:
        pieces: The new file, to be written as UTF-8.
        tagged: How many bookmarks gained a tag.
        absent: How many posts have no bookmark in the file.
        withheld: The private tags that were not added, each with its number of bookmarks.
        respelt: The tags that held the file's separator, each with the spelling that was written.
    """

    pieces: list[str] = field(default_factory=list)
    tagged: int = 0
    absent: int = 0
    withheld: Counter[str] = field(default_factory=Counter)
    respelt: dict[str, str] = field(default_factory=dict)

    def __iter__(self) -> Iterator[str]:
        return iter(self.pieces)


class _Bookmark(NamedTuple):
    """One bookmark of the original. One whose marks are in doubt is neither private nor public."""

    mark: re.Match[str]
    end: int
    anchor: bookmark_html.Anchor
    item: str | None
    """The canonical link, or None if the bookmark cannot be given tags."""
    tags: list[str]
    public_tags: list[str]
    may_be_public: bool
    is_private: bool
    is_marked_public: bool


def add_tags(
    original: Source, posts: Iterable[Post], *, tag_separator: str | None = None, encoding: str | None = None
) -> TaggedCopy:
    """Make a copy of a bookmark HTML file in which each bookmark also has the tags of its post.

    A post's private tags are not added, because the format has none. A bookmark that is not private gains no
    tag that is not public yet and that a private bookmark has, in the original or in its post. One that is
    marked public also gains no tag that comes from a private post outside the file, unless that tag is
    already public.

    Args:
        original: The path or binary stream of the file that the bookmark manager exported.
        posts: All of one person's posts.
        tag_separator: The character between the original's tags, or `"space"`, if the file does not show it.
        encoding: The original's encoding, if it is not UTF-8 and does not declare its own.

    Returns:
        The new file, with counts of what was added and what was not.

    Raises:
        InputError: The original is not one readable file of bookmark HTML, or leaves its encoding or
            tag separator in doubt.
    """
    text, separator, bookmarks = _read(original, tag_separator, encoding)
    stored = list(posts)
    posts_by_item: dict[str | None, list[Post]] = {}  # Several of a site's ids may have one link.
    for post in stored:
        for item in _items_of(post):
            posts_by_item.setdefault(item, []).append(post)
    in_file = {bookmark.item for bookmark in bookmarks}
    absent = [post for post in stored if in_file.isdisjoint(_items_of(post))]
    privacy = _Privacy(bookmarks, stored, absent)

    copy, position = TaggedCopy(absent=len(absent)), 0
    for bookmark in bookmarks:
        if bookmark.item is None:
            continue
        own = posts_by_item.get(bookmark.item, [])
        added: list[str] = []
        for tag, spelling in _missing_tags(bookmark, own, separator):
            if privacy.forbids(bookmark, own, {tag, spelling}):
                copy.withheld[tag] += 1
                continue
            added.append(spelling)
            if spelling != tag:
                copy.respelt[tag] = spelling
        copy.tagged += bool(added)
        copy.pieces += text[position : bookmark.mark.end()], _rewritten(bookmark, added, separator)
        position = bookmark.end
    copy.pieces.append(text[position:])
    return copy


class _Privacy:
    """Decides which tags a bookmark must not gain. Tags are compared without case and separators."""

    def __init__(self, bookmarks: list[_Bookmark], posts: list[Post], absent: list[Post]) -> None:
        public = _keys(tag for bookmark in bookmarks for tag in bookmark.public_tags)
        self._in_file = _keys(tag for bookmark in bookmarks for tag in bookmark.tags) - public
        public |= _keys(tag for post in posts for tag in post.public_tags)
        hidden = {bookmark.item for bookmark in bookmarks if not bookmark.may_be_public}
        gained = (tag for post in posts if not hidden.isdisjoint(_items_of(post)) for tag in post.tags)
        self._in_file |= _keys(gained) - public
        self._outside_file = _keys(tag for post in absent for tag in post.tags) - public

    def forbids(self, bookmark: _Bookmark, posts: list[Post], spellings: set[str]) -> bool:
        """Return whether a tag, in any of its spellings, must be kept off the bookmark of some posts."""
        private = _keys(tag for post in posts for tag in post.private_tags)
        return any(
            key in private
            or (key in self._in_file and not bookmark.is_private)
            or (key in self._outside_file and bookmark.is_marked_public)
            for key in _keys(spellings)
        )


def _keys(tags: Iterable[str]) -> set[str]:
    return {without_separators(tag_key(tag)) for tag in tags}


def _items_of(post: Post) -> set[str]:
    return {canonical_item(link) for link in (post.item, post.url) if link}


def _missing_tags(bookmark: _Bookmark, posts: list[Post], separator: str) -> Iterator[tuple[str, str]]:
    """Yield each tag of the posts that the bookmark lacks, with a spelling that the file can hold."""
    present = set(map(tag_key, bookmark.tags))
    for tag in (tag for post in posts for tag in post.tags):
        # The manager would take a tag that holds its separator for two tags.
        spelling = re.sub(rf"\s*{re.escape(separator)}\s*", "-", tag)
        if present.isdisjoint({tag_key(tag), tag_key(spelling)}):
            present.add(tag_key(spelling))
            yield tag, spelling


def _rewritten(bookmark: _Bookmark, added: list[str], separator: str) -> str:
    """Return the text that follows a bookmark's `<A`, with some tags added."""
    values = {name: html_text(unescape(value)) for name, value in bookmark.anchor.attributes.items()}
    if added:
        values["tags"] = separator.join(filter(None, (values.get("tags"), *map(html_text, added))))
    rest = bookmark.anchor.rest or ""
    if bookmark.mark[0].lower().startswith("<dt"):
        rest = _BARE_BRACKET.sub("&lt;", rest)
    return "".join(f' {name.upper()}="{value}"' for name, value in values.items()) + ">" + rest


def _read(
    original: Source, tag_separator: str | None, encoding: str | None
) -> tuple[str, str, list[_Bookmark]]:
    """Return the original's text, which now declares UTF-8, the character between tags, and its bookmarks."""
    check_encoding(encoding)
    with open_files(original, encoding) as files:
        if not is_bookmark_html(files):
            raise InputError(f"{name_of(original)} is not a file of bookmark HTML")
        file = files[0]
        text = _CHARSET.sub(r"\1UTF-8", file.text(), count=1)
        if file.damage or re.search("[\udc80-\udcff]", text):
            raise InputError(f"{file.name} is damaged, or is not {file.encoding} throughout")
        if file.encoding_doubt:  # A wrong guess would overwrite the titles in the manager.
            raise InputError(
                f"the encoding of {file.name} is in doubt ({file.encoding_doubt}); name it with --encoding"
            )
        found = named_separator(tag_separator) if tag_separator else bookmark_html.tag_separator(file, text)
        separator = found or ","
        return text, separator, list(_bookmarks(file, text, separator))


def is_bookmark_html(files: Sequence[File]) -> bool:
    """Return whether the files of a source are one file of bookmark HTML, which `add_tags` can copy."""
    return len(files) == 1 and bookmark_html.recognises(files[0].head)


def _bookmarks(file: File, text: str, separator: str) -> Iterator[_Bookmark]:
    """Yield the file's bookmarks, with their privacy marks read as `ingest` reads them."""
    options = Options(tag_separator=separator)
    reader = MarkReader(options)
    sections = ((mark, body) for mark, body in bookmark_html.sections(text) if mark.lastgroup == "link")
    # The reader gives one record for each bookmark, and one more if the file is cut short.
    for (mark, body), record in zip(sections, bookmark_html.read(file, options), strict=False):
        anchor = bookmark_html.parse_anchor(body)
        entry = record if isinstance(record, Entry) else Entry(0, "")
        marks = reader.read([*anchor.other, *entry.outer, ("folder", list(entry.folders))])
        link = unescape(anchor.attributes.get("href", "")).strip()
        tags = [unescape(tag).strip(' "') for tag in anchor.attributes.get("tags", "").split(separator)]
        may_be_private = marks.private or entry.private or (marks.possible_marks and not marks.public)
        yield _Bookmark(
            mark,
            mark.end() + len(body),
            anchor,
            canonical_item(link) if anchor.rest is not None and is_link(link) else None,
            tags,
            public_tags=[] if may_be_private else [tag for tag in tags if tag not in entry.private_tags],
            may_be_public=not may_be_private,
            is_private=marks.private and not (marks.public or marks.fault),
            is_marked_public=marks.public,
        )
