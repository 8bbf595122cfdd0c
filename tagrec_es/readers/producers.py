"""The programs whose tables or JSON need more than the names of their fields to be read correctly.

To add a program, describe it in `PRODUCERS`.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from tagrec_es.readers.records import DateOrder, Entry, plain_name
from tagrec_es.readers.tag_lists import SPACE, split_keywords
from tagrec_es.schema.links import is_link

Values: TypeAlias = Mapping[str, Any]
"""A record's values, by the plain names of their fields."""


@dataclass(frozen=True, eq=False)
class Producer:
    """How one program's records differ from the default. Lists of names are separated by spaces."""

    name: str = ""
    signs: str = ""
    """The fields that together identify a record."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The keys of a post's fields, where they are not the usual ones. The first with a value is used."""
    unwrap: str = ""
    """The key of an object whose fields count as the record's own."""
    html: str = ""
    """The fields that hold HTML."""
    harmless: str = ""
    """The fields that are known to say nothing about who can see the post."""
    separator: str | None = None
    date_order: DateOrder | None = None
    personal: bool = True
    """Whether the file is one person's export, whichever user ids it carries."""
    hides_dotted: bool = False
    """Whether a tag that starts with a dot is private."""
    cited: bool = False
    """Whether the records are works in a bibliography."""
    skip: Callable[[Values], object] = lambda values: None
    """Returns the kind of a record that is not a post, in the plural."""
    finish: Callable[[Entry, Values], None] = lambda entry, values: None
    """Sets what the attributes above cannot express."""
    document: Callable[[Mapping[str, Any]], object] = lambda top: False
    """Returns whether a JSON object is this program's whole document, in which the records are nested."""
    path: str = ""
    """The keys that lead to the records. Lists are entered by themselves, and `*` stands for every key."""
    children: str = ""
    """The key under which a folder lists its members, if the records form a tree."""
    inherited: str = ""
    """The fields of the object around the records that also apply to them."""


def _finish_mastodon(entry: Entry, values: Values) -> None:
    # Unlisted posts name the public only in `cc`. Direct and followers-only posts do not name it at all.
    audience = values.get("to") if isinstance(values.get("to"), list) else [values.get("to")]
    public = ("https://www.w3.org/ns/activitystreams#Public", "as:Public", "Public")
    entry.public = any(address in public for address in audience or ())
    entry.private = not entry.public
    tags = values["tag"] if isinstance(values.get("tag"), list) else []
    hashtags = (tag for tag in tags if isinstance(tag, dict) and tag.get("type") == "Hashtag")
    entry.tags = [str(tag.get("name") or "").removeprefix("#") for tag in hashtags]


def _finish_firefox(entry: Entry, values: Values) -> None:
    if values.get("root") == "tagsFolder":  # Old backups list a bookmark again in a folder for each tag.
        entry.tags, entry.folders = entry.folders[-1:], ()
    for note in values["annos"] if isinstance(values.get("annos"), list) else ():
        if isinstance(note, dict) and note.get("name") == "bookmarkProperties/description":
            entry.text = str(note.get("value") or "")


def _finish_csl(entry: Entry, values: Values) -> None:
    if isinstance(values.get("keyword"), str) and len(entry.tags) == 1:
        entry.tags = split_keywords(entry.tags[0])


def _finish_json_feed(entry: Entry, values: Values) -> None:
    entry.text = str(values.get("contenttext") or entry.text)


def _finish_scopus(entry: Entry, values: Values) -> None:
    entry.text = entry.text.removeprefix("[No abstract available]")


def _skip_readwise(values: Values) -> str:
    tags = values.get("documenttags") or values.get("tags")
    if str(values["location"]).strip().lower() == "feed" and (not tags or tags == "[]"):
        return "feed entries that were not saved"
    return "" if values.get("sourceurl", values.get("url")) and not values.get("parentid") else _NO_LINK


def _without_link(key: str, kind: str) -> Callable[[Values], object]:
    return lambda values: not values.get(key) and kind


