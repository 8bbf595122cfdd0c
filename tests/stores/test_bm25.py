"""Each index's scores, against an independent BM25 and against a real index of one user's posts."""

import random
from contextlib import closing

import bm25s
import pytest

from tagrec_es import Post, Recommender, Settings
from tagrec_es.schema.ids import item_hash
from tagrec_es.schema.retrieval import SimilarPosts
from tagrec_es.stores import open_store
from tests.servers import Api

QUERY = ["w0", "w3", "w7", "w7", "w20"]


def posts_of(user, count, longest, skew, **fields):
    chance = random.Random(user)
    weights = [(rank + 1) ** skew for rank in range(30)]
    titles = (
        chance.choices([f"w{n}" for n in range(30)], weights, k=chance.randint(1, longest))
        for _ in range(count)
    )
    return [Post(user, f"{user}-{n}", ["tag"], " ".join(title), **fields) for n, title in enumerate(titles)]


# Their words and lengths differ so much that shared statistics would show.
ADA = posts_of("ada", 40, 6, -1)
OTHERS = posts_of("bo", 200, 35, 1)
SECRET = posts_of("cy", 100, 20, 0, private=True)


def scores(store, namespace, user):
    with Recommender(store, namespace=namespace) as recommender:
        recommender.add([*ADA, *OTHERS, *SECRET, Post("ada", "wordless", ["tag"], "of the")])
    with closing(open_store(store, namespace, Settings())) as opened:
        opened.open()
        terms = {term: QUERY.count(term) for term in QUERY}
        [matches] = opened.retrieve([SimilarPosts(user, terms, community=300, personal=300)])
    return ({hit.record.item: hit.score for hit in hits} for hits in (matches.community, matches.personal))


def oracle(posts):
    index = bm25s.BM25(k1=2.0, b=0.75, method="lucene")
    index.index([post.title.split() for post in posts], show_progress=False)
    found = zip(posts, index.get_scores(QUERY), strict=True)
    return pytest.approx({item_hash(post.item): score for post, score in found if score}, rel=1e-5)


def test_both_indices_score_as_bm25s_does(store, namespace):
    community, personal = scores(store, namespace, "cy")
    assert community == oracle(ADA + OTHERS)
    assert personal == oracle(SECRET)


def test_personal_scores_are_those_of_a_real_index_of_the_users_posts_alone(cluster_url, namespace):
    _, personal = scores(cluster_url, namespace, "ada")
    api, alone = Api(cluster_url), f"/{namespace}-alone"
    settings = {"similarity": {"default": {"type": "BM25", "k1": 2.0, "b": 0.75}}}
    api.request("PUT", alone, {"settings": settings})
    for post in ADA:
        api.request("PUT", f"{alone}/_doc/{post.item}", {"title": post.title})
    api.request("POST", f"{alone}/_refresh")
    reply = api.request(
        "POST", f"{alone}/_search", {"query": {"match": {"title": " ".join(QUERY)}}, "size": 99}
    )
    expected = {
        item_hash(hit["_id"]): hit["_score"] / reply["hits"]["max_score"] for hit in reply["hits"]["hits"]
    }
    assert len(expected) > 20
    assert {item: score / max(personal.values()) for item, score in personal.items()} == pytest.approx(
        expected, 1e-5
    )
