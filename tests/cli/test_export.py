import csv
import gzip
import io
import os
from dataclasses import replace

import pytest
from click.testing import CliRunner

from tagrec_es import Post, Recommender
from tagrec_es.cli import main
from tests.readers.helpers import posts

POSTS = [
    Post("ada", "https://a.example/", ["tea", "gift"], " =Tea  time", "a\r\nb", 1.25, private_tags=["gift"]),
    Post("ada", "https://b.example/", ["苔"], time=None, private=True),
    Post("ada", "https://c.example/", ["open"], time=None),
    Post("ada", "isbn:1", time=None),
    Post("bo", "isbn:1", ["book"], time=None),
]


def run(store, subcommand, *arguments, input=None):
    arguments = [subcommand, "--store", str(store), *map(str, arguments)]
    return CliRunner().invoke(main, arguments, input=input, catch_exceptions=False)


@pytest.fixture
def path(tmp_path):
    with Recommender(tmp_path / "posts.db") as recommender:
        recommender.add(POSTS)
    return tmp_path / "posts.db"


@pytest.mark.parametrize("form", ["jsonl", "csv"])
def test_export_then_ingest_copies_a_store(path, tmp_path, form):
    exported = run(path, "export", "--format", form)
    assert run(tmp_path / "copy.db", "ingest", "--public", input=exported.stdout_bytes).exit_code == 0
    with Recommender(tmp_path / "copy.db") as copy:
        assert set(copy.posts()) == set(POSTS)


@pytest.mark.parametrize("form", ["jsonl", "csv"])
def test_a_backup_restores_posts_that_have_since_been_made_private(path, form):
    backup = run(path, "export", "--format", form).stdout_bytes
    with Recommender(path) as recommender:
        recommender.add([replace(post, private=True) for post in POSTS])
    run(path, "ingest", input=backup)
    with Recommender(path) as recommender:
        assert set(recommender.posts()) == set(POSTS)


def test_bookmark_html_leaks_nothing_and_says_what_it_changed(path):
    result = run(path, "export", "--user", "ada", "--format", "html")
    assert {post.item[8]: post.private for post in posts(result.stdout_bytes, public=True)} == {
        "a": True,
        "b": True,
        "c": False,
    }
    assert "Left out 1 " in result.stderr
    assert "Marked 1 more as private" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--format", "html"], "say whose with --user"),
        (["--format", "html", "--user", "bo"], "none of the items is a web link"),
        (["--user", "nobody"], "no posts by 'nobody'"),
        (["--json", "--format", "csv"], "different things"),
    ],
)
def test_refusals_print_no_part_of_a_file(path, arguments, cause):
    result = run(path, "export", *arguments)
    assert (result.exit_code != 0, result.stdout) == (True, "")
    assert cause in result.stderr


def test_a_missing_store_is_not_created(tmp_path):
    result = run(tmp_path / "absent.db", "export", "-o", tmp_path / "out.jsonl")
    assert (result.exit_code, list(tmp_path.iterdir())) == (1, [])


def test_an_output_file_goes_by_its_suffix_and_is_the_owners_alone(path, tmp_path):
    run(path, "export", "-o", output := tmp_path / "out.csv")
    assert output.read_text(encoding="utf-8").startswith("user,item,url,")
    assert os.name != "posix" or output.stat().st_mode & 0o077 == 0


def test_a_failed_export_leaves_the_earlier_one(path, tmp_path, monkeypatch):
    def failing(*_):
        yield "half"
        raise OSError("the disk is full")

    monkeypatch.setattr("tagrec_es.writers.write_backup", failing)
    (folder := tmp_path / "out").mkdir()
    (folder / "all.jsonl").write_text("earlier")
    assert run(path, "export", "-o", folder / "all.jsonl").exit_code == 1
    assert [file.read_text() for file in folder.iterdir()] == ["earlier"]


def test_the_store_is_not_overwritten(path):
    assert "the store itself" in run(path, "export", "-o", path).stderr


def test_missing_tags_can_be_filled_in_and_exported(tmp_path):
    store = tmp_path / "mine.db"
    bookmarks = [
        ("Green tea", "tea"),
        ("Black tea", "tea"),
        ("Oak gall ink", "ink"),
        ("Brewing white tea", ""),
    ]
    export = "".join(
        f'<DT><A HREF="https://{number}.example/" TAGS="{tags}">{title}</A>\n'
        for number, (title, tags) in enumerate(bookmarks)
    )
    run(store, "ingest", "--user", "me", input=export)
    assert run(store, "suggest", "--untagged", "--user", "me", "--apply", "--min-score", 0).exit_code == 0
    back = posts(run(store, "export", "--user", "me", "--format", "html").stdout_bytes, public=True)
    assert {post.title: post.tags[0] for post in back}["Brewing white tea"] == "tea"
    assert all(post.private for post in back)


def test_a_private_tag_is_not_among_the_tags_that_other_programs_read(path):
    result = run(path, "export", "--format", "csv")
    row = next(row for row in csv.DictReader(io.StringIO(result.stdout)) if row["private_tags"])
    assert (row["tags"], row["private_tags"], "under private_tags" in result.stderr) == ("tea", "gift", True)


def test_an_output_that_ends_in_gz_is_compressed(path, tmp_path):
    run(path, "export", "-o", output := tmp_path / "out.csv.gz")
    assert gzip.decompress(output.read_bytes()).startswith(b"user,item,url,")
    assert os.name != "posix" or path.stat().st_mode & 0o077 == 0


def test_plain_bookmark_html_points_to_the_safe_way_back(path):
    assert "--original" in run(path, "export", "--user", "ada", "--format", "html").stderr
