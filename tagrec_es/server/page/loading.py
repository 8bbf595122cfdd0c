"""Stores the posts of an uploaded export, or says what storing them would do."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import asdict

from tagrec_es.errors import EncoderError
from tagrec_es.post import Post, with_privacy_of
from tagrec_es.readers import Notice, Reading, bookmark_html, read_posts
from tagrec_es.readers.records import DateOrder
from tagrec_es.readers.sources import open_files
from tagrec_es.recommender import Recommender
from tagrec_es.results import AddResult
from tagrec_es.schema.links import canonical_item
from tagrec_es.server.page.uploads import Upload

_MOST_LISTED = 100


class ReadingOptions(Struct, forbid_unknown_fields=True):
    """The arguments of `read_posts`."""

    user: str | None = None
    public: bool = False
    folder_tags: bool = False
    columns: dict[str, str] | None = None
    privacy: tuple[str, ...] = ()
    records: str | None = None
    date_order: DateOrder | None = None
    tag_separator: str | None = None
    encoding: str | None = None


class LoadRequest(Struct, forbid_unknown_fields=True):
    """The file's name, how to read it, and whether to store none of its posts or only the new ones."""

    name: str
    reading: ReadingOptions
    dry_run: bool = False
    only_new: bool = False


class _NewPosts:
    """Passes on the posts that the store does not have, and counts the others.

    Attributes:
        left_alone: How many posts the store had already.
        left_public: How many of those show something in public that the file has in private.
    """

    def __init__(self, recommender: Recommender) -> None:
        self.left_alone = self.left_public = 0
        self._recommender = recommender
        self._stored: dict[str, dict[str, Post]] = {}

    def among(self, posts: Iterable[Post]) -> Iterator[Post]:
        for post in posts:
            if post.user not in self._stored:
                own = self._recommender.posts(post.user)
                self._stored[post.user] = {canonical_item(stored.item): stored for stored in own}
            if stored := self._stored[post.user].get(canonical_item(post.item)):
                self.left_alone += 1
                self.left_public += not stored.private and with_privacy_of(stored, post) != stored
            else:
                yield post


def load(recommender: Recommender, request: LoadRequest, upload: Upload) -> dict[str, object]:
    """Read a file as `tagrec-es ingest` does, and report what became of its records.

    The report's `user` is the one with the most posts in the file, and `untagged` counts that user's stored
    posts without tags. A dry run counts the posts as if all of them were to be stored.
    """
    posts: Counter[str] = Counter()
    new = _NewPosts(recommender)

    def counted(reading: Iterable[Post]) -> Iterator[Post]:
        for post in reading:
            posts[post.user] += 1
            yield post

    reading = _read(request, upload)
    result: AddResult
    if request.dry_run:
        deque(new.among(counted(reading)), maxlen=0)  # This pass only counts.
        owner = next(iter(posts)) if len(posts) == 1 else None
        # A dry run of `sync` counts the posts as `add` would. What it would also remove is of no interest.
        result = recommender.sync(iter(_read(request, upload)), user=owner, force=True, dry_run=True)
    else:
        wanted = new.among(counted(reading)) if request.only_new else counted(reading)
        result = _store(recommender, reading, wanted, publishes=not request.only_new)
    user = max(posts, key=posts.__getitem__, default=request.reading.user)
    counts = reading.counts
    return {
        "formats": reading.formats,
        "is_bookmark_html": _is_bookmark_html(request, upload),
        "posts": counts.posts,
        "added": result.added,
        "replaced": result.replaced,
        "unchanged": result.unchanged + (0 if request.dry_run else new.left_alone),
        "changed_meanwhile": result.skipped,
        "users": len(posts),
        "left_public": new.left_public,
        "private": counts.private + result.kept_private,
        "reactions": len(reading.reactions),
        "has_vocabulary": reading.vocabulary is not None,
        "merged": counts.merged,
        "skipped": dict(counts.skipped),
        "unread": reading.unread[:_MOST_LISTED],
        "rejected": _listed(counts.rejected, reading.rejected),
        "warnings": _listed(counts.warnings, reading.warnings),
        "user": user,
        "untagged": sum(not post.tags for post in recommender.posts(user))
        if user and not request.dry_run
        else 0,
    }


def _store(
    recommender: Recommender, reading: Reading, posts: Iterable[Post], *, publishes: bool
) -> AddResult:
    try:
        result = recommender.add(posts)
    except EncoderError:
        if reading.ended:  # The posts were stored without their vectors.
            reading.restore(recommender, publishes=publishes)
        raise
    reading.restore(recommender, publishes=publishes)
    return result


def _read(request: LoadRequest, upload: Upload) -> Reading:
    # With these handlers, the reading lists its bad records and doubts but neither raises nor warns.
    return read_posts(
        upload.named(request.name), on_reject=_ignore, on_warning=_ignore, **asdict(request.reading)
    )


def _is_bookmark_html(request: LoadRequest, upload: Upload) -> bool:
    with open_files(upload.named(request.name), request.reading.encoding) as files:
        return len(files) == 1 and bookmark_html.recognises(files[0].head)


def _ignore(_: Notice) -> None:
    pass


def _listed(count: int, notices: Sequence[Notice]) -> dict[str, object]:
    return {"count": count, "first": [str(notice) for notice in notices[:_MOST_LISTED]]}
