"""The formats in which a site gives all its posts are read in flat memory."""

import json
import tracemalloc

import pytest

from tagrec_es.readers import json_document, limits, read_posts
from tests.readers.helpers import read, rejections


def records(count):
    return [{"user": f"u{number}", "item": str(number), "text": "word " * 400} for number in range(count)]


@pytest.mark.parametrize(
    "write",
    [
        pytest.param(lambda rows: "".join(json.dumps(row) + "\n" for row in rows), id="json-lines"),
        pytest.param(json.dumps, id="json-list"),
        pytest.param(
            lambda rows: "user,item,text\n" + "".join(",".join(row.values()) + "\n" for row in rows), id="csv"
        ),
    ],
)
def test_memory_does_not_grow_with_the_file(write, tmp_path, monkeypatch):
    def peak(count):
        (path := tmp_path / "posts").write_text(write(records(count)))
        tracemalloc.start()
        try:
            assert sum(1 for _ in read_posts(path)) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    monkeypatch.setattr(json_document, "_LOOKAHEAD", 10_000)
    assert peak(2_000) < peak(400) + 1_000_000  # The file grows by over 3 MB.


@pytest.mark.parametrize("indent", [None, 0, 2])
@pytest.mark.parametrize("damage", ["", "member", "wrong type", "cut", "open"])
def test_a_json_list_reads_the_same_through_any_window(monkeypatch, indent, damage):
    text = json.dumps([row | {"text": "a" * (7 * int(row["item"]))} for row in records(40)], indent=indent)
    text = {
        "": text,
        "member": text.replace('"u30"', "u30"),
        "wrong type": text.replace('"30"', "[30]"),
        "cut": text[:-100],
        "open": text[:-1],
    }[damage]
    monkeypatch.setattr("tagrec_es.readers.files._CHUNK", 64)
    posts, reading = read(text, user=None)
    assert (len(posts) >= 30, reading.counts.rejected) == (True, bool(damage))
    for size in (1, 50, 333, 1_000):
        monkeypatch.setattr(json_document, "_LOOKAHEAD", size)
        again, through_window = read(text, user=None)
        assert (again, rejections(through_window)) == (posts, rejections(reading))


def test_a_json_list_may_be_longer_than_the_limit_on_a_document(monkeypatch):
    monkeypatch.setattr(json_document, "_LOOKAHEAD", 10_000)
    monkeypatch.setattr(limits, "MAX_DOCUMENT", 100_000)
    assert len(read(json.dumps(records(200)), user=None)[0]) == 200
