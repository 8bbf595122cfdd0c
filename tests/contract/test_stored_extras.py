"""What a store keeps besides posts: dismissals and the list of tags. Also `retag` and `users`."""

from dataclasses import replace

import pytest

from tagrec_es import Dismissal, InputError, Post, Recommender, Tag, UserInfo

LINK = "https://example.org/rye"


def test_dismissals_are_kept_in_order_until_they_are_taken_back_or_forgotten(rec, open_recommender):
    assert (rec.undismiss("ada", LINK), list(rec.dismissals()), rec.exists()) == (0, [], False)
    given = [Dismissal("ada", "z"), Dismissal("bob", LINK), Dismissal("ada", LINK), Dismissal("ada", "a")]
    assert rec.dismiss_many(given) == 4
    rec.add([post := Post("ada", LINK, time=1)])
    rec.sync([post])
    assert rec.reindex() == 1
    assert list(open_recommender().dismissals()) == given
    assert (list(rec.posts()), rec.status().users) == ([post], 1)

    assert [rec.undismiss("ada", f"{LINK}?utm_source=x") for _ in range(2)] == [1, 0]
    assert list(rec.dismissals("ada")) == [given[0], given[3]]
    assert rec.forget("ada") == 1
    assert list(rec.dismissals()) == [given[1]]


def test_forget_leaves_no_dismissal_in_the_file(tmp_path):
    with Recommender(path := tmp_path / "site.db") as rec:
        rec.dismiss("somebody-shy", "an-awkward-item")
        assert b"an-awkward-item" in path.read_bytes()
        rec.forget("somebody-shy")
    assert not any(word in path.read_bytes() for word in (b"somebody-shy", b"an-awkward-item"))


def test_the_list_of_tags_reads_back_everywhere_and_outlasts_a_rebuild(rec, open_recommender):
    assert (rec.vocabulary(), rec.exists()) == ([], False)
    listed = [Tag("JavaScript", "The language", ["js"]), Tag("ifttt", blocked=True), Tag("C#")]
    rec.save_vocabulary([*listed[:2], "C#"], closed=True)
    rec.reindex()
    other = open_recommender()
    assert (other.vocabulary(), other.vocabulary().closed) == (listed, True)
    rec.save_vocabulary([])
    assert (other.vocabulary(), other.vocabulary().closed) == ([], False)


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        ([Tag("a"), Tag("A", "Another")], "twice"),
        ([Tag("a", aliases=["b"]), Tag("B")], "a tag of its own"),
        ([Tag("a", aliases=["c"]), Tag("b", aliases=["C"])], "alias of 'b' and of 'a'"),
        ([Tag("a", blocked=True)], "closed list needs a tag"),
        ("billing", "not one str"),
        ([1], "a Tag or a name"),
        (map(str, range(10**9)), "limit is 100,000"),
    ],
)
def test_an_ambiguous_or_endless_list_is_refused(tags, cause):
    with Recommender(":memory:") as rec:
        with pytest.raises(InputError, match=cause):
            rec.save_vocabulary(tags, closed=True)
        assert not rec.exists()


def test_retag_changes_only_tags_and_publishes_none(rec):
    assert not rec.retag("ada", "1", ["baking"])
    post = Post("ada", "1", ["gift"], "Rye", "Dense", time=1, private_tags=["gift"], url=LINK)
    rec.add([post, Post("ada", "2", ["diet"], time=2, private=True)])
    assert not rec.retag("ada", "1", ["stale"], expected=[])
    assert not rec.retag("ada", "3", ["baking"])
    for _ in range(2):
        assert rec.retag("ada", "1", ["Gift", "baking", "diet"], expected=["GIFT"])
    retagged, _ = rec.posts("ada")
    assert set(retagged.private_tags) == {"Gift", "diet"}
    assert retagged == replace(post, tags=["Gift", "baking", "diet"], private_tags=retagged.private_tags)


def test_users_come_by_their_numbers_of_posts(rec):
    assert rec.users() == []
    counts = {"ada": 1, "Zoë, 3": 3, "bob": 2, "gone": 4}
    rec.add(Post(user, str(n), private=n == 0) for user, count in counts.items() for n in range(count))
    rec.forget("gone")
    assert rec.users(2) == [UserInfo("Zoë, 3", 3), UserInfo("bob", 2)]
