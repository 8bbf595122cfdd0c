import csv
import json
import os
import subprocess
import sys
from dataclasses import replace

import pandas as pd
import pytest
from click.testing import CliRunner

from tagrec_es import Recommender
from tagrec_es.cli import main
from tagrec_es.evaluation import Selection, evaluate_items, evaluate_tags, items, paper, tags
from tagrec_es.training import splits
from tests.evaluation import generated

POSTS = generated.posts()


def run(*arguments, input=None):
    return CliRunner().invoke(main, ["evaluate", *map(str, arguments)], input=input, catch_exceptions=False)


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return generated.write(tmp_path / "posts.jsonl", POSTS)


@pytest.mark.parametrize(("task", "library"), [("tags", evaluate_tags), ("items", evaluate_items)])
def test_json_is_what_the_library_gives_and_nothing_is_created(task, library, file):
    filters = "--drop-lone-items", "--sample-users", 0.8, "--drop-tag", "tea"
    result = run(task, file, "--json", "--method", "popular, default", "--set", "decay=1", *filters)
    selection = Selection(drop_lone_items=True, sample_users=0.8, drop_tags=["tea"])
    expected = library(file, methods=["popular", "default"], selection=selection, settings={"decay": 1})
    assert json.loads(result.stdout) == expected.as_json()
    assert "Storing posts..." in result.stderr
    assert list(file.parent.iterdir()) == [file]


def test_tables_show_the_data_the_methods_and_the_groups(file):
    shown = run("tags", file, "--method", "star", "--method", "popular", "--protocol", "replay").stdout
    f1 = evaluate_tags(POSTS, methods=["star"], protocol="replay").methods["star"].metrics["F1"]
    assert f"this run  {len(POSTS)}" in shown
    assert f"star     {f1.value:.4f} [{f1.low:.3f}, {f1.high:.3f}]" in shown
    assert all(part in shown for part in ("Light users", "Heavy users", "@1", "Protocol replay"))


def test_fill_and_k_give_the_papers_metrics(file):
    options = "tags", file, "--method", "bll", "--fill", "--k", 3
    expected = evaluate_tags(POSTS, methods=["bll"], k=3, fill=True)
    assert json.loads(run(*options, "--json").stdout) == expected.as_json()
    shown = run(*options).stdout
    assert all(f"{metric}@3" in shown for metric in ("F1", "precision", "recall", "MRR", "nDCG"))


@pytest.mark.parametrize(("task", "library"), [("tags", evaluate_tags), ("items", evaluate_items)])
def test_own_test_posts_are_tested_against_a_file_or_the_store(task, library, file, tmp_path):
    train, test = splits.newest_of_all(POSTS)
    generated.write(file, train)
    generated.write(tmp_path / "test.jsonl", test)
    with Recommender("tagrec.db") as site:
        site.add(train)
    expected = library(train, test=test, methods=["popular"])
    options = "--test", "test.jsonl", "--method", "popular", "--encoding", "utf-8"
    for source in ([file], []):
        result = run(task, *source, *options, "--json", "--rows", "rows.jsonl")
        assert json.loads(result.stdout) == expected.as_json()
        assert list(map(json.loads, (tmp_path / "rows.jsonl").read_text().splitlines())) == expected.rows
    assert "Protocol given: " in run(task, file, *options).stdout


def test_rows_as_csv_suit_pandas_and_hold_no_formula(file):
    posts = [replace(post, user=f"={post.user}", tags=[*post.tags, '@a,"b"']) for post in POSTS]
    run("tags", generated.write(file, posts), "--method", "bll,popular", "--fill", "--rows", "rows.CSV")
    with (file.parent / "rows.CSV").open(newline="") as stream:
        assert not any(cell.startswith(("=", "@")) for row in csv.reader(stream) for cell in row)
    found = pd.read_csv("rows.CSV", converters=dict.fromkeys(["expected", "listed", "scores"], json.loads))
    expected = pd.DataFrame(evaluate_tags(posts, methods=["bll", "popular"], fill=True).rows)
    pd.testing.assert_frame_equal(found, expected.assign(user="'" + expected.user))


def test_train_says_what_became_of_the_ranker(file):
    assert "Training: " in run("tags", file, "--method", "default", "--train").stdout


