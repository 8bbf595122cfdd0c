"""The functions that docs/guide/python.md defines behave as it says, also when their source fails."""

import asyncio
import threading

import pytest
from elastic_transport import Transport
from elasticsearch import Elasticsearch, NotFoundError

from tagrec_es import Post, Recommender
from tests.manual import blocks
from tests.servers import Proxy

KILN, GLAZE = Post("7", "kiln", ["clay"], "Firing a kiln", time=1), Post("7", "glaze", ["ash"], time=2)


def defined(function):
    """Return a function from the guide."""
    [code] = [block.code for block in blocks("docs/guide/python.md") if f"def {function}(" in block.code]
    exec(code, names := {"Post": Post, "Recommender": Recommender})
    return names[function]


@pytest.fixture
def rec():
    with Recommender(":memory:") as recommender:
        recommender.add([KILN, GLAZE])
        yield recommender


def test_asyncio_suggests_and_syncs(rec):
    async def rows():
        await asyncio.sleep(0)
        yield KILN

    rec.warm(items=False)
    assert asyncio.run(defined("suggest")(rec, "7", "A kiln"))[0].tag == "clay"
    assert asyncio.run(defined("sync")(rec, rows(), user="7")).removed == 1
    assert list(rec.posts()) == [KILN]


def test_asyncio_offers_nothing_while_the_store_is_away(elasticsearch_url):
    with Proxy(elasticsearch_url) as proxy, Recommender(proxy.url) as away:
        proxy.relay = lambda call: None
        assert asyncio.run(defined("suggest")(away, "7", "A kiln")) == []


def test_asyncio_removes_nothing_if_the_source_fails(rec):
    async def rows():
        yield KILN
        raise ConnectionError

    with pytest.raises(ConnectionError):
        asyncio.run(defined("sync")(rec, rows()))
    assert set(rec.posts()) == {KILN, GLAZE}


def test_asyncio_removes_nothing_if_a_cancelled_task_closes_the_source(rec):
    ended = threading.Event()

    class Watched:
        def sync(self, posts):
            try:
                return rec.sync(posts)
            finally:
                ended.set()

    async def cancel_midway():
        async def rows():
            yield KILN
            task.cancel()
            await asyncio.wait([task])  # The rows end early here, as those of a closed generator do.

        task = asyncio.create_task(defined("sync")(Watched(), rows()))
        await asyncio.to_thread(ended.wait)

    asyncio.run(cancel_midway())
    assert set(rec.posts()) == {KILN, GLAZE}


class Version8(Transport):
    """Lets the test's own requests reach a server of version 8 through the client of version 9."""

    def perform_request(self, *arguments, headers, **options):
        older = {
            name: value.replace("compatible-with=9", "compatible-with=8") for name, value in headers.items()
        }
        return super().perform_request(*arguments, headers=older, **options)


def test_copying_another_index(elasticsearch_store, namespace):
    copy_index, index = defined("copy_index"), f"{namespace}-stories"
    story = {"author_id": 7, "created": "2020-01-02T00:00:00Z", "status": "published"}
    with (
        Elasticsearch(elasticsearch_store, transport_class=Version8) as client,
        Recommender(client, namespace=namespace) as rec,
    ):
        client.index(index=index, id="1", document=story | {"tags": "clay", "link": "https://example.org/"})
        client.index(index=index, id="2", document=story | {"tags": ["ash", "gift"], "status": "review"})
        client.index(index=index, id="3", document=story, refresh=True)
        assert copy_index(client, index, namespace).added == 3
        client.delete(index=index, id="3", refresh=True)
        assert copy_index(client, index, namespace).removed == 1
        client.indices.delete(index=index)
        with pytest.raises(NotFoundError):
            copy_index(client, index, namespace)
        assert {(post.item, post.url, post.tags, post.private) for post in rec.posts("7")} == {
            ("1", "https://example.org/", ("clay",), False),
            ("2", "", ("ash", "gift"), True),
        }
