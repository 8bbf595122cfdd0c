"""People count, not posts: no one account decides which tags everybody else is offered."""

from itertools import islice, product

import pytest

from tagrec_es import Post
from tests.contract.helpers import suggested

TITLES = [f"Monads and functors part{n}" for n in range(30)]


@pytest.fixture
def rec(rec):
    rec.add(
        Post(f"user-{n}", f"https://example.org/{n}", ["haskell", "types"], title, time=n)
        for n, title in enumerate(TITLES)
    )
    return rec


def flood(tags, count=200, title="", host="spam.example"):
    return [
        Post("spammer", f"https://{host}/s{n}", tags(n), title or TITLES[n % 30], time=100)
        for n in range(count)
    ]


@pytest.mark.parametrize("method", [None, "popular"])
def test_a_tag_is_spelt_as_most_people_spell_it(rec, method):
    rec.add(flood(lambda n: ["hAsKeLL"]))
    for options in ({}, {"min_users": 5}, {"prefix": "has"}):
        assert "haskell" in suggested(rec, title="Monads", method=method, **options)
    assert "hAsKeLL" in suggested(rec, user="spammer", title="Monads", method=method)


@pytest.mark.parametrize("method", ["star", "autotag"])
def test_a_method_that_votes_spells_a_tag_as_most_people_of_its_hits_do(rec, method):
    rec.add(flood(lambda n: ["hAsKeLL"], count=40))
    for options in ({}, {"min_users": 5}, {"prefix": "has"}):
        assert "haskell" in suggested(rec, title="Monads", method=method, **options)
    assert "hAsKeLL" in suggested(rec, user="spammer", title="Monads", method=method)


@pytest.mark.parametrize("tags", [lambda n: ["casino"], lambda n: [f"casino{n}"]], ids=["one", "many"])
@pytest.mark.parametrize("title", ["", "Monads and functors"], ids=["copied", "repeated"])
def test_copied_titles_neither_bring_in_a_tag_nor_push_out_other_peoples(rec, tags, title):
    rec.add(flood(tags, title=title))
    for asked in ("Monads and functors", TITLES[3]):
        assert sorted(suggested(rec, user="newcomer", title=asked, now=101)) == ["haskell", "types"]
    own = suggested(rec, user="spammer", title=TITLES[3], now=101, only_mine=True)
    assert own[0].startswith("casino")


def test_an_account_that_floods_is_offered_its_own_tag_first(rec):
    rec.add(flood(lambda n: ["casino"]))
    assert suggested(rec, user="spammer", title=TITLES[3], now=101)[0] == "casino"


def test_the_newest_posts_of_a_site_or_a_chosen_tag_cannot_be_taken_over(rec):
    rec.add(flood(lambda n: ["haskell", "casino"], title="Else", host="example.org"))
    assert "types" in suggested(rec, item="https://example.org/new")
    assert "casino" not in suggested(rec, item="https://example.org/new")
    assert suggested(rec, tags=["haskell"]) == ["types"]


def test_one_account_cannot_take_over_the_completions(rec):
    rec.add(flood(lambda n: [f"ha{other}" for other in range(60)], count=120))
    rec.add(Post(f"user-{n}", "h", ["hardware", "hashing"]) for n in range(2))
    found = suggested(rec, prefix="ha")
    assert (found[0], sorted(found[3:])) == ("haskell", ["hardware", "hashing"])
    rec.add(Post(f"user-{n % 4}", f"p{n}", ["python"]) for n in range(10))
    rec.add(flood(lambda n: [f"py{other}" for other in range(10)], count=50))
    assert suggested(rec, prefix="py")[0] == "python"


def test_a_single_persons_tag_is_offered_where_theirs_is_the_best_evidence(rec):
    rec.add(Post("ada", str(n), ["marsupials"], "Quokka sightings", time=50) for n in range(8))
    rec.add([Post("bo", "z", ["zig"], "Else", time=50)])
    assert suggested(rec, user="cy", title="A quokka") == ["marsupials"]
    assert "zig" in suggested(rec, user="cy", title="Monads in Zig", limit=9, allow=["zig"])


def test_a_site_with_one_author_keeps_all_its_votes(open_recommender):
    blog = open_recommender("-blog")
    blog.add(
        Post("me", str(n), ["pottery", "kilns" if n % 4 else "glaze"], "Clay", time=n) for n in range(200)
    )
    found = blog.suggest_tags(title="Clay")
    assert [suggestion.tag for suggestion in found][:2] == ["pottery", "kilns"]
    assert found[0].reasons[0].count == 80


def test_a_thousand_spellings_do_not_hide_the_one_of_most_people(rec):
    cases = product(*zip("elasticsearch", "ELASTICSEARCH", strict=True))
    spellings = ["".join(letters) for letters in islice(cases, 1, 1_200)]
    rec.add(flood(lambda n: [spellings[n]], count=len(spellings)))
    assert suggested(rec, prefix="elas")
    rec.add(Post(f"user-{n}", "e", ["Elasticsearch"]) for n in range(5))
    assert suggested(rec, prefix="elas") == ["Elasticsearch"]


def test_a_tag_that_a_few_others_use_cannot_be_lifted_either(rec):
    rec.add(Post(f"user-{n}", "f", ["hack"], "Else", time=1) for n in range(3))
    rec.add(flood(lambda n: ["hack"], count=500))
    assert sorted(suggested(rec, title=TITLES[3], now=101)) == ["haskell", "types"]
    assert suggested(rec, prefix="ha") == ["haskell", "hack"]


def test_a_shared_tag_is_completed_among_many_posts_of_one_account(rec):
    rec.add(flood(lambda n: [f"q{other}" for other in range(35)], count=600))
    rec.add(Post(f"user-{n}", "q", ["quokka"]) for n in range(2))
    assert "quokka" in suggested(rec, prefix="q", limit=40)


@pytest.mark.parametrize("tags", [["casino"], [f"casino{n}" for n in range(60)]], ids=["one", "many"])
def test_the_only_exact_match_of_a_title_brings_in_no_tag_of_one_account(rec, tags):
    rec.add(Post("spammer", f"s{n}", tags, "Lazy monads explained", time=100) for n in range(3))
    assert sorted(suggested(rec, title="Lazy monads explained", now=101)) == ["haskell", "types"]
    filled = rec.suggest_tags(title="Lazy monads explained", now=101, fill=True, limit=3)
    assert [found.score > 0 for found in filled] == [True, True, False]


def test_one_persons_rare_tag_on_the_same_item_is_a_candidate(rec):
    rec.add([Post("ada", "paper", ["laziness"], "Monads", time=100)])
    found = [rec.suggest_tags(item=item, title="Monads", fill=True)[-1] for item in ("paper", "other")]
    assert [(one.tag, one.score > 0) for one in found] == [("laziness", True), ("laziness", False)]


def test_one_other_accounts_tag_is_offered_but_never_stored_unasked(rec):
    rec.add(Post("spammer", f"s{n}", ["buy-pills"], "Lentil curry", time=100) for n in range(10))
    rec.add([Post("user-0", "mine", title="Lentil curry", time=101)])
    [proposal] = rec.tag_backlog("user-0", apply=True)
    assert "buy-pills" not in [found.tag for found in proposal.tags]
    assert "buy-pills" in suggested(rec, user="newcomer", title="Lentil curry")
    rec.add([Post("spammer", "paper", ["cheap-pills"], "Monads", time=100)])
    found = rec.suggest_tags(user="user-1", item="paper", title="Monads", now=101, fill=True)
    assert 0 < {one.tag: one.score for one in found}["cheap-pills"] < 0.5
