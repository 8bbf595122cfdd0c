from dataclasses import replace

import pytest

from tagrec_es import InputError
from tagrec_es.evaluation import evaluate_items, evaluate_tags, tune_items, tune_tags
from tagrec_es.evaluation.tuning import coordinate_ascent
from tagrec_es.training import splits
from tests.evaluation import generated

POSTS = generated.posts()
TASKS = pytest.mark.parametrize(
    ("tune", "evaluate", "split"),
    [
        (tune_tags, evaluate_tags, splits.newest_tagged),
        (tune_items, evaluate_items, splits.newest_of_each_user),
    ],
)
POOR = {"gamma": 0.95, "neighbours": 1}


def test_coordinate_ascent_repeats_until_nothing_changes_and_keeps_a_tie():
    heights = {(0, 0): 1, (0, 1): 2, (2, 1): 3, (2, 2): 4}
    grid = dict.fromkeys("xyz", (0, 1, 2))
    top = coordinate_ascent(
        {"x": 0, "y": 0, "z": 0.5}, grid, lambda point: heights.get((point["x"], point["y"]), 0)
    )
    assert top == {"x": 2, "y": 2, "z": 0.5}


@TASKS
def test_the_figures_are_those_that_evaluate_gives(tune, evaluate, split):
    tuning = tune(POSTS, settings=POOR)
    for trial in (tuning.current, tuning.tuned):
        for posts, figure in ((split(POSTS).train, trial.validation), (POSTS, trial.later)):
            result = evaluate(posts, methods=[tuning.method], settings=trial.settings).methods[tuning.method]
            assert next(iter(result.metrics.values())).value == pytest.approx(figure)
    assert tuning.gain.value == pytest.approx(tuning.tuned.later - tuning.current.later)
    assert 0 < tuning.gain.low < tuning.gain.value < tuning.gain.high


@TASKS
def test_the_search_never_sees_the_later_posts(tune, evaluate, split):
    later = set(split(POSTS).test)
    changed = [
        replace(post, item=post.item + "!", tags=["leaked"]) if post in later else post for post in POSTS
    ]
    assert tune(changed).tuned == replace(tune(POSTS).tuned, later=0)


def test_tuning_runs_on_a_cluster(cluster_url):
    tuning = tune_tags(POSTS, settings=POOR, scratch=cluster_url)
    assert tuning.tuned.settings["gamma"] < POOR["gamma"]
    assert tuning.gain.low > 0


@pytest.mark.parametrize("tune", [tune_tags, tune_items])
def test_tuning_needs_enough_posts_for_two_slices(tune):
    with pytest.raises(InputError, match="besides the newest fifth"):
        tune(POSTS[:5])
