"""One file as text, whatever it is packed or encoded in."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any

from charset_normalizer import from_bytes

from tagrec_es.readers import limits
from tagrec_es.readers.records import FileError, Rejected

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_FIRST_NON_ASCII = re.compile(rb"\A(?:\xff\xfe|\xfe\xff)|[\x80-\xff]+")
_PACKINGS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
_CHUNK = 1 << 16


@dataclass
class Allowance:
    """How many bytes the files of one source may unpack to, all told."""

    packed: int
    used: int = 0

    def spend(self, size: int, file: str) -> None:
        self.used += size
        if self.used > max(limits.MIN_UNPACKED, limits.MAX_RATIO * self.packed):
            reason = f"it unpacks to over {limits.MAX_RATIO} times its size, which is the limit"
            raise FileError(file, None, f"{reason}; if you trust it, unpack it first")


@dataclass
class File:
    """One text file. It can be read any number of times, also from within a reading."""

    name: str
    _open: Callable[[], AbstractContextManager[IO[bytes]]]
    _allowance: Allowance
    _encoding: str | None
    damage: str | None = None  # Why the packed data ends early, if it does. What comes before is read.
    overlong: set[int] = field(default_factory=set)
    unread: list[str] = field(default_factory=list)  # A table's columns that hold no field of a post.

    @property
    def base_name(self) -> str:
        """The name in lower case, less folders and a packing's suffix."""
        return re.sub(r"\.(gz|bz2|xz)$", "", Path(self.name).name.lower())

    @cached_property
    def encoding(self) -> str:
        sample = self._survey()
        # A threshold this high leaves one question: which of them can decode it.
        matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1e9)
        found = min((match.encoding for match in matches), key=_ENCODINGS.index, default="utf_8")
        return self._encoding or found

    @cached_property
    def head(self) -> str:
        """The start of the text, which formats are told by."""
        head = ""
        for chunk in self.chunks():
            if len(head := head + chunk) >= _CHUNK:
                break
        return head

    def lines(self) -> Iterator[str]:
        """Every line, with its own line end. One past the limit is noted in `overlong` and left blank."""
        limit = limits.MAX_RECORD
        pieces = self._pieces(limit + 1, newline="")
        for number, line in enumerate(pieces, 1):
            if len(line) > limit:
                self.overlong.add(number)
                while not line.endswith(("\n", "\r")):
                    line = next(pieces, "\n")
                line = "\n"
            yield line

    def chunks(self) -> Iterator[str]:
        """The text in short pieces, with every line end as a line feed."""
        return self._pieces(_CHUNK, newline=None)

    def text(self) -> str:
        """The whole text, for the formats that cannot be read in pieces."""
        text = io.StringIO()
        for chunk in self.chunks():
            text.write(chunk)
            if text.tell() > limits.MAX_DOCUMENT:
                reason = f"it is over this format's limit of {limits.MAX_DOCUMENT:,} characters"
                raise FileError(self.name, None, f"{reason}; JSON Lines and CSV have none")
        return text.getvalue()

    def losses(self) -> Iterator[Rejected]:
        """What reading has had to leave out so far."""
        for line in sorted(self.overlong):
            yield Rejected(self.name, line, f"the line is over the limit of {limits.MAX_RECORD:,} characters")
        if self.damage:
            yield Rejected(
                self.name, None, f"it is cut short or damaged, and was read only that far ({self.damage})"
            )

    @contextmanager
    def _bytes(self) -> Iterator[io.BufferedReader]:
        with self._open() as raw:
            stream: Any = raw
            start = stream.peek(8)
            unpack = next((each for magic, each in _PACKINGS.items() if start.startswith(magic)), nullcontext)
            with unpack(stream) as unpacked:
                yield unpacked

    def _pieces(self, size: int, newline: str | None) -> Iterator[str]:
        """Lines, or parts of `size` characters of longer ones, up to the last that precedes any damage."""
        encoding = self.encoding
        try:
            # A byte that does not decode becomes a lone surrogate, which fails only the record that holds it.
            with (
                self._bytes() as stream,
                io.TextIOWrapper(stream, encoding, "surrogateescape", newline) as text,
            ):
                yield text.readline(size).lstrip("\ufeff")
                yield from iter(partial(text.readline, size), "")
        except (*DAMAGE, UnicodeError) as error:
            self.damage = self.damage or str(error) or type(error).__name__

    def _survey(self) -> bytes:
        """Holds the file to its allowance before any of it is used, and returns its first non-ASCII bytes."""
        sample = b""
        try:
            with self._bytes() as stream:
                while chunk := stream.read1(_CHUNK):
                    if not sample and not chunk.isascii():
                        sample = chunk
                        chunk += stream.readline(limits.MAX_RECORD)  # So that it ends with a whole character.
                        sample = chunk
                    self._allowance.spend(len(chunk), self.name)
        except (RuntimeError, PermissionError) as error:  # The first is zipfile's, for a password.
            raise FileError(self.name, None, f"it cannot be opened: {error}") from None
        except DAMAGE as error:
            self.damage = str(error) or type(error).__name__
        return found[0] if (found := _FIRST_NON_ASCII.search(sample)) else b""
