"""The JSON form of the library's types. Each form is derived from the type, so the two cannot drift apart."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import MISSING, dataclass, fields, is_dataclass
from functools import cache, reduce
from inspect import getmembers
from operator import or_
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin, get_type_hints

import msgspec
from msgspec import UNSET, Meta, Struct, defstruct

from tagrec_es.errors import InputError
from tagrec_es.post import Post
from tagrec_es.reaction import Reaction
from tagrec_es.results import AddResult, Reason
from tagrec_es.vocabulary import SavedTags, Tag

T = TypeVar("T")

SCHEMA_PATH = "#/components/schemas/{name}"
"""Where the OpenAPI description has the schema of a type."""

_SEQUENCES = (Iterable, Iterator, Sequence, list, tuple)
_WIDER = {(Post, "time"): float, (Reaction, "time"): float, (Reaction, "private"): NoneType}
"""The other type that a constructor accepts for a field."""
_BOOKKEEPING = frozenset({"auto_time", "kept_private"})
"""The fields that mean nothing outside Python."""
_RARE = frozenset({(AddResult, "skipped")})
"""The counts that are left out while they are 0."""

_originals: dict[type, type] = {}


class NotJsonError(InputError):
    """A request's body is not JSON."""


@dataclass
class SavedVocabulary:
    """The saved list of tags, in the form that `save_vocabulary` takes."""

    tags: list[Tag]
    closed: bool


def input_type(hint: Any) -> Any:
    """Return the type that is decoded for an argument. A function cannot be sent, and is left out."""
    return _mapped(hint, _input_struct)


def output_type(hint: Any) -> Any:
    """Return the type that describes what `encode` makes of a result."""
    return _mapped(SavedVocabulary if hint is SavedTags else hint, _output_struct)


def arguments_struct(name: str, types: Mapping[str, Any], required: Iterable[str], doc: str | None) -> Any:
    """Return a struct that refuses unknown fields. A field that is left out stays unset."""
    needed = set(required)
    members: list[Any] = [(key, hint) if key in needed else (key, hint, UNSET) for key, hint in types.items()]
    return defstruct(name, members, kw_only=True, forbid_unknown_fields=True, namespace={"__doc__": doc})


def decode(data: bytes, struct: Any) -> Any:
    """Decode JSON as a struct, and return the library's value for it, or else a dict of its given fields.

    Raises:
        InputError: The data is not JSON, does not fit the struct, or is past one of the library's limits.
    """
    return _built(parse(data, struct), "$")


def parse(data: bytes, kind: type[T]) -> T:
    """Decode JSON as a type that msgspec knows. All the JSON of a request passes through this function.

    Raises:
        InputError: The data is not JSON, does not fit the type, or has an object that repeats a key.
    """
    data = data.removeprefix(b"\xef\xbb\xbf")
    try:
        value = msgspec.json.decode(data, type=kind)
        _KEY_CHECKER.decode(data.decode())
    except msgspec.ValidationError as error:
        raise InputError(_shortened(str(error))) from None
    except msgspec.DecodeError as error:
        raise NotJsonError(str(error)) from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply") from None
    except UnicodeDecodeError:
        raise NotJsonError("JSON must be in UTF-8") from None
    return value


def _refuse_repeats(pairs: list[tuple[str, object]]) -> None:
    if len(dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(_shortened(f"an object has the key `{key}` more than once"))


_KEY_CHECKER = json.JSONDecoder(object_pairs_hook=_refuse_repeats, parse_int=str)
"""msgspec silently takes the last of a repeated key. Integers stay text, since `int` refuses long ones."""


def encode(value: object) -> bytes:
    """Encode one of the library's results as JSON."""
    return msgspec.json.encode(_plain(value))


def _mapped(hint: Any, struct_of: Callable[[Any], Any]) -> Any:
    origin, members = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        if sum(map(is_dataclass, members)) > 1:  # msgspec describes no union of structs that have no tag.
            choices = [{"$ref": SCHEMA_PATH.format(name=struct_of(one).__name__)} for one in members]
            return Annotated[Any, Meta(extra_json_schema={"anyOf": choices})]
        sendable = (member for member in members if get_origin(member) is not Callable)
        return reduce(or_, (_mapped(member, struct_of) for member in sendable))
    if origin in _SEQUENCES:
        return list[_mapped(members[0], struct_of)]  # type: ignore[misc]
    if origin in (Mapping, dict):
        return dict[members[0], _mapped(members[1], struct_of)]  # type: ignore[misc, valid-type]
    return struct_of(hint) if is_dataclass(hint) else hint


@cache
def _input_struct(original: Any) -> Any:
    types = {name: input_type(hint) for name, hint in _field_types(original).items()}
    for name in types:
        if wider := _WIDER.get((original, name)):
            types[name] |= wider
    required = (field.name for field in fields(original) if field.default is field.default_factory is MISSING)
    struct = arguments_struct(f"{original.__name__}Input", types, required, original.__doc__)
    _originals[struct] = original
    return struct


@cache
def _output_struct(original: Any) -> Any:
    members: list[Any] = [
        (name, hint, 0) if (original, name) in _RARE else (name, output_type(hint))
        for name, hint in _shown_types(original).items()
    ]
    if original is Reason:
        members.append(("text", str))
    return defstruct(original.__name__, members, kw_only=True, namespace={"__doc__": original.__doc__})


def _field_types(original: Any) -> dict[str, Any]:
    """Return the types of a dataclass's fields, without those that are only the library's bookkeeping."""
    hints = get_type_hints(original)
    return {field.name: hints[field.name] for field in fields(original) if field.name not in _BOOKKEEPING}


@cache
def _shown_types(original: Any) -> dict[str, Any]:
    """Return the types of a result's fields and properties.

    A type that is also an argument, such as `Post`, shows no properties, so that it can be sent back.
    """
    types = _field_types(original)
    if original.__module__ == Reason.__module__:
        for name, member in getmembers(original, lambda member: isinstance(member, property)):
            types[name] = get_type_hints(member.fget)["return"]
    return types


def _built(value: Any, path: str) -> Any:
    if isinstance(value, list) and any(isinstance(member, Struct) for member in value):
        return [_built(member, f"{path}[{position}]") for position, member in enumerate(value)]
    if not isinstance(value, Struct):
        return value
    members = zip(value.__struct_fields__, msgspec.structs.astuple(value), strict=True)
    given = {name: _built(member, f"{path}.{name}") for name, member in members if member is not UNSET}
    try:
        return _originals.get(type(value), dict)(**given)
    except InputError as error:
        raise InputError(str(error) if path == "$" else f"{error} - at `{path}`") from None


def _plain(value: Any) -> Any:
    if isinstance(value, (str, int)) or value is None:
        return value
    if isinstance(value, float):
        return float(value)  # msgspec refuses a subclass, such as numpy's.
    if isinstance(value, SavedTags):
        return _plain(SavedVocabulary(list(value), bool(value.closed)))
    if isinstance(value, (list, tuple)):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {name: _plain(member) for name, member in value.items()}
    if not is_dataclass(value):
        return value
    kind: Any = type(value)
    names = (name for name in _shown_types(kind) if (kind, name) not in _RARE or getattr(value, name))
    shown = {name: _plain(getattr(value, name)) for name in names}
    if isinstance(value, Reason):
        shown["text"] = str(value)
    return shown


def _shortened(message: str) -> str:
    """Cut the middle out of a message that quotes a very long name."""
    return message if len(message) <= 300 else f"{message[:200]}...{message[-60:]}"
