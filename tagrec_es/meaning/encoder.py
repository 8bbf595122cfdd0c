"""Turns texts into vectors with a sentence encoder, which onnxruntime runs on the CPU."""

from __future__ import annotations

import logging
import os
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

from tagrec_es.concurrency.forks import loading
from tagrec_es.concurrency.threads import started
from tagrec_es.errors import EncoderError
from tagrec_es.installing import install_command
from tagrec_es.meaning.model_files import ModelFiles, find_model
from tagrec_es.meaning.tokenizing import load_tokenizer
from tagrec_es.schema.analysis import EncoderId

_log = logging.getLogger("tagrec_es")

_TEXTS_FOR_A_THREAD = 8
_LETTER = regex.compile(r"\p{L}")
_OTHER_SCRIPTS = regex.compile(r"[^\P{L}\p{Latin}\p{Common}]\p{M}*")
_OTHER_SCRIPTS_SHARE = 0.05
"""A model reads other scripts than Latin if they make up this share of the letters in its tokens."""
_ASIDES = regex.compile(r"\p{Ps}[^\p{Ps}\p{Pe}]*\p{Pe}|(?<!\p{Greek})\p{Greek}(?!\p{Greek})")
"""English text often has another script in brackets, or one Greek letter as a symbol."""
_READABLE_SHARE = 0.9
"""The share of a text that a model must be able to read. It is in bytes, so that an ideograph weighs more."""
_READABLE_SHARE_WITH_ASIDES = 0.5
"""Less is enough if the other scripts are only asides, since the rest still says what the text is about."""


@dataclass(frozen=True, slots=True)
class Encoder:
    """The model that made a store's vectors. It is loaded when it is first used."""

    id: EncoderId
    source: str | None = None
    """Where this process finds the model, if that is not where the store's creator found it."""

    @classmethod
    def named(cls, name: str) -> Encoder:
        """Load the model in a folder, or the hub's model of that name. Raise `EncoderError` if that fails."""
        return cls(_load(name, None).id)

    def load(self) -> None:
        """Load the model now. Raise `EncoderError` if it cannot be had, or is not the store's."""
        self._model()

    @property
    def reads_other_scripts(self) -> bool:
        """Whether the model was made for other scripts than Latin, as a multilingual one is."""
        return self._model().reads_other_scripts

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return a row of length 1 for each text, or of zeros if the model cannot read it.

        Many texts are shared among the machine's cores.
        """
        model = self._model()
        threads = min(os.cpu_count() or 1, len(texts) // _TEXTS_FOR_A_THREAD)
        if threads < 2:
            return np.array(model.encode(texts), np.float32).reshape(len(texts), model.dimensions)
        size = -(-len(texts) // threads)
        parts = [started(model.encode, texts[start : start + size]) for start in range(0, len(texts), size)]
        return np.array(list(chain.from_iterable(part.result() for part in parts)), np.float32)

    def _model(self) -> _Model:
        name = self.source or self.id.name
        model = _load(name, self.id if name == self.id.name else None)
        if model.id.checksum != self.id.checksum:
            raise EncoderError(
                f"the store's vectors were made by the encoder {self.id.name!r}, with other files, pooling "
                f"or prompt than {name!r} has now: run `tagrec-es reindex --encoder {shlex.quote(name)}` "
                "to make them again, which keeps every post"
            )
        return model


def is_another_model(name: str, model: EncoderId | None) -> bool:
    """Return whether the setting `encoder` names another model than the store's, or the store has none.

    A model that cannot be had is not known to be another, so whatever works without a model goes on working.
    """
    if model is None or name == model.name:
        return model is None
    try:
        return Encoder.named(name).id.checksum != model.checksum
    except EncoderError:
        return False


class _Model:
    """A tokenizer and a network. They start no threads of their own, so they go on working after a fork."""

    def __init__(self, files: ModelFiles) -> None:
        self.id, self._usage = files.id, files.usage
        self._ids, tokens = load_tokenizer(files.tokenizer)
        self.reads_other_scripts = _share_of_other_scripts(tokens) > _OTHER_SCRIPTS_SHARE
        self._session = _start_session(files)
        self._inputs = [given.name for given in self._session.get_inputs()]
        self.dimensions = len(self._vector("a test"))

    def encode(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        """Encode each text by itself.

        An 8-bit network scales its numbers by the largest in a batch. In a batch, a private post would
        therefore change the vectors of the public posts beside it.
        """
        nothing = np.zeros(self.dimensions, np.float32)
        return [
            self._vector(text) if _LETTER.search(text) else nothing for text in map(self._readable, texts)
        ]

    def _readable(self, text: str) -> str:
        """Return what the model can read of a text. To an English model, all other scripts look alike.

        What is left of a mixed title is often a site's name, which says nothing of the topic.
        """
        if self.reads_other_scripts or text.isascii():
            return text
        rest = _OTHER_SCRIPTS.sub("", text)
        only_asides = not _OTHER_SCRIPTS.search(_ASIDES.sub("", text))
        share = _READABLE_SHARE_WITH_ASIDES if only_asides else _READABLE_SHARE
        return rest if len(rest.encode()) >= share * len(text.encode()) else ""

    def _vector(self, text: str) -> NDArray[np.float32]:
        text = self._usage.prompt + text
        ids = np.array([self._ids(text)], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        [tokens] = self._session.run(None, {name: inputs[name] for name in self._inputs})[0]
        rows = np.atleast_2d(tokens)
        pooled: NDArray[np.float32] = rows[0] if self._usage.pooling == "cls" else rows.mean(axis=0)
        return pooled / np.linalg.norm(pooled)


def _start_session(files: ModelFiles) -> Any:
    """Load a network into onnxruntime, whose telemetry would start a thread and report to its makers."""
    if "onnxruntime" in sys.modules and os.environ.get("ORT_DISABLE_TELEMETRY") != "1":
        _log.warning(
            "onnxruntime was imported with its telemetry on, so it may report to Microsoft and a forked "
            "child may hang: set ORT_DISABLE_TELEMETRY=1 before the program starts"
        )
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # The variable has no effect after an earlier import.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # From version 1.24, onnxruntime refuses to open weights that the hub's cache links to another folder.
    if files.weights and (give := getattr(options, "add_external_initializers_from_files_in_memory", None)):
        weights = [(files.network.parent / name).read_bytes() for name in files.weights]
        give(files.weights, weights, [*map(len, weights)])
    return onnxruntime.InferenceSession(files.network, options, ["CPUExecutionProvider"])


def _share_of_other_scripts(text: str) -> float:
    """Return the share of a text's letters that are not Latin."""
    return len(_OTHER_SCRIPTS.findall(text)) / max(len(_LETTER.findall(text)), 1)


@cache
def _load(name: str, recorded: EncoderId | None) -> _Model:
    try:
        files = find_model(name, recorded)
        with loading:
            return _open(files)
    except ImportError as error:
        raise EncoderError(
            f"the encoder {name!r} needs the extra 'meaning' ({error}): {install_command('meaning')}"
        ) from error
    except Exception as error:  # onnxruntime's errors have no narrower base.
        cause = str(error).strip().partition("\n")[0]
        raise EncoderError(f"the encoder {name!r} could not be loaded: {cause}") from error


_open = cache(_Model)
"""A model is loaded once, whether it is asked for by its name alone or as a store recorded it."""
