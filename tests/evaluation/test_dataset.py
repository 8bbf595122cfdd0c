import pytest

from tagrec_es import InputError, Post, Recommender, StoreNotFoundError
from tagrec_es.evaluation import Selection
from tagrec_es.evaluation.arguments import no_progress
from tagrec_es.evaluation.dataset import load
from tagrec_es.evaluation.results import Statistics


def loaded(source, settings=None, **selection):
    return load(source, Selection(**selection), settings, no_progress)


def test_statistics_count_as_the_store_does():
    posts = [
        Post("ada", "https://a.example/", ["replaced"]),
        Post("ada", "https://A.example/?utm_source=x", ["Tea", "green"]),
        Post("bo", "https://a.example", ["tea"]),
        Post("bo", "b"),
    ]
    assert loaded(posts).statistics() == Statistics(posts=3, users=2, items=2, tags=2, assignments=3)


def test_an_item_is_lone_unless_two_users_saved_it():
    shared = [Post("ada", "https://a.example/"), Post("bo", "https://A.example")]
    assert loaded([*shared, Post("ada", "b"), Post("ada", "b")], drop_lone_items=True).posts == shared


def test_automatic_and_named_tags_are_dropped_and_the_rest_stay_private():
    tags = ["BibTeX-Import", "system:unfiled", "file-import-08-01-31", "import", "todo", "gift"]
    posts = [
        Post("ada", "a", tags, private_tags=["todo", "gift"]),
        Post("ada", "b", ["no-tag"], private=True),
    ]
    assert loaded(posts, drop_automatic_tags=True, drop_tags=["TODO"]).posts == [
        Post("ada", "a", ["import", "gift"], private_tags=["gift"]),
        Post("ada", "b", private=True),
    ]
    assert loaded(posts).posts == posts


def test_a_sample_keeps_whole_users_and_a_larger_one_holds_it():
    posts = [Post(f"u{user}", item) for user in range(500) for item in "ab"]
    small, large = (loaded(posts, sample_users=share) for share in (0.1, 0.5))
    assert 35 < small.statistics().users < 65
    assert len(small.posts) == 2 * small.statistics().users
    assert set(small.posts) < set(large.posts)


def test_a_store_lends_its_saved_settings_and_language_but_no_credentials(tmp_path):
    with Recommender(tmp_path / "site.db", settings={"language": "german"}) as site:
        site.add([Post("ada", "a")])
        site.save_settings(alpha=0.1, beta=0.2)
    with Recommender(tmp_path / "site.db", settings={"username": "reader", "password": "secret"}) as site:
        settings = loaded(site, {"beta": 0.9}).settings
    assert (settings.language, settings.alpha, settings.beta) == ("german", 0.1, 0.9)
    assert settings.password is None


def test_a_missing_store_is_reported_and_not_created(tmp_path):
    with Recommender(tmp_path / "none.db") as site, pytest.raises(StoreNotFoundError):
        loaded(site)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("source", "selection", "message"),
    [
        ([], {"sample_users": 0}, "above 0"),
        ([], {"sample_users": 10}, "at most 1"),
        ([], {"drop_tags": "todo"}, "list of strings"),
        ([], {"drop_lone_items": "no"}, "True or False"),
        ([{"user": "ada"}], {}, "must be a Post"),
        (None, {}, "source must be"),
    ],
)
def test_bad_input_is_named(source, selection, message):
    with pytest.raises(InputError, match=message):
        loaded(source, **selection)
