"""Tags are written back to front matter in the note's own way, and nothing is lost on the way."""

import os
import stat
from dataclasses import replace

import pytest

from tagrec_es import InputError
from tagrec_es.readers import read_posts
from tagrec_es.writers import write_back
from tests.readers.helpers import folder_of, posts
from tests.writers.helpers import retagged, tagging

AB = ["a", "b"]


def rewritten(root, files, tags):
    """Return the first of some files after its post has got other tags. A second run must change nothing."""
    folder_of(root, files)
    stored = retagged(root, tags)
    assert write_back(root, stored, replace=True, in_place=True).left_alone == []
    assert write_back(root, stored, replace=True, in_place=True).changed == 0
    return (root / next(iter(files))).read_bytes().decode()


@pytest.mark.parametrize(
    ("before", "tags", "after"),
    [
        ("tags: [a]", AB, "tags: [a, b]"),
        ('Tags : [ "a","b" ] # c', [*AB, "c"], 'Tags : [ "a","b","c" ] # c'),
        ("tags: ['a']", ["a", "b", "it's"], "tags: ['a', 'b', \"it's\"]"),
        (
            "tags: []",
            ["no", "1.10", "a: b", "C#", "a #b", "機械・学習"],
            'tags: ["no", "1.10", "a: b", C#, "a #b", 機械・学習]',
        ),
        ("tags: [a, b, c,]", ["b"], "tags: [b,]"),
        ("tags: [a, b,]", [], "tags: []"),
        ('tags: [""]', AB, 'tags: ["a", "b"]'),
        ("tags:\n  [\n    a,\n  ]", AB, "tags:\n  [\n    a,\n    b,\n  ]"),
        ("tags: [\n  a # one\n]", AB, "tags: [\n  a, # one\n  b\n]"),
        ("tags: [a, # one\n  b]", ["b"], "tags: [ # one\n  b]"),
        ("tags:\n- a", AB, "tags:\n- a\n- b"),
        ("tags:\n    - x\n    - b\n", AB, "tags:\n    - a\n    - b\n"),
        ("tags:\n  - a\n  - b\n  - c", ["b"], "tags:\n  - b"),
        ("tags:\n  - a\n  - b", [], "tags: []"),
        ("tags: # mine\n  - a # one", AB, "tags: # mine\n  - a # one\n  - b"),
        ("tags:\n  - a # one\n  # - x\n  - b\n  - c", ["b"], "tags:\n  # one\n  # - x\n  - b"),
        ("tags:\n  -", AB, "tags:\n  - a\n  - b"),
        ("tags:\n- !binary |-\n  S8O8Y2hl", ["Küche", "b"], "tags:\n- !binary |-\n  S8O8Y2hl\n- b"),
        ("tags:", AB, "tags:\n  - a\n  - b"),
        ("tags: null # later", AB, "tags: # later\n  - a\n  - b"),
        ("tags: a b", [*AB, "c"], "tags: a b c"),
        ("tags: a b", [*AB, "c d"], "tags: [a, b, c d]"),
        ("tags: a, b", [*AB, "c d"], "tags: a, b, c d"),
        ("tags: 日記、旅行", ["日記", "旅行", "京都"], "tags: 日記、旅行、京都"),
        ('tags: "#a #b"', ["b", "c"], 'tags: "#c #b"'),
        ("tags: [x]\nseo:\n  tags: [x]", AB, "tags: [a, b]\nseo:\n  tags: [x]"),
        ("tags: [x]\ntags: [x]", ["a"], "tags: [x]\ntags: [a]"),
        ("tags:\n- a\n- '1.2'", ["a", "1.2", "b"], "tags:\n- a\n- '1.2'\n- b"),
        ("tags: a", AB, "tags: [a, b]"),
        ("tags: javascript", ["JavaScript"], "tags: JavaScript"),
        ("tag: a b", ["a b", "c"], "tag: [a b, c]"),
        ("taxonomies:\n  tags: [a]", AB, "taxonomies:\n  tags: [a, b]"),
        ("taxonomies:\n  series: [s]", ["a"], "taxonomies:\n  tags:\n    - a\n  series: [s]"),
    ],
)
def test_only_the_list_changes_in_yaml(tmp_path, before, tags, after):
    note = "\ufeff---\ntitle: '😀 tags: [x]'\n%s\ndate: 2020-01-02\n---\ntags: [y]"
    before, after = ((note % value).replace("\n", "\r\n") for value in (before, after))
    assert rewritten(tmp_path, {"a.md": before}, tags) == after


