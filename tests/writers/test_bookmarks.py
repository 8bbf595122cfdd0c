"""Tags are added to a manager's export in the form that it already has."""

import io

import pytest

from tagrec_es import InputError, Post
from tagrec_es.writers import write_back
from tests.readers.helpers import SAMPLES, read
from tests.writers.helpers import rewritten, stream

LINK = "https://a.example/"


def copy_of(original, tags, **options):
    return write_back(io.BytesIO(original), [Post("me", LINK, tags)], **options).content.decode()


def bookmark(tags, title="A"):
    return f'<DT><A HREF="{LINK}" TAGS="{tags}">{title}</A>\n'


def test_a_bookmark_gets_the_tags_of_each_post_that_has_its_link_as_url():
    posts = [
        Post("me", "1", ["tea"], url=LINK),
        Post("me", "2", ["ink", "tea"], url=LINK),
        Post("me", "3", ["x"]),
    ]
    assert write_back(stream(bookmark("")), posts).content.decode() == bookmark("tea,ink")


def test_tags_that_are_separated_by_spaces_stay_so():
    heading = "<TITLE>Pinboard Bookmarks</TITLE>\n"
    copy = copy_of((heading + bookmark("tea ink")).encode(), ["tea", "ink", "green tea"])
    assert copy == heading + bookmark("tea ink green-tea")


def test_a_separator_that_is_in_doubt_must_be_named():
    original = (bookmark("tea ink") * 2).encode()
    with pytest.raises(InputError, match="--tag-separator"):
        copy_of(original, ["rye"])
    assert copy_of(original, ["tea", "rye"], tag_separator="space") == bookmark("tea ink rye") * 2
    assert copy_of(original, ["tea ink", "rye"], tag_separator="none") == bookmark("tea ink,rye") * 2


def test_an_encoding_that_is_in_doubt_must_be_named_if_a_new_tag_depends_on_it():
    original = bookmark("", "Łódź").encode("cp1250")
    assert rewritten(original, ["city"]) == bookmark("city", "Łódź").encode("cp1250")
    copy = write_back(stream(original), [Post("me", LINK, ["żytni"])])
    assert (copy.content, copy.changed, "--encoding" in copy.left_alone[0].reason) == (original, 0, True)
    assert rewritten(original, ["żytni"], encoding="cp1250") == bookmark("żytni", "Łódź").encode("cp1250")


def marked(name, private, tags=""):
    return f'<DT><A HREF="{LINK}{name}" PRIVATE="{private}" TAGS="{tags}">{name}</A>\n'


def with_tags(original, replace=False, **tags):
    """Add tags from posts that are all private, as they are after an export is loaded by default."""
    posts = [Post("me", LINK + name, given, private=True) for name, given in tags.items()]
    return write_back(stream(original), posts, replace=replace)


@pytest.mark.parametrize("tag", ["my-diagnosis", "My_Diagnosis", "my, diagnosis"])
def test_a_tag_of_private_bookmarks_is_not_added_to_any_other(tag):
    original = marked("a", 1, "my-diagnosis") + marked("b", 0) + bookmark("")
    copy = write_back(io.BytesIO(original.encode()), [Post("me", f"{LINK}b", [tag]), Post("me", LINK, [tag])])
    assert copy.content.decode() == original
    assert (copy.tagged, copy.withheld) == (0, {tag: 2})


def test_a_private_bookmark_gains_such_a_tag_and_a_public_one_gains_the_others():
    first = marked("a", 1, "clinic,tea") + marked("b", 0, "tea")
    copy = with_tags(first + marked("c", 1) + marked("d", 0), c=["clinic"], d=["clinic", "tea", "new"])
    assert copy.content.decode() == first + marked("c", 1, "clinic") + marked("d", 0, "tea,new")
    assert (copy.tagged, copy.withheld) == (2, {"clinic": 1})


@pytest.mark.parametrize(
    "source",
    [
        '<DT><A HREF="javascript:go()" PRIVATE="1" TAGS=".clinic">A script</A>\n',
        '<DT><A HREF="/shaare/1" PRIVATE="1" TAGS=".clinic">A note</A>\n',
        f'<DT><H3 PRIVATE="1">Mine</H3><DL>{bookmark(".clinic")}</DL>\n',
        "<TITLE>Pinboard Bookmarks</TITLE>\n" + marked("a", 0, ".clinic"),
    ],
    ids=["a script", "a note", "a folder", "a dotted tag"],
)
def test_every_kind_of_private_use_in_the_original_counts(source):
    copy = with_tags(source + marked("b", 0), b=[".clinic"])
    assert copy.content.decode().endswith(marked("b", 0))
    assert copy.withheld == {".clinic": 1}


