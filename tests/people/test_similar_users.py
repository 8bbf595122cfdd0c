"""Who `similar_users` lists, and why."""

from dataclasses import replace

import pytest

from tagrec_es import InputError, Post, Reaction, Tag
from tagrec_es.results import is_public
from tests.stores import site
from tests.stores.site import NOW

DAY = 86_400


def groups():
    """Four groups of five people. A group shares a tag and some items."""
    return [
        Post(f"{topic}-{person}", f"{topic}/{person + n}", [topic], time=NOW - n * DAY)
        for topic in site.TOPICS
        for person in range(5)
        for n in range(8)
    ]


def names(rec, user, **asked):
    return [found.user for found in rec.similar_users(user, **asked)]


def told(rec, user):
    return {found.user: list(map(str, found.reasons)) for found in rec.similar_users(user)}


def test_the_people_who_share_most_come_first(rec):
    rec.add(groups())
    found = rec.similar_users("baking-0")
    assert [one.user for one in found] == ["baking-1", "baking-2", "baking-3", "baking-4"]
    assert 1 > found[0].score > found[-1].score > 0
    assert list(map(str, found[0].reasons)) == [
        "you both saved 7 items",
        "they put your tag “baking” on 8 posts",
    ]
    assert all(map(is_public, found[0].reasons))
    assert (rec.similar_users("baking-0", limit=2), rec.similar_users("baking-0", limit=0)) == (found[:2], [])


def test_a_tag_a_site_or_a_word_is_enough(rec):
    rec.add(
        [
            Post("ada", "https://blog.kilns.example/ada/1", ["Clay"], "Glazing teapots"),
            Post("tag", "1", ["clay"], "Digging"),
            Post("site", "https://shop.kilns.example/2", ["fire"], "Bricks"),
            Post("title", "3", [], "A Teapot"),
            Post("text", "4", text="Glazed " + "windows " * 2_000),
            Post("stranger", "5", ["boats"], "Knots"),
        ]
    )
    assert told(rec, "ada") == {
        "tag": ["they put your tag “Clay” on 1 post"],
        "site": ["you have both saved from kilns.example"],
        "title": ["you have both used the word “Teapot”"],
        "text": ["you have both used the word “Glazed”"],
    }


def test_the_host_of_every_post_makes_nobody_alike(rec):
    rec.add(Post(f"user-{n}", f"https://example.org/{n}", [f"tag-{n}"], "Question") for n in range(5))
    assert names(rec, "user-0") == []


def test_nobody_is_like_a_user_without_public_posts(rec):
    assert names(rec, "ada") == []
    rec.add([Post("ada", "baking/1", ["baking"], private=True)])
    assert names(rec, "ada") == []
    rec.add(groups())
    rec.react([Reaction("ada", "baking/2")])
    assert names(rec, "ada") == names(rec, "nobody") == []


def test_counts_take_in_every_post(rec):
    rec.add(Post(user, str(n), ["clay"], time=n) for user in ("ada", "bob") for n in range(150))
    assert told(rec, "ada") == {"bob": ["you both saved 150 items", "they put your tag “clay” on 150 posts"]}


def test_nothing_private_and_no_reaction_counts(rec):
    posts = site.posts(400)
    rec.add(post for post in posts if not post.private)
    before = [rec.similar_users(f"user-{n}") for n in range(5)]
    rec.add(post for post in posts if post.private)
    rec.add(replace(post, tags=[*post.tags, "secret"], private_tags=["secret"]) for post in posts[:60])
    rec.react(
        Reaction(user, f"https://example.org/{n}", kind, time=NOW + n, private=False)
        for user, kind in (("user-1", "like"), ("user-2", "view"), ("fan", "like"))
        for n in range(300)
    )
    assert all(before)
    assert [rec.similar_users(f"user-{n}") for n in range(5)] == before


def test_aliases_count_as_their_tag_and_blocked_tags_not_at_all(rec):
    rec.add(
        [
            Post("ada", "1", ["js", "spam"], "Spam"),
            Post("bob", "2", ["JavaScript", "js"]),
            Post("bob", "3", ["ecmascript"]),
            Post("cy", "4", ["spam"]),
            Post("di", "5", [], "Spam"),
        ]
    )
    rec.save_vocabulary([Tag("JavaScript", aliases=["js", "ecmascript"]), Tag("spam", blocked=True)])
    assert told(rec, "ada") == {
        "bob": ["they put your tag “JavaScript” on 2 posts"],
        "di": ["you have both used a word"],
    }
    rec.save_vocabulary(["spam"], closed=True)
    assert set(names(rec, "ada")) == {"cy", "di"}


def test_somebody_who_has_left_comes_after_those_who_still_post(rec):
    ages = {"ada": 0, "bob": 1, "cy": 2, "left": 400}
    rec.add(Post(user, f"{user}/1", ["clay"], time=NOW - age * DAY) for user, age in ages.items())
    rec.add([Post("left", "ada/1", ["clay"], time=NOW - 400 * DAY)])
    assert names(rec, "ada") == ["bob", "cy", "left"]


@pytest.mark.parametrize("time", [0, NOW, NOW + 1_000 * DAY])
@pytest.mark.parametrize("tags", [["baking"], list(site.TOPICS)])
def test_a_flood_is_not_listed_and_hides_nobody(rec, time, tags):
    rec.add(replace(post, item=f"{post.user}/{post.item}") for post in groups())
    rec.add(Post("flood", str(n), tags, time=time) for n in range(400))
    assert sorted(names(rec, "baking-0")) == ["baking-1", "baking-2", "baking-3", "baking-4"]


def test_an_account_that_copies_everything_is_nobodys_neighbour(rec):
    posts = [Post(f"user-{n % 40}", str(n), [f"topic-{n % 10}"], time=NOW - n) for n in range(320)]
    rec.add(posts)
    before = [set(names(rec, f"user-{n}")) for n in range(40)]
    rec.add(replace(post, user="copier") for post in posts)
    assert all(before)
    assert [set(names(rec, f"user-{n}")) for n in range(40)] == before


def test_a_long_list_has_everybody_who_is_alike(rec):
    rec.add(Post(f"user-{n}", "1") for n in range(80))
    assert len(names(rec, "user-0", limit=100)) == 79
    with pytest.raises(InputError, match="the limit is 1,000"):
        rec.similar_users("user-0", limit=1_001)


@pytest.mark.parametrize("tags", [lambda n: [f"topic-{n % 10}"], lambda _: [f"topic-{n}" for n in range(10)]])
def test_a_small_account_with_everybodys_tags_is_nobodys_neighbour(rec, tags):
    rec.add(Post(f"user-{n % 40}", str(n), [f"topic-{n % 10}"], time=NOW - n) for n in range(320))
    rec.add(Post("bot", f"bot/{n}", tags(n), time=NOW) for n in range(20))
    assert [len(names(rec, f"user-{n}")) for n in range(10)] == [3] * 10
