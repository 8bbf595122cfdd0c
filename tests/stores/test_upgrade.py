"""A store in any released format opens whole, with its privacy marks, settings and rankers."""

import json
import lzma
import os
import shutil
import signal
import sqlite3
import tempfile
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
import requests

from tagrec_es import Post, Recommender, StoreError, StoreFormatError
from tagrec_es.schema import migration
from tagrec_es.schema.arrival import EARLIEST_STAMP, Arrival, arrival_of
from tagrec_es.schema.migration import FORMAT
from tagrec_es.schema.records import time_of
from tagrec_es.stores.embedded import store as embedded
from tests.servers import Api
from tests.stores.fixtures import make
from tests.stores.fixtures.make import (
    BM25,
    DISMISSALS,
    FOLDER,
    IGNORED,
    LINKED,
    NAMESPACE,
    POSTS,
    REACTIONS,
    SAVED,
    TWINS,
    VOCABULARY,
)
from tests.stores.site import NOW, command, in_order, processes

RELEASED = [1, 2, 3]
EARLIER = [version for version in RELEASED if version < FORMAT]


def fixture_bytes(name):
    path = FOLDER / name
    return path.read_bytes() if path.exists() else lzma.decompress((FOLDER / f"{name}.xz").read_bytes())


@pytest.fixture
def old_store(store, namespace):
    """Returns a function that puts a fixture into the store, and returns the arguments that open it."""

    def install(name):
        if "://" not in store:
            Path(store).write_bytes(fixture_bytes(f"{name}.sqlite"))
            return {"store": store, "namespace": NAMESPACE}
        dump = json.loads(fixture_bytes(f"{name}.json").decode().replace(NAMESPACE, namespace))
        Api(store).request("PUT", f"/{namespace}.1", dump["index"])
        lines = [
            line for id_, source in dump["documents"].items() for line in ({"index": {"_id": id_}}, source)
        ]
        body = "".join(json.dumps(line) + "\n" for line in lines)
        headers = {"content-type": "application/x-ndjson"}
        assert not requests.post(f"{store}/{namespace}/_bulk?refresh=true", body, headers=headers).json()[
            "errors"
        ]
        return {"store": store, "namespace": namespace}

    return install


def upgraded(target):
    recommender = Recommender(**target)
    if "://" in target["store"]:
        recommender.reindex()
    else:
        recommender.warm(items=False)
    return recommender


def best_tags(answers):
    return [max(scores, key=scores.get) for scores in answers[:3]]


@cache
def freshly_trained():
    with Recommender(":memory:") as recommender:
        return make.fill_trained(recommender)


def everybodys_results(recommender):
    found = []
    for user in (None, "ada", "bob", "Zoë, 3"):
        for method in ("star", None):
            for title in ("ranked bread", "パン", "cote", "c++"):
                tags = recommender.suggest_tags(user=user, item=BM25, title=title, method=method, now=NOW)
                found.append([(tag.tag, pytest.approx(tag.score, abs=1e-4), tag.reasons) for tag in tags])
        found.append(recommender.recommend_items(user or "nobody", now=NOW))
    return found


@pytest.mark.parametrize("version", RELEASED)
def test_a_released_store_opens_whole(old_store, version):
    with upgraded(old_store(f"format-{version}")) as recommender:
        posts, dismissals, listed = (
            (POSTS, [], []) if version == 1 else ([*POSTS, LINKED], DISMISSALS, VOCABULARY)
        )
        assert in_order(recommender.posts()) == in_order(posts)
        assert (list(recommender.dismissals()), recommender.vocabulary()) == (dismissals, listed)
        reactions = REACTIONS * (version >= 3)
        assert {one for one in recommender.reactions() if one.kind != "dismiss"} == set(reactions)
        assert (recommender.status().format, recommender.status().problems) == (FORMAT, ())
        assert recommender.settings.alpha == SAVED["alpha"]
        with Recommender(":memory:", settings=SAVED) as fresh:
            fresh.add(posts)
            fresh.dismiss_many(dismissals)
            fresh.react(reactions)
            fresh.save_vocabulary(listed)
            assert everybodys_results(recommender) == everybodys_results(fresh)
        assert recommender.add(posts).unchanged == len(posts)
        assert (recommender.remove_item(BM25), recommender.forget("ada")) == (2, 2)
        assert recommender.reindex() == len(posts) - 4


