"""Invented exports with the quirks of real ones, each against the posts that it must give."""

import gzip
import io
import json
import zipfile

import pytest

from tests.readers.helpers import SAMPLES, read

EXPECTED = json.loads((SAMPLES / "expected.json").read_text(encoding="utf-8"))
REJECTED_LINES = {"broken_and_duplicate_keys.bib": [11], "damaged_lines.jsonl": [4]}
every_sample = pytest.mark.parametrize("name", EXPECTED)


def text_of(name):
    return (SAMPLES / name).read_bytes().decode("cp1252" if "cp1252" in name else "utf-8-sig")


def zipped(data):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("export/data", data)
        archive.writestr("__MACOSX/export/._data", b"\x00\x05\x16\x07")
    return buffer.getvalue()


@every_sample
def test_gives_the_expected_posts(name):
    posts, reading = read(SAMPLES / name, public=True)
    assert [each.line for each in reading.rejected] == REJECTED_LINES.get(name, [])
    assert len({post.item for post in posts}) == len(posts)
    for post, expected in zip(posts, EXPECTED[name], strict=True):
        assert post.item == expected.get("item", post.item) != expected.get("key")
        assert post.title == expected["title"]
        assert list(post.tags) == expected["tags"]
        assert (post.time and f"{post.time:%Y-%m-%dT%H:%M:%SZ}") == expected["time"]
        assert post.private == expected.get("private", False)
        assert list(post.private_tags) == expected.get("private_tags", [])


@every_sample
def test_folders_become_tags_on_request(name):
    posts, _ = read(SAMPLES / name, folder_tags=True)
    assert [list(post.tags) for post in posts] == [
        each["tags"] + each.get("folders", []) for each in EXPECTED[name]
    ]


@every_sample
def test_one_persons_export_is_private(name):
    posts, reading = read(SAMPLES / name)
    assert reading.personal == (name != "damaged_lines.jsonl")
    assert {post.private for post in posts} == {reading.personal}


@every_sample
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
def test_however_it_is_saved(name, save):
    assert read(save(text_of(name)))[0] == read(SAMPLES / name)[0]
