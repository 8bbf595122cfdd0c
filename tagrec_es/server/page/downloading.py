"""Writes one user's posts as a file."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

from msgspec import Struct

from tagrec_es.errors import InputError
from tagrec_es.post import Post
from tagrec_es.recommender import Recommender
from tagrec_es.server.page.uploads import Upload
from tagrec_es.writers import WRITERS, add_tags, write_backup
from tagrec_es.writers.formats import web_link


class DownloadRequest(Struct, forbid_unknown_fields=True):
    """Whose posts to write, and in which format. The other fields describe the uploaded original."""

    user: str
    format: Literal["original", "html", "csv", "jsonl"]
    name: str = "the original"
    tag_separator: str | None = None
    encoding: str | None = None


class Download(NamedTuple):
    """A whole file, and a report of what it holds and lacks."""

    content: bytes
    report: dict[str, object]


def download(recommender: Recommender, request: DownloadRequest, upload: Upload) -> Download:
    """Write the posts as `tagrec-es export` does. The format `original` is its option `--original`.

    Raises:
        InputError: There is nothing to write, or the original is not bookmark HTML with the user's links.
    """
    posts = list(recommender.posts(request.user))
    if not posts:
        raise InputError("this user has no posts")
    if request.format == "original":
        return _tagged_original(posts, request, upload)
    if request.format == "jsonl":
        return Download(_encoded(write_backup(posts, recommender.dismissals(request.user))), {"absent": 0})
    written = [post for post in posts if request.format != "html" or web_link(post)]
    if not written:
        raise InputError("none of the posts has a web link, which bookmark HTML needs; use CSV or JSON Lines")
    return Download(_encoded(WRITERS[request.format](written)), {"absent": len(posts) - len(written)})


def _tagged_original(posts: list[Post], request: DownloadRequest, upload: Upload) -> Download:
    original = upload.named(request.name)
    copy = add_tags(original, posts, tag_separator=request.tag_separator, encoding=request.encoding)
    if copy.absent == len(posts):
        raise InputError(f"{request.name} has none of this user's links; choose the file that they came from")
    report = {
        "tagged": copy.tagged,
        "absent": copy.absent,
        "withheld": list(copy.withheld),
        "respelt": list(copy.respelt.items()),
    }
    return Download(_encoded(copy), report)


def _encoded(pieces: Iterable[str]) -> bytes:
    return "".join(pieces).encode()
