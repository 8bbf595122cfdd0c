"""The service from outside Python: a client generated from its description, and schemathesis."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tagrec_es import Recommender, sample
from tests.server.running import TOKEN, serving
from tests.servers import UnavailableError

pytestmark = pytest.mark.service


def run(*command, cwd, url=""):
    if not shutil.which(command[0]):
        raise UnavailableError(f"{command[0]} is not installed")
    environment = os.environ | {"TAGREC_URL": url, "TAGREC_TOKEN": TOKEN, "no_proxy": "127.0.0.1"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_generated_typescript_client_compiles_and_runs(service, library, tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("client"), tmp_path / "client")
    (folder / "openapi.json").write_bytes(service.client.get("/openapi.json").content)
    run("npm", "ci", "--no-audit", "--no-fund", "--ignore-scripts", "--prefer-offline", cwd=folder)
    generate = "openapi-typescript", "openapi.json", "--default-non-nullable=false", "-o", "tagrec.d.ts"
    run("npx", "--no", "--", *generate, cwd=folder)
    run("npx", "--no", "--", "tsc", cwd=folder)
    added, tag, reason, items, *rest = json.loads(run("node", "site.js", cwd=folder, url=service.url))
    assert (added, tag, rest) == (2, "Töpferei", [[None, "1970-01-01T00:00:00Z"], "InputError", 2])
    assert "you used it" in reason
    assert items == [result.item for result in library.recommend_items("ada", limit=2)]


def test_schemathesis_finds_no_fault(tmp_path):
    with Recommender(tmp_path / "site.db") as recommender:
        recommender.add(sample.posts())
    with serving(tmp_path / "site.db") as service:
        options = {
            "--header": f"Authorization: Bearer {TOKEN}",
            "--checks": "all",
            # The library refuses more than types can say, such as a private tag that is not among the tags.
            "--exclude-checks": "positive_data_acceptance",
            "--phases": "fuzzing",
            "--max-examples": os.environ.get("TAGREC_TEST_EXAMPLES", "10"),
            "--seed": "1",
            "--generation-database": "none",
        }
        command = sys.executable, "-m", "schemathesis.cli", "run", f"{service.url}/openapi.json"
        run(*command, *(f"{name}={value}" for name, value in options.items()), cwd=tmp_path)
        assert service.metric("tagrec_calls_total", call="suggest_tags") >= 10
        assert service.metric("tagrec_errors_total", status="500") == 0
