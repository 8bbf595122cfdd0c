"""Find the privacy marks among the fields that a format's reader did not use.

A field with a well-known name, such as `private`, is read as a mark. Any other field whose name or value
suggests visibility, audience, secrecy or a state of publication (see `privacy_words`) is a possible mark.
Its meaning is not guessed, and nothing is published until the caller gives a rule for it.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from tagrec_es.checks import shown
from tagrec_es.errors import InputError
from tagrec_es.readers import limits
from tagrec_es.readers.privacy_words import (
    PRIVATE_VALUES,
    PUBLIC_VALUES,
    as_word,
    names_audience,
    value_test,
    yes_or_no,
)
from tagrec_es.readers.records import Fields, Options, keep_repeats, plain_name, word_set

TOO_DEEP = f"it is nested more than the limit of {limits.MAX_NESTING} levels deep"


# These names are read as marks.
_MARKS = {
    **dict.fromkeys(word_set("private isprivate privacy hidden ishidden secret"), "private"),
    **dict.fromkeys(word_set("public ispublic shared isshared visibility"), "public"),
    **dict.fromkeys(word_set("status state access"), "status"),
}
_RULE = re.compile(r"(private|public):([^=]+)=(.*)|(harmless):(.+)", re.DOTALL)


class Rule(NamedTuple):
    """The caller's statement of what a field means."""

    effect: str
    field: str
    values: frozenset[str]

    def matches(self, word: str) -> bool:
        if "*" in self.values and yes_or_no(word) not in ("", "no"):
            return True
        return yes_or_no(word) in self.values


def parse_rule(text: str) -> Rule:
    """Parse `private:FIELD=VALUES`, `public:FIELD=VALUES` or `harmless:FIELD`."""
    if not (match := _RULE.fullmatch(text)):
        raise InputError(
            f"a privacy rule is private:FIELD=VALUE, public:FIELD=VALUE or harmless:FIELD, not {shown(text)}"
        )
    values = frozenset(yes_or_no(as_word(value)) for value in (match[3] or "").split(","))
    return Rule(match[1] or match[4], match[2] or match[5], values)


@dataclass(slots=True)
class Marks:
    """What some fields say about the privacy of their post."""

    private: bool = False
    public: bool = False
    fault: str = ""
    possible_marks: dict[str, object] = field(default_factory=dict)
    """The values, by path, of the fields that need a rule."""
    required: set[str] = field(default_factory=set)
    """Those of `MarkReader.required` that were among the fields."""


class _Meaning(NamedTuple):
    """What is known about a field from its name and the caller's options."""

    path: str
    mark: str
    rules: list[Rule]
    harmless: bool
    value_test: Callable[[object], bool] | None


