"""The subcommands for a site's tags and its vocabulary."""

import json

import pytest

from tagrec_es import Post, Recommender
from tests.stores.site import command


@pytest.fixture
def run(tmp_path):
    store = str(tmp_path / "tagrec.db")
    with Recommender(store) as recommender:
        recommender.add(
            [
                Post("ann", "1", ["monad", "[red]\x1b[2J"]),
                Post("bob", "1", ["monad", "haskell"]),
                Post("bob", "2", ["monads", "haskell"]),
                Post("bob", "3", ["monads", "secret"], private=True),
            ]
        )
    return lambda *arguments: command(*arguments, TAGREC_STORE=store)


def rows(result):
    return [line.split() for line in result.stdout.splitlines()[1:]]


def test_tags_are_listed_compared_and_merged(run):
    assert rows(run("tags", "--limit", "3")) == [
        ["monad", "2", "2"],
        ["haskell", "2", "1"],
        [r"[red]\x1b[2J", "1", "1"],
    ]
    assert "cut to 3 of its 4 tags" in run("tags", "--limit", "3").stderr
    assert "secret" in run("tags", "--user", "bob").stdout
    assert json.loads(run("related-tags", "monads", "--json").stdout) == [
        {"tag": "haskell", "posts": 1, "users": 1}
    ]
    assert rows(run("duplicate-tags")) == [["monad", "(2)", "monads", "(1)"]]
    assert rows(run("merge-tags", "monads", "--into", "monad", "--dry-run")) == [
        ["monads", "monad", "1"],
        ["Would", "change", "1", "post."],
    ]
    merged = run("merge-tags", "monads", "--into", "monad", "--user", "bob", "--json")
    assert json.loads(merged.stdout) == {"posts": 2, "dry_run": False}
    assert json.loads(run("duplicate-tags", "--json").stdout) == []


def test_tags_are_removed(run):
    assert rows(run("remove-tags", "Monad", "--dry-run"))[0] == ["monad", "(removed)", "2"]
    assert json.loads(run("remove-tags", "monads", "--user", "bob", "--dry-run", "--json").stdout) == {
        "posts": 2,
        "spellings": [{"tag": "monads", "into": None, "posts": 2}],
        "refused": 0,
        "dry_run": True,
    }
    assert run("remove-tags", "monad", "monads").stdout == "Changed 3 posts.\n"
    assert "monad" not in run("tags").stdout


def test_children_are_renamed_on_request(run):
    run("merge-tags", "haskell", "--into", "code/haskell")
    assert run("merge-tags", "code", "--into", "lang").stdout == "Changed 0 posts.\n"
    assert (
        "Would leave 2 posts"
        in run("merge-tags", "code", "--into", "x" * 2_000, "--children", "--dry-run").stdout
    )
    assert run("merge-tags", "code", "--into", "lang", "--children").stdout == "Changed 2 posts.\n"
    assert "lang/haskell" in run("tags").stdout


def test_an_empty_answer_says_why(run):
    assert "Give --user" in run("remove-tags", "secret", "--dry-run").stderr
    assert "Give --user" in run("merge-tags", "secret", "--into", "open").stderr
    assert "no posts by 'bbo'" in run("tags", "--user", "bbo").stderr


@pytest.mark.parametrize(
    "arguments",
    [
        "tags",
        "related-tags a",
        "duplicate-tags",
        "merge-tags a --into b",
        "remove-tags a",
        "vocabulary",
        "vocabulary --clear",
    ],
)
def test_a_missing_store_is_reported_and_not_created(tmp_path, arguments):
    result = command(*arguments.split(), TAGREC_STORE=str(tmp_path / "missing.db"))
    assert (result.exit_code, list(tmp_path.iterdir())) == (1, [])
    assert "does not exist" in result.stderr


@pytest.mark.parametrize("form", [[], ["--json"]], ids=["csv", "json"])
def test_a_vocabulary_is_loaded_shown_cleared_and_loaded_from_what_was_shown(tmp_path, form):
    def run(*arguments):
        return command("vocabulary", *map(str, arguments), TAGREC_STORE=str(tmp_path / "new.db"))

    path = tmp_path / "tags"
    path.write_text("tag,description,aliases,blocked\nbilling,Invoices,payments,\nifttt,,,yes\n")
    assert run(path, "--closed").stdout.startswith(
        "Saved 2 tags: 1 with a description, 1 with aliases, 1 blocked"
    )
    before = json.loads(run("--json").stdout)
    assert before["closed"]
    assert before["tags"][0] == {
        "name": "billing",
        "description": "Invoices",
        "aliases": ["payments"],
        "blocked": False,
    }
    shown = run(*form).stdout_bytes
    path.write_text("tag,blocked\na,\nb,perhaps\n")
    assert (run(path).exit_code, json.loads(run("--json").stdout)) == (1, before)
    assert run("--clear").exit_code == 0
    assert json.loads(run("--json").stdout) == {"tags": [], "closed": False}
    path.write_bytes(shown)
    assert run(path).exit_code == 0
    assert json.loads(run("--json").stdout) == before


def test_a_closed_vocabulary_is_opened_only_on_request(tmp_path):
    def load(content, *options):
        (path := tmp_path / "tags").write_text(content)
        result = command("vocabulary", str(path), "--json", *options, TAGREC_STORE=str(tmp_path / "new.db"))
        return json.loads(result.stdout)["closed"]

    assert load("billing") is False
    assert load("billing", "--closed") is True
    assert load("shipping") is True
    assert load("tag,closed_list\nshipping,true\n", "--open") is False
    assert load("shipping") is False


def test_a_file_of_markup_leaves_the_vocabulary_as_it_was(tmp_path):
    with Recommender(store := tmp_path / "site.db") as rec:
        rec.save_vocabulary(["billing"])
    (path := tmp_path / "tags.xml").write_text("<tags>\n<tag>kilns</tag>\n</tags>\n")
    result = command("vocabulary", str(path), TAGREC_STORE=str(store))
    assert (result.exit_code, "looks like markup" in result.stderr) == (1, True)
    with Recommender(store) as rec:
        assert [tag.name for tag in rec.vocabulary()] == ["billing"]


def test_a_group_of_duplicates_is_ignored_and_taken_back(run):
    assert rows(run("duplicate-tags", "--ignore", "monads", "monad")) == [["monad,", "monads"]]
    assert "but for those that --ignored lists" in run("duplicate-tags").stderr
    assert json.loads(run("duplicate-tags", "--ignored", "--json").stdout) == [["monad", "monads"]]
    assert run("duplicate-tags", "monad").exit_code == run("duplicate-tags", "--ignore").exit_code == 2
    run("duplicate-tags", "--unignore", "monads", "monad")
    assert "monads" in run("duplicate-tags").stdout


def test_a_users_posts_are_searched(run):
    found = json.loads(run("search-posts", "monad", "--tag", "secret", "--user", "bob", "--json").stdout)
    assert [(post["item"], post["private"]) for post in found] == [("3", True)]
    assert len(rows(run("search-posts", "haskell", "--user", "bob"))) == 2
    assert "No post matches" in run("search-posts", "secret", "--user", "ann").stderr
    assert "cy has no posts" in run("search-posts", "--user", "cy").stderr
