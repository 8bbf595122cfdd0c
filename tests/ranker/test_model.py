"""Models and their stored form."""

import numpy as np
import pytest

from tagrec_es.ranker.model import FeatureSet, Model, OutdatedRankerError, UnusableRankerError
from tagrec_es.schema.artifacts import RANKERS, TAG_RANKER, upgrade_artifact
from tagrec_es.tags import learned

FEATURES = FeatureSet(1, ("a", "b"))
ROWS = np.random.default_rng(0).random((500, 3))
PARAMETERS = {"objective": "binary", "num_iterations": 20, "num_threads": 1}


@pytest.fixture(scope="module")
def model():
    return Model.fit(FEATURES.names, ROWS[:, :2], ROWS[:, 1] > 0.5, PARAMETERS)


def test_a_saved_model_gives_the_same_scores_after_a_feature_is_added(model):
    later = FeatureSet(1, ("b", "new", "a"))
    loaded = Model.decode(model.encode(FEATURES), later)
    assert np.array_equal(
        loaded.predict(later.names, ROWS[:, [1, 2, 0]]), model.predict(FEATURES.names, ROWS[:, :2])
    )


def test_added_trees_can_read_a_feature_that_the_base_lacks(model):
    names, rows = ("new", "b", "a"), ROWS[:, ::-1]
    labels = (ROWS[:, 1] > 0.5) & (ROWS[:, 2] > 0.5)
    extended = Model.fit(names, rows, labels, PARAMETERS, model)
    assert np.mean((extended.predict(names, rows) > 0.5) == labels) > 0.98
    barely_changed = Model.fit(names, rows, labels, PARAMETERS | {"learning_rate": 1e-9}, model)
    assert barely_changed.predict(names, rows) == pytest.approx(model.predict(names, rows))


@pytest.mark.parametrize(
    ("features", "reason"),
    [(FeatureSet(2, ("a", "b")), "version 1 of the features"), (FeatureSet(1, ("a",)), "the feature 'b'")],
)
def test_a_model_that_was_fitted_to_other_features_is_refused(model, features, reason):
    with pytest.raises(UnusableRankerError, match=reason):
        Model.decode(model.encode(FEATURES), features)


def test_a_change_to_any_part_of_a_stored_model_is_noticed(model):
    artifact = model.encode(FEATURES)
    for position in range(0, len(artifact), 97):
        for damaged in (artifact[:position], f"{artifact[:position]}~{artifact[position + 1 :]}"):
            with pytest.raises(UnusableRankerError, match="damaged"):
                Model.decode(damaged, FEATURES)


@pytest.mark.parametrize("name", RANKERS)
def test_a_ranker_of_format_1_is_marked_as_outdated_and_never_parsed(model, name):
    for text in (model.text, model.text[: len(model.text) // 2]):
        with pytest.raises(OutdatedRankerError):
            Model.decode(upgrade_artifact(1, name, text), learned.FEATURES)


def test_an_upgrade_leaves_settings_and_deleted_rankers_as_they_are():
    assert upgrade_artifact(1, "setting-alpha", "0.5") == "0.5"
    assert upgrade_artifact(1, TAG_RANKER, "") == ""
