"""Invented data in the layouts of the research dumps."""

import shutil

import pytest

from tagrec_es import InputError, Post
from tests.readers.helpers import NOON, one, posts, read, rejections

EDITIONS = {
    "dat": {
        "tags.dat": '1::10::"so" sad::1600000009\n1::10::note:::1600000000\n'
        '2::11::x::1600000000\n1::10::1984::1600000010\n',
        "movies.dat": "10::Pond, The (1990)::Drama|Sci-Fi\n",
        "ratings.dat": "1::10::4.5::1600000000\n",
    },
    "csv": {
        "tags.csv": 'userId,movieId,tag,timestamp\n1,10,"""so"" sad",1600000009\n1,10,note:,1600000000\n'
        "2,11,x,1600000000\n1,10,1984,1600000010\n",
        "movies.csv": 'movieId,title,genres\n10,"Pond, The (1990)",Drama|Sci-Fi\n',
        "ratings.csv": "userId,movieId,rating,timestamp\n3,10,4.5,1600000000\n",
    },
}  # fmt: skip


def folder_of(root, files):
    (folder := root / "data" / "set").mkdir(parents=True)
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())
    return folder


@pytest.mark.parametrize("edition", EDITIONS)
def test_movielens_is_read_as_a_folder_and_as_a_zip(tmp_path, edition):
    folder = folder_of(tmp_path, EDITIONS[edition] | {"README.txt": "About"})
    shutil.make_archive(tmp_path / "ml", "zip", folder.parent)
    for source in (folder, tmp_path / "ml.zip"):
        assert posts(source, user=None) == [
            Post("1", "10", ["note:", '"so" sad', "1984"], "Pond, The (1990)", "Drama Sci-Fi", NOON),
            Post("2", "11", ["x"], time=NOON),
        ]


def test_movielens_ratings_are_not_tags(tmp_path):
    folder = folder_of(tmp_path, {name: EDITIONS["dat"][name] for name in ("movies.dat", "ratings.dat")})
    for source in (folder, folder / "ratings.dat", "1::10::4::1600000000\n" * 30):
        with pytest.raises(InputError, match="ratings, not tags"):
            read(source, user=None)


def test_movielens_tags_can_be_read_alone():
    got, reading = read("1::10::x::1600000000\n1::10\n", user=None)
    assert (got, rejections(reading)[0][0]) == ([Post("1", "10", ["x"], time=NOON)], 2)


def question(number, more='OwnerUserId="9"'):
    return f'<row Id="{number}" PostTypeId="1" CreationDate="2020-09-13T12:26:40.000" {more} />'


def posts_xml(*rows, between="\n  "):
    return f'<?xml version="1.0" encoding="utf-8"?>\n<posts>{between}{between.join(rows)}\n</posts>'


@pytest.mark.parametrize("tags", ["&lt;c++&gt;&lt;.net&gt;", "|c++|.net|"])
@pytest.mark.parametrize("between", ["\n  ", ""])
def test_stack_exchange_questions_are_posts(tags, between):
    body = "&lt;p&gt;Is a&amp;lt;b &lt;em&gt;tru&lt;/em&gt;e?&lt;/p&gt;&#xA;&lt;p>So&#x1B;&lt;/p&gt;"
    got, reading = read(
        posts_xml(
            question(1, f'OwnerUserId="9" Title="A &amp; B" Body="{body}" Tags="{tags}"'),
            '<row Id="2" PostTypeId="2" OwnerUserId="9" />',
            question(3, 'OwnerDisplayName="gone"'),
            between=between,
        ),
        user=None,
    )
    assert got == [Post("9", "1", ["c++", ".net"], "A & B", "Is a<b true? So", NOON)]
    assert (reading.counts.skipped.total(), reading.rejected) == (2, [])


def test_a_broken_row_costs_only_itself_and_declared_entities_are_not_used():
    text = posts_xml(question(1), question(2, 'Title="&big;"'), '<row Id="3', question(4))
    got, reading = read(text.replace("<posts>", '<!DOCTYPE posts [<!ENTITY big "x">]><posts>'), user=None)
    assert [post.item for post in got] == ["1", "4"]
    assert [line for line, _ in rejections(reading)] == [4, 5]


def test_xml_cut_between_rows_is_reported():
    _, reading = read(posts_xml(question(1)).removesuffix("</posts>"), user=None)
    assert "cut short" in reading.rejected[0].reason


def test_a_stack_exchange_folder_gives_only_its_questions(tmp_path):
    folder = folder_of(
        tmp_path, {"Posts.xml": posts_xml(question(1)), "Users.xml": '<users><row Id="9" /></users>'}
    )
    assert one(folder, user=None).item == "1"


def test_delicious_xml_is_read_like_pinboards_json():
    row = '<post href="http://a.example" description="A" extended="B" tag="x .y" '
    row += 'time="2020-09-13T12:26:40Z" shared="no"/>'
    assert one(posts_xml(row), public=True) == Post(
        "me", "http://a.example", ["x", ".y"], "A", "B", NOON, True, [".y"]
    )


def test_citeulike_rows_are_joined_into_posts():
    rows = [("42", "a|b"), ("43", "no-tag"), ("42", '"c')]
    got = posts("".join(f"{item}|{'f' * 32}|2020-09-13 13:26:40+01|{tag}\n" for item, tag in rows), user=None)
    assert got == [Post("f" * 32, "42", ["a|b", '"c'], time=NOON), Post("f" * 32, "43", time=NOON)]


def test_bibsonomys_tables_are_joined(tmp_path):
    def publication(content):
        cells = {0: content, 26: "One\\\ntwo", 28: "abc", 31: 'D{\\\\"u}nen'}
        return "\t".join(cells.get(at, "\\N") for at in range(35)) + "\n"

    taggings = [
        ("1", "x", "5", "1"),
        ("1", "y", "6", "2"),
        ("2", "z", "7", "2"),
        ("1", "w", "5", "1"),
        ("3", "v", "9", "1"),
    ]
    tables = {
        "tas": "".join("\t".join(row) + "\t2020-09-13 12:26:40\n" for row in taggings),
        "bookmark": "5\thash\thttp://a.example\tA\\\tB\tOne\r\\\ntwo\rthree\\\\\t2020-01-01\n8\tshort\n",
        "bibtex": publication("6") + publication("7"),
    }
    got, reading = read(folder := folder_of(tmp_path, tables), user=None)
    assert got == [
        Post("1", "http://a.example", ["x", "w"], "A B", "One\ntwo\nthree\\", NOON),
        Post("1", "bibsonomy:abc", ["y"], "Dünen", "One two", NOON),
        Post("2", "bibsonomy:abc", ["z"], "Dünen", "One two", NOON),
    ]
    assert rejections(reading) == [
        (3, "it has 2 cells where bookmark has 6"),
        (5, "the bookmark table has no content id 9"),
    ]
    with pytest.raises(InputError, match="name the folder"):
        read(folder / "tas", user=None)
