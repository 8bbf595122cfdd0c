"""Measures one worker of the service while it serves 200 small sites: python -m benchmarks.sites [URL]

Without a cluster's URL, each site has a file. The posts are generated, and Linux's /proc gives the figures.
"""

import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from tagrec_es import Post, Recommender
from tests.server.running import serving
from tests.servers import Api

SITES, POSTS, PREFIX = 200, 300, "bench-site"


def posts(seed):
    chance = random.Random(seed)
    for number in range(POSTS):
        words = [f"word{int(chance.paretovariate(0.4))}" for _ in range(8)]
        link = f"https://example.org/{chance.randrange(POSTS)}"
        yield Post(f"user-{chance.randrange(10)}", link, words[:3], " ".join(words), time=3_600 * number)


def held(service):
    process = Path(f"/proc/{service.process.pid}")
    facts = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
    megabytes, files = int(facts["VmRSS"].split()[0]) / 1024, len(list((process / "fd").iterdir()))
    return f"{megabytes:.0f} MiB, {files} files and sockets, {int(facts['Threads'])} threads"


def visit(service, name):
    """Return the milliseconds that a site takes to suggest tags, and have it recommend items too."""
    asked = {"headers": {"authorization": f"Bearer the-token-of-{name}"}}
    began = time.perf_counter()
    draft = {"user": "user-1", "title": "word1 word7"}
    service.client.post(f"/sites/{name}/v1/suggest_tags", json=draft, **asked).raise_for_status()
    taken = 1000 * (time.perf_counter() - began)
    service.client.post(
        f"/sites/{name}/v1/recommend_items", json={"user": "user-1"}, **asked
    ).raise_for_status()
    return taken


def measure(store, folder):
    names = [f"{PREFIX}{number}" for number in range(SITES)]
    for seed, name in enumerate(names):
        with Recommender(store.replace("{namespace}", name), namespace=name) as recommender:
            recommender.add(posts(seed))
    (listed := folder / "sites.txt").write_text("".join(f"{name} the-token-of-{name}\n" for name in names))
    for most in (64, SITES):
        options = "--sites", listed, "--max-open", most, "--namespace", PREFIX
        with serving(store, *options, environment={"TAGREC_CACHE": str(folder / "cache")}) as service:
            visit(service, names[0])
            print(f"--max-open {most}, one site: {held(service)}")
            for turn in range(1, 4):
                median = statistics.median(visit(service, name) for name in names)
                print(f"  round {turn} of every site: {held(service)}; a suggestion takes {median:.1f} ms")


def main(url=None):
    with tempfile.TemporaryDirectory() as folder:
        try:
            measure(url or f"{folder}/{{namespace}}.db", Path(folder))
        finally:
            if url:
                Api(url).delete_indices(PREFIX)


if __name__ == "__main__":
    main(*sys.argv[1:])
