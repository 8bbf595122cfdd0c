"""Read one note of a folder of Markdown, as Hugo, Jekyll, Zola and Obsidian keep it. Its path is its item."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import PurePath
from typing import TYPE_CHECKING, get_args

import regex

from tagrec_es import checks
from tagrec_es.errors import InputError
from tagrec_es.normalization import normalize
from tagrec_es.readers import front_matter
from tagrec_es.readers.cleaning import check_decoded
from tagrec_es.readers.files import File
from tagrec_es.readers.front_matter import Node
from tagrec_es.readers.front_matter_tags import FrontMatterTags
from tagrec_es.readers.markdown_folder import Folder
from tagrec_es.readers.markup import text_of, unescape
from tagrec_es.readers.privacy_words import as_word, yes_or_no
from tagrec_es.readers.records import DateOrder, Entry, Options, Record, plain_name, word_set
from tagrec_es.readers.times import parse_time

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

NAME = "Markdown"

_DATES = ("date", "publishdate", "pubdate", "created", "published")
_READ = word_set("title tags tag taxonomies categories category draft publish expirydate").union(_DATES)
# These fields say how a theme lays out the page, and not who can see it.
_LAYOUT = re.compile(
    r"(?:show|hide|hiddenfrom|disable|enable|display).+|toc.*|shar(?:e|ing)|cover|comments?|searchhidden|sitemap"
)
_DATED_NAME = re.compile(r"(\d{4}-\d\d?-\d\d?)(?:[-_ ]+|\Z)")
_HEADING = re.compile(r"\s*<h1>(.*)</h1>")
_NOT_MARKDOWN = re.compile(
    r"\{\{(?:[^{}\n]|\n(?!\n))*+\}\}|\{%(?:[^{}%]|%(?!\}))*+%\}"  # These are shortcodes and Liquid.
    r"|\{:[^{}\n]*+\}|(?<= )\{#[\w-]++\}|\[\^[^\s\[\]]++\]:?"  # These are attributes and footnote marks.
)
_NOT_A_VAULTS_TEXT = re.compile(r"%%(?:[^%]|%(?!%))*+%%|!\[\[[^\[\]]*+\]\]|\[![\w-]++\][+-]?|\\#")
_WIKI_LINK = re.compile(r"(?<!\S\[)\[\[(?:[^\[\]|\n]*+\|)?(?! )([^\[\]\n]++)\]\]")
_CODE_OR_LINK = re.compile(r"<(code|a)\b.*?(?:</\1>|\Z)", re.DOTALL)
_INLINE_TAG = regex.compile(r"(?<!\S)#(?!\d++(?![\w/-]))([\w/\p{So}-]++)")


def read(file: File, options: Options, folder: Folder) -> Iterator[Record]:
    path = PurePath(normalize("NFC", file.member or PurePath(file.name).name))
    try:
        yield _entry(path, file, options, folder)
    except InputError as error:
        yield Entry(1, path.as_posix(), private=True, fault=str(error))


def _entry(path: PurePath, file: File, options: Options, folder: Folder) -> Entry:
    note = file.text()
    if file.damage:
        raise InputError("it could not be read to its end")
    check_decoded([note], file.encoding)
    front = front_matter.parse(note)
    root, tags = front.root, FrontMatterTags(front, folder, file.encoding, options.tag_separator)
    html = _html(note[front.body_start :][: checks.MAX_TEXT], folder)
    # A page bundle is named by its folder.
    name = path.parent.name if path.name.startswith("index.") and path.parent.name else path.stem
    dated, heading = _DATED_NAME.match(name), None if folder.is_vault else _HEADING.match(html)
    name = text_of(heading[1]) if heading else name[dated.end() if dated else 0 :] or name
    dates = (date for key in _DATES if yes_or_no(as_word(date := root.text(key))) not in ("yes", "no", ""))
    draft, published = (yes_or_no(as_word(root.text(key))) for key in ("draft", "published"))
    is_hidden = draft not in ("no", "") or "no" in (published, yes_or_no(as_word(root.text("publish"))))
    members = root.value.values() if isinstance(root.value, dict) else ()
    return Entry(
        1,
        path.as_posix(),
        tags=tags.read() + (_inline_tags(html) if folder.is_vault else []),
        title=unescape(root.text("title")).strip() or name,
        text=text_of(html)[: checks.MAX_TEXT],
        time=next(dates, dated[1] if dated else None),
        private=is_hidden or folder.is_draft(file) or _is_out_of_season(root),
        public=draft == "no" or published == "yes",
        folders=_categories(root),
        other=[
            (member.key, member.plain())
            for member in members
            if member.key.lower() not in _READ and not _LAYOUT.fullmatch(plain_name(member.key))
        ],
        mixed_dates=True,
        spans=tags.spans,
    )


def _html(body: str, folder: Folder) -> str:
    body = _NOT_MARKDOWN.sub(" ", _NOT_A_VAULTS_TEXT.sub(" ", body) if folder.is_vault else body)
    return str(_renderer().render(_WIKI_LINK.sub(lambda link: link[1].replace("#", " "), body)))


@cache
def _renderer() -> MarkdownIt:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable(["table", "strikethrough"])


def _inline_tags(html: str) -> list[str]:
    return (
        list(dict.fromkeys(_INLINE_TAG.findall(text_of(_CODE_OR_LINK.sub("_", html))))) if "#" in html else []
    )


def _categories(root: Node) -> list[str]:
    node = root.get("categories") or root.get("category") or root.get("taxonomies", "categories")
    members = node.value if node and isinstance(node.value, list) else [node]
    return [member.text() for member in members if member and member.text()]


def _is_out_of_season(root: Node) -> bool:
    """Return whether a site leaves the page out, because its date is still to come or it has expired."""
    now = datetime.now(UTC)
    for key in ("date", "publishdate", "pubdate", "expirydate"):
        if any((time > now) != (key == "expirydate") for time in _possible_times(root.text(key))):
            return True
    return False


def _possible_times(text: str) -> Iterator[datetime]:
    """Yield each way to read a date. If there is none, yield both ends of any year in it."""
    times = []
    for order in get_args(DateOrder):
        with suppress(InputError):
            times.append(parse_time(text, order))
    yield from filter(None, times)
    if not times:
        for year in map(int, re.findall(r"(?<!\d)2\d{3}(?!\d)", text)):
            yield from (datetime(year, 1, 1, tzinfo=UTC), datetime(year, 12, 31, tzinfo=UTC))
