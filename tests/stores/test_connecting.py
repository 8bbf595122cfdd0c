"""Reaching a cluster: the two libraries, several hosts, credentials and certificates."""

import json
import logging
import sys
import threading
import traceback
from base64 import b64encode

import opensearchpy
import pytest
import trustme

from tagrec_es import InputError, Post, Recommender, Settings, StoreError, StoreUnavailableError
from tagrec_es.schema.retrieval import SimilarPosts
from tests.servers import Answer, Proxy
from tests.servers.node import free_ports
from tests.stores.site import answers, command, own_client, posts, store_of

SECRET = "s3cret-Xq7"
BASIC = "Basic " + b64encode(f"ada:{SECRET}".encode()).decode()


@pytest.fixture
def server(request, cluster_url):
    return request.node.callspec.params["cluster_url"]


@pytest.fixture
def proxy(cluster_url):
    with Proxy(cluster_url) as running:
        yield running


def dead_url():
    return f"http://127.0.0.1:{free_ports(1)[0]}"


def sent(proxy):
    return {call.headers.get("authorization") for call in proxy.calls}


@pytest.mark.parametrize("shards", [1, 3])
def test_a_plain_url_gives_the_embedded_stores_raw_scores(cluster_url, server, namespace, shards):
    request = SimilarPosts(None, {"bread": 1.0, "oven": 2.0}, community=20)
    scores = []
    for store in (":memory:", cluster_url):
        with Recommender(store, namespace=namespace, settings={"shards": shards}) as recommender:
            recommender.add(posts(200))
            [matches] = store_of(recommender).retrieve([request])
            scores.append({hit.record.id: hit.score for hit in matches.community})
            status = recommender.status()
    assert len(scores[0]) == 20
    assert scores[1] == pytest.approx(scores[0], rel=1e-5)
    assert (status.server.split()[0].lower(), status.shards, status.problems) == (server, shards, ())


def test_a_tag_that_sorts_after_every_public_one_can_be_asked_about(cluster_url, namespace):
    with Recommender(cluster_url, namespace=namespace) as recommender:
        recommender.add([*posts(5), Post("ada", "zoo", ["zebra"], title="zebra", private=True)])
        assert recommender.suggest_tags(user="ada", title="zebra")[0].tag == "zebra"
        assert recommender.suggest_tags(title="bread", prefix="zz") == []


def test_your_own_client_is_used_as_it_is_and_left_open(proxy, server, namespace, monkeypatch):
    monkeypatch.setenv("TAGREC_API_KEY", SECRET)
    monkeypatch.setenv("TAGREC_CA_FILE", "missing.pem")
    client = own_client(server, proxy.url, headers={"authorization": "Bearer mine"})
    with Recommender(client, namespace=namespace) as recommender:
        assert recommender.add(posts(30)).added == 30
    assert Recommender(client, namespace=namespace).status().posts == 30
    assert sent(proxy) == {"Bearer mine"}
    with pytest.raises(InputError, match="own credentials: leave out api_key"):
        Recommender(client, settings={"api_key": SECRET})


def test_an_opensearch_client_on_requests_works_too(opensearch_url, namespace):
    client = own_client("opensearch", opensearch_url, connection_class=opensearchpy.RequestsHttpConnection)
    try:
        with Recommender(client, namespace=namespace) as recommender:
            recommender.add(posts(100))
            assert all(answers(recommender))
    finally:
        client.indices.delete(index=f"{namespace}.1")


def test_the_other_servers_library_is_told_what_to_pass(cluster_url, server, namespace):
    other, advice = {
        "elasticsearch": ("opensearch", "is Elasticsearch: pass its URL"),
        "opensearch": ("elasticsearch", "is OpenSearch: pass its URL"),
    }[server]
    with pytest.raises(StoreError, match=advice):
        Recommender(own_client(other, cluster_url), namespace=namespace).add(posts(1))
    assert not Recommender(cluster_url, namespace=namespace).exists()


def test_opensearch_without_the_extra_says_what_to_install(opensearch_url, monkeypatch):
    monkeypatch.setitem(sys.modules, "opensearchpy", None)
    with pytest.raises(StoreError, match='pip install "opensearch-py'):
        Recommender(opensearch_url).exists()


