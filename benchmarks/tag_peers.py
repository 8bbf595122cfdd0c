"""Runs the peers in tag suggestion: Annif with its ensemble, and a tuned Omikuji, its strongest back end.

Annif runs in a virtual environment of its own, in which `annif[omikuji]` 1.5 is installed.
"""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from pathlib import Path

import numpy as np
import omikuji
from sklearn.feature_extraction.text import TfidfVectorizer
from wurlitzer import pipes

from tagrec_es import Post
from tagrec_es.post import tag_key
from tagrec_es.schema.analysis import Analysis, Analyzer, words
from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.links import canonical_item, host_of
from tagrec_es.training import metrics, splits

Ranked = list[list[tuple[str, float]]]
Cut = tuple[int, float, float]
"""The longest list, the share of the best score that a tag needs, and the score that it needs."""

_COSTS = (1.0, 4.0)
_TITLE_WEIGHTS = (1, 3)
_CUTS = [(length, share / 10, 0.0) for length in range(1, 6) for share in range(10)]
_ANNIF_CUTS = _CUTS + [(length, 0.0, threshold / 50) for length in range(1, 6) for threshold in range(1, 25)]

_MLLM_DOCUMENTS = 5_000
_ANNIF_PROJECTS = """
[DEFAULT]
language = en
vocab = tags
analyzer = snowball(english)

[omikuji]
backend = omikuji
cluster_balanced = False
cluster_k = 100
max_depth = 3

[mllm]
backend = mllm
"""
_PUNKT_FILES = ("abbrev_types.txt", "collocations.tab", "ortho_context.tab", "sent_starters.txt")
"""The files of NLTK's sentence splitter. They are left empty, so that Annif downloads nothing."""


def omikuji_f1(split: splits.Split) -> float:
    """Return the frozen F1@5 of the settings and the cut that did best on the newest training posts."""
    earlier, held_back = splits.newest_tagged(split.train)
    trials = []
    for settings in product(_COSTS, _TITLE_WEIGHTS if any(post.text for post in earlier) else (1,)):
        found = _f1_by_cut(_fit_and_rank(earlier, held_back, *settings), held_back, _CUTS)
        trials += [(f1, settings, cut) for cut, f1 in found.items()]
    _, settings, cut = max(trials)
    return _f1_by_cut(_fit_and_rank(split.train, split.test, *settings), split.test, [cut])[cut]


def annif_f1(split: splits.Split, environment: Path) -> float:
    """Return the frozen F1@5 of Annif's ensemble of Omikuji and MLLM, given its environment's folder.

    The weight and the cut are those that suit the test posts best, which favours Annif. Its ensemble is the
    weighted mean of its projects' scores. That mean is taken here, so that each project answers only once.
    """
    answers = _annif_scores(split, environment)
    ensembles = ([_weighted_mean(*pair, tenths / 10) for pair in answers] for tenths in range(11))
    return max(max(_f1_by_cut(ranked, split.test, _ANNIF_CUTS).values()) for ranked in ensembles)


def _f1_by_cut(ranked: Ranked, posts: Sequence[Post], cuts: Iterable[Cut]) -> dict[Cut, float]:
    """Return the F1 of some lists of up to five tags under each cut."""
    # The axes are posts × precision and recall × the list lengths from 0.
    curves, scores = np.zeros((len(posts), 2, metrics.TAGS + 1)), np.zeros((len(posts), metrics.TAGS))
    for index, (tags, post) in enumerate(zip(ranked, posts, strict=True)):
        curves[index, :, 1:] = metrics.precision_recall([tag for tag, _ in tags], post.tags)
        scores[index, : len(tags)] = [score for _, score in tags]

    def f1(length: int, share: float, threshold: float) -> float:
        kept = (scores[:, :length] >= np.maximum(share * scores[:, :1], threshold)).sum(axis=1)
        return float(metrics.f1(*curves[np.arange(len(posts)), :, kept].mean(axis=0)))

    return {cut: f1(*cut) for cut in cuts}


def _weighted_mean(
    first: Mapping[str, float], second: Mapping[str, float], weight: float
) -> list[tuple[str, float]]:
    means = Counter({tag: weight * score for tag, score in first.items()})
    means.update({tag: (1 - weight) * score for tag, score in second.items()})
    return (+means).most_common(metrics.TAGS)


