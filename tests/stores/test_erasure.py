"""After `forget`, nothing of a user is left to read."""

import gc
import json
import sqlite3
import time
from array import array
from base64 import b64decode
from contextlib import closing
from pathlib import Path
from types import FunctionType, ModuleType

import numpy as np
import pytest

from tagrec_es import Post, Recommender
from tagrec_es.schema.ids import long_hash, short_hash
from tests.servers import Api
from tests.stores.site import NOW, abandoned_request, answers, post, posts

MARK = "zqxj"
"""In the user's name, and in each of their words, tags and links."""
USER = f"{MARK}-user"


def theirs(version):
    own = [
        Post(
            USER,
            f"https://{MARK}.example/{n}",
            [f"{MARK}tag{n % 7}", f"{MARK}secret", "baking"],
            title=f"bread {MARK}title{version}",
            text=f"{MARK}text " * (n * 40),  # Some spill out of SQLite's pages.
            time=NOW - n,
            private=n % 3 == 0,
            private_tags=[f"{MARK}secret"],
        )
        for n in range(40)
    ]
    return [*own, *(Post(USER, post(23 * n).item, [f"{MARK}tag"], title=MARK) for n in range(5))]


@pytest.fixture
def recommender(store, namespace):
    """One whose caches have seen the user, and whose store holds their edits and deletions."""
    with Recommender(store, namespace=namespace) as opened:
        for version in range(2):
            opened.add(posts(150, start=150 * version))
            opened.add(theirs(version))
            answers(opened, USER)
        opened.remove(USER, f"https://{MARK}.example/39")
        assert MARK in str(opened.suggest_tags(title=MARK, method="star"))
        answers(opened, USER)
        yield opened


def traces(text):
    return [
        trace
        for trace in (MARK, long_hash(USER), long_hash(USER)[:12], str(short_hash(USER)))
        if trace in text
    ]


def with_doc_values(mapping):
    for name, field in mapping["properties"].items():
        if "properties" in field:
            yield from (f"{name}.{inner}" for inner in with_doc_values(field))
        elif field.get("doc_values", field["type"] not in ("text", "object")):
            yield name


def every_document(url, namespace):
    """Fetch each document's source and all its doc values."""
    [index] = Api(url).request("GET", f"/{namespace}/_mapping").values()
    fields = list(with_doc_values(index["mappings"]))
    return Api(url).request("POST", f"/{namespace}/_search", {"size": 1_000, "docvalue_fields": fields})


def stored(store, namespace):
    """The bytes of the embedded store's folder, or the whole of every document."""
    if "://" not in store:
        raw = b"".join(path.read_bytes() for path in Path(store).parent.iterdir())
        return raw.replace(short_hash(USER).to_bytes(8), MARK.encode()).decode("latin-1")
    documents = every_document(store, namespace)
    for hit in documents["hits"]["hits"]:
        hit["targets"] = b64decode(hit["fields"].get("targets", [""])[0] + "==").decode("latin-1")
    return json.dumps([documents, Api(store).request("GET", f"/{namespace}*")])


def remembered(recommender):
    """Every string and number that can be reached from it, but not by way of code."""
    visited, queue, found = set(), [recommender], []
    while queue:
        value = queue.pop()
        if id(value) in visited or isinstance(value, type | ModuleType | FunctionType):
            continue
        visited.add(id(value))
        if isinstance(value, str | bytes | int):
            found.append(repr(value))
        elif isinstance(value, np.ndarray | array):
            found.append(repr(value.tolist()))
        # The collector passes over a dictionary's string keys, and the fields of a struct.
        queue += [*gc.get_referents(value), *(value if isinstance(value, dict) else ())]
        queue += [getattr(value, name) for name in getattr(type(value), "__struct_fields__", ())]
    return " ".join(found)


def test_nothing_is_left_in_the_store_or_in_memory(recommender, store, namespace):
    if "://" in store:
        abandoned_request(store, namespace, lambda writer: writer.add(theirs(2)))
    assert traces(stored(store, namespace))
    assert traces(remembered(recommender))

    assert recommender.forget(USER) == 44

    assert traces(stored(store, namespace)) == []
    assert traces(remembered(recommender)) == []
    assert len(list(recommender.posts())) == 300


def test_a_user_with_more_posts_than_one_request_takes_is_erased_whole(cluster_url, namespace, monkeypatch):
    monkeypatch.setattr("tagrec_es.stores.cluster.write.writer._DELETED_AT_ONCE", 15)
    with Recommender(cluster_url, namespace=namespace) as recommender:
        recommender.add(theirs(0))
        assert recommender.forget(USER) == 45
    documents = every_document(cluster_url, namespace)["hits"]["hits"]
    assert {tuple(sorted(hit["_source"] | hit["fields"])) for hit in documents} == {
        ("id", "requested_at", "write_id", "write_size")
    }


def test_old_tombstones_are_purged_and_a_reader_as_old_starts_afresh(cluster_url, namespace, monkeypatch):
    with Recommender(cluster_url, namespace=namespace) as reader:
        reader.add([*posts(100), *theirs(0)])
        reader.warm()
        Recommender(cluster_url, namespace=namespace).forget(USER)
        for module in ("write.edits", "search.feed"):
            monkeypatch.setattr(f"tagrec_es.stores.cluster.{module}.RETENTION", 0)
        Recommender(cluster_url, namespace=namespace).forget("nobody")
        assert Api(cluster_url).request("GET", f"/{namespace}/_count")["count"] == 100

        monkeypatch.setattr("tagrec_es.stores.cluster.search.feed._POLL_SECONDS", 0)
        with Recommender(":memory:") as fresh:
            fresh.add(posts(100))
            assert answers(reader)[-2:] == answers(fresh)[-2:]


def test_a_files_tombstones_expire_and_a_reader_that_missed_them_starts_afresh(tmp_path, monkeypatch):
    def tombstones():
        with closing(sqlite3.connect(path)) as connection:
            return connection.execute("SELECT count(*) FROM post WHERE post IS NULL").fetchone()[0]

    path, days = tmp_path / "site.db", [0]
    monkeypatch.setattr(time, "time", lambda real=time.time: real() + 86_400 * days[0])
    with Recommender(path) as reader, Recommender(path) as writer, Recommender(":memory:") as fresh:
        fresh.add(posts(100))
        for version in range(2):
            writer.add([*posts(100), *theirs(version)])
            assert MARK in str(answers(reader))
            writer.forget(USER)
            days[0] += 6
            writer.add(posts(1))
            assert tombstones() > len(theirs(version))
            days[0] += 2
            writer.add(posts(1))
            assert tombstones() == 1  # This one tells readers what they have missed.
            assert answers(reader) == answers(Recommender(path)) == answers(fresh)


def test_a_request_to_ignore_that_lands_after_forget_stores_nothing(cluster_url, namespace):
    with Recommender(cluster_url, namespace=namespace) as recommender:
        recommender.add([tagged := Post(USER, "1", ["a-b", "ab"])])
        held = abandoned_request(
            cluster_url, namespace, lambda late: late.ignore_duplicates(tagged.tags, user=USER)
        )
        recommender.forget(USER)
        held.forward()
        recommender.add([tagged])
        assert recommender.ignored_duplicates(USER) == []
