"""Read the files that tags are to be written back to, exactly as `ingest` reads them."""

from __future__ import annotations

import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple

from tagrec_es.errors import InputError
from tagrec_es.post import Post
from tagrec_es.readers import bibtex, bookmark_html, markdown
from tagrec_es.readers.cleaning import to_post
from tagrec_es.readers.files import DAMAGE
from tagrec_es.readers.formats import Part
from tagrec_es.readers.markdown_folder import is_note
from tagrec_es.readers.privacy import MarkReader
from tagrec_es.readers.records import Entry, FileError, Notice, Options, Rejected
from tagrec_es.readers.resolving import EntryResolver
from tagrec_es.readers.sources import open_files
from tagrec_es.readers.spans import TagSpan
from tagrec_es.schema.links import canonical_item
from tagrec_es.writers.splicing import Edit, hunks
from tagrec_es.writers.withholding import Secrecy

NOUNS = {bookmark_html.NAME: "bookmark", bibtex.NAME: "reference", markdown.NAME: "note"}
"""The formats that tags can be written back to, each with its word for a record."""


class Record(NamedTuple):
    """A bookmark, reference or note. `item` is canonical."""

    line: int
    item: str
    is_post: bool
    """Whether `ingest` makes a post of it. Any other record only tells which tags are private."""
    tags: Sequence[str]
    private_tags: Sequence[str]
    folders: Sequence[str]
    secrecy: Secrecy
    title: int
    text: int
    rest: int
    """This and the two fields before it are hashes of all that a change of tags must leave as it is."""
    spans: Callable[[], Sequence[TagSpan]]


@dataclass(slots=True)
class Original:
    """One of the person's files.

    Attributes:
        before: The bytes that it had when it was read.
        after: Those bytes with the `edits`.
    """

    part: Part
    before: bytes
    after: bytes
    records: list[Record] = field(default_factory=list)
    edits: Sequence[Edit] = ()

    @classmethod
    def read(
        cls, part: Part, options: Options, marks: MarkReader, reject: Callable[[Notice], object]
    ) -> Original:
        """Read a file into memory, so that its spans are those of the very bytes that are kept.

        Raises:
            InputError: The format cannot be written, or the file is damaged.
        """
        file = part.file
        if part.format not in NOUNS:
            raise InputError(
                f"{file.name} is not bookmark HTML, BibTeX or Markdown; it was read as {part.format}"
            )
        content = b"" if file.damage else file.content()
        original = cls(replace(part, file=file.holding(content)), content, content)
        original.records = list(_records(original.part, options, marks, reject))
        for notice in original.part.file.notices():
            if isinstance(notice, Rejected):  # A lost privacy mark would let a private tag out.
                raise FileError(notice.file, notice.line, notice.reason)
        original.part.file.first_bytes = b""  # This second copy of each note would fill the memory.
        return original

    def read_again(self, content: bytes, options: Options, marks: MarkReader) -> list[Record]:
        """Return the records that the file would have with other bytes."""
        return list(
            _records(replace(self.part, file=self.part.file.holding(content)), options, marks, _ignore)
        )

    def diff(self) -> Iterator[str]:
        """Yield the lines of a unified diff, without their line ends."""
        if self.edits:
            yield from (f"{signs} {self.part.file.name}" for signs in ("---", "+++"))
            yield from hunks(self.part.file.text(), self.edits)

    def overwrite(self, path: Path) -> None:
        """Replace the file in one step, and keep its mode and owner. A symbolic link stays one.

        Raises:
            InputError: The file is read-only, or is no longer as it was read.
        """
        path = path.resolve()
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError("it is read-only")
        with NamedTemporaryFile(dir=path.parent, prefix=".tagrec-", delete=False) as draft:
            try:
                draft.write(self.after)
                draft.flush()
                if sys.platform != "win32":
                    with suppress(PermissionError):
                        os.chown(draft.name, (status := path.stat()).st_uid, status.st_gid)
                shutil.copystat(path, draft.name)
                os.utime(draft.name)  # Site generators and backups must see that it has changed.
                os.fsync(draft.fileno())
                draft.close()
                if path.read_bytes() != self.before:
                    raise InputError("it was edited meanwhile")
                Path(draft.name).replace(path)
            finally:
                Path(draft.name).unlink(missing_ok=True)


def digest(content: bytes) -> str:
    """Return the SHA-256 of a file's bytes in hex, by which that version of the file is known."""
    return sha256(content).hexdigest()


def digests_of(paths: Iterable[str | Path], unchanged_since: float) -> Iterator[str]:
    """Yield the digests of some files and of the notes in some folders, but not of any saved after a time."""
    for path in (path for path in map(Path, paths) if path.is_file() or path.is_dir()):
        with suppress(InputError, *DAMAGE), open_files(path, None) as files:
            for file in filter(is_note, files) if path.is_dir() else files:
                content = file.content()
                if not unchanged_since < (file.path or path).stat().st_mtime <= time.time():
                    yield digest(content)


def _records(
    part: Part, options: Options, marks: MarkReader, reject: Callable[[Notice], object]
) -> Iterator[Record]:
    resolver = EntryResolver(part, options, marks, warn=_ignore)
    for entry in part.read():
        if isinstance(entry, Rejected):
            reject(entry)
        if not isinstance(entry, Entry):
            continue
        resolver.resolve(entry)
        try:
            post = to_post(entry, None, options, part.file.encoding)
        except InputError as error:
            reject(Rejected(part.file.name, entry.line, str(error)))
            post, entry.private = None, True
        secrecy = _secrecy(entry)
        read = post if isinstance(post, Post) else entry
        yield Record(
            entry.line,
            canonical_item(read.item),
            read is post,
            read.tags,
            read.private_tags,
            entry.folders,
            secrecy,
            hash(read.title),
            hash(read.text),
            hash(repr((entry.item, entry.time, entry.folders, entry.other, secrecy))),
            entry.spans,
        )


def _ignore(_: Notice) -> None:
    pass


def _secrecy(entry: Entry) -> Secrecy:
    if entry.public:  # The file's own program may not know the mark that says otherwise.
        return Secrecy.IN_DOUBT if entry.private else Secrecy.PUBLIC
    if entry.private:
        return Secrecy.PRIVATE
    return Secrecy.IN_DOUBT if entry.in_doubt else Secrecy.UNMARKED
