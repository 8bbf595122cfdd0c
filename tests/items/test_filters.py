"""Filters apply before the cut, for every method."""

import random
from functools import cache
from itertools import count

import pytest

from tagrec_es import InputError, Post
from tests.items.sites import DAY, NOW, holding, names, random_site

SITE = random_site(0, 1_500, items=900)
# These are so old, unpopular and unusual that no candidate source finds them.
NEEDLES = [Post(f"hermit{n}", f"needle{n}", ["Rare", f"half{n % 2}"], time=-DAY) for n in range(12)]
NEWS = [Post(f"u{n % 30}", f"news{n}", [f"t{n % 25}"], time=50 * DAY + n) for n in range(1_200)]
POSTS = SITE + NEEDLES + NEWS


@pytest.fixture(scope="module")
def site():
    with holding(POSTS) as recommender:
        yield recommender


@cache
def shown_tags():
    """Return the tags that each item has in a list without filters."""
    with holding(POSTS) as recommender:
        everything = recommender.recommend_items(method="popular", limit=10_000)
    assert set(names(everything)) == {post.item for post in POSTS}
    return {result.item: set(map(str.lower, result.tags)) for result in everything}


def passing(user, with_tags=(), without_tags=(), exclude=(), only=None, newer_than=None):
    """Return the items that may be listed, computed the slow way."""
    tags, first = shown_tags(), {}
    for post in POSTS:
        if post.time:
            first[post.item] = min(first.get(post.item, NOW), post.time.timestamp())
    return {
        item
        for item in tags.keys() - {post.item for post in POSTS if post.user == user} - set(exclude)
        if tags[item] >= set(with_tags)
        and tags[item].isdisjoint(without_tags)
        and (only is None or item in only)
        and (newer_than is None or first.get(item, -NOW) > newer_than)
    }


def random_filters(rng):
    tags = [f"t{n}" for n in range(25)]
    items = sorted({post.item for post in POSTS})
    choices = {
        "with_tags": rng.sample(tags, rng.randint(1, 3)),
        "without_tags": rng.sample(tags, rng.randint(1, 25)),
        "exclude": rng.sample(items, 900),
        "only": rng.sample(items, rng.choice([5, 500])),
        "newer_than": rng.randrange(50) * DAY,
    }
    return dict(rng.sample(list(choices.items()), rng.randint(1, 2)))


@pytest.mark.parametrize("method", [None, "popular"])
def test_the_list_is_as_full_as_the_filters_allow(site, method):
    rng = random.Random(0)
    for _ in range(40):
        user, filters = f"u{rng.randrange(32)}", random_filters(rng)
        found, allowed = (
            site.recommend_items(user, method=method, now=NOW, **filters),
            passing(user, **filters),
        )
        assert set(names(found)) <= allowed
        assert len(set(names(found))) == min(10, len(allowed))


@pytest.mark.parametrize(
    ("filters", "length"),
    [
        ({"with_tags": ["rare"]}, 10),
        ({"with_tags": ["RARE", "half0"]}, 6),
        ({"with_tags": ["rare"], "without_tags": ["half0", "unheard of"]}, 6),
        ({"only": ["needle3", "needle3", "unheard of"]}, 1),
        ({"exclude": [post.item for post in SITE + NEWS]}, 10),
        ({"with_tags": ["unheard of"]}, 0),
        ({"only": []}, 0),
        ({"newer_than": NOW}, 0),
    ],
)
def test_a_narrow_filter_finds_what_no_candidate_source_does(site, filters, length):
    found = names(site.recommend_items("u1", now=NOW, **filters))
    assert len(found) == length
    assert all(item.startswith("needle") for item in found)


@pytest.mark.parametrize("method", [None, "cirtt"])
@pytest.mark.parametrize(("call", "subject"), [("recommend_items", "u1"), ("similar_items", "i0")])
def test_a_filter_changes_no_score_of_a_named_method_and_leaves_any_list_full(site, method, call, subject):
    def scores(**options):
        return {
            result.item: result.score
            for result in getattr(site, call)(subject, method=method, now=NOW, **options)
        }

    everything, rng = scores(limit=5_000), random.Random(1)
    for _ in range(15):
        filters = random_filters(rng)
        found, allowed = scores(**filters), passing(subject, **filters)
        assert found.keys() <= allowed
        assert len(found) >= min(10, len(allowed & scores(limit=100).keys()))
        # The default lowers the score of an item that waits behind others, which a filter may take away.
        assert method is None or found.items() <= everything.items()


