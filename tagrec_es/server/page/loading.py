"""Stores the posts of an uploaded export, or says what storing them would do."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from weakref import WeakKeyDictionary

from msgspec import Struct
from msgspec.structs import asdict

from tagrec_es.errors import EncoderError
from tagrec_es.post import ImportedPost, Post, with_privacy_of
from tagrec_es.reaction import Reaction
from tagrec_es.readers import Notice, Reading, bookmark_html, read_posts
from tagrec_es.readers.records import DateOrder
from tagrec_es.readers.sources import open_files
from tagrec_es.recommender import Recommender
from tagrec_es.results import AddResult
from tagrec_es.schema.links import canonical_item, listed_form
from tagrec_es.server.page.uploads import Upload

_MOST_LISTED = 100
_locks = WeakKeyDictionary[Recommender, threading.Lock]()
"""A load goes on when its connection is cut. The page's question about it waits here until it has ended."""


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
    """The file's name, how to read it, and whether to store only the posts that the store lacks."""

    name: str
    reading: ReadingOptions
    only_new: bool = False


class _StoredPosts:
    """Looks up the stored versions of a file's posts. It reads each user's posts once."""

    def __init__(self, recommender: Recommender) -> None:
        self.of_user = cache(lambda user: {canonical_item(one.item): one for one in recommender.posts(user)})

    def version_of(self, post: Post) -> Post | None:
        return self.of_user(post.user).get(canonical_item(post.item))


def compare(recommender: Recommender, request: LoadRequest, upload: Upload) -> dict[str, object]:
    """Say what a file holds and how the store differs from it, once no load is running. Nothing is stored.

    Returns:
        The report of `load`, counted as if every post were loaded. `private` then counts the posts that
        would be private, and `private_if_only_new` does so for the other choice. `hidden` and `published`
        count the stored posts that would become more private and less so. `lacks_extras` says whether the
        store lacks some of the file's reactions, or its list of tags.
    """
    with _lock_of(recommender):
        reading, stored = _read(request, upload), _StoredPosts(recommender)
        users: Counter[str] = Counter()
        counts = Counter(private=0, private_if_only_new=0, hidden=0, published=0)
        for post in reading:
            users[post.user] += 1
            before = stored.version_of(post) or post
            after = with_privacy_of(post, before) if isinstance(post, ImportedPost) else post
            counts["private"] += after.private
            counts["private_if_only_new"] += before.private
            counts["hidden"] += _shows_what_is_private_in(before, after)
            counts["published"] += _shows_what_is_private_in(after, before)
        owner = next(iter(users)) if len(users) == 1 else None
        # A dry run of `sync` counts the posts as `add` would. What it would also remove is of no interest.
        result = recommender.sync(iter(_read(request, upload)), user=owner, force=True, dry_run=True)
        report = _report(request, upload, reading, result, users, stored)
        return report | dict(counts) | {"lacks_extras": _lacks_extras(recommender, reading)}


def load(recommender: Recommender, request: LoadRequest, upload: Upload) -> dict[str, object]:
    """Read a file as `tagrec-es ingest` does, and report what became of its records.

    Returns:
        The counts of records and posts. `private` counts the file's posts that are now private in the store.
        `user` is the one with the most posts in the file, and `untagged` counts their posts without tags.
    """
    with _lock_of(recommender):
        reading, before, items = _read(request, upload), _StoredPosts(recommender), list[tuple[str, str]]()

        def wanted() -> Iterator[Post]:
            for post in reading:
                items.append((post.user, canonical_item(post.item)))
                if not (request.only_new and before.version_of(post)):
                    yield post

        result = _store(recommender, reading, wanted(), publishes=not request.only_new)
        after = _StoredPosts(recommender)
        private = sum(post.private for user, item in items if (post := after.of_user(user).get(item)))
        report = _report(request, upload, reading, result, Counter(user for user, _ in items), after)
        return report | {"private": private}


def _lock_of(recommender: Recommender) -> threading.Lock:
    return _locks.setdefault(recommender, threading.Lock())


def _shows_what_is_private_in(post: Post, other: Post) -> bool:
    return not post.private and with_privacy_of(post, other) != post


def _lacks_extras(recommender: Recommender, reading: Reading) -> bool:
    def keys(reactions: Iterable[Reaction]) -> set[tuple[str, str, str]]:
        return {(one.user, one.kind, listed_form(one.item)) for one in reactions}

    wanted = keys(reading.reactions)
    stored = keys(chain.from_iterable(map(recommender.reactions, {user for user, _, _ in wanted})))
    lacks_list = reading.vocabulary is not None and list(reading.vocabulary) != list(recommender.vocabulary())
    return lacks_list or not wanted <= stored


def _report(
    request: LoadRequest,
    upload: Upload,
    reading: Reading,
    result: AddResult,
    users: Counter[str],
    stored: _StoredPosts,
) -> dict[str, object]:
    user, counts = max(users, key=users.__getitem__, default=request.reading.user), reading.counts
    return {
        "is_bookmark_html": _is_bookmark_html(request, upload),
        "posts": counts.posts,
        "added": result.added,
        "replaced": result.replaced,
        "changed_meanwhile": result.skipped,
        "users": len(users),
        "reactions": len(reading.reactions),
        "has_vocabulary": reading.vocabulary is not None,
        "merged": counts.merged,
        "skipped": dict(counts.skipped),
        "unread": reading.unread[:_MOST_LISTED],
        "rejected": _listed(counts.rejected, reading.rejected),
        "warnings": _listed(counts.warnings, reading.warnings),
        "user": user,
        "untagged": sum(not post.tags for post in stored.of_user(user).values()) if user else 0,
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