@pytest.mark.parametrize("version", EARLIER)
def test_the_posts_of_an_upgraded_store_arrive_together_and_before_any_new_one(old_store, version):
    with Recommender(**old_store(f"format-{version}")) as recommender:
        recommender.reindex()
        for post in recommender.posts():
            assert arrival_of(post) == (None if post.private else Arrival(EARLIEST_STAMP, time_of(post)))


def test_a_store_of_format_3_keeps_its_ignored_duplicates_and_can_be_searched(old_store):
    with upgraded(old_store("format-3")) as recommender:
        recommender.add([Post("ada", "new", IGNORED)])
        assert [set(group) for group in recommender.ignored_duplicates("ada")] == [set(IGNORED)]
        assert recommender.search_posts("ada", words="gift") == [POSTS[1]]


@pytest.mark.usefixtures("encoder")
def test_the_rankers_of_format_3_serve_as_they_were_saved(old_store):
    with upgraded(old_store("format-3-trained")) as recommender:
        status = recommender.status()
        assert (status.tag_ranker, status.item_ranker, status.problems) == ("trained", "trained", ())
        assert status.training.state == "finished"
        answers = make.answers(recommender)
    assert best_tags(answers) == best_tags(json.loads(fixture_bytes("format-3-trained-answers.json")))


@pytest.mark.usefixtures("encoder")
def test_vectors_survive_and_the_rankers_are_trained_again(old_store):
    with upgraded(old_store("format-2-trained")) as recommender:
        assert in_order(recommender.posts()) == in_order(make.generated_posts())
        status = recommender.status()
        assert (status.tag_ranker, status.item_ranker, status.problems) == ("trained", "trained", ())
        assert status.encoder == make.ENCODER
        answers = make.answers(recommender)
    # The ranker is another model now, and for one user three tags are nearly tied.
    earlier = best_tags(json.loads(fixture_bytes("format-2-trained-answers.json")))
    assert all(tag in scores for tag, scores in zip(earlier, answers, strict=False))


def test_rankers_are_trained_again_and_posts_with_two_old_ids_merge(old_store, caplog):
    with upgraded(old_store("format-1-trained")) as recommender:
        [merged] = recommender.posts("ada")
        assert merged.private
        assert {tag.lower() for tag in merged.tags} == {"stocks", "mine", "pension"}
        assert [tag.lower() for tag in merged.private_tags] == ["mine"]
        assert "GSPC/'. They were merged into one private post" in caplog.text
        assert recommender.remove("ada", TWINS[0].item) == 1

        assert in_order(recommender.posts()) == in_order(make.generated_posts())
        status = recommender.status()
        assert (status.tag_ranker, status.item_ranker, status.problems) == ("trained", "trained", ())
        answers = make.answers(recommender)
    assert best_tags(answers) == best_tags(json.loads(fixture_bytes("format-1-trained-answers.json")))
    assert answers == [pytest.approx(scores, abs=0.001) for scores in freshly_trained()]


def test_an_upgrade_that_stops_while_it_trains_is_finished_by_the_next(old_store):
    def stop(stage, *_):
        if stage == "Replaying posts":
            raise KeyboardInterrupt

    target = old_store("format-1-trained")
    with Recommender(**target) as recommender:
        with pytest.raises(KeyboardInterrupt):
            recommender.reindex(progress=stop)
        [problem] = recommender.status().problems
        assert "`tagrec-es reindex` trains them again" in problem
    with upgraded(target) as recommender:
        assert (recommender.status().tag_ranker, recommender.status().problems) == ("trained", ())


def test_twins_with_too_many_tags_between_them_still_merge_privately():
    first = Post("ada", "1", [f"a{n}" for n in range(600)])
    second = Post("ada", "1", [f"b{n}" for n in range(600)] + ["A7"], private_tags=["A7", "b0"])
    merged = migration.copy_of(second).revise(first)
    assert (len(merged.tags), set(merged.private_tags)) == (1_000, {"a7", "b0"})


