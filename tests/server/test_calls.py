"""A call over HTTP takes what the library takes, and gives what it gives."""

import inspect
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from tagrec_es import InputError, Post, Recommender, sample
from tagrec_es.server.calls import NOT_SERVED
from tests.server.running import as_json, serving

pytestmark = pytest.mark.service

NOW = sample.NOW.timestamp()
LINK = "https://example.org/bm25"
READS = [
    ("suggest_tags", {"user": "ada", "title": "Ranking with BM25", "now": NOW}),
    ("suggest_tags", {"title": "Bread", "prefix": "s", "deny": ["search"], "allow": None, "now": NOW}),
    ("suggest_tags", {"item": LINK, "method": "star", "aliases": {"bm25": "Okapi"}, "limit": 2, "now": NOW}),
    ("recommend_items", {"user": "ada", "limit": 3, "offset": 1, "now": NOW}),
    ("recommend_items", {"tags": ["baking"], "without_tags": ["search"], "newer_than": 0, "now": NOW}),
    ("similar_items", {"item": LINK, "user": "user-6", "now": NOW}),
    ("tag_backlog", {"user": "ada"}),
    ("tags", {"user": "ada"}),
    ("related_tags", {"tag": "search"}),
    ("similar_users", {"user": "ada"}),
    ("trending_tags", {}),
    ("duplicate_tags", {}),
    ("ignored_duplicates", {"user": "ada"}),
    ("search_posts", {"user": "ada", "words": "example.org", "limit": 2}),
    ("training", {}),
    ("merge_tags", {"tags": ["nlp"], "into": "language", "dry_run": True}),
    ("preview_merge", {"tags": ["nlp"], "into": "language", "children": True}),
    ("preview_merge", {"tags": ["search"], "into": None}),
    ("remove_tags", {"tags": ["search"], "dry_run": True}),
    ("users", {"limit": 3}),
    ("status", {}),
    ("exists", {}),
    ("remove", {"user": "nobody", "item": LINK}),
]


@pytest.mark.parametrize(("call", "arguments"), READS)
def test_an_answer_is_the_librarys(service, library, call, arguments):
    assert service.call(call, **arguments) == as_json(getattr(library, call)(**arguments))


def test_a_site_can_ask_for_the_canonical_item(service):
    assert service.call("canonical_item", item=f"{LINK}?utm_source=x") == LINK


def test_many_posts_get_their_suggestions_in_order(service, library):
    posts = [Post("ada", post.item, title=post.title, time=sample.NOW) for post in sample.posts()[::5]]
    assert service.call("suggest_tags_many", posts=as_json(posts)) == as_json(
        library.suggest_tags_many(posts)
    )


def test_a_result_has_the_librarys_fields_and_each_reason_its_sentence(service, library):
    [got], [given] = service.call("similar_items", item=LINK, limit=1), library.similar_items(LINK, limit=1)
    assert (got["item"], got["title"], got["tags"]) == (given.item, given.title, list(given.tags))
    assert datetime.fromisoformat(got["time"]) == given.time
    assert got["reasons"] == [
        {"kind": one.kind, "count": one.count, "subject": one.subject, "among": one.among, "verb": one.verb}
        | {"text": str(one)}
        for one in given.reasons
    ]


def test_the_description_has_every_method_with_its_arguments_and_defaults(service):
    description = service.client.get("/openapi.json").json()
    methods = {name for name in dir(Recommender) if inspect.isfunction(getattr(Recommender, name))}
    served = {name for name in methods if not name.startswith("_")} - NOT_SERVED
    served |= {"canonical_item", "feedback"}
    assert {path[4:] for path in description["paths"] if path.startswith("/v1/")} == served
    schemas = description["components"]["schemas"]
    arguments = schemas["SuggestTagsArguments"]["properties"]
    assert arguments["limit"]["default"] == 5
    assert {"prefix", "min_users", "now"} <= arguments.keys()
    assert all(argument["description"] for argument in arguments.values())
    assert schemas["PostInput"]["required"] == ["user", "item"]
    bodies = [description["paths"][f"/v1/{call}"]["post"]["requestBody"] for call in ("add", "suggest_tags")]
    assert [body["required"] for body in bodies] == [True, False]
    assert schemas["ReactionInput"]["required"] == ["user", "item"]
    in_url = description["paths"]["/v1/sync_reactions"]["post"]["parameters"]
    assert [parameter["name"] for parameter in in_url if parameter["required"]] == ["kinds"]
    assert "encoder" not in schemas["ReindexArguments"]["properties"]


def test_a_post_reads_back_as_given_and_can_be_sent_back(service, library, user):
    post = {"user": user, "item": "7", "url": LINK, "tags": ["C++", "日本語", "=1"], "private_tags": ["=1"]}
    post |= {"title": "<b>\x00🙂", "text": "a\nb", "time": "2020-01-02T03:04:05.000006Z", "private": True}
    assert service.call("add", posts=[post]) == {"added": 1, "replaced": 0, "unchanged": 0, "stored": 1}
    assert service.call("posts", user=user) == [post]
    assert list(library.posts(user)) == [Post(**post | {"time": datetime(2020, 1, 2, 3, 4, 5, 6, UTC)})]
    assert service.call("add", posts=service.call("posts", user=user))["unchanged"] == 1


