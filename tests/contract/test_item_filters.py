"""The filters on tags go by the tags that an item is shown with, so that one account decides none."""

import random
from functools import partial

import pytest

from tagrec_es import Post, Tag, items
from tests.contract.helpers import ITEM_METHODS, recommended
from tests.items.sites import NOW, names, news_site


def calls(rec, user, item):
    """Return both calls with each of their methods."""
    feeds = [partial(rec.recommend_items, user, method=method, now=NOW) for method in ITEM_METHODS]
    methods = [None, *items.SIMILARITIES]
    return feeds + [partial(rec.similar_items, item, method=method, now=NOW) for method in methods]


def saves(item, *tag_lists):
    """Return a post of an item for each list of tags, each by another person, in the order given."""
    return [Post(f"u{n}", item, tags, time=n) for n, tags in enumerate(tag_lists)]


def having(rec, tag):
    """Return the items that `with_tags` lists, which must be just those that `without_tags` does not."""
    listed = partial(recommended, rec, None, method="popular", limit=100)
    assert sorted(listed(with_tags=[tag]) + listed(without_tags=[tag])) == sorted(listed())
    return set(listed(with_tags=[tag]))


@pytest.mark.parametrize("suffix", ["", "?fbclid=1"], ids=["the same link", "another link to the page"])
def test_an_account_that_tags_every_item_neither_empties_a_feed_nor_fills_one(rec, suffix):
    site = news_site(200)
    marked = [Post(f"fan{n}", f"racy{n}", ["nsfw", "t0"], time=NOW - 9_000 - n) for n in range(3)]
    rec.add(site + marked)
    rec.add(Post("eve", post.item + suffix, ["nsfw"], time=NOW - 9) for post in site)
    rec.add(Post("eve", f"spam{n}", ["t0"], time=NOW) for n in range(20))
    honest = set(names(site))
    for user in (None, site[0].user):
        safe = recommended(rec, user, without_tags=["nsfw"], now=NOW)
        assert len(safe) == 10
        assert len(honest.intersection(safe)) >= 8
    only = [*honest, *names(marked)] if not suffix else names(marked)
    assert set(recommended(rec, None, with_tags=["nsfw"], only=only)) == set(names(marked))


@pytest.mark.parametrize("listed", [[], [Tag("t1", aliases=["t2"])]], ids=["no list", "an alias"])
def test_every_method_lists_just_the_items_whose_shown_tags_pass_and_its_pages_follow_on(rec, listed):
    rng = random.Random(0)
    rec.add(
        Post(f"u{user}", f"i{item}", [f"t{n}" for n in rng.sample(range(8), rng.randrange(4))], time=time)
        for item in range(40)
        for user in rng.sample(range(60), rng.choice([1, 1, 2, 3, 5, 40]))
        for time in [None if user == 7 else rng.randrange(NOW - 999, NOW)]
    )
    rec.add(Post("eve", f"i{item}", ["t0", "t1", "t2"], time=NOW) for item in range(40))
    rec.add(Post("ada", f"i{item}", ["t1", "t3"], time=NOW) for item in range(4))
    rec.save_vocabulary(listed)
    for call in calls(rec, "ada", "i5"):
        everything = {result.item: result.tags for result in call(limit=100)}
        for name, wanted in (("with_tags", True), ("without_tags", False)):
            found = call(limit=100, **{name: ["t2" if listed else "t1"]})
            expected = {item: tags for item, tags in everything.items() if ("t1" in tags) == wanted}
            assert {result.item: result.tags for result in found} == expected != {}
            assert call(limit=3, offset=2, **{name: ["t1"]}) == found[2:5]


def test_a_tag_counts_if_the_first_tagger_or_two_people_gave_it(rec):
    rec.add(
        saves("one and eve", ["cats"], ["nsfw"])
        + saves("several and eve", ["cats"], ["cats"], [], ["nsfw"])
        + saves("left blank by three", [], [], [], ["nsfw"])
        + saves("first saver", ["nsfw"], ["cats"], ["cats"])
        + saves("first tagger", [], ["nsfw"], ["cats"])
        + saves("two people", ["cats"], ["nsfw"], ["NSFW"])
        + saves("two names of one person", ["cats"], ["nsfw", "adult"])
        + saves("two names of two people", ["cats"], ["nsfw"], ["adult"])
    )
    expected = {"first saver", "first tagger", "two people"}
    assert having(rec, "nsfw") == expected
    for blocked in (False, True):
        rec.save_vocabulary([Tag("nsfw", aliases=["adult"], blocked=blocked)])
        assert having(rec, "nsfw") == having(rec, "adult") == expected | {"two names of two people"}
    assert {result.tags for result in rec.recommend_items(with_tags=["nsfw"])} == {("cats",)}
    rec.save_vocabulary(["cats"], closed=True)
    assert having(rec, "nsfw") == expected


@pytest.mark.parametrize("savers", [10, 50, 600])
def test_the_cut_on_shown_tags_spares_a_tag_that_most_savers_gave(rec, savers):
    common = [f"t{n}" for n in range(12)]
    lists = [common + ["nsfw"] * (n > savers // 3) + ["few"] * (n > savers * 2 // 3) for n in range(savers)]
    rec.add(saves("racy", ["cats"], *lists))
    assert rec.recommend_items()[0].tags == (*common, "nsfw", "cats")
    for listed in ([], [Tag("nsfw", blocked=True), Tag("few", blocked=True)]):
        rec.save_vocabulary(listed)
        assert (having(rec, "nsfw"), having(rec, "few")) == ({"racy"}, set())


def test_a_blocked_tag_takes_the_place_of_no_other(rec):
    common = [f"t{n}" for n in range(11)]
    rec.add(saves("a", ["cats"], ["nsfw", *common], ["nsfw", *common], [], []))
    rec.save_vocabulary([Tag("nsfw", blocked=True)])
    assert rec.recommend_items()[0].tags == (*common[:10], "cats")
    assert [having(rec, tag) for tag in ("nsfw", "t9", "t10")] == [{"a"}, {"a"}, set()]


def test_a_users_own_result_is_filtered_by_the_tags_that_they_gave_it(rec):
    rec.add(saves("tame", ["kilns", "nsfw"], ["nsfw"]) + saves("racy", ["kilns"]))
    own = {"start": ["kilns"], "tame": ["kilns"], "racy": ["kilns", "adult"]}
    rec.add(Post("ada", item, tags, private=True) for item, tags in own.items())
    rec.save_vocabulary([Tag("nsfw", aliases=["adult"], blocked=True)])
    assert names(rec.similar_items("start", user="ada", without_tags=["nsfw"])) == ["tame"]
    assert names(rec.similar_items("start", user="ada", with_tags=["nsfw"])) == ["racy"]
    assert having(rec, "nsfw") == {"tame"}


def test_a_result_has_no_tag_that_another_process_gave_it_after_the_filter_was_applied(open_recommender):
    rec, other = open_recommender(), open_recommender()
    rec.add(saves("a", ["cats"]) + saves("b", ["dogs"]))

    def overtaken(query):
        other.add(saves("a", ["nsfw"]))
        return items.METHODS["popular"](query)

    found = rec.recommend_items(method=overtaken, without_tags=["nsfw"])
    assert [(result.item, result.tags) for result in found] == [("b", ("dogs",))]
