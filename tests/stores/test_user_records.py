"""A user's remembered posts, topped up after each write, answer as those of a new process do."""

from dataclasses import replace

from tagrec_es import Recommender
from tests.stores.site import NOW, post, posts


def test_a_remembered_user_is_as_a_freshly_read_one_after_every_kind_of_write(store, namespace):
    mine = [replace(post(23 * turn), user="ada") for turn in range(115)]
    steps = {
        "a later post": lambda: rec.add(mine[110:111]),
        "an earlier, private one": lambda: rec.add([replace(mine[111], time=None, private=True)]),
        "an edit beside a new one": lambda: rec.add([replace(mine[109], tags=["tide"]), mine[112]]),
        "a removal beside two": lambda: (rec.remove("ada", mine[108].item), rec.add(mine[113:])),
    }

    def answers(recommender):
        found = (recommender.recommend_items("ada", method=method, now=NOW) for method in ("cirtt", None))
        return [
            [(result.item, round(result.score, 6), result.reasons) for result in listed] for listed in found
        ]

    with Recommender(store, namespace=namespace) as rec:
        rec.add(posts(3_000)[::3] + mine[:110])
        for name, step in steps.items():
            before = answers(rec)
            step()
            with Recommender(store, namespace=namespace) as fresh:
                assert before != answers(rec) == answers(fresh), name
