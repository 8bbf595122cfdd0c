"""Runs the subcommands that query a store, as a person at a terminal would."""

import json
import socket
import subprocess
import sys

import pytest

from tagrec_es import Post, Recommender
from tests.stores.site import command
from tests.tags.sites import private_library


@pytest.fixture
def run(store, namespace):
    """Return a function that runs a subcommand on a store that holds the demo's sample."""

    def run_(*arguments):
        return command(*arguments, "--namespace", namespace, TAGREC_STORE=store)

    assert run_("demo", "--store", store).exit_code == 0
    return run_


def test_the_demo_leaves_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shown = command("demo", TAGREC_STORE="mine.db").stdout
    assert all(part in shown for part in ("invented", "you used it on", "https://example.org/"))
    assert list(tmp_path.iterdir()) == []


def test_each_subcommand_answers_from_the_sample(run):
    [best, *_] = json.loads(run("suggest", "Rye", "sourdough", "--method", "star", "--json").stdout)
    assert (best["tag"], best["score"]) == ("sourdough", 0.3)
    assert best["reasons"][0]["text"] == "it is on 2 of the most similar public posts"
    assert run("suggest", "--prefix", "sou").stdout.split("\n")[1].startswith("sourdough")
    assert "example.org/ltr" in run("recommend", "ada", "--with-tag", "machine-learning").stdout
    similar = run("similar", "https://example.org/rye", "--limit", "1", "--json")
    assert [result["item"] for result in json.loads(similar.stdout)] == ["https://example.org/starter"]
    assert "too few public posts" in run("train").stdout
    assert "finished at" in run("status").stdout
    assert run("forget", "ada").stdout == "Erased 4 posts of ada.\n"
    assert json.loads(run("status", "--json").stdout)["posts"] == 30


def test_removing_one_post_or_every_post_of_an_item(run, store, namespace):
    link = "https://example.org/spam"
    with Recommender(store, namespace=namespace) as recommender:
        recommender.add(Post(user, link) for user in ("1", "2", "3"))
        assert run("remove", link).exit_code == run("remove", link, "--user=1", "--all-users").exit_code == 2
        assert run("remove", f"{link}?utm_source=x", "--user=1").stdout.startswith("Removed 1 post of")
        assert run("remove", link, "--user=1").stdout == f"Removed 0 posts of {link}.\n"
        assert json.loads(run("remove", link, "--all-users", "--json").stdout) == {"removed": 2}
        assert link not in {post.item for post in recommender.posts()}


def test_reindex_turns_the_encoder_on_and_off(tmp_path, encoder):
    def encoder_after(*arguments):
        assert command("reindex", *arguments, "--store", tmp_path / "a.db").stdout == "Reindexed 1 post.\n"
        return json.loads(command("status", "--json", "--store", tmp_path / "a.db").stdout)["encoder"]

    with Recommender(tmp_path / "a.db") as recommender:
        recommender.add([Post("1", "1", title="Owls")])
    assert [encoder_after("--encoder", encoder), encoder_after()] == [encoder, encoder]
    assert encoder_after("--no-encoder") is None


def test_a_backlog_is_proposed_and_then_applied(run, store, namespace):
    with Recommender(store, namespace=namespace) as recommender:
        recommender.add(
            [
                Post("ada", "bare", title="Sourdough for a gift"),
                Post("ada", "hidden", ["gift"], "Wrapping a gift", private=True),
            ]
        )
        [proposal] = json.loads(run("suggest", "--untagged", "--user", "ada", "--json").stdout)
        tags = tuple(suggestion["tag"] for suggestion in proposal["tags"])
        assert (proposal["item"], {"sourdough", "gift"} <= set(tags)) == ("bare", True)
        assert "1 of 1" in run("suggest", "--untagged", "--user", "ada", "--apply", "--min-score=0").stderr
        [post] = [stored for stored in recommender.posts("ada") if stored.item == "bare"]
    assert (post.tags, post.private_tags) == (tags, ("gift",))


