"""However a store came to hold its posts, it answers as one that was built from them afresh."""

import random
from dataclasses import replace

import pytest
from tagrec_es.stores.evidence import Lookup

from tagrec_es import Post, Recommender
from tests.stores.site import NOW, TOPICS, eventually, in_order

USERS = ["ada", "bob", "cy", "di", "eve"]
ITEMS = [f"https://example.org/{number}" for number in range(12)]
WORDS = TOPICS["search"] + TOPICS["baking"]
TAGS = ["Python", "python", "C", "C++", "web", "diary"]


class Machine:
    """Does each step to a recommender and to `model`, a plain dictionary."""

    def __init__(self, store, namespace, seed):
        self.open = lambda: Recommender(store, namespace=namespace)
        self.recommender = self.open()
        self.chance = random.Random(seed)
        self.model = {}

    def step(self):
        steps = {
            self.add: 6,
            self.edit: 4,
            self.turn_private: 4,
            self.remove: 3,
            self.remove_item: 1,
            self.forget: 1,
            self.reopen: 1,
            self.reindex: 0.5,
        }
        [chosen] = self.chance.choices(list(steps), list(steps.values())) if self.model else [self.add]
        chosen()
        return chosen.__name__

    def add(self, most=6):
        pick = self.chance.choice
        self._put([self._post(pick(USERS), pick(ITEMS)) for _ in range(self.chance.randint(most // 2, most))])

    def edit(self):
        self._put([self._post(*self._any())])

    def turn_private(self):
        before = self.model[self._any()]
        self._put([replace(before, private=not before.private)])

    def remove(self):
        key = self._any()
        assert self.recommender.remove(*key) == self._drop(lambda each: each == key)

    def remove_item(self):
        _, item = self._any()
        assert self.recommender.remove_item(item) == self._drop(lambda each: each[1] == item)

    def forget(self):
        user, _ = self._any()
        assert self.recommender.forget(user) == self._drop(lambda each: each[0] == user)

    def reopen(self):
        self.recommender.close()
        self.recommender = self.open()

    def reindex(self):
        assert self.recommender.reindex() == len(self.model)

    def _any(self):
        return self.chance.choice(list(self.model))

    def _post(self, user, item):
        chance = self.chance
        tags = chance.sample(TAGS[chance.randrange(2) :: 2] + TAGS[4:5], chance.randint(0, 2))
        return Post(
            user,
            item,
            tags,
            title=" ".join(chance.choices(WORDS, k=chance.randint(0, 6))),
            time=chance.choice([None, NOW - 86_400, NOW - chance.randrange(10**7)]),
            private=chance.random() < 0.2,
            private_tags=[tag for tag in tags if chance.random() < 0.2],
        )

    def _put(self, posts):
        new = {(post.user, post.item): post for post in posts}
        assert self.recommender.add(posts).added == len(new.keys() - self.model.keys())
        self.model |= new

    def _drop(self, doomed):
        return len([self.model.pop(key) for key in list(self.model) if doomed(key)])


def view(recommender, user, terms):
    """Everything but the community's scores, in which a cluster counts deleted posts for a while."""
    items = [
        recommender.recommend_items(user, method="cirtt", now=NOW),
        recommender.recommend_items(user, now=NOW),
        recommender.similar_items(ITEMS[0], user=user, now=NOW),
    ]
    [evidence] = recommender._store.gather([Lookup(user, terms, community=100, personal=100)])
    return {
        "posts": in_order(recommender.posts()),
        "hits": {hit.record for hit in evidence.community},
        "personal": [(hit.record, pytest.approx(hit.score)) for hit in evidence.personal],
        "items": [[(e.item, e.title, pytest.approx(e.score), e.reasons) for e in each] for each in items],
    }


@pytest.mark.parametrize("seed", [1, 2])
def test_a_store_answers_as_if_built_afresh(store, namespace, seed):
    machine, history, found = Machine(store, namespace, seed), [], set()
    machine.add(most=50)
    with Recommender(store, namespace=namespace) as onlooker:
        for step in range(40):
            history.append(machine.step())
            user = machine.chance.choice(USERS)
            with Recommender(":memory:") as fresh:
                fresh.add(machine.model.values())
                words = fresh._current().analyzer.terms(machine.chance.sample(WORDS, 3))
                terms = dict.fromkeys(words, 1.0)
                expected = view(fresh, user, terms)
            assert view(machine.recommender, user, terms) == expected, history
            found |= {part for part, value in expected.items() if any(value)}
            if step % 10 == 9:
                eventually(lambda: view(onlooker, user, terms) == expected)  # noqa: B023
    machine.recommender.close()
    assert found == set(expected)