@pytest.mark.parametrize(
    ("before", "tags", "after"),
    [
        ('Tags = ["a"] # c', AB, 'Tags = ["a", "b"] # c'),
        ("tags = ['a']", ["a", "b\\", "it's"], "tags = ['a', 'b\\', \"it's\"]"),
        ('tags = [\n  "a", # one\n  "x",\n]', ["a"], 'tags = [\n  "a", # one\n]'),
        ('tags = [\n  "a", # one\n]', AB, 'tags = [\n  "a", # one\n  "b",\n]'),
        ('tags = "a b"', ["a b", "c"], 'tags = ["a b", "c"]'),
        ('tags = ""', AB, 'tags = ["a", "b"]'),
        ("\n[cover]\ntags = 1", ["a"], 'tags = ["a"]\n\n[cover]\ntags = 1'),
        ("[taxonomies]\ntags = []\n[extra]", ["a"], '[taxonomies]\ntags = ["a"]\n[extra]'),
        ("[taxonomies] # c\n\n[extra]", ["a"], '[taxonomies] # c\ntags = ["a"]\n\n[extra]'),
        ('taxonomies.series = ["s"]', ["a"], 'taxonomies.tags = ["a"]\ntaxonomies.series = ["s"]'),
        ("# tags = 1\n\n# The cover\n[cover]", ["a"], 'tags = ["a"]\n# tags = 1\n\n# The cover\n[cover]'),
        ("x = [\n  [1, 2],\n]", ["a"], 'x = [\n  [1, 2],\n]\ntags = ["a"]'),
        ('taxonomies = {series = ["s"]}', ["a"], 'taxonomies = {tags = ["a"],series = ["s"]}'),
        ("[[menu]]\nid = 1\n[[menu]]\nid = 2", ["a"], 'tags = ["a"]\n[[menu]]\nid = 1\n[[menu]]\nid = 2'),
    ],
)
def test_only_the_list_changes_in_toml(tmp_path, before, tags, after):
    note = '+++\ntitle = """\ntags = ["x"]"""\ndate = 2020-01-02 03:04:05\n%s\n+++\nText\n'
    assert rewritten(tmp_path, {"a.md": note % before}, tags) == note % after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{"Tags":["a","x"],"x":{"tags":[]}}', '{"Tags":["a","b c"],"x":{"tags":[]}}'),
        ('{\n  "tags": [\n    "\\u0061"\n  ]\n}', '{\n  "tags": [\n    "\\u0061",\n    "b c"\n  ]\n}'),
        ('{\n\t"title": "\\ud83d\\ude00"\n}', '{\n\t"tags": ["a", "b c"],\n\t"title": "\\ud83d\\ude00"\n}'),
        ('{"tags": null, "x": 1}', '{"tags": ["a", "b c"], "x": 1}'),
        ('---\n{"x":1,"tags":["a","x"]}\n---', '---\n{"x":1,"tags":["a","b c"]}\n---'),
        ("{}", '{"tags": ["a", "b c"]}'),
        ('---\n{"x": 1}\n---', '---\n{"tags": ["a", "b c"],"x": 1}\n---'),
    ],
)
def test_only_the_list_changes_in_json(tmp_path, before, after):
    assert rewritten(tmp_path, {"a.md": f"{before}\n\nText }}"}, ["a", "b c"]) == f"{after}\n\nText }}"


@pytest.mark.parametrize(
    ("before", "other", "after"),
    [
        ("Text", "", "---\ntags:\n  - a\n---\nText"),
        ("", "", "---\ntags:\n  - a\n---\n"),
        ("\ufeff# T\r\n", "", "\ufeff---\r\ntags:\r\n  - a\r\n---\r\n# T\r\n"),
        ("---\n---\n", "---\ntags:\n- x\n---\n", "---\ntags:\n- a\n---\n"),
        ("---\nx: |\n  y\n\n---", '---\nTags: ["x"]\n---', '---\nx: |\n  y\nTags: ["a"]\n\n---'),
        ("---\ntags: # c\n---", "---\ntags: [x]\n---", "---\ntags: [a] # c\n---"),
        ("title: T\n---\n", "", "title: T\ntags:\n  - a\n---\n"),
        ("+++\n+++", "", '+++\ntags = ["a"]\n+++'),
        (
            "+++\n[extra]\n+++",
            "+++\n[taxonomies]\ntags = ['x']\n+++",
            "+++\n[extra]\n[taxonomies]\ntags = ['a']\n+++",
        ),
    ],
)
def test_a_missing_key_is_written_as_the_other_notes_write_theirs(tmp_path, before, other, after):
    assert rewritten(tmp_path, {"a.md": before, "b.md": other}, ["a"]) == after


