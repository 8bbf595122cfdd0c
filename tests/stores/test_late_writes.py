"""The later change wins: no late request, retry or backlog undoes an edit, a removal or a `forget`."""

import threading
import time
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest

from tagrec_es import AddResult, Post, Reaction, Recommender, StoreUnavailableError
from tagrec_es.concurrency.threads import started
from tagrec_es.items import Scores
from tagrec_es.post import ImportedPost
from tagrec_es.stores.cluster import write_ids
from tagrec_es.stores.embedded.namespace import EmbeddedNamespace
from tests.servers import Api, Proxy
from tests.stores.site import abandoned_request, eventually, in_order, item_answers, post, posts


@pytest.fixture
def recommender(cluster_url, namespace):
    with Recommender(cluster_url, namespace=namespace) as opened:
        opened.add([Post("somebody", "something")])
        opened.remove("somebody", "something")
        yield opened


@pytest.fixture
def abandon(cluster_url, namespace):
    """Returns a function that makes a write fail for its writer.

    Calling its result lets the request arrive.
    """

    def write(call):
        request = abandoned_request(cluster_url, namespace, call)

        def arrive():
            assert request.forward().status == 200
            Api(cluster_url).request("POST", f"/{namespace}/_refresh")

        return arrive

    return write


def test_a_late_request_undoes_no_edit_and_no_removal(recommender, abandon):
    public = [replace(saved, private=False) for saved in posts(5)]
    private = [replace(saved, private=True) for saved in public[:3]]
    # Of those that end up private, one is new, one is changed, and one is as it was.
    recommender.add([replace(public[1], title="draft"), private[2], replace(public[3], title="draft")])
    arrive = abandon(lambda writer: writer.add(public))
    assert recommender.add(private) == AddResult(added=1, replaced=1, unchanged=1)
    assert [recommender.remove(saved.user, saved.item) for saved in public[3:]] == [1, 0]
    arrive()
    assert in_order(recommender.posts()) == private


def test_a_request_that_lands_while_a_post_is_saved_again_does_not_undo_that(
    recommender, abandon, cluster_url, namespace
):
    def relay(call):
        answer = call.forward()
        if "_mget" in call.path and late:
            late.pop()()
        return answer

    recommender.add([kept := Post("ada", "1", ["kept"], time=1)])
    late = [abandon(lambda writer: writer.add([replace(kept, tags=["given up"])]))]
    with Proxy(cluster_url) as proxy, Recommender(proxy.url, namespace=namespace) as writer:
        proxy.relay = relay
        writer.add([kept])
    assert (late, list(recommender.posts())) == ([], [kept])


@pytest.mark.parametrize("was_removed", [False, True])
def test_a_late_request_brings_back_no_forgotten_user_and_no_item_that_was_taken_down(
    recommender, abandon, was_removed
):
    late = [Post("ada", "hers", time=None), Post("bob", "spam", time=None), Post("cy", "fine", time=None)]
    if was_removed:
        for saved in late:
            recommender.remove(saved.user, saved.item)
    arrive = abandon(lambda writer: writer.add(late))
    assert (recommender.forget("ada"), recommender.remove_item("spam")) == (0, 0)
    arrive()
    assert list(recommender.posts()) == [Post("cy", "fine")]


@pytest.mark.parametrize(
    "call",
    [
        lambda writer: writer.add([Post("ada", "1", ["gift"])]),
        lambda writer: writer.remove("ada", "1"),
        lambda writer: writer.forget("ada"),
    ],
    ids=["add", "remove", "forget"],
)
def test_a_late_request_does_not_undo_saving_a_post_again_unchanged(recommender, abandon, call):
    saved = Post("ada", "1", ["gift"], time=None, private_tags=["gift"])
    recommender.add([saved])
    arrive = abandon(call)
    assert recommender.add([saved]).unchanged == 1
    arrive()
    assert list(recommender.posts()) == [saved]


@pytest.mark.parametrize("request_lands", [True, False], ids=["reply lost", "request lost"])
@pytest.mark.parametrize(
    "later", [[], [Post("ada", "1", time=None, private=True)]], ids=["forget", "make private"]
)
def test_a_retry_gives_way_to_a_later_change(recommender, cluster_url, namespace, request_lands, later):
    def lose_the_first_write(call):
        if "_bulk" not in call.path or lost:
            return call.forward()
        lost.append(call.forward() if request_lands else None)
        time.sleep(0.01)  # The server's clock counts milliseconds.
        recommender.add(later) if later else recommender.forget("ada")
        return None

    lost = []
    with Proxy(cluster_url) as proxy, Recommender(proxy.url, namespace=namespace) as writer:
        proxy.relay = lose_the_first_write
        assert writer.add([Post("ada", "1", ["secret"])]).stored == 1
    assert list(recommender.posts()) == later


