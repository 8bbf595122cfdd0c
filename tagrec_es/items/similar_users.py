"""Finds the people whose public posts are most like one user's.

A person is a TF-IDF vector of the items, tags, sites and words of their newest posts. The user's weightiest
terms lead to some candidates, who are ranked by their cosine with the user. A candidate counts for less if
they have few posts, have stopped posting, have far more posts than the others, or tag as the whole site does.

The snapshot's lists by user also hold reactions, so no score, cut or tie here goes by those lists' lengths.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from statistics import median_low
from typing import NamedTuple

import numpy as np

from tagrec_es import ranking
from tagrec_es.items.learned.tf_idf import idf
from tagrec_es.items.listing import visible
from tagrec_es.items.shared_words import SharedWords
from tagrec_es.items.vocabulary import HashedVocabulary
from tagrec_es.post import Post, tag_key
from tagrec_es.results import Reason, SimilarUser, marked_public
from tagrec_es.schema.analysis import Analyzer
from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.links import canonical_item
from tagrec_es.schema.records import POST
from tagrec_es.schema.sites import site_hash, sites_to_search
from tagrec_es.snapshot.arrays import (
    CooMatrix,
    CooPairs,
    Floats,
    Ints,
    is_in_sorted,
    look_up,
    sum_by_key,
    unique_inverse,
)
from tagrec_es.snapshot.columns import DAY
from tagrec_es.snapshot.lists import CsrLists, IdMap
from tagrec_es.snapshot.snapshot import Snapshot
from tagrec_es.snapshot.views import Views
from tagrec_es.stores.protocol import Store

_POSTS = 100
"""A person is described by this many of their newest posts."""
_POST_TERMS = 30
"""This many of a post's terms in each field are read."""
_MOST_POSTS = 0.8
"""A site or a word that is on more than this share of all posts is ignored."""
_TERMS = 20
"""This many of the user's terms in each field lead to candidates."""
_DEPTH = 100
"""Each of those terms leads to the people of this many of its newest posts."""
_CANDIDATES = 50
"""This many people are compared in full, or `limit` if that is more, which bounds the work."""
_COMMON = 0.25
"""No tag counts as being on more than this share of the posts, so that a flood of it hides nobody."""
_PADDING = 2
"""The score of a person with this many posts is half of their cosine."""
_QUIET = 60 * DAY
"""A person's score halves when their last post is this much older than those of the active candidates."""
_FEW_POSTS = 20
"""An account with this many posts is never too busy."""
_LEAST_COSINE = 0.01
"""A stray match has a lower cosine than this, and so has a far too busy account after its discount."""
_REASONS = 2


class Field(NamedTuple):
    """One kind of term, such as words. A term is given as its index in the snapshot."""

    weight: float
    ids: IdMap
    posts: CsrLists
    """The posts of each term."""
    uses: Callable[[Ints], CooPairs]
    """Returns some posts × their terms."""
    aliases: Callable[[Ints], CooPairs] | None = None
    """Returns some terms × themselves and their aliases, if the field has any."""

    def forms(self, terms: Ints) -> CooPairs:
        """Return some terms × the keys under which their posts are listed."""
        return self.aliases(terms) if self.aliases else CooPairs(np.arange(len(terms)), terms)

    def counts(self, people: CooPairs) -> CooMatrix:
        """Turn people × posts into people × how many of those posts have each term."""
        uses = self.uses(people.column)
        return CooPairs(people.row.take(uses.row), uses.column).counted()

    def frequencies(self, terms: Ints) -> Ints:
        """Return how many of the site's posts have each of some terms."""
        if not self.aliases:
            return self.posts.lengths(terms)
        distinct, positions = unique_inverse(terms, len(self.ids))
        rows, keys = self.aliases(distinct)
        return np.bincount(rows, self.posts.lengths(keys)).take(positions)

    def vectors(self, people: CooPairs, post_count: int) -> CooMatrix:
        """Turn people × posts into people × the weights of their terms."""
        rows, terms, counts = self.counts(people)
        rarity = idf(self.frequencies(terms), post_count)
        return CooMatrix(rows, terms, self.weight * (1 + np.log(counts)) * rarity)

    def best(self, terms: Ints, weights: Floats, limit: int) -> Ints:
        """Return the positions of the weightiest of some terms."""
        return np.lexsort((self.ids.ids.take(terms), -ranking.round_scores(weights)))[:limit]

    def newest_users(self, terms: Ints, user_of: Ints) -> CooMatrix:
        """Count some terms' newest posts by user. If most are one account's, look behind those too."""
        rows, keys = self.forms(terms)
        parts = [self.posts.gather(keys, _DEPTH).map_columns(user_of)]
        counts = parts[0].counted()
        is_flood = counts.value > _DEPTH / 2
        for row, account in zip(counts.row[is_flood], counts.column[is_flood], strict=True):
            users = user_of.take(self.posts.gather(keys[[row]]).column[:-_DEPTH])
            others = users[users != account][-_DEPTH:]
            parts.append(CooPairs(np.full(len(others), row), others))
        found = CooPairs.joined(*parts)
        return CooPairs(rows.take(found.row), found.column).counted()


