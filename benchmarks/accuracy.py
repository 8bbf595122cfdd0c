"""Runs the defaults beside the papers' methods and the peers, on the same splits, and prints the tables."""

from __future__ import annotations

import argparse
from pathlib import Path
from statistics import fmean

from benchmarks import item_peers, related, tag_accuracy
from benchmarks.plot import plot
from benchmarks.tables import figure, table
from benchmarks.tag_accuracy import BANDS, JAPANESE, SETS, YOUNG, precision_by_band


def tags(data: Path, url: str | None, annif: Path | None) -> dict[str, dict[str, float]]:
    """Print the tag methods' tables, and return their F1 by method and data set."""
    results = {name: tag_accuracy.measure(data, name, url, annif) for name in (*SETS, JAPANESE)}
    f1 = {method: {name: results[name].f1[method] for name in SETS} for method in results[JAPANESE].f1}
    rows = [
        [method, *map(figure, [*by_set.values(), fmean(by_set.values()), results[JAPANESE].f1[method]])]
        for method, by_set in f1.items()
    ]
    *seconds, last = (f"{result.training_seconds:.0f}" for result in results.values())
    print(
        table(["F1@5", *SETS, "mean", JAPANESE], [*rows, ["`train()`, seconds", *seconds, "", last]]),
        end="\n\n",
    )
    bands = [f"to {high}" for high in BANDS[1:]]
    for ranker in ("trained", "untrained"):
        answers = {name: results[name].answers[f"default, {ranker}, replay"] for name in SETS}
        if ranker == "untrained":
            answers |= {f"{size} posts": tag_accuracy.young_answers(data, size) for size in YOUNG}
        rows = [[name, *precision_by_band(lists)] for name, lists in answers.items()]
        print(table([f"Precision, {ranker}", *bands], rows), end="\n\n", flush=True)
    return f1


def completions(data: Path, url: str | None) -> None:
    """Print the table of autocomplete."""
    by_set = [tag_accuracy.measure_completions(data, name, url) for name in (*SETS, JAPANESE)]
    rows = [[row, *(figure(figures[row]) for figures in by_set)] for row in by_set[0]]
    print(table(["MRR@5", *SETS, JAPANESE], rows), end="\n\n", flush=True)


def items(data: Path, peers: bool) -> dict[str, dict[str, float]]:
    """Print the item methods' table, and return their nDCG by method and column."""
    ndcg: dict[str, dict[str, float]] = {}
    users, notes = {}, []
    for name in item_peers.SETS:
        for row in item_peers.compare(data, name, peers):
            column = f"{name}, {row.protocol}"
            ndcg.setdefault(row.method, {})[column], users[column] = row.ndcg, row.users
            notes += [f"- {column}, {row.method}: {row.note}"] if row.note else []
    rows = [
        [method, *(figure(values[column]) if column in values else "" for column in users)]
        for method, values in ndcg.items()
    ]
    print(table(["nDCG@20", *users], [*rows, ["test users", *(f"{count:,}" for count in users.values())]]))
    print("", *notes, sep="\n", flush=True)
    return ndcg


def main() -> None:
    """Run the benchmark that the command line describes."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with each set as NAME.jsonl.gz")
    parser.add_argument("--only", choices=["tags", "completions", "items", "related"])
    parser.add_argument("--no-peers", dest="peers", action="store_false")
    parser.add_argument("--annif", type=Path, help="a virtual environment that has annif[omikuji]")
    parser.add_argument("--url", help="a cluster for tags and related items; by default they run in memory")
    parser.add_argument("--plot", type=Path, help="where to draw the headline figures of a whole run")
    arguments = parser.parse_args()
    if arguments.plot and (arguments.only or not arguments.peers):
        parser.error("--plot needs a whole run")
    with_tags = arguments.only in (None, "tags")
    if with_tags and arguments.peers and not arguments.annif:
        parser.error("the peers for tags need --annif")
    f1 = (
        tags(arguments.data, arguments.url, arguments.annif if arguments.peers else None) if with_tags else {}
    )
    if arguments.only in (None, "completions"):
        completions(arguments.data, arguments.url)
    ndcg = items(arguments.data, arguments.peers) if arguments.only in (None, "items") else {}
    if arguments.only in (None, "related"):
        rows = [
            [method, figure(value)]
            for method, value in related.compare(arguments.data, arguments.url).items()
        ]
        print("", table(["nDCG@10", "cardano-links"], rows), sep="\n")
    if arguments.plot:
        plot(f1, ndcg, arguments.plot)


if __name__ == "__main__":
    main()
