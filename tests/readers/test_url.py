"""A record can give a site's own id as the item, and a link as the url."""

import pytest

from tagrec_es import InputError
from tests.readers.helpers import one, read

LINK = "https://a.example/tea"


@pytest.mark.parametrize(
    ("data", "columns", "item", "url"),
    [
        (f"user,item,url\na,17,{LINK}\n", {}, "17", LINK),
        ("User;URL;Item\na; a.example/tea ;17\n", {}, "17", LINK),
        (f'{{"user": "a", "item": "17", "url": "{LINK}"}}', {}, "17", LINK),
        (f'[{{"user": "a", "item": 17, "url": "{LINK}", "views": 3}}]', {}, "17", LINK),
        (f"id,link\n17,{LINK}\n", {"item": "id", "url": "link"}, "17", LINK),
        (f"17,tea,{LINK}\n", {"item": "1", "url": "3"}, "17", LINK),
        (f'[{{"id": 17, "page": {{"href": "{LINK}"}}}}]', {"item": "id", "url": "page.href"}, "17", LINK),
        ("user,item,url\na,17,\n", {}, "17", ""),
        ('[{"user": "a", "item": "17", "url": null}]', {}, "17", ""),
        ('[{"user": "a", "item": "17", "url": {"host": "a.example"}}]', {}, "17", ""),
        (f"user,item,url\na,{LINK},{LINK}\n", {}, LINK, ""),
        (f"item_id,url\n17,{LINK}\n", {}, LINK, ""),
        (f"id,url\n17,{LINK}\n", {"item": "id"}, "17", ""),
        (f"item,Adresse\n17,{LINK}\n", {"url": "Adresse"}, LINK, ""),
    ],
)
def test_which_field_is_the_item_and_which_the_url(data, columns, item, url):
    post = one(data, columns=columns)
    assert (post.item, post.url) == (item, url)


def test_the_rows_of_an_id_merge_and_those_of_a_link_do_not():
    got, _ = read(f"user,item,url,tag\na,17,,green\na,17,{LINK},tea\na,18,{LINK},pot\n")
    assert [(post.item, post.url, post.tags) for post in got] == [
        ("17", LINK, ("green", "tea")),
        ("18", LINK, ("pot",)),
    ]


def test_a_mistyped_url_column_is_an_error():
    with pytest.raises(InputError, match="no column 'lnik'"):
        read(f"id,link\n17,{LINK}\n", columns={"item": "id", "url": "lnik"})
