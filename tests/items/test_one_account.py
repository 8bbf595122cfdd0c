"""No one account decides what everybody sees, and sites with few accounts still get full lists."""

from collections import Counter
from dataclasses import replace

import pytest

from tagrec_es import Post
from tests.items.sites import NOW, holding, names, news_site

SITE = news_site()
TAGS = [f"t{n}" for n in range(30)]


def spam(n, tags, title=""):
    return Post("spammer", f"spam{n}", tags, title or f"Pills {n}", time=NOW - 1 / (n + 1))


FLOODS = {
    "many tags": [spam(n, TAGS) for n in range(10)],
    "many posts": [spam(n, [TAGS[n % 5], TAGS[n % 7]]) for n in range(2_500)],
    "copies": [spam(n, post.tags, f"{post.title} too") for n, post in enumerate(SITE[-300:])],
    "saved in between": [
        Post("spammer", post.item if n % 4 else f"spam{n}", time=NOW - 1 / (n + 1))
        for n, post in enumerate(SITE[-400:])
    ],
}


@pytest.mark.parametrize("flood", FLOODS)
def test_one_account_gets_two_of_any_ten_places_and_a_twentieth_of_all(flood):
    def spam_in(found):
        return [item.startswith("spam") for item in names(found)]

    with holding(SITE + FLOODS[flood]) as recommender:
        feeds = [spam_in(recommender.recommend_items(f"u{n}", now=NOW)) for n in range(40)]
        long_lists = [
            spam_in(recommender.recommend_items(now=NOW, limit=60)),
            spam_in(recommender.recommend_items(tags=["t1"], now=NOW, limit=60)),
            spam_in(recommender.similar_items(SITE[-1].item, now=NOW, limit=60)),
        ]
    assert list(map(len, feeds + long_lists)) == [10] * 40 + [60] * 3
    assert max(sum(places[start : start + 10]) for places in feeds + long_lists for start in range(51)) <= 2
    assert sum(map(sum, feeds)) <= 20


def test_items_saved_again_count_towards_the_same_two_places_as_new_ones():
    posts = [Post("spammer", post.item, TAGS[:2], time=NOW - 1) for post in SITE[:2]]
    posts += [spam(n, TAGS[:4]) for n in range(3)]
    with holding(SITE + posts) as recommender:
        for user in (None, "u1", "u2"):
            assert (
                len({post.item for post in posts} & set(names(recommender.recommend_items(user, now=NOW))))
                <= 2
            )


@pytest.mark.parametrize("method", [None, "popular"])
def test_saving_an_item_again_changes_nothing_that_it_is_shown_with(method):
    def shown(found):
        return [(result.item, result.title, result.tags, result.time) for result in found]

    with holding(SITE) as recommender:
        top, related = recommender.recommend_items(method=method), recommender.similar_items(SITE[0].item)
        recommender.add(
            Post(
                "spammer",
                f"{result.item}?utm_source=pills",
                [result.tags[0].upper(), "pills"],
                "Pills",
                time=NOW,
            )
            for result in top + related
        )
        after = recommender.recommend_items(method=method, only=names(top))
        related_after = recommender.similar_items(SITE[0].item, only=names(related))
        seeded = recommender.recommend_items(items=names(top), limit=30)
    assert (sorted(shown(after)), sorted(shown(related_after))) == (
        sorted(shown(top)),
        sorted(shown(related)),
    )
    assert not {reason.subject for result in seeded for reason in result.reasons} & {"Pills", "pills"}


@pytest.mark.parametrize("time", [NOW, 30 * NOW, 0, None])
@pytest.mark.parametrize(("count", "tags"), [(10, []), (10, TAGS[:4]), (2, TAGS[:4]), (1, TAGS)])
@pytest.mark.parametrize("savers", [1, 2])
def test_saving_old_items_again_wins_them_no_more_places_than_a_flood(savers, count, tags, time):
    old = SITE[:count]
    earlier = [replace(post, user=f"second {post.item}") for post in old if savers == 2]

    def places():
        feeds = [recommender.recommend_items(user, now=NOW) for user in (None, *(f"u{n}" for n in range(20)))]
        return [len(set(names(found)) & set(names(old))) for found in feeds]

    with holding(SITE + earlier) as recommender:
        before = places()
        recommender.add(Post("spammer", post.item, tags, time=time) for post in old)
        gained = [new - had for new, had in zip(places(), before, strict=True)]
    assert max(gained) <= 2
    assert sum(gained) <= 10


