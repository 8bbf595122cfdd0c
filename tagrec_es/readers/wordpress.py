"""Read a WordPress export (WXR). A post's owner is its author, and its item is its link."""

from __future__ import annotations

import re
from collections.abc import Iterator
from xml.etree import ElementTree

from tagrec_es import checks
from tagrec_es.readers.files import File
from tagrec_es.readers.markup import parse_xml, text_of, unescape
from tagrec_es.readers.records import Entry, Options, Record, Rejected, Skipped

NAME = "WordPress"

# An item's text may hold any markup within CDATA, so those sections are stepped over.
_ITEM_MARK = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|(<item>)|(</item>)", re.DOTALL)
_NAMESPACE = re.compile(r"""xmlns:([\w-]+)\s*=\s*["']""")
_NOT_POSTS = re.compile(
    r"attachment|revision|nav_menu_item|custom_css|customize_changeset|feedback|wp_.*|acf-.*"
)
_SHORTCODE = re.compile(r"\[/?(?:caption|gallery|embed|audio|video|playlist)\b[^\[\]]*+\]")
_HARMLESS_META = (
    "_edit_",
    "_wp_",
    "_oembed",
    "_thumbnail",
    "_wpas",
    "_publicize",
    "_rest_api_",
    "_jetpack_dont",
)


def recognises(head: str) -> bool:
    return (
        head.lstrip().startswith("<") and re.search(r"<rss\b[^<>]*wordpress\.org/export/", head) is not None
    )


def read(file: File, options: Options) -> Iterator[Record]:
    """Parse each item alone, so that a broken one costs only itself and no declared entity is used."""
    text = file.text()
    prefixes = {"wp", "dc", "content", "excerpt", *_NAMESPACE.findall(file.head)}
    opening = f"<item {' '.join(f'xmlns:{prefix}={prefix!r}' for prefix in prefixes)}>"
    line, counted, start = 1, 0, 0
    for mark in _ITEM_MARK.finditer(text):
        if mark[1]:
            line, counted, start = line + text.count("\n", counted, mark.start()), mark.start(), mark.end()
        elif mark[2]:
            item = parse_xml(opening + text[start : mark.end()], file.encoding)
            yield Rejected(file.name, line, item) if isinstance(item, str) else _entry(line, item)
    if "</rss>" not in text[counted:]:
        yield file.cut_short(line, "the export is not closed")


def _entry(line: int, item: ElementTree.Element) -> Entry | Skipped:
    def value(name: str) -> str:
        return item.findtext(name, "").strip()

    def terms(*domains: str) -> list[str]:
        return [
            unescape(term.text or "") for term in item.iterfind("category") if term.get("domain") in domains
        ]

    if _NOT_POSTS.fullmatch(value("{wp}post_type")):
        return Skipped("uploads, menus and other entries that are not posts")
    public = value("{wp}status") == "publish" and not value("{wp}post_password")
    time = value("{wp}post_date_gmt")
    # Plugins that restrict a post to members say so in its custom fields.
    meta = [
        {key: field.findtext("{wp}meta_value", "")}
        for field in item.iterfind("{wp}postmeta")
        if not (key := field.findtext("{wp}meta_key", "")).startswith(_HARMLESS_META)
    ]
    return Entry(
        line,
        value("link") or value("guid"),
        user=value("{dc}creator"),
        tags=terms("post_tag", "tag"),
        title=text_of(value("title")),
        text=text_of(_SHORTCODE.sub(" ", value("{content}encoded") or value("{excerpt}encoded")))[
            : checks.MAX_TEXT
        ],
        time=value("{wp}post_date") if time[:4] in ("", "0000") else time,  # A draft has only a local time.
        private=not public,
        public=public,
        folders=terms("category"),
        other=[("postmeta", meta)] if meta else (),
        link=True,
    )
