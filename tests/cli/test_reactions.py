"""`react`, `unreact` and `reactions`, as a person at a terminal would use them."""

import json

import pytest

from tagrec_es import Post, Reaction, Recommender
from tests.cli.test_export import run

LIKES = "user,item,kind\nada,a,like\nbo,a,like\n"


@pytest.fixture
def path(tmp_path):
    with Recommender(tmp_path / "site.db") as recommender:
        recommender.add([Post("shop", "a", ["tea"], "Tea")])
        recommender.react(
            Reaction(user, "old", kind, time=1) for user in ("ada", "bo") for kind in ("like", "view")
        )
    return tmp_path / "site.db"


def stored(path, *arguments):
    listed = json.loads(run(path, "reactions", "--json", *arguments).stdout)
    return sorted(f"{one['user']} {one['kind']} {one['item']}" for one in listed)


def test_one_reaction_is_stored_listed_and_taken_back(path):
    assert run(path, "react", "--user=cy", "--item=a", "--dry-run").stdout.startswith("Would store")
    assert "cy has no reactions" in run(path, "reactions", "cy").stderr
    liked = run(path, "react", "--user=cy", "--item=a")
    assert (liked.stdout, liked.stderr) == ("Stored cy's public like of a.\n", "")
    viewed = run(path, "react", "--user=cy", "--item=b", "--kind=view", "--weight=0", "--time=2020-01-02")
    assert "No public post has this item" in viewed.stderr
    first = run(path, "reactions", "cy").stdout.splitlines()[1]
    assert first.split() == ["cy", "b", "view", "0", "2020-01-02", "00:00:00", "private"]
    assert "reacted to" in run(path, "recommend", "cy").stderr
    assert run(path, "unreact", "cy", "b").stdout == "cy has no like of b.\n"
    assert run(path, "unreact", "cy", "b", "--kind=view").stdout == "Removed cy's view of b.\n"
    assert stored(path, "cy") == ["cy like a"]
    assert ["reactions", "5"] in map(str.split, run(path, "status").stdout.splitlines())
    assert run(path, "forget", "ada").stdout == "Erased 0 posts and 2 reactions of ada.\n"


@pytest.mark.parametrize(
    "line",
    ["--item=a", "ada a", "- --sync", "- --kinds=like", "- --force", "- --weight=2", "- --user=u --item=a"],
)
def test_a_wrong_command_line_stores_nothing(tmp_path, line):
    assert run(tmp_path / "new.db", "react", *line.split(), input=LIKES).exit_code == 2
    assert not (tmp_path / "new.db").exists()


def test_ratings_are_loaded_once_it_is_said_which_are_likes(tmp_path):
    path, ratings = tmp_path / "new.db", "userId,movieId,rating\n1,2,0\n1,3,4\n1,4,good\n"
    refused = run(path, "react", input=ratings)
    assert (refused.exit_code, "--min-rating" in refused.stderr, path.exists()) == (1, True, False)
    planned = json.loads(run(path, "react", "--min-rating=0", "--dry-run", "--json", input=ratings).stdout)
    assert ([one["item"] for one in planned["reactions"]], path.exists()) == (["2", "3"], False)
    result = run(path, "react", "--min-rating=4", input=ratings)
    assert (result.exit_code, "line 4" in result.stderr, stored(path)) == (3, True, ["1 like 3"])
    assert "Stored 1 reaction; 0 merged, 1 skipped, 1 rejected.\nSkipped ratings below 4: 1." in result.stdout
    assert "no posts yet" in result.stdout


def test_a_files_own_kinds_are_named(path):
    events = "user,item,event\ncy,a,buy\ncy,b,share\ncy,c,click\n"
    assert run(path, "react", "--kind=buy=like", "--kind=share=skip", input=events).exit_code == 0
    assert stored(path, "cy") == ["cy like a", "cy view c"]


def test_a_list_reads_back_as_it_was(path, tmp_path):
    listed = run(path, "reactions", "--json").stdout
    assert run(tmp_path / "copy.db", "react", input=listed).exit_code == 0
    assert run(tmp_path / "copy.db", "reactions", "--json").stdout == listed


def test_a_sync_removes_only_its_kinds(path):
    before = stored(path)
    assert (
        "Would remove 2 of the stored likes:"
        in run(path, "react", "--sync", "--kinds=like", "--dry-run", input=LIKES).stdout
    )
    assert stored(path) == before
    assert run(path, "react", "--sync", "--kinds=like", input=LIKES).exit_code == 0
    assert stored(path) == ["ada like a", "ada view old", "bo like a", "bo view old"]


@pytest.mark.parametrize("data", [LIKES[:-1], LIKES[:-6], LIKES + "cy,a,buy\n", LIKES + "cy,a,view\n", ""])
def test_a_sync_of_a_file_that_is_in_doubt_removes_nothing(path, data):
    result = run(path, "react", "--sync", "--kinds=like", "--force", input=data)
    assert (result.exit_code > 0, "nothing was removed" in result.stderr) == (True, True)
    assert {"ada like old", "bo like old"} <= set(stored(path))


def test_a_sync_of_one_users_file_must_be_told_its_scope(path):
    def likes_after(*options):
        result = run(path, "react", "--sync", "--kinds=like", *options, input="user,item,kind\nada,a,like\n")
        return result.exit_code, stored(path, "--kind=like")

    assert likes_after() == (1, ["ada like old", "bo like old"])
    assert likes_after("--user=ada") == (0, ["ada like a", "bo like old"])
    assert likes_after("--all-users") == likes_after() == (0, ["ada like a"])


def test_ingest_replaces_no_post_with_a_like(path):
    result = run(path, "ingest", input="user,item,kind\nshop,a,like\n")
    assert (result.exit_code, "tagrec-es react" in result.stderr) == (1, True)
    with Recommender(path) as recommender:
        assert [post.title for post in recommender.posts()] == ["Tea"]
