"""An import counts from when it began, and an upload belongs to the person who brings it."""

import io
import time
from dataclasses import replace

import pytest

from tagrec_es import AddResult, Dismissal, InputError, Post, SyncRefusedError, Tag
from tagrec_es.readers import read_posts
from tagrec_es.results import Restored
from tagrec_es.schema.changes import Change
from tagrec_es.stores.protocol import Moment
from tagrec_es.vocabulary import SavedTags
from tagrec_es.writers import write_backup
from tests.contract.test_sync import during, site
from tests.stores.site import eventually, in_order


@pytest.fixture(autouse=True)
def _small_batches(monkeypatch):
    monkeypatch.setattr("tagrec_es.stores.ingest._BATCH_POSTS", 50)


def backup(posts, dismissals=(), tags=(), **options):
    return read_posts(
        io.BytesIO("".join(write_backup(posts, dismissals, SavedTags(tags))).encode()), **options
    )


def once(change):
    """Return a `progress` that makes a change after the first batch."""
    waiting = [change]
    return lambda *_: waiting and waiting.pop()()


@pytest.mark.parametrize("source", [backup, list, iter])
@pytest.mark.parametrize("was_stored", [False, True])
def test_what_changes_during_an_import_stands(rec, open_recommender, source, was_stored):
    other, first = open_recommender(), site(200)
    hidden, removed, saved_again = site(3, "cy")
    last = [hidden, removed, replace(saved_again, title="Stale"), *site(2, "bob"), Post("cy", "spam", time=1)]
    if was_stored:
        rec.add([*last, saved_again])

    def change():
        other.add([replace(hidden, private=True), saved_again])
        other.remove(removed.user, removed.item)
        other.forget("bob")
        other.remove_item("spam")

    assert rec.add(source(first + last), progress=once(change)) == AddResult(added=200, skipped=6)
    assert in_order(rec.posts()) == [*first, replace(hidden, private=True), saved_again]
    assert rec.add(source(first + last)).stored == 206
    assert in_order(rec.posts()) == in_order(first + last)


@pytest.mark.parametrize("call", ["add", "sync"])
def test_a_later_retagging_stands_but_only_a_later_add_keeps_a_post_public(rec, open_recommender, call):
    def change():
        other = open_recommender()
        other.add([published])
        other.retag("ada", retagged.item, ["later"])
        other.merge_tags(["notes"], "memos")

    rec.add(posts := site(3))
    retagged, merged, published = posts
    result = getattr(rec, call)(during(change, [replace(post, private=True) for post in posts]))
    assert "skipped=3" in repr(result)
    assert in_order(rec.posts()) == [
        replace(retagged, tags=["later"], private=True),
        replace(merged, tags=["memos"], private=True),
        replace(published, tags=["memos"]),
    ]


def test_a_change_stands_that_comes_before_the_first_post_is_read(rec, open_recommender):
    rec.add(posts := site(2))
    assert rec.add(during(lambda: open_recommender().forget("ada"), posts)) == AddResult(skipped=2)
    assert list(rec.posts()) == []


def test_a_first_import_that_is_slow_to_read_gives_way_too(rec, open_recommender):
    def forget():
        eventually((other := open_recommender()).exists)
        other.forget("bob")

    assert rec.add(during(forget, site(1) + site(1, "bob"))) == AddResult(added=1, skipped=1)


def test_what_came_before_an_import_never_stands_in_its_way(rec):
    rec.add(posts := site(2))
    for _ in range(3):
        rec.forget("ada")
        assert rec.add(iter(posts)).added == 2
        rec.sync([], user="ada")
        assert rec.add(iter(posts)).added == 2


def test_a_clock_that_was_set_back_loses_no_import(rec, monkeypatch):
    rec.add(posts := site(2))
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda real=time.time: real() + 3_600)
        rec.forget("ada")
    assert rec.add(iter(posts)).added == 2


def test_the_last_version_of_a_post_in_one_import_is_stored(rec):
    first, *others = site(120)
    assert rec.add([first, *others, replace(first, title="Last")]) == AddResult(added=120, replaced=1)
    assert in_order(rec.posts())[0].title == "Last"


