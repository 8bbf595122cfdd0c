"""Measures the peak memory and the time of `tagrec-es ingest --sync`:  python -m benchmarks.sync [--url URL]

For each size, one process stores a generated site from a file, and another syncs a file that lacks one post
in a hundred. Memory is flat if the peak does not grow with the size.
"""

from __future__ import annotations

import argparse
import json
import os
import secrets
import subprocess
import sys
import tempfile
import time
from multiprocessing import get_context
from pathlib import Path

from benchmarks.speed import generated
from tagrec_es.schema.records import encode_post
from tests.servers import Api


def write_files(count: int, whole: Path, lacking: Path) -> None:
    with whole.open("wb") as first, lacking.open("wb") as second:
        for position, post in enumerate(generated.posts(count)):
            first.write(line := encode_post(post) + b"\n")
            second.write(line if position % 100 else b"")


def ingest(*arguments: object) -> tuple[float, float, dict[str, int]]:
    """Run the command, and return its seconds, its peak memory in MB and its summary."""
    began = time.monotonic()
    command = [sys.executable, "-m", "tagrec_es", "ingest", "--json", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        summary = json.load(process.stdout)
        _, _, usage = os.wait4(process.pid, 0)
    return time.monotonic() - began, usage.ru_maxrss / 1024, summary


def main(sizes: list[int], url: str | None) -> None:
    print("| Posts | Ingest, MB | Sync, MB | Sync's time, to the ingest's | Removed |\n|---|---|---|---|---|")
    for count in sizes:
        with tempfile.TemporaryDirectory() as name:
            folder, namespace = Path(name), f"bench-{secrets.token_hex(4)}"
            files = folder / "whole.jsonl", folder / "lacking.jsonl"
            with get_context("spawn").Pool(1) as pool:  # A child's peak starts from its parent's.
                pool.apply(write_files, (count, *files))
            store = "--store", url or folder / "site.db", "--namespace", namespace
            try:
                first_seconds, first_peak, _ = ingest(files[0], *store)
                seconds, peak, summary = ingest(files[1], "--sync", *store)
            finally:
                if url:
                    Api(url).delete_indices(namespace)
        ratio = seconds / first_seconds
        print(
            f"| {count:,} | {first_peak:.0f} | {peak:.0f} | {ratio:.1f}× | {summary['removed']:,} |",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url", help="a cluster; by default the embedded store is measured")
    parser.add_argument("--sizes", type=int, nargs="+", default=[250_000, 1_000_000])
    main(**vars(parser.parse_args()))
