"""The embedded store's postings on disk, against a plain scan of the posts."""

import math
import random
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from tagrec_es import Post, Recommender, Settings, bm25
from tagrec_es.schema.arrival import arrival_of
from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.records import index_post
from tagrec_es.schema.retrieval import SimilarPosts, TermStatistics
from tagrec_es.stores import open_store
from tagrec_es.stores.embedded import postings
from tagrec_es.stores.scoring import query_weights
from tests.stores.test_erasure import remembered

USERS = ["ada", "bob", "cy", "di"]
ITEMS = [f"item-{number}" for number in range(25)]
WORDS = [f"w{number}" for number in range(12)] + ["42", "パン"]


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr("tagrec_es.stores.embedded.postings._SEGMENT_POSTINGS", 20)
    monkeypatch.setattr("tagrec_es.stores.embedded.postings._CACHED_POSTS", 40)
    return tmp_path / "site.db"


def opened(path):
    store = open_store(str(path), "tagrec", Settings())
    store.open()
    return closing(store)


def row_counts(path):
    with closing(sqlite3.connect(path)) as connection:
        tables = "segment", "posting", "corpus"
        return [connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in tables]


def random_post(chance):
    tags = chance.sample(["a", "b", "c"], chance.randint(0, 2))
    return Post(
        chance.choice(USERS),
        chance.choice(ITEMS),
        tags,
        " ".join(chance.choices(WORDS, k=chance.randint(0, 5))),
        time=chance.choice([None, 1e9, 1.1e9]),
        private=chance.random() < 0.3,
        private_tags=[tag for tag in tags if chance.random() < 0.3],
    )


def random_request(chance):
    return SimilarPosts(
        chance.choice([*USERS, None, "stranger"]),
        {
            term: chance.choice([1, 1, 2.5])
            for term in chance.sample([*WORDS, "absent"], chance.randint(0, 5))
        },
        community=chance.choice([0, 3, 100]),
        personal=chance.choice([0, 3, 100]),
        others_only=chance.random() < 0.5,
        without=frozenset(map(short_hash, chance.sample([*USERS, "stranger"], chance.randint(0, 2)))),
        shared_idf=chance.random() < 0.5,
        max_terms=chance.choice([2, 64]),
        untagged=chance.random() < 0.3,
    )


class PlainIndex:
    """Scores a list of records, each with its terms, one by one."""

    def __init__(self, documents):
        self.documents = [(record, terms.split()) for record, terms in documents if record and terms]

    def statistics(self, query):
        frequencies = {term: sum(term in terms for _, terms in self.documents) for term in query}
        return TermStatistics(len(self.documents), frequencies)

    def hits(self, weights, limit, untagged, without=()):
        found = [
            (record, self._score(weights, terms))
            for record, terms in self.documents
            if weights.keys() & terms and (record.tags or untagged) and record.user not in without
        ]
        found.sort(key=lambda hit: (-round(hit[1], 9), -hit[0].time, hit[0].id))
        return [(record, pytest.approx(score, rel=1e-9)) for record, score in found[:limit]]

    def _score(self, weights, terms):
        mean = sum(len(others) for _, others in self.documents) / len(self.documents)
        norm = bm25.K1 * (1 - bm25.B + bm25.B * len(terms) / mean)
        return math.fsum(weights[term] * terms.count(term) / (terms.count(term) + norm) for term in weights)


def check(store, posts, request):
    indexed = [index_post(post, store.open().analyzer).arrived(arrival_of(post)) for post in posts]
    user = request.user and short_hash(request.user)
    public = PlainIndex((post.public, post.terms) for post in indexed)
    own = PlainIndex((post.own, post.terms) for post in indexed if post.own.user == user)
    weights = query_weights(request, public.statistics(request.terms), own.statistics(request.terms))
    without = {*request.without, user} if request.others_only else request.without

    [found] = store.retrieve([request])

    community, personal = (
        [(hit.record, hit.score) for hit in hits] for hits in (found.community, found.personal)
    )
    assert community == public.hits(weights.community, request.community, request.untagged, without)
    assert personal == own.hits(weights.personal, request.personal, request.untagged)
    assert replace(found, community=[], personal=[]) == weights.matches([], [])


@pytest.mark.parametrize("seed", range(3))
def test_a_search_equals_a_scan_of_the_posts_after_any_changes(path, seed):
    chance = random.Random(seed)
    with Recommender(path) as writer, Recommender(path, namespace="other") as neighbour:
        writer.add([random_post(chance) for _ in range(30)])
        changes = [
            *[lambda: writer.add([random_post(chance) for _ in range(chance.randint(1, 15))])] * 6,
            *[lambda: writer.remove(chance.choice(USERS), chance.choice(ITEMS))] * 2,
            lambda: writer.remove_item(chance.choice(ITEMS)),
            lambda: writer.forget(chance.choice(USERS)),
            lambda: neighbour.add([random_post(chance) for _ in range(5)]),
            writer.reindex,
        ]
        with opened(path) as reader:
            for _ in range(40):
                chance.choice(changes)()
                posts = list(writer.posts())
                for store in (writer._connection.store, reader) * 3:
                    check(store, posts, random_request(chance))
        for user in USERS:
            writer.forget(user)
            neighbour.forget(user)
    assert row_counts(path) == [0, 0, 0]


def test_a_very_long_post_is_scored_by_its_whole_length(path):
    posts = [Post("ada", "long", ["a"], "w1", text="w2 " * 70_000), Post("ada", "short", ["a"], "w1 w2")]
    with Recommender(path) as writer:
        writer.add(posts)
    with opened(path) as store:
        request = SimilarPosts("ada", {"w1": 1, "w2": 1}, community=2, personal=2)
        check(store, store.posts(None), request)


def test_a_search_loads_no_posts_but_its_hits(path, monkeypatch):
    with Recommender(path) as writer:
        writer.add(Post("ada", str(n), ["a"], f"w{n}") for n in range(20))
    loaded, unpack = [], postings.unpack
    monkeypatch.setattr(postings, "unpack", lambda packed: loaded.append(packed) or unpack(packed))
    with opened(path) as store:
        assert store.retrieve([SimilarPosts(None, {"w1": 1}, community=1)])[0].community
    assert len(loaded) == 1


@pytest.mark.parametrize(
    "change",
    [
        lambda writer: writer.remove("ada", "1"),
        lambda writer: writer.remove_item("1"),
        lambda writer: writer.add([Post("ada", "1", ["a"], "w1")]),
        lambda writer: writer.forget("ada"),
    ],
)
def test_the_words_of_a_removed_or_edited_post_leave_the_file_at_once(path, change):
    with Recommender(path) as writer:
        writer.add([Post("ada", "1", ["a"], "w1 zqxj"), Post("bob", "2", ["a"], "w1")])
        assert b"zqxj" in path.read_bytes()
        change(writer)
        assert b"zqxj" not in path.read_bytes()


def test_a_reader_keeps_no_hit_of_a_user_whom_another_process_forgot(path):
    request = SimilarPosts(None, {"w1": 1}, community=2)
    with Recommender(path) as writer:
        writer.add([Post("ada", "1", ["a"], "w1 zqxj"), Post("bob", "2", ["a"], "w1")])
        with opened(path) as reader:
            reader.retrieve([request])
            assert "zqxj" in remembered(reader)
            writer.forget("ada")
            reader.retrieve([request])
            assert "zqxj" not in remembered(reader)
