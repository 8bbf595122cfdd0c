"""Measures what an encoder, a list of tags and a post's url add to the default tag method.

    python -m benchmarks.tag_meaning DATA_FOLDER [--only PART] [--set NAME]

Every figure is F1@5 under the frozen protocol. An untrained figure comes from a ranker that was built by the
shipped one's recipe without that data set, unless --shipped is given.
"""

from __future__ import annotations

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean

from benchmarks import ship_tags
from benchmarks.tables import figure, table
from benchmarks.tag_accuracy import BANDS, SETS, precision_by_band, untrained
from tagrec_es import Recommender
from tagrec_es.evaluation.results import Answer
from tagrec_es.evaluation.runner import answer_cases
from tagrec_es.evaluation.tags import TagTask
from tagrec_es.post import tag_key
from tagrec_es.readers import read_posts
from tagrec_es.readers.vocabulary import read_vocabulary
from tagrec_es.tags.learned import score_tags, shipped
from tagrec_es.tags.method import TagMethod
from tagrec_es.training import metrics, splits

LISTED_SETS = "travel", "cardano", "lobsters"
STORED = 0, 50, 500, None
_LISTED_TEST_POSTS = 600


def with_encoder(data: Path, names: Sequence[str], held_out: bool) -> Iterator[str]:
    """Yield a table of the default method with and without an encoder, and one of its scores with it."""
    f1: dict[str, list[float]] = defaultdict(list)
    bands = []
    for name in names:
        split = _split(data, name)
        with Recommender(":memory:", settings={"encoder": ship_tags.ENCODER}) as recommender:
            recommender.add(split.train)
            recommender.train()
            for label in ("with an encoder", "without"):
                for how, method in (("untrained", _untrained(data, name, held_out)), ("trained", None)):
                    answers = _answers(recommender, split, method)
                    f1[f"{how}, {label}"].append(_f1(answers))
                if recommender.status().encoder:
                    bands.append([name, *precision_by_band(answers)])
                    recommender.reindex(encoder=False)
    rows = [[how, *map(figure, [*values, fmean(values)])] for how, values in f1.items()]
    yield table(["F1@5", *names, "mean"], rows)
    yield table(["Precision, trained", *(f"to {high}" for high in BANDS[1:])], bands)


def with_a_list(data: Path, names: Sequence[str], held_out: bool) -> Iterator[str]:
    """Yield the curves with and without a list, as the newest training posts are stored.

    The list has the tags of the training posts in alphabetical order, without descriptions. A set that has
    a file NAME-tags.csv is also measured with that.
    """
    rows = []
    for name in filter(LISTED_SETS.__contains__, names):
        train, test = _split(data, name)
        lists = {"no list": [], "list": sorted({tag_key(tag) for post in train for tag in post.tags})}
        if (file := data / f"{name}-tags.csv").exists():
            lists["its own list"] = read_vocabulary(file)
        split, method = splits.Split(train, test[:_LISTED_TEST_POSTS]), _untrained(data, name, held_out)
        for encoder in (None, ship_tags.ENCODER):
            curves: dict[str, list[str]] = {label: [] for label in lists}
            with Recommender(":memory:", settings={"encoder": encoder}) as recommender:
                for count in STORED:
                    recommender.add(train[len(train) - (len(train) if count is None else count) :])
                    for label, tags in lists.items():
                        recommender.save_vocabulary(tags)
                        curves[label].append(figure(_f1(_answers(recommender, split, method))))
            rows += [[f"{name}, {label}{', encoder' * bool(encoder)}", *f1] for label, f1 in curves.items()]
    yield table(["F1@5", *(f"{'all' if count is None else count} posts" for count in STORED)], rows)


def with_urls(data: Path, names: Sequence[str], held_out: bool) -> Iterator[str]:
    """Yield lobsters' figures with its links as items, with primary keys, and with keys and urls."""
    posts = list(read_posts(data / "lobsters.jsonl.gz"))
    forms = {
        "the link as `item`": posts,
        "a primary key as `item`": [replace(post, item=str(key)) for key, post in enumerate(posts)],
        "a primary key, and `url`": [
            replace(post, item=str(key), url=post.item) for key, post in enumerate(posts)
        ],
    }
    rows = []
    for form, its_posts in forms.items():
        split = splits.newest_tagged(its_posts)
        with Recommender(":memory:") as recommender:
            recommender.add(split.train)
            rows.append(
                [form, figure(_f1(_answers(recommender, split, _untrained(data, "lobsters", held_out))))]
            )
    yield table(["F1@5, untrained", "lobsters"], rows)


def _split(data: Path, name: str) -> splits.Split:
    return splits.newest_tagged(read_posts(data / f"{name}.jsonl.gz"))


def _untrained(data: Path, name: str, held_out: bool) -> TagMethod:
    return partial(score_tags, untrained(data, name) if held_out else shipped())


def _answers(recommender: Recommender, split: splits.Split, method: TagMethod | None) -> list[Answer]:
    task = TagTask("frozen")
    return answer_cases(task, recommender, task.cases(split), {"default": method})["default"]


def _f1(answers: Sequence[Answer]) -> float:
    return metrics.challenge_f1((answer.listed, answer.expected) for answer in answers)


PARTS = {"encoder": with_encoder, "list": with_a_list, "url": with_urls}


def main() -> None:
    """Run the benchmark that the command line describes."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tag_meaning", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with each set as NAME.jsonl.gz")
    parser.add_argument("--only", action="append", choices=PARTS, help="a part to run; it may be repeated")
    parser.add_argument("--set", action="append", choices=SETS, help="a data set to use; it may be repeated")
    parser.add_argument("--shipped", action="store_true", help="measure the shipped ranker as it is")
    arguments = parser.parse_args()
    for part in arguments.only or PARTS:
        for text in PARTS[part](arguments.data, arguments.set or SETS, not arguments.shipped):
            print(text, end="\n\n", flush=True)


if __name__ == "__main__":
    main()
