"""`recommend` and `similar` page through a list, and say why one is empty."""

import json
from dataclasses import replace

import pytest

from tagrec_es import Post, Recommender
from tests.stores.site import command

PUBLIC = [Post("ada", "a", ["owls"], time=1), Post("bo", "b", ["owls"], time=2), Post("bo", "c", time=None)]
SITES = {
    "public": PUBLIC,
    "private": [replace(post, private=True) for post in PUBLIC],
    "one author": [replace(post, user="ada") for post in PUBLIC],
    "click id": [Post("ada", "https://example.org/x?fbclid=1")],
    "urls": [Post("ada", "7", url="https://example.org/x#top")],
    "emptied": [],
}


def run(tmp_path, site, line):
    with Recommender(tmp_path / "site.db") as recommender:
        recommender.add([*SITES[site], Post("gone", "gone")])
        recommender.forget("gone")
    return command(*line.split(), "--store", tmp_path / "site.db")


@pytest.mark.parametrize(
    ("site", "line", "why"),
    [
        ("emptied", "recommend ada", "has no posts"),
        ("emptied", "similar a --user ada", "has no posts"),
        ("private", "recommend ada", "Every post is private"),
        ("private", "similar a", "Every post is private. Give --user"),
        ("private", "similar a --user bo", "bo has not saved it"),
        ("private", "similar a --user ada", "No item with another title is like it"),
        ("one author", "recommend ada", "the user has saved"),
        ("public", "recommend ada --method cirtt", "Try without --method"),
        ("public", "recommend ada --with-tag x --exclude c", "passes --with-tag and --exclude"),
        ("public", "recommend ada --offset 2", "ends before"),
        ("public", "recommend ada --limit 0", "--limit 0"),
        ("public", "similar a --newer-than 2000-01-01", "passes --newer-than"),
        ("public", "similar x --with-tag owls", "No public post has this item"),
        ("click id", "similar https://example.org/x", "No item with another title is like it"),
        ("click id", "similar http://www.example.org/x/#a", "No item with another title is like it"),
        ("urls", "similar https://example.org/x", "No item with another title is like it"),
        ("public", "similar a --user bo", "bo has already saved"),
        ("public", "similar c", "No item with another title is like it"),
        ("public", "similar a --method cirtt", "shares a saver"),
    ],
)
def test_an_empty_list_comes_with_its_cause(tmp_path, site, line, why):
    result = run(tmp_path, site, f"{line} --json")
    assert (result.exit_code, result.stdout, why in result.stderr) == (0, "[]\n", True)


def test_json_has_each_items_tags_and_time(tmp_path):
    pages = [
        json.loads(run(tmp_path, "public", f"recommend ada --limit 1 --offset {n} --json").stdout)
        for n in (0, 1)
    ]
    assert [(result["item"], result["tags"], result["time"]) for [result] in pages] == [
        ("b", ["owls"], "1970-01-01T00:00:02Z"),
        ("c", [], None),
    ]


def test_the_table_has_urls_only_if_an_item_has_one(tmp_path):
    lines = run(tmp_path, "urls", "recommend bo").stdout.splitlines()
    assert [line.split()[:2] for line in lines] == [["item", "url"], ["7", "https://example.org/x#top"]]
    (tmp_path / "other").mkdir()
    assert "url" not in run(tmp_path / "other", "public", "recommend ada").stdout


def test_an_item_is_dismissed_until_it_is_undismissed(tmp_path):
    def listed():
        return [
            result["item"] for result in json.loads(run(tmp_path, "public", "recommend ada --json").stdout)
        ]

    dismissed = run(tmp_path, "public", "dismiss ada b")
    assert (dismissed.stdout, dismissed.stderr, listed()) == ("Dismissed b for ada.\n", "", ["c"])
    assert "No public post has this item" in run(tmp_path, "public", "dismiss ada typo").stderr
    assert "may be listed" in run(tmp_path, "public", "undismiss ada b").stdout
    assert "has not dismissed" in run(tmp_path, "public", "undismiss ada b").stdout
    assert listed() == ["b", "c"]
