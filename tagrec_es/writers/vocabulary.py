"""Writes a site's list of tags as CSV, from which `read_vocabulary` gives the same list."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence

from tagrec_es.readers.vocabulary import needs_guard
from tagrec_es.vocabulary import SavedTags

_PLAIN_ALIAS = re.compile(r'[^\s,;|"\[{<#](?:[^,;|"\r\n]*[^\s,;|"])?')


def write_vocabulary(tags: SavedTags) -> Iterator[str]:
    """Yield the lines of the table. A closed list has a further column, so that it is loaded as closed."""
    closed = bool(tags.closed)
    yield "tag,description,aliases,blocked" + ",closed_list" * closed + "\r\n"
    for tag in tags:
        cells = map(_cell, (tag.name, tag.description, _alias_list(tag.aliases)))
        yield ",".join([*cells, "true" if tag.blocked else "false", *["true"] * closed]) + "\r\n"


def _alias_list(aliases: Sequence[str]) -> str:
    if all(map(_PLAIN_ALIAS.fullmatch, aliases)):
        return ", ".join(aliases)
    return json.dumps(aliases, ensure_ascii=False)


def _cell(text: str) -> str:
    """Quote every cell, so that a spreadsheet that splits at semicolons finds no cell within a cell."""
    return '"' + "'" * needs_guard(text) + text.replace('"', '""') + '"'
