"""Reading and writing a site's list of tags."""

import gzip
import io

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from tagrec_es import InputError, Tag
from tagrec_es.post import tag_key
from tagrec_es.readers.vocabulary import read_vocabulary
from tagrec_es.vocabulary import SavedTags
from tagrec_es.writers.vocabulary import write_vocabulary

TABLE = 'tag,description,aliases,blocked\ncafé,"Coffee, tea","bar, bistro",\nC#,,,no\nifttt,,,TRUE\n'
TAGS = [Tag("café", "Coffee, tea", ["bar", "bistro"]), Tag("C#"), Tag("ifttt", blocked=True)]


def read(content, **options):
    return read_vocabulary(io.BytesIO(content if isinstance(content, bytes) else content.encode()), **options)


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        TABLE.encode("cp1252"),
        TABLE.replace("\n", "\r\n").encode("utf-16"),
        gzip.compress(TABLE.encode("utf-8-sig")),
        f"```csv\n{TABLE}```\n",
        f"Our tags,,,\n\n{TABLE},,,\n",
        "sep=;\nBlocked;Tag Name;Synonyms;Excerpt\n0; café ;bar|bistro;Coffee, tea\n;C#\nx;ifttt",
        '[{"name": "café", "description": "Coffee, tea", "aliases": ["bar", "bistro"]}, "C#",'
        '{"name": "ifttt", "blocked": true}]',
    ],
    ids=["plain", "cp1252", "utf-16", "gzip", "markdown", "title", "spreadsheet", "json"],
)
def test_a_table_is_read_however_it_was_saved(content):
    assert read(content) == TAGS


@pytest.mark.parametrize("header", ["", "Tag\n"])
def test_a_plain_list_has_one_name_on_each_line(header):
    names = ["[wip]", "machine learning", "name", "Paris, France", "#1", "'90s", "a;b"]
    assert read(header + "\r\n\r\n".join(names).replace("a;b", '"a;b"')) == list(map(Tag, names))


def test_a_tag_further_down_is_not_taken_for_the_header():
    assert [tag.name for tag in read("billing\nreturns\nname, address\nlogin")][::3] == ["billing", "login"]


@pytest.mark.parametrize(
    ("content", "column"),
    [
        ("My tags\n\ntag,owner\nfoo\nbar\n", "tag"),
        ("Our tags\nExported today\nAll areas\ntag,count\nfoo,4\nbar,5\n", "tag"),
        ("Tags,exported today\n,\nName,Count\nfoo,4\nbar,5\n", "Name"),
        ("Name,Type\n\nfoo,Tag\nbar,Tag\n", "Name"),
        ("Exported Dec 1, 2026\n\ntag,count\nfoo,4\nbar,5\n", "tag"),
        ("Tags, exported today\n\ntag,count\nfoo,4\nbar,5\n", "tag"),
        ("Name,Helpdesk\nExported,today\n,\nlabel,description\nfoo,x\nbar,y\n", "label"),
        ("Name\tNotes\nfoo\tFor title, tag, status\nbar\tOne, two\n", "Name"),
    ],
)
def test_a_header_that_is_in_doubt_is_asked_for(content, column):
    with pytest.raises(InputError, match="--column tag=NAME"):
        read(content)
    assert [tag.name for tag in read(content, columns={"tag": column})] == ["foo", "bar"]


@pytest.mark.parametrize(
    "content",
    [
        "tag,aliases\nfoo,x\nbar,words;term;definition;synonym\n",
        "Name\tNotes\nfoo\tx\nbar\tFor title, tag, status\n",
        "My tags\n\nName,Notes\nfoo,x\nbar,y\n",
        "Tags,\n\ntag,description\nfoo,x\nbar,y\n",
        "My tags\n\ntag,description\nfoo\nbar\n",
        "My tags\n\ntag,description,owner\nfoo\nbar\n",
        "My tags;\n;\nTag;Posts, total\nfoo;4\nbar;5\n",
        "| tag | description |\n|---|:---|\n| foo | x |\n| bar | y |\n",
        "name;description\nfoo;x\nbar;Fields such as title, tag, description\n",
        "Our tags\nExported today\nAll areas\n\ntag,count\nfoo,4\nbar,5\n",
    ],
)
def test_the_header_is_the_first_row_that_begins_a_table(content):
    assert [tag.name for tag in read(content)] == ["foo", "bar"]