class MarkReader:
    """Reads privacy marks under one caller's options."""

    def __init__(self, options: Options) -> None:
        self._noun = options.noun
        self._rules = [parse_rule(text) for text in options.privacy]
        chosen = {name: mark for mark, name in options.columns.items() if mark in ("private", "public")}
        self._chosen = {_plain_path(name): mark for name, mark in chosen.items()}
        named = [*chosen, *(rule.field for rule in self._rules if rule.effect != "harmless")]
        self._not_found = {_plain_path(name): name for name in named}
        """The fields that the caller has named as marks, and that no record has had so far."""
        self.required = {_plain_path(rule.field) for rule in self._rules if rule.effect == "public"}
        self.required |= {path for path, mark in self._chosen.items() if mark == "public"}
        """The fields that the caller has named as making a post public."""
        self._meaning = lru_cache(maxsize=4096)(self._find_meaning)

    @property
    def mistake(self) -> str:
        """What is wrong, if a named mark is in no record. A mistyped name must not pass for an unused one."""
        name = next(iter(self._not_found.values()), None)
        return "" if name is None else f"no record has the field {name!r}, which was named as a privacy mark"

    def may_mark(self, name: str) -> bool:
        """Return whether a column of this name could hold a mark."""
        meaning = self._meaning(name, name)
        return bool(meaning.mark or meaning.rules or meaning.value_test) and not meaning.harmless

    def is_read(self, name: str) -> bool:
        """Return whether a field of this name is read as a mark."""
        meaning = self._meaning(name, name)
        return bool(meaning.rules) or meaning.mark in ("private", "public")

    def read(self, fields: Fields, prefix: str = "") -> Marks:
        """Return what the fields say. `prefix` is the path of the object that has them, as in `tags.`."""
        marks = Marks()
        try:
            for name, value in fields:
                for path, leaf in leaves(name, value):
                    meaning = self._meaning(prefix + path, name if path == name else "")
                    if not self._read_value(meaning, leaf, marks):
                        marks.possible_marks.setdefault(prefix + path, leaf)
        except InputError as error:
            marks.private, marks.fault = True, str(error)
        return marks

    def _read_value(self, meaning: _Meaning, value: object, marks: Marks) -> bool:
        """Add what one value says to the marks. Return False if its meaning is in doubt."""
        word, mark = as_word(value), meaning.mark
        self._not_found.pop(meaning.path, None)
        if meaning.path in self.required:
            marks.required.add(meaning.path)
        if any(rule.effect == "private" and rule.matches(word) for rule in meaning.rules):
            marks.private = True
        elif allowing := [rule for rule in meaning.rules if rule.effect == "public"]:
            allowed = any(rule.matches(word) for rule in allowing)
            marks.public, marks.private = marks.public or allowed, marks.private or not allowed
        elif meaning.harmless:
            pass
        elif mark and word in PRIVATE_VALUES:
            marks.private = True
        elif meaning.rules:
            # The rule settles the field's name, but may have overlooked one of its values.
            marks.private |= mark == "private" and yes_or_no(word) == "yes"
            return not names_audience(value)
        elif mark and word in ("public", "shared"):
            marks.public = True
        elif meaning.path == "visibility" and word.isdigit() and meaning.path not in self._chosen:
            return False  # Sites number their levels of visibility in either direction.
        elif mark in ("private", "public", "likely private") and yes_or_no(word) in ("yes", "no", ""):
            hides = (yes_or_no(word) == "yes") == (mark != "public")
            marks.private |= hides
            marks.public |= not hides and yes_or_no(word) != "" and mark != "likely private"
        elif mark in ("private", "public"):
            raise InputError(
                f"{shown(value)} does not say whether the {self._noun} is {mark}; write yes or no"
            )
        elif meaning.value_test and meaning.value_test(value):
            return False
        else:
            return not (names_audience(value) or (word in PUBLIC_VALUES and not meaning.value_test))
        return True

    def _find_meaning(self, path: str, name: str) -> _Meaning:
        """Describe the field at a path. `name` is empty for a nested field, which is never a known mark."""
        plain = _plain_path(path)
        mark = self._chosen.get(plain) or _MARKS.get(plain_name(name), "")
        if not mark and "priv" in plain_name(name) and not re.search("(?:no[nt]?|un)priv", plain_name(name)):
            mark = "likely private"
        rules = [
            rule for rule in self._rules if rule.effect != "harmless" and _plain_path(rule.field) == plain
        ]
        harmless = any(
            rule.effect == "harmless" and f"{plain}.".startswith(f"{_plain_path(rule.field)}.")
            for rule in self._rules
        )
        return _Meaning(plain, mark, rules, harmless, value_test(path))


def leaves(path: str, value: object, depth: int = 1) -> Iterator[tuple[str, object]]:
    """Yield every plain value within a value, with its path of keys. A cell of JSON counts as nested."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            value = json.loads(value, object_pairs_hook=keep_repeats)
    if not isinstance(value, (dict, list)):
        yield path, value
    elif depth >= limits.MAX_NESTING:
        raise InputError(TOO_DEEP)
    elif not value:
        yield path, None
    elif isinstance(value, dict):
        for key, member in value.items():
            yield from leaves(f"{path}.{key[:100]}", member, depth + 1)
    else:
        for member in value:
            yield from leaves(path, member, depth + 1)


def _plain_path(path: str) -> str:
    return ".".join(map(plain_name, path.split(".")))