def test_a_restore_counts_from_when_its_file_was_read(rec, open_recommender):
    def change():
        other = open_recommender()
        other.forget("bob")
        other.undismiss("cy", "1")
        other.save_vocabulary(["later"])

    dismissals = [Dismissal("bob", "1"), Dismissal("cy", "1"), Dismissal("cy", "2"), Dismissal("dee", "1")]
    reading = backup(site(60), dismissals, [Tag("earlier")])
    rec.add(reading, progress=once(change))
    rec.forget("dee")
    rec.sync([], user="cy")
    assert reading.restore(rec) == Restored(reactions=1, vocabulary=False)
    assert (list(rec.dismissals()), rec.vocabulary()) == ([Dismissal("cy", "2")], [Tag("later")])

    rec.add(reading := backup(site(60), dismissals, [Tag("earlier")]))
    assert reading.restore(rec) == Restored(reactions=4, vocabulary=True)
    assert (set(rec.dismissals()), rec.vocabulary()) == (set(dismissals), [Tag("earlier")])


def test_a_stream_of_dismissals_brings_back_no_forgotten_user(rec, open_recommender):
    def dismissals():
        yield from (Dismissal("bob", str(number)) for number in range(70))
        open_recommender().forget("bob")
        yield from (Dismissal("bob", "last"), Dismissal("cy", "1"))

    assert rec.dismiss_many(dismissals()) == 1
    assert list(rec.dismissals()) == [Dismissal("cy", "1")]


@pytest.mark.parametrize("earlier", ["add", "sync"])
@pytest.mark.parametrize("user", ["ada", None])
def test_a_row_that_a_later_sync_lacks_is_not_stored(rec, open_recommender, earlier, user):
    kept, dropped = site(2)
    [others] = site(1, "bob")
    rec.add([kept])
    getattr(rec, earlier)(during(lambda: open_recommender().sync([kept], user=user), [kept, dropped, others]))
    assert in_order(rec.posts()) == ([kept, others] if user else [kept])


def test_a_sync_removes_what_an_earlier_import_stores_after_the_comparison(rec, open_recommender):
    store = rec._connection.store
    rec.add([kept := Post("ada", "kept", time=1)])
    dropped, others = Post("ada", "dropped", time=2), Post("bob", "dropped", time=2)

    def progress(stage, *_):
        if stage == "Comparing posts":
            list(earlier.write([[Change(dropped), Change(others)]]))

    with store.long_write(Moment.now()) as earlier:
        assert open_recommender().sync([kept], user="ada", progress=progress).removed == 1
    assert in_order(rec.posts()) == [kept, others]


def test_a_sync_that_removes_nothing_holds_back_no_import(rec, open_recommender):
    def refused():
        with pytest.raises(SyncRefusedError):
            open_recommender().sync([])
        open_recommender().sync([], force=True, dry_run=True)

    rec.add(site(20))
    assert rec.add(during(refused, site(1, "bob"))).added == 1


EVES = Post("eve", "https://example.org/clinic", ["health"], time=1, private=True)
ONE_USER = {
    "table": f"user,url,private\neve,{EVES.item},false\n",
    "our table": f"user,item,url,title,text,tags,private_tags,time,private\neve,{EVES.item},,,,,,,false\n",
    "our lines": f'{{"user": "eve", "item": "{EVES.item}", "private": false}}\n',
    "other lines": f'{{"username": "eve", "href": "{EVES.item}"}}\n',
}


@pytest.mark.parametrize("call", ["add", "sync"])
def test_a_file_that_names_one_user_belongs_to_whoever_brings_it(rec, call):
    rec.add(eves := [EVES, Post("eve", "other", time=2)])
    for text in ONE_USER.values():
        getattr(rec, call)(read_posts(io.BytesIO(text.encode()), user="joe"))
        assert [post.item for post in rec.posts("joe")] == [EVES.item]
        assert (rec.forget("joe"), in_order(rec.posts())) == (1, eves)
    getattr(rec, call)(reading := backup([EVES], [Dismissal("eve", "1")], [Tag("spam")], user="joe"))
    reading.restore(rec)
    assert (list(rec.dismissals()), rec.vocabulary()) == ([Dismissal("joe", "1")], [])
    assert in_order(rec.posts()) == [*eves, replace(EVES, user="joe")]


@pytest.mark.parametrize(
    "text",
    [
        "user,url\njoe,https://a.example/\neve,https://b.example/\n",
        '{"user": "joe", "item": "1"}\n{"user": "eve", "item": "2"}\n',
        '{"user": "joe", "item": "1"}\n{"user": "eve", "url": "https://b.example/"}\n',
        '{"user": "joe", "item": "1"}\n{"dismissal": {"user": "eve", "item": "2"}}\n',
    ],
)
def test_a_file_that_names_several_users_is_nobodys_upload(rec, text):
    reading = read_posts(io.BytesIO(text.encode()), user="joe")
    with pytest.raises(InputError, match=r"names several users \('joe', 'eve'\)"):
        rec.add(reading)
    assert (reading.restore(rec), rec.exists()) == (Restored(), False)
