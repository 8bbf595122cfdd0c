"""Give the text of one file, however it is compressed or encoded."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any

from tagrec_es.concurrency.forks import cached_property
from tagrec_es.readers import limits
from tagrec_es.readers.encodings import (
    declared_encoding,
    encoding_name,
    extend_excerpt,
    find_encoding,
    marked_encoding,
)
from tagrec_es.readers.records import FileError, Notice, Rejected

DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_NOT_TEXT = {
    b"7z\xbc": "a 7-Zip archive; unpack it first",
    b"Rar!": "a RAR archive; unpack it first",
    b"PK\x03\x04": "a zip inside another archive; unpack it first",
    b"mozLz40": "a compressed Firefox backup; export the bookmarks as HTML",
    b"SQLite format": "a database; export its posts as CSV or JSON Lines",
}
_CHUNK = 1 << 16
_UNKNOWN_ENCODING = (
    "its encoding is unknown or mixed; name it with --encoding, such as cp1251 or shift_jis. With "
    "--encoding utf-8, only the records that are not UTF-8 are rejected"
)


@dataclass
class SizeLimit:
    """The number of bytes that all the files of one source may unpack to."""

    compressed: int
    used: int = 0

    def spend(self, size: int, file: str) -> None:
        self.used += size
        if self.used > max(limits.MIN_UNPACKED, limits.MAX_RATIO * self.compressed):
            reason = f"it unpacks to over {limits.MAX_RATIO} times its size, which is the limit"
            raise FileError(file, None, f"{reason}; if you trust it, unpack it first")


@dataclass
class File:
    """One text file. It can be read any number of times, also while it is being read."""

    name: str
    _open: Callable[[], AbstractContextManager[IO[bytes]]]
    _size_limit: SizeLimit
    _given_encoding: str | None
    prescribed_encoding: str | None = None
    """The encoding that the file's format prescribes for text that is not UTF-8."""
    producer: str = ""
    """The program that wrote the file, if its reader recognised one."""
    damage: str | None = None
    """Why the compressed data ends early, if it does. What comes before the damage is read."""
    incomplete: bool = False
    """Whether the file is known to have records that could not be read."""
    open_ended: bool = False
    """Whether the last record has nothing to close it, so that it would look the same if it were cut."""
    overlong: dict[int, str] = field(default_factory=dict)
    """The start of each line that was over the limit, by line number."""
    encoding_doubt: str = ""
    """Why the choice of encoding is in doubt, if it is."""
    _start: bytes = b""

    @property
    def base_name(self) -> str:
        """The name in lower case, without folders or a compression suffix."""
        return re.sub(r"\.(gz|bz2|xz)$", "", Path(self.name).name.lower())

    @property
    def start(self) -> str:
        """The legible characters at the start of the file, even if its encoding is unknown."""
        return self._start.replace(b"\x00", b"").decode(errors="ignore")

    @cached_property
    def encoding(self) -> str:
        """The name of the codec. Finding it reads the whole file once, which also checks its size."""
        excerpt = b""
        try:
            with self._bytes() as stream:
                while chunk := stream.read1(_CHUNK):
                    self._size_limit.spend(len(chunk), self.name)
                    self._start += chunk[: _CHUNK - len(self._start)]
                    excerpt = extend_excerpt(excerpt, chunk)
        except (RuntimeError, PermissionError) as error:  # zipfile raises the first for a password.
            raise FileError(self.name, None, f"it cannot be opened: {error}") from None
        except DAMAGE as error:
            self.damage = str(error) or type(error).__name__
        if stated := marked_encoding(self._start) or self._given_encoding:
            return stated
        self._require_text()
        declared = declared_encoding(self._start)
        if not (found := find_encoding(excerpt, declared or self.prescribed_encoding)):
            raise FileError(self.name, None, _UNKNOWN_ENCODING)
        if found not in (declared or "utf_8", self.prescribed_encoding):
            doubt = f"not {encoding_name(declared)}" if declared else "which is a guess"
            self.encoding_doubt = f"it was read as {encoding_name(found)}, {doubt}"
        return found

    @cached_property
    def head(self) -> str:
        """The start of the text, by which the format is recognised."""
        head = ""
        for chunk in self.chunks():
            if len(head := head + chunk) >= _CHUNK:
                break
        return head

    def lines(self) -> Iterator[str]:
        """Yield every line with its line end. A line over the limit is noted in `overlong` and left blank."""
        limit = limits.MAX_RECORD
        pieces = self._pieces(limit + 1, newline="")
        for line_number, line in enumerate(pieces, 1):
            if len(line) > limit:
                self.overlong[line_number] = line[:_CHUNK]
                while not line.endswith(("\n", "\r")):
                    line = next(pieces, "\n")
                line = "\n"
            yield line

    def chunks(self) -> Iterator[str]:
        """Yield the text in short pieces, with every line end as a line feed."""
        return self._pieces(_CHUNK, newline=None)

    def text(self, chunks: Iterable[str] | None = None) -> str:
        """Return the whole text, or join some of its `chunks`, for what cannot be read in pieces."""
        text = io.StringIO()
        for chunk in self.chunks() if chunks is None else chunks:
            text.write(chunk)
            if text.tell() > limits.MAX_DOCUMENT:
                reason = f"it is over this format's limit of {limits.MAX_DOCUMENT:,} characters"
                raise FileError(self.name, None, f"{reason}; JSON Lines and CSV have none")
        return text.getvalue()

    def cut_short(self, line: int | None, sign: str) -> Rejected:
        """Note that the file seems to end early, and return the rejection that says so."""
        self.incomplete = True
        return Rejected(self.name, line, f"{sign}, so the file may be cut short")

    def notices(self) -> Iterator[Notice]:
        """Yield what decoding has had to leave out or to guess so far."""
        if self.encoding_doubt:
            yield Notice(
                self.name, None, f"{self.encoding_doubt}; if its text comes out wrong, use --encoding"
            )
        for line in self.overlong:
            yield Rejected(self.name, line, too_long())
        if self.damage:
            self.incomplete = True
            reason = f"it is cut short or damaged, and was read only that far ({self.damage})"
            yield Rejected(self.name, None, reason)

    @contextmanager
    def _bytes(self) -> Iterator[io.BufferedReader]:
        with self._open() as raw:
            stream: Any = raw
            start = stream.peek(8)
            openers = (opener for magic, opener in _DECOMPRESSORS.items() if start.startswith(magic))
            with next(openers, nullcontext)(stream) as unpacked:
                yield unpacked

    def _pieces(self, size: int, newline: str | None) -> Iterator[str]:
        """Yield the lines, cut into pieces of at most `size` characters, up to any damage."""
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

    def _require_text(self) -> None:
        start = self._start
        if start.count(0) > len(start) / 20 or 0 in start[:16]:
            kind = next((kind for magic, kind in _NOT_TEXT.items() if start.startswith(magic)), None)
            if start[257:262] == b"ustar":
                kind = "a tar archive; unpack it first"
            raise FileError(
                self.name, None, f"it is {kind or 'not text, or --encoding must name its encoding'}"
            )


def too_long() -> str:
    return f"the line is over the limit of {limits.MAX_RECORD:,} characters"
