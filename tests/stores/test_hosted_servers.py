"""The store works within the limits that hosted and hardened servers set."""

import json
from dataclasses import replace

import pytest

from tagrec_es import InputError, Post, PostsRefusedError, Recommender, ReindexingError, StoreUnavailableError
from tests.servers import Answer, Api, Proxy
from tests.stores.site import NOW, answers, in_order, post, posts

JSON = [("content-type", "application/json"), ("x-elastic-product", "Elasticsearch")]


def same_posts_in_memory(held):
    recommender = Recommender(":memory:")
    recommender.add(held)
    return recommender


def long_posts(letters, count):
    words = " ".join(first + second + third for first in letters for second in letters for third in letters)
    return [Post("ada", str(n), ["tag"], text=(words * 10)[:10_000]) for n in range(count)]


def test_requests_are_bounded_in_bytes(cluster_url, namespace):
    held = long_posts("天地玄黄宇宙洪荒日月盈昃", 100)
    with Proxy(cluster_url) as proxy, Recommender(proxy.url, namespace=namespace) as recommender:
        assert recommender.add([*held, *posts(100)]).added == 200
    sizes = [len(call.body) for call in proxy.calls]
    assert sum(sizes) > 10 * 2**20 > 2 * max(sizes)


def test_a_request_that_is_too_large_is_split_and_only_a_post_that_cannot_fit_is_refused(
    cluster_url, namespace
):
    giant = Post("ada", "giant", text="x" * 200_000)
    with Proxy(cluster_url) as proxy, Recommender(proxy.url, namespace=namespace) as recommender:
        proxy.relay = lambda call: Answer(413, [], b"") if len(call.body) > 100_000 else call.forward()
        with pytest.raises(PostsRefusedError, match=r"more than .* accepts") as failure:
            recommender.add([*posts(300), giant, *posts(300, start=300)])
        assert [refusal.post for refusal in failure.value.refused] == [giant]
        assert in_order(recommender.posts()) == in_order(posts(600))


def test_a_write_block_that_is_not_ours_is_not_called_a_reindex_or_lifted(cluster_url, namespace):
    def interrupt(*_):
        raise KeyboardInterrupt

    with Recommender(cluster_url, namespace=namespace, settings={"retries": 0}) as recommender:
        recommender.add(posts(5))
        Api(cluster_url).request("PUT", f"/{namespace}/_settings", {"index.blocks.write": True})
        with pytest.raises(KeyboardInterrupt):
            recommender.reindex(progress=interrupt)
        for write in (lambda: recommender.add([post(5)]), lambda: recommender.forget("user-1")):
            with pytest.raises(StoreUnavailableError, match=r"disk.*index\.blocks\.write") as failure:
                write()
            assert not isinstance(failure.value, ReindexingError)
        [problem] = recommender.status().problems
        assert "disk" in problem
        assert "reindex" not in problem


def test_no_call_needs_expensive_queries(cluster_url, namespace, server_setting):
    server_setting(cluster_url, "search.allow_expensive_queries", False)
    with (
        Recommender(cluster_url, namespace=namespace) as cluster,
        same_posts_in_memory(posts(200)) as embedded,
    ):
        cluster.add(posts(201))
        assert cluster.remove(post(200).user, post(200).item) == 1
        assert answers(cluster) == answers(embedded)
        for prefix in ("s", "se", "sea", "sear"):
            asked = {
                "user": "user-1",
                "item": post(1).item,
                "tags": ["tide"],
                "prefix": prefix,
                "min_users": 2,
            }
            found = [
                [tag.tag for tag in store.suggest_tags(now=NOW, **asked)] for store in (cluster, embedded)
            ]
            assert found[0] == found[1] != []
        merged = [store.merge_tags(["tide"], "sea", children=True) for store in (cluster, embedded)]
        assert merged[0] == merged[1] > 0
        assert (cluster.forget("user-1"), cluster.reindex(), cluster.status().problems) == (9, 191, ())


def test_many_tags_with_many_users_each_stay_within_the_bucket_limit(cluster_url, namespace):
    tags = [f"t{n}" for n in range(700)]
    with Recommender(cluster_url, namespace=namespace) as recommender:
        recommender.add(Post(f"user-{n}", "item", tags + ["rare"] * (n > 0), "bread") for n in range(100))
        found = recommender.suggest_tags(title="bread", method="star", min_users=100, limit=1_000)
    assert {suggestion.tag for suggestion in found} == set(tags)


@pytest.mark.parametrize("running", [True, False])
def test_a_small_result_window_changes_no_result(cluster_url, namespace, running):
    held = posts(300) + [replace(post(23 * n), user="user-1", item=f"own-{n}") for n in range(150)]
    with Recommender(cluster_url, namespace=namespace) as cluster, same_posts_in_memory(held) as embedded:
        cluster.add(held)
        Api(cluster_url).request("PUT", f"/{namespace}/_settings", {"index.max_result_window": 40})
        reader = cluster if running else Recommender(cluster_url, namespace=namespace)
        assert answers(reader) == answers(embedded)
        assert list(reader.posts()) == list(embedded.posts())
        assert reader.forget("user-1") == embedded.forget("user-1") > 150


def test_a_namespace_may_resemble_a_data_stream(cluster_url, namespace, request):
    api, template = Api(cluster_url), f"/_index_template/{namespace}"
    api.request("PUT", template, {"index_patterns": [f"{namespace}-*-*"], "data_stream": {}})
    request.addfinalizer(lambda: api.request("DELETE", template))
    with Recommender(cluster_url, namespace=f"{namespace}-site") as recommender:
        recommender.add(posts(5))
        assert recommender.reindex() == recommender.reindex() == 5
    with pytest.raises(InputError, match="for data streams: choose another namespace"):
        Recommender(cluster_url, namespace=f"{namespace}-my-site").add(posts(5))


def test_a_service_that_manages_its_own_shards_is_not_told_how(elasticsearch_url, namespace, request):
    def as_serverless(call):
        """Refuse what Elastic's documentation lists as unavailable, and pass on all else to a real server."""
        if call.path.startswith(("/_cluster", "/_nodes")):
            return Answer(
                410, JSON, b'{"error":{"type":"api_not_available_exception","reason":"serverless"}}'
            )
        if call.method == "PUT" and any(
            word in call.body for word in (b"shards", b"replicas", b"segments_per")
        ):
            error = {
                "type": "illegal_argument_exception",
                "reason": "not available when running in serverless mode",
            }
            return Answer(400, JSON, json.dumps({"error": error}).encode())
        status, headers, body = call.forward()
        if call.method == "GET" and status == 200:
            described = json.loads(body)
            for index in described.values():
                del (
                    index["settings"]["index"]["number_of_shards"],
                    index["settings"]["index"]["number_of_replicas"],
                )
            return Answer(status, JSON, json.dumps(described).encode())
        return Answer(status, headers, body)

    request.addfinalizer(lambda: Api(elasticsearch_url).delete_indices(namespace))
    with Proxy(elasticsearch_url) as proxy, Recommender(proxy.url, namespace=namespace) as recommender:
        proxy.relay = as_serverless
        recommender.add(posts(100))
        assert (recommender.reindex(), recommender.status().problems) == (100, ())
        assert all(answers(recommender))
