"""What an index is made with, and how to tell that one is ours."""

from __future__ import annotations

import json
import secrets
from pathlib import Path

import msgspec

from tagrec_es.schema.analysis import Analysis
from tagrec_es.settings import Settings
from tagrec_es.stores.cluster.transport import Json, ServerError, Transport


def definition(name: str, settings: Settings) -> Json:
    """The body that creates the index `name`: the files in mappings/, and what the settings add."""
    package = Path(__file__).parents[2]
    # A wheel has the folder inside the package, and a checkout beside it.
    folder = package / "mappings" if (package / "mappings").is_dir() else package.parent / "mappings"
    body = {part: json.loads((folder / f"{part}.json").read_bytes()) for part in ("settings", "mappings")}
    alias = f"{name}.{secrets.token_hex(4)}"
    body["mappings"]["_meta"] |= {
        "alias": alias,
        "analysis": msgspec.to_builtins(Analysis.of(settings.language)),
    }
    body["settings"]["index"]["number_of_shards"] = settings.shards
    if settings.replicas is None:
        body["settings"]["index"]["auto_expand_replicas"] = "0-1"
    else:
        body["settings"]["index"]["number_of_replicas"] = settings.replicas
    return {**body, "aliases": {alias: {}}}


def described(transport: Transport, pattern: str) -> Json:
    """The aliases, mappings and settings of each index that a name or a pattern stands for."""
    try:
        return transport.read("GET", f"/{pattern}")
    except ServerError as error:
        if error.kind == "index_not_found_exception":
            return {}
        raise


def layout_of(description: Json) -> Json:
    """The settings that would make such an index again."""
    index = description["settings"]["index"]
    fixed = index.get("auto_expand_replicas", "false") == "false" and "number_of_replicas" in index
    return {
        "language": description["mappings"]["_meta"]["analysis"]["language"],
        "shards": int(index.get("number_of_shards", 1)),
        "replicas": int(index["number_of_replicas"]) if fixed else None,
    }


def is_ours(description: Json) -> bool:
    return bool(description.get("mappings", {}).get("_meta", {}).get("product") == "tagrec_es")
