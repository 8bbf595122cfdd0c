"""Tell a file's encoding from its byte-order mark or its declaration, or ask chardet for a guess."""

from __future__ import annotations

import codecs
import io
import re
from collections.abc import Iterable

from tagrec_es.errors import InputError

UTF_8 = "utf_8"
# UTF-32 comes first, because one of its marks begins with one of UTF-16's.
_MARKS = {
    (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE): "utf_32",
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "utf_16",
    (codecs.BOM_UTF8,): UTF_8,
    ("\ufeff".encode("gb18030"),): "gb18030",
}
# Only these places can declare an encoding. Elsewhere, "charset=koi8-r" is part of someone's link or title.
_DECLARATION = re.compile(
    rb"""(?im)(?:\A\s*<\?xml[^>]*encoding\s*=|<meta\s[^>]*charset\s*=|^% ?Encoding:)[ "']*([\w-]+)"""
)
# Programs that write these labels mean the larger Windows encodings, and browsers read them so.
_WINDOWS_FORMS = {"iso8859_1": "cp1252", "shift_jis": "cp932", "gb2312": "gbk", "euc_kr": "cp949"}
# Given all the encodings that it knows, chardet is wrong more often on English with a few accents.
_GUESSABLE = (
    *("cp874", "cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257"),
    *("iso8859-2", "iso8859-7", "koi8-r", "cp932", "euc-jp", "gb18030", "big5", "cp949"),
)
_UNDECODED = re.compile("[\udc80-\udcff]")
_ERASED = re.compile(rb"\xff{16,}")  # This is damage, which says nothing of the encoding.
_EXCERPT_BYTES = 200_000
_FAR_FROM_NON_ASCII = re.compile(rb"(?<=[\0-\x7f]{32})[\0-\x7f]+(?=[\0-\x7f]{32})")


def marked_encoding(start: bytes) -> str | None:
    """Return the encoding that a file's byte-order mark names, if it has one."""
    return next((name for marks, name in _MARKS.items() if start.startswith(marks)), None)


def declared_encoding(start: bytes) -> str | None:
    """Return the encoding that a file declares, if the declaration itself could be written in it."""
    if not start.lstrip().startswith((b"<", b"%")) or not (found := _DECLARATION.search(start[:2048])):
        return None
    label = found[1].decode()
    try:
        is_possible = found[1].decode(label, "surrogateescape") == label
    except (LookupError, UnicodeError):
        return None
    name = codec_name(label)
    return _WINDOWS_FORMS.get(name, name) if is_possible and name != "ascii" else None


def extend_excerpt(excerpt: bytes, chunk: bytes) -> bytes:
    """Add a file's next chunk to the excerpt that `find_encoding` takes, without its long runs of ASCII.

    chardet scores only the first 16 KB that it is given, and in an export those may be all markup and links.
    """
    chunk = _ERASED.sub(b"", chunk) if b"\xff" in chunk else chunk
    # The second byte of a Japanese or Chinese character may look like ASCII, and may begin a chunk.
    if len(excerpt) >= _EXCERPT_BYTES or (excerpt[-1:].isascii() and chunk.isascii()):
        return excerpt
    return excerpt + _FAR_FROM_NON_ASCII.sub(b"", chunk)


def find_encoding(excerpt: bytes, declared: str | None) -> str | None:
    """Return UTF-8 if the text is UTF-8, or else the declared encoding, or else chardet's guess.

    The result is None if there is no guess, or if the text is undeclared UTF-8 with some damage. Any detector
    takes such text for an 8-bit encoding, in which the sound characters would be garbled too.
    """
    if not excerpt or declared == UTF_8:
        return declared or UTF_8
    decoder = codecs.getincrementaldecoder(UTF_8)("ignore")  # The excerpt may end within a character.
    text = decoder.decode(excerpt)
    sound = len(text) - len(text.encode("ascii", "ignore"))
    damaged = len(excerpt) - len(text.encode()) - len(decoder.getstate()[0])
    if sound and sound >= damaged:
        return None if damaged else UTF_8
    return declared or _guess(excerpt)


def _guess(excerpt: bytes) -> str | None:
    import chardet

    found = chardet.detect(excerpt, include_encodings=_GUESSABLE, no_match_encoding=None, compat_names=False)
    return found["encoding"] and codec_name(found["encoding"])


def codec_name(label: str) -> str:
    return codecs.lookup(label).name.replace("-", "_")


def check_encoding(encoding: str | None) -> None:
    """Raise InputError if a caller has named an encoding that does not exist."""
    try:
        io.TextIOWrapper(io.BytesIO(), encoding or "utf-8")
    except LookupError:
        raise InputError(f"there is no text encoding called {encoding!r}") from None


def can_encode(text: str, encoding: str) -> bool:
    """Return whether a text reads back from an encoding as it is."""
    return text.encode(encoding, "ignore").decode(encoding, "ignore") == text


def encoding_name(encoding: str) -> str:
    return encoding.replace("_", "-").upper()


def undecoded(texts: Iterable[str], encoding: str) -> str:
    """Return the reason to reject some texts that had bytes which do not fit an encoding, if they had."""
    return undecodable(encoding) if any(map(_UNDECODED.search, texts)) else ""


def undecodable(encoding: str) -> str:
    return f"it has bytes that are not {encoding_name(encoding)}; --encoding names another encoding"
