import json

import pytest

from tagrec_es import InputError, Post
from tests.readers.helpers import NOON, one, posts, read, rejections

LINK = "https://a.example/"


@pytest.mark.parametrize("extra", [{}, {"id": 7}])
def test_our_own_form_is_not_tidied(extra):
    fields = {
        "user": " a",
        "item": "javascript:x ",
        "tags": [" e\u0301"],
        "title": "two  spaces",
        "text": "\r",
    }
    assert one(json.dumps(fields | extra), user=None) == Post(**fields)


def test_a_repeated_line_is_merged():
    got = posts('{"user": "a", "item": "1", "tags": ["x"]}\n{"user": "a", "item": "1", "tags": ["y"]}\n')
    assert [post.tags for post in got] == [("x", "y")]


def test_lines_of_one_tag_each_are_merged():
    assert one('{"user": 1, "item": 2, "tag": "x"}\n{"user": 1, "item": 2, "tag": 1984}\n').tags == (
        "x",
        "1984",
    )


@pytest.mark.parametrize(
    "time", ["1600000000", "1600000000000", '"1600000000"', '"2020-09-13T14:26:40+02:00"']
)
def test_a_time_may_be_a_number_or_text(time):
    assert one(f'{{"user": "a", "item": "1", "time": {time}}}').time == NOON


def test_a_data_frames_missing_values_are_empty():
    assert one('{"user": 7.0, "item": "1", "title": NaN, "time": NaN, "tags": null}', user=None) == Post(
        "7", "1"
    )


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("{oops", "not valid JSON"),
        ("17", "must be a JSON object"),
        ('{"user": "a", "title": "x"}', "no item or url"),
        ('{"item": "1"}', "names no user"),
        ('{"user": "a", "item": "1", "title": ["x"]}', "title must be text"),
        ('{"user": "a", "item": "1", "private": "perhaps"}', "whether the post is private"),
        ('{"user": "a", "item": "\\ud83d"}', "surrogate"),
        pytest.param(
            json.dumps({"user": "a", "item": "1", "tags": list(range(1001))}), "limit is 1,000", id="tags"
        ),
        pytest.param('{"a":' * 200 + "1" + "}" * 200, "100 levels", id="deep"),
        pytest.param('{"a":' * 50_000 + "1" + "}" * 50_000, "100 levels", id="deeper"),
    ],
)
@pytest.mark.parametrize("at", [1, 2])
def test_a_bad_line_costs_only_itself(line, reason, at):
    lines = ['{"user": "a", "item": "2"}', '{"user": "a", "item": "3"}']
    lines.insert(at - 1, line)
    got, reading = read("\n".join(lines), user=None)
    assert [post.item for post in got] == ["2", "3"]
    assert [(number, reason in text) for number, text in rejections(reading)] == [(at, True)]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "document",
    [
        [{"url": LINK, "title": "Tea", "tags": "a, b c", "created": 1600000000}],
        {"url": LINK, "title": "Tea", "tags": ["a", "b c"], "savedAt": "2020-09-13T12:26:40.000Z"},
        {
            "count": 1,
            "results": [{"url": LINK, "title": "Tea", "tag_names": ["a", "b c"], "date_added": 16e8}],
        },
        {
            "link": "https://feed.example",
            "items": [{"link": LINK, "title": "Tea", "tags": [{"name": "a"}, {"name": "b c"}], "date": 16e8}],
        },
        {
            "list": {
                "9": {
                    "given_url": LINK,
                    "given_title": "Tea",
                    "tags": {"a": {}, "b c": {}},
                    "time_added": "1600000000",
                }
            }
        },
        {
            "bookmarks": [
                {
                    "createdAt": 16e8,
                    "title": "Tea",
                    "tags": ["a", "b c"],
                    "content": {"type": "link", "url": LINK},
                }
            ]
        },
    ],
)
def test_documents_of_several_shapes_give_the_same_post(document, indent):
    assert one(json.dumps(document, indent=indent)) == Post(
        "me", LINK, ["a", "b c"], "Tea", time=NOON, private=True
    )


def test_a_browsers_tree_gives_its_bookmarks_and_folders():
    firefox = {"guid": "root", "title": "", "dateAdded": 1, "children": [
        {"guid": "1", "title": "Empty", "type": "text/x-moz-place-container"},
        {"guid": "2", "title": "Drinks", "children": [
            {"guid": "3", "type": "text/x-moz-place-separator"},
            {"guid": "4", "title": "Tea", "uri": LINK, "keyword": "t", "dateAdded": 1600000000000000},
        ]},
    ]}  # fmt: skip
    leaf = {"name": "Tea", "url": LINK, "date_added": "13244473600000000"}
    chrome = {"roots": {"bar": {"name": "Drinks", "children": [leaf]}, "other": {"name": "", "children": []}}}
    for tree in (firefox, chrome):
        assert one(json.dumps(tree), folder_tags=True) == Post(
            "me", LINK, ["Drinks"], "Tea", time=NOON, private=True
        )


