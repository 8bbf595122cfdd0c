"""Who saved an item first goes by when their post became public, whatever time they gave it."""

import io
import json
import time
from dataclasses import asdict, replace

import pytest

from tagrec_es import Post, Recommender
from tagrec_es.readers import read_posts
from tagrec_es.schema.arrival import Arrival, arrival_of, with_arrival
from tagrec_es.writers import write_backup

LINK = "https://example.org/looms"
HONEST = Post("cy", LINK, ["weaving"], "Looms", time=1_000)
BACKDATED = Post("spammer", LINK.replace("example", "EXAMPLE"), ["casino"], "Buy now", time=1)


def shown(recommender, **options):
    """Return the link, title, tags and time of the only item."""
    [found] = recommender.recommend_items(**options)
    return found.item, found.title, found.tags, found.time


def as_in(post):
    return post.item, post.title, post.tags, post.time


def add_in_turn(recommender, *posts):
    for post in posts:
        recommender.add([post])


def backup(recommender, user=None):
    return io.BytesIO("".join(write_backup(recommender.posts(user), ())).encode())


@pytest.mark.parametrize("backdated", [BACKDATED, replace(BACKDATED, time=None)])
def test_a_backdated_post_decides_nothing_before_or_after_a_rebuild(rec, backdated):
    rec.add([HONEST])
    assert shown(rec) == as_in(HONEST)
    rec.add([backdated])
    assert shown(rec, newer_than=500) == shown(rec, method="popular") == as_in(HONEST)
    assert rec.recommend_items(with_tags=["casino"]) == []
    rec.reindex()
    assert shown(rec, newer_than=500) == as_in(HONEST)


def test_most_people_outvote_the_first_to_arrive_but_for_the_time(rec):
    add_in_turn(rec, BACKDATED, HONEST, replace(HONEST, user="di", item=f"{LINK}?utm_source=mail"))
    assert shown(rec) == (LINK, "Looms", ("weaving", "casino"), BACKDATED.time)


@pytest.mark.parametrize("call", ["add", "sync"])
def test_the_posts_of_one_call_arrive_in_the_order_of_their_times(rec, monkeypatch, call):
    monkeypatch.setattr("tagrec_es.stores.ingest._BATCH_POSTS", 1)
    getattr(rec, call)(iter([HONEST, BACKDATED]))
    assert shown(rec) == as_in(BACKDATED)


def test_a_sync_moves_no_stored_post(rec):
    rec.sync([HONEST])
    rec.sync([BACKDATED, HONEST])
    assert shown(rec) == as_in(HONEST)


def test_an_edit_keeps_its_place_also_among_the_posts_of_its_call(rec):
    rec.add([HONEST, replace(BACKDATED, time=2_000)])
    assert shown(rec) == as_in(HONEST)
    edited = replace(HONEST, tags=("warp",), time=3_000)
    add_in_turn(rec, BACKDATED, edited)
    assert shown(rec) == as_in(edited)
    rec.merge_tags(["warp"], "weaving")
    rec.reindex()
    assert shown(rec) == as_in(replace(edited, tags=HONEST.tags))


def test_a_post_arrives_when_it_first_becomes_public(rec):
    add_in_turn(rec, replace(BACKDATED, private=True), HONEST, BACKDATED)
    assert shown(rec) == as_in(HONEST)
    rec.add([replace(HONEST, private=True)])
    assert shown(rec) == as_in(BACKDATED)
    rec.reindex()
    rec.add([HONEST])
    assert shown(rec) == as_in(HONEST)
    rec.remove(HONEST.user, LINK)
    rec.add([HONEST])
    assert shown(rec) == as_in(BACKDATED)


def test_a_writer_whose_clock_is_behind_still_comes_later(rec, open_recommender, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("tagrec_es.schema.arrival.time", type("Ahead", (), {"time": lambda: time.time() + 9e6}))
        rec.add([HONEST])
    rec.reindex()
    other = open_recommender()
    other.add([BACKDATED])
    assert shown(other) == as_in(HONEST)


@pytest.mark.parametrize("options", [{}, {"privacy": ["harmless:scope"]}], ids=["plain", "with a rule"])
@pytest.mark.parametrize("call", ["add", "sync"])
def test_a_backup_keeps_the_order_into_a_store_and_out_again(rec, call, options):
    with Recommender(":memory:") as source, Recommender(":memory:") as target:
        add_in_turn(source, HONEST, BACKDATED)
        reading = read_posts(backup(source), backup(source, "cy"), **options)
        getattr(rec, call)(reading)
        assert (shown(rec), reading.unread) == (as_in(HONEST), [])
        for user in ("spammer", "cy"):
            target.add(read_posts(backup(rec, user)))
        assert shown(target) == as_in(HONEST)


@pytest.mark.parametrize("named", ["spammer", "somebody else"])
@pytest.mark.parametrize("more", [{}, {"colour": "red"}])
def test_a_file_that_is_read_for_a_user_cannot_choose_its_arrival(rec, named, more):
    rec.add([HONEST])
    record = {"user": named, "item": LINK, "title": "Buy now", "private": False, "arrival": [0, 0]}
    rec.add(read_posts(io.BytesIO(json.dumps(record | more).encode() + b"\n"), user="spammer"))
    assert [post.private for post in rec.posts()] == [False, False]
    assert shown(rec) == as_in(HONEST)


def test_arrival_is_no_field_and_a_changed_copy_has_none(rec):
    rec.add([Post("spammer", "early")])
    [early] = rec.posts()
    assert asdict(early).keys() == asdict(HONEST).keys()
    rec.remove("spammer", "early")
    add_in_turn(rec, HONEST, replace(early, item=LINK, title="Buy now", time=1))
    assert shown(rec) == as_in(HONEST)


def test_an_items_newest_posts_go_by_their_times_whenever_they_arrived(rec):
    rec.add(Post(f"new-{n}", "item", ["new"], time=1e9 + n) for n in range(100))
    rec.add(Post(f"old-{n}", "item", ["old"], time=n // 70) for n in range(210))
    [found] = rec.suggest_tags(item="item", now=2e9)
    assert (found.tag, found.reasons[0].count, found.reasons[0].among) == ("new", 100, 100)


def test_a_backdated_save_does_not_sink_an_item_among_its_equals(rec):
    rec.add([Post("a", "newer", time=2e9), Post("b", "older", time=1e9), Post("c", "older", time=1e9)])
    rec.add([Post("d", "newer", time=1)])
    assert [found.item for found in rec.recommend_items(method="popular", now=2e9)] == ["newer", "older"]


def test_a_stamp_in_the_far_future_is_not_taken_from_a_file(rec, tmp_path):
    (path := tmp_path / "backup.jsonl").write_text('{"user":"a","item":"1","arrival":[4503599627370495,0.0]}')
    rec.add(read_posts(path))
    rec.add([Post("b", "2")])
    assert rec.sync(list(rec.posts())).unchanged == 2


def test_writers_keep_their_order_after_a_backup_from_a_fast_clock(rec, open_recommender):
    rec.add([with_arrival(Post("a", "early"), Arrival(int(1000 * (time.time() + 3600)), 0))])
    other = open_recommender()
    other.add([Post("b", "another")])
    for n in range(3):
        rec.add([Post("c", str(n), time=2e9)])
    other.add([Post("d", "2", time=1e9)])
    arrivals = {post.user: arrival_of(post) for post in rec.posts() if post.item == "2"}
    assert arrivals["c"] < arrivals["d"]
