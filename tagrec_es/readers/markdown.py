"""Read one note of a folder of Markdown, as Hugo, Jekyll, Zola and Obsidian keep it. Its path is its item."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import PurePath

import pyromark
import regex

from tagrec_es import checks
from tagrec_es.errors import InputError
from tagrec_es.normalization import normalize
from tagrec_es.readers import front_matter
from tagrec_es.readers.cleaning import check_decoded
from tagrec_es.readers.files import File
from tagrec_es.readers.front_matter import FrontMatter
from tagrec_es.readers.front_matter_tags import FrontMatterTags
from tagrec_es.readers.markdown_folder import VAULT_TAG, Folder
from tagrec_es.readers.markup import text_of, unescape
from tagrec_es.readers.privacy import leaves
from tagrec_es.readers.privacy_words import as_word, yes_or_no
from tagrec_es.readers.records import Entry, Options, Record, plain_name, word_set
from tagrec_es.readers.times import possible_times

NAME = "Markdown"

_DATES = ("date", "publishdate", "pubdate", "created", "published")
_READ = word_set("title tags tag taxonomies categories category draft publish expirydate").union(_DATES)
# These fields say how a theme lays out the page, and not who can see it.
_LAYOUT = re.compile(
    r"(?:show|hide|hiddenfrom|disable|enable|display).+|toc.*|shar(?:e|ing)|cover|comments?|searchhidden|sitemap"
)
_DATED_NAME = re.compile(r"(\d{4}-\d\d?-\d\d?)(?:[-_ ]+|\Z)")
_PELICAN = re.compile(r"Title: .++\n(?:\w++: .*+\n){0,20}?(?:Date|Slug|Status|Tags): ")
_HEADING = re.compile(r"\s*<h1>(.*)</h1>")
_NOT_MARKDOWN = re.compile(
    r"\{\{(?:[^{}\n]|\n(?!\n))*+\}\}|\{%(?:[^{}%]|%(?!\}))*+%\}"  # These are shortcodes and Liquid.
    r"|\{:[^{}\n]*+\}|(?<= )\{#[\w-]++\}|\[\^[^\s\[\]]++\]:?"  # These are attributes and footnote marks.
)
_NOT_A_VAULTS_TEXT = re.compile(r"%%(?:[^%]|%(?!%))*+%%|!\[\[[^\[\]]*+\]\]|\[![\w-]++\][+-]?|\\#")
_WIKI_LINK = re.compile(r"(?<!\S\[)\[\[(?:[^\[\]|\n]*+\|)?(?! )([^\[\]\n]++)\]\]")
_CODE_OR_LINK = re.compile(r"<(code|a)\b.*?(?:</\1>|\Z)", re.DOTALL)
_INLINE_TAG = regex.compile(rf"(?<!\S)#({VAULT_TAG.pattern})")
_EXTENSIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH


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
    if not folder.is_vault and _PELICAN.match(
        note
    ):  # It may be a draft, and new front matter would spoil it.
        raise InputError("its fields have no --- around them, as in Pelican, and such fields are not read")
    tags = FrontMatterTags(front, folder, file.encoding, options.tag_separator)
    html = _html(note[front.body_start :][: checks.MAX_TEXT], folder)
    # A page bundle is named by its folder.
    name = path.parent.name if path.name.startswith("index.") and path.parent.name else path.stem
    dated, heading = _DATED_NAME.match(name), None if folder.is_vault else _HEADING.match(html)
    name = text_of(heading[1]) if heading else name[dated.end() if dated else 0 :] or name
    dates = (date for key in _DATES if yes_or_no(as_word(date := front.string(key))) not in ("yes", "no", ""))
    draft, *shown = (yes_or_no(as_word(front.string(key))) for key in ("draft", "published", "publish"))
    categories = front.get("categories") or front.get("category") or front.get("taxonomies", "categories")
    return Entry(
        1,
        path.as_posix(),
        tags=tags.read() + (_inline_tags(html) if folder.is_vault else []),
        title=unescape(front.string("title")).strip() or name,
        text=text_of(html)[: checks.MAX_TEXT],
        time=next(dates, dated[1] if dated else None),
        private=draft not in ("no", "") or "no" in shown or folder.is_draft(file) or _is_out_of_season(front),
        public=draft == "no" or shown[0] == "yes",
        folders=[name for _, name in leaves("", categories) if name and isinstance(name, str)],
        other=[
            (key, _without_tags(value) if key.lower() == "params" else value)
            for key, value in front.fields.items()
            if key.lower() not in _READ and not _LAYOUT.fullmatch(plain_name(key))
        ],
        mixed_dates=True,
        spans=tags.spans,
    )


def _without_tags(fields: object) -> object:
    if not isinstance(fields, dict):
        return fields
    return {key: value for key, value in fields.items() if key.lower() != "tags"}


def _html(body: str, folder: Folder) -> str:
    body = _NOT_MARKDOWN.sub(" ", _NOT_A_VAULTS_TEXT.sub(" ", body) if folder.is_vault else body)
    return pyromark.html(_WIKI_LINK.sub(lambda link: link[1].replace("#", " "), body), options=_EXTENSIONS)


def _inline_tags(html: str) -> list[str]:
    found = _INLINE_TAG.findall(text_of(_CODE_OR_LINK.sub("_", html))) if "#" in html else ()
    return list(dict.fromkeys(found))


def _is_out_of_season(front: FrontMatter) -> bool:
    """Return whether a site may leave the page out, because its date is still to come or it has expired."""
    now = datetime.now(UTC)
    for key in ("date", "publishdate", "pubdate", "expirydate"):
        # A date that cannot be read may be any day of the year that it names.
        years = map(int, re.findall(r"(?<!\d)2\d{3}(?!\d)", text := front.string(key)))
        ends = (datetime(year, *day, tzinfo=UTC) for year in years for day in ((1, 1), (12, 31)))
        if text and any((time > now) != (key == "expirydate") for time in possible_times(text) or ends):
            return True
    return False
