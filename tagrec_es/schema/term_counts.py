"""A post's terms as bytes: the hash of each distinct term with its count, in the order of the text."""

from __future__ import annotations

import struct
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain, islice
from zlib import crc32

import numpy as np

TERM_COUNT = np.dtype([("term", "<u4"), ("count", "<u2")])
"""One entry. Its six bytes need no padding in base64, so the values of many posts can be decoded as one."""

HIT_TERMS = 128
"""A hit carries this many of its post's first distinct terms."""


def term_hash(term: str) -> int:
    """Return the hash under which a term is listed."""
    return crc32(term.encode())


def counted(terms: Sequence[str]) -> Mapping[str, int]:
    """Return how often each of some terms occurs."""
    counts = dict.fromkeys(terms, 1)  # This is much quicker than a `Counter`, and few titles repeat a term.
    return counts if len(counts) == len(terms) else Counter(terms)


def packed(counts: Mapping[str, int], limit: int | None = None) -> bytes:
    """Return the entries of some counted terms, or of the first `limit` of them."""
    hashes = list(map(crc32, map(str.encode, islice(counts, limit))))
    return struct.pack(
        "<" + "IH" * len(hashes), *chain.from_iterable(zip(hashes, counts.values(), strict=False))
    )
