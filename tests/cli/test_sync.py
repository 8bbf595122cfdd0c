"""`ingest --sync` removes what the files lack, and only when they are whole."""

import gzip
import io
import json

import pytest

from tagrec_es import InputError, Post, Recommender, StoreUnavailableError, SyncRefusedError
from tagrec_es.readers import read_posts
from tagrec_es.writers import WRITERS
from tests.cli.test_export import run
from tests.readers.helpers import ignore

POSTS = [
    Post(user, f"https://a.example/{number}", ["tea"], time=None) for user in "ab" for number in range(15)
]


def written(posts, form="jsonl"):
    return "".join(WRITERS[form](posts))


def stored(path):
    with Recommender(path) as recommender:
        return set(recommender.posts())


@pytest.fixture
def path(tmp_path):
    with Recommender(tmp_path / "posts.db") as recommender:
        recommender.add(POSTS)
    return tmp_path / "posts.db"


def test_what_the_file_lacks_is_listed_and_then_removed(store, namespace):
    def sync(posts, *options):
        result = run(store, "ingest", "--sync", "--namespace", namespace, *options, input=written(posts))
        assert result.exit_code == 0
        return [" ".join(line.split()) for line in result.stdout.splitlines()[1:]]

    assert sync(POSTS)[-1] == "Removed 0 of the stored posts."
    later = [*POSTS[1:], Post("c", "1", time=None)]
    assert sync(later, "--dry-run") == [
        "Would store 30 posts (1 new, 0 replaced, 29 unchanged); 0 merged, 0 skipped, 0 rejected.",
        "0 private, 30 public.",
        "Would remove 1 of the stored posts:",
        "user item title tags time (UTC) visibility",
        "a https://a.example/0 tea public",
    ]
    with Recommender(store, namespace=namespace) as recommender:
        assert set(recommender.posts()) == set(POSTS)
        assert sync(later)[2] == "Removed 1 of the stored posts:"
        assert set(recommender.posts()) == set(later)


def test_removing_many_takes_force(path):
    few = written(POSTS[::10])
    for options in (["--dry-run"], []):
        result = run(path, "ingest", "--sync", *options, input=few)
        assert (result.exit_code, stored(path)) == (1, set(POSTS))
        assert "The files lack 27 of the stored posts, such as:" in result.stdout
        assert "give --force" in result.stderr
    assert run(path, "ingest", "--force", input=few).exit_code == 2
    summary = json.loads(run(path, "ingest", "--sync", "--force", "--json", input=few).stdout)
    assert (summary["removed"], summary["not_removed"], stored(path)) == (27, None, set(POSTS[::10]))


DAMAGED = {
    "empty": ([b""], 1),
    "header alone": ([b"user,item\n"], 1),
    "bad record": ([written(POSTS[1:]).encode() + b'{"user": "a"}\n'], 3),
    "cut line": ([written(POSTS)[:-9].encode()], 3),
    "cut gzip": ([gzip.compress(written(POSTS[1:]).encode())[:-4]], 3),
    "cut cell": ([b"user,tags,item\na,tea,https://a.example/1\nb,tea,https://a.example/1"], 1),
    "second file is empty": ([written(POSTS[1:]).encode(), b""], 1),
    "unsettled privacy": ([b"user,item,draft\na,1,true\nb,1,false\n"], 1),
    "two people's exports": ([written(POSTS[:1]).encode(), written(POSTS[-1:]).encode()], 1),
}


@pytest.mark.parametrize("case", DAMAGED)
def test_doubtful_files_remove_nothing_even_with_force(path, tmp_path, case):
    contents, status = DAMAGED[case]
    files = [tmp_path / str(number) for number in range(len(contents))]
    for file, content in zip(files, contents, strict=True):
        file.write_bytes(content)
    result = run(path, "ingest", "--sync", "--force", *files)
    assert (result.exit_code, "nothing was removed, because" in result.stderr) == (status, True)
    with Recommender(path) as recommender, pytest.raises(SyncRefusedError):
        recommender.sync(read_posts(*files, on_reject=ignore, on_error=ignore), force=True)
    assert {(post.user, post.item) for post in stored(path)} == {(post.user, post.item) for post in POSTS}


