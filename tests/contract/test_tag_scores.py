"""A score is a probability on a store of any size, and `fill` lists the unlikely tags too."""

import time

import pytest

from tagrec_es import Post
from tests.contract.helpers import suggested

KNITTING = ["A scarf for beginners", "Knitting socks", "Cable patterns", "Choosing wool", "Blocking lace"]


@pytest.mark.parametrize("count", [1, 2, 10, 50])
@pytest.mark.parametrize("pause", [0, 60, 86_400])
def test_the_only_tag_of_a_small_store_is_not_stored_on_an_unrelated_post(rec, count, pause):
    now = time.time()
    rec.add(
        Post("ada", str(n), ["knitting"], KNITTING[n % 5], time=now - pause * (count - n))
        for n in range(count)
    )
    rec.add([Post("ada", "tax", title="Filing a tax return")])
    [proposal] = rec.tag_backlog("ada", min_score=0)
    assert all(found.score < 0.5 for found in proposal.tags)
    [related] = rec.suggest_tags(user="ada", title="Knitting a scarf")
    assert related.score > max([0.5, *(found.score for found in proposal.tags)])


def test_a_filled_list_starts_as_the_cut_one_and_goes_on_to_its_limit(rec):
    rec.add(Post(f"u{n}", str(n), ["clay"], "Kiln", time=n) for n in range(9))
    rec.add(Post(f"v{n}", f"b{n}", [f"other{n % 60}"], f"Note{n}", time=n) for n in range(120))
    [cut] = rec.suggest_tags(title="Kiln", now=200)
    filled = rec.suggest_tags(title="Kiln", now=200, fill=True)
    assert (filled[0], len(filled)) == (cut, 5)
    assert all(found.reasons and found.score < 0.1 for found in filled[1:])
    assert len(suggested(rec, title="Quokka", fill=True, limit=50)) == 50
    assert len(suggested(rec, title="Quokka", fill=True, deny=[f"other{n}" for n in range(55)])) == 5
    assert sorted(suggested(rec, title="Kiln", fill=True, allow=["clay", "glaze"])) == ["clay", "glaze"]


def test_star_has_no_threshold_in_a_filled_list(rec):
    rec.add(Post(f"u{n}", str(n), ["clay", *["glaze"] * (n == 0)], "Kiln", time=n) for n in range(30))
    asked = {"title": "Kiln", "method": "star"}
    assert (suggested(rec, **asked), suggested(rec, fill=True, **asked)) == (["clay"], ["clay", "glaze"])
