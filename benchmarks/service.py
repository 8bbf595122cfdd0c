"""Measures the HTTP service against the library on the embedded store, and prints Markdown tables."""

from __future__ import annotations

import argparse
import json
import os
import selectors
import socket
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, cycle, islice
from pathlib import Path

import numpy as np

from benchmarks.speed import generated
from benchmarks.speed.measuring import Bench, in_turns
from tagrec_es import Post, Recommender
from tagrec_es.readers import read_posts
from tagrec_es.server import wire
from tests.server.running import TOKEN, serving

Question = tuple[str, dict[str, object]]

_ROUNDS = 3
_BUSY_CLIENTS = 8
_MANY_CLIENTS = 64


class Client:
    """One connection. It does the least that HTTP allows, because it shares its cores with the service."""

    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port))

    def send(self, request: bytes) -> None:
        self.socket.sendall(request)

    def receive(self) -> tuple[int, bytes]:
        """The status and the body of the next answer."""
        data = self._more()
        while b"\r\n\r\n" not in data:
            data += self._more()
        head, _, body = data.partition(b"\r\n\r\n")
        length = int(head.partition(b"content-length: ")[2].partition(b"\r")[0])
        while len(body) < length:
            body += self._more()
        return int(head[9:12]), body

    def call(self, question: Question) -> object:
        """A whole call as a site makes it, with its JSON encoded and decoded."""
        self.send(request_for(question))
        status, body = self.receive()
        assert status == 200, body
        return json.loads(body)

    def _more(self) -> bytes:
        if data := self.socket.recv(65_536):
            return data
        raise ConnectionError("the service closed the connection")


def request_for(question: Question) -> bytes:
    call, arguments = question
    body = json.dumps(arguments).encode()
    head = f"POST /v1/{call} HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer {TOKEN}\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body


def questions(stored: Sequence[Post], later: Sequence[Post]) -> dict[str, list[Question]]:
    """What the authors of the later posts would have asked just before."""
    now = max(post.time for post in stored if post.time).timestamp()
    tags = [{"user": post.user, "item": post.item, "title": post.title, "text": post.text} for post in later]
    arguments = {
        "suggest_tags": tags,
        "recommend_items": [{"user": post.user} for post in later],
        "similar_items": [{"item": post.item} for post in stored[-len(later) :]],
    }
    return {call: [(call, given | {"now": now}) for given in each] for call, each in arguments.items()}


def under_load(
    port: int, clients: int, requests: Sequence[bytes], seconds: float
) -> Iterator[tuple[int, int, bytes]]:
    """Keeps each client busy for a time. Yields each request's position, its status and its answer."""
    positions, deadline = cycle(range(len(requests))), time.monotonic() + seconds
    with selectors.DefaultSelector() as selector, ExitStack() as connections:

        def ask(client: Client) -> None:
            client.position = next(positions)
            client.send(requests[client.position])

        for client in [Client(port) for _ in range(clients)]:
            selector.register(connections.enter_context(client.socket), selectors.EVENT_READ, client)
            ask(client)
        while selector.get_map():
            for key, _ in selector.select():
                yield key.data.position, *key.data.receive()
                if time.monotonic() < deadline:
                    ask(key.data)
                else:
                    selector.unregister(key.fileobj)


def overhead(bench: Bench, recommender: Recommender, port: int, asked: dict[str, list[Question]]) -> None:
    client = Client(port)
    ways = {"library": lambda question: getattr(recommender, question[0])(**question[1]), "http": client.call}
    for call, each in asked.items():
        in_turns(ways, each)  # Both fill their caches.
        library, http = (1000 * np.median(times) for times in in_turns(ways, each).values())
        bench.fact(f"`{call}`, median", f"{library:.2f} ms in the library, {http:.2f} ms over HTTP")
        most = round(max(1.5, 0.3 * library), 2)
        bench.ratio(f"`{call}`, median time added by the service", http - library, most=most, unit=" ms")
    client.socket.close()


