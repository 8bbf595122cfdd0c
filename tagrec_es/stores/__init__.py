"""The stores in which posts live: a cluster, or one SQLite file. `protocol` defines what both do."""

from __future__ import annotations

import os
import re

from tagrec_es.checks import shown
from tagrec_es.concurrency.forks import loading
from tagrec_es.errors import InputError
from tagrec_es.settings import Settings
from tagrec_es.stores.protocol import Store

_NAMESPACE = re.compile(r"[a-z0-9][a-z0-9_-]{0,127}")
_URL = re.compile(r"\s*[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_BARE_ADDRESS = re.compile(r"([^/:@]+:.*@[\w.-]+(:\d+)?|[\w.-]+:\d+)/?(,.*)?")


def open_store(target: object, namespace: object, settings: Settings) -> Store:
    """Return the store that `target` names. Nothing is contacted or created yet."""
    if not isinstance(namespace, str) or not _NAMESPACE.fullmatch(namespace):
        raise InputError(
            f"namespace {shown(namespace)} must be 1 to 128 lower-case letters, digits, '-' or '_', "
            "and start with a letter or a digit"
        )
    if target == "":
        raise InputError("store is empty: give a cluster's URL, a file's path or ':memory:'")
    if isinstance(target, str) and not _URL.match(target) and _BARE_ADDRESS.fullmatch(target):
        raise InputError("store looks like a cluster's address: put http:// or https:// in front of it")
    if isinstance(target, os.PathLike) or (isinstance(target, str) and not _URL.match(target)):
        if "\0" in os.fsdecode(target):
            raise InputError("store has a NUL character, which no file's path can have")
        with loading:
            from tagrec_es.stores.embedded.store import EmbeddedStore

        return EmbeddedStore(os.fsdecode(target), namespace, settings)

    with loading:  # The client library takes a while to import, and the embedded store does not need it.
        from tagrec_es.stores.cluster.store import ClusterStore

    return ClusterStore(target, namespace, settings)