def test_the_demo_keeps_out_of_a_store_in_use(tmp_path):
    with Recommender(tmp_path / "mine.db") as recommender:
        recommender.add([Post("ada", "1")])
        assert "holds other posts" in command("demo", "--store", tmp_path / "mine.db").stderr
        assert recommender.status().posts == 1


@pytest.mark.parametrize(
    "subcommand",
    [
        "suggest x",
        "recommend x",
        "similar x",
        "forget x",
        "reactions",
        "unreact x y",
        "remove x --all-users",
        "status",
        "export",
        "train",
    ],
)
def test_a_missing_store_is_said_to_be_missing(subcommand, store, namespace):
    for _ in range(2):
        result = command(*subcommand.split(), "--store", store, "--namespace", namespace)
        assert (result.exit_code, "does not exist" in result.stderr, result.stdout) == (1, True, "")


def test_a_title_is_not_markup(tmp_path):
    with Recommender(tmp_path / "a.db") as recommender:
        recommender.add([Post("ada", "1", title="[red]x[/] :smile: \x1b]0;owned\x07\u202e")])
    shown = command("recommend", "bo", "--store", tmp_path / "a.db").stdout
    assert "[red]x[/] :smile: \\x1b]0;owned\\x07\\u202e" in shown


def test_a_dead_cluster_gets_one_line_and_no_traceback():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        arguments = [sys.executable, "-m", "tagrec_es", "suggest", "kilns", "--store", url]
        result = subprocess.run(arguments, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (1, f"Error: cannot reach {url}: Connection refused\n")


def test_help_loads_nothing_heavy():
    script = (
        "import sys, tagrec_es.cli; print(*{'numpy', 'pydantic', 'elasticsearch', 'rich'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "\n"


def test_an_empty_list_of_tags_says_why(tmp_path):
    def why(*arguments):
        result = command("suggest", *arguments, "--store", str(tmp_path / "site.db"))
        assert (result.exit_code, result.stdout) == (0, "")
        return result.stderr

    with Recommender(tmp_path / "site.db") as recommender:
        recommender.add([Post("ada", "1", title="Owls")])
        assert "No tags yet" in why("Owls")
        recommender.add([Post("ada", "1", ["birds"], "Owls", private=True)])
        assert "All the posts are private. Give --user" in why("Owls")
        assert "No tags yet: neither this user's" in why("Owls", "--user", "bo")
        recommender.add([Post("ada", "1", ["birds"], "Owls")])
    assert "none passes --min-users" in why("Owls", "--min-users", "2")
    assert "No tag matches --prefix" in why("Owls", "--prefix", "x")
    assert "--limit is 0" in why("Owls", "--limit", "0")
    assert "nothing in the store points to" in why("Quokka", "--deny", "x")


def test_new_tags_have_a_verb_of_their_own(run):
    found = json.loads(run("suggest-new-tags", "Quokka", "sourdough", "--json").stdout)
    assert sorted(one["tag"] for one in found) == ["quokka", "quokka-sourdough"]
    assert "no phrase" in run("suggest-new-tags", "sourdough").stderr
    assert run("suggest-new-tags").exit_code == 2


def test_a_private_library_is_told_to_train_until_it_has(tmp_path):
    def run(*arguments):
        return command(*arguments, "--store", tmp_path / "mine.db")

    with Recommender(tmp_path / "mine.db") as recommender:
        recommender.add([*private_library("my name"), Post("my name", "bare", title="A note")])
    backlog, advice = ("suggest", "--untagged", "--user", "my name"), "tagrec-es train --user 'my name'"
    assert advice in run("train").stderr
    assert advice in run(*backlog).stderr
    assert "the new ranker is now in use" in run("train", "--user", "my name").stdout
    assert advice not in run(*backlog).stderr
    assert run("train", "--reset", "--user", "my name").exit_code == 0
    assert advice in run(*backlog).stderr
    assert "no posts by 'nobody'" in run("train", "--user", "nobody").stderr
