"""The snapshot's counts of tags equal a plain count of the posts, after any change."""

import random
from collections import defaultdict

import pytest

from tagrec_es import Post, Recommender
from tagrec_es.post import tag_key
from tagrec_es.schema.retrieval import CommonTags, TagCount, TagStatistics
from tests.stores.site import answers_to

TAGS = ["map", "Map", "maps", "mapping", "old maps", "jam", "Jams", "café"]
STEMS = ["map", "jam", "cafe", "unused"]


def random_post(chance):
    tags = chance.sample(TAGS, chance.randint(0, 3))
    return Post(
        f"user-{chance.randrange(4)}",
        str(chance.randrange(8)),
        tags,
        chance.choice(["a map", "toast"]),
        private=chance.random() < 0.2,
        private_tags=[tag for tag in tags if chance.random() < 0.2],
    )


def counted(posts):
    """Return the public count of each spelling."""
    uses = defaultdict(list)
    for post in posts:
        for tag in () if post.private else post.public_tags:
            uses[tag].append(post)
    return {
        tag: TagCount(
            len(some),
            sum(post.title == "a map" and tag.lower().startswith("map") for post in some),
            len({post.user for post in some}),
        )
        for tag, some in uses.items()
    }


@pytest.mark.parametrize("seed", range(3))
def test_the_counts_follow_every_change(seed):
    chance = random.Random(seed)
    with Recommender(":memory:") as rec:
        rec.add([random_post(chance) for _ in range(10)])
        for _ in range(80):
            post = random_post(chance)
            rec.add([post]) if chance.random() < 0.7 else rec.remove(post.user, post.item)
            expected = counted(rec.posts())
            usage, common = answers_to(rec, [TagStatistics(None, STEMS), CommonTags(None, "ma", 2)])
            found = {tag: count for of_stem in usage.public.values() for tag, count in of_stem.items()}
            assert found == {tag: count for tag, count in expected.items() if tag != "old maps"}
            posts = defaultdict(int)
            for tag, count in expected.items():
                posts[tag_key(tag)] += count.posts
            matching = sorted((-count, key) for key, count in posts.items() if "ma" in key)
            assert list(common.public.items()) == [(key, -count) for count, key in matching[:2]]
