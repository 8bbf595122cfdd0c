"""The formats that `export` writes. Each says explicitly whether a post is public or private."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from html import escape

import msgspec

from tagrec_es.errors import InputError
from tagrec_es.post import STORED_FIELDS, Post, field_values
from tagrec_es.reaction import Reaction
from tagrec_es.readers.backup import ARRIVAL, DISMISSAL, REACTION, VOCABULARY
from tagrec_es.readers.bookmark_html import OWN_MARK, html_text
from tagrec_es.results import Dismissal
from tagrec_es.schema.arrival import arrival_of
from tagrec_es.schema.links import is_link
from tagrec_es.vocabulary import SavedTags

# JSON allows these characters bare, but a terminal obeys some and line-based tools split at others.
_UNSAFE = re.compile(r"[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_HTML_HEAD = f"""<!DOCTYPE NETSCAPE-Bookmark-file-1>
{OWN_MARK}
<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=UTF-8">
<TITLE>Bookmarks</TITLE>
<H1>Bookmarks</H1>
<DL><p>
"""
_COLUMNS = ("user", "item", "url", "title", "note", "tags", "created", "private", "private_tags")
# A spreadsheet may run a cell with such a start. An apostrophe is guarded too, so reading can undo it.
_FORMULA = re.compile(r"['\s=+\-@＝＋－＠]")
_PLAIN_TAG = re.compile(r'[^\s,"\[{<#](?:[^,"\r\n]*[^\s,"])?')


def write_json_lines(posts: Iterable[Post]) -> Iterator[str]:
    """Yield JSON Lines with `Post`'s field names, which loses nothing."""
    return (json_line(_fields(post)) for post in posts)


def write_backup(
    posts: Iterable[Post], reactions: Iterable[Reaction | Dismissal], vocabulary: SavedTags | None = None
) -> Iterator[str]:
    """Yield JSON Lines of the posts with their arrivals, then of the reactions, and of any vocabulary."""
    for post in posts:
        arrival = arrival_of(post)
        yield json_line(_fields(post) | {ARRIVAL: arrival} if arrival else _fields(post))
    for reaction in reactions:
        yield json_line(_nested(reaction))
    if vocabulary:  # The list has one line, so a file that is cut short never holds a part of it.
        yield json_line({VOCABULARY: {"tags": list(vocabulary), "closed": bool(vocabulary.closed)}})


def write_html(posts: Iterable[Post]) -> Iterator[str]:
    """Yield a Netscape bookmark file. Every post needs a web link, as anything else could be a script."""
    yield _HTML_HEAD
    for post in posts:
        if not (link := web_link(post)):
            raise InputError(f"bookmark HTML holds only http and https links, not {post.item[:60]!r}")
        added = f' ADD_DATE="{int(post.time.timestamp())}"' if post.time else ""
        # The format has no private tags, so they are kept from others by making their post private.
        private = int(post.private or bool(post.private_tags))
        tags, title = _html_tags(post.tags), html_text(post.title or link)
        yield f'<DT><A HREF="{html_text(link)}"{added} PRIVATE="{private}" TAGS="{tags}">{title}</A>\n'
        if post.text:
            yield f"<DD>{escape(post.text)}\n"
    yield "</DL><p>\n"


def write_csv(posts: Iterable[Post]) -> Iterator[str]:
    """Yield CSV with the columns that Raindrop imports, beside those that keep a post whole."""
    yield ",".join(_COLUMNS) + "\r\n"
    for post in posts:
        cells = (
            post.user,
            post.item,
            post.url or web_link(post),
            post.title,
            post.text,
            # A manager that imports this knows no private tags, and would show them with the rest.
            _tag_list(post.tags if post.private else post.public_tags),
            msgspec.to_builtins(post.time) if post.time else "",
            "true" if post.private else "false",
            _tag_list(post.private_tags),
        )
        yield csv_line(cells)


WRITERS: dict[str, Callable[[Iterable[Post]], Iterator[str]]] = {
    "jsonl": write_json_lines,
    "html": write_html,
    "csv": write_csv,
}
"""Each function yields a file in pieces, to be written as UTF-8 with their line ends unchanged."""


def reaction_fields(reaction: Reaction) -> dict[str, object]:
    """Return a reaction's fields by name, as JSON has them."""
    return {name: getattr(reaction, name) for name in ("user", "item", "kind", "weight", "time", "private")}


def web_link(post: Post) -> str:
    """Return the http or https link that a post leads to, or an empty string if it has none."""
    return next(filter(is_link, (post.url, post.item)), "")


def csv_line(cells: Iterable[str]) -> str:
    """Return a line of CSV in which a spreadsheet finds no formula."""
    # Every cell is quoted, so a spreadsheet that splits at semicolons finds no cell within a cell.
    return ",".join(_quoted(f"'{cell}" if _FORMULA.match(cell) else cell) for cell in cells) + "\r\n"


def json_line(value: object) -> str:
    """Return a line of JSON that holds nothing that a terminal obeys."""
    line = msgspec.json.encode(value).decode()
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", line) + "\n"


def _fields(post: Post) -> dict[str, object]:
    fields = dict(zip(STORED_FIELDS, field_values(post), strict=True))
    if not post.url:
        del fields["url"]
    return fields


def _nested(reaction: Reaction | Dismissal) -> dict[str, object]:
    if isinstance(reaction, Dismissal):
        return {DISMISSAL: reaction}
    fields = reaction_fields(reaction)
    if reaction.auto_time:
        del fields["time"]
    if reaction.kind != "dismiss":
        return {REACTION: fields}
    implied = {"kind": "dismiss", "weight": 1, "private": True}
    return {
        DISMISSAL: {name: value for name, value in fields.items() if (name, value) not in implied.items()}
    }


def _html_tags(tags: Iterable[str]) -> str:
    return ",".join(html_text(tag).replace(",", "&#44;").replace("&quot;", "&#34;") for tag in tags)


def _tag_list(tags: Iterable[str]) -> str:
    return ",".join(tag if _PLAIN_TAG.fullmatch(tag) else _quoted(tag) for tag in tags)


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