def test_a_long_list_holds_every_item_but_for_repeated_titles(site):
    listed, everything = (
        site.recommend_items("u1", limit=5_000, method=method) for method in (None, "popular")
    )
    assert set(names(everything)) == passing("u1")
    assert sorted(r.title or r.item for r in listed) == sorted({r.title or r.item for r in everything})


PAGE = "https://example.org/x"


@pytest.mark.parametrize("warm", [False, True])
def test_a_results_link_works_in_every_argument_though_its_posts_have_a_click_id(warm):
    with holding([Post("di", f"{PAGE}/", ["looms"], time=0)]) as recommender:
        if warm:
            recommender.warm()
        recommender.add(
            Post(user, item, time=1) for user in ("bo", "cy") for item in (f"{PAGE}?fbclid=1", "y")
        )
        assert PAGE in names(recommender.recommend_items(method="popular"))
        for method in (None, "popular"):
            assert names(recommender.recommend_items(only=[PAGE], method=method)) == [PAGE]
            assert names(recommender.recommend_items(exclude=[PAGE], method=method)) == ["y"]
            unwoven = recommender.recommend_items(without_tags=["looms"], method=method)
            assert set(names(unwoven)) == {PAGE, "y"}
        for method in (None, "cirtt"):
            assert names(recommender.similar_items(PAGE, method=method)) == ["y"]
        assert recommender.recommend_items(items=[PAGE])[0].reasons[0].kind == "saved-with"


def test_only_finds_a_private_post_without_its_click_id():
    with holding(
        Post("ada", item, ["kilns"], private=True) for item in ("a", f"{PAGE}?gclid=1")
    ) as recommender:
        assert names(recommender.similar_items("a", user="ada", only=[PAGE])) == [PAGE]


@pytest.mark.parametrize("private", [False, True])
def test_a_post_that_is_dated_in_the_future_is_not_newer_than_anything(private):
    times = {"own": 1, "new": NOW, "ahead": 30 * NOW}
    posts = [Post("ada", item, ["kilns"], time=time, private=private) for item, time in times.items()]
    with holding(posts) as recommender:
        assert names(recommender.similar_items("own", user="ada", newer_than=5)) == ["new"]
        assert names(recommender.recommend_items(newer_than=5)) == ["new"] * (not private)


def test_private_tags_and_posts_pass_no_filter():
    posts = [
        Post("bo", "a", ["open", "hush"], time=9, private_tags=["hush"]),
        Post("cy", "a", ["secret"], time=1, private=True),
    ]
    with holding(posts) as recommender:
        assert recommender.recommend_items("ada", with_tags=["hush"]) == []
        assert names(recommender.recommend_items("ada", without_tags=["hush", "secret"], newer_than=5)) == [
            "a"
        ]


@pytest.mark.parametrize(
    "options", [{"with_tags": "rare"}, {"newer_than": "May"}, {"colour": 1}, {"items": "a"}]
)
def test_bad_options_are_refused(site, options):
    with pytest.raises(InputError):
        site.recommend_items("u1", **options)


LIMITS = {"with_tags": 1_000} | dict.fromkeys(["without_tags", "exclude", "only", "tags", "items"], 100_000)


@pytest.mark.parametrize("name", LIMITS)
def test_a_list_is_refused_at_its_limit_without_being_read_to_the_end(site, name):
    endless = count()
    with pytest.raises(InputError, match=f"{name} has too many values; the limit is {LIMITS[name]:,}"):
        site.recommend_items("u1", **{name: map(str, endless)})
    assert next(endless) == LIMITS[name] + 1


@pytest.mark.parametrize("name", LIMITS)
def test_a_list_at_its_limit_gives_what_its_known_values_give(site, name):
    known = ["rare", "half0"] if name.endswith("tags") else ["i3", "needle1"]
    padding = ["rare"] * (LIMITS[name] - 2) if name == "with_tags" else map(str, range(LIMITS[name] - 2))
    results = site.recommend_items("u1", now=NOW, **{name: [*known, *padding]})
    assert results == site.recommend_items("u1", now=NOW, **{name: known}) != []


@pytest.mark.parametrize(("call", "subject"), [("recommend_items", "u1"), ("similar_items", "i0")])
def test_the_length_of_the_results_has_a_limit(site, call, subject):
    assert getattr(site, call)(subject, limit=10_000)
    with pytest.raises(InputError, match="limit is 10001; the limit is 10,000"):
        getattr(site, call)(subject, limit=10_001)