def test_a_time_that_is_left_out_differs_from_null(service, user):
    def time_after(**given):
        service.call("add", posts=[{"user": user, "item": "a", **given}])
        return service.call("posts", user=user)[0]["time"]

    assert datetime.fromisoformat(time_after()) > sample.NOW
    assert time_after(time=86_400) == "1970-01-02T00:00:00Z"
    assert time_after(title="Edited") == "1970-01-02T00:00:00Z"
    assert time_after(time="2020-01-01T01:00:00+01:00") == "2020-01-01T00:00:00Z"
    assert time_after(time=None) is None


def test_a_reaction_takes_the_librarys_defaults_and_can_be_sent_back(service, user):
    like, view = (
        {"user": user, "item": "a", "time": 1},
        {"user": user, "item": "b", "kind": "view", "private": None},
    )
    assert service.call("react", reactions=[like, view])["added"] == 2
    first, second = listed = service.call("reactions", user=user)
    assert first == like | {"kind": "like", "weight": 1, "time": "1970-01-01T00:00:01Z", "private": False}
    assert (second["private"], datetime.fromisoformat(second["time"]) > sample.NOW) == (True, True)
    assert service.call("react", reactions=listed)["unchanged"] == 2
    for fault in ({"privat": True}, {"kind": "love"}, {"weight": -1}):
        assert service.post("react", reactions=[like | {"item": "c"}, like | fault]).status_code == 422
    assert [service.call("unreact", user=user, item="b", **kind) for kind in ({}, {"kind": "view"})] == [0, 1]
    assert service.call("reactions", user=user) == [first]


def test_a_backlog_is_proposed_retagged_and_dismissed(service, user):
    service.call("add", posts=[{"user": user, "item": "a", "title": "Baking a rye sourdough bread"}])
    [proposal] = service.call("tag_backlog", user=user)
    assert "sourdough" in [suggestion["tag"] for suggestion in proposal["tags"]]
    assert service.call("retag", user=user, item="a", tags=["baking"], expected=["other"]) is False
    assert service.call("retag", user=user, item="a", tags=["baking"], expected=[]) is True
    first = service.call("recommend_items", user=user)[0]["item"]
    service.call("dismiss", user=user, item=first)
    assert service.call("dismissals", user=user) == [{"user": user, "item": first}]
    assert first not in [result["item"] for result in service.call("recommend_items", user=user)]


