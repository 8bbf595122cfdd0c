"""Creates an index from the files in mappings/, and reads back the settings that it was made with."""

from __future__ import annotations

import json
import secrets
from pathlib import Path

import msgspec

from tagrec_es.errors import InputError
from tagrec_es.schema.analysis import Analysis
from tagrec_es.settings import Settings
from tagrec_es.stores.cluster.connection.transport import Json, ServerError, Transport


def definition(name: str, settings: Settings, analysis: Analysis) -> Json:
    """Return the body that creates an index: the files in mappings/, and what the settings add."""
    package = Path(__file__).parents[3]
    # A wheel has the folder inside the package, and a checkout has it beside the package.
    folder = package / "mappings" if (package / "mappings").is_dir() else package.parent / "mappings"
    body = {part: json.loads((folder / f"{part}.json").read_bytes()) for part in ("settings", "mappings")}
    alias = f"{name}.{secrets.token_hex(4)}"
    body["mappings"]["_meta"] |= {
        "alias": alias,
        "analysis": msgspec.to_builtins(analysis),
    }
    body["settings"]["index"]["number_of_shards"] = settings.shards
    if settings.replicas is None:
        body["settings"]["index"]["auto_expand_replicas"] = "0-1"
    else:
        body["settings"]["index"]["number_of_replicas"] = settings.replicas
    return {**body, "aliases": {alias: {}}}


def create_index(
    transport: Transport, name: str, settings: Settings, analysis: Analysis, aliases: Json
) -> None:
    """Create an index with some further aliases, unless it or one of those is there already."""
    body = definition(name, settings, analysis)
    body["aliases"] |= aliases
    try:
        _create(transport, name, body)
    except ServerError as error:
        if error.status != 400 or settings.shards != 1 or settings.replicas is not None:
            raise
        # A serverless service manages shards, replicas, merging and `_source` itself, and refuses settings
        # for them.
        del body["mappings"]["_source"]
        _create(
            transport,
            name,
            body | {"settings": {"index": {"similarity": body["settings"]["index"]["similarity"]}}},
        )


def _create(transport: Transport, name: str, body: Json) -> None:
    try:
        transport.send("PUT", f"/{name}", body)
    except ServerError as error:
        if "creates data streams only" in str(error):
            raise InputError(
                f"{transport.location} keeps names like {name!r} for data streams: choose another namespace"
            ) from error
        if error.kind not in ("resource_already_exists_exception", "invalid_alias_name_exception"):
            raise


def layout_of(description: Json) -> Json:
    """Return the settings for the shards and replicas of an index."""
    index = description["settings"]["index"]
    fixed = index.get("auto_expand_replicas", "false") == "false" and "number_of_replicas" in index
    return {
        "shards": int(index.get("number_of_shards", 1)),
        "replicas": int(index["number_of_replicas"]) if fixed else None,
    }
