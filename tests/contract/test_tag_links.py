"""A link gives the same evidence for tags in `url` as it does in `item`."""

from dataclasses import replace

from tagrec_es import Post

LINKS = [
    Post("ada", "https://bread.example/rye/1", ["baking", "rye"], "First loaf", time=1),
    Post("bo", "https://bread.example/oven", ["baking"], "Second loaf", time=2),
    Post("cy", "https://sea.example/knots", ["sailing", "knots"], "Ropes", time=3),
    Post("di", "https://bread.example/rye/1", ["secret"], "First loaf", time=4, private=True),
]


def test_a_site_with_its_own_ids_gets_the_same_suggestions_and_reasons(open_recommender):
    by_link, by_key = open_recommender("-link"), open_recommender("-key")
    by_link.add(LINKS)
    by_key.add(replace(post, item=str(key), url=post.item) for key, post in enumerate(LINKS))
    kinds = set()
    for link in (LINKS[0].item, "https://bread.example/new", "https://other.example/knots"):
        for method in (None, "bll"):
            expected = by_link.suggest_tags(item=link, method=method, now=9)
            assert by_key.suggest_tags(item="99", url=link, method=method, now=9) == expected
            assert by_key.suggest_tags(url=link, method=method, now=9) == expected
            assert by_key.suggest_tags_many([Post("ed", "99", url=link, time=9)], method=method) == [expected]
            kinds |= {reason.kind for found in expected for reason in found.reasons}
    assert kinds >= {"same-item", "same-site", "in-link"}
