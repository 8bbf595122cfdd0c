"""`users`, `similar-users` and `trending-tags`."""

import json

import pytest
from click.testing import CliRunner

from tagrec_es import Post, Recommender
from tagrec_es.cli import main

DAY = 86_400
NOW = 400 * DAY


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    path = tmp_path_factory.mktemp("people") / "site.db"
    with Recommender(path) as rec:
        rec.add(Post(f"u{n % 9}", f"old{n}", [f"t{n % 4}"], time=NOW - n * DAY / 2) for n in range(200))
        rec.add(Post(f"u{n}", f"new{n}", ["Zig"], time=NOW - DAY) for n in range(5))
        rec.add(
            Post(user, f"knot{n}", ["knots"], time=NOW - 90 * DAY)
            for user in ("ada", "bo\x1b")
            for n in range(3)
        )
    return lambda line: CliRunner().invoke(
        main, [*line.split(), "--store", str(path)], catch_exceptions=False
    )


def test_users_come_in_pages(run):
    pages = [json.loads(run(f"users --limit 6 --offset {start} --json").stdout) for start in (0, 6)]
    assert len({one["user"] for page in pages for one in page}) == 11
    assert run("users --offset 11").stderr == "There are no more users.\n"


def test_similar_users_are_listed_with_reasons_or_the_cause_of_there_being_none(run):
    row = run("similar-users ada").stdout.splitlines()[1]
    assert (row.split()[0], "you both saved 3 items" in row) == ("bo\\x1b", True)
    assert run("similar-users nobody").stderr == "nobody has no public posts, and likes do not count here.\n"


def test_trending_tags_are_listed_for_a_time(run):
    [found] = json.loads(run("trending-tags --now 1971-02-05 --json").stdout)
    assert (found["tag"], found["reasons"][0]["text"]) == ("Zig", "5 people used it in the last 7 days")
    assert "give --now" in run("trending-tags").stderr
