"""A post's vector as a store keeps it: a checksum, and then one signed byte for each dimension.

The checksum covers the model and the text. So a vector is reused for exactly as long as both stay the same,
and no write can leave a post with the vector of an earlier text or of another model.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from tagrec_es.post import Post
from tagrec_es.schema.analysis import EncoderId

_CHECKSUM_BYTES = 8
_MAX_CHARACTERS = 1_500
"""This is more than the tokens that an encoder reads."""


def post_text(title: str, text: str) -> str:
    """Return the text that stands for a post. A post for which it is empty has no vector."""
    return " ".join(f"{title[:_MAX_CHARACTERS]} {text[:_MAX_CHARACTERS]}".split())[:_MAX_CHARACTERS]


def checksum(model: EncoderId, text: str) -> bytes:
    """Return the bytes with which the stored vector of a text starts."""
    return blake2b(f"{model.checksum}{text}".encode(), digest_size=_CHECKSUM_BYTES).digest()


def checksum_in(stored: bytes) -> bytes:
    """Return the checksum of a stored vector."""
    return stored[:_CHECKSUM_BYTES]


def pack(model: EncoderId, text: str, vector: NDArray[np.float32]) -> bytes:
    """Return a text's vector in the stored form."""
    values: NDArray[np.int8] = np.rint(vector * (127 / (np.abs(vector).max() or 1))).astype(np.int8)
    return checksum(model, text) + values.tobytes()


def matrix(stored: Collection[bytes]) -> NDArray[np.float32]:
    """Return some stored vectors as rows of length 1. A vector of zeros stays as it is."""
    if not stored:
        return np.zeros((0, 0), np.float32)
    values = np.frombuffer(b"".join(stored), np.int8).reshape(len(stored), -1)
    rows = values[:, _CHECKSUM_BYTES:].astype(np.float32)
    rows /= np.sqrt(np.einsum("ij,ij->i", rows, rows)).clip(1)[:, None]
    return rows


def vector_of(
    post: Post, model: EncoderId | None, made: Mapping[bytes, bytes], stored: bytes | None
) -> bytes | None:
    """Return the vector to store with a post: one of those `made`, which come by checksum, or the stored one.

    The result is None if the post needs no vector, and empty if it lacks one.
    """
    if model is None or not (text := post_text(post.title, post.text)):
        return None
    wanted = checksum(model, text)
    return stored if stored and checksum_in(stored) == wanted else made.get(wanted, b"")
