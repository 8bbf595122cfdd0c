"""Rebuilding a namespace while it is in use, and moving it to another store."""

import json
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tagrec_es import InputError, Post, Recommender, ReindexingError, StoreError, StoreNotFoundError
from tagrec_es.saved_rankers import save_ranker
from tagrec_es.schema.artifacts import TAG_RANKER
from tagrec_es.stores import ingest as batching
from tagrec_es.tags.learned import shipped
from tests.servers import Api, Proxy
from tests.stores.site import answers, command, eventually, in_order, post, posts, processes, store_of

GERMAN = Post("ada", "haus", ["wohnen"], time=None, title="Alte Häuser")


@pytest.fixture
def recommender(store, namespace, monkeypatch):
    monkeypatch.setattr(batching, "_BATCH_POSTS", 100)
    with Recommender(store, namespace=namespace) as opened:
        opened.add([*posts(250), GERMAN])
        yield opened


@pytest.fixture
def other(recommender, store, namespace):
    with Recommender(store, namespace=namespace) as opened:
        opened.warm()
        yield opened


def midway(action):
    """A progress callback that acts once, when some of the posts have been copied."""
    return lambda _, done, total: done == 100 and action()


def stems_german(recommender):
    return [result.tag for result in recommender.suggest_tags(title="Haus", method="star")] == ["wohnen"]


def test_running_processes_take_up_a_new_language(recommender, other, store, namespace):
    recommender.save_settings(alpha=0.25)
    recommender.remove(post(0).user, post(0).item)
    assert not stems_german(other)

    assert recommender.reindex(language="german") == 250

    assert stems_german(other)
    assert (other.settings.language, other.settings.alpha) == ("german", 0.25)
    with Recommender(":memory:", settings={"language": "german", "alpha": 0.25}) as fresh:
        fresh.add([*posts(249, start=1), GERMAN])
        assert in_order(other.posts()) == in_order(fresh.posts())
        assert answers(other) == answers(recommender) == answers(fresh)
    with pytest.raises(InputError, match="analysed as german, not english"):
        Recommender(store, namespace=namespace, settings={"language": "english"}).add(posts(1))


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda stale: stale.add([Post("bob", "b", ["wohnen"], title="Häuser")]).added, 1),
        (lambda stale: stale.remove(GERMAN.user, GERMAN.item), 1),
        (lambda stale: stale.forget(GERMAN.user), 1),
        (lambda stale: len(list(stale.posts())), 251),
        (lambda stale: stale.status().language, "german"),
        (lambda stale: stale.reindex(), 251),
    ],
)
def test_any_call_may_be_the_first_after_a_rebuild(recommender, other, call, expected):
    recommender.reindex(language="german")
    assert call(other) == expected
    assert recommender.settings.language == "german"


def test_a_saved_ranker_is_kept(recommender, other):
    assert other.status().tag_ranker == "shipped"
    save_ranker(store_of(recommender), TAG_RANKER, shipped())
    recommender.reindex(language="none")
    assert (other.status().tag_ranker, other.status().item_ranker) == ("trained", "shipped")
    assert all(answers(other))


def test_reads_go_on_and_writes_are_refused(recommender, other):
    before, looked = answers(other), []

    def look():
        assert answers(other) == before
        assert "reindex" in other.status().problems[0]
        for write in (
            lambda: other.add([post(999)]),
            lambda: other.remove(GERMAN.user, GERMAN.item),
            lambda: other.forget(GERMAN.user),
            lambda: other.save_settings(alpha=0.1),
        ):
            with pytest.raises(ReindexingError, match="takes no writes now"):
                write()
        looked.append(True)

    recommender.reindex(progress=midway(look))

    assert looked
    assert answers(other) == before
    assert other.add([post(999)]).added == 1
    assert other.status().problems == ()


def test_no_read_fails_and_no_write_is_lost_across_swaps(recommender, other, store, namespace):
    done, acknowledged = threading.Event(), []
    ask = {"title": "bread", "method": "star", "limit": 1}

    def read():
        while not done.is_set():
            assert [result.tag for result in other.suggest_tags(**ask)] == ["baking"]
            assert other.recommend_items("user-1", method="cirtt")

    def write():
        with Recommender(store, namespace=namespace) as writer:
            for number in range(1_000, 10**6):
                with suppress(ReindexingError):
                    writer.add([post(number)])
                    acknowledged.append(post(number))
                if done.wait(0.01):
                    return

    with ThreadPoolExecutor() as pool:
        running = [pool.submit(read), pool.submit(write)]
        try:
            for shards in (2, 3, 1):
                eventually(lambda n=len(acknowledged): len(acknowledged) > n or running[1].done())  # noqa: B008
                recommender.reindex(shards=shards)
        finally:
            done.set()
        for thread in running:
            thread.result()
    assert in_order(recommender.posts()) == in_order([*posts(250), GERMAN, *acknowledged])


def test_an_export_goes_on_across_a_swap(recommender, other, monkeypatch):
    monkeypatch.setattr("tagrec_es.stores.cluster.search.posts._RECORDS_AT_ONCE", 100)
    monkeypatch.setattr("tagrec_es.stores.embedded.namespace._PAGE_ROWS", 100)
    exported = other.posts()
    first = next(exported)
    recommender.reindex(language="none")
    assert in_order([first, *exported]) == in_order([*posts(250), GERMAN])


