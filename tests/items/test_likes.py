"""Likes and views shape the feed of a site where one person writes an item and many read it."""

import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from tagrec_es import Post, Reaction
from tagrec_es.items import METHODS
from tagrec_es.items.learned import neighbourhood
from tagrec_es.items.learned.accounts import _usual_tags
from tagrec_es.items.learned.ageing import Ageing
from tagrec_es.results import is_public
from tagrec_es.schema.reactions import changes_for
from tagrec_es.snapshot.snapshot import Snapshot
from tests.items.sites import DAY, NOW, holding, names, news_site, record

FILMS = [Post("shop", f"f{n}", [f"genre{n % 7}"], f"Film{n}", time=0) for n in range(240)]


def tastes(time=None):
    """Return the likes of 320 users, who each keep to one of four groups of films that no tag tells apart."""
    rng = random.Random(0)
    return [
        Reaction(f"u{user}", f"f{60 * (user % 4) + film}", time=time and time + rng.randrange(DAY))
        for user in range(320)
        for film in rng.sample(range(60), 20)
    ]


def group_of(item):
    return int(item[1:]) // 60


@pytest.fixture
def shop():
    with holding(FILMS) as recommender:
        recommender.react(tastes())
        yield recommender


@pytest.mark.parametrize("time", [None, NOW])
def test_likes_find_the_users_group_with_and_without_times(time):
    with holding(FILMS) as recommender:
        recommender.react(tastes(time))
        for user in range(8):
            assert set(map(group_of, names(recommender.recommend_items(f"u{user}")))) == {user % 4}


@pytest.mark.parametrize("method", [None, "cirtt", "cf-binary"])
def test_each_reason_says_liked_names_a_title_and_is_true(shop, method):
    fans = {}
    for like in tastes():
        fans.setdefault(like.item, set()).add(like.user)
    reasons = [
        (one.item, reason) for one in shop.recommend_items("u1", method=method) for reason in one.reasons
    ]
    assert any(reason.kind in ("saved-with", "similar-users") for _, reason in reasons)
    for item, reason in reasons:
        if reason.kind == "saved-with":
            own = fans[reason.subject.replace("Film", "f")]
            assert "u1" in own
            assert own & fans[item]
        if reason.kind in ("saved-with", "similar-users", "popular-item"):
            assert "liked" in str(reason)
        if reason.kind == "popular-item":
            assert str(reason) == f"it is popular, liked by {len(fans[item])} people"


def test_private_reactions_serve_their_user_and_change_nothing_for_anybody_else(shop):
    def lists():
        feeds = [
            shop.recommend_items(user, method=name, now=NOW)
            for user in (None, "u1")
            for name in (None, *METHODS)
        ]
        return feeds, shop.similar_items("f61", now=NOW), shop.suggest_tags(item="f61", now=NOW)

    before = lists()
    shop.react(Reaction("me", f"f{n}", "view") for n in range(60, 70))
    shop.react(Reaction("me", f"f{n}", private=True) for n in range(70, 75))
    assert lists() == before
    feed = shop.recommend_items("me")
    assert set(map(group_of, names(feed))) == {1}
    naming = [reason for one in feed for reason in one.reasons if reason.subject.startswith("Film")]
    assert naming
    assert not any(map(is_public, naming))
    assert all(is_public(reason) for one in shop.recommend_items("u1") for reason in one.reasons)


def test_likes_change_no_tag_and_no_description(shop):
    with holding(FILMS) as plain:
        for ask in (
            lambda one: one.suggest_tags(user="u1", item="f61", title="Film61", now=NOW),
            lambda one: one.tags(),
        ):
            assert ask(shop) == ask(plain)
    [shown] = shop.recommend_items(only=["f61"])
    assert (shown.title, shown.tags, shown.time) == (FILMS[61].title, FILMS[61].tags, FILMS[61].time)


@pytest.mark.parametrize(
    ("weak", "strong"),
    [
        ({"kind": "view"}, {"kind": "like"}),
        ({"weight": 2}, {"weight": 500}),
        ({"kind": "view", "weight": 0}, {"kind": "view", "weight": 0.5}),
    ],
)
def test_the_stronger_interest_leads(shop, weak, strong):
    for user, (first, second) in {"me": (weak, strong), "you": (strong, weak)}.items():
        shop.react(Reaction(user, f"f{n}", time=NOW, **first) for n in range(8))
        shop.react(Reaction(user, f"f{n}", time=NOW, **second) for n in range(60, 68))
    leading = [
        Counter(map(group_of, names(shop.recommend_items(user)))).most_common(1)[0][0]
        for user in ("me", "you")
    ]
    assert leading == [1, 0]


def test_many_views_do_not_crowd_out_the_likes():
    pages = [Post("shop", f"p{n}", title=f"Page{n}", time=0) for n in range(500)]
    with holding(FILMS + pages) as recommender:
        recommender.react([*tastes(), *(Reaction("u1", page.item, "view", time=NOW) for page in pages[:400])])
        assert {item[0] + str(group_of(item)) for item in names(recommender.recommend_items("u1"))} == {"f1"}


