"""A snapshot that is changed post by post equals the one that would be built afresh."""

import random
from collections import Counter
from dataclasses import replace

import msgspec
import numpy as np
import pytest

from tagrec_es import Post, Settings
from tagrec_es.items import METHODS, learned
from tagrec_es.items.description import describe
from tagrec_es.items.learned import features
from tagrec_es.items.method import ItemQuery
from tagrec_es.items.request import ItemFilters
from tagrec_es.schema.ids import item_hash, short_hash
from tagrec_es.schema.records import LIKE, VIEW, PostRecord
from tagrec_es.snapshot.arrays import is_in_sorted, look_up, sum_by_key, unique_inverse
from tagrec_es.snapshot.base import build_base
from tagrec_es.snapshot.lists import CsrLists
from tagrec_es.snapshot.profile import Profile
from tagrec_es.snapshot.snapshot import Snapshot
from tests.items.sites import DAY, first_block, holding, random_post, random_site, record


def reaction_like(rng, other):
    """Return the record of a like or a view that has the user and the item of another record."""
    kind, time = rng.choice([LIKE, VIEW]), rng.randrange(40) * DAY
    id_ = short_hash(f"{other.user} {other.item} {kind}")
    return PostRecord(id_, other.user, other.item, time, (), 0, "", kind=kind, weight=rng.randint(1, 3))


def shown(snapshot, item):
    description = describe(snapshot, item)
    return (
        description.first_post,
        description.link_post,
        description.title_post,
        tuple(tag[1:] for tag in description.tags),
    )


def contents(snapshot):
    """Return all that a method can read, with ids in place of the snapshot's indices."""
    posts, ids, rows = snapshot.live_posts(), snapshot.posts.ids, snapshot.timeline[0]
    found = {
        "size": (snapshot.size, snapshot.post_count),
        "rows": sorted(snapshot.columns().ids.tolist()),
        "posts of": {
            snapshot.items.ids[item]: ids[snapshot.posts_of[item]].tolist() for item in snapshot.item[posts]
        },
        "overruled": {
            snapshot.items.ids[item]: ids[snapshot.overruled[item]].tolist() for item in snapshot.item[rows]
        },
        "repeats": sorted(ids[snapshot.repeats]),
        "timeline": ids[snapshot.timeline[0]].tolist(),
        "until": [snapshot.posts_until(day * DAY) for day in (-1, 7, 50)],
        "most saved": snapshot.items.ids[snapshot.most_saved()].tolist(),
        "shown": {shown(snapshot, item) for item in snapshot.posts_of.sizes.nonzero()[0].tolist()},
        "pages": {
            snapshot.item_for_link(-1, page) == item
            for item, page in zip(snapshot.item[posts], snapshot.pages(snapshot.item[posts]), strict=True)
        },
    }
    for name in ("user", "item", "tag", "word"):
        lists, keys = getattr(snapshot, f"by_{name}"), getattr(snapshot, f"{name}s")
        found[name] = {keys.ids[key]: ids[lists[key]].tolist() for key in lists.sizes.nonzero()[0]}
    starts = snapshot.by_user.starts(snapshot.user[rows])
    for row, position in zip(rows, snapshot.history_positions(rows, starts) - starts, strict=True):
        found[ids[row]] = (
            snapshot.users.ids[snapshot.user[row]],
            snapshot.items.ids[snapshot.item[row]],
            (snapshot.time[row], snapshot.title[row], snapshot.kind[row], snapshot.weight[row], position),
            snapshot.tags.ids[snapshot.tags_of[row]].tolist(),
            snapshot.words.ids[snapshot.words_of[row]].tolist(),
        )
    return found


def answers(snapshot, records, user):
    """Return every method's list, scores and reasons, and the learned ranker's features."""
    asker = record(Post(user, "any")).user
    posts, reactions = (
        Profile(user, (one for one in records if one.user == asker and bool(one.kind) == reacted))
        for reacted in (False, True)
    )
    query = ItemQuery(snapshot, posts, 30 * DAY, ItemFilters(), Settings(), reactions=reactions)
    found = [features.matrix(first_block(query)).tolist()]
    for method in (lambda q: learned.recommend(learned.shipped(), q), *METHODS.values()):
        scores = method(query)
        items, values = query.best(scores)
        reasons = scores.explain(items) if len(items) and scores.explain else None
        found.append((snapshot.items.ids[items].tolist(), values.tolist(), reasons))
    return found