class Neighbour(NamedTuple):
    """A person who is like the user."""

    score: float
    posts: Ints
    """All their public posts, oldest first."""
    shared: dict[str, int]
    """The weightiest term that they share with the user, in each field that has one."""


def similar_users(
    views: Views, analyzer: Analyzer, vocabulary: HashedVocabulary, user: str, limit: int
) -> list[SimilarUser]:
    """Return the people who are most like a user, as `Recommender.similar_users` describes."""
    search = Search(views.current(catch_up=True).snapshot, vocabulary, short_hash(user))
    return _Explainer(search, views.store, analyzer).results(search.neighbours(limit))


class Search:
    """Compares one user, given by their hash, with the other people of a snapshot."""

    def __init__(self, snapshot: Snapshot, vocabulary: HashedVocabulary, user: int) -> None:
        self.snapshot, self.vocabulary, self.user = snapshot, vocabulary, snapshot.users.get(user)
        self.fields = _fields(snapshot, vocabulary)
        self.posts = snapshot.posts_by(self.user)
        self.vectors = self._vectors(CsrLists.of(np.array([len(self.posts)]), self.posts))

    def neighbours(self, limit: int) -> list[Neighbour]:
        """Return the people who are most like the user, best first."""
        snapshot = self.snapshot
        if not len(users := self._candidates(max(limit, _CANDIDATES))):
            return []
        rows = snapshot.by_user.gather(users)
        rows = rows.where(snapshot.kind.take(rows.column) == POST)
        posts = CsrLists.of(np.bincount(rows.row), rows.column)
        cosines, products = self._compare(posts)

        sizes, last = posts.sizes, snapshot.time.take(posts.last(np.arange(len(users))))
        too_many = max(2 * _high(np.concatenate([sizes, [len(self.posts)]])), 2 * len(self.posts), _FEW_POSTS)
        cosines *= np.minimum(too_many / sizes, 1) ** 2
        silence = np.maximum(_high(last) - last, 0)
        scores = ranking.round_scores(cosines * sizes / (sizes + _PADDING) / (1 + silence / _QUIET))
        order = ranking.order(scores, last, snapshot.users.ids.take(users))
        return [
            Neighbour(float(scores[row]), posts[row], dict(self._weightiest(products, row)))
            for row in order[cosines.take(order) >= _LEAST_COSINE][:limit].tolist()
        ]

    def _vectors(self, posts: CsrLists) -> dict[str, CooMatrix]:
        """Describe some people in each field, given their posts."""
        newest = _newest(posts)
        return {name: field.vectors(newest, self.snapshot.post_count) for name, field in self.fields.items()}

    def _candidates(self, limit: int) -> Ints:
        """Return the people who have lately used the most of the user's weightiest terms."""
        snapshot, found, votes = self.snapshot, [], []
        for name, (_, terms, weights) in self.vectors.items():
            best = self.fields[name].best(terms, weights, _TERMS)
            rows, users, counts = self.fields[name].newest_users(terms[best], snapshot.user)
            found.append(users)
            votes.append(weights[best].take(rows) ** 2 * (1 + np.log(counts)))
        users, sums = sum_by_key(np.concatenate(found), np.concatenate(votes), len(snapshot.users))
        users = users.take(np.lexsort((snapshot.users.ids.take(users), -ranking.round_scores(sums))))
        return users.compress(users != self.user)[:limit]

    def _compare(self, posts: CsrLists) -> tuple[Floats, dict[str, CooMatrix]]:
        """Return some people's cosines with the user, and in each field what each shared term adds."""
        (dots, squares), products = np.zeros((2, len(posts.sizes))), {}
        for name, (rows, terms, weights) in self._vectors(posts).items():
            own = self.vectors[name]
            added = weights * look_up(own.column, own.value, terms, len(self.fields[name].ids))
            dots += np.bincount(rows, added, len(dots)) * (self._distinctness(posts) if name == "tag" else 1)
            squares += np.bincount(rows, weights**2, len(dots))
            products[name] = CooMatrix._make(part[added > 0] for part in (rows, terms, added))
        own_square = sum(np.square(own.value).sum() for own in self.vectors.values())
        return dots / np.sqrt(squares * own_square), products

    def _distinctness(self, posts: CsrLists) -> Floats:
        """Return how far some people's tags differ from the whole site's, from 0 to 1.

        An account that copies others has the site's own mix of tags, which is near to everybody's. The
        measure is the squared Kullback–Leibler divergence, as if each post had the usual number of tags.
        """
        field, newest, people = self.fields["tag"], _newest(posts), len(posts.sizes)
        rows, tags, counts = field.counts(newest)
        if not len(rows):
            return np.zeros(people)
        totals = np.bincount(rows, counts, people)
        usual = max(np.median((totals / np.bincount(newest.row))[totals > 0]), 1)
        shares, on_site = counts / totals.take(rows), field.frequencies(tags) / self.snapshot.post_count
        divergence = np.bincount(rows, shares * np.log(usual * shares / np.minimum(on_site, _COMMON)), people)
        return np.clip(divergence.astype(np.float64), 0, 1) ** 2

    def _weightiest(self, products: Mapping[str, CooMatrix], row: int) -> Iterator[tuple[str, int]]:
        for name, (rows, terms, added) in products.items():
            if len(shared := terms[is_theirs := rows == row]):
                yield name, int(shared[self.fields[name].best(shared, added[is_theirs], 1)[0]])


