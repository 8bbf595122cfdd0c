"""From a path or a stream to the text files in it, whatever they are packed or encoded in."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import os
import re
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from typing import IO, Any, TypeAlias

from charset_normalizer import from_bytes

from tagrec_es.errors import InputError
from tagrec_es.readers import limits
from tagrec_es.readers.records import FileError

Source: TypeAlias = str | os.PathLike[str] | IO[bytes]

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_FIRST_NON_ASCII = re.compile(rb"\A(?:\xff\xfe|\xfe\xff)|[\x80-\xff]+")
_PACKINGS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
_CHUNK = 1 << 16


@dataclass
class _Allowance:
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
    _allowance: _Allowance
    _encoding: str | None
    damage: str | None = None  # Why the packed data ends early, if it does. What comes before is read.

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
        return next(self.chunks(), "")

    def lines(self) -> Iterator[str]:
        """Every line, with its own line end."""
        with self._text() as text:
            for number, line in enumerate(iter(partial(text.readline, limits.MAX_RECORD + 1), ""), 1):
                if len(line) > limits.MAX_RECORD:
                    reason = f"the line is over the limit of {limits.MAX_RECORD:,} characters"
                    raise FileError(self.name, number, reason)
                yield line if number > 1 else line.lstrip("\ufeff")

    def chunks(self) -> Iterator[str]:
        """The text in pieces, with every line end as a line feed."""
        pieces: list[str] = []
        size = 0
        with self._text(newline=None) as text:
            for piece in iter(partial(text.readline, _CHUNK), ""):
                pieces.append(piece if size or pieces else piece.lstrip("\ufeff"))
                size += len(piece)
                if size >= _CHUNK:
                    yield "".join(pieces)
                    pieces, size = [""], 0
        yield "".join(pieces)

    def text(self) -> str:
        """The whole text, for the formats that cannot be read in pieces."""
        chunks, size = [], 0
        for chunk in self.chunks():
            chunks.append(chunk)
            if (size := size + len(chunk)) > limits.MAX_DOCUMENT:
                reason = f"it is over this format's limit of {limits.MAX_DOCUMENT:,} characters"
                raise FileError(self.name, None, f"{reason}; JSON Lines and CSV have none")
        return "".join(chunks)

    @contextmanager
    def _bytes(self) -> Iterator[io.BufferedReader]:
        with self._open() as raw:
            stream: Any = raw
            start = stream.peek(8)
            unpack = next((each for magic, each in _PACKINGS.items() if start.startswith(magic)), nullcontext)
            with unpack(stream) as unpacked:
                yield unpacked

    @contextmanager
    def _text(self, newline: str | None = "") -> Iterator[io.TextIOWrapper]:
        # A byte that does not decode becomes a lone surrogate, which fails only the record that holds it.
        encoding = self.encoding
        try:
            with (
                suppress(*(_DAMAGE if self.damage else ())),
                self._bytes() as stream,
                io.TextIOWrapper(stream, encoding, "surrogateescape", newline) as text,
            ):
                yield text
        except UnicodeError as error:
            self.damage = self.damage or str(error)

    def _survey(self) -> bytes:
        """Holds the file to its allowance before any of it is used, and returns its first non-ASCII bytes."""
        sample = b""
        try:
            with self._bytes() as stream:
                while chunk := stream.read1(_CHUNK):
                    if not sample and not chunk.isascii():
                        sample = chunk
                        sample = chunk = chunk + stream.readline(limits.MAX_RECORD)
                    self._allowance.spend(len(chunk), self.name)
        except (RuntimeError, PermissionError) as error:  # The first is zipfile's, for a password.
            raise FileError(self.name, None, f"it cannot be opened: {error}") from None
        except _DAMAGE as error:
            self.damage = str(error)
        return found[0] if (found := _FIRST_NON_ASCII.search(sample)) else b""


def name_of(source: Source) -> str:
    if isinstance(source, (str, os.PathLike)):
        return os.fspath(source)
    if isinstance(source, io.TextIOBase) or not hasattr(source, "read"):
        raise InputError(f"source must be a path or a binary stream, not {type(source).__name__}")
    name = getattr(source, "name", None)
    return name if isinstance(name, str) else "<stream>"


@contextmanager
def open_files(source: Source, encoding: str | None) -> Iterator[list[File]]:
    """The files of a folder or a zip in order of name, or else the one file that `source` is."""
    name = name_of(source)
    with ExitStack() as stack:
        if isinstance(source, (str, os.PathLike)):
            if Path(name).is_dir():
                yield _folder(name, encoding)
                return
            try:
                source = stack.enter_context(Path(name).open("rb"))
            except OSError as error:
                raise FileError(name, None, error.strerror or str(error)) from None
        if not (isinstance(source, io.BufferedReader) and source.seekable() and source.tell() == 0):
            # Files are read more than once, which a pipe does not allow.
            shutil.copyfileobj(source, copy := stack.enter_context(TemporaryFile()))
            source = copy
        allowance = _Allowance(source.seek(0, os.SEEK_END))
        view = partial(_View.buffered, source)
        if view().read(4) not in (b"PK\x03\x04", b"PK\x05\x06"):
            yield [File(name, view, allowance, encoding)]
            return
        try:
            archive = stack.enter_context(zipfile.ZipFile(view()))
        except (*_DAMAGE, NotImplementedError, ValueError) as error:
            raise FileError(name, None, f"the zip is cut short or damaged ({error})") from None
        if {"[Content_Types].xml", "META-INF/manifest.xml"} & set(archive.namelist()):
            raise FileError(name, None, "it is a spreadsheet or an office document; save it as CSV")
        members = _listed(name, (each for each in archive.namelist() if not each.endswith("/")))
        yield [File(f"{name}/{each}", partial(archive.open, each), allowance, encoding) for each in members]


def _folder(name: str, encoding: str | None) -> list[File]:
    root = Path(name)
    found = (path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file())
    paths = [root / each for each in _listed(name, found)]
    allowance = _Allowance(sum(path.stat().st_size for path in paths))
    return [File(str(path), partial(_open_path, path), allowance, encoding) for path in paths]


def _open_path(path: Path) -> IO[bytes]:
    return path.open("rb")


def _listed(source: str, names: Iterator[str]) -> list[str]:
    """`names` in order, less the hidden files that operating systems add."""
    shown = (each for each in names if not any(map(_is_hidden, PurePosixPath(each).parts)))
    listed = sorted(islice(shown, limits.MAX_FILES + 1))
    if len(listed) > limits.MAX_FILES:
        raise FileError(source, None, f"it holds more than the limit of {limits.MAX_FILES:,} files")
    return listed


def _is_hidden(part: str) -> bool:
    return part.startswith(".") or part == "__MACOSX"


class _View(io.RawIOBase):
    """A stream with a position of its own, so that several readings can share one open file."""

    def __init__(self, shared: IO[bytes]) -> None:
        self._shared = shared
        self._position = 0

    @classmethod
    def buffered(cls, shared: IO[bytes]) -> IO[bytes]:
        return io.BufferedReader(cls(shared), _CHUNK)

    def readable(self) -> bool:
        return True

    seekable = readable

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._shared.seek(self._position)
        self._position = self._shared.seek(offset, whence)
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._shared.seek(self._position)
        data = self._shared.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
