"""Finds a sentence encoder's files, in a folder or on the model hub."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import NamedTuple

from tagrec_es.checks import expanded
from tagrec_es.meaning import hub
from tagrec_es.meaning.usage import Usage, read_usage
from tagrec_es.schema.analysis import EncoderId

_NETWORKS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
"""The names that a model's network may have. The 8-bit build comes first, because it is the quickest."""
_WEIGHTS_LOCATION = re.compile(rb"\x6a[\x80-\xff]?[\x00-\x7f]\x0a\x08location\x12([\x80-\xff]?[\x00-\x7f])")
"""The protobuf bytes of a tensor's `external_data` entry with the key "location", up to its value's length.

onnxruntime cannot list these entries, and the package `onnx` would be a large dependency for that alone.
"""


class ModelFiles(NamedTuple):
    """The files of a model, and what a store records about them."""

    id: EncoderId
    network: Path
    tokenizer: Path
    weights: tuple[str, ...]
    """The files that hold the network's external weights, relative to the network's folder."""
    usage: Usage


def find_model(name: str, recorded: EncoderId | None = None) -> ModelFiles:
    """Return the files in a folder, or else download those of the hub's model of that name.

    If a store has `recorded` the model, its commit and its network are taken.
    """
    folder, networks = expanded(name), (recorded.network,) if recorded else _NETWORKS
    if folder.is_dir():
        return _collect(str(folder.absolute()), "", folder, networks)
    if folder.is_absolute() or name.startswith("."):
        raise FileNotFoundError("there is no such folder")
    folder = hub.snapshot(name, recorded.revision if recorded else None)
    try:
        return _collect(name, folder.name, folder, networks, partial(hub.fetch, name, folder))
    except hub.HubError:
        # Only a store's checksum can show that the files in the cache are all that its vectors need.
        with suppress(FileNotFoundError):
            if recorded and (cached := _collect(name, folder.name, folder, networks)).id == recorded:
                return cached
        raise


def _collect(
    name: str,
    revision: str,
    folder: Path,
    networks: Sequence[str],
    fetch: Callable[[str], None] = lambda _: None,
) -> ModelFiles:
    """Return the model in a folder. `fetch` is called with the name of each file before it is looked for."""

    def find(file: str) -> Path | None:
        if PurePath(file).anchor or ".." in PurePath(file).parts:
            raise ValueError(f"it names the file {file}, which is outside its folder")
        fetch(file)
        return folder / file if (folder / file).is_file() else None

    def require(file: str) -> Path:
        if path := find(file):
            return path
        raise FileNotFoundError(f"it has no {file}")

    usage = read_usage(find)
    if not (network := next(filter(find, networks), None)):
        raise FileNotFoundError(
            f"no ONNX build of it was found, which would be named {' or '.join(networks)}"
        )
    weights = _external_weights(folder / network)
    checksum = hashlib.sha256()
    for file in (network, hub.TOKENIZER, *(str(PurePosixPath(network).parent / file) for file in weights)):
        with require(file).open("rb") as opened:
            checksum.update(hashlib.file_digest(opened, "sha256").digest())
    if usage != Usage():  # A configuration that asks for the defaults changes no vector.
        checksum.update(json.dumps(usage).encode())
    identity = EncoderId(name, revision, network, checksum.hexdigest())
    return ModelFiles(identity, folder / network, folder / hub.TOKENIZER, weights, usage)


def _external_weights(network: Path) -> tuple[str, ...]:
    """Return the names of the files from which an ONNX file takes weights."""
    content, names = network.read_bytes(), set()
    for found in _WEIGHTS_LOCATION.finditer(content):
        length = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(found[1]))
        names.add(content[found.end() : found.end() + length].decode())
    return tuple(sorted(names))
