"""A running reader follows a store that is restored or replaced under it."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tagrec_es import Post, Recommender, StoreUnavailableError
from tests.stores.fixtures.make import FOLDER, NAMESPACE, POSTS
from tests.stores.site import Backup, answers, eventually, in_order, posts

GONE = [
    Post("gone", f"https://example.org/{n}", ["secret"], "bread and roses", time=1.8e9) for n in range(40)
]


def backup_api(source, target):
    with closing(sqlite3.connect(source)) as backup, closing(sqlite3.connect(target)) as live:
        backup.backup(live)


def fresh_answers(held, **settings):
    with Recommender(":memory:", settings=settings) as fresh:
        fresh.add(held)
        return answers(fresh)


@pytest.mark.parametrize("restore", [shutil.move, shutil.copyfile, backup_api])
@pytest.mark.parametrize("backup_is", ["older", "of the same length", "unrelated"])
def test_a_file_that_is_replaced_is_read_afresh(tmp_path, restore, backup_is):
    live, backup = tmp_path / "site.db", tmp_path / "backup.db"
    with Recommender(live) as reader:
        reader.add(posts(100))
        if backup_is != "unrelated":
            shutil.copyfile(live, backup)
        held = posts(100 if backup_is == "older" else 140)
        if backup_is != "older":
            with Recommender(backup) as other:
                other.add(held)
        reader.add(GONE)
        assert "secret" in str(answers(reader))

        restore(backup, live)

        assert answers(reader) == fresh_answers(held)
        with Recommender(live) as writer:
            writer.add(posts(30, start=200))
        assert reader.add(posts(30, start=230)).added == 30
        assert answers(reader) == fresh_answers(held + posts(60, start=200))


def test_a_restore_is_noticed_although_many_writes_follow_it_before_the_next_read(tmp_path):
    live, backup = tmp_path / "site.db", tmp_path / "backup.db"
    with Recommender(live) as reader, Recommender(live) as writer:
        writer.add(posts(50))
        shutil.copyfile(live, backup)
        writer.add(GONE)
        writer.save_settings(alpha=0.1)
        answers(reader)
        shutil.copyfile(backup, live)
        writer.save_settings(alpha=0.9)
        for start in range(50, 150, 10):
            writer.add(posts(10, start))
        assert answers(reader) == fresh_answers(posts(150), alpha=0.9)


def test_a_backup_in_an_older_format_is_read_and_a_deleted_file_is_an_error(tmp_path):
    with Recommender(live := tmp_path / "site.db", namespace=NAMESPACE) as reader:
        reader.add(GONE)
        answers(reader)
        shutil.copyfile(FOLDER / "format-1.sqlite", live)
        assert in_order(reader.posts()) == in_order(POSTS)
        Path(live).unlink()
        with pytest.raises(StoreUnavailableError, match="is gone"):
            answers(reader)
        assert not live.exists()


@pytest.mark.parametrize("first", ["DELETE", "close"])
def test_a_restored_snapshot_is_read_afresh(cluster_url, namespace, monkeypatch, first):
    monkeypatch.setattr("tagrec_es.stores.cluster.search.index.FRESH", 0.5)
    with Recommender(cluster_url, namespace=namespace) as reader:
        reader.add(posts(100))
        with Backup(cluster_url, namespace) as backup:
            reader.add(GONE)
            assert "secret" in str(answers(reader))
            backup.restore(delete_first=first == "DELETE")
        Recommender(cluster_url, namespace=namespace).add(posts(30, start=100))
        expected = fresh_answers(posts(130))
        eventually(lambda: answers(reader) == expected, seconds=15)
