"""Stored ids depend on all of this, so it is pinned."""

import pytest

from tagrec_es.post import tag_key
from tagrec_es.schema.ids import item_hash, page_hash, post_id, short_hash, short_id
from tagrec_es.schema.links import canonical_item, without_tracking


@pytest.mark.parametrize(
    ("item", "canonical"),
    [
        ("HTTPS://Example.ORG:443", "https://example.org/"),
        ("http://example.org:80/A/b?utm_source=x&q=1&UTM_term=y#utm_z", "http://example.org/A/b?q=1#utm_z"),
        ("http://example.org/?utm_source=x", "http://example.org/"),
        ("http://example.org:8080/utm_?b=2&a=utm_", "http://example.org:8080/utm_?b=2&a=utm_"),
        ("https://bücher.example/ä b", "https://xn--bcher-kva.example/%C3%A4%20b"),
        ("https://example.org/quote/^GSPC/?q=^|#^`", "https://example.org/quote/%5EGSPC/?q=^|#^%60"),
        ("https://example.org/quote/%5EGSPC/|", "https://example.org/quote/%5EGSPC/|"),
        ("https://u:@FAß.de:0443/a/./b/%2E%2e/c\\d/..?'\t \n", "https://u@xn--fa-hia.de/a/c/?%27"),
        ("http://[::1]:8080?", "http://[::1]:8080/?"),
        ("http://a b/^", "http://a b/^"),
        ("http://", "http://"),
        ("doi:10.1000/ABC?utm_x", "doi:10.1000/ABC?utm_x"),
    ],
)
def test_canonical_item(item, canonical):
    assert canonical_item(item) == canonical


def test_tag_key():
    assert {tag_key(tag) for tag in ("Café", "CAFE\u0301")} == {"café"}
    assert tag_key("Straße") == tag_key("STRASSE")
    assert len({tag_key(tag) for tag in ("C", "C++", "C#", "cafe", "café")}) == 5


def test_ids():
    assert post_id("ab", "c") != post_id("a", "bc")
    assert (post_id("ada", "1"), short_id(post_id("ada", "1")), short_hash("ada")) == (
        "096c2d720784b31eb9ff0536cb00aa09",
        339483805800880527,
        781494526275158675,
    )


@pytest.mark.parametrize(
    ("link", "untracked"),
    [
        ("https://example.org/a?utm_source=x", "https://example.org/a"),
        ("HTTP://Example.org/ä?id=1&FBCLID=x&b=&gclid#top", "HTTP://Example.org/ä?id=1&b=#top"),
        ("https://example.org/a#utm_source=x&utm_medium=y", "https://example.org/a"),
        ("https://example.org/#/a?mc_eid=1&id=2", "https://example.org/#/a?id=2"),
        ("https://example.org/utm_?q=fbclid&ref=main&gclids=1#", None),
        ("https://example.org/a?", None),
        ("doi:10.1000/ABC?utm_x", None),
        ("https://example.org/?a=1&amp;utm_medium=2&si=3", "https://example.org/?a=1&si=3"),
        ("https://www.YouTube.com/watch?v=1&si=3", "https://www.YouTube.com/watch?v=1"),
    ],
)
def test_a_link_loses_its_tracking_parameters_and_nothing_else(link, untracked):
    assert without_tracking(link) == (untracked or link)


def test_links_to_one_page_are_separate_items_that_share_the_low_bits_of_their_hash():
    same = ["https://example.org/a", "http://example.org/a", "https://WWW.example.org/a/"]
    same += ["https://example.org/a#top", "https://example.org/a/?fbclid=1#/", "https://example.org/a?"]
    others = ["https://example.org/A", "https://example.org/a?id=1", "https://m.example.org/a"]
    others += ["https://example.org/a#/b", "https://example.org/a#!b", "example.org/a", "example.org/a/"]
    assert len({item_hash(link) for link in same}) == len(same)
    assert len({page_hash(link) for link in same}) == 1
    assert len({page_hash(link) for link in same + others}) == 1 + len(others)
    assert (item_hash("ada"), item_hash(same[1])) == (short_hash("ada"), short_hash(same[1]))