_NO_LINK = "notes and uploads that have no link"
_UNKNOWN = Producer(personal=False)
_WALLABAG = Producer("wallabag", columns={"text": "content"}, html="content", separator=",")
_PINBOARD = Producer(
    "Pinboard",
    columns={"title": "description", "text": "extended"},
    separator=SPACE,
    personal=False,
    hides_dotted=True,
)
_CSL = Producer(
    "CSL JSON",
    columns={"item": "URL", "text": "abstract", "time": "", "tag": "keyword"},
    harmless="type status genre source author editor",
    cited=True,
    finish=_finish_csl,
)
_CITED = Producer(
    columns={"tags": "Author_Keywords Index_Keywords Keywords_Plus Keywords Tags"},
    harmless="Publication_Stage Open_Access Open_Access_Designations Early_Access_Date Highly_Cited_Status "
    "Hot_Paper_Status",
    separator=";",
    personal=False,
    cited=True,
)
PRODUCERS = (
    # A browser's whole export has these two beside the bookmarks.
    Producer("", "username password", skip=lambda values: "saved logins"),
    Producer("", "url time_usec", skip=lambda values: "pages of a browser's history"),
    Producer(
        "Mastodon",
        document=lambda top: "orderedItems" in top,
        path="orderedItems",
        columns={"item": "url id", "time": "published", "text": "summary content", "tag": ""},
        unwrap="object",
        html="content",
        harmless="to cc tag sensitive attachment contentMap replies likes shares signature interactionPolicy "
        "oneOf anyOf context",
        skip=lambda values: isinstance(values.get("object"), str) and "boosts of other posts",
        finish=_finish_mastodon,
    ),
    Producer(
        "JSON Feed",
        document=lambda top: "jsonfeed.org" in str(top.get("version")),
        path="items",
        columns={"item": "url external_url id", "time": "date_published", "text": "summary content_html"},
        html="content_html",
        harmless="content_text attachments author authors",
        skip=lambda values: (
            not any(is_link(str(values.get(key))) for key in ("url", "externalurl", "id")) and _NO_LINK
        ),
        finish=_finish_json_feed,
    ),
    Producer(
        "Linkwarden",
        document=lambda top: _first(top, "collections") >= {"links", "ownerId"},
        path="collections.links",
        inherited="isPublic",
        columns={"time": "importDate createdAt", "text": "description", "title": "name"},
        harmless="type preview image pdf readable monolith textContent",
        skip=_without_link("url", _NO_LINK),
    ),
    Producer(
        "Karakeep",
        document=lambda top: (
            {"content", "createdAt"} <= (keys := _first(top, "bookmarks")) and "url" not in keys
        ),
        path="bookmarks",
        columns={"text": "note summary description", "item": "url"},
        unwrap="content",
        harmless="type lists archived favourited taggingStatus summarizationStatus crawlStatus source",
        skip=_without_link("url", _NO_LINK),
    ),
    Producer("Shaarli", "shorturl private", separator=SPACE, personal=False, hides_dotted=True),
    Producer(
        "Pocket",
        "given_url time_added",
        document=lambda top: isinstance(top.get("list"), dict),
        path="list.*",
        columns={"item": "resolved_url given_url", "title": "resolved_title given_title"},
        harmless="status",
        skip=lambda values: str(values.get("status")) == "2" and "deleted bookmarks",
    ),
    Producer("Pocket", "time_added status", separator="|", personal=False),
    Producer(
        "Zotero",
        "manual_tags",
        columns={"tags": "Manual_Tags Automatic_Tags"},
        html="notes",
        harmless="Rights Type",
        separator=";",
        personal=False,
        cited=True,
    ),
    replace(_CITED, name="Scopus", signs="EID Title Source_title", finish=_finish_scopus),
    replace(_CITED, name="Web of Science", signs="Article_Title Source_Title DOI"),
    replace(
        _CITED,
        name="Web of Science",
        signs="PT AU TI UT",
        columns={"item": "DI", "title": "TI", "text": "AB", "tags": "DE ID"},
    ),
    Producer("Raindrop", "excerpt cover", separator=",", personal=False),
    Producer(
        "wallabag",
        "is_archived is_starred url tags",
        document=lambda top: "is_starred" in _first(top.get("_embedded"), "items"),
        path="_embedded.items",
        columns={"text": "content", "time": "created_at", "item": "url"},
        html="content",
        harmless="published_at published_by headers http_status annotations uid",
    ),
    replace(_WALLABAG, signs="URL Content MIME_Type", date_order="day-first"),
    # wallabag 1 writes each value twice: under its name, and under its column's position.
    replace(_WALLABAG, signs="is_read is_fav url content", harmless="0 1 2 3 4 5 6"),
    Producer(
        "Omnivore",
        "slug savedAt labels readingProgress",
        harmless="state publishedAt",
        skip=lambda values: str(values.get("state")).lower() == "deleted" and "deleted bookmarks",
    ),
    Producer("Readwise", "Document_tags Location", separator=",", skip=_skip_readwise),
    # In Readwise's API, `url` leads to its own reader, and a highlight names its document as its parent.
    Producer(
        "Readwise",
        "source_url location reading_progress",
        columns={"item": "source_url"},
        harmless="published_date",
        skip=_skip_readwise,
    ),
    Producer(
        "Readability",
        "article__url",
        document=lambda top: "article__url" in _first(top, "bookmarks"),
        path="bookmarks",
        columns={"item": "article__url", "title": "article__title", "text": "article__excerpt"},
        html="article__excerpt",
    ),
    Producer(
        "Firefox",
        "guid uri dateAdded",
        document=lambda top: "children" in top and ("guid" in top or "x-moz" in str(top.get("type"))),
        children="children",
        inherited="root",
        columns={"tag": "", "item": "uri"},  # Firefox's `keyword` is a shortcut for the address bar.
        separator=",",
        harmless="annos keyword root",
        skip=_without_link("uri", "separators and empty folders"),
        finish=_finish_firefox,
    ),
    Producer(
        "Chrome",
        document=lambda top: isinstance(top.get("roots"), dict),
        path="roots.*",
        children="children",
        harmless="meta_info",
        skip=_without_link("url", "separators and empty folders"),
    ),
    Producer("", "private_tags", separator=",", personal=False),  # This is what `export` writes.
)
ARCHIVES = (
    (("outbox.json", "actor.json"), ("outbox.json", "bookmarks.json")),  # Mastodon
    (("metadata_*_to_*.json",), ("metadata_*.json",)),  # Omnivore
)
"""The files that identify a program's archive, and the only files in it that hold posts."""

