"""The stated limits, and the checks that hold callers' arguments to them.

Each check takes the argument's name and value. It returns the value as a plain Python type, or raises an
`InputError` that names the argument.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import UTC, datetime
from numbers import Integral, Real
from pathlib import Path

from tagrec_es.errors import InputError

# These limits count characters.
MAX_USER = 2_000
MAX_TAG = 2_000
MAX_ITEM = 32_000
MAX_TITLE = 32_000
MAX_TEXT = 1_000_000
MAX_LIST_CHARACTERS = 20_000_000
"""The most characters that the strings of one list may have between them."""

# These limits count the members of a list.
MAX_TAGS = 1_000
MAX_LIST = 100_000
"""The longest list of tags or items that an argument may be, unless it has a lower limit of its own."""
MAX_RESULTS = 1_000_000
"""The largest `limit` of a call."""


def text(name: str, value: object, limit: int) -> str:
    """Check that a value is a string of well-formed Unicode with at most `limit` characters."""
    if not isinstance(value, str):
        raise InputError(f"{name} must be a string, not {type(value).__name__}")
    if len(value) > limit:
        raise InputError(f"{name} has {len(value):,} characters; the limit is {limit:,}")
    if not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError as error:
            raise InputError(f"{name} holds half of a surrogate pair at character {error.start}") from None
    # Serialisers reject subclasses of str, such as numpy's, a template engine's or an enum's.
    return value if type(value) is str else str.__str__(value)


def user(value: object) -> str:
    """Check a user's name, which may be any text that is not empty."""
    if checked := text("user", value, MAX_USER):
        return checked
    raise InputError("user is empty")


def item(value: object) -> str:
    """Check an item, which may be any text that is not empty."""
    if checked := text("item", value, MAX_ITEM):
        return checked
    raise InputError("item is empty")


def strings(name: str, values: object, limit: int, most: int = MAX_LIST) -> list[str]:
    """Check that a value is an iterable of at most `most` strings, each of at most `limit` characters.

    A bare string is refused, because it would be read letter by letter.
    """
    if isinstance(values, str):
        raise InputError(f"{name} must be a list of strings, not one string: write [{values[:40]!r}]")
    member = f"each of {name}"
    checked: list[str] = []
    characters = 0
    for value in values if isinstance(values, (list, tuple)) else iterable(name, values):
        if len(checked) == most:
            raise InputError(f"{name} has too many values; the limit is {most:,}")
        checked.append(text(member, value, limit))
        characters += len(checked[-1])
        if characters > MAX_LIST_CHARACTERS:
            raise InputError(f"{name} has too many characters in all; the limit is {MAX_LIST_CHARACTERS:,}")
    return checked


def iterable(name: str, values: object) -> Iterable[object]:
    """Check that a value is an iterable other than a string or a mapping."""
    if isinstance(values, (str, bytes, Mapping)) or not isinstance(values, Iterable):
        raise InputError(f"{name} must be a list or another iterable, not one {type(values).__name__}")
    return values


def count(name: str, value: object, least: int = 0, most: int = MAX_RESULTS) -> int:
    """Check that a value is a whole number from `least` to `most`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {shown(value)}")
    if int(value) > most:
        raise InputError(f"{name} is {shown(value)}; the limit is {most:,}")
    return int(value)


def real(name: str, value: object) -> float:
    """Check that a value is a number that fits in a float."""
    try:
        if not isinstance(value, bool) and isinstance(value, Real) and not math.isnan(value):
            return float(value)
    except OverflowError:
        raise InputError(f"{name} is {shown(value)}; the limit is about 1e308") from None
    raise InputError(f"{name} must be a number, not {shown(value)}")


def flag(name: str, value: object) -> bool:
    """Check that a value is True or False."""
    if not isinstance(value, bool):
        raise InputError(f"{name} must be True or False, not {shown(value)}")
    return value


def options(given: Iterable[str], known: Collection[str]) -> None:
    """Check that every keyword argument has a known name."""
    for name in given:
        if name not in known:
            raise InputError(f"there is no option {shown(name)}: choose from {', '.join(known)}")


def progress(value: object) -> Callable[[str, int, int | None], object]:
    """Check a function that reports progress. None gives one that does nothing."""
    if value is None:
        return lambda *_: None
    if callable(value):
        return value
    raise InputError(f"progress must be a function or None, not {type(value).__name__}")


def moment(name: str, value: object) -> datetime | None:
    """Convert a datetime or Unix seconds to a plain UTC datetime. A datetime with no zone is in UTC."""
    try:
        if isinstance(value, datetime) and type(value) is not datetime:
            # Serialisers reject subclasses, such as pandas' Timestamp. Its NaT is not equal to itself.
            value = datetime.combine(value.date(), value.timetz()) if value == value else None
        if value is None:
            return None
        if isinstance(value, datetime):
            return value.replace(tzinfo=UTC) if value.utcoffset() is None else value.astimezone(UTC)
        if isinstance(value, (int, float, Real)) and not isinstance(value, bool):
            return datetime.fromtimestamp(float(value), UTC)
    except (OverflowError, OSError, ValueError):
        raise InputError(
            f"{name} {shown(value)} is not in the years 1 to 9999; numbers are Unix seconds"
        ) from None
    raise InputError(f"{name} must be a datetime, Unix seconds or None, not {type(value).__name__}")


def expanded(path: str | Path) -> Path:
    """Return a path with a leading `~` replaced by the home folder."""
    try:
        return Path(path).expanduser()
    except RuntimeError:
        raise InputError(f"{str(path)!r} starts in the home folder of a user that is not known") from None


def shown(value: object) -> str:
    """Return a value as an error message quotes it, cut to a readable length."""
    if isinstance(value, int) and value.bit_length() > 128:  # Python refuses to print the largest integers.
        return f"a number of about {int(math.log10(abs(value))) + 1:,} digits"
    quoted = repr(value)
    return quoted if len(quoted) <= 60 else f"{quoted[:57]}..."
