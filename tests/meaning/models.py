"""A tiny model whose vectors are evident: each word's vector is its row in a table."""

import hashlib
import json

import numpy as np

WORDS = ["bread", "bike", "passage", "query"]
TABLE = np.eye(len(WORDS) + 1, 64, dtype=np.float32)
"""The last row is that of all other words."""
CLS = {"1_Pooling/config.json": {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}}


def vector(*words):
    total = sum(TABLE[WORDS.index(word)] for word in words)
    return total / np.linalg.norm(total)


def modules(*kinds):
    return [
        {"path": f"{number}_{kind}", "type": f"sentence_transformers.models.{kind}"}
        for number, kind in enumerate(kinds)
    ]


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _field(number, *parts):
    """A protobuf field, which is an integer or the concatenation of some bytes or text."""
    if isinstance(parts[0], int):
        return _varint(number << 3) + _varint(parts[0])
    content = b"".join(part.encode() if isinstance(part, str) else part for part in parts)
    return _varint(number << 3 | 2) + _varint(len(content)) + content


def network(table=TABLE, location=None):
    """An ONNX file with one Gather node. The field numbers are those of onnx.proto."""
    if location:
        data = _field(13, _field(1, "location"), _field(2, location)) + _field(14, 1)
    else:
        data = _field(9, table.tobytes())
    graph = _field(
        7,
        _field(1, _field(1, "table"), _field(1, "input_ids"), _field(2, "tokens"), _field(4, "Gather")),
        _field(2, "graph"),
        _field(5, *(_field(1, size) for size in table.shape), _field(2, 1), _field(8, "table"), data),
        _field(11, _field(1, "input_ids"), _field(2, _field(1, _field(1, 7)))),
        _field(12, _field(1, "tokens"), _field(2, _field(1, _field(1, 1)))),
    )
    metadata = _field(14, _field(1, "location"), _field(2, "not a file"))
    return _field(1, 8) + graph + _field(8, _field(2, 13)) + metadata


def model(others=()):
    """The contents of a model's files by their names. Any of the `others` that is not bytes becomes JSON."""
    vocabulary = {word: number for number, word in enumerate([*WORDS, "[UNK]"])}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    }
    files = {"tokenizer.json": tokenizer, "onnx/model.onnx": network(), **dict(others)}
    return {
        name: data if isinstance(data, bytes) else json.dumps(data).encode() for name, data in files.items()
    }


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return str(folder)


def released_checksum(files):
    """The checksum that version 0.1.0 recorded, whatever other files the model had."""
    digests = (hashlib.sha256(files[name]).digest() for name in ("onnx/model.onnx", "tokenizer.json"))
    return hashlib.sha256(b"".join(digests)).hexdigest()
