from dataclasses import replace

import numpy as np
import pytest

from tagrec_es import InputError, Post, Recommender, items
from tagrec_es.evaluation import evaluate_items, evaluate_tags, html_report, tags
from tagrec_es.evaluation.scratch import NAMESPACE_PREFIX
from tagrec_es.tags import TagScores
from tagrec_es.training import metrics, splits
from tests.evaluation import generated
from tests.servers import Api

POSTS = generated.posts()
BOTH = pytest.mark.parametrize("evaluate", [evaluate_tags, evaluate_items])


def lists_of(evaluation):
    return {
        name: [(answer.listed, answer.scores) for answer in answers]
        for name, answers in evaluation.answers.items()
    }


def test_tag_answers_are_those_that_a_site_would_get():
    train, test = splits.newest_tagged(POSTS)
    evaluation = evaluate_tags(POSTS)
    assert list(evaluation.methods) == [*tags.METHODS, "default"]
    with Recommender(":memory:") as site:
        site.add(train)
        for name, result in evaluation.methods.items():
            method = None if name == "default" else name
            served = [
                site.suggest_tags(
                    user=post.user, item=post.item, title=post.title, now=post.time, method=method
                )
                for post in test
            ]
            listed = [[suggestion.tag for suggestion in suggestions] for suggestions in served]
            assert [answer.listed for answer in evaluation.answers[name]] == listed
            pairs = list(zip(listed, (post.tags for post in test), strict=True))
            assert result.curves["F1"] == pytest.approx([metrics.challenge_f1(pairs, k) for k in range(1, 6)])
    assert evaluation.methods["star"].metrics["F1"].low > evaluation.methods["popular"].metrics["F1"].high


def short(query):
    """Score three tags, and show only the first unless the list is filled."""
    return TagScores({"none": 3, "tea": 2, "nothing": 1}, length=lambda scores: 1)


def test_filled_lists_are_scored_at_a_fixed_length():
    posts = [Post("ada", f"i{time}", ["tea", "pot"], time=time) for time in range(5)]
    cut, filled = (evaluate_tags(posts, methods=[short], k=4, fill=fill) for fill in (False, True))
    assert cut.answers["short"][0].listed == ["none"]
    assert filled.answers["short"][0].listed == ["none", "tea", "nothing"]
    gain = 1 / np.log2(3)
    assert {name: found.value for name, found in filled.methods["short"].metrics.items()} == pytest.approx(
        {"F1": 1 / 3, "precision": 1 / 4, "recall": 1 / 2, "MRR": 1 / 2, "nDCG": gain / (1 + gain)}
    )
    assert list(cut.methods["short"].metrics) == ["F1", "precision", "recall"]
    assert filled.as_json().keys() - cut.as_json().keys() == {"fill"}
    assert ("divides by k" in html_report(cut), "divides by k" in html_report(filled)) == (False, True)


@pytest.mark.parametrize("k", [1, 10])
def test_k_is_the_length_of_the_lists_and_of_the_curves(k):
    evaluation = evaluate_tags(POSTS, methods=["popular"], k=k)
    assert {len(answer.listed) for answer in evaluation.answers["popular"]} == {k}
    assert len(evaluation.methods["popular"].curves["F1"]) == evaluation.length == k
    assert f"F1@{k}" in html_report(evaluation)


@pytest.mark.parametrize("options", [{"k": 0}, {"k": 51}, {"k": 2.5}, {"fill": "yes"}])
def test_a_bad_length_is_named(options):
    with pytest.raises(InputError, match=f"^{next(iter(options))} "):
        evaluate_tags(POSTS, **options)


@pytest.mark.parametrize(
    ("protocol", "split"), [("per-user", splits.newest_of_each_user), ("time-cut", splits.newest_of_all)]
)
def test_item_answers_are_those_that_a_site_would_get(protocol, split):
    train, test = split(POSTS)
    evaluation = evaluate_items(POSTS, protocol=protocol)
    assert list(evaluation.methods) == [*items.METHODS, "default"]
    with Recommender(":memory:") as site:
        site.add(train)
        for name, answers in evaluation.answers.items():
            for answer, (user, posts) in zip(answers, splits.by_user(test).items(), strict=True):
                method = None if name == "default" else name
                served = site.recommend_items(user, limit=20, method=method, now=posts[0].time)
                assert answer.listed == [result.item for result in served]
                assert answer.scores == [result.score for result in served]
                assert answer.expected == [post.item for post in posts]


@pytest.mark.parametrize("protocol", tags.PROTOCOLS)
def test_changing_a_test_posts_tags_cannot_change_the_answer_for_it(protocol):
    test = tags.PROTOCOLS[protocol].split(POSTS).test
    middle = len(test) // 2
    changed = [replace(post, tags=["garden", "leaked"]) if post in test[middle:] else post for post in POSTS]
    before, after = (lists_of(evaluate_tags(posts, protocol=protocol)) for posts in (POSTS, changed))
    # A replay stores each post once it is answered, so only the answers after that one may move.
    fixed = middle + 1 if protocol == "replay" else len(test)
    assert {name: lists[:fixed] for name, lists in after.items()} == {
        name: lists[:fixed] for name, lists in before.items()
    }
    assert (after == before) == (protocol != "replay")


@pytest.mark.parametrize("protocol", ["per-user", "time-cut"])
def test_changing_the_test_posts_cannot_change_the_items_listed(protocol):
    test = set((splits.newest_of_each_user if protocol == "per-user" else splits.newest_of_all)(POSTS).test)
    changed = [
        replace(post, item=post.item + "!", tags=["leaked"]) if post in test else post for post in POSTS
    ]
    assert lists_of(evaluate_items(changed, protocol=protocol)) == lists_of(
        evaluate_items(POSTS, protocol=protocol)
    )