def scaling(bench: Bench, ports: dict[int, int], asked: dict[str, list[Question]], seconds: float) -> None:
    for call, each in asked.items():
        requests, rates = list(map(request_for, each)), {workers: [] for workers in ports}
        for _ in range(1 + _ROUNDS):
            for workers, port in ports.items():
                began = time.perf_counter()
                done = sum(
                    status == 200 for _, status, _ in under_load(port, _BUSY_CLIENTS, requests, seconds)
                )
                rates[workers].append(done / (time.perf_counter() - began))
        one, two = (np.median(rates[workers][1:]) for workers in (1, 2))  # The first round fills the caches.
        bench.fact(
            f"`{call}`, {_BUSY_CLIENTS} clients", f"{one:,.0f} calls/s on one worker, {two:,.0f} on two"
        )
        bench.ratio(f"`{call}`, calls of two workers to those of one", two / one, least=1.6)


def crowd(
    bench: Bench, recommender: Recommender, ports: dict[int, int], mixed: list[Question], seconds: float
) -> None:
    right = [wire.encode(getattr(recommender, call)(**arguments)) for call, arguments in mixed]
    requests = list(map(request_for, mixed))
    for workers, port in ports.items():
        outcomes = Counter(
            f"with the status {status}" if status != 200 else "right" if body == right[position] else "wrong"
            for position, status, body in under_load(port, _MANY_CLIENTS, requests, seconds)
        )
        counts = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common())
        bench.fact(
            f"Answers to {_MANY_CLIENTS} clients, `--workers {workers}`", f"{outcomes.total():,}: {counts}"
        )


def streaming(bench: Bench, count: int) -> None:
    """The peak memory of a service that takes a sync and gives an export, for a site and a tenth of it."""
    for size in (count // 10, count):
        lines = (wire.encode(post) + b"\n" for post in generated.posts(size))
        chunks = iter(lambda lines=lines: b"".join(islice(lines, 500)), b"")
        with serving(bench.scratch / f"synced-{size}.db") as service:
            began = time.perf_counter()
            answer = service.client.post("/v1/sync", content=chain(chunks, [b'{"end": true}']), timeout=None)
            stored, taken = answer.raise_for_status().json()["stored"], time.perf_counter() - began
            with service.client.stream("POST", "/v1/posts") as export:
                assert sum(1 for _ in export.iter_lines()) == stored
            status = Path(f"/proc/{service.process.pid}/status").read_text()
        peak = int(status.split("VmHWM:")[1].split()[0]) / 1024
        bench.fact(
            f"`sync` of {stored:,} posts, then `posts`", f"{taken:.0f} s for the sync, at most {peak:.0f} MB"
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.service", description=__doc__)
    parser.add_argument("posts", type=Path, help="a file of dated posts, oldest first")
    parser.add_argument("--asked", type=int, default=500, help="how many of the last posts are the questions")
    parser.add_argument("--seconds", type=float, default=3, help="how long each spell of load lasts")
    parser.add_argument("--synced", type=int, metavar="N", help="also sync and export N generated posts")
    arguments = parser.parse_args()
    posts = list(read_posts(arguments.posts))
    stored, later = posts[: -arguments.asked], posts[-arguments.asked :]
    asked = questions(stored, later)
    with ExitStack() as stack:
        bench = Bench(arguments.posts, "", Path(stack.enter_context(tempfile.TemporaryDirectory())))
        os.environ["TAGREC_CACHE"], store = str(bench.scratch / "cache"), bench.scratch / "site.db"
        recommender = stack.enter_context(Recommender(store))
        bench.fact("Posts", f"{recommender.add(stored).stored:,}")
        recommender.warm()
        ports = {count: stack.enter_context(serving(store, "--workers", count)).port for count in (1, 2)}
        overhead(bench, recommender, ports[1], asked)
        scaling(bench, ports, asked, arguments.seconds)
        mixed = [question for together in zip(*asked.values(), strict=True) for question in together]
        crowd(bench, recommender, ports, mixed, 2 * arguments.seconds)
        if arguments.synced:
            streaming(bench, arguments.synced)
    print(bench.markdown())


if __name__ == "__main__":
    main()
