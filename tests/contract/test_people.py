"""`similar_users`, `trending_tags` and the pages of `users`, on every store."""

from dataclasses import replace

import pytest

from tagrec_es import InputError, Post, Reaction, Recommender, Tag
from tagrec_es.stores.cluster.search import posts as cluster_posts
from tests.people.test_trending_tags import burst, steady
from tests.stores import site

POSTS = [
    *site.posts(200),
    *steady(),
    *burst(["comet"] * 4 + ["Eclipse"] * 4),
    Post("reader", "https://other.example/1", ["misc"], text="Sourdough yeast", time=1),
    Post("writer", "https://else.example/2", ["news"], text="Sourdough", time=2),
]


def told(recommender):
    users = "user-1", "user-2", "user-9", "new-0", "reader"
    return [*map(recommender.similar_users, users), recommender.trending_tags(now=site.NOW)]


def test_every_store_gives_the_same_answers_however_the_posts_arrived(rec):
    listed = [Tag("food", aliases=["baking", "bread"]), Tag("boat", blocked=True)]
    rec.add([*POSTS[::2], Post("gone", "1", ["comet", "baking"], time=site.NOW)])
    rec.warm(items=False)
    rec.add(POSTS[1::2])
    rec.react([Reaction("user-1", "comet/2.0"), Reaction("fan", "https://example.org/1")])
    rec.remove("gone", "1")
    with Recommender(":memory:") as reference:
        reference.add(reversed(POSTS))
        assert all(told(reference))
        assert told(rec) == told(reference)
        for recommender in (rec, reference):
            recommender.save_vocabulary(listed)
        assert told(rec) == told(reference)


def test_a_post_that_goes_or_becomes_private_stops_counting_at_once(rec, open_recommender):
    first, second, *_ = comets = burst(["comet"] * 4)
    rec.add(steady() + comets)

    def seen():
        people = {found.user for found in rec.similar_users("new-3")}
        return people, [found.reasons[0].count for found in rec.trending_tags(now=site.NOW)]

    assert seen() == ({"new-0", "new-1", "new-2"}, [4])
    rec.add([replace(first, private=True)])
    assert seen() == ({"new-1", "new-2"}, [3])
    open_recommender().remove(second.user, second.item)
    assert seen() == ({"new-2"}, [])


def test_pages_of_users_have_no_gaps_or_repeats(open_recommender, monkeypatch):
    monkeypatch.setattr(cluster_posts, "MAX_BUCKETS", 350)
    rec, counts = open_recommender(shards=2), {f"user-{n}": 1 + (n % 50 == 0) * (n % 3) for n in range(1_050)}
    posts = [Post(user, str(n)) for user, count in counts.items() for n in range(count)]
    rec.add(posts)
    rec.react([Reaction("fan", "0")])
    listed = [info for offset in range(0, 1_600, 400) for info in rec.users(400, offset)]
    assert (len(listed), {info.user: info.posts for info in listed}) == (len(counts), counts)
    assert [info.posts for info in listed] == sorted(counts.values(), reverse=True)
    with Recommender(":memory:") as reference:
        reference.add(posts)
        assert reference.users(1_000, offset=50) == listed[50:]
    with pytest.raises(InputError, match="offset must be a whole number"):
        rec.users(offset=-1)
