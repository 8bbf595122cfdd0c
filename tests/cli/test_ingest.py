import gzip
import io
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from tagrec_es import Post, Recommender
from tagrec_es.cli import main
from tagrec_es.readers import read_posts
from tests.readers.helpers import SAMPLES


@pytest.fixture
def path(tmp_path):
    return tmp_path / "posts.db"


@pytest.fixture
def ingest(path):
    def run(*arguments, input=None):
        arguments = ["ingest", "--store", str(path), *map(str, arguments)]
        return CliRunner().invoke(main, arguments, input=input, catch_exceptions=False)

    return run


def stored(path):
    with Recommender(path) as recommender:
        return sorted(recommender.posts(), key=lambda post: (post.user, post.item))


def test_an_export_is_private_and_the_summary_says_so(ingest, path):
    result = ingest(
        SAMPLES / "firefox_nested.html", SAMPLES / "google_labels_microseconds.html", "--user", "me"
    )
    assert result.exit_code == 0
    assert result.stdout.splitlines() == [
        "Read as bookmark HTML.",
        "Stored 5 posts; 1 merged, 2 skipped, 0 rejected.",
        "Skipped links that are not http or https: 2.",
        "5 private, 0 public: one person's export is private unless --public is given.",
    ]
    assert [(post.user, post.private) for post in stored(path)] == [("me", True)] * 5


def test_public_spares_what_the_file_marks_private(ingest, path):
    result = ingest(SAMPLES / "linkding_current.html", "--user", "me", "--public")
    assert "2 private, 1 public." in result.stdout
    assert [post.private for post in stored(path)] == [True, True, False]


@pytest.mark.parametrize("name", ["safari_no_root_list.html", "zotero_export.bib", "raindrop_backup.csv"])
def test_ingesting_a_file_again_changes_nothing(ingest, path, name):
    ingest(SAMPLES / name, "--user", "me")
    before = stored(path)
    summary = json.loads(ingest(SAMPLES / name, "--user", "me", "--json").stdout)
    assert (summary["added"], summary["replaced"], summary["unchanged"]) == (0, 0, len(before))
    assert stored(path) == before


def test_one_persons_files_are_merged_so_that_none_publishes_what_another_hides(ingest, path):
    later = "url,tags\nhttps://example.org/lease,flat\n"
    result = ingest(SAMPLES / "linkding_current.html", "-", "--user", "me", "--public", input=later)
    assert "Stored 3 posts; 1 merged" in result.stdout
    assert (stored(path)[1].tags, stored(path)[1].private) == (("housing", "flat"), True)


def test_bad_records_are_reported_and_the_rest_stored(ingest, path):
    result = ingest(SAMPLES / "damaged_lines.jsonl")
    assert result.exit_code == 3
    assert "damaged_lines.jsonl, line 4: it is not valid JSON" in result.stderr
    assert "Stored 2 posts; 0 merged, 0 skipped, 1 rejected." in result.stdout
    assert len(stored(path)) == 2


def test_a_bad_file_does_not_stop_the_next(ingest, path, tmp_path):
    result = ingest(tmp_path / "absent.csv", SAMPLES / "pocket_with_cursor.csv", "--user", "me", "--json")
    assert result.exit_code == 1
    assert "absent.csv: No such file" in json.loads(result.stdout)["errors"][0]
    assert len(stored(path)) == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it is empty"),
        ("url\nhttp://a.example\n", "--user"),
        ("user,item,date\na,1,2024-01-01\na,2,01/02/2024\n", "--date-order"),
    ],
)
def test_an_error_creates_no_store(ingest, path, text, cause):
    result = ingest("-", input=text)
    assert (result.exit_code, result.stdout, path.exists()) == (1, "", False)
    assert cause in result.stderr


def test_options_reach_the_reader(ingest, path):
    table = "Adresse;Stichworte;Datum;folder\nhttp://a.example;мох чай;01/02/2024;Garden\n".encode("koi8-r")
    options = "--column item=Adresse --column tags=Stichworte --column time=Datum --tag-separator space"
    options += " --date-order day-first --folder-tags --encoding koi8-r --user me"
    assert ingest(*options.split(), input=table).exit_code == 0
    assert [(post.tags, post.time.month) for post in stored(path)] == [(("мох", "чай", "Garden"), 2)]


def test_a_dry_run_shows_the_first_posts_as_text_and_stores_nothing(ingest, path):
    table = "user,item,title\n" + "".join(f"a,item-{number},[red]\x1b[2J\n" for number in range(12))
    result = ingest("--dry-run", input=table)
    assert result.stdout.count("[red]\\x1b[2J") == 10
    assert "Would store 12 posts" in result.stdout
    summary = json.loads(ingest("--dry-run", "--json", input=table).stdout)
    assert (summary["read"], summary["stored"], summary["posts"][9]["item"]) == (12, 0, "item-9")
    assert not path.exists()


def test_a_real_pipe_can_be_read(path):
    command = [sys.executable, "-c", "from tagrec_es.cli import main; main()", "ingest", "-", "--store", path]
    subprocess.run(
        command, input=gzip.compress(b'{"user": "a", "item": "1"}'), capture_output=True, check=True
    )
    assert [post.item for post in stored(path)] == ["1"]


def test_an_unsettled_field_stores_nothing_until_the_option_settles_it(ingest, path):
    table = "user,item,draft,views\na,1,false,7\na,2,true,9\n"
    result = ingest(input=table)
    assert (result.exit_code, path.exists()) == (1, False)
    assert "'draft'" in result.stderr
    assert "--privacy" in result.stderr
    result = ingest("--privacy", "private:draft=true", input=table)
    assert "Fields not read: views." in result.stdout
    assert [post.private for post in stored(path)] == [False, True]


def test_only_the_first_rejections_of_a_kind_are_printed(ingest):
    rows = "".join(f"word {index},A\n" for index in range(100))
    result = ingest("--user", "me", input=f"url,title\n{rows}http://a.example,A,B\nhttp://b.example,B\n")
    assert result.stderr.count("is not a link") == 6
    assert "95 more of this kind" in result.stderr
    assert "line 102: it has 3 cells" in result.stderr
    assert "101 rejected" in result.stdout


def test_an_unreadable_date_is_reported_and_its_post_stored(ingest, path):
    result = ingest(SAMPLES / "bib_unreadable_timestamp.bib", "--user", "me")
    assert (result.exit_code, len(stored(path))) == (0, 2)
    assert "line 1: the time '12.03.08.16.45' is not a date" in result.stderr


def test_a_later_command_keeps_the_stored_privacy_unless_its_record_says_public(ingest, path):
    ingest(input="user,item,title,tags,private,private_tags\na,1,Lease,flat,yes,\na,2,Tea,gift,no,gift\n")
    result = ingest("--public", input="user,item,tag\na,1,home\na,2,gift\na,2,tea\n")
    assert "2 public according to the files.\n2 of them kept the privacy" in result.stdout
    assert stored(path) == [
        Post("a", "1", ["home"], private=True),
        Post("a", "2", ["gift", "tea"], private_tags=["gift"]),
    ]
    ingest(input="user,item,tag,private\na,1,home,no\na,2,gift,no\n")
    assert [post.public_tags for post in stored(path)] == [("home",), ("gift",)]


def test_a_python_caller_keeps_the_stored_privacy_too(path):
    with Recommender(path) as recommender:
        recommender.add([Post("a", "1", private=True)])
        result = recommender.add(read_posts(io.BytesIO(b'{"user": "a", "item": "1", "title": "New"}')))
    assert (result.kept_private, stored(path)) == (1, [Post("a", "1", title="New", private=True)])