def _fields(snapshot: Snapshot, vocabulary: HashedVocabulary) -> dict[str, Field]:
    def items(posts: Ints) -> CooPairs:
        return CooPairs(np.arange(len(posts)), snapshot.item.take(posts))

    def tags(posts: Ints) -> CooPairs:
        uses = snapshot.tags_of.gather(posts, _POST_TERMS)
        if not vocabulary:
            return uses
        distinct, positions = unique_inverse(uses.column, len(snapshot.tags))
        listed = vocabulary.indices(snapshot, snapshot.tags.ids.take(distinct)).take(positions)
        return CooPairs(*CooPairs(uses.row, listed).where(listed >= 0).counted()[:2])

    def tag_forms(tags: Ints) -> CooPairs:
        rows, hashes = vocabulary.forms(snapshot.tags.ids.take(tags))
        return CooPairs(rows, snapshot.tags.find(hashes))

    def telling(ids: IdMap, terms_of: CsrLists, posts_of: CsrLists) -> Field:
        """Make a field without the terms that nearly all posts have, such as the site's own host."""

        def uses(posts: Ints) -> CooPairs:
            found = terms_of.gather(posts, _POST_TERMS)
            return found.where(posts_of.lengths(found.column) <= _MOST_POSTS * snapshot.post_count)

        return Field(0.5, ids, posts_of, uses)

    return {
        "item": Field(1, snapshot.items, snapshot.posts_of, items),
        "tag": Field(1.5, snapshot.tags, snapshot.by_tag, tags, tag_forms if vocabulary else None),
        "site": telling(snapshot.facets, snapshot.facets_of, snapshot.by_facet),
        "word": telling(snapshot.words, snapshot.words_of, snapshot.by_word),
    }


def _newest(posts: CsrLists) -> CooPairs:
    return posts.gather(np.arange(len(posts.sizes)), _POSTS)


def _high(values: Ints | Floats) -> float:
    """Return the median of the nine highest values, which no one account can move far."""
    return float(median_low(np.sort(values)[-9:]))