@pytest.mark.parametrize(
    ("call", "arguments"),
    [
        ("suggest_tags", {"limit": -1}),
        ("suggest_tags", {"title": "x" * 32_001}),
        ("suggest_tags", {"method": "magic"}),
        ("suggest_tags", {"now": 1e300}),
        ("recommend_items", {"limit": 10_001}),
        ("posts", {"user": ""}),
        ("save_settings", {"alpha": 2}),
    ],
)
def test_a_limit_is_the_librarys_and_so_is_its_message(service, library, call, arguments):
    with pytest.raises(InputError) as raised:
        getattr(library, call)(**arguments)
    response = service.post(call, **arguments)
    assert (response.status_code, response.json()) == (
        422,
        {"error": "InputError", "message": str(raised.value)},
    )


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/v1/suggest_tags", b'{"titel": "a"}', 422, "`titel`; suggest_tags takes user, item"),
        ("/v1/suggest_tags", b'{"tags": "a"}', 422, "$.tags"),
        ("/v1/suggest_tags", b'{"now": "yesterday"}', 422, "$.now"),
        ("/v1/suggest_tags", b'{"limit": true}', 422, "$.limit"),
        ("/v1/suggest_tags", b'{"limit": ' + b"9" * 5_000 + b"}", 422, "$.limit"),
        ("/v1/suggest_tags", b"[]", 422, "object"),
        ("/v1/suggest_tags", b'{"tags": ' + b"[" * 100_000, 422, "$.tags[0]"),
        ("/v1/suggest_tags", b'{"title": "a', 400, "truncated"),
        ("/v1/suggest_tags", b'{"title": "\\ud800 is half of a pair"}', 400, "surrogate"),
        ("/v1/suggest_tags", b'{"title": "\xe9"}', 400, "UTF-8"),
        ("/v1/suggest_tags", b'{"min_score": NaN}', 400, "malformed"),
        ("/v1/merge_tags?dry_run=true", b'{"tags": ["nlp"], "into": "b"}', 422, "URL"),
        ("/v1/remove", b'{"user": "a"}', 422, "`item`"),
        ("/v1/train", b'{"progress": null}', 422, "`progress`"),
        ("/v1/reindex", b'{"encoder": "a/model"}', 422, "`encoder`"),
        ("/v1/close", b"", 404, "suggest_tags"),
        ("/v1/_delete", b"", 404, "suggest_tags"),
        ("/v2/add", b"", 404, "/v1/"),
        ("/health", b"", 405, "method"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_request_is_refused_with_its_cause(service, path, body, status, cause):
    response = service.client.post(path, content=body)
    assert response.status_code == status
    assert cause in response.json()["message"]


@pytest.mark.parametrize("body", [b"", b" {}\r\n", b"\xef\xbb\xbf{}"])
def test_a_call_without_arguments_takes_any_empty_body(service, body):
    assert service.client.post("/v1/exists", content=body).json() is True


@pytest.mark.parametrize(
    ("fault", "cause"), [({"privat": True}, "`privat`"), ({"item": ""}, "item is empty")]
)
def test_one_bad_post_is_named_and_none_is_stored(service, user, fault, cause):
    response = service.post("add", posts=[{"user": user, "item": "a"}, {"user": user, "item": "b"} | fault])
    assert response.status_code == 422
    assert cause in response.json()["message"]
    assert "posts[1]" in response.json()["message"]
    assert service.call("posts", user=user) == []


@pytest.mark.parametrize("second", ["private", r"priv\u0061te"])
@pytest.mark.parametrize(
    ("path", "form"),
    [
        ("/v1/add", '{"posts": [{"user": "USER", "item": "a"}, POST]}'),
        ("/v1/sync?user=USER", '{"user": "USER", "item": "a"}\nPOST\n{"end": true}'),
        ("/page/replace", '{"user": "USER", "item": "b", "expected": null, "post": POST}'),
    ],
    ids=["add", "sync", "page"],
)
def test_a_second_private_does_not_publish_a_post(service, user, path, form, second):
    post = f'{{"user": "USER", "item": "b", "private": true, "{second}": false}}'
    body = form.replace("POST", post).replace("USER", user)
    response = service.client.post(path.replace("USER", user), content=body)
    assert (response.status_code, response.json()["error"]) == (422, "InputError")
    assert "the key `private` more than once" in response.json()["message"]
    assert service.call("posts", user=user) == []


@pytest.mark.parametrize(
    ("path", "body", "key"),
    [
        ("/v1/suggest_tags", '{"limit": 1, "title": "a", "limit": 1}', "limit"),
        ("/v1/suggest_tags", r'{"aliases": {"🙂": "a", "\ud83d\ude42": "b"}}', "🙂"),
        ("/v1/posts", '{"user": "ada", "user": null}', "user"),
        ("/v1/sync?dry_run=true", '{"end": false, "end": true}', "end"),
        ("/page/load", '{"name": "a.csv", "reading": {"user": "a", "user": "b"}}\nitem\n1', "user"),
        ("/page/location", '{"a": [{"b": ' + "9" * 4_000 + ', "b": 1}]}', "b"),
    ],
    ids=lambda value: value[:24],
)
def test_no_object_may_repeat_a_key(service, path, body, key):
    response = service.client.post(path, content=body)
    assert response.status_code == 422
    assert f"the key `{key}` more than once" in response.json()["message"]


def test_keys_that_only_look_repeated_are_taken(service, user):
    title = '{"title": 1, "title": 2}'
    service.call("add", posts=[{"user": user, "item": item, "title": title} for item in "ab"])
    assert [post["title"] for post in service.call("posts", user=user)] == [title] * 2
    assert (
        service.post("suggest_tags", aliases={"user": "a", "é": "b", "e": "c"}, user=user).status_code == 200
    )


def test_many_clients_each_get_their_own_answer(service, library):
    asked = [{"user": post.user, "title": post.title, "now": NOW} for post in sample.posts()] * 4
    with ThreadPoolExecutor(64) as clients:
        answers = list(clients.map(lambda arguments: service.call("suggest_tags", **arguments), asked))
    assert answers == [as_json(library.suggest_tags(**arguments)) for arguments in asked]


def test_a_fresh_install_makes_a_token_and_creates_nothing_until_a_write(tmp_path):
    with serving(None, token=None, cwd=tmp_path) as service:
        assert service.link == f"http://127.0.0.1:{service.port}/#token={service.token}"
        assert len(service.token) >= 43
        assert service.client.get("/ready").json() == {"status": "ok"}
        for call in ("suggest_tags", "recommend_items", "posts", "tags", "users", "reactions", "dismissals"):
            assert service.call(call) == []
        assert service.call("vocabulary") == {"tags": [], "closed": False}
        assert service.post("status").status_code == 404
        assert list(tmp_path.iterdir()) == []

        service.client.post("/sample/v1/add", json={"posts": as_json(sample.posts())}).raise_for_status()
        assert service.client.post("/sample/v1/recommend_items", json={"user": "ada"}).json()
        assert service.call("exists") is False
        assert service.metric("tagrec_answers_total", call="recommend_items") == 1

        service.call(
            "save_vocabulary", tags=["refunds", {"name": "billing", "aliases": ["pay"]}], closed=True
        )
        saved = service.call("vocabulary")
        assert saved["closed"] is True
        assert saved["tags"][1] == {
            "name": "billing",
            "description": "",
            "aliases": ["pay"],
            "blocked": False,
        }
        service.call("save_vocabulary", tags=saved["tags"][:1])
        assert service.call("vocabulary") == {"tags": saved["tags"][:1], "closed": True}
        service.call("save_vocabulary", **saved)
        assert service.call("vocabulary") == saved
