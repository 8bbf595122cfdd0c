"""A snapshot that is changed post by post is the one that would be built afresh."""

import random
from collections import Counter

import numpy as np
import pytest

from tagrec_es import Post, Settings
from tagrec_es.items import METHODS, learned
from tagrec_es.items.arrays import CsrLists, is_in_sorted, look_up, sum_by_key, unique_inverse
from tagrec_es.items.learned import features
from tagrec_es.items.learned.candidates import CandidateItems
from tagrec_es.items.learned.profile import user_profile
from tagrec_es.items.method import ItemQuery
from tagrec_es.items.profile import Profile
from tagrec_es.items.request import ItemFilters
from tagrec_es.items.snapshot import Snapshot
from tests.items.sites import DAY, holding, random_post, random_site, record


def contents(snapshot):
    """All that a method can read, with ids in place of the snapshot's own numbers."""
    posts, ids = snapshot.live_posts(), snapshot.posts.ids
    found = {
        "size": snapshot.size,
        "timeline": ids[snapshot.timeline].tolist(),
        "most saved": snapshot.items.ids[snapshot.most_saved()].tolist(),
        "titles": set(snapshot.title_posts(snapshot.by_item.sizes.nonzero()[0])),
    }
    for name in ("user", "item", "tag", "word"):
        groups, keys = getattr(snapshot, f"by_{name}"), getattr(snapshot, f"{name}s")
        found[name] = {keys.ids[key]: ids[groups[key]].tolist() for key in groups.sizes.nonzero()[0]}
    for row in posts:
        found[ids[row]] = (
            snapshot.users.ids[snapshot.user[row]],
            snapshot.items.ids[snapshot.item[row]],
            (snapshot.time[row], snapshot.title[row], snapshot.position[row]),
            snapshot.tags.ids[snapshot.tags_of[row]].tolist(),
            snapshot.words.ids[snapshot.words_of[row]].tolist(),
        )
    return found


def answers(snapshot, records, user):
    """Every method's list, scores and clues, and the learned ranker's features, to the last bit."""
    asker = record(Post(user, "any")).user
    profile = Profile(user, (each for each in records if each.user == asker))
    query = ItemQuery(snapshot, profile, 30 * DAY, ItemFilters(), Settings(), record(Post(user, "i1")).item)
    found = [features.matrix(CandidateItems(query, user_profile(query))).tolist()]
    for method in (lambda q: learned.recommend(learned.shipped(), q), learned.similar, *METHODS.values()):
        scores = method(query)
        items, values = query.best(scores)
        clues = scores.explain(items) if len(items) and scores.explain else None
        found.append((snapshot.items.ids[items].tolist(), values.tolist(), clues))
    return found


@pytest.mark.parametrize(("seed", "start"), [(0, 0), (1, 30), (2, 900), (3, 900)])
def test_changes_give_what_building_afresh_gives(seed, start):
    chance = random.Random(seed)
    records = {each.id: each for each in map(record, random_site(seed, start))}
    snapshot = Snapshot(records.values())
    for step in range(1, 401):
        changes = {}
        # Now and then so many at once that the snapshot would rather rebuild.
        for _ in range(80 if step == 250 else chance.randint(1, 3)):
            new = record(random_post(chance))
            if chance.random() < 0.6:
                changes[new.id] = new
            else:
                changes[chance.choice([*records, new.id])] = None
        snapshot.apply(changes)
        records = {id_: each for id_, each in (records | changes).items() if each}
        if chance.random() < 0.3:
            snapshot.most_saved()
        if step % 80 == 0:
            afresh, user = Snapshot(records.values()), f"u{chance.randrange(30)}"
            assert contents(snapshot) == contents(afresh)
            assert answers(snapshot, records.values(), user) == answers(afresh, records.values(), user)


def test_the_most_saved_stay_right_as_the_leaders_are_taken_down():
    records = list(map(record, random_site(0, 1_500)))
    snapshot = Snapshot(records)
    for _ in range(130):
        leader = snapshot.items.ids[snapshot.most_saved()[0]]
        snapshot.apply({each.id: None for each in records if each.item == leader})
        records = [each for each in records if each.item != leader]
        counts = sorted(Counter(each.item for each in records).values(), reverse=True)
        assert snapshot.by_item.sizes[snapshot.most_saved()].tolist() == counts[:100]


def test_one_change_rebuilds_nothing(monkeypatch):
    snapshot = Snapshot(map(record, random_site(0)))
    for rebuild in ("_build", "_find_top_items"):
        monkeypatch.setattr(snapshot, rebuild, lambda *_: pytest.fail("it was rebuilt"))
    for user in range(50):
        new = record(Post(f"new{user}", "rising", time=user))
        snapshot.apply({new.id: new})
        leader = snapshot.most_saved()[0]
    assert snapshot.items.ids[leader] == new.item


def test_an_emptied_snapshot_answers_nothing():
    records = list(map(record, random_site(0, 20)))
    snapshot = Snapshot(records)
    snapshot.apply(dict.fromkeys(each.id for each in records))
    assert answers(snapshot, [], "u1") == answers(Snapshot([]), [], "u1")
    assert all(items == [] for items, _, _ in answers(snapshot, [], "u1")[1:])


def test_compacting_lets_go_of_a_removed_posts_hashes():
    gone = record(Post("gone", "secret", ["hush"], "whisper"))
    snapshot = Snapshot([gone, record(Post("ada", "a"))])
    snapshot.apply({gone.id: None})
    snapshot.compact()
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
    assert [each.tolist() for each in sum_by_key(keys, np.array([1.0, 2, 3, 4]), size)] == [
        [2, 7, 9],
        [2, 4, 4],
    ]
    assert [each.tolist() for each in unique_inverse(keys, size)] == [[2, 7, 9], [1, 0, 1, 2]]
    assert look_up(np.array([7, 3]), np.array([0.5, 8]), keys, size).tolist() == [0.5, 0, 0.5, 0]
    assert is_in_sorted(keys, np.array([3, 7])).tolist() == [True, False, True, False]


def test_groups_give_the_last_few_of_each_list():
    groups = CsrLists.of(np.array([0, 1, 0, 0]), np.array([10, 11, 12, 13]), 2)
    found = groups.gather(np.array([1, -1, 0]), np.array([5, 5, 2]))
    assert list(zip(*found, strict=True)) == [(0, 11), (2, 12), (2, 13)]


def test_a_crowded_items_title_and_tags_follow_its_posts():
    def save(users, title, tags=()):
        recommender.add(Post(f"u{user}", "crowded", tags, title, time=user) for user in users)

    def titles(**filters):
        return [each.title for each in recommender.recommend_items("ada", **filters)]

    with holding(Post(f"u{n}", "other", ["x"], "Other") for n in range(280)) as recommender:
        save(range(1, 152), "Old")
        save(range(152, 302), "New")
        assert (titles(exclude=["other"]), titles(with_tags=["x"], only=["crowded"])) == (["Old"], [])
        save([1], "New", ["x"])
        assert titles(with_tags=["x"], only=["crowded"]) == ["New"]