class _Explainer:
    """Reads the neighbours' names from the store, and says what each has in common with the user."""

    def __init__(self, search: Search, store: Store, analyzer: Analyzer) -> None:
        self._search, self._snapshot, self._store = search, search.snapshot, store
        self._words = SharedWords(analyzer, search.vocabulary)
        self._items = np.sort(self._snapshot.item.take(search.posts))
        self._sites = set(self._snapshot.facets.ids.take(search.vectors["site"].column).tolist())

    def results(self, neighbours: list[Neighbour]) -> list[SimilarUser]:
        """Describe some neighbours, but for any whose posts have just gone or for whom there is no reason."""
        examples, results = list(map(self._examples, neighbours)), []
        stored = visible(self._store.fetch({id_ for ids in examples for id_ in ids.values()}), None)
        for neighbour, ids in zip(neighbours, examples, strict=True):
            if not all(id_ in stored for id_ in ids.values()):
                continue
            if reasons := tuple(map(marked_public, islice(self._reasons(neighbour, ids, stored), _REASONS))):
                results.append(SimilarUser(stored[ids["name"]].user, neighbour.score, reasons))
        return results

    def _examples(self, neighbour: Neighbour) -> dict[str, int]:
        """Return the ids of the posts that give a neighbour's name, and their shared site and word."""
        posts = {"name": neighbour.posts[-1]}
        for name in neighbour.shared.keys() & {"site", "word"}:
            posts[name] = self._newest_with(name, neighbour.shared[name], neighbour.posts)
        return {name: int(self._snapshot.posts.ids[post]) for name, post in posts.items()}

    def _newest_with(self, field: str, term: int, posts: Ints) -> int:
        rows, terms = self._search.fields[field].uses(posts := posts[-_POSTS:])
        return int(posts[rows[terms == term][-1]])

    def _reasons(
        self, neighbour: Neighbour, ids: Mapping[str, int], stored: Mapping[int, Post]
    ) -> Iterator[Reason]:
        snapshot, shared, tag = self._snapshot, neighbour.shared, ""
        if items := int(is_in_sorted(snapshot.item.take(neighbour.posts), self._items).sum()):
            yield Reason("common-items", items)
        if "tag" in shared:
            tag, keys = self._spelling(shared["tag"]), self._search.fields["tag"].forms
            posts = snapshot.by_tag.gather(keys(np.array([shared["tag"]])).column).column
            theirs = posts[snapshot.user.take(posts) == snapshot.user[neighbour.posts[0]]]
            yield Reason("common-tag", len(np.unique(theirs)), tag)
        if "site" in shared and (host := self._host(stored[ids["site"]])):
            yield Reason("common-site", subject=host)
        if "word" in shared:
            word, listed = self._word(shared["word"], ids["word"], stored), self._search.vocabulary.source
            if (key := tag_key(word)) != tag_key(tag) or not word:
                yield Reason("common-word", subject="" if listed.resolve(key) in listed.blocked else word)

    def _spelling(self, tag: int) -> str:
        """Return a tag as the user last spelt it, or by its listed name if they gave an alias."""
        snapshot, post = self._snapshot, self._newest_with("tag", tag, self._search.posts)
        keys = self._search.fields["tag"].forms(np.array([tag])).column
        use = snapshot.spellings_of[post][is_in_sorted(snapshot.tags_of[post], np.sort(keys))][0]
        return self._search.vocabulary.shown([snapshot.tag_table.spelling(int(use))])[0]

    def _host(self, post: Post) -> str:
        """Return the narrowest host or domain of a post's link from which the user has saved one too."""
        hosts = [site for site in sites_to_search(canonical_item(post.url or post.item)) if "/" not in site]
        return next((host for host in reversed(hosts) if site_hash(host) in self._sites), "")

    def _word(self, word: int, id_: int, stored: Mapping[int, Post]) -> str:
        """Return a word as a post writes it. The post's text is fetched only if its title lacks the word."""
        terms = [int(self._snapshot.words.ids[word])]
        titled = replace(stored[id_], text="", tags=(), private_tags=())
        if name := self._words.name(terms, titled, titled):
            return name
        whole = visible(self._store.fetch([id_], whole=True), None).get(id_, titled)
        return self._words.name(terms, whole, whole)