def test_a_sites_program_decides_where_no_note_shows_the_way(tmp_path):
    zola = {"content/a.md": "+++\n+++\n", "config.toml": 'base_url = "/"'}
    assert rewritten(tmp_path / "z", zola, ["a"]) == '+++\n[taxonomies]\ntags = ["a"]\n+++\n'
    assert rewritten(tmp_path / "j", {"_posts/a.md": "---\ntags: a\n---\n"}, AB) == "---\ntags: a b\n---\n"


def test_a_tag_in_the_text_is_neither_repeated_nor_taken_off(tmp_path):
    folder_of(tmp_path, {"a.md": "About #tea and #ink", ".obsidian/app.json": "{}"})
    result = write_back(tmp_path, tagging(a=["tea", "#rye"]), replace=True)
    assert result.content == b"---\ntags:\n  - rye\n---\nAbout #tea and #ink"
    assert (result.kept, result.removed) == ({"ink": 1}, {})


def test_the_tags_of_drafts_stay_off_published_notes(tmp_path):
    notes = {
        "a.md": "---\ndraft: true\ntags: [clinic]\n---\n",
        "b.md": "B",
        "c.md": "---\ndraft: true\n---\n",
    }
    result = write_back(folder_of(tmp_path, notes), tagging(a=["clinic"], b=["clinic"], c=["clinic"]))
    assert [bool(original.edits) for original in result.originals] == [False, False, True]
    assert result.withheld == {"clinic": 1}


def test_a_field_that_may_be_a_mark_keeps_tags_among_the_notes_that_have_one(tmp_path):
    notes = {"a.md": "---\nstatus: seed\ntags: [x]\n---\n", "b.md": "---\nstatus: seed\n---\n", "c.md": "C"}
    stored = tagging(a=["x"], b=["x"], c=["x"])
    assert write_back(folder_of(tmp_path, notes), stored).tagged == 1
    assert write_back(tmp_path, stored, privacy=["harmless:status"]).tagged == 2


@pytest.mark.parametrize("front", ["", "title: Home\n"])
def test_a_note_whose_text_is_not_its_posts_is_left_alone_as_is_one_without_a_post(tmp_path, front):
    notes = {"a.md": f"---\n{front}tags: [x]\n---\nOld", "b.md": "B"}
    stored = retagged(folder_of(tmp_path / "one", notes), ["x", "y"])
    notes |= {"a.md": f"---\n{front}tags: [x, typed]\n---\nNew", "c.md": "---\ntags: [z]\n---\n"}
    result = write_back(folder_of(tmp_path / "other", notes), stored, replace=True)
    assert (result.changed, result.unknown, result.absent) == (0, 1, 0)
    assert ["ingest it again" in notice.reason for notice in result.left_alone] == [True]


def test_a_draft_that_was_edited_still_keeps_its_new_tags_private(tmp_path):
    folder_of(tmp_path, {"a.md": "---\ndraft: true\n---\nOld", "b.md": "B"})
    stored = [replace(post, tags=["clinic"]) for post in posts(tmp_path)]
    folder_of(tmp_path, {"a.md": "---\ndraft: true\n---\nNew"})
    assert write_back(tmp_path, stored).withheld == {"clinic": 1}


def test_a_vault_gets_only_tags_that_obsidian_accepts(tmp_path):
    files = {"a.md": "---\ntags: [x]\n---\n", ".obsidian/app.json": "{}"}
    after = "---\ntags: [grüner-Tee, node-js, 機械-学習, a/b]\n---\n"
    assert rewritten(tmp_path, files, ["grüner Tee", "node.js", "機械・学習", "a/b"]) == after
    result = write_back(tmp_path, tagging(a=["C++", "1984"]), replace=True)
    assert (result.changed, [notice.reason.split("'")[1] for notice in result.left_alone]) == (
        0,
        ["C++", "1984"],
    )


def test_an_explicit_key_is_reported(tmp_path):
    result = write_back(folder_of(tmp_path, {"a.md": "---\n? tags\n---\n"}), tagging(a=["x"]))
    assert (result.changed, "cannot take this change" in result.left_alone[0].reason) == (0, True)


