"""Prints the groups that `duplicate_tags` finds in a file of posts, for a reader to label.

python -m benchmarks.duplicates DATA/bookmarks.jsonl.gz [--encoder NAME] [--first 50]
"""

from __future__ import annotations

import argparse
from dataclasses import replace

from tagrec_es import Recommender
from tagrec_es.readers import read_posts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="The posts, all of which are taken as public.")
    parser.add_argument("--encoder", help="A sentence encoder, with which synonyms are found too.")
    parser.add_argument("--first", type=int, help="How many groups to print. By default, all of them.")
    given = parser.parse_args()
    with Recommender(":memory:", settings={"encoder": given.encoder} if given.encoder else {}) as recommender:
        recommender.add(replace(post, private=False) for post in read_posts(given.file))
        groups = recommender.duplicate_tags()
        print(f"{len(groups):,} groups among {len(recommender.tags()):,} tags")
    for rank, group in enumerate(groups[: given.first], 1):
        print(f"{rank:4} " + " | ".join(f"{info.tag} ({info.posts})" for info in group))


if __name__ == "__main__":
    main()
