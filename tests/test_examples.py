"""The examples in examples/, and those in the README and the library's manual, run as written."""

import os
import re
import runpy
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tagrec_es import InputError, Post, Recommender

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", ["README.md", "docs/library.md", "docs/vocabulary.md"])
def test_the_python_examples_print_what_the_page_says(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(page, "python")), {})
    printed = capsys.readouterr().out
    assert printed
    for shown in blocks(page, "text"):
        assert shown in printed


@pytest.mark.parametrize("page", ["README.md", "docs/command.md"])
def test_the_commands_run(page, tmp_path):
    lines = [
        line for block in blocks(page, "sh") for line in block.splitlines() if line.startswith("tagrec-es")
    ]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    assert lines
    for line in lines:
        done = subprocess.run(
            line, shell=True, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True
        )
        assert done.returncode == 0, (line, done.stderr)


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        links = re.findall(r'(?<!")\]\((?!https?:)([^)#]*)#?([^)]*)', page.read_text(encoding="utf-8"))
        for name, anchor in links:
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            assert not anchor or anchor in anchors(target), (page.name, name, anchor)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_copying_from_sql(tmp_path, capsys):
    with closing(sqlite3.connect(tmp_path / "site.sqlite")) as site:
        site.executescript("""
            CREATE TABLE bookmarks (id, user_id, url, title, notes, created_at, is_private);
            CREATE TABLE bookmark_tags (bookmark_id, name);
            INSERT INTO bookmarks VALUES (1, 7, 'a', 'Kilns', NULL, '2020-01-02 00:00:00', 0),
                                         (2, 7, 'b', NULL, 'Notes', NULL, 1);
            INSERT INTO bookmark_tags VALUES (1, 'clay'), (1, 'fire');
        """)
    copy = runpy.run_path(ROOT / "examples/copy_from_sql.py")["main"]

    def copy_after(statement):
        with closing(sqlite3.connect(tmp_path / "site.sqlite")) as site:
            site.executescript(statement)
        copy(tmp_path / "site.sqlite", tmp_path / "tagrec.db")
        return capsys.readouterr().out

    assert copy_after("INSERT INTO bookmarks (id, user_id, url) VALUES (3, 7, 'c')").startswith(
        "SyncResult(added=3"
    )
    with pytest.raises(InputError, match="nothing was removed"):
        copy_after("UPDATE bookmarks SET url = NULL WHERE id = 3")
    assert "unchanged=2, removed=1" in copy_after("DELETE FROM bookmarks WHERE id = 3")
    with Recommender(tmp_path / "tagrec.db") as recommender:
        assert list(recommender.posts("7")) == [
            Post("7", "b", text="Notes", private=True),
            Post("7", "a", ["clay", "fire"], "Kilns", time=datetime(2020, 1, 2, tzinfo=UTC)),
        ]
