"""The file in which the processes of one machine share a snapshot's base.

The file has the arrays, then a header that describes them, then the header's length and a checksum of it all.
It is written as a draft and renamed, and never changes afterwards. A process maps it copy-on-write, so only
the few pages to which it appends become its own.
"""

from __future__ import annotations

import logging
import mmap
import os
import struct
import tempfile
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple
from zlib import crc32

import msgspec
import numpy as np

from tagrec_es.errors import StoreError
from tagrec_es.schema.ids import long_hash
from tagrec_es.snapshot.base import VERSION, Base

_log = logging.getLogger("tagrec_es")

_ALIGNMENT = 64
_UINT64 = struct.Struct("<Q")
_HASH_GLOB = "[0-9a-f]" * 32
# These three are in seconds.
_UNUSED = 14 * 86_400
"""A file that is in use is rewritten every day, so one of this age is deleted."""
_DRAFT_ABANDONED = 86_400
_DRAFT_AWAITED = 120
"""For this long, a process leaves the work to another that has begun a draft."""


class FileStatus(NamedTuple):
    """The facts about a file that differ once it has been replaced or written to."""

    inode: int
    size: int
    written: float

    @classmethod
    def of(cls, status: os.stat_result) -> FileStatus:
        """Pick the facts from the result of `stat`."""
        return cls(status.st_ino, status.st_size, status.st_mtime)


class MappedFile:
    """A file in memory. It is kept open, so that it can be checked even after another has taken its name."""

    def __init__(self, file: BinaryIO) -> None:
        self._descriptor = os.dup(file.fileno())
        weakref.finalize(self, os.close, self._descriptor).atexit = False
        self.status = FileStatus.of(os.fstat(self._descriptor))
        self.data = memoryview(mmap.mmap(self._descriptor, 0, access=mmap.ACCESS_COPY))

    def was_overwritten(self) -> bool:
        """Tell whether another program has written to the file, as `cp` or `truncate` would.

        The data must then not be read. It shows the new bytes, and reading past their end kills the process.
        """
        try:
            return FileStatus.of(os.fstat(self._descriptor)) != self.status
        except OSError:  # A network file system loses an open file that another machine replaces.
            return True


class SavedBase(NamedTuple):
    """A mapped base, with the position in the store's feed that it reflects."""

    base: Base
    position: bytes
    file: MappedFile


class _Header(msgspec.Struct):
    version: int
    position: bytes
    counts: dict[str, int]
    arrays: dict[str, tuple[str, int, int]]
    """Each array's type, length and offset."""


class CacheFile:
    """The cache file of one namespace at one address. Nothing is created until a draft is begun."""

    def __init__(self, folder: Path, namespace: str, source: str) -> None:
        self._folder = folder
        self._prefix = long_hash(namespace)
        self._path = folder / f"{self._prefix}-{long_hash(f'{VERSION} {source}')}.graph"

    def status(self) -> FileStatus | None:
        """Return the status of the file, or None if there is no file."""
        try:
            return FileStatus.of(self._path.stat())
        except OSError:
            return None

    def read(self) -> SavedBase | None:
        """Map the file. Return None if it is missing, damaged, of another version or another user's."""
        return _read(self._path)

    def is_writable(self) -> bool:
        """Tell whether the folder exists and this process may write to it."""
        return os.access(self._folder, os.W_OK)

    def is_being_written(self) -> bool:
        """Tell whether some process has lately begun a draft."""
        return any(_age(path) < _DRAFT_AWAITED for path in self._folder.glob(f"{self._path.stem}.*.draft"))

    @contextmanager
    def draft(self) -> Iterator[Path | None]:
        """Yield a new, empty draft, or None if the folder cannot be written.

        Begin the draft before asking the store for the posts that go into it. `erase` deletes every draft, so
        no file can then appear with posts that were read before their user was forgotten.
        """
        path = None
        try:
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            descriptor, name = tempfile.mkstemp(".draft", f"{self._path.stem}.", self._folder)
            os.close(descriptor)
            path = Path(name)
            self._delete_unused()
        except OSError as error:
            _log.info("the snapshot is not cached: %s", error)
        try:
            yield path
        finally:
            if path:
                with suppress(OSError):
                    path.unlink()

    def publish(self, draft: Path, base: Base, position: bytes) -> SavedBase | None:
        """Fill a draft, make it the file, and map it. Return None if that fails, as on a full disk."""
        try:
            with draft.open("r+b") as file:
                _write(file, base, position)
                saved = _parse(MappedFile(file))
            draft.replace(self._path)
        except OSError as error:
            _log.info("the snapshot is not cached: %s", error)
            return None
        return saved

    def erase(self, user: int) -> None:
        """Delete whatever may hold a user's posts, under any address by which the namespace was reached."""
        try:
            for path in self._folder.glob(f"{self._prefix}-*.draft"):
                path.unlink(missing_ok=True)
            for path in self._folder.glob(f"{self._prefix}-*.graph"):
                if (saved := _read(path)) is None or saved.base.has_user(user):
                    del saved
                    path.unlink(missing_ok=True)
        except OSError as error:
            raise StoreError(
                f"the posts are deleted, but a cache file that holds them is not: {error}"
            ) from error

    def _delete_unused(self) -> None:
        for suffix, limit in (("graph", _UNUSED), ("*.draft", _DRAFT_ABANDONED)):
            for path in self._folder.glob(f"{_HASH_GLOB}-{_HASH_GLOB}.{suffix}"):
                if _age(path) > limit:
                    path.unlink(missing_ok=True)


def _age(path: Path) -> float:
    try:
        return time.time() - path.stat().st_mtime
    except OSError:
        return np.inf


def _write(file: BinaryIO, base: Base, position: bytes) -> None:
    header, checksum = _Header(VERSION, position, base.counts, {}), 0

    def write(data: bytes | memoryview) -> None:
        nonlocal checksum
        file.write(data)
        checksum = crc32(data, checksum)

    for name, array in base.arrays.items():
        header.arrays[name] = array.dtype.str, len(array), file.tell()
        write(array.data)
        write(bytes(-file.tell() % _ALIGNMENT))
    encoded = msgspec.msgpack.encode(header)
    write(encoded + _UINT64.pack(len(encoded)))
    # A crash may leave the file incomplete, since it is not synced. The checksum then tells.
    file.write(_UINT64.pack(checksum))
    file.flush()


def _read(path: Path) -> SavedBase | None:
    with suppress(OSError, ValueError, struct.error, msgspec.DecodeError), path.open("rb") as file:
        if os.name != "posix" or os.fstat(file.fileno()).st_uid == os.geteuid():
            mapped = MappedFile(file)
            data = mapped.data
            if _UINT64.unpack(data[-_UINT64.size :]) == (crc32(data[: -_UINT64.size]),):
                return _parse(mapped)
    return None


def _parse(file: MappedFile) -> SavedBase | None:
    data = file.data
    end = len(data) - 2 * _UINT64.size
    [length] = _UINT64.unpack_from(data, end)
    header = msgspec.msgpack.decode(data[end - length : end], type=_Header)
    if header.version != VERSION:
        return None
    arrays = {name: np.frombuffer(data, *layout) for name, layout in header.arrays.items()}
    return SavedBase(Base(arrays, header.counts), header.position, file)
