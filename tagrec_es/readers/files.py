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
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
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
# A failing disk or transfer leaves zeros, 0xFF or random bytes, of which one in 13 is a control character.
# Colour codes, backspaces and page breaks are left out, because people paste them.
_CONTROLS = r"\x00-\x06\x0e-\x1a"
NOISE = re.compile(
    rf"[{_CONTROLS}](?:(?<=\0)\0{{15,}}+|(?:[^{_CONTROLS}]{{0,63}}+[{_CONTROLS}]){{31,}}+)|[\udcffÿ\uffff]{{16,}}+"
    r"|[я˙Ъے\uf8f3]{64,}+"  # These are 0xFF in the other encodings that can be guessed.
)
_QUIET_BYTES = re.sub(rf"[{_CONTROLS}\xff]".encode(), b"", bytes(range(256)))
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
    given_encoding: str | None
    member: str = ""
    """The path within the folder or zip, if the file is in one."""
    path: Path | None = None
    """Where the file is on disk, unless it is a stream or in a zip."""
    prescribed_encoding: str | None = None
    """The encoding that the file's format prescribes for text that is not UTF-8."""
    tag_separator: str | None = None
    """The character between tags, once a reader has found it out from the whole file."""
    delimiter: str = ""
    """The character between cells, if the file is a table."""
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
    first_bytes: bytes = b""
    _noisy_bytes: int = 0

    @property
    def base_name(self) -> str:
        """The name in lower case, without folders or a compression suffix."""
        return re.sub(r"\.(gz|bz2|xz)$", "", Path(self.name).name.lower())

    @property
    def is_replaceable(self) -> bool:
        """Whether the text is a file on disk that is not compressed."""
        if not (self.path and self.path.is_file()):
            return False
        with self._open() as stream:
            return not stream.read(8).startswith(tuple(_DECOMPRESSORS))

    @property
    def start(self) -> str:
        """The legible characters at the start of the file, even if its encoding is unknown."""
        return self.first_bytes.replace(b"\x00", b"").decode(errors="ignore")

    @cached_property
    def encoding(self) -> str:
        """The name of the codec. Finding it reads the whole file once, which also checks its size."""
        excerpt, noisy = b"", 0
        try:
            with self._bytes() as stream:
                while chunk := stream.read1(_CHUNK):
                    self._size_limit.spend(len(chunk), self.name)
                    self.first_bytes += chunk[: _CHUNK - len(self.first_bytes)]
                    noisy += len(chunk.translate(None, _QUIET_BYTES))
                    excerpt = extend_excerpt(excerpt, chunk)
        except (RuntimeError, PermissionError) as error:  # zipfile raises the first for a password.
            raise FileError(self.name, None, f"it cannot be opened: {error}") from None
        except DAMAGE as error:
            self.damage = str(error) or type(error).__name__
        encoding = marked_encoding(self.first_bytes) or self.given_encoding or self._find_encoding(excerpt)
        self._noisy_bytes = noisy
        return encoding

    @cached_property
    def damaged_lines(self) -> list[tuple[int, int]]:
        """The first and last line of each stretch that is not text. Ask only once the file has been read."""
        stretches, line = [], 1
        chunks = self.chunks() if self._noisy_bytes >= 16 else iter(())
        while text := "".join(islice(chunks, 256)):
            counted = 0
            for noise in NOISE.finditer(text):
                line, counted = line + text.count("\n", counted, noise.start()), noise.start()
                stretches.append((line, line + noise[0].count("\n")))
            line += text.count("\n", counted)
        return list(dict.fromkeys(stretches))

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

    def content(self) -> bytes:
        """Return all the bytes, unpacked. Ask only if `damage` is None once the file has been read."""
        with self._bytes() as stream:
            return stream.read()

    def holding(self, content: bytes) -> File:
        """Return a file with this one's name and encoding, which is read from some bytes in memory."""
        return replace(
            self,
            _open=lambda: io.BufferedReader(io.BytesIO(content)),
            _size_limit=SizeLimit(len(content)),
            given_encoding=self.encoding,
            first_bytes=b"",
        )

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
        for first, _ in self.damaged_lines:
            self.incomplete = True
            reason = "it is damaged here by zeros or other bytes that are not text, so records may be missing"
            yield Rejected(self.name, first, reason)
        if self.damage:
            self.incomplete = True
            reason = f"it is cut short or damaged, and was read only that far ({self.damage})"
            yield Rejected(self.name, None, reason)

    def check_whole(self, on_warning: Callable[[Notice], object] = lambda _: None) -> None:
        """Raise FileError if decoding has left anything out, and pass on its guesses."""
        for notice in self.notices():
            if isinstance(notice, Rejected):
                raise FileError(notice.file, notice.line, notice.reason)
            on_warning(notice)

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

    def _find_encoding(self, excerpt: bytes) -> str:
        start = self.first_bytes
        if start[257:263] in (b"ustar\0", b"ustar ") and 0 in start[:257]:
            raise FileError(self.name, None, "it is a tar archive; unpack it first")
        # A long run of zeros is damage, which costs only the records around it.
        if 0 in start[:16] or re.sub(rb"\0{16,}", b"", start).count(0) > len(start) / 20:
            kinds = (kind for magic, kind in _NOT_TEXT.items() if start.startswith(magic))
            kind = next(kinds, "damaged or not text, or --encoding must name its encoding")
            raise FileError(self.name, None, f"it is {kind}")
        declared = declared_encoding(start)
        if not (found := find_encoding(excerpt, declared or (self.prescribed_encoding if excerpt else None))):
            raise FileError(self.name, None, _UNKNOWN_ENCODING)
        if found not in (declared or "utf_8", self.prescribed_encoding):
            doubt = f"not {encoding_name(declared)}" if declared else "which is a guess"
            self.encoding_doubt = f"it was read as {encoding_name(found)}, {doubt}"
        return found


def too_long() -> str:
    return f"the line is over the limit of {limits.MAX_RECORD:,} characters"
