"""Checks what the caller chose, before any long work starts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias, TypeVar

from tagrec_es import checks
from tagrec_es.errors import InputError
from tagrec_es.training.splits import Split

T = TypeVar("T")
Method = TypeVar("Method", bound=Callable[..., Any])

DEFAULT = "default"
"""The name of what `method=None` gives."""

Methods: TypeAlias = Iterable[str | Method] | Mapping[str, str | Method] | None
"""Names, or methods of your own. A mapping says what to call each. None stands for all of ours."""


def named(what: str, name: object, table: Mapping[str, T]) -> T:
    if isinstance(name, str) and name in table:
        return table[name]
    raise InputError(f"unknown {what} {name!r}: choose from {', '.join(table)}")


def methods_of(given: Methods[Method], ours: Mapping[str, Method]) -> dict[str, Method | None]:
    """Each label with what to pass as `method=`."""
    table: dict[str, Method | None] = {**ours, DEFAULT: None}
    if given is None:
        return table
    if isinstance(given, Mapping):
        labelled: list[tuple[object, Any]] = list(given.items())
    else:
        labelled = [(getattr(each, "__name__", each), each) for each in checks.iterable("methods", given)]
    chosen: dict[str, Method | None] = {}
    for label, each in labelled:
        method = each if callable(each) else named("method", each, table)
        if chosen.setdefault(str(label), method) is not method:
            raise InputError(f"two methods are called {label!r}: pass a dict that names each")
    if not chosen:
        raise InputError("methods is empty")
    return chosen


class TooFewPostsError(InputError):
    """The protocol finds no post to hold back."""


def testable(split: Split, needs: str) -> Split:
    if not split.test:
        raise TooFewPostsError(f"too few posts to hold any back: it takes {needs}")
    return split


def quietly(stage: str, done: int, total: int | None) -> None:
    """The progress report of a caller who wants none."""
