"""Processes share the item graph through a cache file, which is rebuilt if it cannot be trusted."""

import math
import os
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import pytest

from tagrec_es import Recommender, Settings
from tagrec_es.evaluation.scratch import scratch_store
from tagrec_es.items import METHODS
from tagrec_es.schema.ids import short_hash
from tagrec_es.snapshot import live
from tests.items.sites import holding
from tests.items.workers import MANY, SITE, Gate, answers, expected, graph_of
from tests.servers import Api
from tests.stores.site import Backup, abandoned_request


def test_a_new_process_maps_the_file_and_catches_up(worker, loads, folder):
    writer = worker(cache=False)
    writer.add([*MANY[:50], replace(SITE[0], private=True), replace(SITE[1], tags=["other"])])
    writer.remove_item("i0")
    found = answers(worker())
    assert not loads
    assert found == expected(writer)
    [file] = folder.iterdir()
    assert (file.stat().st_mode & 0o777, folder.stat().st_mode & 0o777) == (0o600, 0o700)


DAMAGES = {
    "empty": lambda data: b"",
    "cut": lambda data: data[: len(data) // 2],
    "one bit": lambda data: data[:100] + bytes([data[100] ^ 1]) + data[101:],
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_file_is_rebuilt(worker, loads, folder, damage):
    [file] = folder.iterdir()
    file.write_bytes(DAMAGES[damage](file.read_bytes()))
    first, second = answers(worker()), answers(worker())
    assert len(loads) == 1
    assert first == second == expected(worker())


@pytest.mark.parametrize("damage", [DAMAGES["empty"], lambda data: bytes(len(data))], ids=["empty", "zeros"])
@pytest.mark.parametrize("replaced", [False, True])
def test_a_file_that_is_damaged_while_it_is_mapped_is_rebuilt(worker, loads, folder, damage, replaced):
    [file] = folder.iterdir()
    os.utime(file, (0, time.time() - 1))  # Two writes within one tick of the clock would get the same time.
    running = worker()
    before = answers(running)
    file.write_bytes(damage(file.read_bytes()))
    if replaced:
        worker().warm()
    assert answers(running) == answers(worker()) == before
    assert len(loads) == 1


def test_damage_is_not_copied_into_the_next_file(worker, folder, monkeypatch):
    def build_after_damage(*arguments, build=live.build_base):
        monkeypatch.setattr(live, "build_base", build)
        with file.open("r+b") as opened:
            opened.write(bytes(1_000))
        return build(*arguments)

    [file] = folder.iterdir()
    os.utime(file, (0, time.time() - 1))
    running = worker()
    running.warm()
    monkeypatch.setattr(live, "build_base", build_after_damage)
    graph_of(running)._merge_delta()
    running.remove_item("i0")
    worker().recommend_items(method=counting_posts)
    assert counting_posts.size == len(list(running.posts()))


def test_a_file_of_another_version_is_not_used(worker, loads, monkeypatch):
    recommender = worker()
    monkeypatch.setattr("tagrec_es.snapshot.cache_file.VERSION", 0)
    recommender.warm()
    assert len(loads) == 1


def test_a_reindex_supersedes_the_file(worker, loads, folder):
    worker().reindex(language="none")
    answers(worker())
    assert (len(loads), len(list(folder.iterdir()))) == (1, 1)


def test_the_file_of_a_deleted_index_is_not_used_for_the_next(cluster_url, namespace, folder):
    with holding(SITE, cluster_url, namespace=namespace) as old:
        old.warm()
    Api(cluster_url).delete_indices(namespace)
    with holding(MANY[:100], cluster_url, namespace=namespace) as new:
        assert answers(new) == expected(new)


def test_the_file_of_a_later_state_is_not_used_after_a_restore(tmp_path, folder):
    holding(SITE, tmp_path / "site.db").close()
    shutil.copy(tmp_path / "site.db", tmp_path / "backup.db")
    with holding(MANY[:100], tmp_path / "site.db") as later:
        later.warm()
    shutil.copy(tmp_path / "backup.db", tmp_path / "site.db")
    with holding(MANY[100:200], tmp_path / "site.db") as restored:
        assert answers(restored) == expected(restored)


def test_the_file_is_not_used_after_a_cluster_snapshot_is_restored(cluster_url, namespace, folder):
    holding(SITE, cluster_url, namespace=namespace).close()
    with Backup(cluster_url, namespace) as backup:
        with holding(MANY[:100], cluster_url, namespace=namespace) as later:
            later.warm()
        backup.restore()
    with Recommender(cluster_url, namespace=namespace) as restored:
        restored.recommend_items(method=counting_posts)
    assert counting_posts.size == len(SITE)


def test_a_file_older_than_the_tombstones_is_rebuilt(cluster_url, namespace, folder, monkeypatch):
    with holding(SITE, cluster_url, namespace=namespace) as first:
        first.warm()
    for module in ("search.feed", "write.edits"):
        monkeypatch.setattr(f"tagrec_es.stores.cluster.{module}.RETENTION", 0)
    with Recommender(cluster_url, namespace=namespace) as second:
        second.remove_item("i0")  # It purges the tombstones too.
        assert second.recommend_items(method=counting_posts) == []
        assert counting_posts.size == len(list(second.posts()))


def counting_posts(query):
    counting_posts.size = query.snapshot.size
    return METHODS["cirtt"](query)


def test_a_request_that_lands_after_the_file_was_written_is_seen(cluster_url, namespace, folder, monkeypatch):
    holding(SITE, cluster_url, namespace=namespace).close()
    late = abandoned_request(cluster_url, namespace, lambda writer: writer.add(MANY[:20]))
    for name in ("MAX_FLIGHT", "OVERLAP"):
        monkeypatch.setattr(f"tagrec_es.stores.cluster.write_ids.{name}", 0)
    with Recommender(cluster_url, namespace=namespace) as first:
        first.warm()
    late.forward()
    Api(cluster_url).request("POST", f"/{namespace}/_refresh")
    with Recommender(cluster_url, namespace=namespace) as second:
        second.recommend_items(method=counting_posts)
    assert counting_posts.size == len(SITE) + 20


def test_nothing_is_written_where_no_file_is_wanted(store, namespace, folder):
    with Recommender(store, namespace=namespace) as missing:
        assert (missing.recommend_items("u1"), missing.forget("u1")) == ([], 0)
    with (
        holding(SITE) as in_memory,
        holding(SITE, store, namespace=namespace, settings={"cache": False}) as without,
        scratch_store(SITE, Settings(), store if "://" in store else None, lambda *_: None) as scratch,
    ):
        assert answers(in_memory) == answers(without) == answers(scratch)
    assert not folder.exists()


def test_the_graph_stays_in_memory_where_the_folder_cannot_be_made(worker, tmp_path):
    (tmp_path / "file").touch()
    recommender = worker(cache=tmp_path / "file" / "cache")
    recommender.warm()
    assert recommender.forget("u2")
    assert answers(recommender) == expected(recommender)


def test_a_file_that_cannot_be_written_is_tried_ever_more_seldom(worker, folder, monkeypatch):
    [file] = folder.iterdir()
    file.unlink()
    file.mkdir()  # No draft can take this name.
    clock, built = SimpleNamespace(monotonic=lambda: 60 * minute, time=time.time), []
    monkeypatch.setattr(live, "time", clock)
    monkeypatch.setattr(
        live, "build_base", lambda *given, build=live.build_base: built.append(minute) or build(*given)
    )
    recommender, minute = worker(), 0
    graph_of(recommender)._next_check = math.inf  # No thread renews the base in the background.
    recommender.warm()
    while (minute := minute + 1) < 20:
        graph_of(recommender).renew()
    assert built == [0, 2, 6, 14]
    assert list(folder.iterdir()) == [file]


def test_only_our_own_files_are_deleted_when_long_unused(worker, folder, tmp_path):
    [old] = folder.iterdir()
    (folder / "notes.graph").touch()
    for path in folder.iterdir():
        os.utime(path, (0, time.time() - 15 * 86_400))
    with holding(SITE, tmp_path / "other.db") as other:
        other.warm()
    assert (old.exists(), (folder / "notes.graph").exists()) == (False, True)


def test_an_old_file_is_rewritten_though_nothing_has_changed(worker, loads, folder):
    [file] = folder.iterdir()
    os.utime(file, (0, then := time.time() - 2 * 86_400))
    recommender = worker()
    recommender.warm()
    graph_of(recommender).renew()
    assert file.stat().st_mtime > then + 86_400
    assert not loads


def holds(folder, user):
    return any(short_hash(user).to_bytes(8, sys.byteorder) in path.read_bytes() for path in folder.iterdir())


@pytest.mark.parametrize("loaded", [False, True])
def test_forget_erases_the_user_from_the_file(worker, folder, loaded):
    recommender = worker()
    if loaded:
        recommender.warm()
    assert holds(folder, "u2")
    recommender.forget("u2")
    assert not holds(folder, "u2")
    assert answers(worker()) == answers(recommender) == expected(recommender)


def test_a_base_that_was_begun_before_a_forget_never_becomes_the_file(worker, folder, monkeypatch):
    next(folder.iterdir()).unlink()
    gate = Gate(live.CacheFile.publish)
    monkeypatch.setattr(live.CacheFile, "publish", lambda *arguments: gate(*arguments))
    with ThreadPoolExecutor(1) as threads:
        loading = threads.submit(worker().warm)
        assert gate.reached.wait(120)
        worker().forget("u2")
        gate.opened.set()
        loading.result()
    assert not holds(folder, "u2")


def test_workers_go_on_sharing_one_base(worker, loads, folder):
    first, second = worker(), worker()
    second.warm()
    before = graph_of(second).current().file.status
    first.add(MANY)
    for recommender in (first, second):
        graph_of(recommender).current(catch_up=True)
        graph_of(recommender).renew()
    states = [graph_of(recommender).current() for recommender in (first, second)]
    assert before != states[0].file.status == states[1].file.status
    assert not any(state.snapshot.has_large_delta for state in states)
    assert (loads, len(list(folder.iterdir()))) == ([], 1)
    assert answers(first) == answers(second) == expected(first)


def test_a_file_that_is_very_many_changes_behind_is_built_again(worker, loads, monkeypatch):
    monkeypatch.setattr(live, "_MAX_CHANGES", 500)
    worker().add(MANY)
    recommender = worker()
    found = answers(recommender)
    assert len(loads) == 1
    assert found == expected(recommender)


def test_the_variable_can_turn_the_file_off(monkeypatch):
    monkeypatch.setenv("TAGREC_CACHE", "false")
    assert Settings().cache_folder() is None
