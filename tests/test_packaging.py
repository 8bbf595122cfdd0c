"""Installed outside the checkout, from a wheel and from a git URL, the package is whole."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.servers import Api

ROOT = Path(__file__).parents[1]


def run(*arguments, **options):
    done = subprocess.run(list(map(str, arguments)), capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def from_a_wheel(folder):
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT)  # By way of the source distribution.
    return next(folder.glob("*.whl"))


def from_git(_):
    if not (ROOT / ".git").exists():
        pytest.skip("this copy is not a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [from_a_wheel, from_git])
def test_it_runs_the_demo_on_a_cluster(source, tmp_path, elasticsearch_url, namespace, request):
    request.addfinalizer(lambda: Api(elasticsearch_url).delete_indices(namespace))
    target = tmp_path / "installed"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", target, source(tmp_path / "built"))
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(target)}}
    assert str(target) in run(sys.executable, "-c", "import tagrec_es; print(tagrec_es.__file__)", **outside)
    assert (target / "tagrec_es/py.typed").exists()
    page = [path for path in (ROOT / "tagrec_es/server/page/static").rglob("*") if path.is_file()]
    assert page
    assert [path for path in page if not (target / path.relative_to(ROOT)).exists()] == []
    demo = target / "bin/tagrec-es", "demo", "--json", "--store", elasticsearch_url, "--namespace", namespace
    shown = json.loads(run(*demo, **outside))
    assert "search" in [suggestion["tag"] for suggestion in shown["tags"]]
    assert shown["items"]
