"""The stated limits, and the checks that hold callers' arguments to them."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, datetime
from numbers import Integral, Real
from pathlib import Path

from tagrec_es.errors import InputError

MAX_USER = 2_000
MAX_TAG = 2_000
MAX_ITEM = 32_000
MAX_TITLE = 32_000
MAX_TEXT = 1_000_000
MAX_TAGS = 1_000


def text(name: str, value: object, limit: int) -> str:
    """`value` as a plain string of well-formed Unicode, at most `limit` characters long."""
    if not isinstance(value, str):
        raise InputError(f"{name} must be a string, not {type(value).__name__}")
    if len(value) > limit:
        raise InputError(f"{name} has {len(value):,} characters; the limit is {limit:,}")
    if not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError as error:
            raise InputError(f"{name} holds half of a surrogate pair at character {error.start}") from None
    # A subclass (numpy's, a template engine's, an enum's) is not what serialisers expect.
    return value if type(value) is str else str.__str__(value)


def name(what: str, value: object, limit: int) -> str:
    """A user or an item: any text but the empty one."""
    if checked := text(what, value, limit):
        return checked
    raise InputError(f"{what} is empty")


def strings(what: str, values: object, limit: int) -> list[str]:
    """A collection of texts. A bare string is refused, as it would be read letter by letter."""
    if not isinstance(values, (list, tuple)):
        if isinstance(values, str):
            raise InputError(f"{what} must be a list of strings, not one string: write [{values[:40]!r}]")
        values = iterable(what, values)
    each = f"each of {what}"
    return [text(each, value, limit) for value in values]


def iterable(what: str, values: object) -> Iterable[object]:
    if isinstance(values, (str, bytes, Mapping)) or not isinstance(values, Iterable):
        raise InputError(f"{what} must be a list or another iterable, not one {type(values).__name__}")
    return values


def count(what: str, value: object, least: int = 0, most: int | None = None) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{what} must be a whole number of at least {least}, not {value!r}")
    if most is not None and int(value) > most:
        raise InputError(f"{what} is {value}; the limit is {most:,}")
    return int(value)


def real(what: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or math.isnan(value):
        raise InputError(f"{what} must be a number, not {value!r}")
    return float(value)


def flag(what: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{what} must be True or False, not {value!r}")
    return value


def options(given: Iterable[str], known: Collection[str]) -> None:
    for each in given:
        if each not in known:
            raise InputError(f"there is no option {each!r}: choose from {', '.join(known)}")


def moment(what: str, value: object) -> datetime | None:
    """A datetime or Unix seconds as a UTC datetime. A datetime with no zone is taken to be in UTC."""
    try:
        if value is None:
            return None
        if isinstance(value, datetime):
            return value.replace(tzinfo=UTC) if value.utcoffset() is None else value.astimezone(UTC)
        if isinstance(value, (int, float, Real)) and not isinstance(value, bool):
            return datetime.fromtimestamp(float(value), UTC)
    except (OverflowError, OSError, ValueError):
        raise InputError(
            f"{what} {value!r} is not in the years 1 to 9999; numbers are Unix seconds"
        ) from None
    raise InputError(f"{what} must be a datetime, Unix seconds or None, not {type(value).__name__}")


def expanded(path: str | Path) -> Path:
    try:
        return Path(path).expanduser()
    except RuntimeError:
        raise InputError(f"{str(path)!r} starts in the home folder of a user that is not known") from None
