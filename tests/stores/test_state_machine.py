"""However a store came to hold its posts, it answers as one that was built from them afresh.

Two recommenders take turns at random steps, among them backlogs, late requests, restores and privacy edits.
"""

import random
import shutil
from contextlib import ExitStack
from dataclasses import replace

import pytest

from tagrec_es import Post, Recommender
from tagrec_es.post import ImportedPost, field_values, with_privacy_of
from tests.servers import Api
from tests.stores.site import NOW, TOPICS, Backup, abandoned_request, eventually, in_order

USERS = ["ada", "bob", "cy", "di", "eve"]
ITEMS = [f"https://example.org/{number}" for number in range(12)]
WORDS = TOPICS["search"] + TOPICS["baking"]
TAGS = ["Python", "python", "C", "C++", "web", "diary"]


def key_of(post):
    return post.user, post.item


class Machine:
    """Applies each step to one of two recommenders, and to `model`, which is a plain dictionary."""

    def __init__(self, store, namespace, seed, cleanup):
        self.store, self.namespace, self.cleanup = store, namespace, cleanup
        self.recommender, self.other = self._open(), self._open()
        self.chance = random.Random(seed)
        self.model = {}
        self.backup = None
        self._user = None
        """If this is set, steps choose only among this user's posts."""
        self.late_request = None
        self.late_posts = {}
        """The posts of the late request that no later step has overridden."""

    def steps(self, count):
        """Run `count` steps, with every kind among them, and yield the name of each."""
        changes = [self.add, self.edit, self.import_file, self.toggle_privacy, self.hide_tag, self.remove]
        changes += [self.remove_item, self.forget]
        others = [
            self.backlog,
            self.backlog,
            self.reopen,
            self.reindex,
            *[self.late_write] * 6,
            *[self.restore] * 2,
        ]
        planned = changes + others + self.chance.choices(changes, k=count - len(changes + others))
        for step in self.chance.sample(planned, count):
            if self.chance.random() < 0.5:
                self.recommender, self.other = self.other, self.recommender
            if len(self.model) < 15:
                self.add(most=30)
            step()
            yield step.__name__

    def add(self, most=6):
        self._put(self._new_posts(self.chance.randint(most // 2, most)))

    def edit(self):
        self._put([self._post(*self._any_key())])

    def import_file(self):
        post = self._post(*self._any_key())
        self.recommender.add([ImportedPost(*field_values(post))])
        self._record([with_privacy_of(post, self.model[key_of(post)])])

    def toggle_privacy(self):
        before = self.model[self._any_key()]
        self._put([replace(before, private=not before.private)])

    def hide_tag(self):
        before = self.model[self._any_key()]
        self._put([replace(before, private_tags=before.tags[:1])])

    def remove(self):
        key = self._any_key()
        assert self.recommender.remove(*key) == self._drop(lambda other: other == key)

    def remove_item(self):
        _, item = self._any_key()
        assert self.recommender.remove_item(item) == self._drop(lambda key: key[1] == item)

    def forget(self):
        user, _ = self._any_key()
        assert self.recommender.forget(user) == self._drop(lambda key: key[0] == user)

    def backlog(self):
        """Tag a user's backlog, while the other recommender changes their posts after each proposal."""
        user, _ = self._any_key()
        self._put(
            [
                replace(self._post(user, item), tags=(), private_tags=())
                for item in self.chance.sample(ITEMS, 4)
            ]
        )
        tagger = self.recommender

        def interfere(*_):
            if any(key[0] == user for key in self.model):
                self.recommender, self._user = self.other, user
                self.chance.choice([self.edit, self.toggle_privacy, self.remove, self.remove, self.forget])()
                self.recommender, self._user = tagger, None

        proposals = tagger.tag_backlog(user, apply=True, min_score=0, progress=interfere)
        for proposal in proposals:
            unchanged = self.model.get(key_of(proposal.post)) == proposal.post
            assert proposal.stored == (unchanged and bool(proposal.tags))
        stored = (
            {key_of(post): post for post in tagger.posts(user)} if any(p.stored for p in proposals) else {}
        )
        for proposal in (proposal for proposal in proposals if proposal.stored):
            tagged = stored[key_of(proposal.post)]
            assert replace(tagged, tags=(), private_tags=()) == proposal.post
            assert tagged.tags == tuple(suggestion.tag for suggestion in proposal.tags)
            self._record([tagged])

    def late_write(self):
        """Abandon a request, or let the abandoned one arrive. The embedded store has no requests."""
        if "://" not in self.store:
            return
        if self.late_request is None:
            posts = [replace(post, text="late") for post in self._new_posts(25)]
            posts = [
                post
                for post in {key_of(post): post for post in posts}.values()
                if post not in self.model.values()
            ]
            self.late_request = abandoned_request(
                self.store, self.namespace, lambda writer: writer.add(posts)
            )
            self.late_posts = {key_of(post): post for post in posts}
        else:
            self.late_request.forward()
            Api(self.store).request("POST", f"/{self.namespace}/_refresh")
            self.model |= self.late_posts
            self.late_request, self.late_posts = None, {}

    def restore(self):
        """Take a backup, or go back to the one that was taken."""
        if self.backup is None:
            if "://" in self.store:
                restore = self.cleanup.enter_context(Backup(self.store, self.namespace)).restore
            else:
                copy = shutil.copyfile(self.store, f"{self.store}.backup")
                restore = lambda: shutil.copyfile(copy, self.store)  # noqa: E731
            self.backup = restore, dict(self.model)
        else:
            restore, self.model = self.backup
            restore()
            self.late_request, self.late_posts = None, {}

    def reopen(self):
        self.recommender.close()
        self.recommender = self._open()

    def reindex(self):
        assert self.recommender.reindex() == len(self.model)
        self.late_posts = {}  # The index that it was sent to is gone.

    def _open(self):
        return self.cleanup.enter_context(Recommender(self.store, namespace=self.namespace))

    def _any_key(self):
        return self.chance.choice([key for key in self.model if self._user in (None, key[0])])

    def _new_posts(self, count):
        return [self._post(self.chance.choice(USERS), self.chance.choice(ITEMS)) for _ in range(count)]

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
        assert self.recommender.add(posts).added == len(set(map(key_of, posts)) - self.model.keys())
        self._record(posts)

    def _record(self, posts):
        for post in posts:
            self.model[key_of(post)] = post
            self.late_posts.pop(key_of(post), None)

    def _drop(self, is_doomed):
        self.late_posts = {key: post for key, post in self.late_posts.items() if not is_doomed(key)}
        return len([self.model.pop(key) for key in list(self.model) if is_doomed(key)])


def view(recommender, user, title):
    """Return everything that a user can be shown."""
    tags = [
        recommender.suggest_tags(user=user, title=title, method=method, now=NOW) for method in ("star", None)
    ]
    items = [
        recommender.recommend_items(user, method="cirtt", now=NOW),
        recommender.recommend_items(user, now=NOW),
        recommender.similar_items(ITEMS[0], user=user, now=NOW),
    ]
    return {
        "posts": in_order(recommender.posts()),
        "tags": [[replace(found, score=pytest.approx(found.score)) for found in listed] for listed in tags],
        "items": [[replace(found, score=pytest.approx(found.score)) for found in listed] for listed in items],
    }


@pytest.mark.parametrize("seed", [1, 2])
def test_a_store_answers_as_if_built_afresh(store, namespace, seed, monkeypatch):
    for module in ("index", "matches"):  # Each process then learns of the other's writes sooner.
        monkeypatch.setattr(f"tagrec_es.stores.cluster.search.{module}.FRESH", 0.1)
    monkeypatch.setattr("tagrec_es.stores.cluster.search.feed._POLL_SECONDS", 0.1)
    history, nonempty = [], set()
    with ExitStack() as cleanup:
        machine = Machine(store, namespace, seed, cleanup)
        for step in machine.steps(36):
            history.append(step)
            asked = machine.chance.choice(USERS), " ".join(machine.chance.sample(WORDS, 3))
            stored = in_order(machine.recommender.posts())
            assert stored == in_order(machine.model.values()), history
            with Recommender(":memory:") as fresh:
                fresh.add(stored)  # These carry their order of arrival.
                expected = view(fresh, *asked)
            for recommender in (machine.recommender, machine.other):
                eventually(lambda: view(recommender, *asked) == expected, seconds=15)  # noqa: B023
            nonempty |= {part for part, value in expected.items() if any(value)}
    assert nonempty == set(expected)
