"""Related items are measured on pairs of items that people have linked."""

import json
from math import log2

import pytest
from click.testing import CliRunner

from tagrec_es import InputError, Post
from tagrec_es.cli import main
from tagrec_es.evaluation import evaluate_related
from tagrec_es.writers.formats import write_json_lines

TITLES = {"a": "red brick kiln", "b": "red brick kiln door", "c": "kiln", "d": "sails", "hidden": "kiln"}
POSTS = [Post(item, item, title=title, time=1, private=item == "hidden") for item, title in TITLES.items()]
LINKS = [("a", "c"), ("c", "a"), ("d", "b"), ("a", "a"), ("a", "hidden"), ("gone", "b")]


def test_a_link_counts_both_ways_if_both_of_its_items_are_public():
    evaluation = evaluate_related(POSTS, LINKS)
    assert [(answer.user, answer.expected, answer.listed) for answer in evaluation.answers["default"]] == [
        ("a", ["c"], ["b", "c"]),
        ("b", ["d"], ["a", "c"]),
        ("c", ["a"], ["a", "b"]),
        ("d", ["b"], []),
    ]
    assert evaluation.methods["default"].metrics["nDCG"].value == pytest.approx((1 / log2(3) + 1) / 4)
    assert (evaluation.length, evaluation.methods["cirtt"].coverage) == (10, 0)


@pytest.mark.parametrize("links", [[], [("a", "gone")], [("a", "b", "c")], ["ab"], 3, "no-such-file.csv"])
def test_useless_links_are_refused(links):
    with pytest.raises(InputError):
        evaluate_related(POSTS, links)


def test_the_command_reads_the_links_from_a_file(tmp_path):
    def run(links, *options):
        (tmp_path / "links.csv").write_text(links)
        arguments = ["evaluate", "related", posts, "--links", tmp_path / "links.csv", *options]
        return CliRunner().invoke(main, list(map(str, arguments)))

    posts = tmp_path / "posts.jsonl"
    posts.write_text("".join(write_json_lines(POSTS)))
    links = "item,linked\n" + "".join(f"{first},{second}\n" for first, second in LINKS)
    assert json.loads(run(links, "--json").stdout) == evaluate_related(POSTS, LINKS).as_json()
    assert "2 linked items were left out" in run(links, "--report", tmp_path / "report.html").stdout
    assert "Related items" in (tmp_path / "report.html").read_text()
    assert "names the columns item and linked" in run("a,c\n").stderr
    assert "line 2" in run("item,linked\na\n").stderr
    resaved = "Our links\r\n\r\n" + links.replace("item", "Item").replace(",", "; ").replace("\n", "\r\n")
    assert run(resaved, "--json").stdout == run(links, "--json").stdout
