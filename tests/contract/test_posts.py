"""Posts go in, come back as given, and count at once."""

from datetime import UTC, datetime
from pathlib import Path

import pytest

from tagrec_es import AddResult, InputError, Post, PostsRefusedError, StoreError, StoreNotFoundError
from tests.contract.helpers import ITEM_METHODS, TAG_METHODS, recommended, suggested
from tests.stores import site


def test_posts_read_back_as_given(rec, open_recommender):
    posts = [
        Post("ada", "https://Example.org:443/a?utm_source=x", ["B", "a"], " A  title ", "Text\n", 1.5),
        Post("ada", "b", ["open", "Secret"], time=datetime(1901, 2, 3, tzinfo=UTC), private_tags=["secret"]),
        Post("bo", "b", time=None, private=True),
    ]
    assert rec.add(iter(posts)) == AddResult(added=3)
    assert site.in_order(open_recommender().posts()) == site.in_order(posts)
    assert list(rec.posts("ada")) == [posts[1], posts[0]]
    assert list(rec.posts("nobody")) == []


def test_a_post_replaces_the_earlier_one_of_its_user_and_item(rec):
    first = Post("ada", "https://example.org/a?id=1", ["old"], "Knots", time=None)
    second = Post("ada", "https://EXAMPLE.org:443/a?id=1&utm_medium=mail", ["new"], "Knots", time=None)
    others = [
        Post("ada", "https://example.org/a?id=2", time=None),
        Post("ada", "https://example.org/a?id=1#top", time=None),
    ]
    assert rec.add([first, *others]) == AddResult(added=3)
    assert suggested(rec, title="knots") == ["old"]
    assert rec.add([first, second, *others]) == AddResult(replaced=1, unchanged=3)
    assert site.in_order(rec.posts()) == site.in_order([second, *others])
    assert suggested(rec, title="knots") == ["new"]


def test_removals_count_at_once(rec):
    rec.add(Post(user, item, [item], f"about {item}") for user in "abc" for item in ("kiln", "loom"))
    rec.add([Post("d", "kiln"), Post("e", "loom", private=True)])
    assert recommended(rec, "d", method="cirtt") == ["loom"]
    assert (rec.remove("a", "loom"), rec.remove("a", "loom")) == (1, 0)
    assert rec.forget("b") == 2
    assert rec.recommend_items("d", method="popular")[0].score == 1
    assert rec.remove_item("loom") == 2
    assert [(post.user, post.item) for post in site.in_order(rec.posts())] == [
        (user, "kiln") for user in "acd"
    ]
    for method in ITEM_METHODS:
        assert recommended(rec, "d", method=method) == []
    for method in TAG_METHODS:
        assert "loom" not in suggested(rec, user="a", title="loom", method=method)
    assert rec.add([Post("a", "loom")]) == AddResult(added=1)


def test_another_process_follows_without_a_restart(rec, open_recommender):
    rec.add([Post("a", "kiln", ["clay"], "Kilns"), Post("b", "kiln")])
    other = open_recommender()
    assert (recommended(other, "b"), suggested(other, title="kilns")) == ([], ["clay"])
    rec.add([Post("a", "loom"), Post("a", "kiln", ["Clay"], "Kilns")])
    rec.save_settings(alpha=0.25)
    site.eventually(lambda: recommended(other, "b") == ["loom"])
    site.eventually(lambda: suggested(other, title="kilns") == ["Clay"])
    site.eventually(lambda: other.suggest_tags(title="kilns", method="star")[0].score == 0.75)
    rec.add([Post("b", "loom")])
    assert recommended(other, "b") == []  # The asking user's own posts are always current.


def test_given_settings_win_over_saved_ones(rec, open_recommender):
    rec.add([Post("a", "kiln")])
    rec.save_settings(alpha=0.25)
    rec.save_settings(beta=0.1)
    settings = open_recommender(alpha=0.5).settings
    assert (settings.alpha, settings.beta, settings.gamma, rec.settings.alpha) == (0.5, 0.1, 0.2, 0.25)


def test_the_language_is_the_stores(open_recommender):
    open_recommender(language="german").add([Post("a", "1", ["bau"], "Die Häuser")])
    assert suggested(open_recommender(), title="das Haus", method="star") == ["bau"]
    with pytest.raises(InputError, match="analysed as german"):
        open_recommender(language="french").suggest_tags(title="maison")


def test_namespaces_are_apart(rec, open_recommender):
    other = open_recommender("-other")
    rec.add([Post("a", "kiln", ["clay"], "Kilns")])
    other.add([Post("a", "kiln", ["oven"], "Kilns")])
    assert (suggested(rec, title="kiln"), suggested(other, title="kiln")) == (["clay"], ["oven"])
    assert (other.forget("a"), rec.status().posts) == (1, 1)


def test_what_is_no_post_is_reported_and_the_rest_stored(rec):
    with pytest.raises(PostsRefusedError, match="post 1: it is a dict") as caught:
        rec.add([Post("a", "1"), {"user": "a"}, Post("a", "2")])
    assert (caught.value.stored, [refusal.position for refusal in caught.value.refused]) == (2, [1])
    assert len(list(rec.posts())) == 2


def test_a_failing_source_loses_nothing_that_it_gave(rec):
    def source():
        yield Post("a", "1", time=None)
        yield Post("a", "2", time=None, tags="bare")

    with pytest.raises(InputError, match="not one string"):
        rec.add(source())
    assert list(rec.posts()) == [Post("a", "1")]


def test_a_stream_longer_than_a_batch_and_a_page(rec):
    reports = []
    result = rec.add(
        (Post(f"u{n % 3}", str(n)) for n in range(5_300)), progress=lambda *step: reports.append(step[1])
    )
    assert (result.added, reports[-1], len(reports) > 1) == (5_300, 5_300, True)
    assert sorted(int(post.item) for post in rec.posts()) == list(range(5_300))
    assert len(recommended(rec, "u0", method="popular", limit=6_000)) == 5_300 - 1_767
    assert rec.forget("u1") == 1_767


def test_reading_creates_nothing(rec, store):
    rec.warm()
    assert rec.add([]) == AddResult()
    assert (rec.remove("a", "1"), rec.remove_item("1"), rec.forget("a"), list(rec.posts())) == (0, 0, 0, [])
    assert rec.suggest_tags(title="kilns") == rec.recommend_items("a") == rec.similar_items("1") == []
    assert rec.suggest_tags_many([Post("a", "1")]) == [[]]
    with pytest.raises(StoreNotFoundError):
        rec.status()
    assert not rec.exists()
    assert not Path(store).exists()


def test_a_closed_recommender_says_so(rec):
    rec.close()
    with pytest.raises(StoreError, match="closed"):
        rec.add([Post("a", "1")])


def test_an_item_is_taken_down_by_the_link_that_results_show(rec):
    links = ["x?fbclid=1", "x?gclid=2", "x", "x?page=2"]
    rec.add(Post(f"user-{n}", f"https://example.org/{link}", title=link) for n, link in enumerate(links))
    assert rec.remove_item("https://example.org/x?gclid=2") == 1
    assert rec.remove_item("https://example.org/x") == 2
    assert [post.title for post in rec.posts()] == ["x?page=2"]