def test_a_liked_item_without_a_public_post_is_never_named(shop):
    liked = [like.item for like in tastes() if like.user == "u1"]
    for item in liked[:16]:
        shop.remove("shop", item)
    subjects = {
        one.subject
        for result in shop.recommend_items("u1")
        for one in result.reasons
        if one.kind == "saved-with"
    }
    assert set() < subjects <= {item.replace("f", "Film") for item in liked[16:]}


def test_a_dismissal_overrules_a_view_and_a_seen_item_stays_among_related_ones(shop):
    shop.react(
        [Reaction("me", "f61", "view"), Reaction("you", "f61", "view"), Reaction("you", "f61", "dismiss")]
    )
    assert shop.recommend_items("me")[0].reasons[0].kind != "fallback"
    assert shop.recommend_items("you")[0].reasons[0].kind == "fallback"
    [like_it] = shop.similar_items("f62", limit=1)
    shop.react([Reaction("me", like_it.item, "view")])
    assert names(shop.similar_items("f62", user="me", limit=1)) == [like_it.item]


@pytest.mark.parametrize("time", [NOW - 1, 1, NOW + 900 * DAY])
def test_one_account_that_likes_and_views_its_own_and_others_items_takes_few_places(time):
    site = news_site()
    spam = [Post("spammer", f"spam{n}", [f"t{n % 5}"], f"Pills{n}", time=NOW - n) for n in range(100)]
    rng = random.Random(0)
    with holding(site + spam) as recommender:
        recommender.react(
            Reaction(f"u{rng.randrange(150)}", post.item, time=post.time.timestamp() + 60)
            for post in site[::2] * 2
        )
        before = [names(recommender.recommend_items(f"u{n}", now=NOW)) for n in range(30)]
        recommender.react(
            Reaction("spammer", post.item, kind, 1e300, time, private=False)
            for post in spam + site[-400::3]
            for kind in ("like", "view")
        )
        feeds = [names(recommender.recommend_items(f"u{n}", now=NOW)) for n in range(30)]
    places = [sum(item.startswith("spam") for item in feed) for feed in feeds]
    assert max(places) <= 2
    assert sum(places) <= 15
    liked = set(names(site[-400::3]))
    old, new = (sum(len(liked.intersection(feed)) for feed in some) for some in (before, feeds))
    assert 0.8 * old < new < 1.25 * old


def test_a_site_of_news_gets_a_fresh_feed_and_a_site_of_classics_does_not():
    def ages(likes_of_old_items):
        rng = random.Random(0)
        posts = [
            Post(f"u{rng.randrange(60)}", f"q{n}", [f"t{rng.randrange(40)}"], f"Q{n}", time=NOW - n * DAY / 5)
            for n in range(2_500)
        ]
        with holding(posts) as recommender:
            recommender.react(
                Reaction(f"u{n % 60}", f"q{rng.randrange(2_500)}", time=NOW - n)
                for n in range(likes_of_old_items)
            )
            feeds = [recommender.recommend_items(f"u{n}", now=NOW) for n in range(20)]
        return np.array([(NOW - one.time.timestamp()) / DAY for feed in feeds for one in feed])

    assert (ages(0) > 90).mean() < 0.1
    assert (ages(600) > 90).mean() > 0.4


def test_conjugate_gradients_solve_the_ridge():
    rows = np.random.default_rng(0).random((40, 300)) < 0.1
    rows = rows / np.sqrt(rows.sum(axis=1, keepdims=True))
    matrix, target = rows @ rows.T + 4 * np.eye(40), rows[:, :30].sum(axis=1)
    solved = neighbourhood._conjugate_gradients(matrix.__matmul__, target)
    assert solved == pytest.approx(np.linalg.solve(matrix, target), abs=1e-3)


def test_related_items_count_the_people_who_liked_both_and_warn_of_a_seen_repost(shop):
    fans = [{like.user for like in tastes() if like.item == item} for item in names(FILMS)]
    in_group = [result for result in shop.similar_items("f61") if group_of(result.item) == 1]
    assert len(in_group) >= 5
    for result in in_group:
        both = len(fans[61] & fans[int(result.item[1:])])
        assert f"{both} people liked both" in map(str, result.reasons)
    shop.react([Reaction("me", "f61", "view")])
    assert names(shop.similar_items(title="Film61", user="me")) == ["f61"]


@pytest.mark.parametrize("private", [Reaction("me", "q0", "view"), Post("me", "q0", private=True)])
def test_a_tag_that_only_something_private_leads_to_makes_a_private_reason(private):
    with holding(Post(f"u{n}", f"q{n}", ["health" if n < 2 else "rust"]) for n in range(4)) as recommender:
        (recommender.add if isinstance(private, Post) else recommender.react)([private])
        recommender.react([Reaction("me", "q2")])
        reasons = {one.item: one.reasons[0] for one in recommender.recommend_items("me")}
    assert {one.subject: is_public(one) for one in reasons.values()} == {"health": False, "rust": True}


