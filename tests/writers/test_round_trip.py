"""What `export` writes, `ingest` reads back."""

import csv
import io
import re
from dataclasses import replace
from datetime import UTC, datetime
from html.parser import HTMLParser
from unicodedata import normalize

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tagrec_es import InputError, Post
from tagrec_es.post import ImportedPost, tag_key
from tagrec_es.schema.links import canonical_item
from tagrec_es.writers import WRITERS
from tests.readers.helpers import posts as read_back

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=80)

TROUBLE = [
    *"=+-@'\",;|<>&#[]{}\\ \t\r\n\x00\x1b\x85\xa0\u2028\u202e\ufeff.", "e\u0301", "苔", "null",
    "1984", "&amp;", "</A>", "<DT><A HREF=", '" PRIVATE="0', "@misc{a,", "=1+1",
]  # fmt: skip
texts = st.lists(st.sampled_from(TROUBLE) | st.text(max_size=3), max_size=4).map("".join)
names = texts.filter(bool)
links = texts.map(lambda path: f"https://a.example/{path}x")
any_time = st.datetimes(timezones=st.just(UTC))


@st.composite
def a_post(draw, users=names, items=names | links, times=any_time, urls=texts | links):
    tags = draw(st.lists(texts, max_size=4))
    hidden = [tag for tag in tags if draw(st.booleans())]
    time = draw(st.none() | times)
    item, private = draw(items), draw(st.booleans())
    url = draw(urls.filter(lambda url: url != item))
    return Post(draw(users), item, tags, draw(texts), draw(texts), time, private, hidden, url)


def some(posts):
    return st.lists(
        posts, min_size=1, max_size=3, unique_by=lambda post: (post.user, canonical_item(post.item))
    )


recent = st.datetimes(datetime(1971, 1, 1), datetime(2200, 1, 1), timezones=st.just(UTC))  # noqa: DTZ001
bookmarks = some(a_post(st.just("me"), links, recent, st.just("")))


def written(form, posts):
    return "".join(WRITERS[form](posts))


@pytest.mark.parametrize("form", ["jsonl", "csv"])
@seeded
@given(posts=some(a_post()))
@example(
    posts=[Post("user", "item", ["a b", "c d"]), Post(" ", " ", ["['a']"]), Post("a", "0", ["#a #b"], time=0)]
)
def test_nothing_is_lost(form, posts):
    if form == "csv":  # Private tags have a column of their own, and so come back last.
        posts = [p if p.private else replace(p, tags=(*p.public_tags, *p.private_tags)) for p in posts]
    assert read_back(written(form, posts), user=None) == posts


@seeded
@given(bookmarks)
def test_bookmark_html_keeps_what_it_can_hold_and_never_less_privacy(posts):
    def tidy(text):
        return normalize("NFC", text.strip())

    for post, back in zip(posts, read_back(written("html", posts), public=True), strict=True):
        assert back.item == post.item
        assert back.title == tidy(" ".join(post.title.split()))
        assert back.text.split() == tidy(post.text).split()
        assert set(map(tag_key, back.tags)) == {tag_key(tidy(tag)) for tag in post.tags} - {""}
        assert back.time == (post.time and post.time.replace(microsecond=0))
        assert back.private == (post.private or bool(post.private_tags))


@seeded
@given(bookmarks)
def test_no_text_becomes_markup(posts):
    elements = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: elements.append((tag, dict(attributes)))
    parser.feed(written("html", posts))
    assert {tag for tag, _ in elements} <= {"meta", "title", "h1", "dl", "p", "dt", "a", "dd"}
    assert [set(names) - {"add_date"} for tag, names in elements if tag == "a"] == [
        {"href", "private", "tags"}
    ] * len(posts)


@seeded
@given(some(a_post()))
def test_no_cell_becomes_a_formula(posts):
    rows = list(csv.reader(io.StringIO(written("csv", posts), newline="")))
    assert len(rows) == len(posts) + 1
    assert not [cell for row in rows for cell in row if re.match(r"\s*[=+\-@]|[\t\r]", cell)]


def test_json_lines_hold_nothing_that_a_terminal_obeys():
    line = written("jsonl", [Post("a", "1", title="\x1b\x9b\u2028\u202e苔", time=0.25)])
    assert line == (
        '{"user":"a","item":"1","tags":[],"title":"\\u001b\\u009b\\u2028\\u202e苔","text":"",'
        '"time":"1970-01-01T00:00:00.250000Z","private":false,"private_tags":[]}\n'
    )


def test_other_programs_get_the_url_as_the_link():
    posts = [Post("me", "17", url="https://a.example/?a&b"), Post("me", "https://b.example/", url="data:,x")]
    assert [post.item for post in read_back(written("html", posts))] == [posts[0].url, posts[1].item]
    assert next(csv.DictReader(io.StringIO(written("csv", posts))))["url"] == posts[0].url


def test_a_url_that_repeats_the_item_is_kept_by_json_lines_alone():
    post = Post("me", "https://a.example/", url="https://a.example/")
    assert [read_back(written(form, [post]))[0].url for form in ("jsonl", "csv")] == [post.url, ""]


def test_bookmark_html_refuses_a_script_as_a_link():
    with pytest.raises(InputError, match="only http and https"):
        written("html", [Post("a", "javascript:go()")])


@pytest.mark.parametrize("form", WRITERS)
def test_an_export_says_explicitly_that_a_post_is_public(form):
    posts = [ImportedPost("me", f"https://a.example/{tag}", [f"green {tag}"]) for tag in ("tea", "ink")]
    back = read_back(written(form, posts), public=True)
    assert (back, set(map(type, back))) == (posts, {Post})
