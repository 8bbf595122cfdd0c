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
