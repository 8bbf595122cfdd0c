"""Three nodes with TLS and passwords, and users who have only the roles that the manual gives them."""

import logging
import re
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest
import yaml

from tagrec_es import Recommender, StoreError, StoreUnavailableError
from tagrec_es.stores import ingest as batching
from tests.servers import QUICK_START, ElasticsearchCluster, Security, User
from tests.stores.site import answers, command, eventually, post, posts

pytestmark = pytest.mark.faults

MANUAL = Path(__file__).parents[2] / "docs/reference/operating.md"


@pytest.fixture(scope="module")
def cluster():
    roles = yaml.safe_load(re.search(r"```yaml\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1])
    users = [User(role.removeprefix("tagrec_"), f"{role}-password", [role]) for role in roles]
    with ElasticsearchCluster(
        security=Security(users=users, roles=roles), java_options=QUICK_START
    ) as running:
        yield running


@pytest.fixture
def log_in(cluster):
    def as_user(user, **settings):
        login = {"username": user, "password": f"tagrec_{user}-password", "ca_file": cluster.ca_file}
        return Recommender(cluster.urls, namespace="blog", settings=login | settings)

    yield as_user
    cluster.start()
    cluster.nodes[0].api.delete_indices("blog")


def test_each_role_does_its_work_and_no_more(log_in):
    reader, writer, operator = map(log_in, ("reader", "writer", "operator"))
    assert not reader.exists()
    with pytest.raises(StoreError, match=r"403.*lists the privileges"):
        writer.add(posts(1))

    operator.add(posts(1))
    writer.add(posts(300))
    writer.save_settings(alpha=0.5)
    assert writer.remove(post(0).user, post(0).item) == 1
    assert writer.forget("user-2") > 0

    reader.warm()
    assert all(answers(reader))
    assert reader.similar_items(post(1).item)
    assert reader.status().posts == len(list(reader.posts()))
    for refused in (lambda: reader.add([post(999)]), lambda: reader.forget("user-1"), writer.reindex):
        with pytest.raises(StoreError, match=r"403.*lists the privileges"):
            refused()
    assert writer.add([post(999)]).added == 1

    assert operator.reindex(shards=2) == reader.status().posts
    assert all(answers(reader))
    status = operator.status()
    assert re.fullmatch(r"Elasticsearch \d[\d.]+", status.server)
    assert (status.shards, status.replicas) == (2, 1)


@pytest.mark.parametrize(
    "login", [{}, {"username": "reader", "password": "wr0ng-Xq7"}, {"api_key": "some-id:wr0ng-Xq7"}]
)
def test_a_wrong_login_gets_a_clear_error_that_does_not_repeat_it(cluster, caplog, login):
    caplog.set_level(logging.DEBUG)
    with pytest.raises(StoreError, match=r"401.*check the API key, or the username") as failure:
        Recommender(cluster.urls, settings=login | {"ca_file": cluster.ca_file}).add(posts(1))
    environment = {f"TAGREC_{name.upper()}": value for name, value in login.items()}
    shown = command(
        "status", "--ca-file", cluster.ca_file, TAGREC_STORE=",".join(cluster.urls), **environment
    )
    assert shown.exit_code == 1
    assert "401" in shown.stderr
    assert "wr0ng" not in caplog.text + shown.output + "".join(traceback.format_exception(failure.value))


def test_the_clusters_certificate_is_not_trusted_unasked(cluster):
    with pytest.raises(StoreError, match="certificate verify failed"):
        Recommender(cluster.urls).exists()


def test_several_shards_answer_as_one_does(log_in):
    with log_in("operator", shards=4) as sharded, Recommender(":memory:") as embedded:
        for recommender in (sharded, embedded):
            recommender.add(posts(600))
        assert answers(sharded) == answers(embedded)


def test_killing_a_node_during_ingest_and_queries_loses_no_post(cluster, log_in, ledger, monkeypatch):
    monkeypatch.setattr(batching, "_BATCH_POSTS", 100)
    writer, reader = log_in("writer", retries=20), log_in("reader")
    log_in("operator", shards=3).add(posts(500))
    api = cluster.nodes[0].api
    api.request("GET", "/_cluster/health/blog?wait_for_status=green&timeout=100s", timeout=120)
    master = api.request("GET", "/_cat/master?format=json")[0]["node"]
    [victim] = [node for node in cluster.nodes if node.settings["node.name"] == master]
    done, stored, answered = threading.Event(), [0], []

    def ingest():
        numbers = count()
        source = (post(next(numbers)) for _ in iter(lambda: done.wait(0.002), True))
        return writer.add(source, progress=lambda _, so_far, __: stored.append(so_far)).stored

    def ask():
        while not done.wait(0.05):
            try:
                assert reader.suggest_tags(user="user-1", title="bread", method="star")[0].tag == "baking"
                assert reader.recommend_items("user-1", method="cirtt")
                answered.append(True)
            except StoreUnavailableError:
                answered.append(False)

    def both_go_on():
        posts_then, answers_then = stored[-1], sum(answered)
        eventually(
            lambda: (
                any(thread.done() for thread in running)
                or (stored[-1] > posts_then + 600 and sum(answered) > answers_then + 5)
            ),
            seconds=180,
        )

    with ThreadPoolExecutor() as pool:
        running = [pool.submit(ingest), pool.submit(ask)]
        try:
            both_go_on()
            victim.kill()
            ledger.injected("killed master node")
            both_go_on()
        finally:
            done.set()
        total, _ = (thread.result() for thread in running)

    assert ledger.audit(reader, posts(total)) == total
    assert "health is yellow" in log_in("operator").status().problems[0]
    with Recommender(":memory:") as fresh:
        fresh.add(posts(total))
        eventually(lambda: answers(reader)[-2:] == answers(fresh)[-2:])
    cluster.start()
    api.request("GET", "/_cluster/health/blog?wait_for_status=green&timeout=100s", timeout=120)
    assert ledger.audit(log_in("reader"), posts(total)) == total