@pytest.mark.parametrize("meanwhile", [lambda path: path.write_text("Typed"), lambda path: path.unlink()])
def test_a_note_that_changes_meanwhile_is_left_alone(tmp_path, meanwhile):
    def slow_store():
        meanwhile(tmp_path / "a.md")
        yield from tagging(a=["x"], b=["x"])

    result = write_back(folder_of(tmp_path, {"a.md": "A", "b.md": "B"}), slow_store(), in_place=True)
    assert (result.changed, [notice.file for notice in result.left_alone]) == (1, [str(tmp_path / "a.md")])
    assert {path.read_text() for path in tmp_path.iterdir()} - {"Typed"} == {"---\ntags:\n  - x\n---\nB"}


def test_a_failed_write_leaves_the_note_whole(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    result = write_back(folder_of(tmp_path, {"a.md": "A"}), tagging(a=["x"]), in_place=True)
    assert (result.changed, result.left_alone[0].reason) == (0, "No space left on device")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["A"]


@pytest.mark.skipif(os.name != "posix", reason="modes and links are POSIX's")
def test_modes_and_links_stay_and_other_notes_are_not_touched(tmp_path):
    folder_of(tmp_path, {"notes/a.md": "A", "notes/same.md": "S", "shared.md": "B"})
    notes = tmp_path / "notes"
    (notes / "a.md").chmod(0o640)
    (notes / "b.md").symlink_to(tmp_path / "shared.md")
    untouched = (notes / "same.md").stat()
    assert write_back(notes, tagging(a=["x"], b=["x"], same=[]), in_place=True).changed == 2
    assert stat.S_IMODE((notes / "a.md").stat().st_mode) == 0o640
    assert ((notes / "b.md").is_symlink(), "- x" in (tmp_path / "shared.md").read_text()) == (True, True)
    assert (notes / "same.md").stat().st_ino == untouched.st_ino


def test_a_note_that_cannot_be_read_or_changed_costs_only_itself(tmp_path):
    notes = {
        "a.md": "---\nx: &t [y]\ntags: *t\n---\n",
        "b.md": "---\nx: y: z\n---\n",
        "c.md": "C" + "\0" * 99,
    }
    stored = tagging(a=["y", "x"], b=[], c=["x"], d=["x"])
    result = write_back(folder_of(tmp_path, notes | {"d.md": "D"}), stored, in_place=True)
    assert sorted({notice.file[-4:] for notice in result.left_alone}) == list(notes)
    assert (result.changed, [(tmp_path / name).read_text() for name in notes]) == (1, list(notes.values()))


def test_another_folder_than_the_one_that_was_read_is_refused(tmp_path):
    stored = posts(folder_of(tmp_path, {"content/a.md": "A"}))
    with pytest.raises(InputError, match="none of this user's posts"):
        write_back(tmp_path / "content", stored)


def test_a_note_does_not_get_the_tags_of_another_folders_note_of_that_name(tmp_path):
    notes = {"index.md": "Home", "trip/index.md": "Trip"}
    folder_of(
        tmp_path, {path: f"---\ntitle: {title}\ntags: [{title}]\n---\n" for path, title in notes.items()}
    )
    with pytest.raises(InputError, match="give the very file or folder"):
        write_back(tmp_path / "trip", posts(tmp_path), in_place=True)


def test_a_tag_that_is_in_the_text_too_is_renamed_in_the_list(tmp_path):
    files = {"a.md": "---\ntags: [js]\n---\nHi #js\n", ".obsidian/app.json": "{}"}
    assert rewritten(tmp_path, files, ["JavaScript"]) == "---\ntags: [JavaScript]\n---\nHi #js\n"


def test_a_wide_space_between_tags_stays_readable(tmp_path):
    files = {"_posts/2020-01-02-a.md": "---\ntags: 鳥\u3000猫\n---\n"}
    assert rewritten(tmp_path, files, ["鳥", "猫", "犬"]) == "---\ntags: 鳥\u3000猫\u3000犬\n---\n"


@pytest.mark.parametrize("date", ["03.04.{}", "3. Mai {}", "Frühling {}"])
@pytest.mark.parametrize(("year", "is_private"), [(2999, True), (2001, False)])
def test_a_scheduled_note_is_private_even_if_its_date_is_in_doubt(tmp_path, date, year, is_private):
    folder_of(tmp_path, {"a.md": f"---\ndate: {date.format(year)}\n---\n"})
    [post] = read_posts(tmp_path, user="me", public=True, on_warning=print)
    assert post.private == is_private


def test_tags_under_hugos_params_are_added_there(tmp_path):
    folder = folder_of(tmp_path, {"a.md": "---\nparams:\n  tags: [p]\n---\n"})
    assert write_back(folder, tagging(a=["p", "new"])).content == b"---\nparams:\n  tags: [p, new]\n---\n"