@contextmanager
def overtaken(cluster_url, namespace, path, change, *, lost=True):
    """Yields a recommender whose first request to a path is held up while another writer makes a change."""
    waiting = [change]

    def lose_the_first(call):
        if not waiting or path not in call.path + call.body.decode():
            return call.forward()
        time.sleep(0.5 if lost else 1.2)  # The writers know the server's time only to within a round trip.
        waiting.pop()()
        return None if lost else call.forward()

    with Proxy(cluster_url) as proxy, Recommender(proxy.url, namespace=namespace) as writer:
        proxy.relay = lose_the_first
        yield writer
    assert not waiting


HIDDEN = Post("ada", "1", ["gift"], time=None, private=True)
LATER_CHANGES = {
    "make private": (lambda other: other.add([HIDDEN]), [HIDDEN]),
    "import private": (
        lambda other: other.add([ImportedPost("ada", "1", ["gift"], time=None, private=True)]),
        [HIDDEN],
    ),
    "remove": (lambda other: other.remove("ada", "1"), []),
    "forget": (lambda other: other.forget("ada"), []),
    "remove_item": (lambda other: other.remove_item("1"), []),
}


@pytest.mark.parametrize("path", ["_mget", "_doc/pending", "_bulk"])
@pytest.mark.parametrize("name", LATER_CHANGES)
def test_a_write_that_is_held_up_at_any_step_gives_way(recommender, cluster_url, namespace, path, name):
    change, expected = LATER_CHANGES[name]
    with overtaken(cluster_url, namespace, path, lambda: change(recommender)) as writer:
        writer.add([Post("ada", "1", ["secret"])])
    assert list(recommender.posts()) == expected


@pytest.mark.parametrize("path", ["date_range", "_mget"])
@pytest.mark.parametrize("name", ["make private", "forget"])
def test_a_slow_write_gives_way_too(recommender, cluster_url, namespace, path, name):
    change, expected = LATER_CHANGES[name]
    recommender.add([HIDDEN])
    with overtaken(cluster_url, namespace, path, lambda: change(recommender), lost=False) as writer:
        writer.add([Post("ada", "1", ["secret"])])
    assert list(recommender.posts()) == expected


