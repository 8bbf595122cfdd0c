"""The protocols for autocomplete."""

import json

import pytest

from tagrec_es import InputError, Post
from tagrec_es.evaluation import evaluate_completions, html_report
from tests.evaluation.generated import write
from tests.stores.site import command


def site():
    """Return 16 stored posts and 4 test posts. Of the five tags of those, three can be completed."""
    stored = [("python", "Snakes")] * 9 + [("pyre", "Fires")] * 3 + [("old pyx", "Boxes")] * 4
    tests = [(["Python", "py"], "Snakes"), (["pyre"], "Fires"), (["PYRE"], "Fires"), (["unheard"], "Else")]
    posts = [([tag], title) for tag, title in stored] + tests
    return [Post(f"user-{n}", str(n), tags, title, time=n) for n, (tags, title) in enumerate(posts)]


def test_the_figure_is_the_mean_reciprocal_rank_of_the_known_tags():
    result = evaluate_completions(site())
    assert [answer.expected for answer in result.answers["default"]] == [["python"], ["pyre"], ["pyre"]]
    assert result.answers["commonest"][0].listed == ["python", "pyre"]
    assert result.answers["default"][0].listed == ["python", "pyre", "old pyx"]
    for method in result.methods.values():
        assert method.curves["MRR"] == pytest.approx([1 / 3] + [2 / 3] * 4)
        assert method.metrics["recall"].value == 1
    assert "Lists of 1 to 5 tags" in html_report(result)


def test_the_title_helps_the_default_and_not_the_baseline():
    methods = evaluate_completions(site(), protocol="title").methods
    assert [methods[name].metrics["MRR"].value for name in ("commonest", "default")] == pytest.approx(
        [2 / 3, 1]
    )


def test_a_site_whose_tags_never_recur_is_refused():
    with pytest.raises(InputError, match="used before"):
        evaluate_completions(Post("ada", str(n), [f"tag{n}"], time=n) for n in range(10))


def test_the_command_prints_the_figures(tmp_path):
    asked = "evaluate", "completions", str(write(tmp_path / "site.jsonl", site())), "--protocol", "title"
    assert "3 test tags" in command(*asked).stdout
    figures = json.loads(command(*asked, "--json").stdout)
    assert figures["groups"]["all"]["methods"]["default"]["metrics"]["MRR"]["value"] == 1
