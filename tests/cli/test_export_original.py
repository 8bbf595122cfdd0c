import gzip
import os
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from tagrec_es import Post, Recommender
from tagrec_es.cli import main
from tests.readers.helpers import folder_of

TOPICS = {"Tee": "Sencha und Matcha aufgießen", "パン": "ライ麦の生地を発酵させて焼く"}
BLOG = {
    f"posts/{tag}-{number}.md": f'---\ntitle: {words} {number}\ntags: ["{tag}"]\n---\n{words}\n'
    for tag, words in TOPICS.items()
    for number in range(6)
}
NEW = "---\ntitle: Sencha und Matcha aufgießen\n---\nSencha aufgießen\n"


def run(line):
    return CliRunner().invoke(main, shlex.split(line))


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes().decode() for path in folder.rglob("*.md")}


@pytest.fixture
def blog(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return folder_of(tmp_path / "blog", BLOG | {"new.md": NEW})


def test_the_recipe_tags_a_folder_in_three_commands_and_a_second_run_changes_nothing(blog):
    lines = [
        "ingest blog --user me",
        "suggest --untagged --user me --apply",
        "export --original blog --in-place",
    ]
    for changed in (1, 0):
        results = [run(line) for line in lines]
        assert [result.exit_code for result in results] == [0] * 3
        assert f"Changed {changed} of 13 notes in blog." in results[-1].stderr
        assert contents(blog) == BLOG | {"new.md": NEW.replace("\n---", '\ntags: ["Tee"]\n---')}


def test_the_recipe_for_a_rename_shows_it_and_then_carries_it(blog):
    folder_of(blog, {"js.md": "---\ntags:\n- js\n---\n"})
    before = "ingest blog --user me", "merge-tags js --into JavaScript --user me"
    dry_run, real = (f"export --original blog --replace {option}" for option in ("--dry-run", "--in-place"))
    assert [run(line).exit_code for line in before] == [0, 0]
    shown = run(dry_run)
    name = Path("blog/js.md")
    assert shown.stdout == f"--- {name}\n+++ {name}\n@@ -3,1 +3,1 @@ js.md\n-- js\n+- JavaScript\n"
    assert "Would take off 1 tag: js (1)." in shown.stderr
    assert contents(blog)["js.md"] == "---\ntags:\n- js\n---\n"
    assert "Took off 1 tag" in run(real).stderr
    assert contents(blog)["js.md"] == "---\ntags:\n- JavaScript\n---\n"


@pytest.mark.parametrize(
    ("original", "name", "form"),
    [
        ("notes", "notes/a.md", "---\ntags: [%s]\n---\n"),
        ("a.bib", "a.bib", "@misc{a, title={A}, keywords={%s}}"),
    ],
)
def test_a_tag_that_was_typed_after_the_ingest_is_not_taken_off(blog, original, name, form):
    folder_of(Path(), {name: form % "a"})
    run(f"ingest {original} --user me")
    folder_of(Path(), {name: form % "a, typed"})
    os.utime(name, (0, 0))  # A tool that syncs files keeps their times.
    for _ in range(2):
        assert "edited since" in run(f"export --original {original} --replace --in-place").stderr
        assert Path(name).read_text() == form % "a, typed"


def test_what_an_export_has_written_does_not_count_as_an_edit(blog):
    run("ingest blog --user me")
    run("merge-tags Tee --into tea --user me")
    assert "--replace takes" in run("export --original blog --in-place").stderr
    assert "Took off 1 tag: Tee (6)" in run("export --original blog --in-place --replace").stderr


def test_a_rename_reaches_files_that_were_touched_moved_or_restored(blog):
    run("ingest blog --user me")
    run("merge-tags Tee --into tea --user me")
    for copy in ("first", "second"):
        shutil.copytree("blog", copy, copy_function=shutil.copyfile)
        assert "Took off 1 tag: Tee (6)" in run(f"export --original {copy} --in-place --replace").stderr


def test_the_recipe_for_bookmarks_writes_a_copy(blog):
    line = '<DT><A HREF="https://a.example/%d" TAGS="%s">Brewing green tea</A>\r\n'
    export = b"".join((line % (number, "tea" * bool(number))).encode() for number in range(6))
    Path("bookmarks.html").write_bytes(export)
    lines = [
        "ingest bookmarks.html --user me",
        "suggest --untagged --user me --apply",
        "export --user me --original bookmarks.html -o tagged.html",
    ]
    assert {run(line).exit_code for line in lines} == {0}
    assert Path("tagged.html").read_bytes() == export.replace(b'TAGS=""', b'TAGS="tea"')
    assert Path("bookmarks.html").read_bytes() == export


def test_a_folder_is_changed_only_on_request_and_can_be_copied(blog):
    run("ingest blog --user me")
    run("remove-tags Tee --user me")
    assert "--in-place" in run("export --original blog --replace").stderr
    assert "not a new or empty folder" in run("export --original blog --replace -o blog").stderr
    assert run("export --original blog --replace -o copy").exit_code == 0
    assert contents(blog) == BLOG | {"new.md": NEW}
    assert contents(Path("copy")) == {
        name: text.replace('"Tee"', "") for name, text in contents(blog).items()
    }


def test_a_note_that_is_left_alone_is_named_and_sets_the_status(blog):
    run("ingest blog --user me")
    folder_of(blog, {"new.md": "---\ntitle: a: b\n---\n"})
    result = run("export --original blog --in-place")
    assert (result.exit_code, "new.md, line 1: its front matter" in result.stderr) == (3, True)


def test_the_summary_says_what_is_added_kept_and_withheld(blog):
    export = (
        '<DT><A HREF="https://a.example/" PRIVATE="1" TAGS="clinic">A</A>\n'
        '<DT><A HREF="https://b.example/" PRIVATE="0" TAGS="old">B</A>\n'
    )
    Path("b.html").write_text(export)
    run("ingest b.html --user me")
    with Recommender("tagrec.db") as recommender:
        recommender.retag("me", "https://b.example/", ["clinic", "editor, gnu"])
        recommender.add([Post("me", "isbn:1")])
    result = run("export --original b.html")
    assert result.stdout == export.replace("old", "old,editor-gnu")
    for words in ("1 bookmark gained", "lacks 1 post", "Withheld 1", "as 'editor-gnu'", "--replace takes"):
        assert words in result.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--in-place", "goes with --original"),
        ("--original blog --in-place -o x", "either"),
        ("--original links.csv", "is not bookmark HTML, BibTeX or Markdown"),
        ("--original a.bib.gz --in-place", "cannot be changed in place"),
        ("--original blog --dry-run --user nobody", "no posts by 'nobody'"),
    ],
)
def test_refusals_name_their_cause(blog, arguments, cause):
    folder_of(
        Path(), {"links.csv": "url\nhttp://a.example\n", "a.bib.gz": gzip.compress(b"@misc{a,title={A}}")}
    )
    run("ingest blog --user me")
    result = run(f"export {arguments}")
    assert (result.exit_code != 0, result.stdout, cause in result.stderr) == (True, "", True)


def test_forget_deletes_the_digests_of_the_users_files(blog, tmp_path):
    run(f"ingest blog --user me --set cache={tmp_path}/cache")
    assert len(list(tmp_path.glob("cache/*.ingested"))) == 1
    run(f"forget me --set cache={tmp_path}/cache")
    assert not list(tmp_path.glob("cache/*.ingested"))