@pytest.mark.parametrize(("kinds", "leads"), [(["like", "dismiss"], False), (["dismiss", "like"], True)])
def test_the_later_of_a_like_and_a_dismissal_counts(shop, kinds, leads):
    shop.react(Reaction("me", "f61", kind, time=time) for time, kind in enumerate(kinds))
    assert (shop.recommend_items("me")[0].reasons[0].kind != "fallback") == leads


@pytest.mark.parametrize("people", [4, 150])
@pytest.mark.parametrize("flood", [0, 8_000])
def test_one_account_does_not_decide_how_fast_items_age(flood, people):
    site = [replace(post, user=f"u{n % people}") for n, post in enumerate(news_site())]
    later = NOW + 60 * DAY
    likes = [
        Reaction("busy", item, time=later)
        for item in [site[0].item, *names(site) * bool(flood), *map(str, range(flood))]
    ]
    records = [*map(record, site), *(one.reaction.record(one.id) for one in changes_for(likes))]
    before, after = (Ageing.at(Snapshot.of(some), later) for some in (records[: len(site)], records))
    assert after == pytest.approx(before, abs=DAY)


def test_items_that_the_caller_names_are_not_discounted_for_their_age():
    posts = [
        *(Post(f"u{n}", f"news{n}", ["news"], time=NOW - n) for n in range(100)),
        Post("me", "mine", ["rust", "parsers"], time=NOW),
        Post("first", "old and close", ["rust", "parsers"], time=NOW - 400 * DAY),
        Post("second", "new and loose", ["rust", "news"], time=NOW - DAY),
    ]
    with holding(posts) as recommender:
        assert names(recommender.recommend_items("me", now=NOW))[0] == "new and loose"
        named = recommender.recommend_items("me", now=NOW, only=["old and close", "new and loose"])
        assert names(named)[0] == "old and close"


@pytest.mark.parametrize("time", [None, NOW - 3_650 * DAY])
def test_the_first_saver_cannot_bury_an_item_by_its_date(time):
    posts = [Post(f"u{n}-{k}", f"news{n}", time=NOW - 600 * n) for n in range(200) for k in range(3)]
    with holding([Post("first", "best", time=time)]) as recommender:
        recommender.add(posts + [Post(f"fan{n}", "best", time=NOW - n) for n in range(10)])
        assert names(recommender.recommend_items("stranger", now=NOW))[0] == "best"


def test_a_user_who_views_old_items_in_private_is_shown_old_items():
    films = [
        Post("shop", f"f{n}", ["bond" if 900 <= n < 910 else f"t{n % 40}"], time=NOW - n * DAY)
        for n in range(1_000)
    ]
    with holding(films) as recommender:
        recommender.react(Reaction("me", f"f{n}", "view", time=NOW) for n in (900, 901, 902))
        assert {item[:3] for item in names(recommender.recommend_items("me", limit=7, now=NOW))} == {"f90"}


def test_an_author_who_likes_both_items_counts_among_those_who_liked_both():
    with holding([Post("ada", "q1"), Post("bo", "q2")]) as recommender:
        recommender.react(Reaction(user, item) for user in ("bo", "cy") for item in ("q1", "q2"))
        assert list(map(str, recommender.similar_items("q1")[0].reasons)) == ["2 people liked both"]


def test_likes_do_not_change_how_many_tags_are_usual():
    posts = [record(Post(f"u{n}", f"q{n}", list("abcdefgh"), time=n)) for n in range(100)]
    likes = changes_for(Reaction(f"fan{n // 100}", f"q{n % 100}", time=-n) for n in range(30_000))
    assert _usual_tags(Snapshot.of([*posts, *(one.reaction.record(one.id) for one in likes)])) == 16


@pytest.mark.parametrize("time", [None, NOW - 3_650 * DAY])
def test_one_account_cannot_make_an_old_item_fresh(time):
    news = [Post(f"u{n}-{k}", f"news{n}", time=NOW - 600 * n) for n in range(200) for k in range(3)]
    with holding([Post("first", "old", time=time), *news]) as recommender:
        recommender.react(Reaction(f"fan{n}", "old", time=time) for n in range(40))
        recommender.add([Post("late", "old", time=NOW)])
        assert "old" not in names(recommender.recommend_items("stranger", now=NOW))


def test_an_earlier_saver_cannot_bury_an_item_that_one_person_posted_and_many_like():
    news = [Post(f"u{n}-{k}", f"news{n}", time=NOW - 600 * n) for n in range(200) for k in range(3)]
    with holding([Post("first", "best", time=None)]) as recommender:
        recommender.add([*news, Post("author", "best", time=NOW)])
        recommender.react(Reaction(f"fan{n}", "best", time=NOW) for n in range(20))
        assert names(recommender.recommend_items("stranger", now=NOW))[0] == "best"
