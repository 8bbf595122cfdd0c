"""Syncs and exports are streams, and none takes a part for the whole."""

import json

import httpx
import pytest

from tagrec_es import Post, Reaction
from tests.server.running import answer_on, changed, chunk, eventually, serving

pytestmark = pytest.mark.service

END = {"end": True}
LINES = {"accept": "application/x-ndjson"}


def lines(*values):
    return b"".join(
        (value if type(value) is bytes else json.dumps(value).encode()) + b"\n" for value in values
    )


@pytest.fixture
def items(library, user):
    """Stores the items a, b and c for the user, and returns a function that gives what is left of them."""
    library.add(Post(user, item, time=0) for item in "abc")
    return lambda: "".join(sorted(post.item for post in library.posts(user)))


def sync(service, user, *values, **arguments):
    values = [{"user": user, "item": value} if type(value) is str else value for value in values]
    return service.client.post("/v1/sync", params={"user": user, **arguments}, content=lines(*values))


def test_a_whole_stream_removes_what_it_lacks(service, user, items):
    counts = {"added": 1, "replaced": 0, "unchanged": 1, "stored": 2, "removed": 2, "skipped": 0}
    planned = sync(service, user, "a", "d", END, dry_run=True).json()
    assert sorted(post["item"] for post in planned.pop("removals")) == ["b", "c"]
    assert planned == counts
    assert items() == "abc"
    assert sync(service, user, "a", b"\r", "d", END | {"count": 2}).json().items() > counts.items()
    assert items() == "ad"


@pytest.mark.parametrize(
    ("values", "status", "cause"),
    [
        (["a"], 422, "without its end marker"),
        ([], 422, "without its end marker"),
        (["a", b'{"item": "b'], 400, "line 2"),
        (["a", {"end": False}], 422, "line 2: end must be true"),
        (["a", END | {"count": 2}], 422, "counts 2 posts, but 1 came"),
        (["a", END, "b", END], 422, "line 3 comes after the end marker"),
        (["a", "", END], 422, "line 2: item is empty"),
        (["a", {"user": "u", "item": "b", "end": True}], 422, "line 2"),
        (["a", {"dry_run": True}, END], 422, "line 2"),
        (["a", b'{"other": ' + b"9" * 5_000 + b"}", END], 422, "line 2: Object contains unknown field"),
        (["a", b'{"end": ' + b"[" * 100_000], 422, "line 2"),
        (["a", {"user": "another", "item": "b"}, END], 422, "another user"),
        (["a", b" " * 1_100_000, END], 413, "a line is too long"),
    ],
)
def test_a_stream_that_does_not_end_well_removes_nothing(service, user, items, values, status, cause):
    response = sync(service, user, *values, force=True)
    assert response.status_code == status
    assert cause in response.json()["message"]
    assert items() == "abc"


def test_reactions_are_synced_in_the_same_way(service, library, user):
    def synced(query, *values):
        return service.client.post(f"/v1/sync_reactions?user={user}&{query}", content=lines(*values))

    stored = [Reaction(user, "a", kind, time=time) for time, kind in enumerate(("like", "view", "dismiss"))]
    library.react(stored)
    exported = service.client.post("/v1/reactions", json={"user": user}, headers=LINES).content
    assert synced("kinds=like,view&kinds=dismiss", exported).json()["unchanged"] == 3
    like = {"user": user, "item": "b", "time": 9}
    for query, *values in [
        ("", END),
        ("kinds=", END),
        ("kinds=love", END),
        ("kinds=like", like),
        ("kinds=view", {"user": user, "item": "a", "time": 0}, END),
    ]:
        assert synced(query, *values).status_code == 422
    assert synced("kinds=view&dry_run=true", END).json()["removals"][0]["kind"] == "view"
    assert list(library.reactions(user)) == stored
    assert synced("kinds=like&kinds=view", like, END).json()["removed"] == 2
    assert list(library.reactions(user)) == [stored[2], Reaction(**like)]


def test_a_line_that_is_nested_very_deeply_is_refused(service, user):
    assert sync(service, user, b'{"other": ' + b"[" * 100_000).status_code in (400, 422)


@pytest.mark.parametrize("body", [b"", b'{"posts": [], "force": true}', b'{\n"posts": []\n}', b"[]"])
def test_a_page_of_posts_is_not_taken_for_a_stream(service, user, items, body):
    response = service.client.post("/v1/sync", content=body)
    assert response.status_code in (400, 422)
    assert "sync takes JSON lines" in response.json()["message"]
    assert items() == "abc"


