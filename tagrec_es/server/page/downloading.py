"""Writes one user's posts as a file."""

from __future__ import annotations

from typing import Literal, NamedTuple

from msgspec import Struct

from tagrec_es.errors import InputError
from tagrec_es.recommender import Recommender
from tagrec_es.server.page.uploads import Upload
from tagrec_es.writers import WRITERS, add_tags, write_backup
from tagrec_es.writers.formats import web_link


class Downloading(Struct, forbid_unknown_fields=True):
    """Whose posts to write, and in which format. The other fields describe the uploaded original."""

    user: str
    format: Literal["original", "html", "csv", "jsonl"]
    name: str = "the original"
    tag_separator: str | None = None
    encoding: str | None = None


class Download(NamedTuple):
    """A whole file, and the number of posts that its format cannot hold."""

    content: bytes
    left_out: int


def download(recommender: Recommender, asked: Downloading, upload: Upload) -> Download:
    """Write the posts as `tagrec-es export` does. The format `original` is its option `--original`.

    Raises:
        InputError: There is nothing to write, or the original is not readable bookmark HTML.
    """
    stored = list(recommender.posts(asked.user))
    if not stored:
        raise InputError("this user has no posts")
    links_only = asked.format in ("original", "html")
    posts = [post for post in stored if not links_only or web_link(post)]
    if not posts:
        raise InputError("none of the posts has a web link, which bookmark HTML needs; use CSV or JSON Lines")
    if asked.format == "original":
        original = upload.named(asked.name)
        pieces = add_tags(original, posts, tag_separator=asked.tag_separator, encoding=asked.encoding)
    elif asked.format == "jsonl":
        pieces = write_backup(posts, recommender.dismissals(asked.user))
    else:
        pieces = WRITERS[asked.format](posts)
    return Download("".join(pieces).encode(), len(stored) - len(posts))