def test_either_release_of_the_library_asks_for_version_8_of_the_api(elasticsearch_store, namespace):
    versions = set()

    def note(call):
        versions.update(
            call.headers[name][-17:] for name in ("accept", "content-type") if name in call.headers
        )
        return call.forward()

    with Proxy(elasticsearch_store) as proxy:
        proxy.relay = note
        for target in (proxy.url, own_client("elasticsearch", proxy.url)):
            with Recommender(target, namespace=namespace) as recommender:
                assert recommender.add(posts(100)).stored == recommender.reindex() == 100
                assert all(answers(recommender))
    assert versions == {"compatible-with=8"}


def test_a_server_of_another_version_is_named(elasticsearch_url):
    def as_for_another_version(call):
        call.headers["accept"] = call.headers["accept"].replace("compatible-with=8", "compatible-with=99")
        return call.forward()

    with Proxy(elasticsearch_url) as proxy:
        proxy.relay = as_for_another_version
        with pytest.raises(StoreError, match="is not Elasticsearch 8 or 9"):
            Recommender(proxy.url).exists()


def test_opensearch_is_known_without_its_version_header(opensearch_url):
    def without_it(call):
        status, headers, body = call.forward()
        return Answer(status, [header for header in headers if "opensearch" not in header[0].lower()], body)

    with Proxy(opensearch_url) as proxy:
        proxy.relay = without_it
        recommender = Recommender(proxy.url, namespace="nothing-here")
        assert not recommender.exists()
    assert store_of(recommender)._namespace.transport.server.startswith("OpenSearch ")


@pytest.mark.parametrize("status", [200, 404])
def test_a_web_server_is_not_taken_for_an_empty_cluster(status):
    with Proxy("") as proxy:
        proxy.relay = lambda _: Answer(status, [("content-type", "text/html")], b"<h1>Hello</h1>")
        with pytest.raises(StoreError, match="neither Elasticsearch"):
            Recommender(proxy.url).add(posts(1))
    assert {call.method for call in proxy.calls} == {"GET"}


@pytest.mark.parametrize("join", [list, ", ".join])
def test_a_dead_host_among_several_is_passed_over(cluster_url, namespace, join):
    hosts = join([dead_url(), cluster_url, dead_url()])
    with Recommender(hosts, namespace=namespace) as writer:
        writer.add(posts(100))
        for _ in range(5):  # Each starts on a random host.
            with Recommender(hosts, namespace=namespace) as reader:
                assert answers(reader) == answers(writer)


def test_a_stalled_host_leaves_time_for_another(proxy, cluster_url, namespace):
    hosts, over = [proxy.url, cluster_url], threading.Event()
    Recommender(cluster_url, namespace=namespace).add(posts(5))
    with Recommender(hosts, namespace=namespace, settings={"timeout": 4}) as recommender:
        assert recommender.exists()
        proxy.calls.clear()
        proxy.relay = lambda _: over.wait(60) and None
        for _ in range(2):  # Hosts take turns.
            assert len(list(recommender.posts())) == 5
        over.set()
    assert proxy.calls


@pytest.mark.parametrize(
    ("given", "header"),
    [
        ({"api_key": SECRET}, f"ApiKey {SECRET}"),
        ({"api_key": "id:key"}, "ApiKey aWQ6a2V5"),
        ({"username": "ada", "password": SECRET}, BASIC),
    ],
)
def test_credentials_are_sent_from_settings_options_and_environment(proxy, namespace, given, header):
    with Recommender(proxy.url, namespace=namespace, settings=given) as recommender:
        recommender.add(posts(1))
    status = "status", "--store", proxy.url, "--namespace", namespace
    options = [f"--{name.replace('_', '-')}={value}" for name, value in given.items()]
    assert command(*status, *options, TAGREC_API_KEY="loses to the options").exit_code == 0
    assert (
        command(*status, **{f"TAGREC_{name.upper()}": value for name, value in given.items()}).exit_code == 0
    )
    assert sent(proxy) == {header}


def test_a_login_in_the_url_wins_over_the_environment(proxy, monkeypatch):
    monkeypatch.setenv("TAGREC_API_KEY", "loses")
    Recommender(proxy.url.replace("://", "://ada:p%40ss,w%2Ford@")).exists()
    assert sent(proxy) == {"Basic " + b64encode(b"ada:p@ss,w/ord").decode()}


def test_a_username_takes_its_password_from_the_environment(proxy, monkeypatch):
    monkeypatch.setenv("TAGREC_PASSWORD", SECRET)
    Recommender(proxy.url, settings={"username": "ada"}).exists()
    assert sent(proxy) == {BASIC}


