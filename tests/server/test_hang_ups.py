"""A long read stops when its client hangs up, a write goes on, and the second token cannot hold up a sync."""

import json
from contextlib import contextmanager

import pytest

from tagrec_es import Post, Recommender, sample
from tests.server.running import SUGGEST_TOKEN, answer_on, changed, eventually, serving

pytestmark = pytest.mark.service

HELD = """
    import os, pathlib, time
    from tagrec_es import checks

    folder, checked = pathlib.Path(os.environ["HELD_FOLDER"]), checks.progress

    def progress(given):
        def report(*state):
            (folder / "begun").touch()
            while checked(given)(*state) or (folder / "hold").exists():
                time.sleep(0.01)

        return report

    checks.progress = progress
"""
BATCH = {"posts": [{"user": "ada", "item": "a", "title": "Baking bread"}]}
MERGE = {"tags": ["old"], "into": "new", "user": "zoe"}
STREAM = b'{"user": "zoe", "item": "tagged", "tags": ["synced"]}\n{"end": true}'


@contextmanager
def holding(store, namespace, folder):
    """Yield a service whose long calls repeat their first report of progress while the file `hold` exists."""
    with Recommender(store, namespace=namespace) as library:
        library.add(sample.posts())
        library.add([Post("zoe", "tagged", ["old"]), Post("zoe", "bare", title="Baking sourdough bread")])
    options = {"command": changed(HELD), "environment": {"HELD_FOLDER": str(folder)}}
    with serving(store, "--namespace", namespace, **options) as service:
        try:
            yield service
        finally:
            (folder / "hold").unlink(missing_ok=True)


def begun(service, folder, call, body, token=None):
    """Return the socket of a call that is being held in its thread."""
    (folder / "hold").touch()
    (folder / "begun").unlink(missing_ok=True)
    connection = sent(service, call, body, token)
    eventually((folder / "begun").exists)
    return connection


def sent(service, call, body, token=None):
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    return service.begin(call, f"Content-Length: {len(data)}", body=data, token=token)


def tags_of_zoe(service):
    return {post["item"]: post["tags"] for post in service.call("posts", user="zoe")}


def test_a_read_stops_when_its_client_hangs_up(store, namespace, tmp_path):
    reads = [
        ("suggest_tags_many", BATCH, SUGGEST_TOKEN),
        ("suggest_tags_many", BATCH, None),
        ("tag_backlog", {"user": "zoe"}, None),
        ("merge_tags", MERGE | {"dry_run": True}, None),
        ("preview_merge", MERGE, None),
        ("sync?user=zoe&dry_run=true", STREAM, None),
    ]
    with holding(store, namespace, tmp_path) as service:
        for count, read in enumerate(reads, 1):
            begun(service, tmp_path, *read).close()
            eventually(lambda count=count: service.metric("tagrec_errors_total", status="499") == count)
        assert tags_of_zoe(service) == {"tagged": ["old"], "bare": []}
        assert len(service.output().splitlines()) == 2  # Only the two lines of the start were printed.


def test_a_write_that_has_begun_goes_on_when_its_client_hangs_up(store, namespace, tmp_path):
    backlog = {"user": "zoe", "apply": True, "allow": ["sourdough"], "min_score": 0}
    writes = [
        ("merge_tags", MERGE, {"tagged": ["new"], "bare": []}),
        ("tag_backlog", backlog, {"tagged": ["new"], "bare": ["sourdough"]}),
        ("sync?user=zoe", STREAM, {"tagged": ["synced"]}),
    ]
    with holding(store, namespace, tmp_path) as service:
        for call, body, expected in writes:
            begun(service, tmp_path, call, body).close()
            service.call("exists")  # The worker sees the hang-up before it answers this.
            (tmp_path / "hold").unlink()
            eventually(lambda call=call: service.metric("tagrec_calls_total", call=call.partition("?")[0]))
            assert tags_of_zoe(service) == expected
        assert service.metric("tagrec_errors_total") == 0


def test_the_second_tokens_patient_clients_leave_the_owners_threads_free(tmp_path):
    with holding(tmp_path / "site.db", "tagrec", tmp_path) as service:
        first = begun(service, tmp_path, "suggest_tags_many", BATCH, SUGGEST_TOKEN)
        others = [sent(service, "suggest_tags_many", BATCH, SUGGEST_TOKEN) for _ in range(9)]
        eventually(lambda: service.metric("tagrec_errors_total", status="429") == 8)
        sync = sent(service, "sync?user=zoe", STREAM)
        assert service.call("tags", user="zoe") == [{"tag": "old", "posts": 1, "users": 1}]
        (tmp_path / "hold").unlink()
        status, result = answer_on(sync)
        assert (status, result["removed"]) == (200, 1)
        assert sorted(answer_on(connection)[0] for connection in [first, *others]) == [200] * 2 + [429] * 8


def test_a_batch_reports_each_post_and_stops_when_its_progress_raises(library):
    posts, reports = iter([Post("ada", "a", title="Bread")] * 1_000), []

    def progress(*report):
        reports.append(report)
        if len(reports) == 2:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        library.suggest_tags_many(posts, progress=progress)
    assert reports == [("Suggesting tags", 1, None), ("Suggesting tags", 2, None)]
    assert len(list(posts)) > 900