def test_ctrl_c_puts_everything_back(recommender, other):
    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        recommender.reindex(language="german", progress=midway(interrupt))
    assert other.add([post(999)]).added == 1
    status = other.status()
    assert (status.language, status.posts, status.problems) == ("english", 252, ())


def reindex_until_terminated(store, namespace):
    with Recommender(store, namespace=namespace) as recommender:
        recommender.reindex(language="german", progress=lambda *_: signal.raise_signal(signal.SIGTERM))


def test_sigterm_puts_everything_back_too(recommender, store, namespace):
    process = processes.Process(target=reindex_until_terminated, args=[store, namespace])
    process.start()
    process.join(120)
    assert process.exitcode == 1
    assert recommender.add([post(999)]).added == 1
    status = recommender.status()
    assert (status.language, status.posts, status.problems) == ("english", 252, ())
    recommender.reindex()
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_of_two_runs_the_later_wins(recommender, other):
    def overtake():
        other.reindex(language="german")
        other.add([post(999)])

    with pytest.raises(StoreError, match="has taken over"):
        recommender.reindex(language="french", progress=midway(overtake))
    status = recommender.status()
    assert (status.language, status.posts, status.problems) == ("german", 252, ())


def test_an_overtaken_run_does_not_let_writes_in(recommender, other):
    second_is_midway, first_has_failed = threading.Event(), threading.Event()

    def second_waits():
        second_is_midway.set()
        first_has_failed.wait(60)

    with ThreadPoolExecutor() as pool:
        second = []

        def start_second():
            second.append(pool.submit(other.reindex, language="german", progress=midway(second_waits)))
            second_is_midway.wait(60)

        try:
            with pytest.raises(StoreError, match="has taken over"):
                recommender.reindex(progress=midway(start_second))
            with pytest.raises(ReindexingError):
                recommender.add([post(999)])
        finally:
            first_has_failed.set()
        assert second[0].result() == 251
    assert stems_german(recommender)


def test_the_command_changes_only_what_it_is_told_to(cluster_url, namespace):
    settings = {"language": "german", "shards": 2, "replicas": 1}
    Recommender(cluster_url, namespace=namespace, settings=settings).add(posts(50))
    target = "--store", cluster_url, "--namespace", namespace

    def layout():
        status = json.loads(command("status", "--json", *target).stdout)
        return status["language"], status["shards"], status["replicas"], status["posts"]

    assert command("reindex", "--shards", 3, *target).stdout == "Reindexed 50 posts.\n"
    assert layout() == ("german", 3, 1, 50)
    assert command("reindex", "--set", "language=french", "--replicas", 0, *target).exit_code == 0
    assert layout() == ("french", 3, 0, 50)
    assert len(Api(cluster_url).indices(namespace)) == 1


def test_every_step_outlives_the_loss_of_its_reply(cluster_url, namespace):
    Recommender(cluster_url, namespace=namespace).add(posts(50))
    lost = set()

    def lose_each_first_reply(call):
        answer, step = call.forward(), (call.method, call.path)
        if step in lost:
            return answer
        lost.add(step)
        return None

    with Proxy(cluster_url) as proxy, Recommender(proxy.url, namespace=namespace) as recommender:
        proxy.relay = lose_each_first_reply
        assert recommender.reindex(shards=2) == 50
        status = recommender.status()
    assert ("POST", "/_aliases") in lost
    assert (status.shards, status.posts, status.problems) == (2, 50, ())


def test_a_write_that_gets_past_the_block_stops_the_swap(cluster_url, namespace, monkeypatch):
    monkeypatch.setattr(batching, "_BATCH_POSTS", 100)

    def unblock_and_write():
        Api(cluster_url).request("PUT", f"/{namespace}/_settings", {"index.blocks.write": False})
        recommender.add([post(999)])

    with Recommender(cluster_url, namespace=namespace) as recommender:
        recommender.add(posts(150))
        with pytest.raises(StoreError, match="changed while it was copied"):
            recommender.reindex(progress=midway(unblock_and_write))
        assert recommender.status().posts == 151


def test_nothing_is_created_and_bad_settings_are_refused(store, namespace):
    with Recommender(store, namespace=namespace) as recommender:
        with pytest.raises(InputError, match="language"):
            recommender.reindex(language="klingon")
        with pytest.raises(StoreNotFoundError):
            recommender.reindex()
        assert not recommender.exists()


def test_export_then_ingest_moves_an_embedded_store_to_a_cluster(cluster_url, namespace, tmp_path):
    odd = Post(
        "Ada, L.", "ISBN 0", ["C++", "diary"], time=None, title=" <b>", text="a\nb", private_tags=["diary"]
    )
    with Recommender(tmp_path / "site.db") as embedded:
        embedded.add([*posts(200), odd])
        assert (
            command("export", "--store", tmp_path / "site.db", "--output", tmp_path / "all.jsonl").exit_code
            == 0
        )
        assert (
            command(
                "ingest", tmp_path / "all.jsonl", "--store", cluster_url, "--namespace", namespace
            ).exit_code
            == 0
        )
        with Recommender(cluster_url, namespace=namespace) as cluster:
            assert list(cluster.posts()) == list(embedded.posts())
            assert answers(cluster) == answers(embedded)
