"""Cuts a stream of posts into batches that are bounded by count and by size."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from tagrec_es.post import Post

_POSTS = 2_000
_CHARACTERS = 1_500_000


def batched(posts: Iterable[Post]) -> Iterator[list[Post]]:
    """Never reads a post beyond the batch that it is about to yield."""
    batch: list[Post] = []
    characters = 0
    for post in posts:
        batch.append(post)
        characters += len(post.item) + len(post.title) + len(post.text) + 4 * sum(map(len, post.tags))
        if len(batch) == _POSTS or characters > _CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
