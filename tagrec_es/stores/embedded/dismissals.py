"""The rows of the table `dismissal`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from tagrec_es.schema.dismissals import StoredDismissal, decode_dismissal, encode_dismissal
from tagrec_es.schema.ids import long_hash
from tagrec_es.stores.embedded.namespace import EmbeddedNamespace


def save(namespace: EmbeddedNamespace, dismissals: Iterable[StoredDismissal]) -> None:
    """Store some dismissals in one transaction."""
    rows = [
        (namespace.id, one.id, one.owner, one.page_hash, one.time, encode_dismissal(one))
        for one in dismissals
    ]
    with namespace.transaction(write=True) as connection:
        connection.executemany("REPLACE INTO dismissal VALUES (NULL, ?, ?, ?, ?, ?, ?)", rows)


def delete(namespace: EmbeddedNamespace, column: str, value: str) -> int:
    """Delete the dismissals that have some `id` or `owner`, and return how many there were."""
    with namespace.transaction(write=True) as connection:
        query = f"DELETE FROM dismissal WHERE namespace = ? AND {column} = ?"
        return connection.execute(query, (namespace.id, value)).rowcount


def stored(namespace: EmbeddedNamespace, user: str | None) -> Iterator[StoredDismissal]:
    """Return a user's dismissals, or everybody's."""
    query = "SELECT value FROM dismissal WHERE namespace = ?"
    rows = (
        namespace.rows(query) if user is None else namespace.rows(f"{query} AND owner = ?", long_hash(user))
    )
    return (decode_dismissal(value) for (value,) in rows)


def dismissed_items(namespace: EmbeddedNamespace, user: str | None) -> list[int]:
    """Answer the request `DismissedItems`."""
    query = "SELECT item FROM dismissal WHERE namespace = ? AND owner = ? ORDER BY time DESC, item"
    return [] if user is None else [item for (item,) in namespace.rows(query, long_hash(user))]
