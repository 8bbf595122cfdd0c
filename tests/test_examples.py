"""The script in examples/ runs as written."""

import runpy
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

from tagrec_es import InputError, Post, Recommender
from tests.manual import ROOT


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