def _annif_scores(split: splits.Split, environment: Path) -> list[tuple[dict[str, float], ...]]:
    """Train Annif's two projects through its command, and return their scores for each test post."""
    keys = sorted({tag_key(tag) for post in split.train for tag in post.tags})
    uris = {key: f"urn:tag:{index}" for index, key in enumerate(keys)}
    keys_by_uri = {uri: key for key, uri in uris.items()}
    documents = [
        f"{_annif_text(post)}\t{' '.join(f'<{uris[tag_key(tag)]}>' for tag in post.tags)}"
        for post in split.train
    ]
    files = {
        "projects.cfg": [_ANNIF_PROJECTS],
        "tags.tsv": [f"<{uri}>\t{_annif_label(key)}" for key, uri in uris.items()],
        "omikuji.tsv": documents,
        "mllm.tsv": documents[-_MLLM_DOCUMENTS:],
        "test.jsonl": [json.dumps({"text": _annif_text(post)}) for post in split.test],
        **{f"tokenizers/punkt_tab/english/{name}": [] for name in _PUNKT_FILES},
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, lines in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text("".join(f"{line}\n" for line in lines), "utf-8")

        def scores(project: str) -> list[dict[str, float]]:
            _annif(environment, folder, f"train {project} {project}.tsv --jobs 1")
            _annif(environment, folder, f"index {project} test.jsonl --limit 100 --output {project}.jsonl")
            lines = Path(folder, f"{project}.jsonl").read_text("utf-8").splitlines()
            results = (json.loads(line)["results"] for line in lines)
            return [{keys_by_uri[found["uri"]]: found["score"] for found in result} for result in results]

        _annif(environment, folder, "load-vocab tags tags.tsv --language en")
        return list(zip(scores("omikuji"), scores("mllm"), strict=True))


def _annif(environment: Path, folder: str, arguments: str) -> None:
    """Run Annif's command in a folder, and show what it printed only if it fails."""
    # Its own variables would point it at other projects, and Python's at other packages.
    variables = {
        name: value for name, value in os.environ.items() if not name.startswith(("ANNIF", "PYTHON"))
    }
    command = [environment.absolute() / "bin" / "annif", *arguments.split()]
    done = subprocess.run(
        command,
        cwd=folder,
        env=variables | {"NLTK_DATA": folder},
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        raise RuntimeError(f"annif {arguments} failed:\n{done.stderr}")


def _annif_label(key: str) -> str:
    return " ".join(key.replace("-", " ").replace("_", " ").split()) or key


def _annif_text(post: Post) -> str:
    """Return one line with the title twice, the text, and a word each for the user and the host."""
    names = f"user{short_hash(post.user)} host{short_hash(host_of(canonical_item(post.item)))}"
    return " ".join(f"{post.title} {post.title} {post.text} {names}".split())


def _fit_and_rank(train: Sequence[Post], test: Sequence[Post], cost: float, title_weight: int) -> Ranked:
    analyzer = Analyzer(Analysis.of("english"))

    def tokens(post: Post) -> list[str]:
        terms = analyzer.terms(title_weight * words(post.title) + words(post.text))
        return [*terms, f"host:{host_of(canonical_item(post.item))}", f"user:{post.user}"]

    vectorizer = TfidfVectorizer(analyzer=tokens, sublinear_tf=True)
    labels = sorted({tag_key(tag) for post in train for tag in post.tags})
    indices = {label: index for index, label in enumerate(labels)}
    vectors = vectorizer.fit_transform(train)
    lines = [f"{len(train)} {vectors.shape[1]} {len(labels)}"]
    for post, pairs in zip(train, _pairs(vectors), strict=True):
        given = ",".join(str(index) for index in sorted(indices[tag_key(tag)] for tag in post.tags))
        lines.append(" ".join([given, *(f"{column}:{value:.5f}" for column, value in pairs)]))
    # These are the settings of Bonsai, which Annif recommends.
    settings = omikuji.Model.default_hyper_param()
    settings.cluster_balanced, settings.cluster_k, settings.max_depth, settings.linear_c = False, 100, 3, cost
    # Its native code would draw progress bars among the tables.
    with tempfile.TemporaryDirectory() as folder, pipes():
        path = Path(folder, "train.txt")
        path.write_text("\n".join(lines) + "\n")
        model = omikuji.Model.train_on_data(str(path), settings)
    found = (model.predict(pairs, top_k=metrics.TAGS) for pairs in _pairs(vectorizer.transform(test)))
    return [[(labels[index], score) for index, score in prediction] for prediction in found]


def _pairs(vectors) -> list[list[tuple[int, float]]]:
    rows = vectors.tolil()
    return [list(zip(*row, strict=True)) for row in zip(rows.rows, rows.data, strict=True)]
