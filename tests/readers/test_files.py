import bz2
import codecs
import gzip
import io
import json
import lzma
import tarfile

import pytest

from tagrec_es import InputError
from tagrec_es.readers import limits, read_posts
from tests.readers.helpers import one, posts, read, rejections, zip_of


def lines(count):
    return b"".join(b'{"user": "a", "item": "%d"}\n' % number for number in range(count))


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_compression_is_recognised_from_the_content(tmp_path, pack):
    (path := tmp_path / "data.txt").write_bytes(pack(lines(3)))
    assert len(posts(path)) == 3


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
@pytest.mark.parametrize("word", ["é", "Küste", "“so” – €5"])
def test_the_only_accent_may_come_late(encoding, word):
    data = lines(5000) + f'{{"user": "a", "item": "{word}"}}\n'.encode(encoding)
    assert posts(data)[-1].item == word


def test_a_character_may_span_two_reads():
    start = b'{"user": "a", "item": "1", "text": "'
    padding = "x" * (65535 - len(start))
    assert one(start + f'{padding}苔"}}'.encode()).text == f"{padding}苔"


WESTERN = ["é", "Küche", "Hyvää päivää", "Un élève très doué", "«\xa0café\xa0»", "£5 ±2° ½ ©®™", "“so” – €5"]
UNUSUAL = ["🍞", "😀🎉❤️" * 20, "★→∑≠" * 20, "aαbβcγ", "¯\\_(ツ)_/¯", "Z̷a̶l̸g̵o", "\x92\ue000", "KÃ¼che", "東京"]


def rows(title, count):
    return "".join(f"http://a.example/{index}\t{title}\n" for index in range(count))


@pytest.mark.parametrize("count", [1, 300])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_unicode_is_read_however_unusual_its_text(encoding, count):
    for title in ["Küche", *UNUSUAL]:
        got, reading = read(f"url\ttitle\n{rows(title, count)}".encode(encoding))
        assert ([post.title for post in got], reading.warnings) == ([title] * count, [])


@pytest.mark.parametrize("count", [1, 300])
@pytest.mark.parametrize("title", WESTERN)
def test_western_text_needs_no_declaration(title, count):
    text = f"url\ttitle\n{rows(title, count)}".rstrip()
    assert posts(text.encode("cp1252")) == posts(text)


@pytest.mark.parametrize("count", [1, 998])
@pytest.mark.parametrize("title", ["Küche", "Plain words, and only then a single à"])
def test_a_stray_byte_does_not_garble_the_other_rows(title, count):
    data = b"url\ttitle\nhttp://b.example\tCaf\xe9\n" + rows(title, count).encode()
    with pytest.raises(InputError, match="--encoding utf-8"):
        read(data)
    for got, reading in (read(data, encoding="utf-8"), read(codecs.BOM_UTF8 + data)):
        assert [post.title for post in got] == [title] * count
        assert rejections(reading) == [
            (2, "it has bytes that are not UTF-8; --encoding names another encoding")
        ]


def test_a_stray_byte_does_not_garble_json_that_is_on_one_line():
    with pytest.raises(InputError, match="--encoding"):
        read(b'[{"url": "a.example", "title": "\xe9"}, {"url": "b.example", "title": "K\xc3\xbcche"}]')


def test_a_cut_within_a_character_costs_one_record():
    got, reading = read(f"url\ttitle\n{rows('хлеб', 3)}".encode()[:-2])
    assert ([post.title for post in got], reading.counts.rejected) == (["хлеб"] * 2, 1)


def test_a_byte_order_mark_outranks_the_option():
    assert one("url,title\nhttp://a.example,Küche\n".encode("utf-8-sig"), encoding="cp1251").title == "Küche"


@pytest.mark.parametrize("encoding", ["windows-1251", "koi8-r", "shift_jis"])
@pytest.mark.parametrize(
    "template",
    [
        '<META CONTENT="text/html; charset=%s"><DT><A HREF="http://a.example">хлеб</A>',
        '<?xml version="1.0" encoding="%s"?><posts><post href="a.example" description="хлеб"/></posts>',
        "%% Encoding: %s\n@misc{a, title = {хлеб}}",
    ],
)
def test_a_declared_encoding_is_honoured(template, encoding):
    (post,), reading = read((template % encoding).encode(encoding))
    assert (post.title, reading.warnings) == ("хлеб", [])


