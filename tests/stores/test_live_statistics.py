"""A cluster scores with the counts of live posts, so nothing that was removed or made private shows in a
score.
"""

import random
from dataclasses import replace

import pytest

from tagrec_es import Post, Recommender
from tagrec_es.schema.retrieval import CommonTags, TagStatistics
from tests.servers import Api
from tests.stores.site import NOW, answers_to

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


@pytest.mark.parametrize("shards", [1, 3])
def test_counts_and_completions_follow_every_kind_of_write(cluster_url, namespace, shards):
    chance, tags = (
        random.Random(0),
        [f"{start}{n}" for n in range(25) for start in ("py", "Pyt", "pytest", "go")],
    )
    weights = [1 / (rank + 1) for rank in range(len(tags))]

    def new_post(number):
        chosen = chance.choices(tags, weights, k=chance.randint(1, 4))
        return Post(f"user-{number % 9}", f"item-{number}", chosen, chosen[0], time=number)

    def completions(recommender):
        asked = [
            CommonTags("user-1", prefix, limit) for prefix in ("", "p", "pyt", "pyte") for limit in (3, 30)
        ]
        found = [(list(counts.public.items()), counts.own) for counts in answers_to(recommender, asked)]
        return found, suggestions(recommender, ["py0", "pyt1 go0"])

    first, edited = list(map(new_post, range(400))), list(map(new_post, range(380, 420)))
    writes = [
        lambda recommender: recommender.add(first),
        lambda recommender: recommender.add(edited),
        lambda recommender: [recommender.remove(f"user-{n % 9}", f"item-{n}") for n in range(5)],
        lambda recommender: recommender.add(
            replace(post, private=True) for post in list(recommender.posts("user-2"))
        ),
        lambda recommender: recommender.add(Post(f"new-{n}", "x", ["old Pytea"], time=n) for n in range(90)),
        lambda recommender: [recommender.remove(f"new-{n}", "x") for n in range(3)],
        lambda recommender: recommender.add(replace(post, tags=["go0"]) for post in first[:300]),
        lambda recommender: recommender.forget("user-3"),
    ]
    with (
        Recommender(cluster_url, namespace=namespace, settings={"shards": shards}) as cluster,
        Recommender(":memory:") as embedded,
    ):
        for write in writes:
            assert write(cluster) == write(embedded)
            assert completions(cluster) == completions(embedded)


@pytest.mark.parametrize("shards", [1, 3])
def test_spellings_are_counted_as_on_the_embedded_store(cluster_url, namespace, shards):
    chance, stems = random.Random(0), ["blog", "map", "jam", "unused", *WORDS]
    tags = ["blog", "map", "Blog", "blogs", "other", "maps", "blogging", "jam", "MAP", "Jams"]
    with (
        Recommender(cluster_url, namespace=namespace, settings={"shards": shards}) as cluster,
        Recommender(":memory:") as embedded,
    ):
        for step, in_use in enumerate([tags[:2], tags[:4], tags[:1] * 40 + tags, tags[3:]]):
            posts = [
                Post(
                    f"user-{n % 5}",
                    str(n),
                    chance.choices(in_use, k=3),
                    chance.choice(tags),
                    private=n % 7 == 0,
                )
                for n in range(50 * step, 50 * step + 200 - 40 * step)
            ]
            for recommender in (cluster, embedded):
                recommender.add(posts)
            [expected] = answers_to(embedded, [TagStatistics("user-1", stems)])
            for _ in range(2):
                assert answers_to(cluster, [TagStatistics("user-1", stems)]) == [expected]


def test_no_write_or_suggestion_builds_global_ordinals(elasticsearch_store, namespace):
    with Recommender(elasticsearch_store, namespace=namespace) as recommender:
        for posts in (generated(200), generated(50)):
            recommender.add(posts)
            for options in ({}, {"prefix": "t"}, {"min_users": 2}, {"method": "star"}):
                assert recommender.suggest_tags(user="user-1", title="w1 w2", **options)
    stats = Api(elasticsearch_store).request("GET", f"/{namespace}/_stats/fielddata?fielddata_fields=*")
    assert not stats["_all"]["total"]["fielddata"].get("fields")