@pytest.mark.parametrize(("seed", "start"), [(0, 0), (1, 30), (2, 900), (3, 900)])
def test_changes_give_what_building_afresh_gives(seed, start, monkeypatch):
    if seed % 2:  # This takes the path of a site with very many items.
        monkeypatch.setattr("tagrec_es.snapshot.lists._FEW_KEYS", 0)
    rng = random.Random(seed)
    records = {stored.id: stored for stored in map(record, random_site(seed, start))}
    snapshot = Snapshot.of(records.values())
    earlier, as_it_was = snapshot, contents(snapshot)
    for step in range(1, 401):
        changes = {}
        for _ in range(80 if step == 250 else rng.randint(1, 3)):
            new = record(random_post(rng))
            first_time = rng.choice([None, rng.randrange(40) * DAY])
            new = msgspec.structs.replace(
                new, stamp=rng.randrange(3), first_time=first_time, link=rng.randrange(2)
            )
            if seed > 1 and rng.random() < 0.5:
                new = reaction_like(rng, rng.choice([new, *list(records.values())[-5:]]))
            if rng.random() < 0.6:
                changes[new.id] = new
            else:
                changes[rng.choice([*records, new.id][-rng.choice([8, 999]) :])] = None
        snapshot = snapshot.after(changes)
        records = {id_: stored for id_, stored in (records | changes).items() if stored}
        if rng.random() < 0.3:
            snapshot.most_saved()
        if step % 80 == 0:
            afresh, user = Snapshot.of(records.values()), f"u{rng.randrange(30)}"
            assert contents(snapshot) == contents(afresh)
            assert answers(snapshot, records.values(), user) == answers(afresh, records.values(), user)
            assert contents(earlier) == as_it_was
            if step == 160:
                snapshot = Snapshot(build_base(snapshot.columns, list), list)
            earlier, as_it_was = snapshot, contents(afresh)


def test_a_person_counts_once_for_a_link_whatever_its_click_ids():
    rng, records, snapshot, repeated = random.Random(0), {}, Snapshot.of([]), 0
    for step in range(300):
        changes = {}
        for _ in range(rng.randint(1, 3)):
            link = f"https://example.org/{rng.randrange(3)}{rng.choice(['', '?gclid=1', '?gclid=2'])}"
            new = record(Post(f"u{rng.randrange(3)}", link, [rng.choice("ab")], time=rng.randrange(9)))
            if rng.random() < 0.4:
                new = reaction_like(rng, new)
            changes |= {new.id: new} if rng.random() < 0.6 else {rng.choice([*records, new.id]): None}
        snapshot = snapshot.after(changes)
        records = {id_: stored for id_, stored in (records | changes).items() if stored}
        afresh = Snapshot.of(records.values())
        assert contents(snapshot) == contents(afresh)
        assert snapshot.tag_table.spellings("ab") == afresh.tag_table.spellings("ab")
        assert snapshot.size == len({(one.user, one.item) for one in records.values()})
        repeated += len(snapshot.repeats) > 0
        if step % 60 == 59:
            snapshot = Snapshot(build_base(snapshot.columns, list), list)
    assert repeated > 100


def test_urls_are_found_in_the_delta_as_in_the_base():
    rng, records, snapshot = random.Random(0), {}, Snapshot.of([])
    links = [f"https://example.org/{n}" for n in range(15)]
    hashes = np.array(list(map(item_hash, links)))

    def found(snapshot):
        rows, items = snapshot.items_of_pages(hashes)
        return sorted(zip(rows, snapshot.items.ids[items], snapshot.pages(items), strict=True))

    for step in range(200):
        new = record(replace(random_post(rng, users=4, items=30), url=rng.choice(["", *links])))
        changes = {new.id: new} if step % 3 else {rng.choice([*records, new.id]): None}
        snapshot = snapshot.after(changes)
        records = {id_: stored for id_, stored in (records | changes).items() if stored}
        assert found(snapshot) == found(Snapshot.of(records.values()))
        if step % 60 == 59:
            snapshot = Snapshot(build_base(snapshot.columns, list), list)
    assert len(found(snapshot)) > 10


