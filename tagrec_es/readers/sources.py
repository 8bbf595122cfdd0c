"""Find the files in a path or a stream."""

from __future__ import annotations

import io
import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, TypeAlias

from tagrec_es.errors import InputError
from tagrec_es.readers import limits
from tagrec_es.readers.files import DAMAGE, File, SizeLimit
from tagrec_es.readers.records import FileError
from tagrec_es.stores.scratch import no_room

Source: TypeAlias = str | os.PathLike[str] | IO[bytes]
_HIDDEN = re.compile(r"(?:^|/)(?:\.(?!/)|(?:__MACOSX|node_modules)/)")


def name_of(source: Source) -> str:
    if isinstance(source, (str, os.PathLike)):
        return os.fspath(source)
    if isinstance(source, io.TextIOBase) or not hasattr(source, "read"):
        raise InputError(f"source must be a path or a binary stream, not {type(source).__name__}")
    name = getattr(source, "name", None)
    return name if isinstance(name, str) else "<stream>"


@contextmanager
def open_files(source: Source, encoding: str | None) -> Iterator[list[File]]:
    """Open the files of a folder or a zip in order of name, or else the one file that `source` is."""
    name = name_of(source)
    with ExitStack() as stack:
        path = None
        if isinstance(source, (str, os.PathLike)):
            if (path := Path(name)).is_dir():
                yield _folder(path, encoding)
                return
            try:
                source = stack.enter_context(path.open("rb"))
            except OSError as error:
                raise FileError(name, None, error.strerror or str(error)) from None
        if not (isinstance(source, io.BufferedReader) and source.seekable() and source.tell() == 0):
            # Files are read more than once, which a pipe does not allow.
            source = _copied(source, stack.enter_context(TemporaryFile(buffering=0)))
        size_limit = SizeLimit(source.seek(0, os.SEEK_END))
        view = partial(_View.buffered, source)
        if view().read(4) not in (b"PK\x03\x04", b"PK\x05\x06"):
            yield [File(name, view, size_limit, encoding, path=path)]
            return
        try:
            archive = stack.enter_context(zipfile.ZipFile(view()))
        except (*DAMAGE, NotImplementedError, ValueError) as error:
            raise FileError(name, None, f"the zip is cut short or damaged ({error})") from None
        if {"[Content_Types].xml", "META-INF/manifest.xml"} & set(archive.namelist()):
            raise FileError(name, None, "it is a spreadsheet or an office document; save it as CSV")
        members = _listed(name, (member for member in archive.namelist() if not member.endswith("/")))
        yield [
            File(f"{name}/{member}", partial(archive.open, member), size_limit, encoding, member)
            for member in members
        ]


def _copied(source: IO[bytes], copy: IO[bytes]) -> IO[bytes]:
    while chunk := memoryview(source.read(1 << 20)):
        try:
            while chunk:
                chunk = chunk[copy.write(chunk) :]
        except OSError as error:
            raise no_room(error) from error
    return copy


def _folder(root: Path, encoding: str | None) -> list[File]:
    paths = {member: root / member for member in _listed(str(root), _walk(root))}
    size_limit = SizeLimit(sum(path.stat().st_size for path in paths.values() if os.access(path, os.R_OK)))
    return [
        File(str(path), partial(_open_path, path), size_limit, encoding, member, path)
        for member, path in paths.items()
    ]


def _walk(root: Path) -> Iterator[str]:
    """Yield the files' paths. What is not entered or cannot be opened is listed too, to be reported."""
    folders = [""]
    while folders:
        with os.scandir(root / (folder := folders.pop())) as entries:
            for entry in entries:
                member = folder + entry.name
                if entry.is_dir(follow_symlinks=False) and os.access(entry, os.R_OK):
                    folders += [] if _HIDDEN.search(f"{member}/") else [f"{member}/"]
                elif entry.is_file() or entry.is_dir() or not os.access(entry, os.R_OK):
                    yield member


def _open_path(path: Path) -> IO[bytes]:
    return path.open("rb")


def _listed(source: str, names: Iterator[str]) -> list[str]:
    """Return the names in order, without hidden files and installed packages."""
    visible = (name for name in names if not _HIDDEN.search(name))
    listed = sorted(islice(visible, limits.MAX_FILES + 1))
    if len(listed) > limits.MAX_FILES:
        raise FileError(source, None, f"it holds more than the limit of {limits.MAX_FILES:,} files")
    return listed


class _View(io.RawIOBase):
    """A stream with a position of its own, so that several readings can share one open file."""

    def __init__(self, shared: IO[bytes]) -> None:
        self._shared = shared
        self._position = 0

    @classmethod
    def buffered(cls, shared: IO[bytes]) -> IO[bytes]:
        return io.BufferedReader(cls(shared), 1 << 16)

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