@pytest.mark.parametrize(("title", "encoding"), [("Küche", "cp1252"), ("Ржаной хлеб", "cp1251")])
def test_an_undeclared_encoding_is_never_guessed_in_silence(title, encoding):
    with pytest.warns(UserWarning, match=f"read as {encoding.upper()}, which is a guess.*--encoding"):
        read(f"url,title\nhttp://a.example,{title}\n".encode(encoding), on_warning=None)


RUSSIAN = "Как испечь ржаной хлеб на закваске в домашней духовке"
POLISH = "Jak upiec świeży żytni chleb, żeby skórka była chrupiąca, a środek miękki"
GREEK = "Άρτος με προζύμι: πώς να ψήσετε ψωμί στο σπίτι"
JAPANESE = "家庭のオーブンでライ麦パンを上手に焼く方法"
LAYOUTS = {
    "table": lambda titles: "url\ttitle\n" + "".join(f"{link}\t{title}\n" for link, title in titles),
    "html": lambda titles: "".join(f'<DT><A HREF="{link}">{title}</A>\n' for link, title in titles),
    "bibtex": lambda titles: "".join(f"@misc{{a, url={{{link}}}, title={{{t}}}}}\n" for link, t in titles),
    "one line": lambda titles: json.dumps([{"url": u, "title": t} for u, t in titles], ensure_ascii=False),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("title", "encoding", "name"),
    [
        (RUSSIAN, "cp1251", "CP1251"),
        (RUSSIAN, "koi8-r", "KOI8-R"),
        (POLISH, "cp1250", "CP1250"),
        (POLISH, "iso-8859-2", "ISO8859-2"),
        (GREEK, "cp1253", "CP1253"),
        (GREEK, "iso-8859-7", "ISO8859-7"),
        (JAPANESE, "cp932", "CP932"),
        (JAPANESE, "euc-jp", "EUC-JIS-2004"),
        ("Roggenbrot für die Küche zu Hause", "cp1252", "CP1252"),
    ],
    ids=lambda value: value if value.islower() else "",
)
def test_an_undeclared_encoding_is_guessed_and_named_though_much_ascii_comes_first(
    layout, title, encoding, name
):
    titles = ["Plain words " * 99 + "only"] * 200 + [title] * 3
    text = LAYOUTS[layout]((f"http://a.example/{index}", title) for index, title in enumerate(titles))
    got, reading = read(text.encode(encoding))
    assert [post.title for post in got] == titles
    assert reading.formats[0].endswith(f" in {name}")
    assert [f"read as {name}, which is a guess" in notice.reason for notice in reading.warnings] == [True]


def test_a_character_of_a_guessed_encoding_may_span_two_reads():
    start = f"url\ttitle\ttext\nhttp://a.example\t{JAPANESE}\t".encode("cp932")
    padding = "x" * (65535 - len(start))
    rest = f"{padding}ア\nhttp://b.example\tB\t{'y' * 70_000}\nhttp://c.example\t{JAPANESE}\tz\n"
    got = posts(start + rest.encode("cp932"))  # The second byte of "ア" is that of "A".
    assert ([post.title for post in got], got[0].text) == ([JAPANESE, "B", JAPANESE], f"{padding}ア")


def test_a_single_accent_after_megabytes_is_utf_8():
    got, reading = read(f"url\ttitle\n{rows('x' * 30_000, 200)}http://b.example\té\n")
    assert (got[-1].title, reading.formats, reading.warnings) == ("é", ["table"], [])


@pytest.mark.parametrize("title", [RUSSIAN, POLISH, JAPANESE])
def test_utf_8_that_has_lost_a_byte_is_refused(title):
    data = f"url\ttitle\n{rows(title, 50)}".encode()
    lost = next(index for index, byte in enumerate(data) if byte > 127)
    with pytest.raises(InputError, match="--encoding utf-8"):
        read(data[:lost] + data[lost + 1 :])


