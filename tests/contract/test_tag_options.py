"""What a caller may ask of tag suggestions."""

import pytest

from tagrec_es import InputError, Post
from tests.contract.helpers import suggested

TITLE = "Notes on python packaging"


@pytest.fixture
def rec(rec):
    rec.add(
        [
            *(Post(f"u{n}", f"a{n}", ["Python", "packaging"], "Python packaging", time=n) for n in range(6)),
            *(Post(f"v{n}", f"b{n}", ["py", "wheels"], "Python packaging", time=n) for n in range(2)),
            *(Post("spammer", f"c{n}", ["casino"], "Python packaging notes", time=n) for n in range(20)),
            *(Post(f"w{n}", f"d{n}", ["pottery", "kiln"], "Clay", time=n) for n in range(4)),
            Post("ada", "e", ["wheels", "pyrography"], "Burning wood", time=1, private=True),
        ]
    )
    return rec


@pytest.mark.parametrize("method", [None, "autotag"])
def test_filters_apply_before_the_cut(rec, method):
    def best(**options):
        return suggested(rec, title=TITLE, method=method, limit=1, **options)

    assert best(allow=["WHEELS"]) == ["wheels"]
    assert best(allow=[]) == best(allow=["unheard of"]) == []
    assert best(deny=["casino", "python", "packaging", "py"]) == ["wheels"]
    assert best(user="ada", only_mine=True, deny=["pyrography"]) == ["wheels"]
    assert best(user="stranger", only_mine=True) == []
    assert best(tags=["Casino", "PYTHON", "py", "wheels"]) == ["packaging"]


@pytest.mark.parametrize("method", [None, "star"])
def test_one_spammer_does_not_reach_everybody(rec, method):
    asked = {"title": TITLE, "method": method, "allow": ["casino"]}
    assert suggested(rec, **asked) == ["casino"]
    assert suggested(rec, min_users=2, **asked) == []
    assert suggested(rec, min_users=2, user="spammer", **asked) == ["casino"]


def test_min_users_counts_people_across_aliases(rec):
    asked = {"title": TITLE, "allow": ["python"]}
    assert (suggested(rec, min_users=6, **asked), suggested(rec, min_users=7, **asked)) == (["Python"], [])
    assert suggested(rec, min_users=8, aliases={"py": "python"}, **asked) == ["Python"]


def test_a_filter_leaves_the_other_scores_alone(rec):
    [first, *_] = everything = rec.suggest_tags(title=TITLE)
    assert rec.suggest_tags(title=TITLE, allow=[first.tag]) == [first]
    assert rec.suggest_tags(title=TITLE, min_score=first.score) == [
        found for found in everything if found.score == first.score
    ]
    assert all(0 < suggestion.score < 1 for suggestion in everything)


def test_aliases_merge_the_evidence(rec):
    found = rec.suggest_tags(title="packaging", method="autotag", aliases={"py": "python", "python": "Snake"})
    assert {suggestion.tag: suggestion.score for suggestion in found} == {
        "casino": 20,
        "Snake": 8,
        "packaging": 6,
        "wheels": 2,
    }
    assert "Snake" in suggested(rec, title="A py script", aliases={"py": "Snake"})
    assert "Python" not in suggested(rec, title=TITLE, tags=["py"], aliases={"py": "python"})


def test_chosen_tags_sharpen_the_rest(rec):
    assert suggested(rec, tags=["pottery"])[0] == "kiln"
    plain, sharpened = (rec.suggest_tags(title=TITLE, tags=tags, allow=["wheels"]) for tags in ([], ["py"]))
    assert sharpened[0].score > plain[0].score


def test_a_prefix_is_completed_from_every_tag_that_the_user_can_see(rec):
    assert set(suggested(rec, title="Clay", prefix="PY")) == {"Python", "py"}
    assert set(suggested(rec, user="ada", prefix="py")) == {"Python", "py", "pyrography"}
    assert suggested(rec, title="Clay", prefix="p")[0] == "pottery"


def test_new_tags_only_on_request(rec):
    asked = {"title": "Quokka"}
    assert (suggested(rec, **asked), suggested(rec, new_tags=True, **asked)) == ([], ["quokka"])


def test_a_spammers_many_posts_do_not_crowd_out_the_rest(rec):
    rec.add(Post("spammer", f"s{n}", ["casino"], "Python packaging", time=99) for n in range(100))
    for method in (None, "star"):
        assert suggested(rec, title="Python packaging", method=method, min_users=3)[0] in (
            "Python",
            "packaging",
        )


def test_an_alias_counts_when_it_is_mentioned_or_typed(rec):
    assert suggested(rec, title="On ceramics", aliases={"ceramics": "pottery"})[0] == "pottery"
    for typed in ("ki", "ov"):
        assert suggested(rec, prefix=typed, aliases={"kiln": "Oven"}) == ["Oven"]
    with pytest.raises(InputError, match="needs a tag to stand for"):
        rec.suggest_tags(title=TITLE, aliases={"kiln": ""})


def test_a_backlog_keeps_private_tags_private_under_any_name(rec):
    rec.add([Post("ada", "bare", title="Burning wood"), Post("ada", "vague", title="Zebra")])
    proposals = rec.tag_backlog("ada", apply=True, min_score=0.4, aliases={"pyrography": "Woodcraft"})
    assert {proposal.post.item: proposal.stored for proposal in proposals} == {"bare": True, "vague": False}
    [post] = [stored for stored in rec.posts("ada") if stored.item == "bare"]
    assert (set(post.private_tags), post.public_tags) == ({"Woodcraft", "wheels"}, ())


def test_a_backlog_undoes_no_change_that_was_made_meanwhile(rec):
    rec.add(Post("u0", item, title="Python packaging") for item in ("hidden", "removed", "same"))

    def meanwhile(_, done, total):
        if done == total:
            rec.add([Post("u0", "hidden", private=True)])
            rec.remove("u0", "removed")

    rec.tag_backlog("u0", apply=True, progress=meanwhile)
    found = {post.item: (post.private, bool(post.tags)) for post in rec.posts("u0") if post.item != "a0"}
    assert found == {"hidden": (True, False), "same": (False, True)}


def test_a_second_run_over_a_backlog_finds_no_more(rec):
    titles = ["rye starter", "starter crumb", "crumb crust", "knots"]
    rec.add(Post("ada", title, ["bread"] * (n == 0), title, time=n) for n, title in enumerate(titles))
    proposals = rec.tag_backlog("ada", apply=True, method="star")
    assert [(one.post.item, one.stored) for one in proposals] == list(
        zip(titles[1:], [True, True, False], strict=True)
    )
    assert not any(one.tags for one in rec.tag_backlog("ada", apply=True, method="star"))
