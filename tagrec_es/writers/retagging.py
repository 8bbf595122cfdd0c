"""Add tags to a bookmark manager's own export, and leave everything else in it as it was.

A post does not hold a manager's state, such as folders, notes or whether a bookmark is unread. Some managers
overwrite that state when they import a link that they already have, so it has to come from their own file.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from tagrec_es.errors import InputError
from tagrec_es.post import Post, tag_key
from tagrec_es.readers import bookmark_html
from tagrec_es.readers.encodings import check_encoding
from tagrec_es.readers.markup import unescape
from tagrec_es.readers.sources import Source, name_of, open_files
from tagrec_es.readers.tag_lists import named_separator
from tagrec_es.schema.links import canonical_item, is_link
from tagrec_es.writers.formats import html_text

_CHARSET = re.compile(r"(<meta\b[^<>]*?charset=[\"']?)[\w-]+", re.IGNORECASE)
# Some versions of linkding do not escape titles and descriptions, and would misread their own export.
_BARE_BRACKET = re.compile(r"<(?!/?(?:a|dd|dt|li|p|hr|br|body|html)\s*/?>)", re.IGNORECASE)


def add_tags(
    original: Source, posts: Iterable[Post], *, tag_separator: str | None = None, encoding: str | None = None
) -> Iterator[str]:
    """Yield a copy of a bookmark HTML file in which each bookmark also has the tags of its post.

    Args:
        original: The path or binary stream of the file that the bookmark manager exported.
        posts: One person's posts. Their private tags are not added, because the format has none.
        tag_separator: The character between the original's tags, or `"space"`, if the file does not show it.
        encoding: The original's encoding, if it is not UTF-8 and does not declare its own.

    Returns:
        The new file in pieces, to be written as UTF-8.

    Raises:
        InputError: The original is not one readable file of bookmark HTML, or leaves its encoding or
            tag separator in doubt.
    """
    text, separator = _read(original, tag_separator, encoding)
    tags_by_link: dict[str, dict[str, str]] = {}  # Several of a site's ids may have one link.
    for post in posts:
        shown = {tag_key(tag): tag for tag in post.tags if tag not in post.private_tags}
        for link in {post.item, post.url}:
            tags_by_link.setdefault(canonical_item(link), {}).update(shown)
    position = 0
    for mark, body in bookmark_html.sections(text):
        attributes, rest, _ = bookmark_html.parse_anchor(body)
        link = unescape(attributes.get("href", "")).strip()
        if mark.lastgroup != "link" or rest is None or not is_link(link):
            continue
        values = {name: html_text(unescape(value)) for name, value in attributes.items()}
        old = map(unescape, attributes.get("tags", "").split(separator))
        present = {tag_key(tag.strip(' "')) for tag in old}
        # The manager would take a tag that holds its separator for two tags.
        tags = [
            tag.replace(separator, "-")
            for tag in tags_by_link.get(canonical_item(link), {}).values()
            if tag_key(tag) not in present
        ]
        if new := [html_text(tag) for tag in tags if tag_key(tag) not in present]:
            values["tags"] = separator.join(filter(None, (values.get("tags"), *new)))
        yield text[position : mark.end()]
        yield "".join(f' {name.upper()}="{value}"' for name, value in values.items())
        yield ">" + (_BARE_BRACKET.sub("&lt;", rest) if mark[0].lower().startswith("<dt") else rest)
        position = mark.end() + len(body)
    yield text[position:]


def _read(original: Source, tag_separator: str | None, encoding: str | None) -> tuple[str, str]:
    """Return the original's text, which now declares UTF-8, and the character between its tags."""
    check_encoding(encoding)
    with open_files(original, encoding) as files:
        if len(files) != 1 or not bookmark_html.recognises(files[0].head):
            raise InputError(f"{name_of(original)} is not a file of bookmark HTML")
        file = files[0]
        text = file.text()
        if file.damage or re.search("[\udc80-\udcff]", text):
            raise InputError(f"{file.name} is damaged, or is not {file.encoding} throughout")
        if file.encoding_doubt:  # A wrong guess would overwrite the titles in the manager.
            raise InputError(f"the encoding of {file.name} is in doubt; name it with --encoding")
        separator = (
            named_separator(tag_separator) if tag_separator else bookmark_html.tag_separator(file, text)
        )
    return _CHARSET.sub(r"\1UTF-8", text, count=1), separator or ","
