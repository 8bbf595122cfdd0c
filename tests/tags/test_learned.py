"""The default tag method's parts, and its training."""

import re
from dataclasses import replace

import numpy as np
import pytest

from tagrec_es import Post, Recommender, Settings
from tagrec_es.schema.records import PostRecord
from tagrec_es.tags.learned.length import best_length
from tagrec_es.tags.learned.votes import Votes
from tagrec_es.training import tag_ranker as training
from tagrec_es.training.tag_examples import replay
from tests.stores import site


def contrary_site(count=300):
    """Each user takes their three tags in turn, so the one used last is never right."""
    return [
        Post(f"user-{n % 10}", f"item-{n}", [f"topic{n % 10}{'abc'[n // 10 % 3]}"], "A note", time=n * 9e4)
        for n in range(count)
    ]


def quietly(*_):
    pass


@pytest.mark.parametrize(
    ("chances", "length"),
    [([0.95, 0.1, 0.05], 1), ([0.9, 0.8, 0.7, 0.1], 3), ([0.1, 0.1, 0.1], 3), ([], 0)],
)
def test_as_many_tags_as_are_likely_right(chances, length):
    assert best_length(chances, sum(chances)) == length


def test_votes_worked_out_by_hand():
    numbers = {}
    votes = Votes(
        [PostRecord(0, 0, 0, 0.0, tags, 0, "") for tags in (("a", "b"), ("a",), ("c", "a"))], numbers
    )
    weights = np.array([4.0, 3.0, 1.0])
    assert list(numbers) == ["a", "b", "c"]
    assert votes.share(weights).tolist() == [1, 0.5, 0.125, 0]
    assert votes.totals(np.array([weights, [0, 0, 1]])).tolist() == [[8, 4, 1, 0], [1, 0, 1, 0]]
    assert votes.at_first(weights, -1).tolist() == [4, 4, 1, -1]
    assert votes.company(np.array([0, 1.0, 0, 0])) == pytest.approx([0.5, 0, 0, 0])
    assert votes.agreement() == 6 / 10


def test_no_example_sees_its_own_answer_or_a_later_post():
    posts = contrary_site(60)
    changed = [*posts[:50], *(replace(post, tags=("other",)) for post in posts[50:])]
    before, after = (
        [
            each
            for each in replay(some, 40, Settings(), quietly)
            if each.position <= 30 and each.kind != "varied"
        ]
        for some in (posts, changed)
    )
    assert len(before) == 62
    for one, other in zip(before, after, strict=True):
        assert np.array_equal(one.features, other.features)


def test_training_learns_the_site_and_other_processes_pick_it_up(store, namespace):
    asked = {"user": "user-3", "title": "A note", "now": 303 * 9e4}
    with Recommender(store, namespace=namespace) as rec, Recommender(store, namespace=namespace) as other:
        rec.add(contrary_site())
        untrained, stages = other.suggest_tags(**asked), set()
        report = rec.train(progress=lambda stage, *_: stages.add(stage))
        assert (report.posts, report.tags.kept, "Replaying posts" in stages) == (300, True, True)
        assert "the new ranker is now in use" in str(report)
        trained = rec.suggest_tags(**asked)
        assert trained[0].tag == "topic3a" != untrained[0].tag
        site.eventually(lambda: other.suggest_tags(**asked) == trained)
        assert other.status().tag_ranker == "trained"


def test_a_ranker_that_is_no_better_is_not_kept():
    with Recommender(":memory:") as rec:
        rec.add(replace(post, tags=("always",)) for post in contrary_site())
        report = rec.train().tags
        assert (report.before, report.after, rec.status().tag_ranker) == (1, 1, "shipped")
        assert "the current ranker stays" in str(report)


def test_private_posts_and_tags_teach_nothing_and_a_ranker_holds_no_word(tmp_path):
    posts = contrary_site()
    secretive = [replace(post, tags=(*post.tags, "secret"), private_tags=("secret",)) for post in posts]
    hidden = [replace(post, user="spy", private=True) for post in posts]
    texts = []
    for some in (posts, secretive + hidden):
        with Recommender(":memory:") as rec:
            rec.add(some)
            rec.train()
            texts.append(rec._current().tag_model.text)
    assert texts[0] == texts[1] != training.shipped().text
    assert not re.search(r"topic\d|user-|item-", texts[0])


def test_too_few_public_posts_leave_the_shipped_ranker():
    with Recommender(":memory:") as rec:
        assert not rec.train().tags.kept
        rec.add(replace(post, private=number > 20) for number, post in enumerate(contrary_site()))
        assert "too few public posts" in str(rec.train().tags)
        assert rec.status().tag_ranker == "shipped"


def test_a_second_training_is_not_judged_on_what_the_first_has_seen():
    with Recommender(":memory:") as rec:
        rec.add(contrary_site())
        first, second = rec.train().tags, rec.train().tags
        assert (first.kept, second.kept) == (True, False)
        assert second.before == second.after == first.after
