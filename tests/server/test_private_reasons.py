"""The second token gets no reason that quotes a private post, and loses no other reason."""

import dataclasses
import pickle

import pytest

from tagrec_es import Post, Reason, Recommender, Tag
from tagrec_es.items import METHODS, SIMILARITIES
from tagrec_es.results import is_public, marked_public
from tagrec_es.tags import METHODS as TAG_METHODS
from tests.server.running import SUGGEST_TOKEN, changed, serving

pytestmark = pytest.mark.service

NOW = 1_700_000_000
CLINIC, LAWYER, RYE = "https://clinic.example/7", "https://lawyer.example/7", "https://bread.example/rye"
PRIVATE = {"My biopsy results explained", LAWYER, "Leaving quietly by night", "divorce", "debt"}
OWN_POSTS = {
    "kind": "own-posts",
    "count": 0,
    "subject": "",
    "among": 0,
    "verb": "",
    "text": "it is related to something that you saved or have seen",
}
POSTS = [
    Post(user, item, tags, title=title, time=NOW - 100 * 86_400 + position, **more)
    for position, (user, item, title, tags, more) in enumerate(
        [
            ("eve", CLINIC, "My biopsy results explained", [], {"private": True}),
            ("eve", LAWYER, "", ["divorce"], {"private": True}),
            ("eve", "diary", "Leaving quietly by night", ["baking"], {"private": True}),
            ("eve", RYE, "Dense rye bread", ["baking", "debt"], {"private_tags": ["debt"]}),
            ("ann", CLINIC, "Clinic", [], {}),
            ("ann", "beside-clinic", "Waiting rooms", [], {}),
            ("bob", LAWYER, "Lawyer", [], {}),
            ("bob", "beside-lawyer", "Court fees", [], {}),
            ("cat", RYE, "Dense rye bread", ["baking"], {}),
            ("cat", "beside-rye", "Flour mills", [], {}),
            ("dan", "like-diary", "Leaving quietly by night train", [], {}),
            ("fay", "tagged-divorce", "Custody", ["Divorce"], {}),
            ("gus", "also-divorce", "Alimony", ["divorce"], {}),
            ("hal", "tagged-debt", "Loans", ["arrears"], {}),
            ("ian", "tagged-baking", "Ovens", ["baking"], {}),
        ]
    )
]


def both(service, call, **arguments):
    """Return the answers that the owner's token and the second token get."""
    headers = {"authorization": f"Bearer {SUGGEST_TOKEN}"}
    second = service.client.post(f"/v1/{call}", json=arguments, headers=headers).raise_for_status()
    return service.call(call, **arguments), second.json()


def quoted(results):
    return {
        (result["item"], reason["kind"], reason["subject"])
        for result in results
        for reason in result["reasons"]
        if reason["subject"]
    }


def without_reasons(results):
    return [result | {"reasons": None} for result in results]


def test_only_the_reasons_that_quote_something_private_are_withheld(store, namespace):
    with Recommender(store, namespace=namespace) as library:
        library.add(POSTS)
        library.save_vocabulary([Tag("debt", aliases=["arrears"]), Tag("baking", description="Loaves")])
    with serving(store, "--namespace", namespace) as service:
        check_the_feed(service)
        check_every_item_method(service)
        check_the_tag_calls(service)


def check_the_feed(service):
    owners, seconds = both(service, "recommend_items", user="eve", limit=20, now=NOW)
    public = {("beside-rye", "saved-with", "Dense rye bread"), ("tagged-baking", "shared-tag", "baking")}
    private = {
        ("beside-clinic", "saved-with", "My biopsy results explained"),
        ("beside-lawyer", "saved-with", LAWYER),
        ("like-diary", "similar-text", "Leaving quietly by night"),
        ("tagged-divorce", "shared-tag", "Divorce"),
        ("also-divorce", "shared-tag", "divorce"),
        ("tagged-debt", "shared-tag", "debt"),
    }
    assert quoted(owners) == public | private
    assert quoted(seconds) == public
    replaced = {result["item"] for result in seconds if result["reasons"] == [OWN_POSTS]}
    assert replaced == {item for item, _, _ in private}
    assert without_reasons(seconds) == without_reasons(owners)

    _, seconds = both(service, "recommend_items", user="eve", tags=["divorce"], now=NOW)
    assert ("also-divorce", "shared-tag", "divorce") in quoted(seconds)
    _, seconds = both(service, "similar_items", user="eve", item="tagged-divorce", now=NOW)
    assert quoted(seconds) == {("also-divorce", "shared-tag", "divorce")}
    owners, seconds = both(service, "similar_items", user="eve", item="diary", now=NOW)
    assert ("like-diary", "similar-text", "Leaving quietly by night") in quoted(owners)
    assert seconds == []
    owners, seconds = both(service, "similar_items", user="eve", title="Leaving quietly by night")
    assert [[result["item"] for result in found] for found in (owners, seconds)] == [
        ["diary", "like-diary"],
        ["like-diary"],
    ]
    _, seconds = both(service, "similar_items", user="eve", title="Dense rye bread")
    assert (seconds[0]["item"], seconds[0]["tags"], seconds[0]["reasons"][0]["kind"]) == (
        RYE,
        ["baking"],
        "same-title",
    )


