"""`export` and `ingest` carry the reactions and the vocabulary, and show them to nobody else."""

import io
import json

import pytest

from tagrec_es import Dismissal, InputError, Post, Reaction, Recommender, Tag
from tagrec_es.readers import read_posts
from tagrec_es.writers import write_backup
from tests.cli.test_export import run
from tests.readers.helpers import read

POSTS = [
    Post("a", "17", ["js"], time=None, url="https://a.example/"),
    Post("b", "https://b.example/", time=None),
]
DISMISSALS = [Dismissal("a", "secret-2"), Dismissal("c", "secret-\u2028\x1b"), Dismissal("a", "secret-1")]
REACTIONS = [
    Reaction("a", "secret-3", weight=2.5, time=1.25),
    Reaction("a", "secret-4", time=None, private=True),
    Reaction("d", "secret-3", "view", 0, time=2),
    Reaction("d", "secret-4", "view", time=3, private=False),
]
TAGS = [Tag("JavaScript", "A secret plan", ["js"]), Tag("secret-spam", blocked=True)]


def fill(recommender):
    recommender.add(POSTS)
    recommender.dismiss_many(DISMISSALS)
    recommender.react(REACTIONS)
    recommender.save_vocabulary(TAGS, closed=True)


def reactions_in(store, namespace="tagrec"):
    with Recommender(store, namespace=namespace) as rec:
        return set(rec.reactions())


def contents(store, namespace="tagrec"):
    with Recommender(store, namespace=namespace) as rec:
        return set(rec.posts()), list(rec.dismissals()), rec.vocabulary(), rec.vocabulary().closed


@pytest.fixture
def path(tmp_path):
    with Recommender(tmp_path / "posts.db") as recommender:
        fill(recommender)
    return tmp_path / "posts.db"


def test_a_backup_goes_into_each_store_and_out_again(path, store, namespace):
    exported = run(path, "export")
    assert "2 likes, 2 views and 3 dismissals.\nExported the vocabulary of 2 tags." in exported.stderr
    for _ in range(2):
        result = run(store, "ingest", "--namespace", namespace, input=exported.stdout_bytes)
        assert "Restored 7 reactions.\nRestored the vocabulary of 2 tags." in result.stdout
        assert contents(store, namespace) == (set(POSTS), DISMISSALS, TAGS, True)
        assert reactions_in(store, namespace) == reactions_in(path)
    again = run(store, "export", "--namespace", namespace)
    assert sorted(again.stdout_bytes.splitlines()) == sorted(exported.stdout_bytes.splitlines())


def test_no_line_but_a_posts_has_a_user_and_a_dismissal_keeps_its_form(path):
    lines = list(map(json.loads, run(path, "export").stdout_bytes.splitlines()))[len(POSTS) :]
    assert sorted(key for line in lines for key in line) == ["dismissal"] * 3 + ["reaction"] * 4 + [
        "vocabulary"
    ]
    assert {tuple(line["dismissal"]) for line in lines if "dismissal" in line} == {("user", "item", "time")}


def test_dismissals_without_times_keep_their_order(path, tmp_path):
    backup = "".join(write_backup([], DISMISSALS))
    for store in (path, tmp_path / "copy.db"):
        assert json.loads(run(store, "ingest", "--json", input=backup).stdout)["dismissals"] == 3
        assert contents(store)[1] == DISMISSALS


def test_only_a_reaction_that_says_so_is_published_again(path):
    like = {"user": "a", "item": "secret-4", "kind": "like", "time": None}
    for mark, is_private in [({}, True), ({"private": False}, False)]:
        run(path, "ingest", input=json.dumps({"reaction": like | mark}))
        assert Reaction(**like, private=is_private) in reactions_in(path)


def test_several_backups_are_merged_without_any_that_fails(tmp_path):
    public, private = Reaction("a", "1", time=1), Reaction("a", "1", time=1, private=True)
    files = [private], [public, Reaction("a", "2", time=2)], [Reaction("a", "3"), Reaction("eve", "4")]
    sources = (io.BytesIO("".join(write_backup([], some)).encode()) for some in files)
    reading = read_posts(*sources, user="a", on_error=lambda _: None)
    assert (list(reading), list(reading.reactions)) == ([], [private, files[1][1]])


def test_a_backup_of_an_open_list_opens_a_closed_one(path):
    with Recommender(path) as rec:
        rec.save_vocabulary(TAGS, closed=False)
        exported = run(path, "export").stdout_bytes
        rec.save_vocabulary(["other"], closed=True)
    assert run(path, "ingest", input=exported).exit_code == 0
    assert contents(path)[2:] == (TAGS, False)


