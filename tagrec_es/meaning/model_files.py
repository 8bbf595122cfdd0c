"""Finds a sentence encoder's files, in a folder or on the model hub."""

from __future__ import annotations

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tagrec_es.checks import expanded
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
    network: Path
    tokenizer: Path

    def identify(self) -> EncoderId:
        """Return what a store records about this model."""
        checksum = hashlib.sha256()
        for path in (self.network, self.tokenizer):
            with path.open("rb") as file:
                checksum.update(hashlib.file_digest(file, "sha256").digest())
        return EncoderId(self.name, self.revision, checksum.hexdigest())


def find_model(name: str, revision: str = "") -> ModelFiles:
    """Return the files in a folder, or else download those of the hub's model of that name.

    The hub is not contacted for a `revision` that has been downloaded before.
    """
    folder = expanded(name)
    if not (folder.is_dir() or folder.is_absolute() or name.startswith(".")):
        return _download(name, revision or None)
    if not folder.is_dir():
        raise FileNotFoundError("there is no such folder")
    for network in _NETWORKS:
        if (folder / network).is_file():
            return ModelFiles(str(folder.absolute()), "", folder / network, folder / _TOKENIZER)
    raise _no_network()


def _download(name: str, revision: str | None) -> ModelFiles:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    tokenizer = Path(hf_hub_download(name, _TOKENIZER, revision=revision))
    commit = tokenizer.parent.name  # The hub's cache has a folder for each commit.
    for network in _NETWORKS:
        with suppress(RemoteEntryNotFoundError):
            return ModelFiles(name, commit, Path(hf_hub_download(name, network, revision=commit)), tokenizer)
    raise _no_network()


def _no_network() -> FileNotFoundError:
    return FileNotFoundError(f"it has no ONNX build, which would be named {' or '.join(_NETWORKS)}")