def test_pinboards_tags_are_words_even_with_no_title():
    post = one(
        json.dumps([{"href": LINK, "extended": "Note", "tags": "a,b .c", "shared": "yes"}]), public=True
    )
    assert post == Post("me", LINK, ["a,b", ".c"], text="Note", private_tags=[".c"])


def test_a_broken_member_of_a_list_costs_only_itself():
    got, reading = read(
        '// saved by hand\n[{"url": "http://a.example"},\n'
        '{"url": "http://b.example", "title": "a "quote""},\n'
        '{"title": "no link"},\n{"url": "http://c.example"},\n{"url": "http://d.exa'
    )
    assert [post.item for post in got] == ["http://a.example", "http://c.example"]
    assert [line for line, _ in rejections(reading)] == [3, 4, 6]


def test_a_cut_object_gives_no_posts_since_its_end_may_mark_them_private():
    whole = json.dumps(
        {"results": [{"url": f"{LINK}{index}"} for index in range(3)], "private": True}, indent=1
    )
    with pytest.raises(InputError, match="cut short"):
        posts(whole[:-20], public=True)


@pytest.mark.parametrize(
    ("document", "path"),
    [
        ({"data": {"saved": [{"url": LINK}]}}, "data.saved"),
        ({"saved": [{"url": LINK}], "feeds": [{"url": "https://feed.example/"}]}, "saved"),
        ([{"page": 1, "data": {"edges": [{"node": {"url": LINK}}]}}], "data.edges.node"),
    ],
)
def test_nested_records_are_read_only_where_the_caller_says(document, path):
    with pytest.raises(InputError, match=f"--records {path}"):
        posts(json.dumps(document))
    assert one(json.dumps(document), records=path).item == LINK


def test_nested_records_belong_to_the_user_around_them():
    users = [{"username": name, "private": name == "bo", "posts": [{"url": LINK}]} for name in ("ada", "bo")]
    got = posts(json.dumps({"users": users}), records="users.posts", user=None)
    assert got == [Post("ada", LINK), Post("bo", LINK, private=True)]


def test_a_nested_link_can_be_named():
    record = json.dumps({"tags": ["a"], "page": {"url": LINK}})
    with pytest.raises(InputError, match=r"--column item=page\.url"):
        posts(record)
    assert one(record, columns={"item": "page.url"}).item == LINK


def test_the_keys_that_are_not_read_are_named():
    assert read(json.dumps([{"url": LINK, "stars": 3}, {"url": LINK, "via": {"a": 1}}]))[1].unread == [
        "stars",
        "via",
    ]


def test_a_list_cut_between_members_is_reported():
    _, reading = read('[{"url": "http://a.example"},\n')
    assert rejections(reading) == [(1, "the list is not closed, so the file may be cut short")]


def test_a_named_key_must_exist():
    data = '{"user": "a", "item": "1"}\n{"user": "a", "item": "2", "geheim": true}\n'
    assert [post.private for post in posts(data, columns={"private": "geheim"})] == [False, True]
    with pytest.raises(InputError, match="no record has the field 'gehiem'"):
        read(data, columns={"private": "gehiem"})


def test_a_private_list_makes_its_posts_private():
    post = {"user": "a", "url": LINK, "title": "Tea"}
    for document in ([{"name": "Mine", "private": True, "bookmarks": [post]}], {"private": [post]}):
        assert one(json.dumps(document), user=None).private


def test_shaarlis_dotted_tags_are_private_and_nested_fields_are_passed_over():
    link = {"url": LINK, "shorturl": "x", "private": False, "tags": ["a", ".b", "no_tag"]}
    post = one(json.dumps([link | {"user": {"$id": 5}, "comments": []}]), public=True)
    assert post == Post("me", LINK, ["a", ".b"], private_tags=[".b"])


def test_a_record_that_lists_its_images_is_still_the_record():
    assert one(json.dumps([{"url": LINK, "media": [{"url": "https://b.example/a.png"}]}])).item == LINK


def test_a_list_may_hold_bare_links():
    assert one(json.dumps([LINK])).item == LINK
