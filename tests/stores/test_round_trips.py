"""What a call costs a cluster, counted on a real client that passes every request on."""

import elastic_transport
import elasticsearch
import pytest

from tagrec_es import Post, Recommender
from tests.servers import Api
from tests.stores import site


@pytest.fixture
def counted(elasticsearch_url, namespace):
    """A recommender, and what tells a call's round trips and the posts that they fetched."""
    fetched = []

    class Counting(elastic_transport.Transport):
        def perform_request(self, *arguments, **options):
            reply = super().perform_request(*arguments, **options)
            fetched.append(sum(len(response["hits"]["hits"]) for response in reply.body.get("responses", ())))
            return reply

    def cost(call, *arguments, **asked):
        fetched.clear()
        assert call(*arguments, **asked)
        return len(fetched), sum(fetched)

    with (
        elasticsearch.Elasticsearch(elasticsearch_url, transport_class=Counting) as client,
        Recommender(client, namespace=namespace) as rec,
    ):
        yield rec, cost
    Api(elasticsearch_url).delete_indices(namespace)


def test_a_suggestion_takes_at_most_three_round_trips_and_fetches_a_bounded_number_of_posts(counted):
    rec, cost = counted
    rec.add(site.posts(3_000))
    rec.warm(items=False)
    asked = {"user": "user-1", "item": site.post(7).item, "title": "wind and bread"}
    for min_users, most in ((2, 1_000), (0, 600)):  # The first fetches more hits, to thin them.
        trips, posts = cost(rec.suggest_tags, tags=["sailing"], min_users=min_users, **asked)
        assert trips <= 3
        assert posts < most
    asked = {"user": "somebody new", "title": "wind and bread"}
    assert [cost(rec.suggest_tags, **asked)[0] for _ in range(2)][-1] == 1
    assert cost(rec.suggest_tags, method="star", **asked)[0] <= 2
    assert cost(rec.suggest_tags_many, [Post(f"user-{n}", "x", title="roses") for n in range(8)])[0] <= 3


def test_a_long_history_is_fetched_neither_at_first_nor_after_an_add(counted):
    rec, cost = counted
    rec.add(site.posts(300) + [Post("heavy", f"old-{n}", ["search"], time=n) for n in range(1_500)])
    rec.warm()
    assert cost(rec.recommend_items, "heavy")[1] < 100
    rec.add([Post("heavy", "new", ["baking"], time=site.NOW)])
    assert cost(rec.recommend_items, "heavy")[1] < 100
