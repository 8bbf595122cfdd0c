"""Ask charset-normalizer for the encoding of a file's text."""

from __future__ import annotations

import io
import re

from charset_normalizer import from_bytes
from charset_normalizer.utils import any_specified_encoding, identify_sig_or_bom

from tagrec_es.errors import InputError

# Only these places can declare an encoding. Elsewhere, "charset=koi8-r" is part of someone's link or title.
_DECLARATION = re.compile(rb"(?im)\A\s*<\?xml[^>]*|<meta\s[^>]*charset\s*=[^>]*|^% ?Encoding:.*")
# Programs that write these labels mean the larger Windows encodings, and browsers read them so.
_WINDOWS_FORMS = {"latin_1": "cp1252", "shift_jis": "cp932", "gb2312": "gbk", "euc_kr": "cp949"}
_NON_ASCII = bytes(range(128, 256))


def marked_encoding(start: bytes) -> str | None:
    """Return the encoding that a file's byte-order mark names, if it has one."""
    name = identify_sig_or_bom(start)[0]
    return None if name == "utf_7" else name  # UTF-7's mark is plain ASCII, which any text may start with.


def declared_encoding(start: bytes) -> str | None:
    """Return the encoding that a file declares, unless that is ASCII or a form of Unicode."""
    is_markup = start.lstrip().startswith((b"<", b"%"))
    name = is_markup and any_specified_encoding(b"\n".join(_DECLARATION.findall(start[:2048])))
    return _WINDOWS_FORMS.get(name, name) if name and not name.startswith(("utf", "ascii")) else None


def find_encoding(sample: bytes, declared: str | None) -> str | None:
    """Return UTF-8, or else the declared encoding or Cp1252, or None if no one of them fits the sample.

    Cp1252 decodes almost any bytes, so the library would choose it for UTF-8 that has one damaged line. It is
    therefore given the lines of an undeclared file one by one, and must give one answer for all of them.
    """
    whole = sample.rstrip(_NON_ASCII)  # The sample may end within a character.
    lines = [whole] if declared else re.split(rb'[\r\n"]', whole)  # JSON may be all on one line.
    candidates = ["utf_8", declared or "cp1252"] if sample else [declared or "utf_8"]
    # The library scores only the added space. Its scores of real text misjudge "Hyvää päivää" and "aαbβcγ".
    matches = (
        from_bytes(
            b" " + line, steps=1, chunk_size=1, cp_isolation=candidates, preemptive_behaviour=False
        ).best()
        for line in {line for line in lines if not line.isascii()} or {sample}
    )
    answers = {match.encoding if match else None for match in matches}
    return answers.pop() if len(answers) == 1 else None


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
