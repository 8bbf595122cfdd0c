"""What one post can cost a reader, and how long a small write can take."""

import math
import sqlite3
import threading
from contextlib import closing

import pytest

from tagrec_es import Post, Recommender, Settings, StoreUnavailableError
from tagrec_es.concurrency.threads import started
from tests.servers import Proxy
from tests.stores.site import NOW, posts

SMALL_WRITES = {
    "add": lambda recommender: recommender.add(iter(posts(100))),
    "remove": lambda recommender: recommender.remove("user-1", "item"),
    "remove_item": lambda recommender: recommender.remove_item("item"),
    "forget": lambda recommender: recommender.forget("user-1"),
    "save_settings": lambda recommender: recommender.save_settings(alpha=0.5),
}


def largest_post(number):
    tags = [f"{number}-{n}-".ljust(2_000, "x") for n in range(1_000)]
    text = " ".join(f"w{n}" for n in range(140_000))[:1_000_000]
    return Post("heavy", f"https://example.org/heavy-{number}", tags, "bread and roses", text, NOW)


def test_the_largest_posts_cost_a_reader_little(cluster_url, namespace):
    def measure(call):
        answer = call.forward()
        replies.append(len(answer.body))
        return answer

    heavy, replies = [largest_post(number) for number in range(6)], []
    Recommender(cluster_url, namespace=namespace).add([*posts(40), *heavy, *posts(100, start=40)])
    with Proxy(cluster_url) as proxy, Recommender(proxy.url, namespace=namespace) as stranger:
        proxy.relay = measure
        for method in (None, "star"):
            assert stranger.suggest_tags(user="user-1", item=heavy[0].item, title="roses", method=method)
        assert heavy[0].item in [found.item for found in stranger.recommend_items(tags=[heavy[0].tags[0]])]
        assert sum(replies) < len(heavy) * 200_000  # Each of these posts has 3 MB.
        assert set(stranger.posts("heavy")) == set(heavy)
        assert max(replies) < 12_000_000


def test_a_poll_does_not_fetch_an_import_again_because_one_of_its_posts_was_edited(cluster_url, namespace):
    def measure(call):
        answer = call.forward()
        replies.append(len(answer.body))
        return answer

    site, replies = posts(1_000), []
    with Proxy(cluster_url) as proxy, Recommender(proxy.url, namespace=namespace) as recommender:
        recommender.add(site)
        recommender.retag(site[0].user, site[0].item, ["edited"])
        recommender.warm()
        recommender.retag(site[1].user, site[1].item, ["edited"])
        recommender.trending_tags()
        proxy.relay = measure
        recommender.trending_tags()
        assert 0 < sum(replies) < 10_000
        assert [found.posts for found in recommender.tags() if found.tag == "edited"] == [2]


def test_private_tags_do_not_decide_which_public_tags_of_a_large_post_count(store, namespace):
    hidden = [f"{n}".ljust(2_000, "x") for n in range(10)]
    with Recommender(store, namespace=namespace) as recommender:
        recommender.add([Post("ada", "1", [*hidden, "Baking"], "bread", private_tags=hidden)])
        assert [found.tag for found in recommender.suggest_tags(title="bread")] == ["Baking"]
        [found] = recommender.recommend_items(tags=["baking"])
        assert found.reasons[0].subject == "Baking"


@pytest.mark.parametrize("write", SMALL_WRITES)
@pytest.mark.parametrize("stalls_at", ["", "_bulk", "_refresh"])
def test_a_small_write_to_a_stalled_server_ends_at_its_time_limit(
    elasticsearch_store, namespace, write, stalls_at
):
    over = threading.Event()
    Recommender(elasticsearch_store, namespace=namespace).add([Post("user-1", "item")])
    with Proxy(elasticsearch_store) as proxy:
        proxy.relay = lambda call: (over.wait() and None) if stalls_at in call.path else call.forward()
        recommender = Recommender(
            proxy.url, namespace=namespace, settings={"timeout": 3600, "write_timeout": 0.4}
        )
        try:
            assert isinstance(started(SMALL_WRITES[write], recommender).exception(60), StoreUnavailableError)
        finally:
            over.set()


@pytest.mark.parametrize("write", SMALL_WRITES)
def test_a_small_write_to_a_locked_file_ends_at_its_time_limit(tmp_path, write):
    with Recommender(tmp_path / "site.db", settings={"timeout": 3600, "write_timeout": 0.2}) as recommender:
        recommender.add(posts(1))
        with closing(sqlite3.connect(tmp_path / "site.db")) as other_process:
            other_process.execute("BEGIN EXCLUSIVE")
            alone = started(SMALL_WRITES[write], recommender).exception(60)
            reading = started(
                recommender.exists
            )  # It waits for the file, and keeps other threads out meanwhile.
            behind_a_reader = started(SMALL_WRITES[write], recommender).exception(60)
        assert reading.result()
    for error in (alone, behind_a_reader):
        assert isinstance(error, StoreUnavailableError)
        assert "write_timeout" in str(error)


def test_a_long_ingest_stays_patient(elasticsearch_store, namespace):
    with Proxy(elasticsearch_store) as proxy:
        proxy.relay = lambda call: call.forward() if len(proxy.calls) > 6 else None
        recommender = Recommender(proxy.url, namespace=namespace, settings={"write_timeout": 0.01})
        assert recommender.add(posts(101)).added == 101


def test_the_time_limit_is_ten_seconds_unless_the_caller_has_only_raised_retries():
    limits = [{}, {"timeout": 3}, {"retries": 2}, {"retries": 20}, {"retries": 20, "write_timeout": 5}]
    assert [Settings(**given).small_write_limit for given in limits] == [10, 10, 10, math.inf, 5]