@pytest.mark.parametrize("store", ["elasticsearch", "opensearch"], indirect=True)
def test_an_old_index_names_the_command_and_can_be_exported_first(old_store):
    target = old_store("format-1")
    options = "--store", target["store"], "--namespace", target["namespace"]
    with Recommender(**target) as running:
        for call in (
            lambda: running.add(POSTS),
            lambda: running.forget("ada"),
            lambda: running.remove("ada", BM25),
            lambda: running.save_settings(beta=0.1),
            lambda: running.suggest_tags(title="bread"),
            lambda: running.recommend_items("ada"),
            lambda: running.similar_items(BM25),
            running.warm,
            running.train,
        ):
            with pytest.raises(StoreFormatError, match=f"run `tagrec-es reindex {' '.join(options)}`"):
                call()
        status = running.status()
        assert (status.format, status.posts, status.private_posts) == (1, len(POSTS), 1)
        assert "tagrec-es reindex" in status.problems[0]
        assert len(command("export", *options).stdout.splitlines()) == len(POSTS)

        assert command("reindex", *options).exit_code == 0

        assert running.add(POSTS).unchanged == len(POSTS)


@pytest.mark.parametrize("version", EARLIER)
def test_looking_at_an_old_store_leaves_it_as_it_is(old_store, version, tmp_path):
    target = old_store(f"format-{version}")
    store, options = target["store"], ("--store", target["store"], "--namespace", target["namespace"])
    before = None if "://" in store else Path(store).read_bytes()
    status = json.loads(command("status", "--json", *options).stdout)
    assert (status["format"], status["posts"]) == (version, len(POSTS) + version - 1)
    assert "tagrec-es reindex" in status["problems"][0]
    assert command("export", "--output", backup := tmp_path / "backup.jsonl", *options).exit_code == 0
    assert len(backup.read_bytes().splitlines()) == len(POSTS) + (version - 1) * (len(DISMISSALS) + 2)
    if before:
        assert (
            f"{status['posts']} unchanged"
            in command("ingest", backup, "--sync", "--dry-run", *options).stdout
        )
        assert command("merge-tags", "search", "--into", "ir", "--dry-run", *options).exit_code == 0
        assert Path(store).read_bytes() == before
    assert Recommender(**target).status().format == version


@pytest.mark.parametrize(
    "call",
    [
        lambda recommender: recommender.add([Post("cy", "new")]).added,
        lambda recommender: recommender.add(iter([replace(POSTS[0], title="Edited")])).replaced,
        lambda recommender: recommender.sync(POSTS[1:]).removed,
        lambda recommender: recommender.forget("ada"),
        lambda recommender: recommender.retag(POSTS[0].user, POSTS[0].item, ["new"]),
        lambda recommender: recommender.merge_tags(["search"], "ir"),
        lambda recommender: recommender.suggest_tags(title="BM25"),
        lambda recommender: recommender.recommend_items("nobody"),
        Recommender.reindex,
    ],
)
@pytest.mark.parametrize("version", EARLIER)
def test_the_first_call_that_writes_or_ranks_upgrades_a_file_for_every_process(
    tmp_path, version, call, monkeypatch
):
    monkeypatch.setattr("tagrec_es.stores.embedded.database._COPY_SECONDS", 0)
    (path := tmp_path / "site.db").write_bytes(fixture_bytes(f"format-{version}.sqlite"))
    with Recommender(path, namespace=NAMESPACE) as first, Recommender(path, namespace=NAMESPACE) as second:
        assert first.status().format == second.status().format == version
        assert call(first)
        assert (second.status().format, second.status().problems) == (FORMAT, ())
        assert in_order(second.posts()) == in_order(first.posts())


def test_an_old_file_that_is_being_written_is_copied_once(tmp_path, monkeypatch):
    def upgrade_during_a_write(database, upgrade=embedded.upgrade):
        copies.append(upgrade(database))
        os.utime(path, (len(copies), len(copies)))
        assert len(copies) == 1

    copies, path = [], shutil.copy(FOLDER / "format-1.sqlite", tmp_path)
    monkeypatch.setattr(embedded, "upgrade", upgrade_during_a_write)
    with Recommender(path, namespace=NAMESPACE) as recommender:
        assert (recommender.status().format, in_order(recommender.posts())) == (1, in_order(POSTS))


