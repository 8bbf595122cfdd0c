"""What a reading tells `sync` about the posts that it lacks."""

import gzip
import io
from contextlib import suppress

import pytest

from tagrec_es import InputError
from tagrec_es.readers import limits, read_posts
from tagrec_es.schema.ids import post_id
from tests.readers.helpers import ignore, read, zip_of

ADA, BO = '{"user": "ada", "item": "1"}\n', '{"user": "bo", "item": "1"}\n'
LINKS = ["https://a.example/1", "https://a.example/22", "https://a.example/333"]


def finished(*texts, **options):
    sources = (io.BytesIO(text.encode() if isinstance(text, str) else text) for text in texts)
    reading = read_posts(*sources, on_reject=ignore, on_warning=ignore, **options)
    with suppress(InputError):
        list(reading)
    return reading


def each(form):
    return "".join(form.replace("LINK", link) for link in LINKS)


@pytest.mark.parametrize(
    "whole",
    [
        ("[" + each('{"url": "LINK"},\n')[:-2] + "]").encode(),
        ('{"posts": [' + each('{"url": "LINK"},')[:-1] + "]}").encode(),
        ("<DL>" + each('<DT><A HREF="LINK">Tea</A>\n') + "</DL>").encode(),
        ("<posts>" + each('<post href="LINK"/>\n') + "</posts>").encode(),
        gzip.compress(each("LINK\n").encode()),
        zip_of({"links.csv": "url\n" + each("LINK\n")}),
    ],
    ids=["list", "object", "html", "xml", "gzip", "zip"],
)
def test_every_cut_shows_in_a_format_that_has_an_end(whole):
    assert finished(whole, user="me").incomplete == ""
    assert [size for size in range(len(whole)) if not finished(whole[:size], user="me").incomplete] == []


@pytest.mark.parametrize(
    ("whole", "ends"),
    [
        (each('{"url": "LINK"}\n'), ("}", "\n")),
        ("url,tags\n" + each("LINK,teapot\n"), "\n"),
        ("url,tags\r\n" + each('LINK,"tea,pot"\r\n'), ('pot"', "\r", "\n")),
        ("url,private\n" + each("LINK,false\n"), ("false", "\n")),
        (each("LINK\n"), "\n"),
        (each("7|ada|2020-01-02 03:04:05|LINK\n"), "\n"),
        (each("TY  - JOUR\nUR  - LINK\nER  -\n"), ("ER  -", "ER  -\n")),
    ],
    ids=["json-lines", "table", "quoted", "mark", "links", "dump", "ris"],
)
def test_every_cut_within_a_record_shows(whole, ends):
    passed = [
        whole[:size] for size in range(len(whole) + 1) if not finished(whole[:size], user="me").incomplete
    ]
    assert passed[-1] == whole
    assert [text for text in passed if not text.endswith(ends)] == []


@pytest.mark.parametrize(
    ("texts", "user", "sole_users"),
    [
        ([ADA], None, {"ada"}),
        ([ADA, ADA], None, {"ada"}),
        ([ADA, BO], None, {"ada", "bo"}),
        ([ADA], "me", {"me"}),
        ([each("LINK\n")], "me", {"me"}),
        (["user_id,url\n7,https://a.example\n"], "me", {"me"}),
        ([ADA + BO], None, set()),
        ([ADA + BO, ADA], None, set()),
    ],
)
def test_the_owner_comes_from_the_option_and_never_from_the_file(texts, user, sole_users):
    reading = finished(*texts, user=user)
    assert (reading.owner, reading.sole_users, reading.incomplete) == (user, sole_users, "")


@pytest.mark.parametrize(
    ("texts", "user", "cause"),
    [
        ([ADA + "{oops\n" + BO], None, "1 record was rejected"),
        ([ADA + BO, ""], None, "not every file could be read"),
        (["user,item,draft\na,1,true\n"], None, "not every file could be read"),
        ([ADA + BO], "ada", "not every file could be read"),
        ([ADA + BO, each("LINK\n")], "me", "not every file could be read"),
        ([zip_of({"1.jsonl": ADA + BO, "2.jsonl.part": ADA})], None, "2.jsonl.part was not read"),
        ([zip_of({"1.jsonl": ADA + BO, "2.html": "<h1>Log in, please</h1>"})], None, "2.html was not read"),
    ],
)
def test_a_reading_says_why_it_may_lack_posts(texts, user, cause):
    assert cause in finished(*texts, user=user).incomplete


@pytest.mark.parametrize("name", ["2.jsonl", "more"])
def test_a_link_to_a_disk_that_is_not_mounted_makes_a_folder_incomplete(tmp_path, name):
    (tmp_path / "1.jsonl").write_text(ADA + BO)
    assert read(tmp_path, user=None)[1].incomplete == ""
    (tmp_path / name).symlink_to(tmp_path / "absent")
    posts, reading = read(tmp_path, user=None)
    assert (len(posts), bool(reading.incomplete)) == (2, True)


def test_a_reading_that_was_broken_off_is_incomplete():
    reading = read_posts(io.BytesIO((ADA + BO).encode()))
    next(iter(reading))
    assert "not read to their end" in reading.incomplete


def test_skipped_links_are_remembered_up_to_a_limit(monkeypatch):
    table = "url\nhttps://a.example/\nftp://b.example/\nmagnet:?c\n"
    _, reading = read(table)
    assert reading.skipped_ids == {post_id("me", "ftp://b.example/"), post_id("me", "magnet:?c")}
    assert reading.incomplete == ""
    monkeypatch.setattr(limits, "MAX_SKIPPED", 1)
    assert "records were skipped" in read(table)[1].incomplete
