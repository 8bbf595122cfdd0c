import pytest

from tagrec_es import InputError, Post
from tests.readers.helpers import NOON, one, posts, read, rejections

TEA = Post("ada", "https://a.example/", ["1984", "null", "green tea"], "Tea", time=NOON)


@pytest.mark.parametrize(
    "table",
    [
        'user,url,title,tags,time\nada,https://a.example/,Tea,"1984,null,green tea",1600000000',
        "User Name; URL ;TITLE;Tags;Date Added (UTC)\n"
        "ada;https://a.example/;Tea;1984, null, green tea;1600000000\n",
        "My links, 2020\n\nsep=\t\nuser\tlink\tname\tlabels\tcreated\n\t\t\t\t\n"
        "ada\thttps://a.example/\tTea\t1984|null|green\xa0tea\t1600000000\t\n",
        "user, url, title, tags, time\n"
        ' ada , https://a.example/ , "Tea" , "1984; null; green tea", 1600000000\n',
        "user,url,title,tag1,tag2,tag3,tag4,time\n"
        "ada,https://a.example/,Tea,1984,null,green tea,,1600000000\n",
        "user,url,title,tag,time\nada,https://a.example/,Tea,1984,1600000009\n"
        "\ufeffuser,url,title,tag,time\nada,https://a.example/,,null,1600000000\n"
        "ada,a.example/,,green tea,\n",
        "user,url,title,time,tags,note\n"
        "ada,https://a.example/,Tea,1600000000,\"['1984', 'null', 'green tea']\"\n",
        'user,url,title,time,tags\nada,https://a.example/,Tea,1600000000,"{1984,null,""green tea""}"\n',
        "```\n|user|url|title|time|tags|\n|---|---|---|---|---|\n"
        "|ada|https://a.example/|Tea|1600000000|1984,null,green tea|\n```\n",
        "user,url,title,time,tags\nada,https://a.example/,Tea,1600000000,<1984><null><green tea>\n",
    ],
)
def test_a_table_reads_the_same_however_it_is_saved(table):
    assert posts(table, user=None) == [TEA]


def test_columns_can_be_named():
    columns = {"user": "wer", "url": "Adresse", "tags": "Schlagwörter", "private": "geheim"}
    post = one("Wer;Adresse;Schlagwörter;Geheim\nada;x-17;a,b;ja\n", columns=columns, user=None)
    assert post == Post("ada", "x-17", ["a", "b"], private=True)


def test_a_table_with_no_header_goes_by_number():
    got = posts("ada\t17\ttea\nada\t17\tgreen\n", user=None, columns={"user": "1", "item": "2", "tag": "3"})
    assert got == [Post("ada", "17", ["tea", "green"])]


def test_unknown_and_mistyped_columns_are_named():
    with pytest.raises(InputError, match=r"line 1: none of the columns 'wer', 'was' .* --column item=NAME"):
        read("wer,was\na,b\n")
    with pytest.raises(InputError, match="no column 'titel' among 'user', 'item', 'x'"):
        read("user,item,x\na,b,1\n", columns={"title": "titel"})


def test_ids_that_passed_through_floats_are_restored():
    assert one("userId,movieId,tag\n7.0,12.0,2.0\n", user=None) == Post("7", "12", ["2.0"])


def test_a_pocket_tag_may_hold_a_comma():
    assert one('title,url,time_added,tags,status\nA,http://a.example,1,"a, b",unread\n').tags == ("a, b",)


def test_spaces_alone_are_ambiguous():
    table = "url,tags\nhttp://a.example,green tea\nhttp://b.example,rust cli\n"
    with pytest.raises(InputError, match=r"line 2: 'green tea' could be .* --tag-separator"):
        read(table)
    assert posts(table, tag_separator="space")[0].tags == ("green", "tea")
    assert posts(table, tag_separator="none")[0].tags == ("green tea",)


@pytest.mark.parametrize(
    ("column", "value", "private"),
    [
        ("private", "TRUE", True), ("Is Private", "1", True), ("private", "", False),
        ("private", "no", False), ("shared", "no", True), ("public", "", True), ("public", "yes", False),
        ("visibility", "Private", True), ("visibility", "public", False),
        ("status", "private", True), ("status", "unread", False),
    ],
)  # fmt: skip
def test_well_known_privacy_marks_are_read(column, value, private):
    assert one(f"user,item,{column}\na,1,{value}\n", user=None).private == private


def test_bad_rows_cost_only_themselves():
    got, reading = read(
        "user,item,title,private\n"
        'a,1,"Two\nlines",no\n'
        'a,2,"Never closed,no\n'
        "a,3,Fine,no\n"
        "a,4,One,comma,too many\n"
        "a,5,No flag\n"
        "a,6,Unclear,maybe\n"
        ",7,Nobody's,no\n"
        'a,8,"Quoted",no\n',
        user=None,
    )
    assert [post.item for post in got] == ["1", "3", "8"]
    assert rejections(reading) == [
        (4, "a quote is opened and not closed"),
        (6, "it has 5 cells where the header has 4"),
        (7, "it has 3 cells where the header has 4"),
        (8, "'maybe' does not say whether the post is private; write yes or no"),
        (9, "user is empty"),
    ]


def test_quotes_that_never_close_are_not_searched_for_without_end():
    with pytest.raises(InputError, match="left open in row after row"):
        read("url,title\n" + 'a","b\n' * 20_000)


