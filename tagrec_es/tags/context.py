"""What the tag methods prepare once for a namespace's list of tags and its encoder."""

from __future__ import annotations

from functools import lru_cache

from tagrec_es.meaning.encoder import Encoder
from tagrec_es.schema.analysis import Analyzer
from tagrec_es.tags.list_index import ListIndex
from tagrec_es.tags.name_vectors import NameVectors
from tagrec_es.tags.query import TagFilters
from tagrec_es.vocabulary import NO_VOCABULARY, Tag, Vocabulary

_ALLOW_LISTS = 4
_UNDESCRIBED = Tag("allowed")
"""An index reads only the descriptions and aliases of its tags, and an allowed tag has none."""


class TagContext:
    """Holds the index of the saved list, those of the last few `allow` lists, and the tags' vectors."""

    def __init__(
        self, analyzer: Analyzer, vocabulary: Vocabulary = NO_VOCABULARY, vectors: NameVectors | None = None
    ) -> None:
        self.analyzer = analyzer
        self.vocabulary = vocabulary
        self.vectors = vectors
        self._saved = ListIndex(
            {key: tag for key, tag in vocabulary.tags.items() if not tag.blocked}, analyzer
        )
        self.blocked = ListIndex({key: vocabulary.tags[key] for key in vocabulary.blocked}, analyzer)
        self._allowed = lru_cache(_ALLOW_LISTS)(
            lambda keys: ListIndex(dict.fromkeys(keys, _UNDESCRIBED), analyzer)
        )

    @classmethod
    def reusing(
        cls, before: TagContext | None, analyzer: Analyzer, vocabulary: Vocabulary, encoder: Encoder | None
    ) -> TagContext:
        """Return a context that keeps what still holds of an earlier one with the same analyzer."""
        if before is None or (before.vectors and before.vectors.encoder) != encoder:
            return cls(analyzer, vocabulary, NameVectors(encoder) if encoder else None)
        return before if before.vocabulary is vocabulary else cls(analyzer, vocabulary, before.vectors)

    def lists(self, filters: TagFilters) -> list[ListIndex]:
        """Return the saved list, and those allowed tags that it neither has nor rules out."""
        saved = self.vocabulary
        allowed = tuple(
            key for key in filters.allow or () if key and key not in saved.tags and not saved.closed
        )
        indexes = [self._saved, self._allowed(allowed)] if allowed else [self._saved]
        return [index for index in indexes if index.tags]

    def erase(self) -> None:
        """Drop every tag that came from a post or from a caller."""
        self._allowed.cache_clear()
        if self.vectors:
            self.vectors.clear()
