"""The embedded store's feed streams its posts while writers go on."""

from contextlib import closing
from dataclasses import replace

from tagrec_es import Post, Recommender, Settings
from tagrec_es.stores import open_store


def test_everything_lists_each_post_once_and_the_changes_bring_what_was_written_meanwhile(
    tmp_path, monkeypatch
):
    monkeypatch.setattr("tagrec_es.stores.embedded.namespace._PAGE_ROWS", 5)
    path, posts = str(tmp_path / "site.db"), [Post("ada", f"item-{n}", ["old"]) for n in range(40)]
    with Recommender(path) as writer, closing(open_store(path, "tagrec", Settings())) as store:
        writer.add(posts)
        store.open()
        feed = store.feed()
        stream = feed.everything()
        records = [next(stream) for _ in range(12)]
        writer.add([replace(post, tags=["new"]) for post in posts])
        records += stream
        assert len(records) == len({record.id for record in records}) == len(posts)
        assert {record.tags for record in records} == {("old",), ("new",)}

        assert feed.is_due()
        resumed = store.feed()
        assert resumed.resume(feed.position())
        current = {record.id: record for record in store.feed().everything()}
        assert feed.changes(100) == resumed.changes(100) == current
