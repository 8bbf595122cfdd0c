"""Invented exports with the quirks of real ones, each against the posts that it must give."""

import gzip
import json

import pytest

from tests.readers import helpers
from tests.readers.helpers import SAMPLES

EXPECTED = json.loads((SAMPLES / "expected.json").read_text(encoding="utf-8"))
REJECTED_LINES = {"broken_and_duplicate_keys.bib": [11], "damaged_lines.jsonl": [4]}
OPTIONS = {
    "html_space_separated_tags.html": {"tag_separator": "space"},
    "damaged_lines.jsonl": {"user": None},
}
every_sample = pytest.mark.parametrize("name", EXPECTED)


def read(name, data=None, **options):
    return helpers.read(data or SAMPLES / name, **OPTIONS.get(name, {}), **options)


def text_of(name):
    return (SAMPLES / name).read_bytes().decode("cp1252" if "cp1252" in name else "utf-8-sig")


def zipped(data):
    return helpers.zip_of({"export/data": data, "__MACOSX/export/._data": b"\x00\x05\x16\x07"})


@every_sample
def test_a_sample_gives_the_expected_posts(name):
    posts, reading = read(name, public=True)
    assert [rejected.line for rejected in reading.rejected] == REJECTED_LINES.get(name, [])
    assert len({post.item for post in posts}) == len(posts)
    for post, expected in zip(posts, EXPECTED[name], strict=True):
        assert post.item == expected.get("item", post.item) != expected.get("key")
        assert post.title == expected["title"]
        assert list(post.tags) == expected["tags"]
        assert (post.time and f"{post.time:%Y-%m-%dT%H:%M:%SZ}") == expected["time"]
        assert post.private == expected.get("private", name.startswith("wallabag"))
        assert expected.get("text", "") in post.text
        assert list(post.private_tags) == expected.get("private_tags", [])


@pytest.mark.parametrize("name", [name for name in EXPECTED if not name.endswith(".json")])
def test_folders_become_tags_on_request(name):
    posts, _ = read(name, folder_tags=True)
    assert [list(post.tags) for post in posts] == [
        expected["tags"] + expected.get("folders", []) for expected in EXPECTED[name]
    ]


@every_sample
def test_one_persons_export_is_private(name):
    posts, reading = read(name)
    assert reading.personal == (name != "damaged_lines.jsonl")
    assert {post.private for post in posts} == {reading.personal}


@pytest.mark.parametrize("name", [name for name in EXPECTED if not name.endswith(".zip")])
@pytest.mark.parametrize(
    "save",
    [
        pytest.param(lambda text: text.encode("utf-8-sig"), id="bom"),
        pytest.param(lambda text: text.encode("utf-16"), id="utf-16"),
        pytest.param(lambda text: f"\ufeff{text}".encode("utf-16-be"), id="utf-16-be"),
        pytest.param(lambda text: text.replace("\r", "").replace("\n", "\r\n"), id="crlf"),
        pytest.param(lambda text: text.replace("\r", "").replace("\n", "\r"), id="cr"),
        pytest.param(lambda text: f"\n\n{text}\n\n", id="blank-lines"),
        pytest.param(lambda text: gzip.compress(text.encode()), id="gzip"),
        pytest.param(lambda text: zipped(text.encode()), id="zip"),
        pytest.param(lambda text: zipped(gzip.compress(text.encode())), id="gzip-in-zip"),
    ],
)
def test_a_sample_reads_the_same_however_it_is_saved(name, save):
    assert read(name, save(text_of(name)))[0] == read(name)[0]
