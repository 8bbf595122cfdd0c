"""A cluster scores with the counts of live posts, so nothing that was removed or made private shows in a
score.
"""

import random
from dataclasses import replace

import pytest

from tagrec_es import Post, Recommender
from tests.stores.site import NOW

WORDS = [f"w{n}" for n in range(60)]


def generated(count):
    chance = random.Random(count)
    for number in range(count):
        words = chance.choices(WORDS, [1 / (rank + 3) for rank in range(len(WORDS))], k=chance.randint(2, 60))
        tags = [f"t{chance.choice(words)}", f"t{words[0]}"]
        yield Post(f"user-{number % 40}", f"item-{number}", tags, " ".join(words), time=NOW - number)


def suggestions(recommender, titles):
    asked = [Post("user-1", "new", title=title, time=NOW) for title in titles]
    found = [recommender.suggest_tags_many(asked, method=method) for method in ("star", None)]
    return [
        [(tag.tag, pytest.approx(tag.score), tag.reasons) for tag in tags]
        for lists in found
        for tags in lists
    ]


def test_edits_and_removals_leave_no_trace_in_anybodys_scores(cluster_url, namespace):
    chance, everything = random.Random(0), list(generated(1_000))
    titles = [" ".join(chance.sample(WORDS, chance.randint(1, 4))) for _ in range(60)]
    with Recommender(cluster_url, namespace=namespace) as cluster, Recommender(":memory:") as clean:
        cluster.add(everything)
        cluster.add(replace(post, private=True) for post in everything[:400] if post.user != "user-1")
        cluster.forget("user-2")
        clean.add(post for post in cluster.posts() if not post.private)
        assert suggestions(cluster, titles) == suggestions(clean, titles)


def test_a_word_that_many_forgotten_posts_held_still_finds_its_best_hits(cluster_url, namespace):
    kept = [Post(f"user-{n}", "a", ["common"], "bread" if n < 300 else "other", time=n) for n in range(3_000)]
    kept += [Post(f"user-{n}", "b", ["rare"], "quince", time=n) for n in range(3)]
    with Recommender(cluster_url, namespace=namespace) as cluster, Recommender(":memory:") as clean:
        cluster.add(kept + [Post("gone", f"item-{n}", ["jam"], "quince") for n in range(600)])
        cluster.forget("gone")
        clean.add(kept)
        assert suggestions(cluster, ["quince bread"]) == suggestions(clean, ["quince bread"])
        assert cluster.suggest_tags(title="quince bread", method="star")[0].tag in ("rare", "common")


def test_the_sample_of_lengths_depends_on_the_live_posts_alone(cluster_url, namespace, monkeypatch):
    monkeypatch.setattr("tagrec_es.stores.cluster.search.matches._LENGTH_SAMPLE", 50)
    everything = list(generated(500))
    with (
        Recommender(cluster_url, namespace=namespace) as used,
        Recommender(cluster_url, namespace=f"{namespace}-clean") as clean,
    ):
        used.add(everything)
        suggestions(used, ["w30"])
        used.add(replace(post, private=True, user="user-0") for post in everything[150:])
        for user in range(12, 40):
            used.forget(f"user-{user}")
        clean.add(post for post in used.posts() if not post.private)
        assert suggestions(used, WORDS[30:40]) == suggestions(clean, WORDS[30:40])
