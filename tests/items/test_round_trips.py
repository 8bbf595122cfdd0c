"""What dismissals and vectors add to an item call on a cluster."""

from tagrec_es import Dismissal, Post
from tests.items.sites import NOW, names, news_site
from tests.stores.test_round_trips import counted  # noqa: F401


def least(cost, call, *arguments):
    """Return a call's cost without the polls that fall due now and then."""
    return min(cost(call, *arguments, now=NOW) for _ in range(4))


def test_thousands_of_dismissals_are_fetched_once_and_add_no_round_trip(counted):  # noqa: F811
    rec, cost = counted
    site = news_site(60)
    rec.add([*site, *(Post("heavy", f"old{n}", ["t0"], time=n) for n in range(250))])
    unwanted = names(site[:20])
    rec.dismiss_many(Dismissal("heavy", item) for item in [*unwanted, *map(str, range(2_000))])
    assert set(names(rec.recommend_items("heavy", limit=60))) == set(names(site[20:]))
    trips, fetched = least(cost, rec.recommend_items, "heavy")
    assert trips == least(cost, rec.recommend_items, "u1")[0] == 2
    assert fetched < 50


def test_an_encoder_adds_one_round_trip_unless_there_is_nothing_to_compare(counted, encoder):  # noqa: F811
    rec, cost = counted
    rec.add(site := news_site(30))
    calls = (rec.similar_items, site[0].item), (rec.recommend_items, site[0].user), (rec.recommend_items,)
    before = [least(cost, *call)[0] for call in calls]
    rec.reindex(encoder=encoder)
    assert [least(cost, *call)[0] - trips for call, trips in zip(calls, before, strict=True)] == [1, 1, 0]