@pytest.mark.parametrize(
    "title",
    ["Tags | Helpdesk\n\n", "Tags; version 2\n", "Tags,exported 2026-12-01,,\n", "Dec 1, 2026\nOur tags\n"],
)
def test_a_title_does_not_change_the_table(title):
    assert read(title + TABLE) == TAGS


@pytest.mark.parametrize("row", ["tag,git", "blocked,Tag", "term,definition", "\ntag,git"])
def test_a_tag_that_is_called_like_a_column_stays_a_tag(row):
    table = f"Name,Parent\ngit,\n{row}\nbranch,git\n"
    with pytest.raises(InputError, match="--column tag=NAME"):
        read(table)
    tags = read(table, columns={"tag": "Name"})
    assert [tag.name for tag in tags] == ["git", row.split(",")[0].strip(), "branch"]


@pytest.mark.parametrize("header", ["", "tag\n"])
def test_a_plain_list_keeps_names_that_look_like_a_table(header):
    names = ["billing", "shipping", "name, address", "terms, conditions", "privacy"]
    assert read(header + "\n".join(names)) == list(map(Tag, names))


@pytest.mark.parametrize(
    ("above", "lines"), [("billing,Invoices\n", [1]), ("billing\n\nshipping\n", [1, 3]), ("```csv\n", [])]
)
def test_each_row_above_the_header_is_reported(above, lines):
    notices = []
    assert read(f"{above}term,definition\nreturns,x\n", on_warning=notices.append) == [Tag("returns", "x")]
    assert [notice.line for notice in notices] == lines


def test_a_header_that_could_be_a_tag_is_named():
    notices = []
    assert read("label\nartist\n", on_warning=notices.append) == [Tag("artist")]
    assert "'label' is taken for a header" in notices[0].reason