def check_every_item_method(service):
    service.call("dismiss", user="eve", item="tagged-baking")
    asked = [("recommend_items", {"method": method}) for method in METHODS]
    asked += [("recommend_items", {"items": [CLINIC, LAWYER, "diary"]})]
    asked += [
        ("similar_items", {"item": item, "method": method})
        for item in (CLINIC, LAWYER, RYE)
        for method in (None, *SIMILARITIES)
    ]
    for call, arguments in asked:
        _, seconds = both(service, call, user="eve", now=NOW, **arguments)
        assert not PRIVATE & {subject for _, _, subject in quoted(seconds)}, arguments
        assert all(result["reasons"] for result in seconds), arguments
    owners, seconds = both(service, "recommend_items", user="eve", method="cirtt", now=NOW)
    kinds = [
        [
            reason["kind"]
            for result in results
            if result["item"] == "beside-clinic"
            for reason in result["reasons"]
        ]
        for results in (owners, seconds)
    ]
    assert kinds == [["saved-with", "similar-users"], ["similar-users"]]


def check_the_tag_calls(service):
    post = {"user": "eve", "item": "https://bread.example/debts", "title": "Loaves baked by night"}
    for method in (*TAG_METHODS, None):
        owners, seconds = both(service, "suggest_tags", **post, method=method, now=NOW)
        assert seconds == owners
        many = both(service, "suggest_tags_many", posts=[post | {"time": NOW}], method=method)
        assert many == ([owners], [owners])
    assert {(one["kind"], one["subject"]) for tag in seconds for one in tag["reasons"] if one["subject"]} == {
        ("named", "baked"),
        ("described", "loaves"),
        ("same-site", "bread.example"),
    }
    for arguments, reason in (
        ({"item": post["item"], "prefix": "deb"}, ("in-link", "debts")),
        ({"title": "Mills", "allow": ["flour mill"]}, ("part-named", "mills")),
    ):
        _, [best, *_] = both(service, "suggest_tags", **arguments)
        assert reason in [(one["kind"], one["subject"]) for one in best["reasons"]]


def test_a_new_kind_of_reason_is_withheld_until_it_is_marked(site):
    new_kinds = """
        from tagrec_es import Reason
        from tagrec_es.results import marked_public
        from tagrec_es.tags import METHODS, TagScores

        reasons = Reason("unmarked", 1, "a"), marked_public(Reason("marked", 1, "b")), Reason("bare")
        METHODS["new"] = lambda query: TagScores({"search": 1}, lambda key: reasons)
    """
    with serving(site, command=changed(new_kinds)) as service:
        one = both(service, "suggest_tags", method="new")
        many = both(service, "suggest_tags_many", method="new", posts=[{"user": "u", "item": "a"}])
    for answers in (one, [answer for [answer] in many]):
        kinds = [[reason["kind"] for reason in suggestion["reasons"]] for [suggestion] in answers]
        assert kinds == [["unmarked", "marked", "bare"], ["marked", "bare"]]


def test_the_mark_is_no_part_of_a_reasons_value():
    plain, marked = Reason("named", subject="a"), marked_public(Reason("named", subject="a"))
    assert (is_public(plain), is_public(marked)) == (False, True)
    assert {plain, marked, pickle.loads(pickle.dumps(marked))} == {plain}
    assert dataclasses.asdict(marked) == {"kind": "named", "count": 0, "subject": "a", "among": 0, "verb": ""}
    assert not is_public(dataclasses.replace(marked, subject="b"))
