"""Likes, views and dismissals are stored, erased and synced under the same promises as posts."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from tagrec_es import (
    AddResult,
    Dismissal,
    InputError,
    Post,
    PostsRefusedError,
    Reaction,
    SyncRefusedError,
    SyncResult,
)
from tagrec_es.reaction import ImportedReaction
from tests.contract.test_imports import once
from tests.items.sites import names
from tests.stores import site
from tests.stores.site import eventually

LINK = "https://example.org/a"


@pytest.fixture(autouse=True)
def _small_batches(monkeypatch):
    monkeypatch.setattr("tagrec_es.stores.ingest._BATCH_POSTS", 50)


def likes(count, user="ada", **fields):
    return [Reaction(user, f"i{n}", time=n, **fields) for n in range(count)]


def liked_by(rec):
    """Return how many people the feed says have liked each item, as everybody sees it."""
    found = rec.recommend_items(method="popular")
    return {one.item: one.reasons[0].count if one.reasons[0].verb else 0 for one in found}


def test_reactions_read_back_as_given_with_one_for_each_user_item_and_kind(rec, open_recommender):
    assert (list(rec.reactions()), rec.unreact("ada", LINK), rec.exists()) == ([], 0, False)
    given = [
        Reaction("ada", "\u2028 *:", "view", 0, None),
        Reaction("ada", LINK, weight=2.5, time=datetime(1, 1, 2, microsecond=1, tzinfo=UTC)),
        Reaction("ada", LINK, "view", time=5, private=False),
        Reaction("ada", LINK, "dismiss", time=6),
        Reaction("bob", LINK, time=7, private=True),
    ]
    assert rec.react(given) == AddResult(added=5)
    given[2] = replace(given[2], item=f"{LINK}?fbclid=1", weight=3)
    assert rec.react(given) == AddResult(replaced=1, unchanged=4)
    assert (rec.reindex(), rec.status().reactions, rec.status().posts) == (0, 5, 0)
    assert (list(rec.reactions("ada")), set(open_recommender().reactions())) == (given[:4], set(given))
    assert (list(rec.dismissals()), list(rec.posts()), rec.users()) == ([Dismissal("ada", LINK)], [], [])
    assert [rec.unreact("ada", LINK), rec.unreact("ada", LINK), rec.unreact("ada", LINK, "dismiss")] == [
        1,
        0,
        1,
    ]
    assert list(rec.reactions("ada")) == [given[0], given[2]]


def test_a_reaction_without_a_time_gets_the_present_and_then_keeps_it(rec):
    before = datetime.now(UTC)
    rec.react([Reaction("ada", LINK, "view")])
    [first] = rec.reactions()
    assert before <= first.time
    assert rec.react([Reaction("ada", LINK, "view", 2)] * 2) == AddResult(replaced=1, unchanged=1)
    assert list(rec.reactions()) == [replace(first, weight=2)]


def test_a_value_that_is_no_reaction_is_refused_and_the_rest_are_stored(rec):
    with pytest.raises(
        PostsRefusedError, match=r"2 reactions were stored and 1 refused \(reaction 1: it is a Post"
    ):
        rec.react([likes(2)[0], Post("ada", "x"), likes(2)[1]])
    assert list(rec.reactions("ada")) == likes(2)


def test_an_authors_like_changes_nothing_and_an_item_is_listed_only_while_it_has_a_public_post(rec):
    rec.react(Reaction(user, "q", time=2) for user in ("ada", "bob", "cy"))
    assert liked_by(rec) == {}
    rec.add([post := Post("ada", "q", ["rust"], "Why borrow?", time=1)])
    rec.react([Reaction("bob", "q", "view", private=False)])
    [shown] = rec.recommend_items()
    assert (list(rec.posts()), shown.title, shown.tags, liked_by(rec)) == (
        [post],
        post.title,
        post.tags,
        {"q": 3},
    )
    rec.add([replace(post, private=True)])
    assert rec.recommend_items() == rec.recommend_items("dee", items=["q"]) == []
    rec.add([post])
    assert liked_by(rec) == {"q": 3}
    rec.remove("ada", "q")
    assert (rec.recommend_items(), len(list(rec.reactions()))) == ([], 4)


def test_another_process_follows_likes_as_they_come_go_and_turn_private(rec, open_recommender):
    rec.add([Post("shop", "i0", time=1)])
    other, fans = open_recommender(), [Reaction(f"u{n}", "i0", time=n) for n in range(6)]
    assert liked_by(other) == {"i0": 0}
    rec.react([*fans[:5], replace(fans[5], private=True), *likes(3, kind="view")])
    eventually(lambda: liked_by(other) == {"i0": 5})
    rec.react([replace(fans[0], private=True), replace(fans[1], weight=0), fans[5]])
    rec.unreact("u2", "i0")
    rec.react([fans[2]])
    rec.forget("u3")
    assert liked_by(rec) == {"i0": 3}
    eventually(lambda: liked_by(other) == {"i0": 3})
    assert liked_by(open_recommender(cache=False)) == {"i0": 3}


def test_private_reactions_never_reach_the_change_feed(rec):
    rec.add([Post("shop", "i0", time=1)])
    store = rec._connection.store
    feed = store.feed()
    assert len(list(feed.everything())) == 1
    rec.react([*likes(60, kind="view"), *likes(2, kind="dismiss"), *likes(2, private=True)])
    rec.react(likes(60, kind="view", weight=2))
    rec.react([Reaction("bob", "i0"), Reaction("bob", "i1", "view")])
    assert len(feed.changes(limit=1)) == 1
    assert feed.changes(limit=1) == {}
    assert len(list(store.feed().everything())) == 2


def test_remove_item_takes_likes_and_views_and_forget_takes_all(rec):
    clicked = f"{LINK}?gclid=1"
    rec.add([Post("ada", LINK)])
    kept = [Reaction("bob", LINK, "dismiss", time=1), Reaction("bob", "other", time=2)]
    rec.react([*kept, Reaction("bob", LINK), Reaction("cy", clicked), Reaction("cy", LINK, "view")])
    assert (rec.remove_item(LINK), set(rec.reactions())) == (1, set(kept))
    assert (rec.forget("bob"), list(rec.reactions())) == (0, [])


def test_what_the_user_has_liked_or_seen_is_left_out_at_once(rec):
    rec.add(Post(f"u{n}", f"i{n}", ["t"], time=n) for n in range(5))
    left = {f"i{n}" for n in range(5)}
    for reaction in (Reaction("me", "i0"), Reaction("me", "i1", "view"), Reaction("me", "i2", "view", 0)):
        rec.react([reaction])
        left.remove(reaction.item)
        assert (
            set(names(rec.recommend_items("me")))
            == set(names(rec.recommend_items("me", method="popular")))
            == left
        )
    rec.unreact("me", "i1", "view")
    assert set(names(rec.recommend_items("me"))) == {*left, "i1"}


@pytest.mark.parametrize("call", ["react", "sync_reactions"])
@pytest.mark.parametrize("was_stored", [False, True])
def test_what_changes_during_a_load_stands(rec, open_recommender, call, was_stored):
    other, first = open_recommender(), likes(200)
    hidden, removed, liked_again = likes(3, "cy")
    last = [hidden, removed, replace(liked_again, weight=9), *likes(2, "bob"), Reaction("cy", "spam", time=1)]
    rec.react([*last, liked_again] if was_stored else likes(1))

    def change():
        other.react([replace(hidden, private=True), liked_again])
        other.unreact(removed.user, removed.item)
        other.forget("bob")
        other.remove_item("spam")

    options = {"kinds": ["like"]} if call == "sync_reactions" else {}
    assert getattr(rec, call)(iter(first + last), progress=once(change), **options).skipped == 6
    assert set(rec.reactions()) == {*first, replace(hidden, private=True), liked_again}


def test_a_load_that_began_before_a_sync_stores_no_more_of_its_kind(rec, open_recommender):
    other, views = open_recommender(), likes(2, kind="view")
    rec.react(likes(1))
    rec.react(
        iter(likes(200) + views),
        progress=once(lambda: other.sync_reactions(likes(1), kinds=["like"], force=True)),
    )
    assert set(rec.reactions()) == {*likes(1), *views}


def test_a_sync_covers_only_its_kinds_and_its_user(rec):
    others = [*likes(3, kind="view"), *likes(3, "bob")]
    rec.add([post := Post("ada", "i0", time=1)])
    rec.react([*likes(4), *others])
    source = [likes(4)[0], replace(likes(4)[1], weight=2), Reaction("ada", "new", time=1)]
    foretold = rec.sync_reactions(source, kinds=["like"], user="ada", dry_run=True)
    assert (set(foretold.removals), len(list(rec.reactions()))) == (set(likes(4)[2:]), 10)
    assert (
        rec.sync_reactions(source, kinds=["like"], user="ada") == foretold == SyncResult(1, 1, 1, removed=2)
    )
    assert (set(rec.reactions()), list(rec.posts())) == ({*source, *others}, [post])
    with pytest.raises(PostsRefusedError, match="'view', is not among"):
        rec.sync_reactions(others, kinds=["like"])
    with pytest.raises(InputError, match="kinds is empty"):
        rec.sync_reactions([], kinds=[])
    assert set(rec.reactions()) == {*source, *others}


def test_a_source_that_may_not_be_whole_removes_and_publishes_nothing(rec):
    rec.react(hidden := likes(30, private=True))
    with pytest.raises(SyncRefusedError, match="lacks 25 of the 30 stored reactions"):
        rec.sync_reactions(likes(5), kinds=["like"])
    rec.react([ImportedReaction("ada", "i0", time=0)])
    assert list(rec.reactions("ada")) == hidden
    assert rec.sync_reactions([hidden[0], *likes(5)], kinds=["like"], force=True).removed == 25
    assert list(rec.reactions("ada")) == [hidden[0], *likes(5)[1:]]


def test_many_reactions_change_no_score_of_a_tag(rec):
    def scores():
        return [
            rec.suggest_tags(user="user-1", title="wind and bread", method=one, now=1e9)
            for one in (None, "star")
        ]

    rec.add(site.posts(40))
    before = scores()
    rec.react(Reaction(f"user-{n % 5}", f"i{n}", time=n, private=n % 2 == 0) for n in range(200))
    assert before[0]
    assert scores() == scores() == before


def test_a_like_counts_for_its_item_with_a_click_id_and_no_other_link_erases_it(rec):
    rec.add([Post("ada", LINK, ["t"]), Post("bo", "other", ["t"])])
    for link in (f"{LINK}?fbclid=1", f"{LINK}#answer"):
        rec.react(Reaction(user, link) for user in "abc")
        assert liked_by(rec)[LINK] == 3
    rec.react([Reaction("me", f"{LINK}#answer", "view")])
    [found] = rec.recommend_items("me")
    assert (found.item, found.reasons[0].kind) == ("other", "shared-tag")


def test_likes_count_for_a_post_whose_link_has_a_click_id(rec):
    rec.react([Reaction("a", LINK)])
    rec.add([Post("ada", f"{LINK}?fbclid=1", ["t"])])
    rec.react([Reaction("b", f"{LINK}?fbclid=1"), Reaction("c", LINK)])
    assert liked_by(rec)[LINK] == 3


def test_a_repeated_dismissal_is_the_newest(rec):
    for item in "aba":
        rec.dismiss("ada", item)
    assert names(rec.dismissals()) == ["b", "a"]
