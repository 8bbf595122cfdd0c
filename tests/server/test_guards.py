"""Tokens, the bounds on bodies and on work, and what the log and the metrics may hold."""

import socket
import sys
from contextlib import suppress

import httpx
import pytest
from click.testing import CliRunner

from tagrec_es.cli import main
from tagrec_es.server.calls import CALLS
from tagrec_es.server.processes import Address
from tests.server.running import SUGGEST_TOKEN, TOKEN, answer_on, changed, chunk, eventually, serving

pytestmark = pytest.mark.service

MIB = 1 << 20
SECRET = "hush-hush"
FAULTS = """
    import functools, logging, threading, warnings
    from tagrec_es import Recommender
    from tagrec_es.server import bodies, worker

    bodies.PAUSE = worker._IDLE = 2

    @functools.wraps(Recommender.remove)
    def remove(self, user, item):
        logging.getLogger("tagrec_es").warning("two posts of %r were merged", user)
        logging.getLogger("elastic_transport").error(f"a request for {user} failed")
        warnings.warn(user)
        thread = threading.Thread(target=int, args=[user])
        thread.start()
        thread.join()
        raise KeyError(user) from ValueError(item)

    Recommender.remove = remove
"""


@pytest.fixture(scope="module")
def small(site):
    """One worker with low limits and short waits, whose `remove` fails and tells all that it knows."""
    with serving(site, "--max-calls", 12, "--max-body", 1, command=changed(FAULTS)) as running:
        yield running


def bearer(token):
    return {"authorization": f"Bearer {token}"}


@pytest.mark.parametrize("header", ["", "Bearer", f"Basic {TOKEN}", f"Bearer {TOKEN}x", b"Bearer \xe9"])
def test_no_call_is_answered_without_the_token(service, header):
    for path in [f"/v1/{call}" for call in CALLS] + ["/sample/v1/posts", "/page/download", "/unknown"]:
        response = service.client.post(path, headers={"authorization": header})
        assert (response.status_code, response.json()["error"]) == (401, "Unauthorized")
        assert response.headers["www-authenticate"] == "Bearer"


def test_only_what_holds_no_data_is_open(service):
    with httpx.Client(base_url=service.url, trust_env=False) as anyone:
        paths = "/health", "/ready", "/openapi.json", "/metrics", "/v1/posts", "/docs", "/redoc"
        assert [anyone.get(path).status_code for path in paths] == [200, 200, 200, 401, 401, 404, 404]


def test_the_second_token_only_suggests_and_recommends(service):
    for prefix in ("/v1", "/sample/v1"):
        answers = {
            call: service.client.post(f"{prefix}/{call}", headers=bearer(SUGGEST_TOKEN)) for call in CALLS
        }
        allowed = {call for call, answer in answers.items() if answer.status_code != 403}
        assert allowed == {
            "suggest_tags",
            "suggest_new_tags",
            "suggest_tags_many",
            "recommend_items",
            "similar_items",
        }
        assert answers["recommend_items"].status_code == 200
    assert service.client.post("/page/download", headers=bearer(SUGGEST_TOKEN)).status_code == 403
    assert service.client.get("/metrics", headers=bearer(SUGGEST_TOKEN)).status_code == 200


def test_the_second_token_lists_no_private_post_and_no_long_list(service, user):
    def second(call, **arguments):
        return service.client.post(f"/v1/{call}", json=arguments, headers=bearer(SUGGEST_TOKEN))

    hidden = {"user": user, "item": SECRET, "title": "Ranking with BM25", "tags": ["search"], "private": True}
    service.call("add", posts=[hidden])
    asked = {"user": user, "item": "https://example.org/bm25"}
    assert SECRET in service.post("similar_items", **asked).text
    assert second("similar_items", **asked).json()
    assert SECRET not in second("similar_items", **asked).text
    assert second("similar_items", user=user, item=SECRET).json() == []
    assert second("similar_items", **asked, own_posts=True).status_code == 403
    assert second("suggest_tags", user=user, method="bll", limit=101).status_code == 403


@pytest.mark.parametrize(("token", "status"), [("wrong", 401), (SUGGEST_TOKEN, 403), (TOKEN, 413)])
def test_a_request_is_refused_before_its_body_is_sent(service, token, status):
    assert answer_on(service.begin("add", f"Content-Length: {MIB + 1}", token=token))[0] == status


