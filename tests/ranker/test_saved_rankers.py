"""What a recommender does with the rankers that are saved in its store."""

import json
from contextlib import closing

import pytest

from tagrec_es import Recommender, Settings, StoreNotFoundError
from tagrec_es.items.learned import features as item_features
from tagrec_es.schema.artifacts import (
    ITEM_RANKER,
    RANKERS,
    TAG_BASELINE,
    TAG_RANKER,
    decode_ranker,
    encode_ranker,
)
from tagrec_es.stores import open_store
from tests.stores.site import command, eventually
from tests.tags.sites import QUERY, rotating_posts


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Return the artifacts that training saves for the site."""
    path = tmp_path_factory.mktemp("trained") / "site.db"
    with Recommender(path) as recommender:
        recommender.add(rotating_posts())
        recommender.train()
    with closing(open_store(path, "tagrec", Settings())) as store:
        store.open()
        return {name: store.load(name) for name in (TAG_RANKER, TAG_BASELINE)}


def save(address, namespace, artifacts):
    with closing(open_store(address, namespace, Settings())) as store:
        store.open()
        for name, artifact in artifacts.items():
            store.save(name, artifact)


def ranker_problems(recommender):
    return [problem for problem in recommender.status().problems if "ranker" in problem]


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda artifact: artifact[: len(artifact) // 2], "it is damaged"),
        (lambda artifact: artifact.replace("features=3", "features=7", 1), "version 7 of the features"),
    ],
)
def test_an_unusable_ranker_gives_way_to_the_shipped_one_until_training(tmp_path, trained, spoil, reason):
    with Recommender(tmp_path / "site.db") as recommender:
        recommender.add(rotating_posts())
        untrained = recommender.suggest_tags(**QUERY)
        save(tmp_path / "site.db", "tagrec", trained | {TAG_RANKER: spoil(trained[TAG_RANKER])})
        [problem] = ranker_problems(recommender)
        assert reason in problem
        assert recommender.status().tag_ranker == "shipped"
        assert recommender.suggest_tags(**QUERY) == untrained
        assert recommender.train().tags.kept  # The baseline of the unusable ranker would have tied.
        assert (recommender.status().tag_ranker, ranker_problems(recommender)) == ("trained", [])


def test_training_recovers_from_a_damaged_baseline_and_a_misplaced_item_ranker(tmp_path, trained):
    with Recommender(tmp_path / "site.db") as recommender:
        recommender.add(rotating_posts())
        items = recommender.recommend_items("user-3", now=0)
        misplaced = encode_ranker(decode_ranker(trained[TAG_RANKER])[0], item_features.VERSION)
        save(tmp_path / "site.db", "tagrec", trained | {TAG_BASELINE: "?", ITEM_RANKER: misplaced})
        baseline_problem, item_problem = ranker_problems(recommender)
        assert "baseline" in baseline_problem
        assert "item ranker, because it reads the feature" in item_problem
        assert (recommender.status().tag_ranker, recommender.status().item_ranker) == ("trained", "shipped")
        assert recommender.recommend_items("user-3", now=0) == items
        assert recommender.train().tags.kept
        assert ranker_problems(recommender) == []


def test_a_reset_returns_every_process_to_the_shipped_rankers(store, namespace, trained):
    with Recommender(store, namespace=namespace) as one, Recommender(store, namespace=namespace) as other:
        one.add(rotating_posts())
        one.save_settings(alpha=0.25)
        untrained = one.suggest_tags(**QUERY)
        save(store, namespace, trained | {ITEM_RANKER: "?"})
        eventually(lambda: other.suggest_tags(**QUERY) != untrained)
        one.reset_rankers()
        assert one.suggest_tags(**QUERY) == untrained
        eventually(lambda: other.suggest_tags(**QUERY) == untrained)
        assert (other.status().tag_ranker, ranker_problems(other)) == ("shipped", [])
        assert other.settings.alpha == 0.25


def test_the_command_resets_the_rankers(tmp_path):
    path = tmp_path / "site.db"
    with Recommender(path) as recommender:
        with pytest.raises(StoreNotFoundError):
            recommender.reset_rankers()
        recommender.add(rotating_posts())
        save(path, "tagrec", dict.fromkeys(RANKERS, "?"))
        assert len(ranker_problems(recommender)) == len(RANKERS)
        assert command("train", "--reset", "--store", path).stdout == "The shipped rankers are in use.\n"
        assert (recommender.status().tag_ranker, ranker_problems(recommender)) == ("shipped", [])
    assert json.loads(command("train", "--reset", "--json", "--store", path).stdout) == {"reset": True}
