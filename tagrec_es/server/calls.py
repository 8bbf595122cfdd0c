"""The service's calls, which are methods of `Recommender`. Their arguments come from its signatures."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from inspect import Parameter, getdoc, getmembers, isfunction, signature
from typing import Any, Unpack, get_args, get_origin, get_type_hints

from starlette.exceptions import HTTPException

from tagrec_es.errors import InputError
from tagrec_es.recommender import Recommender
from tagrec_es.results import Progress, Reason, is_public
from tagrec_es.server import wire
from tagrec_es.server.functions import canonical_item, feedback
from tagrec_es.server.training import Trainings
from tagrec_es.settings import SAVABLE, Settings

SUGGESTING = frozenset(
    {"suggest_tags", "suggest_new_tags", "suggest_tags_many", "recommend_items", "similar_items"}
)
"""The calls that the second token may make."""
LONG = frozenset(
    {
        "sync",
        "sync_reactions",
        "posts",
        "reactions",
        "dismissals",
        "users",
        "tags",
        "related_tags",
        "duplicate_tags",
        "ignored_duplicates",
        "preview_merge",
        "merge_tags",
        "remove_tags",
        "suggest_tags_many",
        "tag_backlog",
        "status",
        "train",
        "should_train",
        "reindex",
    }
)
"""The calls that may take long, because they go through many posts. Any other call is short."""
FUNCTIONS: dict[str, Callable[..., Any]] = {"canonical_item": canonical_item, "feedback": feedback}
NOT_SERVED = frozenset({"close", "warm"})
"""These methods look after the process, which is the service's own job."""

_READING = SUGGESTING | {"preview_merge"}
_SECOND_TOKEN_LIMIT = 100
_LOCAL_ARGUMENTS = frozenset({"self", "recommender", "progress", "encoder"})
"""A function cannot be sent, and no request may make the service download a model or read a folder."""
_ABOUT_NAMES = re.compile(r"Object (contains unknown|missing required) field `[^`]*`")


@dataclass(frozen=True)
class Call:
    """What the service knows of one method."""

    name: str
    doc: str
    types: dict[str, Any]
    """The type that is decoded for each argument."""
    required: list[str]
    defaults: dict[str, Any]
    arguments: Any
    """The struct that a request's body must fit."""
    result: Any
    """The type of the answer's JSON."""
    streams: bool
    """Whether the method returns an iterator, which is sent as it is read."""
    reports: bool
    """Whether the method takes `progress`."""

    @classmethod
    def of(cls, method: Callable[..., Any]) -> Call:
        """Describe a method from its signature and its docstring."""
        hints, parameters = get_type_hints(method), signature(method).parameters
        named = {name: parameter for name, parameter in parameters.items() if name not in _LOCAL_ARGUMENTS}
        types: dict[str, Any] = {}
        defaults, required = {}, []
        for name, parameter in named.items():
            if parameter.kind is Parameter.VAR_KEYWORD:
                types |= _keyword_types(hints[name])
                continue
            types[name] = hints[name]
            if parameter.default is Parameter.empty:
                required.append(name)
            else:
                defaults[name] = parameter.default
        types = {name: wire.input_type(hint) for name, hint in types.items()}
        name, streams = method.__name__, get_origin(hints["return"]) is Iterator
        arguments = wire.arguments_struct(f"{name.title().replace('_', '')}Arguments", types, required, None)
        result = wire.output_type(hints["return"])
        doc, reports = getdoc(method) or "", "progress" in parameters
        return cls(name, doc, types, required, defaults, arguments, result, streams, reports)

    def decode(self, body: bytes) -> dict[str, Any]:
        """Return the keyword arguments that a body holds. An empty body holds none."""
        try:
            return dict(wire.decode(body.strip() or b"{}", self.arguments))
        except InputError as error:
            if not _ABOUT_NAMES.fullmatch(str(error)):
                raise
            raise InputError(
                f"{error}; {self.name} takes {', '.join(self.types) or 'no arguments'}"
            ) from None

    def stoppable(self, arguments: dict[str, Any], stop: Progress) -> dict[str, Any]:
        """Add to the arguments a `progress` that may stop the call, unless the call writes."""
        given = self.defaults | arguments
        only_reads = self.name in _READING or given.get("dry_run") or given.get("apply") is False
        return arguments | {"progress": stop} if self.reports and only_reads else arguments


def _keyword_types(hint: Any) -> dict[str, Any]:
    """Return the names and types that `**options` stands for, or else those of `save_settings`."""
    if get_origin(hint) is Unpack:
        return get_type_hints(get_args(hint)[0])
    return {name: Settings.model_fields[name].annotation for name in SAVABLE}


def for_second_token(call: Call, arguments: dict[str, Any]) -> dict[str, Any]:
    """Return a call's arguments as the second token may give them, for a short list without private posts."""
    if arguments.get("limit", 0) > _SECOND_TOKEN_LIMIT:
        raise HTTPException(403, f"this token may ask for a limit of up to {_SECOND_TOKEN_LIMIT}")
    if arguments.get("own_posts"):
        raise HTTPException(403, "this token cannot list a user's own posts")
    return arguments | {"own_posts": False} if "own_posts" in call.types else arguments


def with_public_reasons(result: Any) -> Any:
    """Return a result, or lists of them, without the reasons that may quote a private post.

    A result that would have no reason left gets one that quotes nothing.
    """
    if isinstance(result, list):
        return list(map(with_public_reasons, result))
    if all(map(is_public, result.reasons)):
        return result
    return replace(result, reasons=tuple(filter(is_public, result.reasons)) or (Reason("own-posts"),))


CALLS = {
    name: Call.of(method)
    for name, method in getmembers(Recommender, isfunction)
    if not name.startswith("_") and name not in NOT_SERVED
}
CALLS["train"] = Call.of(Trainings.train)
CALLS |= {name: Call.of(function) for name, function in FUNCTIONS.items()}