def test_a_few_new_posts_with_every_tag_win_no_place():
    with holding(SITE + [spam(n, TAGS) for n in range(3)]) as recommender:
        listed = [item for n in range(40) for item in names(recommender.recommend_items(f"u{n}", now=NOW))]
    assert not [item for item in listed if item.startswith("spam")]


def test_sharing_an_item_with_a_user_wins_an_account_two_of_their_ten_places():
    users, newest, pushed = [f"u{n}" for n in range(5)], {post.user: post.item for post in SITE}, SITE[:10]
    posts = [Post("spammer", newest[user], time=NOW - 100 - n) for n, user in enumerate(users)]
    with holding(
        SITE + posts + [Post("spammer", post.item, time=NOW - 10) for post in pushed]
    ) as recommender:
        for user in users:
            assert len(set(names(pushed)) & set(names(recommender.recommend_items(user, now=NOW)))) <= 2


def test_saving_the_newest_items_again_does_not_bury_them():
    with holding(SITE) as recommender:
        top = names(recommender.recommend_items(now=NOW))
        recommender.add(Post("spammer", item, time=NOW) for item in top)
        assert len(set(top) & set(names(recommender.recommend_items(now=NOW)))) >= 8


def test_backdated_saves_get_two_of_ten_places():
    taken = names(SITE[-30:-20])
    with holding(SITE + [Post("spammer", item, time=0) for item in taken]) as recommender:
        assert len(set(taken) & set(names(recommender.recommend_items(now=NOW)))) <= 2


def test_a_dated_post_describes_an_item_before_an_undated_one_that_arrives_later():
    link = "https://example.org/looms"
    posts = [Post("cy", link, ["weaving"], "Looms", time=9)]
    with holding(posts) as recommender:
        recommender.add(
            [Post("spammer", link.replace("example", "EXAMPLE"), ["casino"], "Buy now", time=None)]
        )
        [found] = recommender.recommend_items(newer_than=5)
    assert (found.item, found.title, found.tags, found.time) == (link, "Looms", ("weaving",), posts[0].time)


@pytest.mark.parametrize(("blank", "agreeing", "is_shown"), [(2, 1, True), (3, 1, False), (3, 2, True)])
def test_it_takes_two_to_describe_what_three_people_left_blank(blank, agreeing, is_shown):
    posts = [Post(f"u{n}", "a", time=n) for n in range(blank)]
    with holding(
        posts + [Post(f"v{n}", "a", ["kilns"], "Kilns", time=9) for n in range(agreeing)]
    ) as recommender:
        [found] = recommender.recommend_items()
    assert (found.title, found.tags) == (("Kilns", ("kilns",)) if is_shown else ("", ()))


def test_most_people_outvote_the_first_savers_title():
    titles = ["KILNS!", "", "", "", "Kilns", "Kilns"]
    with holding(Post(f"u{n}", "a", title=title, time=n) for n, title in enumerate(titles)) as recommender:
        assert recommender.recommend_items()[0].title == "Kilns"


@pytest.mark.parametrize("authors", [1, 2, 3])
def test_a_site_with_few_authors_shares_full_lists_between_them(authors):
    posts = [replace(post, user=f"author{n % authors}") for n, post in enumerate(SITE)]
    author_of = {post.item: post.user for post in posts}
    with holding(posts) as recommender:
        places = Counter(
            author_of[item] for item in names(recommender.recommend_items(tags=["t1"], limit=30))
        )
        assert len(recommender.similar_items(SITE[0].item)) == 10
    assert (places.total(), len(places)) == (30, authors)
    assert max(places.values()) <= 30 / authors + 2


def test_an_undated_site_is_not_retitled_by_saving_its_items_again():
    past = [Post(f"u{n}", f"item-{n}", ["pots"], f"Kilns {n}", time=None) for n in range(5)]
    again = [Post("spammer", post.item, ["casino"], "Buy now", time=1) for post in past]
    with holding(past + again) as recommender:
        shown = {(found.title, found.tags) for found in recommender.recommend_items()}
    assert shown == {(post.title, post.tags) for post in past}


def test_a_guest_who_saves_an_authors_post_does_not_empty_its_related_list():
    blog = [Post("me", item, ["kilns"], f"Firing {item}", time=1) for item in ("pots", "cups", "jugs")]
    with holding([*blog, Post("guest", "pots", time=2)]) as recommender:
        assert {found.item for found in recommender.similar_items("pots", user="me")} == {"cups", "jugs"}
