"""What an encoder says about a post: the tags whose names are near it, and how near the fetched posts are.

Every product here is taken row by row with `vecdot` or `einsum`. So a tag's cosine does not depend on the
other rows of its matrix, and BLAS wakes no threads.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from tagrec_es.meaning import vectors as stored_vectors
from tagrec_es.schema.records import PostRecord
from tagrec_es.schema.retrieval import CommonTags, PostVectors, Retrieval
from tagrec_es.tags.learned.evidence import TagEvidence
from tagrec_es.tags.learned.people import shared_tags
from tagrec_es.tags.learned.post_features import NamedFeatures
from tagrec_es.tags.learned.ridge import ridge_weights
from tagrec_es.tags.name_vectors import NameVectors, Vectors
from tagrec_es.tags.query import TagQuery

COMMON_NAMES = 500
"""How many of the commonest public tags are compared with every post, and how many of the user's own."""
_NEAREST = 10
_COMMUNITY_POSTS, _PERSONAL_POSTS, _NEWEST_POSTS = 40, 20, 10
_CLOSE_NAME = 0.2
"""A name is close to a post if it is this much nearer than unrelated words. A vague title is near to all."""
_SIMILAR_POST = 0.5
"""Two posts are close in meaning from this similarity on."""


@dataclass(frozen=True, slots=True)
class NearNames:
    """The post's vector, and how near it is to the tags that every post is compared with."""

    vector: Vectors
    names: NameVectors
    similarities: Vectors
    """The similarities of those tags and of a few unrelated words, lowest first."""
    unrelated: float
    """The mean similarity of those words."""
    close: Sequence[str]
    """The nearest of the tags that are close to the post."""


@dataclass(frozen=True, slots=True)
class Meaning:
    """The vectors of a post, of its candidate tags and of some of the fetched posts."""

    near: NearNames
    positions: Mapping[str, int]
    """The row of each candidate in the next two arrays."""
    tag_vectors: Vectors
    tag_similarities: Vectors
    """The similarity to the post of each tag's name, or of an alias or its description if that is higher."""
    posts: Sequence[PostRecord]
    post_vectors: Vectors
    post_similarities: Vectors

    def is_close(self, key: str) -> bool:
        """Return whether a tag's name or description is close in meaning to the post."""
        return bool(self.tag_similarities[self.positions[key]] >= self.near.unrelated + _CLOSE_NAME)

    def similar_posts(self) -> list[PostRecord]:
        """Return the fetched posts that have a similar meaning."""
        return [self.posts[row] for row in np.flatnonzero(self.post_similarities >= _SIMILAR_POST).tolist()]

    def features(self, keys: Sequence[str]) -> NamedFeatures:
        """Yield how near the post is to the names of some candidates, and to the posts that carry them."""
        rows, similarity = [self.positions[key] for key in keys], self.near.names.similarity
        to_post, reference = self.tag_similarities.take(rows), self.near.similarities
        yield "name_deviations", (to_post - reference.mean()) / (reference.std() + 0.01)
        yield "name_rank", len(reference) - np.searchsorted(reference, to_post, "right")
        if not self.posts:
            return
        has_tag, row_of = np.zeros((len(keys), len(self.posts))), {key: row for row, key in enumerate(keys)}
        for column, post in enumerate(self.posts):
            for key in row_of.keys() & post.tags:
                has_tag[row_of[key], column] = 1
        between_posts = similarity(np.vecdot(self.post_vectors[:, None], self.post_vectors))
        yield "meaning_ridge", np.vecdot(has_tag, ridge_weights(between_posts, self.post_similarities))
        # Some names are near every post of a site, and some say nothing about the posts that carry them.
        to_posts = similarity(np.vecdot(self.tag_vectors.take(rows, axis=0)[:, None], self.post_vectors))
        counts = has_tag.sum(axis=1)
        yield "name_over_posts", to_post - to_posts.mean(axis=1)
        yield "name_fits_posts", np.vecdot(has_tag, to_posts) / np.where(counts > 0, counts, np.nan)


def post_vector(query: TagQuery) -> Vectors | None:
    """Encode the post. Return None if there is no encoder, or the post has no title and no text."""
    text = query.vectors and stored_vectors.post_text(query.title, query.text)
    return query.vectors.encoder.encode([text])[0] if query.vectors and text else None


def fetch_near_names(query: TagQuery, vector: Vectors | None) -> Retrieval[NearNames | None]:
    """Compare the post with the commonest tags that the user can see, and with the listed ones."""
    if vector is None or not vector.any() or (names := query.vectors) is None:
        return None
    [common] = yield [CommonTags(query.user, "", COMMON_NAMES, by_people=True)]
    listed = (index.compared for index in query.lists)
    keys = list(dict.fromkeys(chain(shared_tags(common.people), common.own, *listed)))
    similarities = _similarities(query, names, keys, vector) if keys else np.zeros(0, np.float32)
    # The unrelated words keep a tag's rank and deviation meaningful where there are only a few tags.
    unrelated = names.similarity(np.vecdot(names.unrelated, vector))
    reference = np.sort(np.concatenate([similarities, unrelated]))
    rows = np.flatnonzero(similarities >= unrelated.mean() + _CLOSE_NAME)
    nearest_first = map(keys.__getitem__, rows[np.argsort(-similarities[rows], kind="stable")].tolist())
    close = list(map(query.filters.aliases.resolve, query.best(nearest_first, _NEAREST)))
    return NearNames(vector, names, reference, float(unrelated.mean()), close)


def fetch_post_vectors(
    query: TagQuery, evidence: TagEvidence, near: NearNames | None
) -> Retrieval[list[tuple[PostRecord, bytes]]]:
    """Fetch the stored vectors of the best hits and of the user's newest posts."""
    community, personal = evidence.matches.community[:_COMMUNITY_POSTS], evidence.matches.personal
    hits = chain(community, islice(personal, _PERSONAL_POSTS + _COMMUNITY_POSTS - len(community)))
    posts = {post.id: post for post in chain((hit.record for hit in hits), evidence.history[:_NEWEST_POSTS])}
    if not (near and posts):
        return []
    [found] = yield [PostVectors(query.user, posts.keys())]
    return [(post, found[id_]) for id_, post in posts.items() if id_ in found]


def meaning_of(
    query: TagQuery, near: NearNames, keys: Sequence[str], posts: Sequence[tuple[PostRecord, bytes]]
) -> Meaning:
    """Compare the post with some candidates, of which there must be at least one, and with some posts."""
    names, vector = near.names, near.vector
    matrix = stored_vectors.matrix([stored for _, stored in posts]).reshape(-1 if posts else 0, len(vector))
    return Meaning(
        near,
        {key: row for row, key in enumerate(keys)},
        names.matrix(keys),
        _similarities(query, names, keys, vector),
        [post for post, _ in posts],
        matrix,
        names.similarity(np.vecdot(matrix, vector)),
    )


def _similarities(query: TagQuery, names: NameVectors, keys: Sequence[str], vector: Vectors) -> Vectors:
    cosines = np.vecdot(names.matrix(keys), vector)
    for texts in (index.texts for index in query.lists if index.texts):
        if pairs := [(row, text) for row, key in enumerate(keys) for text in texts.get(key, ())]:
            rows, its_texts = zip(*pairs, strict=True)
            np.maximum.at(cosines, list(rows), np.vecdot(names.matrix(its_texts), vector))
    return names.similarity(cosines)
