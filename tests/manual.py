"""Reads the fenced blocks of the README and of the pages in docs/."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", *sorted(path.relative_to(ROOT).as_posix() for path in (ROOT / "docs").rglob("*.md"))]

_BLOCK = re.compile(
    r"^(?:<!-- (?P<mark>not run|file): (?P<note>[^\n]*) -->\n)?"
    r"```(?P<language>\w*)\n(?P<code>.*?)^```\n"
    r"(?:\n```text\n(?P<output>.*?)^```\n)?",
    re.M | re.S,
)


class Block(NamedTuple):
    mark: str
    note: str
    language: str
    code: str
    output: str


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page):
    return [Block(**found.groupdict("")) for found in _BLOCK.finditer(text_of(page))]