def test_a_column_that_is_not_used_and_a_row_that_may_be_cut_are_named():
    notices = []
    assert read("tag,blokked\na,yes\nb", on_warning=notices.append) == [Tag("a"), Tag("b")]
    assert [(notice.line, notice.reason) for notice in notices] == [
        (1, "these columns are not used: 'blokked'"),
        (3, "the last row ends early, so the file may be cut short"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "lists no tags"),
        ("tag,description\n", "lists no tags"),
        ('[{"name": "spam", "block": true}]', "unknown field `block`"),
        ("billing,Invoices\nname,Your name\nshipping,Delivery\n", "--column tag=NAME"),
        ("ada,A currency\nnft,A token\n", "--column tag=NAME"),
        ("tag,blocked\na,maybe\n", "2.*blocked is 'maybe'"),
        ("tag,description\n,Nameless\n", "2.*name is empty"),
        ("tag,description\na,one, two\n", "2.*3 cells"),
        ('tag,description\na,"open\nb,c\n', "2.*not closed"),
        ('{"tags": [1]}', "not a list of tags"),
        (gzip.compress(b"".join(b"%d\n" % n for n in range(999)))[:-40], "cut short"),
        ("a\n" * 100_002, "limit of 100,000"),
    ],
    ids=range(12),
)
def test_a_file_that_cannot_be_read_whole_is_refused(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


DOCUMENTS = {
    "xml": '<?xml version="1.0"?>\n<tags>\n  <tag name="kilns" />\n</tags>\n',
    "xml whose root is called like a header": "<tags>\n<tag>kilns</tag>\n<tag>glazes</tag>\n</tags>\n",
    "xml on one line": "<list>" + "<item>kilns</item>" * 999 + "</list>",
    "xml of too many lines": "<list>\n" + "<item>kilns</item>\n" * 100_009 + "</list>",
    "html": "<html>\n<body>\nkilns<br>\nglazes<br>\nclay<br>\nwheels\n</body></html>\n",
    "yaml": "tags:\n  - kilns\n  - glazes\n",
    "yaml mapping": "kilns:\n  about: Firing\nglazes:\n  about: Colours\n",
    "toml": '[kilns]\nabout = "Firing"\n',
    "json numbers": "[\n  1\n]\n",
    "empty json": "{}",
    "bibtex": "@misc{a,\n  title = {Kilns}\n}\n",
    "ris": "TY  - JOUR\nKW  - kilns\nER  -\n",
    "rtf": "{\\rtf1\\ansi\nkilns\\\nglazes}",
}


@pytest.mark.parametrize("kind", DOCUMENTS)
def test_markup_and_code_are_not_taken_for_names(kind):
    with pytest.raises(InputError, match=r"line \d+: .* looks like markup or code"):
        read(DOCUMENTS[kind])


@pytest.mark.parametrize(
    "names",
    [
        ["<canvas>", "<div>", "<a>"],
        ["@media", "@prefix", "@font-face"],
        ["C#", "C++", ".NET", "Yahoo!", "Acme Inc."],
        ["[solved]", "[wip] drafts", "{{mustache}}", "int[]"],
        ["type: bug", ":smile:", "std::vector<int>", "<Suspense />", "<3", "e=mc2", "-1", "AI - ethics"],
        ["html", "<?php", "</script>", "css", "sql", "go"],
    ],
    ids=lambda names: names[0],
)
def test_a_name_may_have_brackets_and_signs(names):
    assert read("\n".join(names)) == list(map(Tag, names))


def test_any_name_is_read_below_the_header_tag():
    assert read("tag\n<?php\n</script>\n") == [Tag("<?php"), Tag("</script>")]


def test_a_list_in_an_undeclared_encoding_is_read_with_a_warning():
    names, notices = ["выпечка", "ржаной хлеб", "закваска", "домашняя кухня"], []
    assert read("\n".join(names).encode("cp1251"), on_warning=notices.append) == list(map(Tag, names))
    assert ["read as CP1251" in notice.reason for notice in notices] == [True]


_TEXT = st.text("a=' \t\r\n,;|\"\\[]{<#\xa0e\u0301\0", max_size=6)
_TAG = st.builds(Tag, _TEXT.filter(bool), _TEXT, st.lists(_TEXT, max_size=3), st.booleans())


@given(st.lists(_TAG, min_size=1, max_size=5), st.booleans())
def test_what_is_written_is_read_back(tags, closed):
    keys = [tag_key(name) for tag in tags for name in (tag.name, *tag.aliases)]
    assume(len(set(keys)) == len(keys))
    table = "".join(write_vocabulary(SavedTags(tags, closed=closed)))
    assume(20 * table.count("\0") <= len(table))  # A file with more zeros is not text.
    again = read(table)
    assert (again, again.closed) == (tags, closed or None)


@pytest.mark.parametrize(
    ("content", "closed"),
    [
        ("a\nb\n", None),
        ("tag,closed_list\na,\n", None),
        ("tag,closed_list\na,false\nb,\n", False),
        ("tag,closed_list\na,true\nb,false\nc,\n", True),
        ('["a"]', None),
        ('{"tags": ["a"]}', None),
        ('{"tags": ["a"], "closed": false}', False),
        ('{"tags": ["a"], "closed": true}', True),
    ],
)
def test_a_list_is_open_or_closed_only_if_its_file_says_so(content, closed):
    assert read(content).closed is closed


def test_no_cell_is_a_formula():
    assert list(write_vocabulary(SavedTags([Tag("=1", "@a", ["-b"])])))[1] == '"\'=1","\'@a","\'-b",false\r\n'


def test_keys_and_values_are_refused_in_a_yaml_file_and_are_names_in_a_list(tmp_path):
    for name in ("tags.YAML", "tags.txt"):
        (tmp_path / name).write_text("area: docs\ntype: bug\n")
    with pytest.raises(InputError, match="not a list of tags"):
        read_vocabulary(tmp_path / "tags.YAML")
    assert [tag.name for tag in read_vocabulary(tmp_path / "tags.txt")] == ["area: docs", "type: bug"]
