"""Turn an entry into a post, by one set of rules for every format."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from urllib.parse import quote, unquote

from tagrec_es.errors import InputError
from tagrec_es.normalization import normalize
from tagrec_es.post import ImportedPost, Post, tag_key
from tagrec_es.readers.encodings import undecoded
from tagrec_es.readers.records import Entry, Options, Skipped
from tagrec_es.schema.arrival import with_arrival
from tagrec_es.schema.links import is_link

_NOT_WEB = Skipped("links that are not http or https")
_BARE_HOST = re.compile(r"(?:[\w-]++\.)++[a-z]{2,}+(?::\d+)?(?:[/?#]\S*)?", re.IGNORECASE)
_SCHEME = re.compile(r"[a-z][a-z\d+.-]*+:", re.IGNORECASE)
# Bookmark managers write these among the tags to record a state, or that there are no tags.
_MARKERS = {"linkding:bookmarks.archived", "linkding:archived", "system:unfiled", "no_tag"}

_DOI = re.compile(r"10\.\d{4,9}(?:\.\d+)*/\S+")
_RESOLVER = re.compile(
    r"https?://(?:(?:dx\.|www\.)?doi\.org|doi\.acm\.org|doi\.ieeecomputersociety\.org)/", re.I
)
_ACCENTS = re.compile("[\u0300-\u036f'’]")
# This matches ASCII and general punctuation, except the signs that tell C++ and C# from C.
_BETWEEN_WORDS = re.compile(r"[\s!\"$-*,-/:-@\[-`{-~¡«»¿\u2000-\u206f\u2212\u3001\u3002]+")


def to_post(entry: Entry, time: datetime | None, options: Options, encoding: str) -> Post | Skipped:
    """Return the post that an entry stands for, or raise InputError if it makes none."""
    if entry.fault:
        raise InputError(entry.fault)
    if entry.skipped:
        return Skipped(entry.skipped)
    user, item = identity(entry, options)
    if entry.link and item and not is_link(item):
        if _SCHEME.match(item):
            return _NOT_WEB
        if entry.user is None or not item.startswith("/"):  # A site may list its own pages by path.
            raise InputError(f"{item[:60]!r} is not a link")
    title, text, url = entry.title, entry.text, entry.url
    hidden = _private_tags(entry)
    tags = [*entry.tags, *hidden, *(entry.folders if options.folder_tags else ())]
    if not entry.verbatim:
        title = "" if title.strip() == entry.item.strip() else trimmed(" ".join(title.split()))
        text = trimmed(text.replace("\r\n", "\n").replace("\r", "\n"))
        url = _completed(url.strip())
        tags = [tag for tag in map(trimmed, tags) if tag not in _MARKERS]
        hidden = [tag for tag in map(trimmed, hidden) if tag not in _MARKERS]
    kind = Post if entry.public and not entry.private else ImportedPost
    try:
        return with_arrival(
            kind(user, item, tags, title, text, time, entry.private, hidden, url), entry.arrival
        )
    except InputError:
        check_decoded((user, item, title, text, url, *tags), encoding)
        raise


def check_decoded(texts: Sequence[str], encoding: str) -> None:
    """Raise InputError if any of some texts had bytes that do not fit the file's encoding."""
    if fault := undecoded(texts, encoding):
        raise InputError(fault) from None


def privacy_only(entry: Entry, options: Options) -> Post | None:
    """Return a post that holds only a rejected entry's privacy, or None if the entry names no post."""
    user, item = identity(entry, options)
    hidden = _private_tags(entry)
    with suppress(InputError):
        hidden += map(trimmed, list(hidden))
        return ImportedPost(user, item, hidden, time=None, private=entry.private, private_tags=hidden)
    with suppress(InputError):  # The private tags are themselves at fault, so the whole post is hidden.
        return ImportedPost(user, item, time=None, private=True)
    return None


def work_item(doi: str, link: str, title: str, year: str) -> str:
    """Return the item of a cited work, which must come out the same from everybody's bibliography.

    It is the DOI as a link, or else the link, or else `work:` with the title's words and the year.
    """
    for source in (doi, link if _RESOLVER.match(link) else ""):
        if found := _DOI.search(unquote(source, errors="surrogateescape")):
            name = found[0].rstrip(".,").lower()
            return "https://doi.org/" + quote(name, safe="/:;()", errors="surrogateescape")
    if is_link(link):
        return link
    words = _BETWEEN_WORDS.sub(" ", _ACCENTS.sub("", normalize("NFKD", title).casefold())).split()
    if not words:
        raise InputError("it has no DOI, link or title to tell the work by")
    digits = re.search(r"\d{4}", year)
    return normalize("NFC", f"work:{'-'.join(words)}:{digits[0] if digits else ''}").removesuffix(":")


def identity(entry: Entry, options: Options) -> tuple[str, str]:
    """Return an entry's user and item."""
    user, item = entry.user, entry.item
    if not entry.verbatim:
        user, item = user and user.strip(), item.strip()
    return (options.user or "") if user is None else user, _completed(item) if entry.link else item


def _completed(link: str) -> str:
    """Return a link with `https://` before it, if it starts with a bare host."""
    return f"https://{link}" if not is_link(link) and _BARE_HOST.fullmatch(link) else link


def _private_tags(entry: Entry) -> list[str]:
    """Return the private tags, spelt as they are among the tags even if the two fields differ in form."""
    if not entry.private_tags:
        return []
    exact = set(map(tag_key, entry.tags))
    spellings: dict[str, list[str]] = {}
    for tag in entry.tags:
        spellings.setdefault(_loose_key(tag), []).append(tag)
    hidden: list[str] = []
    for tag in entry.private_tags:
        hidden += [tag] if tag_key(tag) in exact else _spellings_of(tag, spellings)
    return hidden


def _spellings_of(private_tag: str, spellings: dict[str, list[str]]) -> Sequence[str]:
    if same := spellings.get(_loose_key(private_tag)):
        return same
    # The private tags may have another separator than the tags.
    for separator in (r"[,;|]", r"[,;|\s]"):
        keys = [_loose_key(part) for part in re.split(separator, private_tag) if part.strip()]
        if all(key in spellings for key in keys):
            return [tag for key in keys for tag in spellings[key]]
    parts = re.split(r"[,;|]", private_tag)
    return [private_tag.strip(), *(tag for part in parts for tag in spellings.get(_loose_key(part), ()))]


def _loose_key(tag: str) -> str:
    return tag_key(" ".join(tag.split()).removeprefix("#"))


def trimmed(text: str) -> str:
    """Return a title or a tag as a post from a file has it."""
    return normalize("NFC", text.strip())
