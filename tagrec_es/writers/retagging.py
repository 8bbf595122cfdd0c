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
from tagrec_es.readers.markup import unescape
from tagrec_es.readers.sources import Source, name_of, open_files
from tagrec_es.schema.links import canonical_item, is_link
from tagrec_es.writers.formats import html_tags, html_text

_CHARSET = re.compile(r"(<meta\b[^<>]*?charset=[\"']?)[\w-]+", re.IGNORECASE)
# Some versions of linkding do not escape titles and descriptions, and would misread their own export.
_BARE_BRACKET = re.compile(r"<(?!/?(?:a|dd|dt|li|p|hr|br|body|html)\s*/?>)", re.IGNORECASE)


def add_tags(original: Source, posts: Iterable[Post]) -> Iterator[str]:
    """Yield a copy of a bookmark HTML file in which each bookmark also has the tags of its post.

    Args:
        original: The path or binary stream of the file that the bookmark manager exported.
        posts: One person's posts. Their private tags are not added, because the format has none.

    Returns:
        The new file in pieces, to be written as UTF-8.

    Raises:
        InputError: The original is not one readable file of bookmark HTML.
    """
    text = _read(original)
    tags_by_item = {
        canonical_item(post.item): [tag for tag in post.tags if tag not in post.private_tags]
        for post in posts
    }
    position = 0
    for mark, body in bookmark_html.sections(text):
        attributes, rest = bookmark_html.parse_anchor(body)
        link = unescape(attributes.get("href", "")).strip()
        if mark.lastgroup != "link" or rest is None or not is_link(link):
            continue
        values = {name: html_text(unescape(value)) for name, value in attributes.items()}
        old = unescape(attributes.get("tags", ""))
        present = {tag_key(tag.strip(' "')) for tag in old.split(",")}
        if new := [tag for tag in tags_by_item.get(canonical_item(link), ()) if tag_key(tag) not in present]:
            values["tags"] = ",".join(filter(None, (values.get("tags"), html_tags(new))))
        yield text[position : mark.end()]
        yield "".join(f' {name.upper()}="{value}"' for name, value in values.items())
        yield ">" + (_BARE_BRACKET.sub("&lt;", rest) if mark[0].lower().startswith("<dt") else rest)
        position = mark.end() + len(body)
    yield text[position:]


def _read(original: Source) -> str:
    with open_files(original, None) as files:
        if len(files) != 1 or not bookmark_html.recognises(files[0].head):
            raise InputError(f"{name_of(original)} is not a file of bookmark HTML")
        text = files[0].text()
        if files[0].damage or re.search("[\udc80-\udcff]", text):
            raise InputError(f"{name_of(original)} is damaged, or is not {files[0].encoding} throughout")
    return _CHARSET.sub(r"\1UTF-8", text, count=1)
