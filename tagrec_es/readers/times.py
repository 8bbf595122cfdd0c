"""Parse the many spellings of when a post was saved."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from dateutil import parser

from tagrec_es.checks import moment, shown
from tagrec_es.errors import InputError
from tagrec_es.readers.records import DateOrder

_UNIX = datetime(1970, 1, 1, tzinfo=UTC)
_CHROME = datetime(1601, 1, 1, tzinfo=UTC)
_SPREADSHEET = datetime(1899, 12, 30, tzinfo=UTC)

_UNKNOWN = re.compile(r"|-+|null|none|nan|nat|n/?a|\\n|0000-00-00.*", re.IGNORECASE)
_UNIX_SECONDS = re.compile(r"[1-9][0-9]{8,9}")
_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?(?:e\+?\d+)?", re.IGNORECASE | re.ASCII)
_GROUPED = re.compile(r"\d{1,3}(?:[,.' ]\d{3}){3,}(?:[.,]0{1,2})?", re.ASCII)
_COMPACT = re.compile(r"(?:19|20)\d\d[01]\d[0-3]\d(?:\d{6})?", re.ASCII)
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?)(?!\d)[日.]?", re.ASCII)
_YEAR_LAST = re.compile(
    r"(?<![\d:./-])(\d\d?)(?:[-/.] ?| )(\d\d?)(?:[-/.] ?| )(\d{4}|\d\d)(?![\d:]|\.\d)", re.ASCII
)
_LOG_STYLE = re.compile(r"\[?(\d\d?)/([A-Za-z]{3})/(\d{4}):([^\]]*)\]?")
_GMT_OFFSET = re.compile(r"\b(?:GMT|UTC) ?(?=[+-]\d)| \([\w ]+\)$")
_GO_ZONE = re.compile(r" ([+-]\d{4}) [A-Z]{3,5}$")  # Go prints both the offset and the zone's name.
_ZONE_HOURS = {
    "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
    "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "WET": 0, "WEST": 1, "MSK": 3,
    "HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
}  # fmt: skip
# These begin the months' names in German, Dutch, French, Spanish, Italian and Portuguese.
_MONTHS = re.compile(
    "(j[aä]n|ene|gen)|(f[eé][bv])|(m(?:a|aa|ä|ae|)r)|(a[bpv]r)|(m[ae][gijy])|(jui?n|giu)|(jui?l|lug)|(aug|ago|ao[uû])"
    "|(se[pt])|(o[cktu]t)|(nov)|(d[eéi][cz])"
)
_NAMED_MONTH = re.compile(
    r"(?:\D{2,20} )?(\d\d?)(?:\.|er)? ?(?:de )?([^\W\d]{3,10})\.? (?:de )?(\d{4})"
    r"(?:,? (?:\D{1,5} )?(\d\d?:\d\d(?::\d\d)?)(?: Uhr)?)?"
)


class AmbiguousDateError(InputError):
    """A date reads both day-first and month-first."""


def parse_time(value: object, order: DateOrder | None = None) -> datetime | None:
    """Return a value as a datetime, or None where it says that the time is unknown, as 0 does."""
    if value is None or value is False:
        return None
    if isinstance(value, str) and _UNIX_SECONDS.fullmatch(value):  # This saves time on the commonest form.
        return datetime.fromtimestamp(int(value), UTC)
    try:
        if value is True or not isinstance(value, (str, int, float)):
            raise ValueError(value)
        time = _from_text(" ".join(value.split()), order) if isinstance(value, str) else _from_number(value)
        return moment("time", time)
    except AmbiguousDateError:
        raise
    except (ArithmeticError, ValueError):
        raise InputError(
            f"the time {shown(value)} is not a date{f' read {order}' if order else ''}"
        ) from None


def possible_times(value: object) -> list[datetime]:
    """Return each time that a value could be, since day and month may be in either order."""
    times = []
    for order in ("day-first", "month-first"):
        with suppress(InputError):
            times.append(parse_time(value, order))
    return list(filter(None, times))


def evident_order(values: Iterable[object]) -> DateOrder | None:
    """Return the order that the dates show by a day past the 12th, or None if they show neither or both."""
    orders: set[DateOrder] = set()
    for value in values:
        if isinstance(value, str) and (date := _YEAR_LAST.search(value)):
            first, second = int(date[1]), int(date[2])
            if min(first, second) <= 12 < max(first, second):
                orders.add("day-first" if first > 12 else "month-first")
    return orders.pop() if len(orders) == 1 else None


def _from_number(number: float) -> datetime | None:
    """Read a count from 1970 in seconds to nanoseconds, told apart by size, or Chrome's count from 1601."""
    if not number or math.isnan(number):
        return None
    if 1.2e16 < number < 1.6e16:
        return _CHROME + timedelta(microseconds=number)
    if abs(number) < 1e11:
        return _UNIX + timedelta(seconds=number)
    if abs(number) < 1e14:
        return _UNIX + timedelta(milliseconds=number)
    return _UNIX + timedelta(microseconds=number if abs(number) < 1e17 else number // 1000)


def _from_text(text: str, order: DateOrder | None) -> datetime | None:
    if len(text) > 100:
        raise ValueError(text)
    if _GROUPED.fullmatch(text):
        text = re.sub(r"[.,]0{1,2}$|\D", "", text)
    if _COMPACT.fullmatch(text):
        return datetime.fromisoformat(f"{text[:8]}T{text[8:] or '00'}")
    if _NUMBER.fullmatch(text):
        number = int(text) if text.isdigit() else float(text.replace(",", "."))
        if 1900 <= number <= 2100:
            raise ValueError("a year alone")
        if 30_000 < number < 70_000:  # This is a spreadsheet's count of days, from 1982 to 2091.
            return _SPREADSHEET + timedelta(seconds=round(number * 86_400))
        return _from_number(number)
    try:
        return datetime.fromisoformat(_GO_ZONE.sub(r"\1", text) if " " in text else text)
    except ValueError:
        return None if _UNKNOWN.fullmatch(text) else _from_words(text, order)


def _from_words(text: str, order: DateOrder | None) -> datetime:
    # dateutil would guess the order of day and month, so it is given neither choice.
    if date := _LOG_STYLE.fullmatch(text):
        text = " ".join(date.groups())
    elif (date := _NAMED_MONTH.fullmatch(text)) and (name := _MONTHS.match(date[2].lower())):
        text = f"{date[3]}-{name.lastindex:02}-{date[1]:0>2} {date[4] or ''}"
        datetime.fromisoformat(text[:10])
    elif date := _YEAR_FIRST.match(text):
        text = f"{date[1]}-{date[2]:0>2}-{date[3]:0>2} {text[date.end() :]}"
        datetime.fromisoformat(text[:10])
    elif date := _YEAR_LAST.search(text):
        first, second, year = map(int, date.groups())
        if order is None and first != second and max(first, second) <= 12:
            raise AmbiguousDateError(f"the date {shown(text)} could be day-first or month-first")
        day_first = order == "day-first" if order else first > 12
        day, month = (first, second) if day_first else (second, first)
        if len(date[3]) == 2:
            year += 2000 if year < 70 else 1900
        text = f"{text[: date.start()]} {year:04}-{month:02}-{day:02} {text[date.end() :]}"
        datetime(year, month, day, tzinfo=UTC)
    elif re.search(r"\d+(?:[-/.]\d+){3}", text) and ":" not in text:
        raise ValueError("numbers in an unknown order")
    # dateutil reads GMT+2 as POSIX does, with the sign turned, and fills in a missing year, month or day.
    text = _GMT_OFFSET.sub("", text)
    one, other = (parser.parse(text, default=day, tzinfos=_zone) for day in (_UNIX, _SPREADSHEET))
    if one != other:
        raise ValueError("part of a date")
    return one


def _zone(name: str | None, offset: int | None) -> int:
    if offset is not None or name is None:
        return offset or 0
    if name not in _ZONE_HOURS:
        raise ValueError(name)
    return _ZONE_HOURS[name] * 3600
