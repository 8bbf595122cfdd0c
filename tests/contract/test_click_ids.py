"""The link that results show names a post that was saved with a click id."""

from dataclasses import replace

import pytest

from tagrec_es import AddResult, Post, PostsRefusedError
from tests.contract.helpers import recommended, suggested
from tests.contract.test_sync import during
from tests.stores.site import in_order

SHOWN = "https://example.org/kiln?page=2"
CLICKED = Post("ada", f"{SHOWN}&gclid=1", ["pottery", "gift"], "Wood firing", time=1)
AGAIN = replace(CLICKED, item=f"{SHOWN}&fbclid=2")
UNRELATED = [replace(CLICKED, item="https://example.org/kiln?gclid=1"), replace(CLICKED, user="bob")]


@pytest.fixture
def rec(rec):
    rec.add([CLICKED, AGAIN, *UNRELATED])
    assert SHOWN in recommended(rec, "cy")
    return rec


def test_remove(rec):
    assert rec.remove("ada", SHOWN) == 2
    assert in_order(rec.posts()) == UNRELATED


def test_a_link_with_a_click_id_names_only_its_own_post(rec):
    assert rec.remove("ada", CLICKED.item) == 1
    assert AGAIN in rec.posts()


def test_retag(rec):
    assert not rec.retag("ada", SHOWN, ["clay"], expected=["other"])
    assert rec.retag("ada", SHOWN, ["clay"], expected=CLICKED.tags)
    assert set(rec.posts()) == {replace(CLICKED, tags=["clay"]), replace(AGAIN, tags=["clay"]), *UNRELATED}


@pytest.mark.parametrize("source", [list, iter])
@pytest.mark.parametrize("privacy", [{"private": True}, {"private_tags": ["gift"]}])
def test_an_add_passes_its_privacy_on(rec, source, privacy):
    hidden = replace(CLICKED, item=SHOWN, **privacy)
    rec.add(source([hidden]))
    assert set(rec.posts()) == {hidden, replace(CLICKED, **privacy), replace(AGAIN, **privacy), *UNRELATED}


def test_a_retagging_during_an_add_does_not_keep_the_post_public(rec, open_recommender):
    hidden = replace(CLICKED, item=SHOWN, private=True)
    rec.add(during(lambda: open_recommender().retag("ada", CLICKED.item, ["clay"]), [hidden]))
    assert replace(CLICKED, tags=["clay"], private=True) in rec.posts()


def test_a_sync_that_removes_nothing_still_passes_its_privacy_on(rec):
    with pytest.raises(PostsRefusedError):
        rec.sync([hidden := replace(CLICKED, item=SHOWN, private=True), AGAIN, None])
    assert set(rec.posts()) == {hidden, replace(CLICKED, private=True), AGAIN, *UNRELATED}


def test_posts_that_are_given_together_are_stored_as_given(rec):
    both = [CLICKED, replace(CLICKED, item=SHOWN, private=True)]
    rec.add(both)
    assert set(rec.posts()) == {*both, replace(AGAIN, private=True), *UNRELATED}


def test_an_earlier_import_does_not_bring_the_post_back(rec, open_recommender):
    third = replace(CLICKED, item=f"{SHOWN}&gclid=3")
    removal = during(lambda: open_recommender().remove("ada", SHOWN), [CLICKED, third])
    assert rec.add(removal) == AddResult(skipped=2)
    assert in_order(rec.posts()) == UNRELATED


def test_the_items_tags_are_suggested(rec):
    [best, *_] = rec.suggest_tags(user="cy", item=SHOWN)
    assert "same-item" in [reason.kind for reason in best.reasons]
    assert set(suggested(rec, user="cy", item=SHOWN)) == set(CLICKED.tags)


def test_the_savers_of_a_link_are_counted_together_and_each_once(rec):
    rec.add([Post("bo", f"{SHOWN}&fbclid={n}", title="Buy pills", time=2) for n in range(9)])
    rec.add([Post("di", SHOWN, time=3), Post("ed", f"{SHOWN}&gclid=1", time=3)])
    for link in (SHOWN, f"{SHOWN}&gclid=9"):
        [found] = rec.recommend_items("cy", only=[link], method="popular")
        assert (found.item, found.title, found.reasons[0].count) == (SHOWN, "Wood firing", 5)
