"""Which tags `trending_tags` lists, and why."""

import random
from dataclasses import replace

import pytest

from tagrec_es import Post, Reaction, Tag
from tagrec_es.results import is_public
from tests.stores.site import NOW

DAY = 86_400


def steady(people=5, days=280, every=7):
    """A site on which each person posts at a fixed interval, and two people share each tag."""
    return [
        Post(f"user-{person}", f"{person}/{day}", [f"topic-{person // 2}"], time=NOW - (day + 0.5) * DAY)
        for person in range(people)
        for day in range(person % every, days, every)
    ]


def burst(tags, days_ago=2.0):
    """A post for each of some tags, each by another person."""
    return [
        Post(f"new-{n}", f"{tag}/{days_ago}", [tag], time=NOW - days_ago * DAY) for n, tag in enumerate(tags)
    ]


def told(rec, now=NOW):
    return {found.tag: "; ".join(map(str, found.reasons)) for found in rec.trending_tags(now=now)}


def test_nothing_rises_on_an_empty_a_new_or_a_steady_site(rec):
    assert told(rec) == {}
    rec.add([*burst(["topic-0"] * 2, 0.1), Post("ada", "undated", ["topic-0"], time=None)])
    rec.add(burst(["launch"] * 9, 400))
    assert told(rec, NOW - 400 * DAY) == {}
    rec.add(steady(people=12))
    assert [told(rec, NOW - days * DAY) for days in range(0, 40, 3)] == [{}] * 14


def test_a_site_that_grows_evenly_has_no_trend(rec):
    rec.add(steady(people=6) + burst(["topic-0", "topic-1", "topic-2"] * 10))
    assert told(rec) == {}


def test_a_rise_on_a_site_with_five_posts_a_week(rec):
    rec.add(steady() + burst(["comet"] * 4) + burst(["old-news"] * 9, 45) + burst(["future"] * 9, -1))
    assert told(rec) == {"comet": "4 people used it in the last 7 days; the usual number for 7 days is 0"}
    assert all(map(is_public, rec.trending_tags(now=NOW)[0].reasons))
    assert list(told(rec, NOW - 44 * DAY)) == ["old-news"]


def test_a_slow_rise_is_counted_over_a_month(rec):
    rec.add(steady() + [replace(burst(["comet"], 7 * n + 1)[0], user=str(n)) for n in range(5)])
    assert told(rec) == {"comet": "5 people used it in the last 30 days; the usual number for 30 days is 0"}


def test_a_busy_site_lists_the_clearest_rise_of_the_day_first(rec):
    chance = random.Random(0)
    rec.add(
        Post(f"user-{n}", f"{week}", [f"topic-{n % 20}"], time=NOW - (7 * week + chance.random()) * DAY)
        for week in range(9)
        for n in range(300)
    )
    rec.add(burst(["topic-3"] * 30 + ["comet"] * 8 + ["topic-4"] * 4, 0.5) + burst(["tuesday"] * 30, 3))
    assert list(told(rec).items()) == [
        ("topic-3", "45 people used it in the last 24 hours; the usual number for 24 hours is 15"),
        ("comet", "8 people used it in the last 24 hours; the usual number for 24 hours is 0"),
    ]
    assert [len(rec.trending_tags(limit=limit, now=NOW)) for limit in (0, 1)] == [0, 1]


@pytest.mark.parametrize("others", [[], steady()])
def test_one_account_makes_no_trend(rec, others):
    rec.add([*others, Post("flood", "old", ["other"], time=NOW - 14.5 * DAY)])
    rec.add(Post("flood", str(n), [["spam", "Spam", "junk"][n % 3]], time=NOW - 600 * n) for n in range(300))
    rec.save_vocabulary([Tag("spam", aliases=["junk"])])
    assert told(rec) == {}


@pytest.mark.parametrize("days", [range(7, 280), range(280), range(-50, 0)])
def test_one_account_neither_buries_nor_respells_a_trend(rec, days):
    rec.add(steady() + burst(["Comet", "Comet", "comet"]))
    rec.add(Post("flood", str(day), ["COMET", f"tag-{day}"], time=NOW - day * DAY) for day in days)
    assert list(told(rec)) == ["Comet"]


def test_a_few_people_who_give_hundreds_of_tags_make_no_trend(rec):
    rec.add(steady() + [Post(user, "1", map(str, range(200)), time=NOW) for user in "abc"])
    assert told(rec) == {}


def test_nothing_private_and_no_reaction_counts(rec):
    rec.add(steady() + burst(["comet"] * 4))
    before = rec.trending_tags(now=NOW)
    rec.add(replace(post, private=True) for post in burst(["comet"] * 9, 1))
    rec.add(replace(post, private_tags=post.tags) for post in burst(["secret"] * 9))
    rec.react(Reaction(f"fan-{n}", "comet/2.0", time=NOW - n * 3_600) for n in range(400))
    assert rec.trending_tags(now=NOW) == before != []


def test_aliases_count_as_their_tag_and_blocked_tags_not_at_all(rec):
    rec.add(
        steady() + burst(["js", "js", "ecmascript", "ecmascript"]) + burst(["js"], 3) + burst(["spam"] * 5)
    )
    assert list(told(rec)) == ["spam"]
    rec.save_vocabulary([Tag("JavaScript", aliases=["js", "ecmascript"]), Tag("spam", blocked=True)])
    assert told(rec) == {
        "JavaScript": "4 people used it in the last 7 days; the usual number for 7 days is 0"
    }
    rec.save_vocabulary(["topic-0"], closed=True)
    assert told(rec) == {}


def test_a_common_tag_is_listed_when_its_people_double(rec):
    rec.add(steady(people=200, days=63) + [replace(post, tags=["security"]) for post in steady(people=9)])
    rec.add(burst(["security"] * 10))
    assert told(rec) == {"security": "19 people used it in the last 7 days; the usual number for 7 days is 9"}
