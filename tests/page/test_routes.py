"""The page's own routes, called without a browser."""

import json

import pytest

from tagrec_es import Post, Reaction, Recommender
from tagrec_es.errors import InputError
from tagrec_es.server.page import sampling
from tagrec_es.server.page.uploads import MAX_FILE_BYTES
from tests.server.running import SUGGEST_TOKEN

pytestmark = pytest.mark.service

SHARED = "recent", "untagged", "related", "reacted", "find", "private_tags", "preview_merge", "replace"
ROUTES = ["/page/load", "/page/compare", "/sample/page/fill"] + [
    f"{prefix}/page/{name}"
    for prefix in ("", "/sample")
    for name in (*SHARED, "retag", "download", "location")
]


def test_every_route_needs_the_owners_token(service):
    for route in ROUTES:
        for token, status in (("wrong", 401), (SUGGEST_TOKEN, 403)):
            response = service.client.post(route, json={}, headers={"authorization": f"Bearer {token}"})
            assert response.status_code == status, route


def test_a_bad_body_is_refused_with_its_cause(service):
    for route in ROUTES:
        for body in (b"", b"[1]", b'{"user": "\xff"}', b"[" * 100_000):
            response = service.client.post(route, content=body)
            assert response.status_code == 422, (route, body[:20])
            assert "not valid" in response.json()["message"]
    assert "user is empty" in service.client.post("/page/recent", json={"user": ""}).text


def test_a_file_past_the_limit_is_refused(service):
    megabytes = (b" " * 1_000_000 for _ in range(MAX_FILE_BYTES // 1_000_000 + 1))
    assert service.client.post("/page/load", content=megabytes).status_code == 413


@pytest.mark.parametrize(("replace", "keywords"), [(False, b"old, new"), (True, b"new")])
def test_a_download_takes_bibtex_and_can_replace_its_tags(service, replace, keywords):
    library = b"@misc{a, url = {https://a.example/}, keywords = {%s}}\r\n"
    service.call("add", posts=[{"user": "cites", "item": "https://a.example/", "tags": ["new"]}])
    request = json.dumps({"user": "cites", "format": "original", "replace": replace}).encode()
    response = service.client.post("/page/download", content=request + b"\n" + library % b"old")
    report, _, content = response.content.partition(b"\n")
    service.call("forget", user="cites")
    assert (content, json.loads(report)["removed"]) == (library % keywords, ["old"] * replace)


def test_the_page_may_load_nothing_from_elsewhere(service):
    policy = service.client.get("/").headers["content-security-policy"]
    directives = dict(directive.split(" ", 1) for directive in policy.split("; "))
    assert directives["default-src"] == directives["frame-ancestors"] == "'none'"
    assert {value for name, value in directives.items() if name.endswith("-src")} == {"'none'", "'self'"}


def test_a_reset_clears_the_samples_reactions_and_ignored_groups():
    with Recommender(":memory:") as recommender:
        user = sampling.fill(recommender, sampling.FillRequest())
        recommender.react(
            Reaction(user, str(n), kind) for n in range(9) for kind in ("like", "view", "dismiss")
        )
        recommender.ignore_duplicates(["database", "databases"], user=user)
        sampling.fill(recommender, sampling.FillRequest(reset=True))
        assert list(recommender.reactions()) == recommender.ignored_duplicates(user) == []


def test_a_deletion_takes_one_post_although_another_has_its_link_with_a_click_id(service):
    items = ["https://a.example/", "https://a.example/?gclid=1"]
    service.call("add", posts=[{"user": "clicks", "item": item, "time": 1} for item in items])
    plain, clicked = sorted(service.call("posts", user="clicks"), key=lambda post: post["item"])
    request = {"user": "clicks", "item": plain["item"], "expected": plain, "post": None}
    assert service.client.post("/page/replace", json=request).status_code == 200
    assert service.call("posts", user="clicks") == [clicked]
    service.call("forget", user="clicks")


def test_a_user_with_only_reactions_has_a_backup(service):
    service.call("react", reactions=[{"user": "reader", "item": "a", "kind": "view"}])
    response = service.client.post("/page/download", json={"user": "reader", "format": "jsonl"})
    service.call("forget", user="reader")
    assert json.loads(response.content.splitlines()[1])["reaction"]["kind"] == "view"


def test_the_sample_does_not_take_over_somebodys_namespace():
    with Recommender(":memory:") as recommender:
        recommender.add([Post("ada", "mine")])
        with pytest.raises(InputError, match="holds other posts"):
            sampling.fill(recommender, sampling.FillRequest(reset=True))
        assert [post.item for post in recommender.posts()] == ["mine"]