@pytest.mark.parametrize("user", ["a", "b", "c", "d"])
def test_one_users_export_has_only_what_is_theirs(path, tmp_path, user):
    exported = run(path, "export", "--user", user).stdout_bytes
    assert run(tmp_path / "copy.db", "ingest", input=exported).exit_code == 0
    posts, dismissals = ([one for one in some if one.user == user] for some in (POSTS, DISMISSALS))
    assert contents(tmp_path / "copy.db") == (set(posts), dismissals, [], False)
    assert reactions_in(tmp_path / "copy.db") == {one for one in reactions_in(path) if one.user == user}


@pytest.mark.parametrize("options", [["--format=csv"], ["--format=html", "--user=a"]])
def test_formats_for_other_programs_hold_only_posts(path, options):
    exported = run(path, "export", *options).stdout
    assert ("https://a.example/" in exported, "secret" in exported) == (True, False)


def test_a_site_with_a_vocabulary_and_no_posts_has_a_backup(tmp_path):
    tags = [Tag(f"tag-{number}", "long " * 100) for number in range(200)]
    with Recommender(tmp_path / "new.db") as recommender:
        recommender.save_vocabulary(tags)
    run(tmp_path / "copy.db", "ingest", input=run(tmp_path / "new.db", "export").stdout_bytes)
    assert contents(tmp_path / "copy.db") == (set(), [], tags, False)


def test_an_old_backup_loads_and_leaves_the_rest_alone(path):
    line = (
        '{"user":"b","item":"1","tags":[],"title":"","text":"","time":null,"private":false,"private_tags":[]}'
    )
    assert run(path, "ingest", "--sync", "--user=b", input=line + "\n").exit_code == 0
    assert contents(path) == ({POSTS[0], Post("b", "1")}, DISMISSALS, TAGS, True)


@pytest.mark.parametrize("options", [["--dry-run"], ["--dry-run", "--sync"], ["--privacy=private:absent=1"]])
def test_nothing_is_restored_when_nothing_is_stored(path, tmp_path, options):
    run(tmp_path / "copy.db", "ingest", *options, input=run(path, "export").stdout_bytes)
    assert not (tmp_path / "copy.db").exists()


def test_a_file_that_is_read_as_one_persons_cannot_replace_the_vocabulary(path):
    upload = '{"url": "https://c.example/"}\n{"vocabulary": {"tags": [{"name": "mine"}], "closed": true}}\n'
    assert "Skipped vocabularies" in run(path, "ingest", "--user=c", input=upload).stdout
    assert contents(path)[2] == TAGS


def test_a_backup_that_was_rewritten_as_a_json_list_restores_from_python(path, tmp_path):
    records = list(map(json.loads, run(path, "export").stdout_bytes.splitlines()))
    reading = read_posts(io.BytesIO(json.dumps(records, indent=2).encode()))
    with Recommender(tmp_path / "copy.db") as recommender:
        with pytest.raises(InputError, match="must be read first"):
            reading.restore(recommender)
        recommender.add(reading)
        reading.restore(recommender)
    assert contents(tmp_path / "copy.db") == contents(path)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"dismissal": {"user": "a"}}', "`item`"),
        ('{"dismissal": {"user": "", "item": "2"}}', "user is empty"),
        ('{"dismissal": {"user": "a", "item": "2"', "not valid JSON"),
        ('{"reaction": {"user": "a", "item": "2"}}', "`kind`"),
        ('{"reaction": {"user": "a", "item": "2", "kind": "like", "privat": true}}', "`privat`"),
        (
            '{"reaction": {"user": "a", "item": "2", "kind": "like", "private": true, "private": false}}',
            "`private `",
        ),
        ('{"vocabulary": {"tags": [{"name": ""}]}}', "name is empty"),
        ('{"vocabulary": {"tags": [{"name": "a", "aliases": ["b"]}, {"name": "b"}]}}', "also on the list"),
    ],
)
def test_a_bad_line_is_rejected_and_makes_no_post(line, cause):
    posts, reading = read(f'{{"user": "a", "item": "1"}}\n{line}\n', user=None)
    [rejected] = reading.rejected
    assert (len(posts), list(reading.reactions), reading.vocabulary, rejected.line) == (1, [], None, 2)
    assert cause in rejected.reason


@pytest.mark.parametrize("publishes", [True, False])
def test_a_restore_can_be_told_to_publish_nothing(publishes):
    reading = read_posts(io.BytesIO("".join(write_backup([], [Reaction("a", "1", time=1)])).encode()))
    with Recommender(":memory:") as rec:
        rec.react([Reaction("a", "1", private=True)])
        rec.add(reading)
        reading.restore(rec, publishes=publishes)
        assert [one.private for one in rec.reactions()] == [not publishes]
