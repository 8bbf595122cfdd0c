"""The examples in docs/evaluation.md run as written."""

import shlex

import pytest
from click.testing import CliRunner

from tagrec_es import Recommender
from tagrec_es.cli import main
from tagrec_es.training import splits
from tests.evaluation import generated
from tests.test_examples import blocks

PAGE = "docs/evaluation.md"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    posts = generated.posts(users=10)
    for name, some in {"posts": posts, **splits.newest_tagged(posts)._asdict()}.items():
        generated.write(tmp_path / f"{name}.jsonl", some)
    (tmp_path / "links.csv").write_text("item,linked\ntea/0,tea/1\n")
    with Recommender("tagrec.db") as recommender:
        recommender.add(posts)


def test_the_python_examples_run(capsys):
    exec("\n".join(blocks(PAGE, "python")), {})
    assert "TitleWords" in capsys.readouterr().out


def test_the_commands_that_need_no_download_run():
    lines = [line for block in blocks(PAGE, "sh") for line in block.splitlines() if "ml-10m" not in line]
    assert lines
    for line in lines:
        result = CliRunner().invoke(main, shlex.split(line, comments=True)[1:], catch_exceptions=False)
        assert result.exit_code == 0, (line, result.stderr)
