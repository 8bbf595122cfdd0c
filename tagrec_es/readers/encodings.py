"""Choose the encoding of a file's text.

A detector's best guess is not used by itself. On short or repetitive files, charset-normalizer takes Cp1252
for Cp775, and even valid UTF-8 for Cp857, so it is asked only whether Cp1252 is plausible.
"""

from __future__ import annotations

import codecs
import io
import re
from dataclasses import dataclass

from charset_normalizer import from_bytes
from charset_normalizer.utils import any_specified_encoding, identify_sig_or_bom

from tagrec_es.errors import InputError

_SAMPLE_BYTES = 1 << 16
# Only these places can declare an encoding. Elsewhere, "charset=koi8-r" is part of someone's link or title.
_DECLARATION = re.compile(rb"\A\s*<\?xml[^>]*|<meta\s[^>]*|^% ?Encoding:.*", re.IGNORECASE | re.MULTILINE)
# Programs that write these labels mean the larger Windows encodings, and browsers read them so.
_WINDOWS_FORMS = {"latin_1": "cp1252", "shift_jis": "cp932", "gb2312": "gbk", "euc_kr": "cp949"}


@dataclass(frozen=True, slots=True)
class Encoding:
    """The name of a codec, and the warning to give if the choice of it is in doubt."""

    name: str
    doubt: str = ""


class EncodingDetector:
    """Chooses a file's encoding once `feed` has been given all of its bytes."""

    def __init__(self) -> None:
        self._decode = codecs.getincrementaldecoder("utf-8")("ignore").decode
        self._utf8_characters = self._stray_bytes = 0
        self._sample = b""

    def feed(self, chunk: bytes) -> None:
        if not chunk.isascii():
            text = self._decode(chunk)
            self._utf8_characters += len(text) - len(text.encode("ascii", "ignore"))
            self._stray_bytes += len(chunk) - len(text.encode())
            if len(self._sample) < _SAMPLE_BYTES:
                self._sample += b"".join(line for line in chunk.splitlines(True) if not line.isascii())

    def choose(self, start: bytes, prescribed: str | None) -> Encoding:
        """Return the encoding, given the file's first bytes and any encoding that its format prescribes."""
        marked = identify_sig_or_bom(start)[0]
        if marked and marked != "utf_7":  # UTF-7's mark is plain ASCII, which any text may start with.
            return Encoding(marked)
        declared = _declared(start)
        if self._utf8_characters >= max(1, self._stray_bytes):
            # An editor that saves a file as UTF-8 leaves its old declaration in place.
            doubt = (
                declared and f"it declares {encoding_name(declared)} but looks like UTF-8, and was read so"
            )
            return Encoding("utf_8", doubt or "")
        if declared or not self._stray_bytes:
            return Encoding(declared or "utf_8")
        if prescribed:
            return Encoding(prescribed)
        if any("cp1252" in match.could_be_from_charset for match in from_bytes(self._sample)):
            return Encoding("cp1252", "it is not UTF-8 and was read as CP1252")
        raise InputError(
            "it is not UTF-8 and does not declare its encoding; name that with --encoding, such as cp1252, "
            "cp1251 or shift_jis"
        )


def check_encoding(encoding: str | None) -> None:
    """Raise InputError if a caller has named an encoding that does not exist."""
    try:
        io.TextIOWrapper(io.BytesIO(), encoding or "utf-8")
    except LookupError:
        raise InputError(f"there is no text encoding called {encoding!r}") from None


def encoding_name(encoding: str) -> str:
    return encoding.replace("_", "-").upper()


def undecodable(encoding: str) -> str:
    return f"it has bytes that are not {encoding_name(encoding)}; --encoding names another encoding"


def _declared(start: bytes) -> str | None:
    """Return the encoding that a file declares, unless that is ASCII or a form of Unicode."""
    is_markup = start.lstrip().startswith((b"<", b"%"))
    name = is_markup and any_specified_encoding(b"\n".join(_DECLARATION.findall(start[:2048])))
    return _WINDOWS_FORMS.get(name, name) if name and not name.startswith(("utf", "ascii")) else None
