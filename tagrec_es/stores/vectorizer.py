"""Supplies the vectors of the posts that a store is about to write."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from tagrec_es.errors import EncoderError
from tagrec_es.meaning import vectors
from tagrec_es.meaning.encoder import Encoder
from tagrec_es.post import Post
from tagrec_es.schema.analysis import Analysis, EncoderId
from tagrec_es.schema.changes import Outcome
from tagrec_es.schema.ids import id_of, short_id
from tagrec_es.stores.retrying import untimed

StoredVectors = Callable[[Collection[int]], Mapping[int, bytes]]
"""Returns the vectors that some posts have now, by the posts' short ids."""

_TEXTS_BETWEEN_REPORTS = 128


class Vectorizer:
    """Serves one `add`, `sync` or `reindex`. It encodes only the posts whose title or text is new.

    If the model cannot be had, the posts get no vector and the error is kept for the end of the call. So the
    posts are stored all the same, and a missing model never keeps a post from becoming private.
    """

    def __init__(self, source: str | None = None, encoded: Callable[[int], object] = lambda _: None) -> None:
        """`source` is the setting `encoder`. `encoded` is told now and then how many posts are prepared."""
        self.error: EncoderError | None = None
        """Why the model could not be had."""
        self._source = source
        self._report = encoded
        self._posts = 0
        self.is_reporting = False
        """Whether the latest batch had texts to encode. The caller then leaves the progress to `encoded`."""

    def vectors(
        self, model: EncoderId | None, posts: Sequence[Post], stored: StoredVectors, *, encodes: bool = True
    ) -> dict[bytes, bytes]:
        """Return the vectors of some posts in the stored form, by their checksums.

        Unless it `encodes`, only those that are `stored` come back.
        """
        if model is None:
            return {}
        ids = {short_id(id_of(post)) for post in posts}
        known = {vectors.checksum_in(vector): vector for vector in stored(ids).values()}
        if not encodes:
            return known
        texts = filter(None, (vectors.post_text(post.title, post.text) for post in posts))
        new = {key: text for text in texts if (key := vectors.checksum(model, text)) not in known}
        self.is_reporting = bool(new)
        with untimed():
            known |= zip(new, self._encode(model, list(new.values())), strict=False)
        self._posts += len(posts)
        return known

    def _encode(self, model: EncoderId, texts: Sequence[str]) -> list[bytes]:
        encoder = Encoder(model, self._source)
        packed: list[bytes] = []
        while len(packed) < len(texts) and not self.error:
            some = texts[len(packed) : len(packed) + _TEXTS_BETWEEN_REPORTS]
            try:
                packed += (
                    vectors.pack(model, *pair) for pair in zip(some, encoder.encode(some), strict=True)
                )
            except EncoderError as error:
                self.error = error
            self._report(self._posts + len(packed))
        return packed


def has_new_text(outcome: Outcome) -> bool:
    """Return whether a write stored a title or a text that its post did not have before."""
    before, after = outcome.before, outcome.after
    text = vectors.post_text(after.title, after.text) if after else ""
    return bool(text) and (before is None or text != vectors.post_text(before.title, before.text))


def vectors_missing(posts: int) -> list[str]:
    """Return the problem that `status` reports if some posts were stored while the model could not be had."""
    lack = "1 post lacks its vector" if posts == 1 else f"{posts:,} posts lack their vectors"
    return [f"{lack}: add the posts again, or run `tagrec-es reindex`"] if posts else []


def model_named(name: str | None) -> EncoderId | None:
    """Return what a new store records about the setting `encoder`. The model is loaded to learn that."""
    with untimed():
        return Encoder.named(name).id if name else None


def analysis_after(old: Analysis, layout: Mapping[str, Any]) -> Analysis:
    """Return the analysis of a namespace that is rebuilt with some changes to its layout."""
    model = model_named(layout["encoder"]) if "encoder" in layout else old.encoder
    return Analysis.of(layout.get("language", old.language), model)