def test_a_chunked_body_is_refused_when_it_passes_the_limit(service):
    status, failure = answer_on(
        service.begin("add", "Transfer-Encoding: chunked", body=chunk(b" " * (MIB + 1)))
    )
    assert (status, failure["message"]) == (413, "the body is too large; the limit is 1,048,576 bytes")


def test_a_client_that_sends_all_of_a_large_body_still_gets_the_answer(service):
    assert service.client.post("/v1/exists", content=b" " * (8 * MIB)).status_code == 413
    assert service.client.post("/v1/exists", content=b" " * MIB).status_code == 200


def test_a_request_that_offers_http_2_keeps_its_arguments(service):
    body = b'{"user": "nobody"}'
    offer = "Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c", "HTTP2-Settings: AAMAAABk"
    assert answer_on(service.begin("posts", *offer, f"Content-Length: {len(body)}", body=body)) == (200, [])


def test_a_compressed_body_is_refused(service):
    assert service.client.post("/v1/exists", headers={"content-encoding": "gzip"}).status_code == 415


def test_overload_gets_a_429_spares_the_other_calls_and_ends_when_slow_bodies_time_out(small):
    slow = [small.begin("add", "Content-Length: 100", body=b"{") for _ in range(12)]
    headless = socket.create_connection(("127.0.0.1", small.port), timeout=30)
    headless.sendall(b"POST /v1/add HTTP/1.1\r\n")
    refused = eventually(lambda: (response := small.post("exists")).status_code == 429 and response)
    assert refused.headers["retry-after"] == "1"
    assert small.call("suggest_tags", title="Bread")
    assert small.client.get("/health").status_code == 200
    assert [answer_on(connection)[0] for connection in slow] == [408] * 12
    with headless, suppress(ConnectionResetError):
        assert headless.recv(1) == b""
    assert small.call("exists") is True


def test_only_so_many_large_bodies_are_held_at_once(small):
    held = [small.begin("exists", f"Content-Length: {MIB}", body=b" " * (MIB - 1)) for _ in range(10)]
    assert {answer_on(connection)[0] for connection in held} == {408, 429}
    assert small.client.post("/v1/exists", content=b" " * MIB).status_code == 200


def test_nothing_from_a_request_reaches_the_log_or_the_metrics(small):
    response = small.post("remove", user=SECRET, item=SECRET)
    assert (response.status_code, response.json()["error"]) == (500, "InternalError")
    small.post("suggest_tags", user=SECRET, title=SECRET, method=SECRET)
    small.post("feedback", shown=[SECRET], kept=[SECRET])
    small.post(SECRET, **{SECRET: 1})
    small.client.get(f"/{SECRET}?{SECRET}", headers=bearer(SECRET))
    with small.begin(f"add {SECRET}") as garbled:
        assert garbled.recv(12) == b"HTTP/1.1 400"
    told = small.output() + small.client.get("/metrics").text + response.text
    assert not [secret for secret in (SECRET, TOKEN, SUGGEST_TOKEN) if secret in told]
    for expected in ("builtins.KeyError, raised at", "in remove", "two posts of [withheld] were merged"):
        assert expected in told


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--host", "0.0.0.0"], "set TAGREC_TOKEN"),
        (["--host", "0.0.0.0", "--token", " "], "set TAGREC_TOKEN"),
        (["--token", SECRET, "--suggest-token", SECRET], "must differ"),
        (["--token", f"{SECRET} é"], "ASCII"),
        (["--workers", "2", "--store", ":memory:"], "cannot share"),
    ],
)
def test_an_unsafe_start_is_refused_before_the_port_is_taken(options, cause, monkeypatch):
    monkeypatch.setattr(Address, "listen", lambda _: pytest.fail("it went on to listen"))
    result = CliRunner().invoke(main, ["serve", *options])
    assert result.exit_code == 1
    assert cause in result.output
    assert SECRET not in result.output


def test_a_port_that_is_taken_is_named(service):
    result = CliRunner().invoke(main, ["serve", "--port", str(service.port)])
    assert f"cannot listen on port {service.port} of 127.0.0.1: address already in use" in result.output


def test_without_the_extra_the_command_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert f'{sys.executable} -m pip install "fastapi>=' in CliRunner().invoke(main, ["serve"]).output
