"""Makes tagrec_es equal to the bookmarks in a site's SQL database.

    python examples/copy_from_sql.py site.sqlite http://localhost:9200

Change QUERY to suit your tables, and `sqlite3.connect` to your own DB-API driver. It streams, so the size
of the table does not matter. Run it on a schedule: it writes the posts that have changed, and removes those
whose rows are gone. If a row makes no post, or over a tenth of the posts would go, it removes nothing and
says why.
"""

import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from itertools import groupby

from tagrec_es import InputError, Post, Recommender, TagrecError

# One row a tag, with the rows of a bookmark together. A LEFT JOIN keeps the untagged bookmarks.
QUERY = """
    SELECT b.user_id, b.url, b.title, b.notes, b.created_at, b.is_private, t.name
    FROM bookmarks b
    LEFT JOIN bookmark_tags t ON t.bookmark_id = b.id
    ORDER BY b.id
"""


def posts(connection: sqlite3.Connection) -> Iterator[Post]:
    cursor = connection.cursor()
    cursor.execute(QUERY)
    bad_rows = 0
    for (user_id, url, title, notes, created_at, is_private), rows in groupby(cursor, lambda row: row[:-1]):
        try:
            yield Post(
                user=str(user_id),  # An id outlives a change of name.
                item=url,
                tags=[row[-1] for row in rows if row[-1]],
                title=title or "",
                text=notes or "",
                time=datetime.fromisoformat(created_at) if created_at else None,
                private=bool(is_private),
            )
        except InputError as error:
            print(f"User {user_id}'s {url!r} makes no post: {error}", file=sys.stderr)
            bad_rows += 1
    if bad_rows:  # Otherwise `sync` would take these rows for deleted ones.
        raise InputError(f"nothing was removed, because {bad_rows} of the rows made no post")


def main(database: str, store: str) -> None:
    connection = sqlite3.connect(f"file:{database}?mode=ro", uri=True)
    with closing(connection), Recommender(store) as recommender:
        result = recommender.sync(posts(connection))
    print(result)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    try:
        main(*sys.argv[1:])
    except TagrecError as error:
        sys.exit(f"Error: {error}")
