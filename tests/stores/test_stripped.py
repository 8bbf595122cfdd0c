"""Documents that the server has indexed again from their source lose no post."""

import json

import pytest
import requests

from tagrec_es import Dismissal, Post, Recommender, StoreError, Tag
from tests.servers import Api
from tests.stores.fixtures.make import DISMISSALS, LINKED, POSTS, SAVED, VOCABULARY
from tests.stores.site import answers, in_order, posts
from tests.stores.test_upgrade import old_store  # noqa: F401


def strip(url, namespace, step=1):
    """Do what the server's `_update_by_query` does."""
    hits = Api(url).request("POST", f"/{namespace}/_search", {"size": 1_000})["hits"]["hits"][::step]
    lines = [line for hit in hits for line in ({"index": {"_id": hit["_id"]}}, hit["_source"])]
    body, headers = (
        "".join(json.dumps(line) + "\n" for line in lines),
        {"content-type": "application/x-ndjson"},
    )
    assert not requests.post(f"{url}/{namespace}/_bulk?refresh=true", body, headers=headers).json()["errors"]


@pytest.mark.parametrize(("shards", "step"), [(1, 1), (3, 1), (1, 2)])
def test_status_reports_them_and_reindex_repairs_them(cluster_url, namespace, shards, step, monkeypatch):
    monkeypatch.setattr("tagrec_es.stores.cluster.search.stripped._AT_ONCE", 20)
    dismissals = [Dismissal("user-1", "a"), Dismissal("user-2", "b")]
    with Recommender(cluster_url, namespace=namespace, settings={"shards": shards}) as recommender:
        recommender.add(posts(150))
        recommender.remove("nobody", "nothing")
        recommender.dismiss_many(dismissals)
        recommender.save_settings(alpha=0.25)
        before = answers(recommender)
        strip(cluster_url, namespace, step)

        status = recommender.status()
        assert (status.posts, "stripped" in status.problems[0]) == (150, True)
        assert in_order(recommender.posts()) == in_order(posts(150))
        assert recommender.reindex() == 150

        assert (recommender.status().problems, recommender.settings.alpha) == ((), 0.25)
        assert (answers(recommender), list(recommender.dismissals())) == (before, dismissals)
        assert in_order(recommender.posts()) == in_order(posts(150))


def test_they_keep_their_order_of_arrival(cluster_url, namespace):
    with Recommender(cluster_url, namespace=namespace) as recommender:
        for title, time in (("First", 9), ("Backdated", 1)):
            recommender.add([Post(title, "a", title=title, time=time)])
        strip(cluster_url, namespace)
        recommender.reindex()
        assert recommender.recommend_items()[0].title == "First"


def test_erasure_reaches_them(cluster_url, namespace):
    kept = Post("cy", "fine", time=1)
    with Recommender(cluster_url, namespace=namespace) as recommender:
        recommender.add([kept, Post("ada", "1"), Post("bob", "https://spam.example/?gclid=1")])
        recommender.add([Post("cy", "https://example.org/?gclid=1")])
        recommender.dismiss_many([Dismissal("ada", "2"), Dismissal("cy", "2")])
        recommender.save_vocabulary(["pottery"])
        strip(cluster_url, namespace)
        assert recommender.remove("cy", "https://example.org/") == 1
        assert (recommender.forget("ada"), recommender.remove_item("https://spam.example/")) == (1, 1)
        assert (list(recommender.posts()), list(recommender.dismissals())) == ([kept], [Dismissal("cy", "2")])
        assert recommender.vocabulary() == [Tag("pottery")]


@pytest.mark.parametrize("store", ["elasticsearch", "opensearch"], indirect=True)
def test_a_stripped_index_of_the_last_release_is_upgraded_whole(old_store):  # noqa: F811
    target = old_store("format-2")
    strip(target["store"], target["namespace"])
    with Recommender(**target) as recommender:
        assert recommender.reindex() == len(POSTS) + 1
        assert in_order(recommender.posts()) == in_order([*POSTS, LINKED])
        assert (list(recommender.dismissals()), recommender.vocabulary()) == (DISMISSALS, VOCABULARY)
        assert recommender.settings.alpha == SAVED["alpha"]


def test_a_rebuild_that_misses_a_post_keeps_the_old_index(cluster_url, namespace, monkeypatch):
    with Recommender(cluster_url, namespace=namespace) as recommender:
        recommender.add(posts(10))
        strip(cluster_url, namespace, step=2)
        monkeypatch.setattr("tagrec_es.stores.cluster.admin.rebuild.read_stripped", lambda *_: iter(()))
        with pytest.raises(StoreError, match="only 5 of the 10 posts"):
            recommender.reindex()
        assert (recommender.add([Post("ada", "1")]).added, recommender.status().posts) == (1, 11)
