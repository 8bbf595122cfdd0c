"""The manual's examples run as written, its links lead somewhere, and its generated pages are current.

A page's `sh` and `python` blocks run in order, in a new folder with a copy of examples/. Each block keeps
the variables and functions of the earlier ones.

- A `text` block right after one must be in its output. There, "…" stands for any part of a line.
- A block under `<!-- file: NAME -->` is written to that file.
- A block under `<!-- not run: WHY -->` is left out, and is counted in `NOT_RUN`.
- `tagrec-es serve`, as a block's last line, runs until the page ends.
- The tests' own service, cluster, namespace and encoder take the places of those named below.
"""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import pytest

from tagrec_es import Recommender
from tests.manual import PAGES, ROOT, blocks, text_of
from tests.server.running import serving

SERVICE, CLUSTER = "http://127.0.0.1:8000", "http://localhost:9200"
FIXTURES = {CLUSTER: "elasticsearch_store", "my-site": "namespace", "Xenova/all-MiniLM-L6-v2": "encoder"}
NOT_RUN = {"README.md": 1, "docs/guide/comparing.md": 1, "docs/reference/service.md": 1}
# The benchmarks take hours, and need data that is not in the repository.
MANUAL = [page for page in PAGES if page != "docs/benchmarks.md"]
_SERVE = re.compile(r"^tagrec-es serve\b(.*?)&?\n\Z", re.M)


class Reader:
    """Types a page's examples into one shell and one Python session."""

    def __init__(self, request, stack):
        self._request, self._stack = request, stack
        self._names, self._service = {}, None
        self._state = Path(".shell-state").absolute()
        self._state.touch()

    def run(self, block):
        """Run a block, and return what it printed."""
        code = block.code.replace(SERVICE, self._service.url) if self._service else block.code
        for name, fixture in FIXTURES.items():
            if name in code:
                code = code.replace(name, self._request.getfixturevalue(fixture))
        return {"python": self._python, "sh": self._shell}[block.language](code)

    def close(self):
        for value in self._names.values():
            if isinstance(value, Recommender):
                value.close()

    def _python(self, code):
        capsys = self._request.getfixturevalue("capsys")
        exec(code, self._names)
        return capsys.readouterr().out

    def _shell(self, code):
        printed = self._bash(_SERVE.sub("", code))
        if serve := _SERVE.search(code):
            variables = dict(re.findall(r"^(TAGREC_\w+)=(.*)", self._bash("env"), re.M))
            options = shlex.split(serve[1])
            self._service = self._stack.enter_context(
                serving(None, *options, token=None, environment=variables)
            )
        return printed

    def _bash(self, code):
        state = shlex.quote(str(self._state))
        keep = f"declare -f >{state}; declare -p | grep -E '^declare -. (TAGREC_|[a-z])' >>{state}"
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        done = subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", f"source {state}\n{code}\n{keep}"],
            env=os.environ | {"PATH": path, "no_proxy": "127.0.0.1", "PYTHONUTF8": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        assert done.returncode == 0, f"{code}\n{done.stdout}"
        return done.stdout


def examples(page):
    """Return a page's blocks, but for diagrams and those that cannot run."""
    return [block for block in blocks(page) if block.mark != "not run" and block.language != "text"]


def marked(page):
    code = [block.code for block in examples(page)]
    needs = {"service": any(map(_SERVE.search, code)), "elasticsearch": CLUSTER in "".join(code)}
    return pytest.param(
        page, marks=[getattr(pytest.mark, name) for name, is_needed in needs.items() if is_needed]
    )


def shows(printed, output):
    """Return whether some whole lines of what was printed are the output that a page shows."""
    pattern = ".*".join(map(re.escape, output.rstrip("\n").split("…")))
    return re.search(f"^{pattern}$", re.sub(r" +$", "", printed, flags=re.M), re.M)


@pytest.mark.parametrize("page", [marked(page) for page in MANUAL if examples(page)])
def test_the_examples_run_and_print_what_the_page_shows(page, request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    with ExitStack() as stack:
        reader = Reader(request, stack)
        stack.callback(reader.close)
        for block in examples(page):
            if block.mark == "file":
                Path(block.note).write_text(block.code, encoding="utf-8")
            else:
                printed = reader.run(block)
                assert not block.output or shows(printed, block.output), f"{block.code}\n{printed}"


def test_few_blocks_are_not_run():
    assert Counter(page for page in MANUAL for block in blocks(page) if block.mark == "not run") == NOT_RUN
    diagrams = [page for page in MANUAL for block in blocks(page) if block.language == "text"]
    assert diagrams == ["docs/contributing.md"]
    for page in MANUAL:  # No block escapes by being indented or fenced in another way.
        fences = 2 * sum(1 + bool(block.output) for block in blocks(page))
        assert len(re.findall(r"^\s*(?:```|~~~)", text_of(page), re.M)) == fences, page


def test_the_generated_pages_are_current():
    for path, text in runpy.run_path(str(ROOT / "docs/generate.py"))["pages"]().items():
        assert path.read_text(encoding="utf-8") == text, "run `make docs`"


@pytest.mark.parametrize("page", [*PAGES, "CHANGELOG.md"])
def test_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", text_of(page), flags=re.M | re.S)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", prose):
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), (name, anchor)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", text_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_readme_lists_every_page():
    assert [page for page in PAGES[1:] if f"]({page})" not in text_of("README.md")] == []


def test_the_code_names_only_pages_that_exist():
    files = [
        path for folder in ("tagrec_es", "examples", "benchmarks") for path in (ROOT / folder).rglob("*.py")
    ]
    named = {
        page for path in [*files, "Dockerfile"] for page in re.findall(r"docs/[\w/]+\.md", text_of(path))
    }
    assert named
    assert named <= set(PAGES)


def test_no_page_installs_the_package_from_pypi():
    assert [page for page in PAGES if re.search(r"pip install ['\"]?tagrec", text_of(page))] == []
