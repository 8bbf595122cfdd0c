"""Reads how a model is to be used from the files in which sentence-transformers saves that."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

_MODULES = ("Transformer", "Pooling", "Normalize")
_POOLINGS = {
    "mean": "mean",
    "pooling_mode_mean_tokens": "mean",
    "cls": "cls",
    "pooling_mode_cls_token": "cls",
}
"""The poolings that can be followed, by their names in the newer and the older form of the configuration."""
_DOCUMENT_PROMPTS = ("document", "passage", "corpus")


class Usage(NamedTuple):
    """How a text is given to a network, and how the vectors of its tokens become one."""

    pooling: str = "mean"
    """Either "mean" for the mean of all tokens, or "cls" for the first token."""
    prompt: str = ""
    """What is put before each text."""


def read_usage(find: Callable[[str], Path | None]) -> Usage:
    """Return what a model's configuration asks for. Raise `ValueError` if that cannot be followed.

    `find` returns the path of one of the model's files, or None if the model has no such file.
    """

    def read(file: str) -> Any:
        try:
            return json.loads(path.read_bytes()) if (path := find(file)) else {}
        except json.JSONDecodeError as error:
            raise ValueError(f"its {file} is not JSON: {error}") from error

    pooling_file = "1_Pooling/config.json"
    for module in read("modules.json"):
        kind = module["type"].rpartition(".")[2]
        if kind not in _MODULES:
            raise _refusal(f"a {kind} module")
        if kind == "Pooling" and not find(pooling_file := str(PurePosixPath(module["path"], "config.json"))):
            raise FileNotFoundError(f"it has no {pooling_file}, which its modules.json names")

    pooling = read(pooling_file)
    flags = [key for key, is_on in pooling.items() if key.startswith("pooling_mode_") and is_on]
    modes = pooling.get("pooling_mode") or flags or "mean"
    mode = modes if isinstance(modes, str) else " and ".join(modes)
    if mode not in _POOLINGS:
        raise _refusal(f"pooling by {mode}")

    model = read("config_sentence_transformers.json")
    prompts = map((model.get("prompts") or {}).get, (model.get("default_prompt_name"), *_DOCUMENT_PROMPTS))
    prompt = next(filter(None, prompts), "")
    if prompt and not pooling.get("include_prompt", True):
        raise _refusal("pooling that leaves out the prompt")
    return Usage(_POOLINGS[mode], prompt)


def _refusal(wanted: str) -> ValueError:
    return ValueError(
        f"its configuration asks for {wanted}, which is not supported. Choose another model, "
        "and for a store that exists run `tagrec-es reindex --encoder NAME`"
    )
