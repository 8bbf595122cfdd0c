"""JSON Lines with `Post`'s field names: the form that loses nothing."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

import msgspec

from tagrec_es.post import Post

# JSON allows these bare, but a terminal obeys some and line-based tools split at others.
_UNSAFE = re.compile(r"[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def write(posts: Iterable[Post]) -> Iterator[str]:
    encode = msgspec.json.Encoder().encode
    for post in posts:
        yield _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", encode(post).decode()) + "\n"
