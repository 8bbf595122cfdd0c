"""Damage anywhere in a file is reported, and makes no post out of the pieces of two records."""

import random

import pytest

from tagrec_es import InputError
from tests.readers.helpers import posts, read

FORMATS = {
    "html": ("<META CHARSET=UTF-8><DL>\n", '<DT><A HREF="LINK" ICON="PADDING" TAGS="tN">N</A>\n', "</DL>"),
    "bibtex": ("", "@misc{k,\n url = {LINK},\n note = {PADDING},\n keywords = {tN}\n}\n", ""),
    "ris": ("", "TY  - JOUR\nUR  - LINK\nN1  - PADDING\nKW  - tN\nER  -\n", ""),
    "json-lines": ("", '{"url": "LINK", "image": "PADDING", "tags": ["tN"]}\n', ""),
    "json": ("[\n", '{"url": "LINK",\n "image": "PADDING",\n "tags": ["tN"]},\n', "]"),
    "table": ("url,image,tags\n", "LINK,PADDING,tN\n", ""),
    "xml": ("<posts>\n", '<post href="LINK" hash="PADDING" tag="tN"/>\n', "</posts>"),
    "links": ("", "LINK PADDING\n", ""),
    "dump": ("", "N|ada|2020-01-02 03:04:05|tN\n", ""),
}
DAMAGE = {"zeros": b"\0" * 4096, "ones": b"\xff" * 512, "noise": random.Random(0).randbytes(4096)}


def whole(form):
    start, record, end = FORMATS[form]
    record = record.replace("LINK", "http://a.example/N").replace("PADDING", "x" * 60)
    rows = (record.replace("tN", f"t{n}").replace("/N", f"/{n}").replace("N|", f"{n}|") for n in range(400))
    return (start + "".join(rows) + end).encode()


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("form", FORMATS)
def test_damage_is_reported_and_costs_only_the_records_that_it_touches(form, damage):
    data, noise = whole(form), DAMAGE[damage]
    sound = set(posts(data))
    for position in (len(data) // 2, len(data) // 2 + 37, len(data) // 2 + 74, len(data)):
        got, reading = read(data[:position] + noise + data[position + len(noise) :], encoding="utf-8")
        assert any("it is damaged here" in rejected.reason for rejected in reading.rejected)
        assert set(got) <= sound
        assert len(got) >= len(sound) * (1 - len(noise) / len(data)) - 4


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_zeros_need_no_option_and_their_line_is_named(encoding):
    lines = whole("html").decode().splitlines(keepends=True)
    got, reading = read("".join([*lines[:9], "\0" * 4096, *lines[31:]]).encode(encoding))
    assert (len(got), reading.rejected[-1].line) == (377, 10)


def test_a_description_that_runs_into_zeros_is_rejected():
    text = (
        '<DT><A HREF="http://a.example">A</A>\n<DD>Cut' + "\0" * 512 + '<DT><A HREF="http://b.example">B</A>'
    )
    assert [post.title for post in read(text + '\n<DT><A HREF="http://c.example">C</A>')[0]] == ["C"]


def test_zeros_at_the_start_are_named():
    with pytest.raises(InputError, match="damaged"):
        read(DAMAGE["zeros"] + whole("html"))


def test_the_control_characters_that_people_paste_are_not_damage():
    text = "\x1b[31mred\x1b[0m\x08\x0c" * 50 + "hy\x02phen\0"
    assert posts(f"url,text\nhttp://a.example,{text}\n")[0].text == text


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize(
    ("word", "encoding"), [("x", "ascii"), ("Größe", "utf-8"), ("пчеловодство", "cp1251")]
)
def test_erased_bytes_are_reported_without_an_option(form, word, encoding):
    data = (
        whole(form)
        .decode()
        .replace("<META CHARSET=UTF-8>", "")
        .replace("x" * 60, f"{word} " * 9)
        .encode(encoding)
    )
    try:
        reasons = [one.reason for one in read(data[:8192] + b"\xff" * 4096 + data[12288:])[1].rejected]
    except InputError as error:
        reasons = [str(error)]
    # The damage may cut a character in two, and then the whole file is refused.
    assert any("it is damaged here" in reason or "unknown or mixed" in reason for reason in reasons)


def test_a_pubmed_file_that_is_cut_in_a_line_loses_its_last_record_with_a_reason():
    got, reading = read("PMID- 1\nTI  - A\nMH  - Sleep\nSO  - J.\n\nPMID- 2\nTI  - B\nMH  - Sl")
    assert [post.tags for post in got] == [("Sleep",)]
    assert "no SO line" in reading.rejected[0].reason
