"""One service for many sites: their tokens, their file, and the closing of idle namespaces."""

import asyncio
import json
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
from click.testing import CliRunner

from tagrec_es import InputError, Recommender
from tagrec_es.cli import main
from tagrec_es.server.calls import CALLS
from tagrec_es.server.starting_syncs import StartingSyncs
from tagrec_es.server.tokens import Tokens
from tests.server.running import TOKEN, answer_on, changed, chunk, eventually, serving
from tests.server.test_training import HELD

pytestmark = pytest.mark.service

NAMES = ["blog", "shop", *(f"site{number}" for number in range(6))]
LINES = "".join(
    f"{name} the-token-of-{name} suggest=the-second-token-of-{name}  # A remark\n" for name in NAMES
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("sites")


@pytest.fixture(scope="module")
def host(folder):
    """One worker that keeps two idle sites open, each in a file of its own."""
    (folder / "sites.txt").write_text(LINES)
    options = "--sites", "sites.txt", "--max-open", 2
    with serving("{namespace}.db", *options, cwd=folder, command=changed(HELD)) as running:
        yield running


def post(service, site, path, token=None, /, **arguments):
    headers = {"authorization": f"Bearer {token or f'the-token-of-{site}'}"}
    return service.client.post(f"/sites/{site}/{path}", json=arguments, headers=headers)


def add(service, site):
    post(service, site, "v1/add", posts=[{"user": "ada", "item": site, "tags": [site]}]).raise_for_status()


def begin_sync(service, site):
    """Return the socket of a sync that is waiting for its posts."""
    head = "Transfer-Encoding: chunked", "Expect: 100-continue"
    stream = service.begin("sync", *head, token=f"the-token-of-{site}", prefix=f"/sites/{site}")
    assert stream.recv(100).startswith(b"HTTP/1.1 100")
    return stream


def end_sync(stream, site):
    stream.sendall(
        chunk(json.dumps({"user": "ada", "item": site}).encode() + b'\n{"end": true}') + chunk(b"")
    )
    return answer_on(stream)[0]


def open_files(service):
    files = []
    for link in Path(f"/proc/{service.process.pid}/fd").iterdir():
        with suppress(OSError):  # The service may be closing it.
            files.append(link.readlink())
    return {file.stem for file in files if file.suffix == ".db"}


def test_a_call_reaches_the_namespace_that_it_names(host, folder):
    for site in ("blog", "shop"):
        add(host, site)
        assert [one["item"] for one in post(host, site, "v1/posts").json()] == [site]
        assert f"'{site}' in {site}.db" in post(host, site, "page/location").json()
        assert f"'{site}-sample' in {site}.db" in post(host, site, "sample/page/location").json()
        assert post(host, site, "sample/v1/posts").json() == []
    assert host.call("posts") == []
    with Recommender(folder / "shop.db", namespace="shop") as library:
        assert [one.item for one in library.posts()] == ["shop"]


def test_a_token_is_good_for_one_site_and_tells_nothing_of_another(host):
    for path in [*(f"v1/{call}" for call in CALLS), "sample/v1/posts", "page/location", "unknown"]:
        answers = [
            post(host, "shop", path, "the-token-of-blog"),
            post(host, "unknown", path, "the-token-of-blog"),
            post(host, "blog", path, TOKEN),
            post(host, "tagrec", path, TOKEN),
            host.client.post(f"/{path}", headers={"authorization": "Bearer the-token-of-blog"}),
        ]
        assert {(answer.status_code, answer.json()["message"]) for answer in answers} == {
            (401, "the token is wrong")
        }
    assert post(host, "blog", "v1/suggest_tags", "the-second-token-of-blog").status_code == 200
    assert post(host, "blog", "v1/posts", "the-second-token-of-blog").status_code == 403
    assert post(host, "blog", "v1/reindex", shards=1_000).status_code == 403
    metrics = host.client.get("/sites/blog/metrics", headers={"authorization": "Bearer the-token-of-blog"})
    assert metrics.status_code == 403
    assert host.metric("tagrec_errors_total", call="posts", status="401") == 5
    assert "blog" not in host.client.get("/metrics").text + host.output()


def test_without_a_token_every_name_gets_the_same_page(host):
    with httpx.Client(base_url=host.url, trust_env=False, follow_redirects=True) as anyone:
        for path in ("", "/", "/static/logo.svg", "/openapi.json", "/ready", "/v1/posts", "/nothing"):
            answers = [anyone.get(f"{prefix}{path}") for prefix in ("", "/sites/blog", "/sites/unknown")]
            assert len({(answer.status_code, answer.text) for answer in answers}) == 1
        assert anyone.get("/sites/blog").url.path == "/sites/blog/"


def test_a_change_to_the_file_counts_at_once_and_a_fault_spoils_only_its_line(host, folder):
    def statuses():
        return [post(host, site, "v1/exists").status_code for site in ("blog", "shop", "newcomer", "site0")]

    file = folder / "sites.txt"
    try:
        assert statuses() == [200, 200, 401, 200]
        changes = "Hush-hush\r\nnewcomer the-token-of-newcomer\r\ncopycat the-token-of-site0"
        file.write_text("\ufeff" + LINES.replace("shop the", "# shop the") + changes)
        assert statuses() == [200, 401, 200, 401]
        assert (host.output().count("line 9 is not"), "Hush" in host.output()) == (1, False)
        file.unlink()
        assert (statuses(), host.call("exists")) == ([503] * 4, False)
    finally:
        file.write_text(LINES)


def test_idle_sites_are_closed_and_those_in_use_are_not(host, folder):
    add(host, "blog")
    assert post(host, "blog", "v1/train", wait=False).json()["state"] == "running"
    assert post(host, "blog", "v1/train", user="ada", wait=False).status_code == 429
    stream = begin_sync(host, "shop")
    for site in NAMES[2:]:
        add(host, site)
    eventually(lambda: open_files(host) == {"blog", "shop", "site4", "site5"})
    (folder / "go").touch()
    assert end_sync(stream, "shop") == 200
    assert eventually(lambda: post(host, "blog", "v1/training").json()["report"])["posts"] == 1
    assert [one["item"] for one in post(host, "site0", "v1/posts").json()] == ["site0"]


def test_one_site_cannot_take_every_thread(host):
    streams = [begin_sync(host, "shop") for _ in range(4)]
    assert post(host, "shop", "v1/sync").status_code == 429
    assert post(host, "blog", "v1/tags").status_code == 200
    assert [end_sync(stream, "shop") for stream in streams] == [200] * 4


def test_sites_share_a_store_and_are_closed_after_a_while(store, namespace, tmp_path):
    quickly = changed("from tagrec_es.server import sites; sites._IDLE_SECONDS = 0.1")
    names = [f"{namespace}-a", f"{namespace}-b"]
    (tmp_path / "sites.txt").write_text("\n".join(f"{name} the-token-of-{name}" for name in names))
    options = "--namespace", namespace, "--sites", tmp_path / "sites.txt"
    with serving(store, *options, command=quickly) as service:
        service.call("feedback", shown=[], kept=[])
        descriptors = Path(f"/proc/{service.process.pid}/fd")
        before = len(list(descriptors.iterdir()))
        for name in names:
            add(service, name)
            assert [one["tag"] for one in post(service, name, "v1/tags").json()] == [name]
        eventually(lambda: len(list(descriptors.iterdir())) <= before)
        assert post(service, names[0], "v1/forget", user="ada").json() == 1


@pytest.mark.parametrize(
    ("line", "store", "cause"),
    [
        ("blog short", "a.db", 'line 1 is not "NAMESPACE TOKEN'),
        ("blog-sample a-long-enough-token", "a.db", "line 1 is not"),
        (f"blog {TOKEN}", "a.db", "already in use"),
        ("blog a-long-enough-token", ":memory:", "would lose a store in memory"),
    ],
)
def test_a_faulty_start_is_refused(tmp_path, line, store, cause):
    (file := tmp_path / "sites.txt").write_text(line)
    result = CliRunner().invoke(main, ["serve", "--sites", str(file), "--store", store, "--token", TOKEN])
    assert (result.exit_code, cause in result.output, line in result.output) == (1, True, False)


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("blog the-token-of-blogshop the-token-of-shop", "line 1 is not"),
        ("blog suggest=the-second-token-of-blog", "line 1 is not"),
        ("tagrec the-token-of-tagrec", "own namespace"),
    ],
)
def test_no_slip_in_the_file_gives_a_token_for_other_posts(tmp_path, line, fault):
    (tmp_path / "sites.txt").write_text(line)
    with pytest.raises(InputError, match=fault):
        Tokens("tagrec", TOKEN, None, tmp_path / "sites.txt")


def test_every_subcommand_finds_a_sites_own_file(host, folder):
    add(host, "site1")
    place = ["--store", str(folder / "{namespace}.db"), "--namespace", "site1"]
    assert CliRunner().invoke(main, ["export", "-o", str(folder / "site1.db"), *place]).exit_code != 0
    assert "Erased 1 post" in CliRunner().invoke(main, ["forget", "ada", *place]).output


def test_a_site_cannot_leave_the_language_that_the_operator_set(tmp_path):
    (tmp_path / "sites.txt").write_text(LINES)
    with serving(
        "{namespace}.db", "--sites", "sites.txt", "--set", "language=english", cwd=tmp_path
    ) as service:
        add(service, "blog")
        assert post(service, "blog", "v1/reindex", language="german").status_code == 403


def test_a_sync_that_is_starting_holds_up_only_its_own_site():
    async def waiting():
        syncs = StartingSyncs(1)
        syncs.add("blog")
        waits = [asyncio.ensure_future(syncs.wait(site)) for site in ("blog", "shop")]
        await asyncio.sleep(0)
        return [not one.done() for one in waits]

    assert asyncio.run(waiting()) == [True, False]