def test_forget_erases_a_post_from_a_node_whose_clock_is_ahead(recommender, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(write_ids.Clock, "bounds", lambda clock, _: (clock.now() + 9_000,) * 2)
        recommender.add([HIDDEN])
    monkeypatch.setattr("tagrec_es.stores.cluster.write.ordering._PROMPT_SECONDS", 0)
    assert (recommender.forget("ada"), list(recommender.posts())) == (1, [])


def test_a_retried_removal_gives_way_to_a_later_add(recommender, cluster_url, namespace):
    with overtaken(cluster_url, namespace, "_mget", lambda: recommender.add([HIDDEN])) as writer:
        writer.remove("ada", "1")
    assert list(recommender.posts()) == [HIDDEN]


def test_a_retry_does_not_give_way_to_an_earlier_forget(recommender, cluster_url, namespace):
    recommender.add([HIDDEN])
    recommender.forget("ada")
    with overtaken(cluster_url, namespace, "_mget", lambda: None) as writer:
        writer.add([HIDDEN])
    assert list(recommender.posts()) == [HIDDEN]


@pytest.mark.parametrize("lost", [True, False])
def test_a_late_write_brings_no_forgotten_user_into_a_rebuilt_index(
    recommender, cluster_url, namespace, lost
):
    def erase():
        recommender.forget("ada")
        recommender.reindex()

    with (
        overtaken(cluster_url, namespace, "_bulk", erase, lost=lost) as writer,
        pytest.raises(StoreUnavailableError),
    ):
        writer.add([HIDDEN])
    assert list(recommender.posts()) == []


def test_a_retry_does_not_give_way_to_a_backlog(recommender, cluster_url, namespace):
    def lose_the_first_write(call):
        if "_bulk" not in call.path or proposals:
            return call.forward()
        proposals.extend(recommender.tag_backlog("ada", apply=True, method="star"))
        return None

    proposals, untagged = [], Post("ada", "2", time=None, title="rye bread")
    recommender.add([Post("ada", "1", ["baking"], "rye bread"), untagged])
    with Proxy(cluster_url) as proxy, Recommender(proxy.url, namespace=namespace) as writer:
        proxy.relay = lose_the_first_write
        writer.add([replace(untagged, private=True)])
    assert proposals[0].stored
    assert replace(untagged, private=True) in recommender.posts()


def test_a_reader_sees_a_request_that_lands_after_any_delay(recommender, abandon, monkeypatch):
    recommender.add(posts(100))
    recommender.warm()
    arrive = abandon(lambda writer: writer.add(posts(50, start=100)))
    recommender.add([replace(post(100), title="edited")])  # So only a part of the late request can land.
    for name, seconds in (("MAX_FLIGHT", 0.5), ("OVERLAP", 1)):
        monkeypatch.setattr(write_ids, name, seconds)
    monkeypatch.setattr("tagrec_es.stores.cluster.search.feed.FRESH", 0.5)
    for _ in range(3):  # The reader's window moves past the request's time.
        time.sleep(1.1)
        before = item_answers(recommender)

    arrive()

    with Recommender(":memory:") as fresh:
        for call in (posts(100), posts(49, start=101), [replace(post(100), title="edited")]):
            fresh.add(call)
        expected = item_answers(fresh)
    assert expected != before
    eventually(lambda: item_answers(recommender) == expected)


def test_a_user_gets_an_edit_that_lands_after_their_later_posts(recommender, abandon):
    def count_own_tags(query):
        counts.append(len(query.profile.tags))
        return Scores(np.zeros(0, np.intp), np.zeros(0))

    counts = []
    recommender.add([Post("ada", "first", ["a"])])
    arrive = abandon(lambda writer: writer.add([Post("ada", "first", ["a", "b"])]))
    recommender.add([Post("ada", "second", ["a"])])
    recommender.recommend_items("ada", method=count_own_tags)
    arrive()
    recommender.add([Post("ada", "third", ["a"])])
    recommender.recommend_items("ada", method=count_own_tags)
    assert counts == [1, 2]


def test_a_write_whose_reply_is_lost_is_counted_once_and_leaves_nothing_pending(cluster_url, namespace):
    def lose_the_first_reply(call):
        answer = call.forward()
        return (
            None
            if "_bulk" in call.path and sum("_bulk" in sent.path for sent in proxy.calls) == 1
            else answer
        )

    with Proxy(cluster_url) as proxy, Recommender(proxy.url, namespace=namespace) as recommender:
        proxy.relay = lose_the_first_reply
        assert recommender.add(posts(50)).added == 50
        assert in_order(recommender.posts()) == in_order(posts(50))
    assert Api(cluster_url).request("GET", f"/{namespace}/_count")["count"] == 50


@pytest.mark.parametrize("edits", [0, 1])
def test_a_batch_overtakes_a_slow_one_unless_it_changes_one_of_its_posts(
    cluster_url, namespace, monkeypatch, edits
):
    monkeypatch.setattr("tagrec_es.stores.ingest._BATCH_POSTS", 10)
    alone = posts(10, start=100)
    first = [replace(saved, title="slow") for saved in posts(10)]
    second = [replace(saved, title="quick") for saved in posts(10, start=10 - edits)]
    answered, overtaken = threading.Event(), []

    def hold_the_first(call):
        if b"slow" in call.body:
            overtaken.append(answered.wait(1 if edits else 30))
        answer = call.forward()
        if b"quick" in call.body:
            answered.set()
        return answer

    with Proxy(cluster_url) as proxy, Recommender(proxy.url, namespace=namespace) as recommender:
        proxy.relay = hold_the_first
        assert recommender.add(alone + first + second) == AddResult(added=30 - edits, replaced=edits)
        assert overtaken == [not edits]
        assert in_order(recommender.posts()) == in_order(alone + first[: 10 - edits] + second)


@pytest.fixture
def racing(store, namespace, monkeypatch):
    """Returns a function that opens a recommender whose first write loses a race with another's."""
    with Proxy(store) as proxy, Recommender(store, namespace=namespace) as other:

        def open_(change):
            waiting = [change]

            def interfere():
                if waiting:
                    started(waiting.pop(), other).result()

            if "://" in store:
                proxy.relay = lambda call: ("_bulk" in call.path and interfere()) or call.forward()
                return Recommender(proxy.url, namespace=namespace)
            write = EmbeddedNamespace.write
            monkeypatch.setattr(
                EmbeddedNamespace, "write", lambda *arguments: interfere() or write(*arguments)
            )
            return Recommender(store, namespace=namespace)

        yield other, open_


def test_a_backlog_leaves_alone_whatever_changes_just_before_its_write(racing):
    other, open_racing = racing
    tagged = Post("ada", "0", ["baking"], "rye bread", time=None)
    hidden, removed, edited, untouched = (
        Post("ada", item, title="rye bread", time=int(item)) for item in "1234"
    )
    other.add([tagged, hidden, removed, edited, untouched])
    changed = [replace(hidden, private=True), replace(edited, text="notes")]

    with open_racing(lambda other: (other.add(changed), other.remove("ada", removed.item))) as recommender:
        proposals = recommender.tag_backlog("ada", apply=True, method="star")

    assert [proposal.stored for proposal in proposals] == [False, False, False, True]
    assert in_order(other.posts()) == [tagged, *changed, replace(untouched, tags=["baking"])]


def test_a_backlog_brings_back_no_forgotten_user(racing):
    other, open_racing = racing
    other.add([Post("ada", "0", ["baking"], "rye bread"), Post("ada", "1", title="rye bread")])
    with open_racing(lambda other: other.forget("ada")) as recommender:
        [proposal] = recommender.tag_backlog("ada", apply=True, method="star")
    assert (len(proposal.tags), proposal.stored, list(other.posts())) == (1, False, [])


def test_an_imported_post_keeps_the_privacy_that_is_stored_at_the_moment_of_its_write(racing):
    other, open_racing = racing
    other.add(
        [Post("ada", "1", private=True), Post("ada", "2"), Post("ada", "3", ["Gift"], private_tags=["Gift"])]
    )
    with open_racing(lambda other: other.add([Post("ada", "2", private=True)])) as recommender:
        recommender.add(ImportedPost("ada", item, ["gift", "new"]) for item in "1234")
    assert [saved.public_tags for saved in in_order(other.posts())] == [(), (), ("new",), ("gift", "new")]
    assert other.add(ImportedPost("ada", item, ["gift"]) for item in "1234").kept_private == 3
    assert other.add([Post("ada", "1", ["gift"])]).kept_private == 0
    assert in_order(other.posts())[0].public_tags == ("gift",)


def test_a_late_request_undoes_no_sync(recommender, abandon):
    recommender.add([kept := Post("ada", "kept", time=1)])
    late = [replace(kept, title="Given up"), Post("ada", "deleted", time=2), Post("bob", "other", time=3)]
    arrive = abandon(lambda writer: writer.add(late))
    recommender.sync([kept], user="ada")
    arrive()
    assert in_order(recommender.posts()) == [kept, late[2]]


def test_a_sync_that_is_slow_to_begin_undoes_no_edit(recommender, cluster_url, namespace):
    def relay(call):
        if edits:
            time.sleep(0.05)
            recommender.add([edits.pop()])
        return call.forward()

    recommender.add([public := Post("ada", "1", time=1)])
    edits = [private := replace(public, private=True)]
    with Proxy(cluster_url) as proxy, Recommender(proxy.url, namespace=namespace) as syncer:
        proxy.relay = relay
        assert syncer.sync([public]).skipped == 1
    assert list(recommender.posts()) == [private]


def test_a_late_dismissal_does_not_outlast_forget(recommender, abandon):
    arrive = abandon(lambda writer: writer.dismiss("ada", "awkward"))
    recommender.forget("ada")
    arrive()
    assert list(recommender.dismissals()) == []


def test_a_late_like_undoes_no_erasure_no_sync_and_no_privacy(recommender, abandon):
    likes = [Reaction(user, item, time=1) for user, item in ("a1", "b2", "c3", "d4", "e5")]
    recommender.react([hidden := replace(likes[4], private=True)])
    arrive = abandon(lambda writer: writer.react(likes))
    recommender.forget("a")
    recommender.remove_item("2")
    recommender.unreact("c", "3")
    recommender.sync_reactions([], kinds=["like"], user="d")
    recommender.react([hidden])
    arrive()
    assert list(recommender.reactions()) == [hidden]
