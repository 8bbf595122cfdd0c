"""Rebuilds a namespace from its stored posts, for `reindex` and for the upgrade of an older file.

A rebuild copies the namespace into a draft, batch by batch, and swaps the two in one transaction. Writers are
refused while a draft exists. Each run starts by deleting any earlier draft, which stops the run that owns it.
"""

from __future__ import annotations

from contextlib import suppress

from tagrec_es.errors import StoreError
from tagrec_es.reaction import KINDS
from tagrec_es.results import Progress
from tagrec_es.schema.analysis import Analysis
from tagrec_es.schema.arrival import EARLIEST_STAMP
from tagrec_es.schema.artifacts import upgrade_artifact
from tagrec_es.schema.changes import Outcome
from tagrec_es.schema.migration import FORMAT, copy_of, report_merges
from tagrec_es.schema.reactions import ReactionChange
from tagrec_es.stores.embedded import reactions, tables
from tagrec_es.stores.embedded.database import Database
from tagrec_es.stores.embedded.namespace import EmbeddedNamespace, draft_name
from tagrec_es.stores.ingest import batched
from tagrec_es.stores.protocol import StoreMovedError, overtaken
from tagrec_es.stores.vectorizer import Vectorizer, analysis_after

_LONG_AGO = 0.0
"""A copy is no change, so it counts as requested before any call that is still running."""


def upgrade(database: Database) -> None:
    """Bring every namespace to the current format, in one transaction. It needs no encoder."""
    with database.transaction(write=True) as connection:
        tables.update(connection, database.layout)
        for (name,) in connection.execute(
            "SELECT name FROM namespace WHERE format < ?", (FORMAT,)
        ).fetchall():
            if old := EmbeddedNamespace.find(database, name):
                analysis = analysis_after(old.analyzer.analysis, {})
                rebuild(database, old, analysis, lambda *_: None, encodes=False)


def rebuild(
    database: Database,
    old: EmbeddedNamespace,
    analysis: Analysis,
    progress: Progress,
    *,
    encodes: bool = True,
) -> int:
    """Rebuild a namespace in the current format, and return its number of posts.

    The posts keep their vectors. If it `encodes`, those that lack one get it.
    """
    with database.transaction(write=True):
        [(total,)] = old.rows("SELECT count(owner) FROM post WHERE namespace = ?")
        if earlier_draft := EmbeddedNamespace.find(database, draft_name(old.name)):
            _drop(database, earlier_draft)
        draft = EmbeddedNamespace.create(database, draft_name(old.name), analysis)
    try:
        copied = 0
        merges: list[Outcome] = []
        progress("Reindexing posts", copied, total)
        vectorizer = Vectorizer(None, lambda done: progress("Reindexing posts", done, total))
        for batch in batched(copy_of(post) for _, post in old.posts()):
            posts = [change.post for change in batch]
            vectors = vectorizer.vectors(analysis.encoder, posts, old.vectors, encodes=encodes)
            outcomes = draft.write(batch, vectors, EARLIEST_STAMP, _LONG_AGO)
            merges += (outcome for outcome in outcomes if outcome.before)
            if vectorizer.error:
                raise vectorizer.error
            copied += len(batch)
            progress("Reindexing posts", copied, total)
        for some in batched(ReactionChange(one.id, one) for one in reactions.stored(old, None, KINDS)):
            reactions.write(draft, some, _LONG_AGO)
        with draft.transaction(write=True) as connection:
            for name, value in old.rows("SELECT name, value FROM artifact WHERE namespace = ?"):
                if artifact := upgrade_artifact(old.format, name, value):
                    draft.save(name, artifact, _LONG_AGO)
            _drop(database, old)
            connection.execute("UPDATE namespace SET name = ? WHERE id = ?", (old.name, draft.id))
    except StoreMovedError as error:
        raise overtaken(old.location) from error
    except BaseException:
        with suppress(StoreError), draft.transaction(write=True):
            _drop(database, draft)
        raise
    return copied - report_merges(old.location, merges)


def _drop(database: Database, namespace: EmbeddedNamespace) -> None:
    with database.transaction(write=True) as connection:
        for table in ("post", "artifact", "reaction", "segment", "posting", "corpus"):
            connection.execute(f"DELETE FROM {table} WHERE namespace = ?", (namespace.id,))
        connection.execute("DELETE FROM namespace WHERE id = ?", (namespace.id,))
