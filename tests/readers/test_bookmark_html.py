import pytest

from tagrec_es import InputError
from tests.readers.helpers import NOON, SAMPLES, one, posts, read, rejections

HEAD = "<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<H1>Bookmarks</H1>\n"


def test_descriptions_are_text_and_belong_to_their_link():
    def texts(name):
        return [post.text for post in posts(SAMPLES / name)]

    assert texts("firefox_nested.html") == ["", "Shade and patience", ""]
    assert texts("linkding_current.html")[0] == "Two days on foot\nborrow Ilka's tent"
    assert texts("linkding_2022_unescaped.html")[1] == "Where a <script> element ought to go"


@pytest.mark.parametrize(
    "markup", ["<!-- open", "<textarea>", "<plaintext>", "<li><a href='http://x.example'>x</a>", "</dl>"]
)
def test_no_markup_in_a_description_hides_or_adds_a_bookmark(markup):
    got = posts(
        f'{HEAD}<DT><A HREF="http://a.example">A</A>\n<DD>{markup}\n<DT><A HREF="http://b.example">B</A>'
    )
    assert [post.title for post in got] == ["A", "B"]


@pytest.mark.parametrize(
    "bookmark",
    [
        "<dt>\n <a\n href='http://a.example'\n add_date=1600000000 private=1 tags='x, y'\n"
        ">Tea\n time</a\n></dt>",
        '<DT><A ICON="a>b" TAGS="x,y,system:unfiled" FEED HREF="http://a.example" '
        'ADD_DATE="1600000000"PRIVATE="1">Tea&nbsp;time</A>',
        '<DT><A HREF="http://a.example" NOTE="a "bare" quote" TAGS="x,y" '
        'ADD_DATE="1600000000000" PRIVATE="1">Tea time\n</DL>',
    ],
)  # fmt: skip
def test_a_bookmark_may_be_written_in_many_ways(bookmark):
    post = one(HEAD + bookmark, public=True)
    assert (post.item, post.title, post.tags) == ("http://a.example", "Tea time", ("x", "y"))
    assert (post.time, post.private) == (NOON, True)


def test_only_whole_references_are_resolved():
    post = one(
        f'{HEAD}<DT><A HREF="http://a.example/?a&amp;not=1&copy=2&notit;">&amp;lt; <b>&#233;&#x110000;</A>'
    )
    assert (post.item, post.title) == ("http://a.example/?a&not=1&copy=2&notit;", "&lt; <b>é\ufffd")


@pytest.mark.parametrize(
    ("heading", "hidden"),
    [
        ("<TITLE>Pinboard Bookmarks</TITLE>", (".gift",)),
        ("<H1>Shaarli export of all</H1>", (".gift",)),
        ("", ()),
    ],
)
def test_a_dot_hides_a_tag_where_the_producer_meant_it_to(heading, hidden):
    assert one(f'{HEAD}{heading}<DT><A HREF="http://a.example" TAGS="a.b,.gift">A</A>').private_tags == hidden


def test_what_has_no_web_link_is_skipped():
    got, reading = read(
        f'{HEAD}<DT><A HREF="?KvNdlQ">A note</A><DT><A HREF="javascript:alert("x>)">Tool</A>'
        '<DT><A HREF="file:///x">File</A><DT><A HREF="http://a.example" ADD_DATE="0">A</A>'
    )
    assert ([post.time for post in got], reading.counts.skipped.total(), reading.rejected) == ([None], 3, [])


@pytest.mark.parametrize(
    "end", ['HREF="http://c.exa', 'HREF="http://c.example" PRIV', 'HREF="http://c.example">Ti']
)
def test_broken_bookmarks_are_reported(end):
    got, reading = read(
        f'{HEAD}<DT><A HREF="http://a.example>A</A>\n<DT><A HREF="http://b.example">B</A>\n<DT><A {end}'
    )
    assert [post.title for post in got] == ["B"]
    assert [line for line, _ in rejections(reading)] == [3, 5]


def test_lines_are_counted_as_an_editor_shows_them():
    text = f'{HEAD}<DT><A HREF="http://a.example">A</A>\n<DT><A HREF="">B</A>\n'
    for end in ("\n", "\r\n", "\r"):
        assert rejections(read(text.replace("\n", end))[1]) == [(4, "item is empty")]


def test_thousands_of_unclosed_tags_lose_no_bookmark():
    assert (
        len(posts(HEAD + "".join(f'<DT><A HREF="http://{n}.example">A</A><DD>x\n' for n in range(3000))))
        == 3000
    )


def test_nesting_has_a_limit():
    with pytest.raises(InputError, match="100 levels"):
        read(HEAD + "<DT><H3>x</H3><DL>" * 101)


def test_diigos_quoted_phrases_are_tags():
    assert one('<DT><A HREF="http://a.example" TAGS="&quot;green tea&quot;,x">A</A>').tags == (
        "green tea",
        "x",
    )


@pytest.mark.parametrize("name", ["firefox_nested.html", "linkding_current.html", "pocket_legacy.html"])
def test_a_file_that_is_cut_at_a_line_end_says_so(name):
    text = (SAMPLES / name).read_text(encoding="utf-8")
    got, reading = read(text[: text.index("\n", text.lower().rindex("</a>")) + 1])
    assert len(got) == len(posts(SAMPLES / name))
    assert ["cut short" in reason for _, reason in rejections(reading)] == [True]


def test_tags_with_spaces_and_no_commas_are_not_guessed():
    path = SAMPLES / "html_space_separated_tags.html"
    with pytest.raises(InputError, match=r"line 6: 'rivers fish ladders' .* --tag-separator"):
        read(path)
    assert posts(path, tag_separator="none")[1].tags == ("rivers ponds",)
    assert posts(path.read_text().replace("<H1>", "<H1>Shaarli "))[1].tags == ("rivers", "ponds")
