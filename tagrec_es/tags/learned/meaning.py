"""What an encoder says about a post: the tags whose names are near it, and how near the fetched posts are.

Every product here is taken row by row with `vecdot` or `einsum`. So a tag's cosine does not depend on the
other rows of its matrix, and BLAS wakes no threads.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tagrec_es.meaning import vectors as stored_vectors
from tagrec_es.schema.records import PostRecord
from tagrec_es.schema.retrieval import CommonTags, PostVectors, Retrieval
from tagrec_es.tags.learned.evidence import TagEvidence
from tagrec_es.tags.learned.people import shared_tags
from tagrec_es.tags.name_vectors import NameVectors, Vectors
from tagrec_es.tags.query import TagQuery

COMMON_NAMES = 500
"""How many of the commonest public tags are compared with every post, and how many of the user's own."""
_NEAREST = 10
_COMMUNITY_POSTS, _PERSONAL_POSTS, _NEWEST_POSTS = 40, 20, 10
_RIDGE = 1.0
_CLOSE_NAME = 0.2
"""A name is close to a post if it is this much nearer than unrelated words. A vague title is near to all."""
_SIMILAR_POST = 0.5
"""Two posts are close in meaning from this similarity on."""

_OF_THE_NAMES = "name_similarity name_gap name_rank name_deviations name_top"
_OF_THE_POSTS = """
    vote_soft vote_sharp vote_ridge post_best post_gap post_top centroid centroid_gap
    name_near_posts name_over_posts name_fits_posts
"""
MEANING_FEATURES = tuple((_OF_THE_NAMES + _OF_THE_POSTS).split())


@dataclass(frozen=True, slots=True)
class NearNames:
    """The post's vector, and how near it is to the tags that every post is compared with."""

    vector: Vectors
    names: NameVectors
    similarities: Vectors
    """The similarities of those tags and of a few unrelated words, lowest first."""
    unrelated: float
    """The mean similarity of those words."""
    nearest: Sequence[str]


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

    def has_close_match(self) -> bool:
        """Return whether any candidate or fetched post is close in meaning to the post."""
        return any(map(self.is_close, self.positions)) or bool(self.similar_posts())

    def similar_posts(self) -> list[PostRecord]:
        """Return the fetched posts that have a similar meaning."""
        return [self.posts[row] for row in np.flatnonzero(self.post_similarities >= _SIMILAR_POST).tolist()]

    def features(self) -> Iterator[tuple[str, ArrayLike]]:
        """Yield the features in `MEANING_FEATURES` for every candidate."""
        similarities, reference = self.tag_similarities, self.near.similarities
        yield "name_similarity", similarities
        yield "name_gap", reference[-1] - similarities
        yield "name_rank", len(reference) - np.searchsorted(reference, similarities, "right")
        yield "name_deviations", (similarities - reference.mean()) / (reference.std() + 0.01)
        yield "name_top", float(reference[-1])
        if self.posts:
            yield from _post_features(self)
        else:
            yield from ((name, np.nan) for name in _OF_THE_POSTS.split())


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
    nearest_first = map(keys.__getitem__, np.argsort(-similarities, kind="stable").tolist())
    # The unrelated words keep a tag's rank and deviation meaningful where there are only a few tags.
    unrelated = names.similarity(np.vecdot(names.unrelated, vector))
    reference = np.sort(np.concatenate([similarities, unrelated]))
    nearest = list(map(query.filters.aliases.resolve, query.best(nearest_first, _NEAREST)))
    return NearNames(vector, names, reference, float(unrelated.mean()), nearest)


def fetch_post_vectors(
    query: TagQuery, evidence: TagEvidence, near: NearNames | None
) -> Retrieval[list[tuple[PostRecord, bytes]]]:
    """Fetch the stored vectors of the best hits and of the user's newest posts."""
    community, personal = evidence.matches.community[:_COMMUNITY_POSTS], evidence.matches.personal
    hits = chain(community, islice(personal, _PERSONAL_POSTS if community else None))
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


def _post_features(meaning: Meaning) -> Iterator[tuple[str, ArrayLike]]:
    """Yield the votes of the fetched posts, and how each tag's name relates to those posts."""
    similarity, to_query = meaning.near.names.similarity, meaning.post_similarities
    has_tag = np.zeros((len(meaning.positions), len(meaning.posts)), np.float32)
    cells = [
        meaning.positions[key] * len(meaning.posts) + column
        for column, post in enumerate(meaning.posts)
        for key in post.tags
        if key in meaning.positions
    ]
    has_tag.put(cells, 1)
    counts = has_tag.sum(axis=1)
    counts[counts == 0] = np.nan  # A tag that is on none of the posts has no mean.
    between_posts = similarity(np.vecdot(meaning.post_vectors[:, None], meaning.post_vectors))
    to_names = similarity(np.vecdot(meaning.tag_vectors[:, None], meaning.post_vectors))
    soft, top = _softmax(to_query / 0.1), float(to_query.max())

    yield "vote_soft", np.vecdot(has_tag, soft)
    yield "vote_sharp", np.vecdot(has_tag, _softmax(to_query / 0.04))
    yield "vote_ridge", np.vecdot(has_tag, _ridge_weights(between_posts, to_query))
    best = np.fmax.reduce(np.where(has_tag, to_query, np.nan), axis=1)
    yield "post_best", best
    yield "post_gap", top - best
    yield "post_top", top
    # This is the cosine of the post and the mean of the tag's posts.
    squared_length = np.vecdot(np.vecdot(has_tag[:, None], between_posts), has_tag)
    centroid = np.vecdot(has_tag, to_query) / np.sqrt(np.where(counts > 0, np.abs(squared_length), np.nan))
    yield "centroid", centroid
    yield "centroid_gap", np.fmax.reduce(centroid) - centroid
    yield "name_near_posts", np.vecdot(to_names, soft)
    # Some names are near every post of a site, and some say nothing about the posts that carry them.
    yield "name_over_posts", meaning.tag_similarities - to_names.mean(axis=1)
    yield "name_fits_posts", np.vecdot(has_tag, to_names) / counts


def _ridge_weights(between_posts: Vectors, to_query: Vectors) -> NDArray[np.float64]:
    """Return each post's weight in a ridge regression, with an intercept, from vectors to tags.

    Unlike in a vote, posts that are near each other share their weight.
    """
    means, count = between_posts.mean(axis=1, dtype=np.float64), len(to_query)
    centred = between_posts - means - means[:, None] + means.mean()
    weights = np.linalg.solve(
        centred + _RIDGE * np.eye(count), to_query - to_query.mean() - means + means.mean()
    )
    return np.asarray(weights + 1 / count)


def _softmax(values: Vectors) -> Vectors:
    weights = np.exp(values - values.max())
    return np.asarray(weights / weights.sum())
