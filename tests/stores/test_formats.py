"""A store that is newer, or is not ours, is refused and left untouched."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from tagrec_es import Recommender, StoreError, StoreFormatError
from tagrec_es.schema.migration import FORMAT
from tests.servers import Api
from tests.stores.fixtures.make import FOLDER
from tests.stores.site import command, posts


def check_refused(store, cause, namespace="tagrec"):
    with Recommender(store, namespace=namespace) as recommender:
        for call in (
            lambda: recommender.add(posts(1)),
            lambda: recommender.suggest_tags(title="bread"),
            lambda: recommender.forget("ada"),
            recommender.reindex,
        ):
            with pytest.raises(StoreFormatError, match=cause):
                call()


def execute(path, statement):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(statement)


def a_newer_store(path):
    shutil.copy(FOLDER / "format-1.sqlite", path)
    execute(path, f"PRAGMA user_version = {FORMAT + 1}")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.write_text('{"user": "ada"}\n' * 100), "not a tagrec_es store"),
        (lambda path: path.write_text("x"), "not a tagrec_es store"),
        (lambda path: execute(path, "CREATE TABLE posts (id)"), "another program's database"),
        (lambda path: execute(path, "PRAGMA journal_mode = WAL; CREATE TABLE t (id)"), "another program's"),
        (a_newer_store, f"format {FORMAT + 1}.*upgrade tagrec_es"),
    ],
)
def test_a_file_that_is_not_for_us_is_left_untouched(tmp_path, make, cause):
    make(path := tmp_path / "site.db")
    before = path.read_bytes()
    check_refused(path, cause)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("meta", "aliased", "cause"),
    [
        ({}, False, "not a tagrec_es index"),
        ({}, True, "not a tagrec_es index"),
        ({"product": "tagrec_es", "format": FORMAT + 1}, True, f"format {FORMAT + 1}.*upgrade tagrec_es"),
    ],
)
def test_an_index_that_is_not_for_us_is_left_untouched(cluster_url, namespace, meta, aliased, cause):
    api, name = Api(cluster_url), f"{namespace}.7" if aliased else namespace
    api.request(
        "PUT", f"/{name}", {"mappings": {"_meta": meta}, "aliases": {namespace: {}} if aliased else {}}
    )
    before = api.request("GET", f"/{namespace}*")
    check_refused(cluster_url, cause, namespace)
    assert api.request("GET", f"/{namespace}*") == before
    assert api.request("GET", f"/{name}/_stats/indexing")["_all"]["total"]["indexing"]["index_total"] == 0


def test_a_strangers_index_of_the_name_that_we_would_take_is_left_untouched(cluster_url, namespace):
    api = Api(cluster_url)
    api.request("PUT", f"/{namespace}.1")
    before = api.request("GET", f"/{namespace}*")
    with pytest.raises(StoreFormatError, match="in the way"):
        Recommender(cluster_url, namespace=namespace).add(posts(1))
    assert api.request("GET", f"/{namespace}*") == before


def test_a_damaged_file_is_reported(tmp_path):
    with Recommender(path := tmp_path / "site.db") as recommender:
        recommender.add(posts(500))
    path.write_bytes(path.read_bytes()[:40_000])
    with Recommender(path) as recommender, pytest.raises(StoreError, match="damaged"):
        recommender.suggest_tags(title="bread")


def test_status_names_the_settings_that_break_a_promise(cluster_url, namespace):
    Recommender(cluster_url, namespace=namespace, settings={"replicas": 9}).add(posts(1))
    risky = {"index.refresh_interval": "-1", "index.translog.durability": "async"}
    Api(cluster_url).request("PUT", f"/{namespace}/_settings", risky)
    shown = command("status", "--store", cluster_url, "--namespace", namespace).stdout
    for expected in ("health is yellow", "refresh_interval is -1", "durability is async", "tag ranker"):
        assert expected in shown
