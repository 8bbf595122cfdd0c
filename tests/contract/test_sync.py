"""`sync` makes a store equal to its source, and never undoes a later change or trusts a partial source."""

from dataclasses import replace

import pytest

from tagrec_es import Post, PostsRefusedError, StoreUnavailableError, SyncRefusedError, SyncResult
from tests.stores.site import in_order


def site(count, user="ada"):
    return [Post(user, f"{n:03}", ["notes"], f"Note {n}", time=n) for n in range(count)]


def during(change, posts):
    """Yield some posts that were read before a change was made."""
    change()
    yield from posts


def test_the_store_ends_equal_to_the_source_and_a_dry_run_foretells_it(rec):
    first, edited, removed = site(3)
    source = [first, replace(edited, private=True), Post("bob", "new", time=None)]
    assert rec.sync(source, dry_run=True) == SyncResult(added=3)
    assert not rec.exists()

    rec.add([first, edited, removed])
    foretold = rec.sync(source, dry_run=True)
    assert in_order(rec.posts()) == [first, edited, removed]
    assert rec.sync(iter(source)) == foretold == SyncResult(added=1, replaced=1, unchanged=1, removed=1)
    assert foretold.removals == (removed,)
    assert in_order(rec.posts()) == in_order(source)
    assert rec.sync(source) == SyncResult(unchanged=3)


def test_one_users_sync_touches_nobody_else(rec):
    rec.add(site(2) + site(12, "bob"))
    assert rec.sync([], user="ada").removed == 2
    with pytest.raises(PostsRefusedError, match="another user"):
        rec.sync([*site(11, "bob"), *site(1)], user="bob")
    assert in_order(rec.posts()) == site(12, "bob")


@pytest.mark.parametrize(("stored", "allowed"), [(30, 10), (150, 15)])
def test_it_takes_force_to_remove_more_than_a_tenth_or_ten(rec, stored, allowed):
    rec.add(posts := site(stored))
    assert rec.sync(posts[allowed:], dry_run=True).removed == allowed
    for dry_run in (True, False):
        with pytest.raises(SyncRefusedError, match=f"lacks {allowed + 1} of the {stored}") as refused:
            rec.sync(posts[allowed + 1 :], dry_run=dry_run)
        assert (refused.value.missing, refused.value.result.removed) == (allowed + 1, 0)
    assert rec.status().posts == stored
    assert rec.sync([], force=True).removed == stored


def test_a_source_that_fails_changes_nothing(rec):
    def source():
        yield Post("ada", "new")  # Its private twin may have been among the rest.
        yield replace(posts[0], title="Edited")
        raise ConnectionError

    rec.add(posts := site(3))
    with pytest.raises(ConnectionError):
        rec.sync(source(), force=True)
    assert in_order(rec.posts()) == posts


@pytest.mark.parametrize(("more", "error"), [([{"user": "ada"}], PostsRefusedError), ([], SyncRefusedError)])
def test_a_source_that_is_not_whole_removes_nothing_and_publishes_nothing(rec, more, error):
    hidden, shown, *others = site(20)
    rec.add([replace(hidden, private=True), shown, *others])
    with pytest.raises(error):
        rec.sync([hidden, replace(shown, private=True), *more])
    assert in_order(rec.posts()) == [replace(hidden, private=True), replace(shown, private=True), *others]


def test_rows_that_are_one_post_merge_and_are_never_public_in_between(rec, open_recommender):
    def source():
        yield Post("ada", "https://example.org/clinic", ["health"], time=2)
        yield from site(2_100, "bob")
        assert list(open_recommender().posts("ada")) == []
        yield Post("ada", "https://example.org/clinic?utm_source=x", ["Health", "mine"], time=1, private=True)

    assert rec.sync(source()).added == 2_101
    merged = Post("ada", "https://example.org/clinic", ["health", "mine"], time=1, private=True)
    assert list(rec.posts("ada")) == [merged]


def test_a_post_without_a_time_keeps_the_stored_one(rec):
    rec.add([dated := Post("ada", "1", time=5)])
    assert rec.sync([Post("ada", "1"), Post("ada", "2"), Post("ada", "3", time=None)]).unchanged == 1
    assert [post.time is None for post in in_order(rec.posts())] == [False, False, True]
    assert dated in rec.posts()


def test_whatever_changes_during_a_sync_stands(rec, open_recommender):
    other = open_recommender()
    edited, removed, saved_again, lacking, never_stored, retagged = site(6)
    forgotten, spam = site(2, "bob"), Post("cy", "spam", time=1)
    new = site(12, "dee")
    rec.add([edited, removed, saved_again, lacking, retagged, forgotten[0]])

    def change():
        other.add([replace(edited, private=True), saved_again, lacking, *new])
        other.remove("ada", removed.item)
        other.remove("ada", never_stored.item)
        other.retag("ada", retagged.item, ["later"])
        other.forget("bob")
        other.remove_item("spam")

    stale = [edited, removed, replace(saved_again, title="Stale"), never_stored, retagged, *forgotten, spam]
    assert rec.sync(during(change, stale)) == SyncResult(skipped=8)
    expected = [replace(edited, private=True), saved_again, lacking, replace(retagged, tags=["later"]), *new]
    assert in_order(rec.posts()) == expected
    assert rec.sync(stale, force=True).skipped == 0
    assert in_order(rec.posts()) == in_order(stale)


def test_a_post_that_is_saved_after_the_comparison_is_not_removed(rec, open_recommender):
    def progress(stage, *_):
        if stage == "Comparing posts":
            open_recommender().add([replace(post, title="Back")])

    rec.add([post := Post("ada", "1", time=1)])
    assert rec.sync([], progress=progress).removed == 0
    assert [post.title for post in rec.posts()] == ["Back"]


def test_of_two_syncs_the_later_one_wins(rec, open_recommender):
    kept, gone = site(2)
    rec.add([kept, gone])
    rec.sync(during(lambda: open_recommender().sync([kept]), [replace(kept, title="Stale"), gone]))
    assert list(rec.posts()) == [kept]


def test_a_sync_stops_if_the_store_was_rebuilt_and_lost_its_tombstones(rec, open_recommender):
    def change():
        other = open_recommender()
        other.forget("ada")
        other.reindex()

    rec.add(site(2))
    with pytest.raises(StoreUnavailableError, match="run it again"):
        rec.sync(during(change, site(2)))
    assert list(rec.posts()) == []