def test_the_papers_run_has_its_filters_its_methods_and_its_figures(file):
    found = json.loads(run("items", file, "--paper", "movielens", "--json").stdout)
    assert tuple(found["groups"]["all"]["methods"]) == paper.METHODS
    assert found["statistics"]["posts"] == len(Selection(drop_lone_items=True).apply(POSTS)) < len(POSTS)
    assert found["published"]["methods"]["cirtt"]["nDCG"] == 0.0650
    ours = found["groups"]["all"]["methods"]["cirtt"]["metrics"]["nDCG"]["value"]
    shown = run("items", file, "--paper", "movielens", "--method", "cirtt,default").stdout
    assert f"{ours:.4f} (0.0650)" in shown
    assert "the paper  53,607" in shown


def test_without_a_file_it_reads_the_store_and_changes_no_byte(file, tmp_path):
    with Recommender("tagrec.db") as site:
        site.add(POSTS)
    before = (tmp_path / "tagrec.db").read_bytes()
    options = "--method", "cirtt", "--json"
    assert run("items", *options).stdout == run("items", "-", *options, input=file.read_bytes()).stdout != ""
    assert (tmp_path / "tagrec.db").read_bytes() == before


def test_one_persons_export_takes_a_user_and_bad_records_are_reported(file):
    rows = [json.dumps({"item": f"i{index}", "tags": ["tea"], "title": "Tea"}) for index in range(10)]
    file.write_text("\n".join([*rows, *["{broken"] * 30, ""]))
    result = run("tags", file, "--user", "ada", "--method", "star")
    assert "1.0000 [1.000, 1.000]" in result.stdout
    assert "Too few users to resample" in result.stdout
    assert result.stderr.count("Rejected") == 6
    assert "25 more of this kind (30 in all)" in result.stderr


@pytest.mark.parametrize("task", ["tags", "items"])
def test_two_processes_write_the_same_bytes(task, file):
    def outputs(seed):
        command = [sys.executable, "-c", "from tagrec_es.cli import main; main()", "evaluate", task, file]
        environment = os.environ | {"PYTHONHASHSEED": seed}
        printed = subprocess.check_output([*command, "--json", "--report", "out.html"], env=environment)
        return printed, (file.parent / "out.html").read_bytes()

    first = outputs("1")
    assert b"on posts.jsonl</h1>" in first[1]
    assert outputs("2") == first


def test_the_options_offer_what_the_library_has():
    subcommands = main.commands["evaluate"].commands.values()
    offered = {
        (subcommand.name, option.name): option.type
        for subcommand in subcommands
        for option in subcommand.params
    }
    assert list(offered["tags", "protocol"].choices) == list(tags.PROTOCOLS)
    assert list(offered["items", "protocol"].choices) == list(items.PROTOCOLS)
    assert list(offered["items", "paper"].choices) == list(paper.PUBLISHED)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("tags", "does not exist"),
        ("tags missing.jsonl", "missing.jsonl"),
        ("tags --user ada", "how to read a FILE"),
        ("tags posts.jsonl --method cirtt", "unknown method 'cirtt'"),
        ("tags posts.jsonl --sample-users 10", "at most 1"),
        ("tags posts.jsonl --report posts.jsonl", "must end in .html"),
        ("tags posts.html --report posts.html", "would overwrite"),
        ("tags posts.jsonl --report missing/out.html", "no folder"),
        ("tags posts.jsonl --rows rows.txt", "must end in .csv or .jsonl"),
        ("tags posts.jsonl --rows ./posts.jsonl", "would overwrite"),
        ("tags other.jsonl --test posts.jsonl --rows posts.jsonl", "would overwrite"),
        ("tags posts.jsonl --vocabulary tags.csv --rows tags.csv", "would overwrite"),
        ("related posts.jsonl --links links.csv --rows links.csv", "would overwrite"),
        ("tags posts.jsonl --test missing.jsonl", "missing.jsonl"),
        ("tags posts.jsonl --test posts.jsonl", "would see the answers"),
        ("tags posts.jsonl --k 0", "at least 1"),
        ("items posts.jsonl --paper movielens --test posts.jsonl", "per-user"),
        ("items posts.jsonl --paper movielens --protocol time-cut", "per-user"),
    ],
)
def test_a_mistake_is_named_before_any_work(arguments, message, file):
    result = run(*arguments.split())
    assert result.exit_code != 0
    assert message in result.stderr
    assert "Storing" not in result.stderr
    assert list(file.parent.iterdir()) == [file]