def test_a_cut_last_row_is_no_post():
    got, reading = read("url,title,tags\nhttp://a.example,A,x\nhttp://b.exa")
    assert (len(got), rejections(reading)) == (
        1,
        [(3, "the last row ends early, so the file may be cut short")],
    )


def test_a_quote_in_tab_separated_text_is_a_character():
    got = posts('url\ttitle\nhttp://a.example\t"Tea" time\nhttp://b.example\t"Open\n')
    assert [post.title for post in got] == ['"Tea" time', '"Open']


def test_a_long_cell_is_read_up_to_the_limit():
    got, reading = read(f"url,note\nhttp://a.example,{'x' * 500_000}\nhttp://b.example,{'x' * 1_000_001}\n")
    assert len(got[0].text) == 500_000
    assert rejections(reading) == [(3, "text has 1,000,001 characters; the limit is 1,000,000")]


def test_other_formats_within_a_cell_do_not_mislead():
    note = '\n@misc{a, title = {B}}\n<DT><A HREF=""http://c.example"">C</A>\n{""url"": 1}\n'
    assert one(f'url,note\nhttp://a.example,"{note}"\n').item == "http://a.example"


def test_a_bibliography_has_the_items_of_its_bibtex():
    got = posts(
        "Key,Publication Year,Title,DOI,Url,Date,Date Added,Manual Tags\n"
        "K1,2019,Seeds,10.1234/AB,http://a.example,2019-10,2020-09-13 12:26:40,oats; a b\n"
        "K2,2016,Reed Beds,,,2016,2020-09-13 12:26:40,\n"
    )
    assert [(post.item, post.tags, post.time) for post in got] == [
        ("https://doi.org/10.1234/ab", ("oats", "a b"), NOON),
        ("work:reed-beds:2016", (), NOON),
    ]


@pytest.mark.parametrize("column", ["Privat", "Private bookmark"])
def test_a_privacy_mark_is_read_under_a_similar_name(column):
    got = posts(f"user,item,{column}\na,1,yes\na,2,no\na,3,\n", user=None)
    assert [post.private for post in got] == [True, False, False]


def test_private_tags_may_have_a_column_beside_the_public_ones():
    assert one("user,item,Tags (public),Tags (private)\na,1,tea,gift\n").private_tags == ("gift",)


def test_columns_that_are_passed_over_are_named():
    assert read("url,Categories,title\nhttp://a.example,x,A\n")[1].unread == ["Categories"]


def test_a_stray_comma_does_not_settle_the_tag_separator():
    rows = "".join(f"http://a.example/{n},web dev\n" for n in range(50))
    with pytest.raises(InputError, match="--tag-separator"):
        read(f'url,tags\n{rows}http://b.example,"a, b"\n')


def test_a_lone_hash_tag_is_read_as_its_fellows_are():
    got = posts("url,tags\nhttp://a.example,#a #b\nhttp://b.example,#a\nhttp://c.example,\n")
    assert [post.tags for post in got] == [("a", "b"), ("a",), ()]


def test_two_stray_quotes_join_no_rows():
    got = posts(
        'url\ttitle\ttags\nhttp://a.example\t"Hi\ta\nhttp://b.example\tB\tb\nhttp://c.example\t5"\tc\n'
    )
    assert [post.title for post in got] == ['"Hi', "B", '5"']


def test_a_line_that_starts_with_an_at_sign_is_no_bibtex():
    assert len(posts("title,url\n@home (todo),http://a.example\n")) == 1


def test_a_work_may_have_only_a_doi_or_zoteros_markup():
    assert one("Title,DOI,Year\nSeeds,10.1234/AB,2019\n").item == "https://doi.org/10.1234/ab"
    post = one("Publication Year,Title,DOI,Url,Notes,Manual Tags\n2016,Reed <i>beds</i>,,,<p>Wet</p>,\n")
    assert (post.item, post.title, post.text) == ("work:reed-beds:2016", "Reed beds", "Wet")


def test_a_comma_between_semicolons_is_part_of_a_tag():
    post = one('url,tags\nhttp://a.example,"Cells, Cultured; 1,4-dioxane"\n')
    assert post.tags == ("Cells, Cultured", "1,4-dioxane")


def test_zoteros_abstracts_are_plain_text():
    post = one("Title,DOI,Url,Abstract Note,Manual Tags\nIf a<b and c>d,,,p<a and x>y,\n")
    assert (post.title, post.text) == ("If a<b and c>d", "p<a and x>y")


@pytest.mark.parametrize(
    "line",
    [
        "{0} {1}", "{0} | {1}", "{0}\t{1}", "{1}\t{0}", "{0},{1}", '"{1}",{0}', "{1} - {0}", "{1}: {0}",
        "- [{1}]({0})", "1. {0} {1}", "{1}\n{0}\n",
    ],
)  # fmt: skip
def test_a_list_of_links_may_have_titles(line):
    links = [("https://a.example/x_(y)", "Green tea"), ("https://b.example/?q=1", "Oak gall ink")]
    got = posts("# My links\n" + "".join(line.format(*link) + "\n" for link in links))
    assert [(post.item, post.title) for post in got] == links


def test_a_comma_in_a_bare_link_is_part_of_it():
    links = ["https://a.example/3,5,8", "https://b.example/"]
    assert [post.item for post in posts("\n".join(links))] == links


def test_a_wider_table_with_no_header_is_not_taken_for_a_list_of_links():
    with pytest.raises(InputError, match="--column"):
        read("https://a.example/,Tea,private\nhttps://b.example/,Ink,public\n")
