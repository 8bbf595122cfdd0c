"""The fields in which a document holds its tags.

A post's public tags and its private ones have the same fields, in two objects. So a search for the public
cannot count a private tag, and a post without private tags stores each tag once.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from tagrec_es.post import tag_key
from tagrec_es.schema.completion import completion_forms
from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.records import TagAssignment

FORM_LENGTH = 32
"""`completions` holds this many characters of each completion form."""
_PREFIX_LENGTHS = (1, 2, 3, 4, 6, 9)
"""`prefixes` holds the starts of these lengths, because a cluster may forbid prefix queries."""
_REPEATED = "\0"


class TagFields(NamedTuple):
    """The names of the fields of one of the two objects."""

    name: str
    keys: str
    stems: str
    spellings: str
    """Has each tag's stem, a space and its spelling."""
    hashes: str
    """Has numbers that stand for stems and spellings. A server counts those far faster than strings."""
    prefixes: str
    completions: str
    """Has each completion form of each tag, a space and the tag's key."""

    @classmethod
    def under(cls, name: str) -> TagFields:
        """Return the names of the fields in one object."""
        return cls(name, *(f"{name}.{field}" for field in cls._fields[1:]))


PUBLIC_TAGS = TagFields.under("public_tags")
PRIVATE_TAGS = TagFields.under("private_tags")


def stem_hash(stem: str) -> int:
    """Return the value of `hashes` for a post's first tag with a stem. Each further one has one more."""
    return short_hash(f"stem {stem}") >> 16  # A server may read a number as a double, which has 53 bits.


def spelling_hash(spelling: str) -> int:
    """Return the value of `hashes` for a spelling."""
    return short_hash(f"spelling {spelling}") >> 16


def mention_hash(of_spelling: int) -> int:
    """Return the further value of `hashes` on a post that mentions a tag, given that of its spelling."""
    return of_spelling + 1


def repeated(value: str) -> str:
    """Return the value of `stems` or `prefixes` that marks a post on which several tags have one value."""
    return _REPEATED + value


def indexed_prefix(typed: str) -> str:
    """Return the longest start of a typed form that `prefixes` can hold."""
    return typed[: max((length for length in _PREFIX_LENGTHS if length <= len(typed)), default=0)]


class _Values(NamedTuple):
    """What one tag adds to the fields."""

    key: str
    stem: str
    spelling: str
    hashes: tuple[int, ...]
    prefixes: tuple[str, ...]
    completions: tuple[str, ...]


class TagEncoder:
    """Makes the tag fields of posts. It remembers each tag's values, so make one for each batch."""

    def __init__(self) -> None:
        self._values: dict[TagAssignment, _Values] = {}

    def fields(self, tags: Sequence[TagAssignment]) -> dict[str, object]:
        """Return the object that holds some tags of one post."""
        if not tags:
            return {}
        known = self._values
        keys, stems, spellings, hashes, prefixes, completions = zip(
            *[known.get(tag) or known.setdefault(tag, _values(tag)) for tag in tags], strict=True
        )
        all_hashes = list(chain(*hashes))
        if len(set(stems)) < len(stems):
            further = ((stem, n) for stem, count in Counter(stems).items() for n in range(1, count))
            all_hashes += [stem_hash(stem) + n for stem, n in further]
        return {
            "keys": keys,
            "stems": _with_repeats_marked(stems),
            "spellings": spellings,
            "hashes": all_hashes,
            "prefixes": " ".join(_with_repeats_marked(list(chain(*prefixes)))),
            "completions": list(chain(*completions)),
        }


def _values(tag: TagAssignment) -> _Values:
    key, hashed = tag_key(tag.spelling), spelling_hash(tag.spelling)
    forms = completion_forms(key)
    prefixes = [form[:length] for form in forms for length in _PREFIX_LENGTHS if length <= len(form)]
    return _Values(
        key,
        tag.stem,
        f"{tag.stem} {tag.spelling}",
        (stem_hash(tag.stem), hashed, mention_hash(hashed))
        if tag.mentioned
        else (stem_hash(tag.stem), hashed),
        tuple(dict.fromkeys(prefixes)),
        tuple(f"{form[:FORM_LENGTH]} {key}" for form in forms),
    )


def _with_repeats_marked(values: Sequence[str]) -> Sequence[str]:
    if len(set(values)) == len(values):
        return values
    counts = Counter(values)
    return [*counts, *(repeated(value) for value, count in counts.items() if count > 1)]
