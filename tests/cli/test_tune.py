import json

import pytest
from click.testing import CliRunner

from tagrec_es import Post, Recommender
from tagrec_es.cli import main
from tests.evaluation import generated


def tune(*arguments):
    return CliRunner().invoke(main, ["tune", *map(str, arguments)], catch_exceptions=False)


def stored(posts, *where, namespace="tagrec", **settings):
    with Recommender(*where, namespace=namespace) as site:
        site.add(posts)
        site.save_settings(**settings)


def settings_of(store, namespace="tagrec"):
    with Recommender(store, namespace=namespace) as site:
        return site.settings.model_dump()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "site.db"


def test_save_keeps_what_the_search_found(store, namespace):
    stored(generated.posts(), store, namespace=namespace, gamma=0.95, neighbours=1)
    found = json.loads(tune("--store", store, "--namespace", namespace, "--save", "--json").stdout)
    assert found["tags"]["current"]["settings"]["gamma"] == 0.95
    assert found["saved"] == found["tags"]["tuned"]["settings"] | found["items"]["tuned"]["settings"]
    assert found["saved"].items() <= settings_of(store, namespace).items()


def test_without_save_it_only_reports(path):
    stored(generated.posts(), path, gamma=0.95)
    shown = tune("--store", path, "--only", "tags").stdout
    assert "is more than noise" in shown
    assert "cirtt" not in shown
    assert settings_of(path)["gamma"] == 0.95


def test_a_file_is_tuned_against_the_store_that_it_is_saved_in(path, tmp_path):
    stored([Post("ada", "a")], path, neighbours=1)
    file = generated.write(tmp_path / "posts.jsonl", generated.posts())
    shown = tune(file, "--store", path, "--only", "items", "--save").stdout
    assert "current  0.5    1 " in shown
    assert f"neighbours={settings_of(path)['neighbours']}." in shown


def test_settings_that_lose_on_later_posts_are_not_saved(path):
    # The validation posts reward the rare second tag that a low γ lets through. The later ones punish it.
    posts = [
        Post("ada", f"i{index}", ["tea", "rare"][: 1 + (index == 0 or 16 <= index < 20)], "Tea", time=index)
        for index in range(25)
    ]
    stored(posts, path, gamma=0.5)
    assert "not saved" in tune("--store", path, "--only", "tags", "--save").stdout
    assert settings_of(path)["gamma"] == 0.5


def test_a_task_with_too_few_posts_is_passed_over_with_a_note(path):
    stored([Post(f"u{index}", "a", ["tea"], "Tea", time=index) for index in range(10)], path)
    result = tune("--store", path)
    assert (result.exit_code, "cannot tune items" in result.stderr) == (0, True)
    assert "nothing better" in result.stdout
    assert tune("--store", path, "--only", "items").exit_code == 1


def test_saving_to_a_missing_store_fails_before_the_search(path, tmp_path):
    result = tune(generated.write(tmp_path / "posts.jsonl", generated.posts()), "--store", path, "--save")
    assert "does not exist" in result.stderr
    assert "Reading" not in result.stderr
    assert not path.exists()
