"""Finds the pairs of forms that one slip of the keyboard could turn into each other.

Each form is looked up with one letter left out or two swapped, so the work grows with the number of letters
and not with the number of pairs.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import combinations
from typing import NamedTuple

_LENGTHS = range(5, 41)
"""In a shorter form, one letter usually makes another word. The upper end bounds the work."""

_KEY_ROWS = "qwertyuiop", "asdfghjkl", "zxcvbnm"
_KEYS = {
    key: (row, column + row / 3) for row, keys in enumerate(_KEY_ROWS) for column, key in enumerate(keys)
}
_SOUND_ALIKE = "aeiouy", "csz", "ck"


class Edit(NamedTuple):
    """Two forms that differ by one edit. The second is never the longer one."""

    first: str
    second: str
    position: int
    is_typical: bool
    """Whether two letters are swapped or one is doubled, which seldom makes another word."""


def are_neighbours(one: str, other: str) -> bool:
    """Return whether two letters have the same key or touching keys on a QWERTY keyboard."""
    if one not in _KEYS or other not in _KEYS:
        return one == other
    return all(abs(a - b) < 1.1 for a, b in zip(_KEYS[one], _KEYS[other], strict=True))


def one_edit_apart(forms: Collection[str]) -> Iterator[Edit]:
    """Yield each pair of forms that differ by a letter left out, two swapped, or one hit for a similar one.

    Only letters of scripts with case count, since a digit, a sign or a Chinese character is never a detail.
    """
    by_length: dict[int, list[str]] = defaultdict(list)
    for form in forms:
        if len(form) in _LENGTHS:
            by_length[len(form)].append(form)
    for length, alike in by_length.items():
        for position in range(1, length):
            by_rest: dict[str, list[str]] = defaultdict(list)
            for form in alike:
                start, letter, end = form[:position], form[position], form[position + 1 :]
                if not letter.islower():
                    continue
                by_rest[rest := start + end].append(form)
                if rest in forms and not end.startswith(letter):
                    yield Edit(form, rest, position, start.endswith(letter))
                if letter < end[:1] and (swapped := start + end[0] + letter + end[1:]) in forms:
                    yield Edit(form, swapped, position, True)
            for same_rest in (found for found in by_rest.values() if len(found) > 1):
                for one, other in combinations([form for form in same_rest if form[position] in _KEYS], 2):
                    if _are_confused(one[position], other[position]):
                        yield Edit(one, other, position, False)


def _are_confused(one: str, other: str) -> bool:
    return are_neighbours(one, other) or any(one in alike and other in alike for alike in _SOUND_ALIKE)
