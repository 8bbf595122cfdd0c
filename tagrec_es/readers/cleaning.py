"""From a raw entry to a post: one set of rules for every format."""

from __future__ import annotations

import re
from datetime import datetime
from unicodedata import normalize

from tagrec_es.errors import InputError
from tagrec_es.post import Post
from tagrec_es.readers.records import Entry, Options, Skipped
from tagrec_es.schema.links import is_link

_NOT_WEB = Skipped("links that are not http or https")
_BARE_HOST = re.compile(r"(?:[\w-]++\.)++[a-z]{2,}+(?::\d+)?(?:[/?#]\S*)?", re.IGNORECASE)
_SCHEME = re.compile(r"[a-z][a-z\d+.-]*+:", re.IGNORECASE)
_UNDECODED = re.compile("[\udc80-\udcff]")
# What bookmark managers write among the tags for a state, or for having no tags.
_MARKERS = {"linkding:bookmarks.archived", "linkding:archived", "system:unfiled", "no_tag"}


def encoding_name(encoding: str) -> str:
    return encoding.replace("_", "-").upper()


def undecodable(encoding: str) -> str:
    return f"it has bytes that are not {encoding_name(encoding)}; --encoding names another encoding"


def to_post(entry: Entry, time: datetime | None, options: Options, encoding: str) -> Post | Skipped:
    """The post that `entry` stands for. Raises InputError if it makes none."""
    user = (options.user or "") if entry.user is None else entry.user
    item, title, text = entry.item, entry.title, entry.text
    tags, hidden = [*entry.tags, *entry.private_tags], list(entry.private_tags)
    if options.folder_tags:
        tags += entry.folders
    if not entry.verbatim:
        user, item = user if entry.user is None else user.strip(), item.strip()
        title = "" if title.strip() == item else _trimmed(" ".join(title.split()))
        text = _trimmed(text.replace("\r\n", "\n").replace("\r", "\n"))
        tags = [tag for tag in map(_trimmed, tags) if tag not in _MARKERS]
        hidden = [tag for tag in map(_trimmed, hidden) if tag not in _MARKERS]
    if entry.link and item and not is_link(item):
        if _BARE_HOST.fullmatch(item):
            item = f"https://{item}"
        elif _SCHEME.match(item):
            return _NOT_WEB
        elif entry.user is None or not item.startswith("/"):  # A site may list its own pages by path.
            raise InputError(f"{item[:60]!r} is not a link")
    try:
        return Post(user, item, tags, title, text, time, entry.private, hidden)
    except InputError:
        if any(map(_UNDECODED.search, (user, item, title, text, *tags))):
            raise InputError(undecodable(encoding)) from None
        raise


def _trimmed(text: str) -> str:
    return normalize("NFC", text.strip())
