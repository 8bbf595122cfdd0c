"""Links to one page count as that page, and links to different pages never do."""

import pytest

from tagrec_es import Post
from tagrec_es.schema.ids import page_hash
from tests.contract.helpers import recommended

FIRST, SECOND = "https://site43322.example/p", "https://site146403.example/p"


def another_link(link):
    return link.replace("https://", "http://www.") + "/"


def test_the_two_pages_share_the_low_half_of_their_hashes():
    assert page_hash(FIRST) != page_hash(SECOND)
    assert page_hash(FIRST) % 2**32 == page_hash(SECOND) % 2**32


@pytest.mark.parametrize("saved_as", ["page", "another link", "url"])
def test_pages_whose_hashes_are_alike_stay_apart(rec, saved_as):
    def post(user, page, title, **fields):
        item = {"page": page, "another link": another_link(page), "url": title}[saved_as]
        return Post(user, item, ["pots"], title, url=page if saved_as == "url" else "", **fields)

    first, second = post("ada", FIRST, "Kilns"), post("bo", SECOND, "Glazes")
    rec.add([first, Post("cy", "clay", ["pots"], "Clay")])
    assert rec.similar_items(SECOND) == []
    rec.add([second, post("di", FIRST, "Kilns", private=True)])
    rec.dismiss("ed", FIRST + "#top")
    others = {second.item, "clay"}
    for _ in ("as changes to the snapshot", "in its base"):
        assert set(recommended(rec, None)) == {first.item, *others}
        for user in ("ada", "di", "ed"):
            assert set(recommended(rec, user)) == others
        assert set(recommended(rec, None, exclude=[FIRST + "#top"])) == others
        assert set(recommended(rec, None, items=[FIRST + "#top"])) == others
        assert {found.item for found in rec.similar_items(FIRST + "#top")} == others
        rec.reindex()
