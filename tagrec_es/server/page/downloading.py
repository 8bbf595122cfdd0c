"""Writes one user's posts as a file."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

from msgspec import Struct

from tagrec_es.errors import InputError
from tagrec_es.post import Post
from tagrec_es.recommender import Recommender
from tagrec_es.server.page.uploads import Upload
from tagrec_es.writers import WRITERS, write_back, write_backup
from tagrec_es.writers.formats import web_link

_MOST_LISTED = 100


class DownloadRequest(Struct, forbid_unknown_fields=True):
    """Whose posts to write, and in which format. The other fields describe the uploaded original."""

    user: str
    format: Literal["original", "html", "csv", "jsonl"]
    name: str = "the original"
    tag_separator: str | None = None
    encoding: str | None = None
    folder_tags: bool = False
    privacy: tuple[str, ...] = ()
    replace: bool = False


class Download(NamedTuple):
    """A whole file, and a report of what it holds and lacks."""

    content: bytes
    report: dict[str, object]


def download(recommender: Recommender, request: DownloadRequest, upload: Upload) -> Download:
    """Write the posts as `tagrec-es export` does. The format `original` is its option `--original`.

    Raises:
        InputError: There is nothing to write, or the original is not a file with the user's posts.
    """
    posts = list(recommender.posts(request.user))
    reactions = list(recommender.reactions(request.user)) if request.format == "jsonl" else []
    if not posts and not reactions:
        raise InputError("this user has no posts")
    if request.format == "original":
        return _tagged_original(posts, request, upload)
    if request.format == "jsonl":
        return Download(_encoded(write_backup(posts, reactions)), {"absent": 0})
    written = [post for post in posts if request.format != "html" or web_link(post)]
    if not written:
        raise InputError("none of the posts has a web link, which bookmark HTML needs; use CSV or JSON Lines")
    return Download(_encoded(WRITERS[request.format](written)), {"absent": len(posts) - len(written)})


def _tagged_original(posts: list[Post], request: DownloadRequest, upload: Upload) -> Download:
    result = write_back(
        upload.named(request.name),
        posts,
        replace=request.replace,
        tag_separator=request.tag_separator,
        encoding=request.encoding,
        folder_tags=request.folder_tags,
        privacy=request.privacy,
    )
    report = {
        "noun": result.noun,
        "changed": result.changed,
        "tagged": result.tagged,
        "removed": list(result.removed),
        "kept": list(result.kept),
        "absent": result.absent,
        "withheld": list(result.withheld),
        "respelt": list(result.respelt.items()),
        "left_alone": {
            "count": len(result.left_alone),
            "first": list(map(str, result.left_alone[:_MOST_LISTED])),
        },
    }
    return Download(result.content, report)


def _encoded(pieces: Iterable[str]) -> bytes:
    return "".join(pieces).encode()
