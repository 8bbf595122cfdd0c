"""Checks the methods and the protocol that a caller chose, before any long work starts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias, TypeVar

from tagrec_es import checks
from tagrec_es.errors import InputError
from tagrec_es.post import Post
from tagrec_es.training.splits import Split

T = TypeVar("T")
Method = TypeVar("Method", bound=Callable[..., Any])

DEFAULT = "default"
"""The name of the method that `method=None` selects."""

Methods: TypeAlias = Iterable[str | Method] | Mapping[str, str | Method] | None
"""Method names or custom methods. A mapping gives each a label, and None selects all built-in methods."""


class TooFewPostsError(InputError):
    """The protocol finds no post to hold back."""


class HoldOut(NamedTuple):
    """How a protocol holds posts back."""

    split: Callable[[Iterable[Post]], Split]
    needs: str
    """The least data that gives a test post, in words."""

    def apply(self, posts: Iterable[Post]) -> Split:
        """Split some posts, or raise `TooFewPostsError` if none would be held back."""
        split = self.split(posts)
        if not split.test:
            raise TooFewPostsError(f"too few posts to hold any back: it takes {self.needs}")
        return split


def choice(what: str, name: object, table: Mapping[str, T]) -> T:
    """Return a table's entry for a name, or raise an `InputError` that lists the known names."""
    if isinstance(name, str) and name in table:
        return table[name]
    raise InputError(f"unknown {what} {checks.shown(name)}: choose from {', '.join(table)}")


def methods(given: Methods[Method], built_in: Mapping[str, Method]) -> dict[str, Method | None]:
    """Return each chosen method's label, with the value to pass as `method=`."""
    table: dict[str, Method | None] = {**built_in, DEFAULT: None}
    if given is None:
        return table
    if isinstance(given, Mapping):
        labelled: list[tuple[object, Any]] = list(given.items())
    else:
        labelled = [(_label(entry), entry) for entry in checks.iterable("methods", given)]
    chosen: dict[str, Method | None] = {}
    for label, entry in labelled:
        method = entry if callable(entry) else choice("method", entry, table)
        if chosen.setdefault(str(label), method) is not method:
            raise InputError(f"two methods are called {label!r}: pass a dict that names each")
    if not chosen:
        raise InputError("methods is empty")
    return chosen


def _label(method: object) -> object:
    """Return a function's name, or the name of the class of a method that is fitted."""
    return getattr(method, "__name__", type(method).__name__ if hasattr(method, "fit") else method)


def no_progress(stage: str, done: int, total: int | None) -> None:
    """Ignore a progress report, for a caller who wants none."""