@pytest.mark.parametrize(("encoding", "name"), [("utf-8", "UTF-8"), ("cp1251", "CP1251")])
def test_damage_far_into_a_file_costs_its_record(encoding, name):
    title = " ".join([RUSSIAN] * 100)
    got, reading = read(f"url\ttitle\n{rows(title, 99)}".encode(encoding) + b"http://b.example\t\x98\n")
    assert [post.title for post in got] == [title] * 99
    assert rejections(reading) == [
        (101, f"it has bytes that are not {name}; --encoding names another encoding")
    ]


def test_another_encoding_can_be_named():
    (post,), reading = read("url,title\nhttp://a.example,Мох\n".encode("koi8-r"), encoding="koi8-r")
    assert (post.title, reading.formats) == ("Мох", ["table in KOI8-R"])


@pytest.mark.parametrize("count", [300, 20_000])
def test_a_cut_gzip_gives_what_precedes_the_cut(count):
    packed = gzip.compress(lines(count))
    got, reading = read(packed[: len(packed) * 3 // 4])
    assert count / 2 < len(got) < count
    assert [post.item for post in got] == [str(number) for number in range(len(got))]
    assert ["cut short" in reason for _, reason in rejections(reading)] == [True]


def test_a_member_that_cannot_be_opened_costs_only_itself():
    packed = zip_of({"a.jsonl": lines(1), "b.jsonl": lines(2)}).replace(b"a.jsonl", b"x.jsonl", 1)
    got, reading = read(packed)
    assert (len(got), [rejected.file for rejected in reading.rejected]) == (2, ["<stream>/a.jsonl"])


def test_the_files_of_a_zip_are_one_source():
    got, reading = read(
        zip_of({
            "part_000000.csv": "title,url,time_added,tags,status\nA,http://a.example,1,x|y,unread\n",
            "part_000001.csv": "title,url,time_added,tags,status\nB,http://b.example,1,,unread\n",
            "annotations/part_000000.json": '[{"url": "http://a.example", "title": "A", "highlights": []}]',
            "account.csv": "plan,since\nfree,2014\n",
            "logo.png": b"\x89PNG\x00",
        })
    )  # fmt: skip
    assert [(post.title, post.tags) for post in got] == [("A", ("x", "y")), ("B", ())]
    assert [rejected.file for rejected in reading.rejected] == ["<stream>/account.csv"]
    assert reading.counts.skipped == {"files of other kinds": 1}


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zip_of({"a.jsonl": data})])
def test_a_bomb_is_refused_before_any_post(monkeypatch, pack):
    monkeypatch.setattr(limits, "MIN_UNPACKED", 1_000_000)
    reading = read_posts(io.BytesIO(pack(lines(1) + b" " * 5_000_000)))
    with pytest.raises(InputError, match="unpacks to over 500 times"):
        next(iter(reading))