def upgrade_until_killed(target):
    copy_of, copied = migration.copy_of, []

    def copy_or_die(post):
        copied.append(post)
        if len(copied) == 700:
            os.kill(os.getpid(), signal.SIGKILL)
        return copy_of(post)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tagrec_es.stores.ingest._BATCH_POSTS", 200)
        for module in ("embedded.rebuild", "cluster.admin.rebuild"):
            patch.setattr(f"tagrec_es.stores.{module}.copy_of", copy_or_die)
        upgraded(target).exists()


def test_an_upgrade_that_is_killed_loses_nothing(old_store):
    target = old_store("format-1-trained")
    process = processes.Process(target=upgrade_until_killed, args=[target])
    process.start()
    process.join(120)
    assert process.exitcode == -signal.SIGKILL
    if "://" not in target["store"]:
        with closing(sqlite3.connect(target["store"])) as connection:
            assert connection.execute("PRAGMA user_version").fetchall() == [(1,)]
    with upgraded(target) as recommender:
        status = recommender.status()
        assert (status.posts, status.private_posts) == (len(make.generated_posts()) + 1, 1)
        assert (status.tag_ranker, recommender.settings.alpha, status.problems) == ("trained", 0.4, ())


def test_a_process_of_the_last_release_finds_none_of_its_tables_after_the_upgrade(tmp_path):
    path = shutil.copy(FOLDER / "format-1.sqlite", tmp_path)
    with closing(sqlite3.connect(path)) as old_process:
        tables = [
            name
            for (name,) in old_process.execute("SELECT name FROM sqlite_master WHERE name GLOB '[anp]*s'")
        ]
        assert sorted(tables) == ["assets", "namespaces", "posts"]
        assert Recommender(path, namespace=NAMESPACE).suggest_tags(title="BM25")
        for table in tables:
            with pytest.raises(sqlite3.OperationalError, match="no such table"):
                old_process.execute(f"DELETE FROM {table}")


def test_every_namespace_of_a_file_is_upgraded_and_an_unfinished_reindex_is_dropped(tmp_path):
    path = shutil.copy(FOLDER / "format-1.sqlite", tmp_path)
    with closing(sqlite3.connect(path)) as connection, connection:
        for id_, name in ((7, "other"), (8, f"{NAMESPACE}.draft")):
            connection.execute(
                "INSERT INTO namespaces SELECT ?, ?, analysis FROM namespaces WHERE id = 1", (id_, name)
            )
            copied = "number, id, owner, item, private, entry, post"
            connection.execute(
                f"INSERT INTO posts SELECT NULL, ?, {copied} FROM posts WHERE namespace = 1", (id_,)
            )
    with Recommender(path, namespace=NAMESPACE) as first, Recommender(path, namespace="other") as second:
        assert first.forget("ada") == 3
        assert in_order(second.posts()) == in_order(POSTS)
        assert (first.status().problems, second.status().format) == ((), FORMAT)


@contextmanager
def without_root():
    """Root may write to any file, so the block runs as another user."""
    user = os.geteuid()
    os.seteuid(user or 65_534)
    try:
        yield
    finally:
        os.seteuid(user)


def test_an_old_file_on_a_read_only_disk_can_still_be_read():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(shutil.copy(FOLDER / "format-1.sqlite", folder))
        path.chmod(0o444)
        Path(folder).chmod(0o555)
        with Recommender(path, namespace=NAMESPACE) as recommender, without_root():
            assert in_order(recommender.posts()) == in_order(POSTS)
            with pytest.raises(StoreError, match="readonly"):
                recommender.forget("ada")
            assert recommender.suggest_tags(title="BM25", method="star")
        assert path.read_bytes() == (FOLDER / "format-1.sqlite").read_bytes()


def test_another_stemmer_is_refused_until_a_reindex(store, namespace, monkeypatch):
    with Recommender(store, namespace=namespace) as recommender:
        recommender.add(POSTS)
    monkeypatch.setattr("Stemmer.version", lambda: "9.9.0")
    with Recommender(store, namespace=namespace) as recommender:
        for call in (lambda: recommender.suggest_tags(title="bread"), lambda: recommender.add(POSTS)):
            with pytest.raises(StoreFormatError, match=r"another version of PyStemmer.*tagrec-es reindex"):
                call()
        assert "another version of PyStemmer" in recommender.status().problems[0]
        assert recommender.forget("bob") == 2

        assert recommender.reindex() == len(POSTS) - 2

        assert recommender.suggest_tags(title="breads", method="star")
        assert recommender.status().problems == ()
