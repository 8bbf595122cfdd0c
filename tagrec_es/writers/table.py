"""CSV, with the column names that Raindrop imports beside those that keep a post whole."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from tagrec_es.post import Post
from tagrec_es.schema.links import is_link

_COLUMNS = ("user", "item", "url", "title", "note", "tags", "created", "private", "private_tags")
# A spreadsheet may run a cell that starts so. An apostrophe is guarded too, so that reading can undo it.
_FORMULA = re.compile(r"['\s=+\-@＝＋－＠]")
_PLAIN_TAG = re.compile(r'[^\s,"\[{<#](?:[^,"\r\n]*[^\s,"])?')


def write(posts: Iterable[Post]) -> Iterator[str]:
    yield ",".join(_COLUMNS) + "\r\n"
    for post in posts:
        cells = (
            post.user,
            post.item,
            post.item if is_link(post.item) else "",
            post.title,
            post.text,
            # A manager that imports this knows no private tags, and would show them with the rest.
            _tag_list(post.tags if post.private else post.public_tags),
            post.time.isoformat().replace("+00:00", "Z") if post.time else "",
            "true" if post.private else "false",
            _tag_list(post.private_tags),
        )
        # Always in quotes, so that a spreadsheet that splits at semicolons finds no cell within a cell.
        yield ",".join(_quoted(f"'{cell}" if _FORMULA.match(cell) else cell) for cell in cells) + "\r\n"


def _tag_list(tags: Iterable[str]) -> str:
    return ",".join(tag if _PLAIN_TAG.fullmatch(tag) else _quoted(tag) for tag in tags)


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