def test_a_stream_that_breaks_removes_nothing(path):
    class Broken(io.BytesIO):
        def read(self, size=-1):
            if data := super().read(size):
                return data
            raise ConnectionResetError

    with Recommender(path) as recommender, pytest.raises(ConnectionResetError):
        recommender.sync(read_posts(Broken(written(POSTS[1:]).encode())))
    assert stored(path) == set(POSTS)


@pytest.mark.parametrize("form", ["jsonl", "csv"])
def test_a_pipe_from_an_export_that_failed_removes_nothing(path, monkeypatch, form):
    def failing(*_):
        yield from POSTS[:-1]
        raise StoreUnavailableError("the store went away")

    with monkeypatch.context() as patch:
        patch.setattr(Recommender, "posts", failing)
        exported = run(path, "export", "--format", form)
    result = run(path, "ingest", "--sync", input=exported.stdout_bytes)
    assert (exported.exit_code, result.exit_code, len(stored(path))) == (1, 3, len(POSTS))


def test_several_files_are_one_source(path, tmp_path):
    (tmp_path / "odd.csv").write_text(written(POSTS[1::2], "csv"), newline="")
    assert run(path, "ingest", "--sync", tmp_path / "odd.csv", "-", input=written(POSTS[2::2])).exit_code == 0
    assert stored(path) == set(POSTS[1:])


@pytest.mark.parametrize("form", ["jsonl", "csv", "html"])
def test_one_persons_export_syncs_only_that_user(path, form):
    result = run(
        path, "ingest", "--sync", "--force", "--user=a", "--public", input=written(POSTS[2:15], form)
    )
    assert "Removed 2 of the stored posts of a:" in result.stdout
    assert stored(path) == set(POSTS[2:])


def test_a_file_of_one_user_must_say_whose_posts_it_syncs(store, namespace):
    def sync(*options):
        return run(store, "ingest", "--sync", "--force", "--namespace", namespace, *options, input=dump)

    left = [*POSTS[2:15], Post("a", "new", time=None)]
    dump = written(left)
    with Recommender(store, namespace=namespace) as recommender:
        recommender.add(POSTS)
        for result in (sync(), sync("--dry-run")):
            assert result.exit_code == 1
            assert "give --user to sync that person's, or --all-users" in result.stderr
        with pytest.raises(InputError, match="only the posts of 'a'"):
            recommender.sync(read_posts(io.BytesIO(dump.encode())), force=True)
        with pytest.raises(InputError, match="both were asked for"):
            recommender.sync(read_posts(io.BytesIO(dump.encode()), user="a"), all_users=True)
        assert (sync("--user=a", "--all-users").exit_code, set(recommender.posts())) == (2, set(POSTS))

        assert "Removed 17 of the stored posts" in sync("--all-users").stdout
        assert set(recommender.posts()) == set(left)

        # With nobody else in the store, both scopes come to the same.
        recommender.add(POSTS[:1])
        assert (sync().exit_code, set(recommender.posts())) == (0, set(left))


def test_a_site_that_is_dumped_as_a_file_for_each_user_is_synced_on_request(path, tmp_path):
    (tmp_path / "a.jsonl").write_text(written(POSTS[1:15]))
    result = run(
        path, "ingest", "--sync", "--all-users", tmp_path / "a.jsonl", "-", input=written(POSTS[16:])
    )
    assert (result.exit_code, stored(path)) == (0, {*POSTS[1:15], *POSTS[16:]})


def test_the_library_also_syncs_only_the_owner_of_an_export(path):
    with Recommender(path) as recommender:
        recommender.sync(read_posts(io.BytesIO(written(POSTS[2:15]).encode()), user="a"), force=True)
    assert stored(path) == set(POSTS[2:])


def test_the_post_of_a_skipped_link_stays(path):
    kept = Post("c", "ftp://a.example/", time=None)
    with Recommender(path) as recommender:
        recommender.add([kept, Post("c", "ftp://gone.example/")])
    run(path, "ingest", "--sync", "--user=c", input="url\nftp://a.example/\nhttps://a.example/\n")
    assert {post.item for post in stored(path) - set(POSTS)} == {kept.item, "https://a.example/"}


def test_a_dry_run_creates_no_store(tmp_path):
    result = run(tmp_path / "new.db", "ingest", "--sync", "--dry-run", input=written(POSTS))
    assert ("Would store 30 posts" in result.stdout, list(tmp_path.iterdir())) == (True, [])
