"""Runs the command on a system where LightGBM's native library cannot find OpenMP."""

import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tagrec_es import Recommender
from tests.tags.sites import rotating_posts

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the test edits a Linux shared library")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Return a function that runs the command with a copy of LightGBM that links to a missing library."""
    folder = tmp_path_factory.mktemp("without-openmp")
    shutil.copytree(Path(find_spec("lightgbm").origin).parent, folder / "lightgbm")
    [library] = folder.rglob("lib_lightgbm.so")
    library.write_bytes(re.sub(rb"libgomp(?=[-.])", b"libgone", library.read_bytes()))
    with Recommender(folder / "site.db") as recommender:
        recommender.add(rotating_posts())
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(folder), *sys.path]),
        "TAGREC_STORE": str(folder / "site.db"),
    }
    return lambda arguments: subprocess.run(
        [sys.executable, "-m", "tagrec_es", *arguments.split()],
        env=environment,
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("arguments", ["demo", "suggest note", "train"])
def test_a_call_that_needs_a_ranker_says_what_to_install(run, arguments):
    result = run(arguments)
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    for advice in (
        "apt-get install libgomp1",
        "dnf install libgomp",
        "apk add libgomp",
        "brew install libomp",
    ):
        assert advice in result.stderr


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("suggest note --method star", "topic"),
        ("recommend user-3", "item-"),
        ("status", "shipped"),
        ("train --reset", "shipped"),
    ],
)
def test_a_call_that_needs_no_ranker_works(run, arguments, expected):
    result = run(arguments)
    assert (result.returncode, result.stderr) == (0, "")
    assert expected in result.stdout
