"""Writes posts in forms that `tagrec_es.readers` and bookmark managers read. One module a format."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from tagrec_es.post import Post
from tagrec_es.writers import bookmark_html, json_lines, table

# Each gives the file in pieces, to be written as UTF-8 with their line ends as they are.
WRITERS: dict[str, Callable[[Iterable[Post]], Iterator[str]]] = {
    "jsonl": json_lines.write,
    "html": bookmark_html.write,
    "csv": table.write,
}

__all__ = ["WRITERS"]
