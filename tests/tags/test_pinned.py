"""Holds the tag features and the shipped ranker to known values.

Saved rankers were fitted to values like these. If a feature has to change its meaning or its scale, raise the
version of the tag features and rebuild the shipped ranker. A new feature only needs its own line in
pinned_features.json.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from benchmarks import shared_sites
from tagrec_es import Recommender
from tagrec_es.evaluation import evaluate_tags
from tagrec_es.tags import TagScores
from tagrec_es.tags.learned import FEATURES
from tagrec_es.tags.learned.candidates import fetch_candidates
from tests.tags import pinned

PINNED = json.loads(Path(__file__).with_name("pinned_features.json").read_text())


def test_every_tag_feature_keeps_its_name_and_its_values():
    found = []

    def record(query):
        found.append((yield from fetch_candidates(query)))
        return TagScores({})

    with Recommender(":memory:") as recommender:
        recommender.add(pinned.posts())
        for query in pinned.QUERIES:
            recommender.suggest_tags(now=pinned.NOW, method=record, **query)
    rows = [
        candidates.features()[candidates.keys.index(tag)]
        for candidates, tags in zip(found, PINNED["tags"], strict=True)
        for tag in tags
    ]
    computed = dict(zip(FEATURES.names, np.transpose(rows).tolist(), strict=True))
    assert computed == {name: pytest.approx(values, 1e-4) for name, values in PINNED["features"].items()}


def test_the_shipped_ranker_keeps_its_accuracy_on_a_site_that_it_never_saw():
    methods = evaluate_tags(
        shared_sites.site(seed=11, size=1_500), methods=["default", "star", "bll"]
    ).methods
    f1 = {name: result.metrics["F1"].value for name, result in methods.items()}
    assert f1["default"] >= 0.141
    assert f1["default"] > max(f1["star"], f1["bll"])
