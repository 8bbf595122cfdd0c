"""Tags are added to a manager's export in the form that it already has."""

import io

import pytest

from tagrec_es import InputError, Post
from tagrec_es.writers import add_tags

LINK = "https://a.example/"


def copy_of(original, tags, **options):
    return "".join(add_tags(io.BytesIO(original), [Post("me", LINK, tags)], **options))


def bookmark(tags, title="A"):
    return f'<DT><A HREF="{LINK}" TAGS="{tags}">{title}</A>\n'


def test_a_bookmark_gets_the_tags_of_each_post_that_has_its_link_as_url():
    posts = [
        Post("me", "1", ["tea"], url=LINK),
        Post("me", "2", ["ink", "tea"], url=LINK),
        Post("me", "3", ["x"]),
    ]
    assert "".join(add_tags(io.BytesIO(bookmark("").encode()), posts)) == bookmark("tea,ink")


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


def test_an_encoding_that_is_in_doubt_must_be_named():
    original = bookmark("", "Łódź").encode("cp1250")
    with pytest.raises(InputError, match="--encoding"):
        copy_of(original, ["city"])
    assert copy_of(original, ["city"], encoding="cp1250") == bookmark("city", "Łódź")


def marked(name, private, tags=""):
    return f'<DT><A HREF="{LINK}{name}" PRIVATE="{private}" TAGS="{tags}">{name}</A>\n'


def with_tags(original, **tags):
    """Add tags from posts that are all private, as they are after an export is loaded by default."""
    posts = [Post("me", LINK + name, given, private=True) for name, given in tags.items()]
    return add_tags(io.BytesIO(original.encode()), posts)


@pytest.mark.parametrize("tag", ["my-diagnosis", "My_Diagnosis", "my, diagnosis"])
def test_a_tag_of_private_bookmarks_is_not_added_to_any_other(tag):
    original = marked("a", 1, "my-diagnosis") + marked("b", 0) + bookmark("")
    copy = add_tags(io.BytesIO(original.encode()), [Post("me", f"{LINK}b", [tag]), Post("me", LINK, [tag])])
    assert "".join(copy) == original
    assert (copy.tagged, copy.withheld) == (0, {tag: 2})


def test_a_private_bookmark_gains_such_a_tag_and_a_public_one_gains_the_others():
    first = marked("a", 1, "clinic,tea") + marked("b", 0, "tea")
    copy = with_tags(first + marked("c", 1) + marked("d", 0), c=["clinic"], d=["clinic", "tea", "new"])
    assert "".join(copy) == first + marked("c", 1, "clinic") + marked("d", 0, "tea,new")
    assert (copy.tagged, copy.withheld) == (2, {"clinic": 1})


@pytest.mark.parametrize(
    "source",
    [
        marked("b", 1, ".clinic"),
        '<DT><A HREF="/shaare/1" PRIVATE="1" TAGS=".clinic">A note</A>\n',
        f'<DT><H3 PRIVATE="1">Mine</H3><DL>{bookmark(".clinic")}</DL>\n',
        "<TITLE>Pinboard Bookmarks</TITLE>\n" + marked("a", 0, ".clinic"),
    ],
    ids=["the same link", "a note", "a folder", "a dotted tag"],
)
def test_every_kind_of_private_use_in_the_original_counts(source):
    copy = with_tags(source + marked("b", 0), b=[".clinic"])
    assert "".join(copy).endswith(marked("b", 0))
    assert copy.withheld == {".clinic": 1}


def test_a_tag_that_a_private_bookmark_has_gained_since_stays_off_public_ones():
    copy = with_tags(marked("a", 1) + marked("b", 0), a=["clinic"], b=["clinic", "tea"])
    assert "".join(copy) == marked("a", 1, "clinic") + marked("b", 0, "tea")


def test_a_tag_of_a_private_post_outside_the_file_stays_off_public_bookmarks():
    copy = with_tags(marked("a", 0) + marked("b", 1), a=["clinic"], b=["clinic"], elsewhere=["clinic"])
    assert "".join(copy) == marked("a", 0) + marked("b", 1, "clinic")
    assert (copy.absent, copy.withheld) == (1, {"clinic": 1})


def test_a_tag_that_holds_the_separator_is_reported():
    copy = with_tags(marked("a", 0), a=["editor, gnu"])
    assert "".join(copy) == marked("a", 0, "editor-gnu")
    assert copy.respelt == {"editor, gnu": "editor-gnu"}