@pytest.mark.parametrize(
    "query", ["dry-run=true", "dry_run", "user=", "user=%ff", "force=0&force=1", "posts=1"]
)
def test_an_argument_that_is_not_understood_stops_the_sync(service, items, query):
    assert service.client.post(f"/v1/sync?{query}", content=lines(END)).status_code == 422
    assert items() == "abc"


def test_a_user_named_null_does_not_stand_for_everybody(service):
    assert sync(service, "null", END, force=True, dry_run=True).json()["removed"] == 0


def test_a_connection_that_breaks_removes_nothing_even_after_the_marker(service, user, items):
    before = service.metric("tagrec_errors_total", call="sync", status="499")
    body = chunk(lines(END))
    service.begin(f"sync?user={user}", "Transfer-Encoding: chunked", body=body).close()
    eventually(lambda: service.metric("tagrec_errors_total", call="sync", status="499") > before)
    assert items() == "abc"


def test_too_many_removals_need_force(service, library, user):
    library.add(Post(user, str(number)) for number in range(11))
    refused = sync(service, user, END)
    assert (refused.status_code, refused.json()["error"]) == (409, "SyncRefusedError")
    assert refused.json()["missing"] == len(refused.json()["result"]["removals"]) == 11
    assert sync(service, user, END, force=True).json()["removed"] == 11


def test_a_change_during_a_stream_wins(service, library, user, items):
    stream = service.begin(f"sync?user={user}", "Transfer-Encoding: chunked", "Expect: 100-continue")
    assert stream.recv(100).startswith(b"HTTP/1.1 100")
    service.call("remove", user=user, item="a")
    service.call("add", posts=[{"user": user, "item": "d"}, {"user": user, "item": "b", "private": True}])
    stale = [{"user": user, "item": item} for item in "ab"]
    stream.sendall(chunk(lines(*stale, END)) + chunk(b""))
    assert answer_on(stream)[1]["removed"] == 1
    assert {post.item: post.private for post in library.posts(user)} == {"b": True, "d": False}


@pytest.mark.parametrize("workers", [1, 2])
def test_a_write_right_behind_the_head_of_a_sync_wins(site, tmp_path, workers):
    slow_to_begin = f"""
        import pathlib, time
        from tagrec_es.stores.embedded.store import EmbeddedStore

        begin = EmbeddedStore.long_write
        received = pathlib.Path({str(tmp_path / "received")!r})
        EmbeddedStore.long_write = lambda *arguments: received.touch() or time.sleep(1) or begin(*arguments)
    """
    public = {"user": "hasty", "item": "a"}
    with serving(site, "--workers", workers, command=changed(slow_to_begin)) as service:
        stream = service.begin("sync?user=hasty", "Transfer-Encoding: chunked")
        eventually((tmp_path / "received").exists)
        service.call("add", posts=[public | {"private": True}])
        stream.sendall(chunk(lines(public, END)) + chunk(b""))
        assert answer_on(stream)[1]["skipped"] == 1
        assert [post["private"] for post in service.call("posts", user="hasty")] == [True]
        service.call("forget", user="hasty")


def test_an_export_is_a_stream_for_sync_and_may_be_larger_than_a_body(service, library, user):
    library.add(Post(user, str(number), text="." * 100_000) for number in range(15))
    exported = service.client.post("/v1/posts", headers=LINES).content
    *posts, end = map(json.loads, exported.splitlines())
    assert posts == service.call("posts")
    assert end == {"end": True, "count": library.status().posts}
    pieces = (exported[start : start + 9_999] for start in range(0, len(exported), 9_999))
    counts = service.client.post("/v1/sync", content=pieces).json()
    assert (counts["unchanged"], counts["removed"]) == (len(posts), 0)


def test_an_export_that_fails_on_the_way_cannot_pass_for_a_whole_one(site):
    failing = """
        import functools
        from tagrec_es import Post, Recommender, StoreUnavailableError

        @functools.wraps(Recommender.posts)
        def posts(self, user):
            yield from [Post("u", "i", text="." * 1000)] * int(user)
            raise StoreUnavailableError("the store went away")

        Recommender.posts = posts
    """
    with serving(site, command=changed(failing)) as service:
        assert service.post("posts", user="3").status_code == 503
        for headers in ({}, LINES):
            received = bytearray()
            with (
                service.client.stream("POST", "/v1/posts", json={"user": "200"}, headers=headers) as response,
                pytest.raises(httpx.RemoteProtocolError),
            ):
                any(map(received.extend, response.iter_bytes()))
            assert received.count(b'"item"') > 100
            assert b'"end"' not in received
            assert not received.endswith(b"]")
        assert service.metric("tagrec_errors_total", call="posts", status="503") == 3