def test_a_line_past_the_limit_costs_only_itself(monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORD", 100)
    got, reading = read(lines(1) + b'{"text": "' + b"x" * 200_000 + b'"}\n' + lines(2))
    assert len(got) == 2
    assert rejections(reading) == [(2, "the line is over the limit of 100 characters")]


def test_a_document_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_DOCUMENT", 100)
    with pytest.raises(InputError, match="limit of 100 characters"):
        read("@misc{a, title = {A}}\n" * 10)


def tar_of(data):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        (member := tarfile.TarInfo("tas")).size = len(data)
        archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (zip_of({"[Content_Types].xml": "", "xl/workbook.xml": ""}), "save it as CSV"),
        (zip_of({"a.jsonl": lines(9)})[:-30], "zip is cut short"),
        (tar_of(lines(1)), "tar archive"),
        (b"7z\xbc\xaf\x27\x1c\x00\x04", "7-Zip"),
        (b"SQLite format 3\x00", "a database"),
        ("url\nhttp://a.example\n".encode("utf-16-le"), "--encoding"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_named(data, cause):
    with pytest.raises(InputError, match=cause):
        read(data)


def test_a_missing_file_and_a_text_stream_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: No such file"):
        read(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="binary stream"):
        read_posts(io.StringIO("url"))


def test_a_browsers_whole_export_gives_neither_logins_nor_history():
    packed = zip_of({
        "Bookmarks.html": '<DL><DT><A HREF="https://a.example/">A</A></DL>',
        "Passwords.csv": "Title,URL,Username,Password,Notes\nBank,https://b.example/,ada,hunter2,code 1234\n",
        "History.json": '{"history": [{"url": "https://c.example/", "time_usec": 1600000000000000}]}',
    })  # fmt: skip
    got, reading = read(packed, public=True)
    assert [post.item for post in got] == ["https://a.example/"]
    assert reading.counts.skipped == {"saved logins": 1, "pages of a browser's history": 1}


@pytest.mark.parametrize("text", ["Huffman coding: greek", "charset=koi8-r", "<meta charset=koi8-r>"])
def test_a_title_cannot_declare_the_encoding(text):
    got = posts(f"url,title\nhttp://a.example,{text}\nhttp://b.example,Küche\n".encode("cp1252"))
    assert got[1].title == "Küche"


def page(label, title):
    return f'<META CONTENT="text/html; charset={label}"><DT><A HREF="http://a.example">{title}</A>'


@pytest.mark.parametrize(
    ("label", "codec", "title"),
    [
        ("iso-2022-jp", "iso-2022-jp", "パン"),
        ("Shift_JIS", "cp932", "①パン"),
        ("iso-8859-1", "cp1252", "“é”"),
    ],
)
def test_a_declared_label_is_read_as_browsers_read_it(label, codec, title):
    assert one(page(label, title).encode(codec), on_warning=None).title == title


def test_a_pages_description_cannot_declare_the_encoding():
    text = '<META NAME="description" CONTENT="Huffman coding: greek">' + page("ISO-8859-1", "Küche")
    assert one(text.encode("cp1252")).title == "Küche"


@pytest.mark.parametrize("title", ["Tea", "Thé"])
@pytest.mark.parametrize("label", ["base64", "rot13", "mbcs", "utf8mb4", "UTF-16", "cp037", "idna", "ascii"])
def test_a_declaration_that_cannot_be_true_does_not_spoil_utf_8(label, title):
    assert one(page(label, title), on_warning=None).title == title


def test_bytes_that_do_not_fit_a_declared_encoding_cost_their_record():
    got, reading = read(page("UTF-8", "Tea").encode() + b'\n<DT><A HREF="http://b.example">Th\xe9</A>')
    assert [post.title for post in got] == ["Tea"]
    assert rejections(reading) == [(2, "it has bytes that are not UTF-8; --encoding names another encoding")]


def test_a_declaration_does_not_garble_damaged_utf_8():
    with pytest.raises(InputError, match="--encoding utf-8"):
        read(page("windows-1251", "хлеб").encode() + b"\xff\n")


def test_a_declaration_that_is_not_followed_is_reported():
    with pytest.warns(UserWarning, match="read as UTF-8, not CP1251.*--encoding"):
        assert one(page("windows-1251", "хлеб"), on_warning=None).title == "хлеб"


@pytest.mark.parametrize(
    "text",
    [
        "TY  - JOUR\nTI  - A\nER  -\n\nTY",
        "@misc{a, title = {A}}\n\n@mis",
        "@misc{a, title = {A}}\n\n@misc{b, title = {B},\n",
        '<posts>\n<post href="a.example" description="A"></post>\n',
    ],
)
def test_a_cut_in_the_last_record_is_called_a_cut(text):
    got, reading = read(text)
    assert [post.title for post in got] == ["A"]
    assert ["cut short" in reason for _, reason in rejections(reading)] == [True]


def test_plain_text_is_not_taken_for_a_byte_order_mark():
    assert one("+/v8,url,title\n1,http://a.example,a+b\n").title == "a+b"