def test_a_tag_that_a_private_bookmark_has_gained_since_stays_off_public_ones():
    copy = with_tags(marked("a", 1) + marked("b", 0), a=["clinic"], b=["clinic", "tea"])
    assert copy.content.decode() == marked("a", 1, "clinic") + marked("b", 0, "tea")


def test_a_tag_of_a_private_post_outside_the_file_stays_off_public_bookmarks():
    copy = with_tags(marked("a", 0) + marked("b", 1), a=["clinic"], b=["clinic"], elsewhere=["clinic"])
    assert copy.content.decode() == marked("a", 0) + marked("b", 1, "clinic")
    assert (copy.absent, copy.withheld) == (1, {"clinic": 1})


def test_a_tag_that_holds_the_separator_is_reported():
    copy = with_tags(marked("a", 0), a=["editor, gnu"])
    assert copy.content.decode() == marked("a", 0, "editor-gnu")
    assert copy.respelt == {"editor, gnu": "editor-gnu"}


def test_a_tag_that_only_a_private_copy_of_the_bookmark_has_is_not_added():
    original = marked("b", 1, "clinic") + marked("b", 0)
    assert with_tags(original, b=["clinic"]).content.decode() == original


def test_a_bookmark_whose_marks_disagree_gains_no_private_tag():
    original = marked("a", 1, "clinic") + f'<DT><H3 PRIVATE="1">Mine</H3><DL>{marked("b", 0)}</DL>'
    assert with_tags(original, a=["clinic"], b=["clinic"]).withheld == {"clinic": 1}


def test_a_new_name_reaches_every_bookmark_although_one_is_private():
    original = marked("a", 1, "js,tea") + marked("b", 0, "js") + marked("c", 0, "tea,js,ink")
    tags = {"a": ["JavaScript", "tea"], "b": ["JavaScript"], "c": ["tea", "JavaScript", "ink"]}
    copy = with_tags(original, replace=True, **tags, elsewhere=["JavaScript"])
    assert copy.content.decode() == original.replace("js", "JavaScript")
    assert (copy.changed, copy.added, copy.removed) == (3, {"JavaScript": 3}, {"js": 3})
    copy = with_tags(original, **tags)
    assert (copy.tagged, copy.removed, copy.kept) == (3, {}, {"js": 3})


def test_an_old_name_stays_where_the_new_one_is_withheld():
    public = marked("b", 0, "health") + marked("c", 0, "health")
    copy = with_tags(
        marked("a", 1, "clinic") + public, replace=True, a=["clinic"], b=["clinic"], c=["clinic"]
    )
    assert (copy.changed, copy.withheld, copy.kept) == (0, {"clinic": 2}, {"health": 2})


def test_a_second_run_withholds_what_the_first_did():
    tags = {"": ["tea"], "b": ["tea"], "elsewhere": ["tea"]}
    first = with_tags(bookmark("") + marked("b", 0), **tags).content.decode()
    assert with_tags(first, **tags).changed == 0


@pytest.mark.parametrize(
    ("before", "tags", "after"),
    [
        ("", ["a", "b"], ' TAGS="a,b"'),
        (" TAGS", ["a"], ' TAGS="a"'),
        (" TAGS=a ID=1", ["a", "b c"], ' TAGS="a,b c" ID=1'),
        (" Tags = 'a'", ["a", "it's"], " Tags = 'a,it&#x27;s'"),
        (' TAGS="r&#38;d, b"', ["r&d", "B"], ' TAGS="r&#38;d, B"'),
        (' TAGS="a,linkding:archived,b"', [], ' TAGS="linkding:archived"'),
        (' TAGS="a,&quot;b c&quot;"', ["a"], ' TAGS="a"'),
        (' TAGS="a"', ['"><script>'], ' TAGS="&quot;&gt;&lt;script&gt;"'),
    ],
)
def test_only_the_attribute_changes(before, tags, after):
    line = "<dt><A href=http://a.example/?b&copy=1%s>A <b> & c</a>\r\n"
    assert rewritten(line % before, tags) == line % after


def test_an_old_encoding_stays_with_its_second_codes_for_a_character():
    line = (
        b'<META CHARSET="Shift_JIS">\r\n<DT><A HREF="http://a.example/" ID="\xfa\x4a" TAGS="%s">\xed\x40</A>'
    )
    assert rewritten(line % b"", ["茶", "ü"]) == line % ("茶".encode("cp932") + b",&#252;")


def test_folders_are_not_repeated_as_tags():
    path = SAMPLES / "firefox_nested.html"
    stored = read(path, folder_tags=True)[0]
    assert write_back(path, stored, folder_tags=True).content == path.read_bytes()
    assert write_back(path, stored).tagged


def test_a_damaged_file_is_refused():
    with pytest.raises(InputError, match="line 2: it is damaged"):
        copy_of((bookmark("") + "\0" * 512 + bookmark("")).encode(), ["tea"])
