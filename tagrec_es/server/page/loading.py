"""Stores the posts of an uploaded export, or says what storing them would do."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import asdict

from tagrec_es.errors import EncoderError
from tagrec_es.post import Post
from tagrec_es.readers import Notice, Reading, read_posts
from tagrec_es.readers.records import DateOrder
from tagrec_es.recommender import Recommender
from tagrec_es.results import AddResult
from tagrec_es.server.page.uploads import Upload

_MOST_LISTED = 100


class ReadingOptions(Struct, forbid_unknown_fields=True):
    """The arguments of `read_posts`."""

    user: str
    public: bool = False
    folder_tags: bool = False
    columns: dict[str, str] | None = None
    privacy: tuple[str, ...] = ()
    records: str | None = None
    date_order: DateOrder | None = None
    tag_separator: str | None = None
    encoding: str | None = None


class Loading(Struct, forbid_unknown_fields=True):
    """The file's name, how to read it, and whether to leave the store as it is."""

    name: str
    reading: ReadingOptions
    dry_run: bool = False


def load(recommender: Recommender, asked: Loading, upload: Upload) -> dict[str, object]:
    """Read a file as `tagrec-es ingest` does, and report what became of its records.

    The report's `user` is the one with the most posts in the file, and `untagged` counts that user's.
    """
    posts: Counter[str] = Counter()
    untagged: Counter[str] = Counter()

    def counted(reading: Iterable[Post]) -> Iterator[Post]:
        for post in reading:
            posts[post.user] += 1
            untagged[post.user] += not post.tags
            yield post

    reading = _read(asked, upload)
    result: AddResult
    if asked.dry_run:
        owners = {post.user for post in counted(reading)}
        owner = owners.pop() if len(owners) == 1 else None
        # A dry run of `sync` counts the posts as `add` would. What it would also remove is of no interest.
        result = recommender.sync(iter(_read(asked, upload)), user=owner, force=True, dry_run=True)
    else:
        result = _store(recommender, reading, counted(reading))
    user = max(posts, key=posts.__getitem__, default=asked.reading.user)
    counts = reading.counts
    return {
        "formats": reading.formats,
        "posts": counts.posts,
        "added": result.added,
        "replaced": result.replaced,
        "unchanged": result.unchanged,
        "private": counts.private + result.kept_private,
        "dismissals": len(reading.dismissals),
        "has_vocabulary": reading.vocabulary is not None,
        "merged": counts.merged,
        "skipped": dict(counts.skipped),
        "unread": reading.unread[:_MOST_LISTED],
        "rejected": _listed(counts.rejected, reading.rejected),
        "warnings": _listed(counts.warnings, reading.warnings),
        "user": user,
        "untagged": untagged[user],
    }


def _store(recommender: Recommender, reading: Reading, posts: Iterable[Post]) -> AddResult:
    try:
        result = recommender.add(posts)
    except EncoderError:
        if reading.ended:  # The posts were stored without their vectors.
            reading.restore(recommender)
        raise
    reading.restore(recommender)
    return result


def _read(asked: Loading, upload: Upload) -> Reading:
    # With these handlers, the reading lists its bad records and doubts but neither raises nor warns.
    return read_posts(
        upload.named(asked.name), on_reject=_ignore, on_warning=_ignore, **asdict(asked.reading)
    )


def _ignore(_: Notice) -> None:
    pass


def _listed(count: int, notices: Sequence[Notice]) -> dict[str, object]:
    return {"count": count, "first": [str(notice) for notice in notices[:_MOST_LISTED]]}