_CSL_SIGNS = {"issued", "container-title", "citation-key", "DOI", "accessed", "publisher-place"}
_NOT_CSL = {"user", "item", "url", "tags"}
_CSL_CORE = {"id", "type", "title", "URL", "keyword", "author", "abstract", "note", "publisher", "language"}


def producer_of(names: Collection[str]) -> Producer:
    """Return the producer of a record that has fields of these names."""
    keys, plain = set(names), set(map(plain_name, names))
    if "href" in plain and "title" not in plain and plain & {"description", "extended"}:
        return _PINBOARD
    if {"id", "type"} <= keys and (keys <= _CSL_CORE or keys & _CSL_SIGNS) and not keys & _NOT_CSL:
        return _CSL
    signed = (known for known in PRODUCERS if known.signs)
    return next((known for known in signed if plain >= set(map(plain_name, known.signs.split()))), _UNKNOWN)


def dotted(tags: Sequence[str]) -> list[str]:
    """Return the tags that Pinboard and Shaarli show only to their owner."""
    return [tag for tag in tags if tag.lstrip().startswith(".")]


def _first(top: object, key: str) -> set[str]:
    """Return the keys of the first object in the list under `key`."""
    members = top.get(key) if isinstance(top, dict) else None
    return (
        set(members[0]) if isinstance(members, list) and members and isinstance(members[0], dict) else set()
    )
