"""Writes a file in pieces, to standard output or to a path, so that a failure cannot pass for the end."""

from __future__ import annotations

import gzip
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from tempfile import NamedTemporaryFile

from tagrec_es.cli.output import printable
from tagrec_es.errors import InputError

_RECORD_END = len('"\r\n')
"""The most bytes that it takes to close a record."""


def print_pieces(pieces: Iterable[str]) -> None:
    """Write text to standard output as UTF-8. A terminal is given nothing that it would obey."""
    if sys.stdout.isatty():
        pieces = ("\n".join(map(printable, piece.replace("\r\n", "\n").split("\n"))) for piece in pieces)
    sys.stdout.buffer.writelines(_with_ends_held_back(pieces))
    sys.stdout.buffer.flush()


def _with_ends_held_back(pieces: Iterable[str | bytes]) -> Iterator[bytes]:
    """Yield the bytes, holding back the end of each piece until the next one comes.

    An export that fails or is killed then stops within a record, so the reader of a pipe sees the cut.
    """
    held = b""
    for piece in pieces:
        data = held + _encoded(piece)
        yield data[:-_RECORD_END]
        held = data[-_RECORD_END:]
    yield held


def _encoded(piece: str | bytes) -> bytes:
    return piece.encode() if isinstance(piece, str) else piece


def save(pieces: Iterable[str | bytes], path: Path) -> None:
    """Write beside `path` and then rename, so that a failed export leaves an earlier one whole."""
    if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
        with path.open("wb") as stream:
            stream.writelines(_with_ends_held_back(pieces))
        return
    compressed, path = path.suffix.lower() == ".gz", path.resolve()
    if not path.parent.is_dir():
        raise InputError(f"the folder {path.parent} does not exist")
    with NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as draft:
        try:
            with gzip.GzipFile("", "wb", 6, draft) if compressed else nullcontext(draft) as file:
                file.writelines(map(_encoded, pieces))
            draft.flush()
            os.fsync(draft.fileno())
            draft.close()
            Path(draft.name).replace(path)
        finally:
            Path(draft.name).unlink(missing_ok=True)
