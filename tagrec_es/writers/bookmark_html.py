"""The Netscape bookmark file, which browsers and bookmark managers import. It holds one person's links."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from html import escape

from tagrec_es.errors import InputError
from tagrec_es.post import Post
from tagrec_es.schema.links import is_link

_HEAD = """<!DOCTYPE NETSCAPE-Bookmark-file-1>
<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=UTF-8">
<TITLE>Bookmarks</TITLE>
<H1>Bookmarks</H1>
<DL><p>
"""


def write(posts: Iterable[Post]) -> Iterator[str]:
    """Every item must be a web link: anything else could run as a script when it is clicked."""
    yield _HEAD
    for post in posts:
        if not is_link(post.item):
            raise InputError(f"bookmark HTML holds only http and https links, not {post.item[:60]!r}")
        added = f' ADD_DATE="{int(post.time.timestamp())}"' if post.time else ""
        # The format has no private tags, so they are kept from others by making their post private.
        private = int(post.private or bool(post.private_tags))
        tags = ",".join(_escaped(tag).replace(",", "&#44;").replace("&quot;", "&#34;") for tag in post.tags)
        title = _escaped(post.title or post.item)
        yield f'<DT><A HREF="{_escaped(post.item)}"{added} PRIVATE="{private}" TAGS="{tags}">{title}</A>\n'
        if post.text:
            yield f"<DD>{escape(post.text)}\n"
    yield "</DL><p>\n"


def _escaped(text: str) -> str:
    """On one line, as some importers read line by line and would miss a PRIVATE on the next."""
    return escape(text).replace("\n", "&#10;").replace("\r", "&#13;")