def test_no_secret_is_logged_or_shown(cluster_url, namespace, caplog):
    caplog.set_level(logging.DEBUG)
    url = cluster_url.replace("://", f"://ada:{SECRET}@")
    shown = []
    for store, settings in ((url, None), (cluster_url, Settings(api_key=SECRET))):
        with Recommender(store, namespace=namespace, settings=settings) as recommender:
            recommender.add(posts(5))
            shown += [recommender, recommender.settings, recommender.settings.model_dump_json()]
    shown.append(json.loads(command("status", "--json", "--store", url, "--namespace", namespace).output))
    with pytest.raises(StoreUnavailableError) as failure:
        Recommender(dead_url().replace("://", f"://ada:{SECRET}@"), settings={"retries": 1}).add(posts(1))
    text = repr(shown) + caplog.text + "".join(traceback.format_exception(failure.value))
    assert "retry 1 of 1" in text
    assert SECRET not in text
    assert BASIC.split()[1] not in text


@pytest.mark.parametrize(
    ("store", "settings", "cause"),
    [
        (f"ada:{SECRET}@localhost:9200", {}, "put http://"),
        (f"http://ada:1/{SECRET}@localhost:9200", {}, "percent-encoded"),
        (f"http://ada:{SECRET}#@localhost:9200", {}, "percent-encoded"),
        (f"http://localhost:9200?api_key={SECRET}", {}, "looks like"),
        (f"ftp://ada:{SECRET}@localhost", {}, "looks like"),
        (f"http://a:{SECRET}@localhost:1,http://b:{SECRET}@localhost:2", {}, "different users"),
        ("http://localhost:1,https://localhost:2", {}, "all http or all https"),
        ([], {}, "one or more URLs"),
        ("http://localhost:1", {"api_key": f"{SECRET}\nx"}, "API key is"),
        ("http://localhost:1", {"api_key": SECRET, "username": "ada"}, "not both"),
        ("http://localhost:1", {"password": SECRET}, "needs a username"),
        ("http://localhost:1", {"password": [SECRET]}, "bad setting: password"),
        ("http://localhost:1", {"ca_file": "ca.pem"}, "not https"),
        ("https://localhost:1", {"ca_file": "missing.pem"}, "No such file"),
        ("https://localhost:1", {"ca_file": __file__}, "no PEM certificate"),
    ],
)
def test_a_bad_address_is_explained_without_its_secret(store, settings, cause):
    with pytest.raises(InputError, match=cause) as failure:
        Recommender(store, settings=settings)
    assert SECRET not in "".join(traceback.format_exception(failure.value))


def test_certificates_are_verified(cluster_url, namespace, tmp_path):
    ca, ours, other = trustme.CA(), tmp_path / "ours.pem", tmp_path / "other.pem"
    ca.cert_pem.write_to_path(ours)
    trustme.CA().cert_pem.write_to_path(other)
    with Proxy(cluster_url, ca) as proxy:
        for url, ca_file in (
            (proxy.url, None),
            (proxy.url, other),
            (proxy.url.replace("127.0.0.1", "localhost"), ours),
        ):
            with pytest.raises(StoreError, match=r"certificate verify failed.*TAGREC_CA_FILE"):
                Recommender(url, settings={"ca_file": ca_file}).add(posts(1))
        assert not proxy.calls
        Recommender(proxy.url, namespace=namespace, settings={"ca_file": ours}).add(posts(1))
        status = "status", "--store", proxy.url, "--namespace", namespace
        assert command(*status, "--ca-file", ours).exit_code == 0
        assert command(*status, TAGREC_CA_FILE=str(ours)).exit_code == 0


@pytest.mark.parametrize("body", [b'{"responses":[{}]}', b'{"responses":[{"hits":', b"{}"])
def test_a_damaged_reply_is_an_error_and_never_an_empty_list(cluster_url, namespace, body):
    def damage(call):
        status, headers, _ = call.forward()
        kept = [header for header in headers if header[0].lower() != "content-length"]
        return Answer(status, kept, body)

    with Proxy(cluster_url) as proxy, Recommender(proxy.url, namespace=namespace) as recommender:
        recommender.add(posts(20))
        proxy.relay = damage
        with pytest.raises(StoreError):
            recommender.suggest_tags(title="bread")