def test_a_post_with_two_words_of_one_hash_comes_and_goes():
    twice = record(Post("ada", "a", title="plumless buckeroo", time=1))
    twice = msgspec.structs.replace(twice, keywords="plumless buckeroo")
    other = msgspec.structs.replace(record(Post("bob", "b", time=2)), keywords="plumless")
    both = Snapshot.of([other]).after({twice.id: twice})
    assert contents(both) == contents(Snapshot.of([twice, other]))
    assert contents(both.after({twice.id: None})) == contents(Snapshot.of([other]))


def test_the_most_saved_stay_right_as_the_top_items_are_taken_down():
    records = list(map(record, random_site(0, 1_500)))
    snapshot = Snapshot.of(records)
    for _ in range(130):
        leader = snapshot.items.ids[snapshot.most_saved()[0]]
        snapshot = snapshot.after({stored.id: None for stored in records if stored.item == leader})
        records = [stored for stored in records if stored.item != leader]
        counts = sorted(Counter(stored.item for stored in records).values(), reverse=True)
        assert snapshot.by_item.sizes[snapshot.most_saved()].tolist() == counts[:100]


def test_one_change_rebuilds_nothing(monkeypatch):
    snapshot = Snapshot.of(map(record, random_site(0)))
    for rebuild in ("__init__", "_find_top_items"):
        monkeypatch.setattr(Snapshot, rebuild, lambda *_: pytest.fail("it was rebuilt"))
    for user in range(50):
        new = record(Post(f"new{user}", "rising", time=user))
        snapshot = snapshot.after({new.id: new})
        leader = snapshot.most_saved()[0]
    assert snapshot.items.ids[leader] == new.item


def test_an_emptied_snapshot_answers_nothing():
    records = list(map(record, random_site(0, 20)))
    snapshot = Snapshot.of(records)
    snapshot = snapshot.after(dict.fromkeys(stored.id for stored in records))
    assert answers(snapshot, [], "u1") == answers(Snapshot.of([]), [], "u1")
    assert all(items == [] for items, _, _ in answers(snapshot, [], "u1")[1:])


def test_a_new_base_drops_a_removed_posts_hashes():
    gone = record(Post("gone", "secret", ["hush"], "whisper"))
    snapshot = Snapshot.of([gone, record(Post("ada", "a"))])
    snapshot = snapshot.after({gone.id: None})
    snapshot = Snapshot(build_base(snapshot.columns, list), list)
    assert [len(getattr(snapshot, name)) for name in ("posts", "users", "items", "tags", "words")] == [
        1,
        1,
        1,
        0,
        0,
    ]


@pytest.mark.parametrize("size", [10, 10**9], ids=["by table", "by sorting"])
def test_sparse_helpers_agree_on_both_paths(size):
    keys = np.array([7, 2, 7, 9])
    assert [array.tolist() for array in sum_by_key(keys, np.array([1.0, 2, 3, 4]), size)] == [
        [2, 7, 9],
        [2, 4, 4],
    ]
    assert [array.tolist() for array in unique_inverse(keys, size)] == [[2, 7, 9], [1, 0, 1, 2]]
    assert look_up(np.array([7, 3]), np.array([0.5, 8]), keys, size).tolist() == [0.5, 0, 0.5, 0]
    assert is_in_sorted(keys, np.array([3, 7])).tolist() == [True, False, True, False]


def test_csr_lists_give_the_last_few_of_each_list():
    lists = CsrLists.of(np.array([3, 1]), np.array([10, 12, 13, 11]))
    found = lists.gather(np.array([1, -1, 0]), np.array([5, 5, 2]))
    assert list(zip(*found, strict=True)) == [(0, 11), (2, 12), (2, 13)]


def test_the_title_and_tags_of_an_item_with_many_posts_follow_its_posts():
    def save(users, title, tags=()):
        recommender.add(Post(f"u{user}", "popular", tags, title, time=user) for user in users)

    def titles(**filters):
        return [result.title for result in recommender.recommend_items("ada", **filters)]

    with holding(Post(f"u{n}", "other", ["x"], "Other") for n in range(280)) as recommender:
        save(range(1, 152), "Old")
        save(range(152, 302), "New")
        assert (titles(exclude=["other"]), titles(with_tags=["x"], only=["popular"])) == (["Old"], [])
        save([1], "New", ["x"])
        assert titles(with_tags=["x"], only=["popular"]) == ["New"]
