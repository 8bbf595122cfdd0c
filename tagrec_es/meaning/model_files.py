"""Finds a sentence encoder's files, in a folder or on the model hub."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tagrec_es.checks import expanded
from tagrec_es.concurrency.forks import loading
from tagrec_es.schema.analysis import EncoderId

_NETWORKS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
"""The names that a model's network may have. The 8-bit build comes first, because it is the quickest."""
_TOKENIZER = "tokenizer.json"


class ModelFiles(NamedTuple):
    """The two files of a model, and where they came from."""

    name: str
    """The model's name on the hub, or its folder's absolute path."""
    revision: str
    """The commit of a model from the hub."""
    folder: Path
    network_name: str

    @property
    def network(self) -> Path:
        """The ONNX file."""
        return self.folder / self.network_name

    @property
    def tokenizer(self) -> Path:
        """The tokenizer's file."""
        return self.folder / _TOKENIZER

    def identify(self) -> EncoderId:
        """Return what a store records about this model."""
        checksum = hashlib.sha256()
        for path in (self.network, self.tokenizer):
            with path.open("rb") as file:
                checksum.update(hashlib.file_digest(file, "sha256").digest())
        return EncoderId(self.name, self.revision, self.network_name, checksum.hexdigest())


def find_model(name: str, recorded: EncoderId | None = None) -> ModelFiles:
    """Return the files in a folder, or else download those of the hub's model of that name.

    If a store has `recorded` the model, exactly its files are taken, and the hub is contacted only once.
    """
    folder, networks = expanded(name), (recorded.network,) if recorded else _NETWORKS
    if not (folder.is_dir() or folder.is_absolute() or name.startswith(".")):
        return _download(name, recorded.revision if recorded else None, networks)
    if not folder.is_dir():
        raise FileNotFoundError("there is no such folder")
    for network in networks:
        if (folder / network).is_file():
            return ModelFiles(str(folder.absolute()), "", folder, network)
    raise _no_network(networks)


def _download(name: str, revision: str | None, networks: Sequence[str]) -> ModelFiles:
    with loading:
        from huggingface_hub import hf_hub_download
        from huggingface_hub.errors import EntryNotFoundError

    try:
        folder = Path(hf_hub_download(name, _TOKENIZER, revision=revision)).parent
    except OSError as error:
        raise OSError(f"there is no such folder, and the model hub did not give it: {error}") from error
    commit = folder.name  # The hub's cache has a folder for each commit.
    for network in networks:
        with suppress(EntryNotFoundError):
            hf_hub_download(name, network, revision=commit)
            return ModelFiles(name, commit, folder, network)
    raise _no_network(networks)


def _no_network(networks: Sequence[str]) -> FileNotFoundError:
    return FileNotFoundError(f"no ONNX build of it was found, which would be named {' or '.join(networks)}")