@BOTH
def test_training_sees_the_stored_posts_only(evaluate):
    evaluation = evaluate(POSTS, methods=["default"], train=True)
    assert evaluation.training.posts == evaluation.train_posts < len(POSTS)
    assert evaluate(POSTS, methods=["popular"]).training is None


def test_a_repeated_post_is_not_both_stored_and_tested():
    posts = [Post("ada", f"i{time}", ["old"], "words", time=time) for time in range(4)]
    repeated = [Post("ada", "again", ["answer"], "words", time=time) for time in (-1, 9)]
    [answer] = evaluate_tags(repeated + posts, methods=["star"]).answers["star"]
    assert (answer.expected, answer.listed) == (("answer",), ["old"])


def test_a_replay_learns_from_each_answered_post():
    posts = [Post("ada", f"i{time}", ["old"], time=time) for time in range(8)]
    posts += [Post("bo", f"i{time}", ["new"], time=time) for time in (8, 9)]
    frozen, replay = (evaluate_tags(posts, methods=["bll"], protocol=name) for name in ("frozen", "replay"))
    assert [(answer.history, answer.listed) for answer in frozen.answers["bll"]] == [(0, []), (0, [])]
    assert [(answer.history, answer.listed) for answer in replay.answers["bll"]] == [(0, []), (1, ["new"])]


def test_private_posts_and_tags_stay_private_in_the_scratch_store():
    posts = [Post("ada", f"i{time}", ["secret"], "tea", time=time, private=True) for time in range(7)]
    posts += [Post("ada", "open", ["tea", "secret"], "tea", time=7, private_tags=["secret"])]
    posts += [Post(user, "new", ["secret"], "tea", time=8, private=True) for user in ("ada", "bo")]
    for name, (_, bo) in evaluate_tags(posts, protocol="replay").answers.items():
        assert "secret" not in bo.listed, name
    assert "secret" in evaluate_tags(posts, methods=["star"]).answers["star"][0].listed


def test_where_all_is_private_no_item_is_listed():
    found = evaluate_items([replace(post, private=True) for post in POSTS]).methods
    assert {(result.coverage, result.diversity) for result in found.values()} == {(0, None)}


def test_diversity_is_that_of_the_stored_tags():
    posts = [Post("ada", f"i{time}", time=time) for time in range(5)]
    posts += [Post("bo", "x", ["a", "b"]), Post("bo", "y", ["a"])]
    assert evaluate_items(posts, methods=["popular"]).methods["popular"].diversity == pytest.approx(
        1 - 0.5**0.5
    )


def test_the_clock_decides_nothing_for_undated_posts():
    moments = set()

    def watch(query):
        moments.add(query.now)
        return TagScores({"tea": 1})

    evaluation = evaluate_tags([replace(post, time=None) for post in POSTS], methods=[watch])
    assert moments == {0}
    assert evaluation.methods["watch"].coverage == 1


def test_a_method_of_ones_own_runs_beside_ours():
    def nothing(query):
        return items.Scores(np.zeros(0, int), np.zeros(0))

    found = evaluate_items(POSTS, methods={"mine": nothing, "theirs": "cirtt"}).methods
    assert (found["mine"].coverage, found["mine"].diversity) == (0, None)
    assert found["mine"].gap.value == -found["theirs"].metrics["nDCG"].value < 0


@BOTH
def test_a_store_is_evaluated_with_its_settings_and_left_as_it_was(evaluate, store, namespace):
    settings, method = {"gamma": 0.9, "neighbours": 1}, ["star" if evaluate is evaluate_tags else "cirtt"]
    with Recommender(store, namespace=namespace) as site:
        site.add(POSTS)
        site.save_settings(**settings)
        found = evaluate(site, methods=method)
        assert set(site.posts()) == set(POSTS)
    assert found == evaluate(POSTS, methods=method, settings=settings)
    assert found.methods != evaluate(POSTS, methods=method).methods


@BOTH
def test_a_scratch_namespace_gives_the_same_figures_and_is_deleted(evaluate, cluster_url):
    api, during = Api(cluster_url), set()
    before = set(api.indices(NAMESPACE_PREFIX))
    method = "bll" if evaluate is evaluate_tags else "cirtt"
    found = evaluate(
        POSTS,
        methods=[method],
        scratch=cluster_url,
        progress=lambda *_: during.update(api.indices(NAMESPACE_PREFIX)),
    )
    assert found.methods == evaluate(POSTS, methods=[method]).methods
    assert during - before
    assert set(api.indices(NAMESPACE_PREFIX)) == before


def test_a_scratch_namespace_is_deleted_after_an_interruption(cluster_url):
    def interrupt(query):
        raise KeyboardInterrupt

    before = Api(cluster_url).indices(NAMESPACE_PREFIX)
    with pytest.raises(KeyboardInterrupt):
        evaluate_items(POSTS, methods=[interrupt], scratch=cluster_url)
    assert Api(cluster_url).indices(NAMESPACE_PREFIX) == before


@BOTH
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": ["magic"]}, "unknown method 'magic': choose from popular, .*default"),
        ({"methods": "popular"}, "must be a list"),
        ({"methods": []}, "is empty"),
        ({"methods": [lambda query: 1, lambda query: 2]}, "two methods are called"),
        ({"protocol": "random"}, "unknown protocol"),
        ({"selection": {"sample_users": 1}}, "must be a Selection"),
        ({"settings": {"alpha": 2}}, "alpha"),
        ({"scratch": "posts.db"}, "cluster's URL"),
        ({"train": "yes"}, "True or False"),
        ({"source": POSTS[:4]}, "too few posts"),
        ({"source": []}, "too few posts"),
    ],
)
def test_bad_input_is_named(evaluate, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(**{"source": POSTS} | options)
