"""A store that was in use and is gone is an error, and a full temporary folder is named."""

import io
import resource
import signal
from pathlib import Path

import pytest

from tagrec_es import Post, Recommender, StoreUnavailableError, TagrecError
from tagrec_es.readers import read_posts
from tests.servers import Api
from tests.stores.site import posts, processes


def test_every_call_fails_and_none_makes_a_new_store(store, namespace):
    with Recommender(store, namespace=namespace, settings={"retries": 0}) as recommender:
        recommender.add(posts(5))
        Api(store).delete_indices(namespace) if "://" in store else Path(store).unlink()
        for call in (
            lambda: recommender.forget("user-1"),
            lambda: recommender.remove("user-1", "1"),
            lambda: recommender.remove_item("1"),
            lambda: recommender.retag("user-1", "1", []),
            lambda: recommender.undismiss("user-1", "1"),
            lambda: recommender.dismiss("user-1", "1"),
            lambda: recommender.merge_tags(["search"], "ir"),
            lambda: recommender.add(posts(1)),
            lambda: recommender.add(iter(posts(200))),
            lambda: recommender.sync(posts(1)),
            lambda: list(recommender.posts()),
            lambda: recommender.suggest_tags(title="bread"),
            lambda: recommender.recommend_items("user-1"),
            recommender.exists,
            recommender.status,
        ):
            with pytest.raises(StoreUnavailableError, match="is gone"):
                call()
        with Recommender(store, namespace=namespace) as fresh:
            assert (fresh.exists(), fresh.add(posts(2)).added) == (False, 2)
        assert recommender.forget("user-1") == 1


def test_a_folder_that_comes_back_is_used_again(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    with Recommender(folder / "site.db") as recommender:
        recommender.add(posts(5))
        away = folder.rename(tmp_path / "away")
        with pytest.raises(StoreUnavailableError, match="is gone"):
            recommender.forget("user-1")
        away.rename(folder)
        assert recommender.forget("user-1") == 1


def fill_the_temporary_folder(source):
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
    large = (Post("ada", str(number), text="x" * 900_000) for number in range(60))
    posts = {"posts": large, "stream": read_posts(io.BytesIO(b"\n" * 200_000))}.get(source) or read_posts(
        source
    )
    with Recommender(":memory:") as recommender, pytest.raises(TagrecError, match="TMPDIR"):
        recommender.sync(posts)


@pytest.mark.parametrize("source", ["posts", "stream", "file"])
def test_a_full_temporary_folder_is_named(source, tmp_path):
    if source == "file":
        source = tmp_path / "posts.jsonl"
        source.write_text(
            "".join(f'{{"user":"a","item":"{n}","text":"{"x" * 900_000}"}}\n' for n in range(60))
        )
    process = processes.Process(target=fill_the_temporary_folder, args=[source])
    process.start()
    process.join(120)
    assert process.exitcode == 0
