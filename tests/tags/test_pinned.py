"""Holds the tag features and the shipped ranker to known values.

Saved rankers were fitted to values like these. If a feature has to change its meaning or its scale, raise the
version of the tag features and rebuild the shipped ranker. A new feature only needs its own line in
pinned_features.json.
"""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from benchmarks import shared_sites
from tagrec_es import Recommender
from tagrec_es.evaluation import evaluate_tags
from tagrec_es.tags import TagScores
from tagrec_es.tags.learned import FEATURES
from tagrec_es.tags.learned.candidates import fetch_candidates
from tagrec_es.tags.learned.features import feature_matrix
from tagrec_es.tags.learned.meaning import post_vector
from tests.meaning import models
from tests.tags import pinned

PINNED = json.loads(Path(__file__).with_name("pinned_features.json").read_text())


def computed_features(encoder):
    """Return each feature's values for the pinned tags of each query."""
    rows = []

    def record(tags, query):
        candidates = yield from fetch_candidates(query, post_vector(query))
        rows.extend(feature_matrix(query, candidates, tags))
        return TagScores({})

    with Recommender(":memory:", settings={"encoder": encoder}) as recommender:
        recommender.add(pinned.posts())
        recommender.save_vocabulary(pinned.LISTED)
        for query, tags in zip(pinned.QUERIES, PINNED["tags"], strict=True):
            recommender.suggest_tags(now=pinned.NOW, method=partial(record, tags), **query)
    return dict(zip(FEATURES.names, np.transpose(rows).tolist(), strict=True))


def test_every_tag_feature_keeps_its_name_and_its_values(tmp_path):
    computed = computed_features(models.write(tmp_path, models.model()))
    assert computed == {
        name: pytest.approx(np.array(values, float).tolist(), 1e-4, nan_ok=True)
        for name, values in PINNED["features"].items()
    }
    assert not [name for name, values in computed.items() if np.isnan(values).all()]


def test_the_shipped_ranker_keeps_its_accuracy_on_a_site_that_it_never_saw():
    methods = evaluate_tags(
        shared_sites.site(seed=11, size=1_500), methods=["default", "star", "bll"]
    ).methods
    f1 = {name: result.metrics["F1"].value for name, result in methods.items()}
    assert f1["default"] >= 0.141
    assert f1["default"] > max(f1["star"], f1["bll"])
