"""A group of duplicates that is ignored stays out of the list, for its user alone."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tagrec_es import InputError, Post
from tagrec_es.schema.artifacts import ignored_artifact
from tests.stores import site


def groups(rec, user=None):
    return [{info.tag for info in group} for group in rec.duplicate_tags(user)]


def test_a_group_is_left_out_until_it_grows_or_is_taken_back(rec, open_recommender):
    rec.add([Post("ada", "1", ["web-site"]), Post("ada", "2", ["web-site"]), Post("ada", "3", ["Website"])])
    rec.ignore_duplicates(["WEBSITE", "web-site"], user="ada")
    rec.reindex()
    other = open_recommender()
    assert (groups(other, "ada"), other.ignored_duplicates("ada")) == ([], [["web-site", "Website"]])
    assert (groups(other), other.ignored_duplicates()) == ([{"web-site", "Website"}], [])

    rec.add([Post("ada", "4", ["web_site"])])
    [grown] = groups(rec, "ada")
    rec.ignore_duplicates(grown, user="ada")
    assert list(map(set, rec.ignored_duplicates("ada"))) == [grown]
    rec.remove("ada", "3")
    assert (groups(rec, "ada"), rec.ignored_duplicates("ada")) == ([], [["web-site", "web_site"]])
    rec.unignore_duplicates(["web-site", "web_site"], user="ada")
    assert (groups(rec, "ada"), rec.ignored_duplicates("ada")) == ([{"web-site", "web_site"}], [])
    with pytest.raises(InputError, match="at least two"):
        rec.ignore_duplicates(["a", "A"])


def test_no_word_is_kept_and_forget_erases_the_groups(rec):
    rec.add([Post("ada", "1", ["job-hunt", "jobhunt"])])
    for user in ("ada", None):
        rec.ignore_duplicates(["job-hunt", "jobhunt"], user=user)
        assert "hunt" not in site.store_of(rec).load(ignored_artifact(user))
    rec.add([Post("ada", "1", ["job-hunt", "jobhunt"], private=True)])
    assert (rec.ignored_duplicates(), len(rec.ignored_duplicates("ada"))) == ([], 1)
    rec.forget("ada")
    assert not site.store_of(rec).load(ignored_artifact("ada"))


def test_two_processes_lose_none_of_each_others_groups(rec, open_recommender):
    pairs = [[f"a-{letter}", f"a{letter}"] for letter in "bcdfghjk"]
    rec.add([Post("ada", "1", [tag for pair in pairs for tag in pair])])
    processes = [rec, open_recommender()]
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(lambda n: processes[n % 2].ignore_duplicates(pairs[n]), range(len(pairs))))
    assert sorted(map(sorted, rec.ignored_duplicates())) == pairs
